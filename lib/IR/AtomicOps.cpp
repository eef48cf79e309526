//===- AtomicOps.cpp - Verifiers of atomics and fences --------------------===//

#include "TypeRules.h"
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

static LogicalResult verifyAtomic(AtomicOpInterface op,
                                  std::optional<Order> order,
                                  ArrayRef<Order> senseless = {}) {
  if (failed(verifyOrder(op, order, senseless)) || failed(verifyAccess(op)))
    return failure();
  if (!getStatedSpace(op.getBase().getType()))
    return op.emitOpError("needs global, workgroup or generic memory, not the "
                          "address space of ")
           << op.getBase().getType();
  if (op.getCoarseGrained() && op.getScope() == Scope::System)
    return op.emitOpError("cannot have scope(system) on coarse_grained memory, "
                          "which is coherent only within the device");
  return success();
}

LogicalResult AtomicRMWOp::verify() {
  if (failed(verifyAtomic(*this, getOrder())))
    return failure();
  Kind kind = getKind();
  Type element = getElementTypeOrSelf(getType());
  if (kind == Kind::AbsSum || kind == Kind::AbsMax)
    return emitOpError("cannot use the kind ")
           << stringifyKind(kind) << ", which is only for reductions and scans";
  if (kind != Kind::Xchg && failed(verifyKind(*this, kind, element, getNan())))
    return failure();
  if (getNan() && !isExtremum(kind))
    return emitOpError("takes a nan policy only on float min and max");
  if (getDenormal() &&
      (!isa<FloatType>(element) || (kind != Kind::Add && kind != Kind::Sub)))
    return emitOpError("takes denormal(flush) only on float add and sub");
  return success();
}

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
