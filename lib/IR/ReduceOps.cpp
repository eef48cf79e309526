//===- ReduceOps.cpp - Verifiers of reductions and scans of tiles ---------===//

#include "TypeRules.h"

using namespace mlir;
using namespace mlir::tile;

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

LogicalResult ReduceOp::verify() {
  TypeRange types = getValues().getTypes();
  if (failed(verifyTileShapes(*this)) ||
      failed(verifyKindOrCombiner(*this, getKind(), getNan(), types,
                                  getCombiner())) ||
      failed(verifyAxis(*this, getAxis(), types[0])) ||
      failed(verifyMask(*this, getMask(), types[0])) ||
      failed(verifyCommutative(*this, getKind(), getCommutative())))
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
  if (!getInit().empty() && getInit().size() != types.size())
    return emitOpError("needs one init for each value, or none");
  for (auto [init, result] : llvm::zip(getInit().getTypes(), getResultTypes()))
    if (cast<RankedTensorType>(init).dropEncoding() !=
        cast<RankedTensorType>(result).dropEncoding())
      return emitOpError("needs init of the result's type, not ") << init;
  if (getKind())
    return verifyWidens(*this, *getKind(), getNan(), types[0],
                        getResult(0).getType());
  if (getMask() && getInit().empty())
    return emitOpError("has a mask and a combiner, so it needs init(...) for "
                       "the lines in which no element counts");
  return success();
}

LogicalResult ReduceOp::verifyRegions() {
  return verifyCombinerBody(*this, getValues().getTypes(), getCombiner());
}

LogicalResult ArgReduceOp::verify() {
  RankedTensorType type = getValue().getType();
  if (!isExtremum(getKind()))
    return emitOpError("needs the kind min, max, umin, umax or absmax");
  if (failed(verifyTileShapes(*this)) ||
      failed(verifyKind(*this, getKind(), type.getElementType(), getNan())) ||
      failed(verifyAxis(*this, getAxis(), type)) ||
      failed(verifyMask(*this, getMask(), type)))
    return failure();
  for (Type result : getResultTypes())
    if (failed(verifyDropsAxis(*this, type, *getAxis(), result)))
      return failure();
  if (failed(verifyPositionType(*this, getPosition().getType(),
                                type.getDimSize(*getAxis()))))
    return failure();
  return verifyWidens(*this, getKind(), getNan(), type, getResult().getType());
}

LogicalResult ScanOp::verify() {
  TypeRange types = getValues().getTypes();
  if (failed(verifyTileShapes(*this)) ||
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
