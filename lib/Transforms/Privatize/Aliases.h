//===- Aliases.h - Other names for a privatized memref ----------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PRIVATIZE_ALIASES_H
#define TILE_LIB_TRANSFORMS_PRIVATIZE_ALIASES_H

#include "tile/IR/TileOps.h"

namespace mlir::tile {

/// The updates in `op` of its memref, or of a view that is known to overlap it.
SmallVector<Operation *> getPrivatizedUpdates(PrivatizeOp op);

/// Refuses any other access in `op` through such a view.
LogicalResult verifyPrivatizedAccesses(PrivatizeOp op);

/// Calls `visit` for each access in `op` that would go wrong if it touched the
/// memref while updates are held back, and that is not proved to miss it.
void forEachRivalAccess(PrivatizeOp op,
                        function_ref<void(Operation *, Value memory)> visit);

/// The first such access through a view of the memref's own buffer, or null.
/// That other buffers lie apart from it is the region's promise.
Operation *findPossibleOverlap(PrivatizeOp op);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PRIVATIZE_ALIASES_H
