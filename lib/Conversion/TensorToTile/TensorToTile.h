//===- TensorToTile.h - The steps of convert-tensor-to-tile -----*- C++ -*-===//
//
// Each `convert` function builds before `op`, replaces it, and reports its own
// errors. The dynamic operands of `op` are padded tiles by then.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_TENSORTOTILE_TENSORTOTILE_H
#define TILE_LIB_CONVERSION_TENSORTOTILE_TENSORTOTILE_H

#include "PaddedTile.h"

namespace mlir::tile {

/// Converts the ops from `begin` up to `end`, and those in their regions.
LogicalResult convertTensorOps(Block::iterator begin, Block::iterator end,
                               int64_t maxExtent);

/// Fails, and leaves `op`, if `result` is null.
inline LogicalResult replaceIfBuilt(Operation *op, Value result) {
  if (!result)
    return failure();
  op->replaceAllUsesWith(ValueRange(result));
  op->erase();
  return success();
}

/// Refuses an op that has no conversion, and names what removes it.
LogicalResult refuseTensorOp(Operation *op);

/// An op of the `tensor`, `bufferization` or `linalg` dialect.
LogicalResult convertShapeOp(Operation *op, int64_t maxExtent);
LogicalResult convertBufferOp(Operation *op, int64_t maxExtent);
LogicalResult convertLinalgOp(Operation *op, int64_t maxExtent);

/// A structured op, in terms that need none of linalg's headers. Its body has
/// an argument for each operand, and its last operands are its inits.
struct StructuredOp {
  Operation *op;
  SmallVector<AffineMap> maps;
  /// The body's values that are a loop's counter, each with its loop.
  SmallVector<std::pair<Value, unsigned>> counters;
};
LogicalResult convertStructuredOp(const StructuredOp &structured);
/// Returns false, and leaves the op, unless it is a product of two matrices.
bool convertContraction(const StructuredOp &structured);

/// Turns the tensors under `root` that stand for memory into memrefs.
LogicalResult bufferizeKernelArrays(Operation *root);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_TENSORTOTILE_TENSORTOTILE_H
