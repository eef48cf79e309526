//===- IdleWarps.h - Warps that would only repeat the first -----*- C++ -*-===//
//
// A narrow tile fits one warp, where it needs no barrier. If all of a kernel's
// tiles do, the other warps return at once and make room for more blocks.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_IDLEWARPS_H
#define TILE_LIB_TRANSFORMS_SUPPORT_IDLEWARPS_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// Whether `function` is a kernel that acts only through ops on tiles, so that
/// a thread matters only if it is the first holder of some element. Only
/// NVIDIA's chips are known to start new blocks in the place of warps that
/// returned.
bool mayRetireWarps(FunctionOpInterface function, const Chip &chip);

/// Whether that holds, and the first of several warps holds all of every tile.
bool fitsFirstWarp(FunctionOpInterface function, const Chip &chip);

/// After distribution, for a kernel that fitted its first warp. Does nothing if
/// the code still involves the whole block.
void retireIdleWarps(FunctionOpInterface kernel, const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_IDLEWARPS_H
