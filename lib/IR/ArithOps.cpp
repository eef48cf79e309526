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
