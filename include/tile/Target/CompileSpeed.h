//===- CompileSpeed.h - How fast LLVM compiles for a chip -------*- C++ -*-===//

#ifndef TILE_TARGET_COMPILESPEED_H
#define TILE_TARGET_COMPILESPEED_H

#include "tile/Target/Chip.h"

namespace mlir::tile {

struct CompileSpeed {
  /// The time for an op on few registers, where NVIDIA's back end takes 1.
  double slowness;
  /// The elements in a thread at which the time for each has doubled. From
  /// there on it grows with their square.
  double doublingShare;
  /// How many times longer arithmetic takes once all its values spill.
  double spillFactor;
};

/// Measured with LLVM 22 on gfx942, and with ptxas too on sm_90. On AMD most of
/// the time for code that spills is in the greedy register allocator.
inline CompileSpeed getCompileSpeed(const Chip &chip) {
  return chip.vendor == Vendor::AMD ? CompileSpeed{2.5, 1200, 44}
                                    : CompileSpeed{1, 2048, 4};
}

} // namespace mlir::tile

#endif // TILE_TARGET_COMPILESPEED_H
