//===- Bursts.h - Issuing a tile's accesses together ------------*- C++ -*-===//
//
// To save registers, ptxas spreads a tile's loads and stores among the
// arithmetic on their values. A thread then waits for memory several times
// over, which halved the speed of an argmax of short rows. Two stores that
// share a sector reach the L2 far apart, which cost a scan up to a fifth.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_LEGALIZE_BURSTS_H
#define TILE_LIB_TRANSFORMS_LEGALIZE_BURSTS_H

#include "tile/IR/TileOps.h"
#include "tile/Target/Chip.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {

/// Whether a load should be followed by a schedule barrier, or a store follow
/// one.
bool isBestInOneBurst(Emitter &b, MultiAccessOp access, const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LEGALIZE_BURSTS_H
