//===- AtomicOps.cpp - Verifiers of atomics and fences --------------------===//

#include "TypeRules.h"
#include "tile/IR/AccessInfo.h"
#include "tile/IR/Clusters.h"
#include "tile/IR/Memory.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult verifyOrder(Operation *op, std::optional<Order> order,
                                 ArrayRef<Order> senseless) {
  if (order && !llvm::is_contained(senseless, *order))
    return success();
  InFlightDiagnostic error = op->emitOpError();
  if (order)
    error << "cannot have order(" << stringifyOrder(*order) << "); it ";
  error << "needs one of";
  StringRef separator = " ";
  for (Order choice : {Order::Relaxed, Order::Acquire, Order::Release,
                       Order::AcqRel, Order::SeqCst})
    if (!llvm::is_contained(senseless, choice))
      error << std::exchange(separator, ", ") << "order("
            << stringifyOrder(choice) << ")";
  return error;
}

static LogicalResult verifyUpdate(const AccessInfo &info) {
  Operation *op = info.op;
  Kind kind = info.kind;
  Type element = info.getElementType();
  if (kind == Kind::AbsSum || kind == Kind::AbsMax)
    return op->emitOpError("cannot use the kind ")
           << stringifyKind(kind) << ", which is only for reductions and scans";
  if (kind != Kind::Xchg) {
    if (element.isSignlessInteger(1) && !isBitwise(kind))
      return op->emitOpError("cannot use the kind ")
             << stringifyKind(kind)
             << " on i1, which takes and, or, xor and xchg";
    if (failed(verifyKind(op, kind, element, info.nan)))
      return failure();
  }
  if (info.nan && !isExtremum(kind))
    return op->emitOpError("takes a nan policy only on float min and max");
  if (info.mayFlush &&
      (!isa<FloatType>(element) || (kind != Kind::Add && kind != Kind::Sub)))
    return op->emitOpError("takes denormal(flush) only on float add and sub");
  return success();
}

LogicalResult tile::verifyAtomicClauses(Operation *op) {
  AccessInfo info(op);
  if (!getStatedSpace(info.base.getType()) &&
      !statesClusterSpace(info.base.getType()))
    return op->emitOpError("needs global, workgroup or generic memory, not the "
                           "address space of ")
           << info.base.getType();
  if (info.coarseGrained && info.scope == Scope::System)
    return op->emitOpError(
        "cannot have scope(system) on coarse_grained memory, "
        "which is coherent only within the device");
  return info.access == AccessKind::AtomicRMW ? verifyUpdate(info) : success();
}

static LogicalResult verifyAtomic(AtomicOpInterface op,
                                  std::optional<Order> order,
                                  ArrayRef<Order> senseless = {}) {
  return failure(failed(verifyOrder(op, order, senseless)) ||
                 failed(verifyAccess(op)) || failed(verifyAtomicClauses(op)));
}

LogicalResult AtomicRMWOp::verify() { return verifyAtomic(*this, getOrder()); }

bool AtomicRMWOp::isUpdateOnly() { return AccessInfo(*this).isUpdateOnly(); }

LogicalResult AtomicCASOp::verify() { return verifyAtomic(*this, getOrder()); }

LogicalResult AtomicLoadOp::verify() {
  return verifyAtomic(*this, getOrder(), {Order::Release, Order::AcqRel});
}

LogicalResult AtomicStoreOp::verify() {
  return verifyAtomic(*this, getOrder(), {Order::Acquire, Order::AcqRel});
}

LogicalResult FenceOp::verify() {
  return verifyOrder(*this, getOrder(), {Order::Relaxed});
}

LogicalResult HwAddressOp::verify() {
  if (getIndices().size() != static_cast<size_t>(getBase().getType().getRank()))
    return emitOpError("needs one index for each dimension");
  return success();
}
