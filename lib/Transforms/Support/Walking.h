//===- Walking.h - Tiles that move on with a loop ---------------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_WALKING_H
#define TILE_LIB_TRANSFORMS_SUPPORT_WALKING_H

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/IR/TileOps.h"

namespace mlir::tile {

/// Whether two tile accesses in `loop` touch no common element unless they are
/// of the same iteration.
bool areIterationsDisjoint(AccessOpInterface a, AccessOpInterface b,
                           scf::ForOp loop);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_WALKING_H
