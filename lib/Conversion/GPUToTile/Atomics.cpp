//===- Atomics.cpp - The memref dialect's atomics as tile ops -------------===//

#include "GPUToTile/GPUToTile.h"
#include "mlir/Dialect/AMDGPU/IR/AMDGPUDialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Analysis/Provenance.h"
#include "tile/IR/Walks.h"
#include "tile/Utils/Combine.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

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

static bool isFatBuffer(MemRefType memref) {
  auto space =
      dyn_cast_if_present<amdgpu::AddressSpaceAttr>(memref.getMemorySpace());
  return space && space.getValue() == amdgpu::AddressSpace::FatRawBuffer;
}

static LogicalResult verifyShared(Operation *op, MemRefType memref) {
  if (!getStatedSpace(memref) && !isFatBuffer(memref))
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

/// Tries `swap` from the value `first` on, until it succeeds. It takes the
/// expected value, and gives the one that it found and whether they were equal.
static Value emitRetries(
    ImplicitLocOpBuilder &b, Value first,
    function_ref<std::pair<Value, Value>(ImplicitLocOpBuilder &, Value)> swap) {
  auto attempt = [&](OpBuilder &builder, Location loc, ValueRange guess) {
    ImplicitLocOpBuilder inside(loc, builder);
    auto [found, won] = swap(inside, guess[0]);
    Value lost = arith::XOrIOp::create(
        inside, won, arith::ConstantIntOp::create(inside, 1, 1));
    scf::ConditionOp::create(inside, lost, found);
  };
  auto retry = [](OpBuilder &builder, Location loc, ValueRange seen) {
    scf::YieldOp::create(builder, loc, seen);
  };
  return scf::WhileOp::create(b, first.getType(), first, attempt, retry)
      .getResult(0);
}

/// `tile.atomic_cas` compares bits, so the loop also ends on a NaN.
static Value emitLoop(ImplicitLocOpBuilder &b, Operation *op, Value memory,
                      ValueRange indices, const AtomicClauses &clauses) {
  Type type = op->getResult(0).getType();
  AtomicClauses peek = clauses;
  peek.order = Order::Relaxed;
  Value first = createAtomic<AtomicLoadOp>(b, peek, type, memory, indices);
  return emitRetries(b, first, [&](ImplicitLocOpBuilder &inside, Value guess) {
    auto swap = createAtomic<AtomicCASOp>(inside, clauses, guess,
                                          emitNewValue(inside, op, guess),
                                          memory, indices);
    return std::pair<Value, Value>(swap.getResult(), swap.getSuccess());
  });
}

/// A fat buffer's range check is in the instruction, so its atomics stay with
/// LLVM. This leaves out the fences that give it its order.
static Value emitBufferAtomic(ImplicitLocOpBuilder &b, Operation *op,
                              Value memory, ValueRange indices,
                              const AtomicClauses &clauses) {
  constexpr auto relaxed = LLVM::AtomicOrdering::monotonic;
  StringRef scope = clauses.scope == Scope::System  ? ""
                    : clauses.scope == Scope::Block ? "workgroup"
                                                    : "agent";
  Value address = HwAddressOp::create(
      b,
      LLVM::LLVMPointerType::get(b.getContext(),
                                 llvm::AMDGPUAS::BUFFER_FAT_POINTER),
      memory, indices);
  Type type = op->getResult(0).getType();
  auto update = dyn_cast<memref::AtomicRMWOp>(op);
  if (std::optional<LLVM::AtomicBinOp> operation =
          update && LLVM::isCompatibleType(type)
              ? findLLVMOperation(getCombining(update.getKind()), type)
              : std::nullopt) {
    // LLVM turns a relaxed update that changes nothing into a load, which would
    // not carry the release of the fence before it.
    auto atomic = LLVM::AtomicRMWOp::create(
        b, *operation, address, update.getValue(),
        releases(clauses.order) ? LLVM::AtomicOrdering::release : relaxed,
        scope);
    if (clauses.coarseGrained)
      for (StringRef promise :
           {"rocdl.no_fine_grained_memory", "rocdl.no_remote_memory"})
        atomic->setAttr(promise, b.getUnitAttr());
    if (clauses.flushDenormals && type.isF32())
      atomic->setAttr("rocdl.ignore_denormal_mode", b.getUnitAttr());
    return atomic;
  }
  Type bits = b.getIntegerType(type.getIntOrFloatBitWidth());
  auto first =
      LLVM::LoadOp::create(b, bits, address, type.getIntOrFloatBitWidth() / 8);
  first.setOrdering(relaxed);
  first.setSyncscope(scope.empty() ? std::nullopt : std::optional(scope));
  Value old =
      emitRetries(b, first, [&](ImplicitLocOpBuilder &inside, Value guess) {
        Value next = emitNewValue(
            inside, op, inside.createOrFold<arith::BitcastOp>(type, guess));
        Value pair = LLVM::AtomicCmpXchgOp::create(
            inside, address, guess,
            inside.createOrFold<arith::BitcastOp>(bits, next), relaxed, relaxed,
            scope);
        Value found = LLVM::ExtractValueOp::create(inside, pair, 0);
        return std::pair<Value, Value>(
            found, LLVM::ExtractValueOp::create(inside, pair, 1));
      });
  return b.createOrFold<arith::BitcastOp>(type, old);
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
  if (anyOpOf(op, isUpstreamShuffle))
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
  } else if (isFatBuffer(cast<MemRefType>(memory.getType()))) {
    emitFenceBefore(b, clauses.order, clauses.scope);
    old = emitBufferAtomic(b, op, memory, indices, clauses);
    if (acquires(clauses.order))
      FenceOp::create(b, Order::Acquire, clauses.scope);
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
