//===- Peers.h - Merging a warp's atomics on one integer --------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PRIVATIZE_PEERS_H
#define TILE_LIB_TRANSFORMS_PRIVATIZE_PEERS_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// The scattered integer atomics of `function` that one lane may perform for
/// its peers, which are the lanes of its warp with the same address. It leaves
/// out the updates that a `tile.privatize` may merge.
SmallVector<Operation *> findAtomicsWithPeers(FunctionOpInterface function,
                                              const Chip &chip);

void mergeAmongPeers(Operation *atomic, const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PRIVATIZE_PEERS_H
