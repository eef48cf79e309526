//===- Axes.h - How the axes of an op's tiles line up -----------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PIECES_AXES_H
#define TILE_LIB_TRANSFORMS_PIECES_AXES_H

#include "tile/IR/TileOps.h"

namespace mlir::tile {

/// The tile whose pieces `op` loops over, such as what a reduction takes or a
/// broadcast gives.
Value getDomain(Operation *op);

/// For each axis of a tile, the axis of the domain that it runs along. An axis
/// has none if the op needs all of it at once. Across a reshape, the two may
/// differ in extent.
using AxisMap = SmallVector<std::optional<unsigned>, kMaxTileRank>;

/// The map for one of the operands or results of `op`, which is not control
/// flow. `position` counts as in `getValueAt`.
AxisMap mapAxes(Operation *op, unsigned position);

/// Whether a matrix product sums along this axis. It is none of the domain's,
/// but can be split all the same.
bool isDepthOfProduct(Operation *op, unsigned position, unsigned axis);

/// The axis along which a reduction or scan combines, if `op` is one.
std::optional<unsigned> getFoldedAxis(Operation *op);

/// One value that an `scf` op carries: the operands that set it, and the block
/// arguments and results that then have it.
struct Slot {
  SmallVector<OpOperand *, 2> senders;
  SmallVector<Value, 2> receivers;
};

/// The slots of `op` that carry tiles.
SmallVector<Slot> getTileSlots(Operation *op);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PIECES_AXES_H
