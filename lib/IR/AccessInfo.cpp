//===- AccessInfo.cpp - The clauses of any load, store or atomic ----------===//

#include "tile/IR/AccessInfo.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

template <typename Op>
static void readLoadClauses(AccessInfo &info, Op op) {
  info.pad = op.getPad();
  info.nontemporal = op.getNontemporal();
}

template <typename Op>
static void readUpdateClauses(AccessInfo &info, Op op) {
  if (KindAttr kind = op.getKindAttr())
    info.kind = kind.getValue();
  info.nan = op.getNan();
  info.mayFlush = op.getDenormal().has_value();
  info.observed = op.getObserved();
}

static AccessKind getAccessKind(Operation *op) {
  return llvm::TypeSwitch<Operation *, AccessKind>(op)
      .Case([](LoadOp) { return AccessKind::Load; })
      .Case([](StoreOp) { return AccessKind::Store; })
      .Case([](AtomicLoadOp) { return AccessKind::AtomicLoad; })
      .Case([](AtomicStoreOp) { return AccessKind::AtomicStore; })
      .Case([](AtomicRMWOp) { return AccessKind::AtomicRMW; })
      .Case([](AtomicCASOp) { return AccessKind::AtomicCAS; })
      .Case([](MultiAccessOp multi) { return multi.getAccess(); })
      .DefaultUnreachable("not an access");
}

AccessInfo::AccessInfo(Operation *op) : op(op), access(getAccessKind(op)) {
  auto readAddress = [&](auto known) {
    base = known.getBase();
    align = known.getAlign();
    inBounds = known.getInBounds();
  };
  if (auto multi = dyn_cast<MultiAccessOp>(op)) {
    readAddress(multi);
    readLoadClauses(*this, multi);
    readUpdateClauses(*this, multi);
    type = multi.getRunType();
    scope = multi.getScope().value_or(scope);
    coarseGrained = multi.getCoarseGrained();
    return;
  }
  readAddress(cast<AccessOpInterface>(op));
  type = cast<AccessOpInterface>(op).getAccessType();
  if (auto load = dyn_cast<LoadOp>(op))
    readLoadClauses(*this, load);
  if (auto update = dyn_cast<AtomicRMWOp>(op))
    readUpdateClauses(*this, update);
  if (auto atomic = dyn_cast<AtomicOpInterface>(op)) {
    order = atomic.getMemoryOrder();
    scope = atomic.getScope();
    coarseGrained = atomic.getCoarseGrained();
  }
}
