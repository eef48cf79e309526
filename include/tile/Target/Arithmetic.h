//===- Arithmetic.h - What indices and addresses cost on a chip -*- C++ -*-===//

#ifndef TILE_TARGET_ARITHMETIC_H
#define TILE_TARGET_ARITHMETIC_H

#include "tile/Target/Chip.h"

namespace mlir::tile {

/// Whether comparing two 64-bit integers takes one instruction, and not two.
inline bool hasWideCompare(const Chip &chip) {
  return chip.vendor == Vendor::AMD;
}

/// Whether a load or store of global memory works at any address. Under HSA,
/// AMD's chips run in unaligned access mode.
inline bool hasUnalignedAccess(const Chip &chip) {
  return chip.vendor == Vendor::AMD;
}

} // namespace mlir::tile

#endif // TILE_TARGET_ARITHMETIC_H
