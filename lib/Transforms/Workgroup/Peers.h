//===- Peers.h - Workgroup memory that other blocks reach -------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_WORKGROUP_PEERS_H
#define TILE_LIB_TRANSFORMS_WORKGROUP_PEERS_H

#include "tile/Target/Chip.h"

namespace mlir::tile {

/// Gives the `tile.hw.cluster_scratch` ops under `root` a buffer. Then adds the
/// barriers that keep a block from reaching a peer that has not started, and
/// from exiting while a peer may reach it.
void preparePeerAccesses(Operation *root, const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_WORKGROUP_PEERS_H
