//===- PrivatizeOps.cpp - What a privatize region may hold ----------------===//

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "tile/IR/Memory.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

/// `memref` without the views that keep all of its elements.
static Value getWhole(Value memref) {
  while (isa_and_nonnull<memref::AssumeAlignmentOp, memref::CastOp,
                         memref::CollapseShapeOp, memref::ExpandShapeOp,
                         memref::MemorySpaceCastOp, memref::TransposeOp>(
      memref.getDefiningOp()))
    memref = memref.getDefiningOp()->getOperand(0);
  return memref;
}

/// Whether two ops make one memref, as the same subview or global does twice.
static bool areTwins(Value a, Value b) {
  Operation *first = a.getDefiningOp(), *second = b.getDefiningOp();
  return isa_and_nonnull<memref::GetGlobalOp, ViewLikeOpInterface>(first) &&
         second &&
         OperationEquivalence::isEquivalentTo(
             first, second, OperationEquivalence::exactValueMatch, nullptr,
             OperationEquivalence::IgnoreLocations);
}

/// Whether `view` is `source` or a view of it.
static bool isViewOf(Value view, Value source) {
  source = getWhole(source);
  auto isSource = [&](Value one) {
    return one == source || areTwins(one, source);
  };
  while (!isSource(view = getWhole(view))) {
    auto op = view.getDefiningOp<ViewLikeOpInterface>();
    if (!op)
      return llvm::any_of(getMemoryRoots(view), isSource);
    view = op.getViewSource();
  }
  return true;
}

/// Different parts of one memref may lie apart, so they do not count.
static bool isVisibleAlias(Value value, Value memref) {
  return isa<BaseMemRefType>(value.getType()) &&
         (isViewOf(value, memref) || isViewOf(memref, value));
}

SmallVector<AtomicRMWOp> PrivatizeOp::getUpdates() {
  SmallVector<AtomicRMWOp> updates;
  getRegion().walk([&](AtomicRMWOp op) {
    if (isVisibleAlias(op.getBase(), getMemref()))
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

/// Why `op`, which takes the privatized memref, may not be in the region.
/// `first` is the region's first update. Empty if it may.
static StringRef findObjection(Operation *op, AtomicRMWOp first) {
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

LogicalResult PrivatizeOp::verifyRegions() {
  if (getBody()->getTerminator()->getNumOperands() != 0)
    return emitOpError("yields nothing");
  SmallVector<AtomicRMWOp> updates = getUpdates();
  WalkResult result = getRegion().walk([&](Operation *op) {
    if (llvm::none_of(op->getOperands(), [&](Value operand) {
          return isVisibleAlias(operand, getMemref());
        }))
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
