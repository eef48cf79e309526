//===- Relations.h - The layouts that an op needs ---------------*- C++ -*-===//
//
// These extend `LayoutOpInterface` to the ops that lack it.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_LAYOUTS_RELATIONS_H
#define TILE_LIB_TRANSFORMS_LAYOUTS_RELATIONS_H

#include "tile/IR/TileOps.h"

namespace mlir::tile {

/// Calls `visit` with each tile that `op` takes or gives, and its position.
void forEachTile(Operation *op, function_ref<void(Value, unsigned)> visit);

RankedTensorType getPrimaryType(Operation *op);
bool isPrimary(Operation *op, unsigned position);

/// The layout that the tile at `position` must have, or nothing if any will do.
std::optional<Layout> getRequiredLayout(Operation *op, unsigned position,
                                        const Layout &primary);

/// Reports an error unless all tiles in `function` have layouts that fit
/// together, as those from inference do.
LogicalResult verifyInferred(Operation *function);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LAYOUTS_RELATIONS_H
