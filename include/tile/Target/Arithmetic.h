//===- Arithmetic.h - What integer arithmetic costs on a chip ---*- C++ -*-===//

#ifndef TILE_TARGET_ARITHMETIC_H
#define TILE_TARGET_ARITHMETIC_H

#include "tile/Target/Chip.h"

namespace mlir::tile {

/// Whether comparing two 64-bit integers takes one instruction, and not two.
inline bool hasWideCompare(const Chip &chip) {
  return chip.vendor == Vendor::AMD;
}

} // namespace mlir::tile

#endif // TILE_TARGET_ARITHMETIC_H
