//===- TensorOps.cpp - Verifiers of the tile-level ops --------------------===//

#include "TypeRules.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult verifyTiles(Operation *op) {
  for (TypeRange types :
       {TypeRange(op->getOperandTypes()), TypeRange(op->getResultTypes())})
    for (Type type : types)
      if (isa<TensorType>(type) && failed(verifyTileShape(op, type)))
        return failure();
  return success();
}

static LogicalResult verifyAxis(Operation *op, std::optional<uint64_t> axis,
                                Type type) {
  if (!axis)
    return op->emitOpError("needs axis(N)");
  int64_t rank = cast<ShapedType>(type).getRank();
  if (*axis >= static_cast<uint64_t>(rank))
    return op->emitOpError("has axis ")
           << static_cast<int64_t>(*axis) << ", but its tile has rank " << rank;
  return success();
}

/// `line` has the shape of `tile` without `axis`.
static LogicalResult verifyDropsAxis(Operation *op, Type tile, uint64_t axis,
                                     Type line) {
  SmallVector<int64_t> shape(cast<ShapedType>(tile).getShape());
  shape.erase(shape.begin() + axis);
  if (cast<ShapedType>(line).getShape() != ArrayRef(shape))
    return op->emitOpError("needs ") << line << " to have the shape of " << tile
                                     << " without axis " << axis;
  return success();
}

static LogicalResult verifyWidens(Operation *op, Kind kind,
                                  std::optional<NanPolicy> nan, Type from,
                                  Type to) {
  from = getElementTypeOrSelf(from);
  to = getElementTypeOrSelf(to);
  if (from == to)
    return success();
  auto width = [](Type type) {
    return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  };
  if (!to.isIntOrIndexOrFloat() || isa<FloatType>(from) != isa<FloatType>(to) ||
      width(to) <= width(from))
    return op->emitOpError("cannot widen the element type ")
           << from << " to " << to;
  return verifyKind(op, kind, to, nan);
}

LogicalResult LoadOp::verify() { return verifyAccess(*this); }

LogicalResult StoreOp::verify() { return verifyAccess(*this); }

LogicalResult ReduceOp::verify() {
  TypeRange types = getValues().getTypes();
  if (failed(verifyTiles(*this)) ||
      failed(verifyKindOrCombiner(*this, getKind(), getNan(), types,
                                  getCombiner())) ||
      failed(verifyAxis(*this, getAxis(), types[0])) ||
      failed(verifyMask(*this, getMask(), types[0])))
    return failure();
  if (getNumResults() != types.size())
    return emitOpError("needs one result for each value");
  for (auto [type, result] : llvm::zip(types, getResultTypes())) {
    if (failed(verifyDropsAxis(*this, type, *getAxis(), result)))
      return failure();
    if (!getKind() &&
        getElementTypeOrSelf(type) != getElementTypeOrSelf(result))
      return emitOpError("keeps its element types with a combiner");
  }
  if (!getKind()) {
    if (getMask() || getInit())
      return emitOpError("takes neither a mask nor init with a combiner");
    return success();
  }
  auto result = cast<RankedTensorType>(getResult(0).getType());
  if (getInit() && getInit().getType().dropEncoding() != result.dropEncoding())
    return emitOpError("needs init of the result's type, not ")
           << getInit().getType();
  return verifyWidens(*this, *getKind(), getNan(), types[0], result);
}

LogicalResult ReduceOp::verifyRegions() {
  return verifyCombinerBody(*this, getValues().getTypes(), getCombiner());
}

LogicalResult ArgReduceOp::verify() {
  RankedTensorType type = getValue().getType();
  if (!isExtremum(getKind()))
    return emitOpError("needs the kind min, max, umin, umax or absmax");
  if (failed(verifyTiles(*this)) ||
      failed(verifyKind(*this, getKind(), type.getElementType(), getNan())) ||
      failed(verifyAxis(*this, getAxis(), type)) ||
      failed(verifyMask(*this, getMask(), type)))
    return failure();
  for (Type result : getResultTypes())
    if (failed(verifyDropsAxis(*this, type, *getAxis(), result)))
      return failure();
  Type position = getPosition().getType().getElementType();
  int64_t last = type.getDimSize(*getAxis()) - 1;
  if (!position.isIndex() &&
      !(position.isSignlessInteger() &&
        llvm::isIntN(position.getIntOrFloatBitWidth(), last)))
    return emitOpError("needs a signless integer or index type that holds ")
           << last << " for the position, not " << position;
  return verifyWidens(*this, getKind(), getNan(), type, getResult().getType());
}

LogicalResult ScanOp::verify() {
  TypeRange types = getValues().getTypes();
  if (failed(verifyTiles(*this)) ||
      failed(verifyKindOrCombiner(*this, getKind(), getNan(), types,
                                  getCombiner())))
    return failure();
  if (!llvm::equal(getResultTypes(), types))
    return emitOpError("needs results of its values' types");
  if (getExclusive() && !getKind())
    return emitOpError("cannot be exclusive with a combiner, which has no "
                       "identity");
  return verifyAxis(*this, getAxis(), types[0]);
}

LogicalResult ScanOp::verifyRegions() {
  return verifyCombinerBody(*this, getValues().getTypes(), getCombiner());
}

static LogicalResult verifySameElement(Operation *op) {
  if (getElementTypeOrSelf(op->getOperand(0)) !=
      getElementTypeOrSelf(op->getResult(0)))
    return op->emitOpError("cannot change the element type");
  return success();
}

LogicalResult BroadcastOp::verify() {
  return failure(failed(verifyTiles(*this)) ||
                 failed(verifySameElement(*this)) ||
                 failed(verifyAxis(*this, getAxis(), getType())) ||
                 failed(verifyDropsAxis(*this, getType(), getAxis(),
                                        getValue().getType())));
}

LogicalResult IotaOp::verify() {
  if (!getType().getElementType().isSignlessIntOrIndex())
    return emitOpError("needs a signless integer or index element type");
  return failure(failed(verifyTiles(*this)) ||
                 failed(verifyAxis(*this, getAxis(), getType())));
}

LogicalResult ConvertLayoutOp::verify() {
  if (getValue().getType().getShape() != getType().getShape())
    return emitOpError("cannot change the shape");
  return failure(failed(verifyTiles(*this)) ||
                 failed(verifySameElement(*this)));
}

static LogicalResult verifyFragment(Operation *op, VectorType fragment,
                                    RankedTensorType tile) {
  if (failed(verifyTiles(op)) || failed(verifySameElement(op)))
    return failure();
  LayoutAttr layout = getLayout(tile);
  if (!layout)
    return op->emitOpError("needs a tile with a #tile.layout");
  if (fragment.getNumElements() != layout.getNumRegisters())
    return op->emitOpError("has a fragment of ")
           << fragment.getNumElements() << " elements for a layout of "
           << layout.getNumRegisters() << " registers";
  return success();
}

LogicalResult FromFragmentOp::verify() {
  return verifyFragment(*this, getFragment().getType(), getType());
}

LogicalResult ToFragmentOp::verify() {
  return verifyFragment(*this, getType(), getTile().getType());
}
