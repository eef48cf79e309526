//===- PrivatizeOps.cpp - What a privatize region may hold ----------------===//

#include "tile/IR/Memory.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<AtomicRMWOp>
PrivatizeOp::getUpdates(function_ref<bool(Value)> isAlias) {
  SmallVector<AtomicRMWOp> updates;
  getRegion().walk([&](AtomicRMWOp op) {
    if (isAlias(op.getBase()))
      updates.push_back(op);
  });
  return updates;
}

LogicalResult PrivatizeOp::verify() {
  if (getBudget() && static_cast<int64_t>(*getBudget()) < 0)
    return emitOpError("needs a budget of 0 bytes or more");
  if (!getStatedSpace(getMemref().getType()))
    return emitOpError("needs global, workgroup or generic memory");
  return success();
}

StringRef PrivatizeOp::findObjection(Operation *op, AtomicRMWOp first) {
  auto update = dyn_cast<AtomicRMWOp>(op);
  if (!update) {
    if (isa<PrivatizeOp>(op))
      return "is nested in another region on the same memref";
    if (isMemoryEffectFree(op) ||
        op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
      return "";
    return "accesses a privatized memref, which only a relaxed "
           "tile.atomic_rmw may do";
  }
  if (update.getOrder() != Order::Relaxed)
    return "must be relaxed on a privatized memref";
  if (!update.isUpdateOnly())
    return "must leave its result unused on a privatized memref";
  if (llvm::is_contained({Kind::Xchg, Kind::Inc, Kind::Dec}, update.getKind()))
    return "cannot use the kind xchg, inc or dec on a privatized memref";
  if (update.getKind() != first.getKind())
    return "must have the same kind as the other updates of a privatized "
           "memref";
  if (update.getScope() != first.getScope())
    return "must have the same scope as the other updates of a privatized "
           "memref";
  if (update.getNan() != first.getNan())
    return "must have the same nan policy as the other updates of a privatized "
           "memref";
  return "";
}

LogicalResult PrivatizeOp::verifyAccesses(function_ref<bool(Value)> isAlias) {
  SmallVector<AtomicRMWOp> updates = getUpdates(isAlias);
  WalkResult result = getRegion().walk([&](Operation *op) {
    if (llvm::none_of(op->getOperands(), isAlias))
      return WalkResult::advance();
    StringRef objection =
        findObjection(op, updates.empty() ? nullptr : updates.front());
    if (objection.empty())
      return WalkResult::advance();
    op->emitOpError(objection).attachNote(getLoc()) << "privatized here";
    return WalkResult::interrupt();
  });
  return failure(result.wasInterrupted());
}

// Other names for the memref take alias analysis, so the passes check those.
LogicalResult PrivatizeOp::verifyRegions() {
  if (getBody()->getTerminator()->getNumOperands() != 0)
    return emitOpError("yields nothing");
  return verifyAccesses([&](Value value) { return value == getMemref(); });
}
