//===- ShapeOps.cpp - Verifiers of the ops that rearrange a tile ----------===//

#include "TypeRules.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult verifyRearranges(Operation *op) {
  return failure(failed(verifyTileShapes(op)) || failed(verifySameElement(op)));
}

LogicalResult ReshapeOp::verify() {
  if (failed(verifyRearranges(*this)))
    return failure();
  int64_t before = getValue().getType().getNumElements();
  if (before != getType().getNumElements())
    return emitOpError("cannot make ")
           << getType().getNumElements() << " elements of " << before;
  return success();
}

LogicalResult TransposeOp::verify() {
  ArrayRef<int64_t> shape = getValue().getType().getShape();
  SmallVector<int64_t> sorted(getPermutation());
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq<int64_t>(shape.size())))
    return emitOpError("needs a permutation of its tile's ")
           << shape.size() << " axes";
  SmallVector<int64_t> permuted = applyPermutation(shape, getPermutation());
  if (getType().getShape() != ArrayRef(permuted))
    return emitOpError("needs a result of the shape [") << permuted << "]";
  return verifyRearranges(*this);
}

/// The offsets are checked when the op is lowered: a verifier must accept any
/// constant that folding puts there.
template <typename Op>
static LogicalResult verifyPart(Op op, RankedTensorType part,
                                RankedTensorType whole) {
  if (failed(verifyRearranges(op)))
    return failure();
  auto rank = static_cast<size_t>(whole.getRank());
  if (part.getShape().size() != rank || op.getOffsets().size() != rank ||
      op.getSteps().size() != rank)
    return op.emitOpError("needs an offset, a step and an axis of the part for "
                          "each of its tile's ")
           << rank << " axes";
  for (auto [axis, size, extent, step] :
       llvm::enumerate(part.getShape(), whole.getShape(), op.getSteps()))
    if (step < -kMaxTileElements || step > kMaxTileElements ||
        (size - 1) * std::abs(step) >= extent)
      return op.emitOpError("has a part of ")
             << size << " elements in steps of " << step << " on axis " << axis
             << ", which does not fit in " << extent;
  return success();
}

LogicalResult SliceOp::verify() {
  return verifyPart(*this, getType(), getValue().getType());
}

LogicalResult InsertOp::verify() {
  if (llvm::is_contained(getSteps(), 0))
    return emitOpError("cannot have a step of 0");
  return verifyPart(*this, getValue().getType(), getType());
}

LogicalResult GatherOp::verify() {
  RankedTensorType source = getValue().getType(),
                   indices = getIndices().getType();
  if (failed(verifyRearranges(*this)) ||
      failed(verifyAxis(*this, getAxis(), source)))
    return failure();
  if (!isArithmeticInteger(indices.getElementType()))
    return emitOpError("needs indices of i8, i16, i32, i64 or index");
  if (failed(verifyResizesAxis(*this, source, getAxis(), indices)))
    return failure();
  if (getType() != indices.clone(source.getElementType()))
    return emitOpError("needs a result with the indices' shape and layout");
  return success();
}
