//===- Atomics.cpp - The memref dialect's atomics as tile ops -------------===//

#include "GPUToTile/GPUToTile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Utils/Combine.h"

using namespace mlir;
using namespace mlir::tile;

static Combining getCombining(arith::AtomicRMWKind kind) {
  using Upstream = arith::AtomicRMWKind;
  switch (kind) {
  case Upstream::addf:
  case Upstream::addi:
    return {Kind::Add, {}};
  case Upstream::mulf:
  case Upstream::muli:
    return {Kind::Mul, {}};
  case Upstream::assign:
    return {Kind::Xchg, {}};
  case Upstream::andi:
    return {Kind::And, {}};
  case Upstream::ori:
    return {Kind::Or, {}};
  case Upstream::xori:
    return {Kind::Xor, {}};
  case Upstream::mins:
    return {Kind::Min, {}};
  case Upstream::maxs:
    return {Kind::Max, {}};
  case Upstream::minu:
    return {Kind::UMin, {}};
  case Upstream::maxu:
    return {Kind::UMax, {}};
  case Upstream::minimumf:
    return {Kind::Min, NanPolicy::Propagate};
  case Upstream::maximumf:
    return {Kind::Max, NanPolicy::Propagate};
  case Upstream::minnumf:
    return {Kind::Min, NanPolicy::Ignore};
  case Upstream::maxnumf:
    return {Kind::Max, NanPolicy::Ignore};
  }
  llvm_unreachable("unknown kind");
}

FailureOr<bool> tile::isPrivate(Operation *op, Value memory,
                                const CallSites &calls) {
  Provenance provenance(memory, &calls);
  bool mayBePrivate = llvm::any_of(provenance.roots, isThreadPrivate);
  if (mayBePrivate && !llvm::all_of(provenance.roots, isThreadPrivate))
    return op->emitOpError("may access either a thread's private memory or "
                           "shared memory; give each an op of its own");
  return mayBePrivate;
}

static LogicalResult verifyShared(Operation *op, MemRefType memref) {
  if (!getStatedSpace(memref))
    return op->emitOpError("needs global, workgroup, private or generic "
                           "memory, not the address space of ")
           << memref;
  Type element = memref.getElementType();
  if (!llvm::is_contained({8U, 16U, 32U, 64U}, element.getIntOrFloatBitWidth()))
    return op->emitOpError("needs an element type of 1, 2, 4 or 8 bytes, not ")
           << element;
  return success();
}

/// What `op` stores in place of `old`.
static Value emitNewValue(ImplicitLocOpBuilder &b, Operation *op, Value old) {
  if (auto update = dyn_cast<memref::AtomicRMWOp>(op))
    return combine(b, getCombining(update.getKind()), old, update.getValue());
  Block &body = op->getRegion(0).front();
  IRMapping mapping;
  mapping.map(body.getArgument(0), old);
  for (Operation &inner : body.without_terminator())
    b.clone(inner, mapping);
  return mapping.lookupOrDefault(body.getTerminator()->getOperand(0));
}

/// Upstream checks no bounds.
template <typename Op, typename... Operands>
static Op createAtomic(ImplicitLocOpBuilder &b, const AtomicClauses &clauses,
                       Operands... operands) {
  auto atomic = Op::create(b, operands..., clauses.order, clauses.scope);
  atomic.setInBounds(true);
  atomic.setCoarseGrained(clauses.coarseGrained);
  return atomic;
}

static Value emitUpdate(ImplicitLocOpBuilder &b, memref::AtomicRMWOp op,
                        const AtomicClauses &clauses) {
  Combining how = getCombining(op.getKind());
  auto update = createAtomic<AtomicRMWOp>(b, clauses, how.kind, op.getValue(),
                                          op.getMemref(), op.getIndices());
  update.setNan(how.nan);
  if (clauses.flushDenormals && op.getKind() == arith::AtomicRMWKind::addf)
    update.setDenormal(Denormal::Flush);
  return update;
}

/// `tile.atomic_cas` compares bits, so the loop also ends on a NaN.
static Value emitLoop(ImplicitLocOpBuilder &b, Operation *op, Value memory,
                      ValueRange indices, const AtomicClauses &clauses) {
  Type type = op->getResult(0).getType();
  AtomicClauses peek = clauses;
  peek.order = Order::Relaxed;
  Value first = createAtomic<AtomicLoadOp>(b, peek, type, memory, indices);
  auto attempt = [&](OpBuilder &builder, Location loc, ValueRange guess) {
    ImplicitLocOpBuilder inside(loc, builder);
    auto swap = createAtomic<AtomicCASOp>(inside, clauses, guess[0],
                                          emitNewValue(inside, op, guess[0]),
                                          memory, indices);
    Value lost = arith::XOrIOp::create(
        inside, swap.getSuccess(), arith::ConstantIntOp::create(inside, 1, 1));
    scf::ConditionOp::create(inside, lost, swap.getResult());
  };
  auto retry = [](OpBuilder &builder, Location loc, ValueRange seen) {
    scf::YieldOp::create(builder, loc, seen);
  };
  return scf::WhileOp::create(b, type, first, attempt, retry).getResult(0);
}

LogicalResult tile::convertAtomic(Operation *op, const AtomicClauses &clauses,
                                  const CallSites &calls) {
  auto update = dyn_cast<memref::AtomicRMWOp>(op);
  OperandRange place = op->getOperands().drop_front(update ? 1 : 0);
  Value memory = place.front();
  ValueRange indices = place.drop_front();
  Type type = op->getResult(0).getType();
  if (update && update.getKind() != arith::AtomicRMWKind::assign &&
      isa<FloatType>(type) &&
      !isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type))
    return op->emitOpError("needs f16, bf16, f32 or f64, not ") << type;
  if (op->walk([](gpu::ShuffleOp) {
          return WalkResult::interrupt();
        }).wasInterrupted())
    return op->emitOpError("cannot hold a shuffle, since each lane runs the "
                           "body a different number of times");
  FailureOr<bool> isOwn = isPrivate(op, memory, calls);
  if (failed(isOwn) ||
      (!*isOwn && failed(verifyShared(op, cast<MemRefType>(memory.getType())))))
    return failure();

  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value old;
  if (*isOwn) {
    // No other thread can see the write, so it synchronises with none.
    old = memref::LoadOp::create(b, memory, indices);
    memref::StoreOp::create(b, emitNewValue(b, op, old), memory, indices);
  } else {
    old = update ? emitUpdate(b, update, clauses)
                 : emitLoop(b, op, memory, indices, clauses);
  }
  // Upstream's manual says "the latest value that was stored"; its lowerings
  // give the one before.
  op->replaceAllUsesWith(ValueRange(old));
  op->erase();
  return success();
}
