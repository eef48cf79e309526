//===- GridOps.cpp - Verifiers of reductions and scans across a grid ------===//

#include "TypeRules.h"

using namespace mlir;
using namespace mlir::tile;

template <typename Op>
static LogicalResult verifyGridValues(Op op) {
  TypeRange types = op.getValues().getTypes();
  if (failed(verifyTileShapes(op)) ||
      failed(verifyKindOrCombiner(op, op.getKind(), op.getNan(), types,
                                  op.getCombiner())))
    return failure();
  for (Type type : types)
    if (Type element = getElementTypeOrSelf(type);
        !element.isSignlessIntOrIndexOrFloat())
      return op.emitOpError("needs tiles of signless integers or floats, not ")
             << type;
  if (!llvm::equal(op.getCombined().getTypes(), types))
    return op.emitOpError("needs results of its values' types");
  return success();
}

LogicalResult GridReduceOp::verify() {
  if (getOrder() && getOrder() != Order::Relaxed && getOrder() != Order::AcqRel)
    return emitOpError("takes order(acq_rel) or order(relaxed)");
  return failure(failed(verifyGridValues(*this)) ||
                 failed(verifyCommutative(*this, getKind(), getCommutative())));
}

LogicalResult GridReduceOp::verifyRegions() {
  return verifyCombinerBody(*this, getValues().getTypes(), getCombiner());
}

LogicalResult GridScanOp::verify() {
  if (failed(verifyGridValues(*this)))
    return failure();
  if (getKind() && !getIdentity().empty())
    return emitOpError("takes identity(...) only with a combiner; every kind "
                       "has its own");
  if (!getKind() &&
      !llvm::equal(getIdentity().getTypes(), getValues().getTypes()))
    return emitOpError("has a combiner, so it needs identity(...) with a tile "
                       "of each value's type for the first block");
  return success();
}

LogicalResult GridScanOp::verifyRegions() {
  return verifyCombinerBody(*this, getValues().getTypes(), getCombiner());
}
