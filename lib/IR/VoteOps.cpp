//===- VoteOps.cpp - Verifiers of votes and shuffles ----------------------===//

#include "TypeRules.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult verifyAnyOrAll(Operation *op, VoteKind kind) {
  if (kind == VoteKind::Uniform)
    return op->emitOpError("takes any or all, not uniform");
  return success();
}

static LogicalResult verifyLaneValue(Operation *op, Type type) {
  return failure(failed(verifyThreadShape(op, type)) ||
                 failed(verifyMovable(op, getElementTypeOrSelf(type))));
}

LogicalResult MatchOp::verify() {
  return failure(failed(verifyAnyOrAll(*this, getKind())) ||
                 failed(verifyLaneValue(*this, getValue().getType())));
}

LogicalResult ShuffleOp::verify() {
  uint64_t width = getWidth().value_or(1);
  if (!llvm::isPowerOf2_64(width) || width > 64)
    return emitOpError("needs a width that is a power of two from 1 to 64");
  return verifyLaneValue(*this, getType());
}

LogicalResult SyncVoteOp::verify() { return verifyAnyOrAll(*this, getKind()); }
