//===- Atomics.h - The atomic instructions of each chip ---------*- C++ -*-===//

#ifndef TILE_TARGET_ATOMICS_H
#define TILE_TARGET_ATOMICS_H

#include "tile/IR/Memory.h"
#include "tile/IR/TileDialect.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

struct AtomicQuery {
  Kind kind;
  std::optional<NanPolicy> nan;
  /// A signless integer or a float, or a vector of them.
  Type type;
  Space space;
  Scope scope;
  bool coarseGrained;
};

enum class AtomicSupport : uint8_t {
  None,
  /// One instruction, but it flushes subnormal inputs and results.
  Flushing,
  Exact,
};

AtomicSupport getAtomicSupport(const Chip &chip, const AtomicQuery &query);

/// Whether an update of a scalar in workgroup memory is a compare-and-swap loop
/// in the end. ptxas makes one of many a PTX instruction.
bool retriesInWorkgroupMemory(const Chip &chip, Kind kind, Type type);

} // namespace mlir::tile

#endif // TILE_TARGET_ATOMICS_H
