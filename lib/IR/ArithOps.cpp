//===- ArithOps.cpp - Verifiers of the elementwise ops --------------------===//

#include "TypeRules.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult MaximumNumOp::verify() {
  return verifyKind(*this, Kind::Max, getElementTypeOrSelf(getType()),
                    NanPolicy::Ignore);
}

LogicalResult MinimumNumOp::verify() {
  return verifyKind(*this, Kind::Min, getElementTypeOrSelf(getType()),
                    NanPolicy::Ignore);
}

LogicalResult TruncFSatOp::verify() {
  Type from = getElementTypeOrSelf(getIn()),
       to = getElementTypeOrSelf(getOut());
  for (Type element : {from, to})
    if (!isArithmeticFloat(element))
      return emitOpError("takes f64, f32, f16, bf16, f8E4M3FN, f8E5M2, "
                         "f8E4M3FNUZ and f8E5M2FNUZ, not ")
             << element;
  if (to.getIntOrFloatBitWidth() >= from.getIntOrFloatBitWidth())
    return emitOpError("needs a result that is narrower than ")
           << from << ", not " << to;
  return success();
}
