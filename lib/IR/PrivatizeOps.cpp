//===- PrivatizeOps.cpp - What a privatize region may hold ----------------===//

#include "tile/IR/AccessInfo.h"
#include "tile/IR/Memory.h"

using namespace mlir;
using namespace mlir::tile;

static bool isUpdate(Operation *op) {
  return AccessInfo::describes(op) &&
         AccessInfo(op).access == AccessKind::AtomicRMW;
}

SmallVector<Operation *>
PrivatizeOp::getUpdates(function_ref<bool(Value)> isAlias) {
  SmallVector<Operation *> updates;
  getRegion().walk([&](Operation *op) {
    if (isUpdate(op) && isAlias(AccessInfo(op).base))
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

StringRef PrivatizeOp::findObjection(Operation *op, Operation *first) {
  if (!isUpdate(op)) {
    if (isa<PrivatizeOp>(op))
      return "is nested in another region on the same memref";
    if (isMemoryEffectFree(op) ||
        op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
      return "";
    return "accesses a privatized memref, which only a relaxed "
           "tile.atomic_rmw may do";
  }
  AccessInfo update(op), model(first);
  if (update.order != Order::Relaxed)
    return "must be relaxed on a privatized memref";
  bool takesTickets =
      isa<IntegerType, IndexType>(getElementTypeOrSelf(update.type)) &&
      llvm::is_contained({Kind::Add, Kind::Sub}, update.kind) &&
      !op->use_empty();
  if (!update.isUpdateOnly() && !takesTickets)
    return "must leave its result unused on a privatized memref, unless it is "
           "an integer add or sub";
  if (llvm::is_contained({Kind::Xchg, Kind::Inc, Kind::Dec}, update.kind))
    return "cannot use the kind xchg, inc or dec on a privatized memref";
  if (update.kind != model.kind)
    return "must have the same kind as the other updates of a privatized "
           "memref";
  if (update.scope != model.scope)
    return "must have the same scope as the other updates of a privatized "
           "memref";
  if (update.nan != model.nan)
    return "must have the same nan policy as the other updates of a privatized "
           "memref";
  return "";
}

LogicalResult PrivatizeOp::verifyAccesses(function_ref<bool(Value)> isAlias) {
  SmallVector<Operation *> updates = getUpdates(isAlias);
  WalkResult result = getRegion().walk([&](Operation *op) {
    if (llvm::none_of(op->getOperands(), isAlias))
      return WalkResult::advance();
    StringRef objection =
        findObjection(op, updates.empty() ? op : updates.front());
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
