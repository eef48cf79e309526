//===- Views.h - How the layouts of an op's tiles relate --------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_LAYOUTS_VIEWS_H
#define TILE_LIB_TRANSFORMS_LAYOUTS_VIEWS_H

#include "tile/IR/TileOps.h"

namespace mlir::tile {

/// How one of an op's tiles relates to its tile of the full shape.
struct View {
  enum Kind : uint8_t { Whole, Without, Only } kind = Whole;
  unsigned axis = 0;

  LayoutAttr of(LayoutAttr layout) const {
    if (kind == Whole)
      return layout;
    return kind == Without ? layout.dropAxis(axis) : layout.keepAxis(axis);
  }
};

/// The tiles among the operands and then the results.
SmallVector<Value> getTiles(Operation *op);
int64_t getRank(Value tile);
/// The type of a tile of the op's full shape.
Type getFullType(Operation *op);
/// The axis of a reduction, scan or broadcast.
std::optional<unsigned> getSliceAxis(Operation *op);
/// `position` is the tile's operand number, if it is an operand.
View getView(Operation *op, Value tile, unsigned position = 0);

/// Whether all of the op's tiles have layouts, and it needs no conversion.
bool hasMatchingLayouts(Operation *op);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LAYOUTS_VIEWS_H
