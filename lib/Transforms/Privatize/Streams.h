//===- Streams.h - The loads that stream through a region -------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PRIVATIZE_STREAMS_H
#define TILE_LIB_TRANSFORMS_PRIVATIZE_STREAMS_H

#include "tile/IR/TileOps.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// Marks as `nontemporal` the loads of tiles that a loop in `op` reads once, if
/// `chip` gains by that.
void markStreamingLoads(PrivatizeOp op, const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PRIVATIZE_STREAMS_H
