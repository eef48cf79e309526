//===- MemoryPlan.h - Where a kernel's workgroup buffers go -----*- C++ -*-===//
//
// Buffers that share bytes, or that go in dynamic memory, become parts of one
// *arena*. Every other buffer stays a variable of its own, which lets LLVM see
// that it overlaps nothing.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_WORKGROUP_MEMORYPLAN_H
#define TILE_LIB_TRANSFORMS_WORKGROUP_MEMORYPLAN_H

#include "Workgroup/Inventory.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

struct MemoryPlan {
  /// Whether `buffer` is scratch of two halves.
  bool hasHalves(const Buffer &buffer) const { return &buffer == halved; }
  int64_t getBytes(const Buffer &buffer) const {
    return hasHalves(buffer) ? llvm::sum_of(buffer.countHalfBytes())
                             : buffer.bytes;
  }

  /// The scratch whose exchanges take turns between two halves, or null.
  const Buffer *halved = nullptr;
  /// The ops that get a barrier before them, so that more buffers can share.
  SmallVector<Operation *> barriers;
  /// The offset of each buffer that lies in the arena.
  DenseMap<const Buffer *, int64_t> offsets;
  int64_t arenaBytes = 0, arenaAlignment = 1;
  bool isArenaDynamic = false;
  /// All static memory, with the arena if that is static.
  int64_t staticBytes = 0;
};

/// The size of all buffers if they share nothing, and scratch has two halves.
int64_t countUnsharedBytes(const Inventory &inventory);

/// The static memory that holds all buffers with the barriers that the code
/// has.
int64_t countSharedBytes(const Inventory &inventory, const Chip &chip);

/// The cheapest plan that fits `chip`. If none does, reports an error.
FailureOr<MemoryPlan> planMemory(const Inventory &inventory, const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_WORKGROUP_MEMORYPLAN_H
