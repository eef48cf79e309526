//===- Atomics.cpp - Atomics and fences for AMDGPU ------------------------===//

#include "TileToROCDL/Patterns.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/IR/Matchers.h"
#include "tile/IR/Memory.h"

using namespace mlir;
using namespace mlir::tile;

static StringRef getSyncScope(Scope scope) {
  constexpr StringLiteral kNames[] = {"workgroup", "cluster", "agent", ""};
  return kNames[static_cast<unsigned>(scope)];
}

/// LLVM 22 deletes the wait after `buffer_wbl2` if it sees no access pending,
/// so a flag can overtake its data. llvm-project PR 178316 retires this.
static bool losesWait(const Chip &chip, Order order, Scope scope) {
  return chip.has(LosesWriteBackWait) && releases(order) &&
         scope != Scope::Block;
}

static void emitFence(Selector &b, Order order, Scope scope) {
  constexpr unsigned kGfx9VmcntZero = 0x0F70;
  auto fence = [&](Order part) {
    LLVM::FenceOp::create(b, toLLVM(part), getSyncScope(scope));
  };
  if (!losesWait(b.chip, order, scope))
    return fence(order);
  // The write-back must also end before the caches are invalidated.
  fence(Order::Release);
  ROCDL::SWaitcntOp::create(b, kGfx9VmcntZero);
  if (acquires(order))
    fence(Order::Acquire);
}

/// Emits the release of a write by itself where LLVM cannot be trusted with it,
/// and returns the order that is left. On AMDGPU a seq_cst write is the same
/// code as one that releases and, if it reads, acquires.
template <typename Op>
static Order splitRelease(Selector &b, Op op) {
  // Only the block can acquire from its own memory, so LLVM writes nothing
  // back.
  if (!losesWait(b.chip, op.getOrder(), op.getScope()) ||
      getStatedSpace(op.getAddress().getType()) == Space::Workgroup)
    return op.getOrder();
  emitFence(b, Order::Release, op.getScope());
  return acquires(op.getOrder()) && !isa<HwStoreOp>(op) ? Order::Acquire
                                                        : Order::Relaxed;
}

/// `value` in a vector register, where LLVM knows nothing of it.
static Value hide(Selector &b, Value value) {
  return createPureAssembly(b, "", "=v,0", value.getType(), value);
}

static LLVM::AtomicBinOp getOperation(Kind kind, bool isFloat) {
  using Op = LLVM::AtomicBinOp;
  switch (kind) {
  case Kind::Add:
    return isFloat ? Op::fadd : Op::add;
  case Kind::Min:
    return isFloat ? Op::fmin : Op::min;
  case Kind::Max:
    return isFloat ? Op::fmax : Op::max;
  case Kind::UMin:
    return Op::umin;
  case Kind::UMax:
    return Op::umax;
  case Kind::And:
    return Op::_and;
  case Kind::Or:
    return Op::_or;
  case Kind::Xor:
    return Op::_xor;
  case Kind::Inc:
    return Op::uinc_wrap;
  case Kind::Dec:
    return Op::udec_wrap;
  case Kind::Xchg:
    return Op::xchg;
  default:
    llvm_unreachable("no chip has this atomic");
  }
}

/// Whether an integer operand could turn out to be some kind's identity.
static bool mayBeIdentity(Value operand) {
  APInt value;
  return !matchPattern(operand, m_ConstantInt(&value)) || value.isZero() ||
         value.isAllOnes() || value.isMinSignedValue() ||
         value.isMaxSignedValue();
}

static Value selectRMW(Selector &b, HwRMWOp op, HwRMWOp::Adaptor in) {
  Value address = in.getAddress(), operand = in.getValue();
  bool isFloat = isa<FloatType>(getElementTypeOrSelf(operand));
  // LLVM turns a relaxed update that changes nothing into a load, which would
  // not carry the release of the fence before it.
  bool hidesOperand =
      !isFloat && !op.getUpdateOnly() && mayBeIdentity(op.getValue());
  if (hidesOperand)
    operand = hide(b, operand);
  // LLVM merges a wave's atomics to one address, in a serial loop if their
  // operands vary. For floats that changes the rounding. It leaves pairs alone.
  if (isa<FloatType>(operand.getType()) || hidesOperand)
    address = hide(b, address);
  Order order = splitRelease(b, op);
  auto update = LLVM::AtomicRMWOp::create(
      b, getOperation(op.getKind(), isFloat), address, operand, toLLVM(order),
      getSyncScope(op.getScope()));
  auto *rocdl = b.getContext()->getLoadedDialect<ROCDL::ROCDLDialect>();
  if (op.getCoarseGrained()) {
    rocdl->getNoFineGrainedMemoryAttrHelper().setAttr(update, b.getUnitAttr());
    rocdl->getNoRemoteMemoryAttrHelper().setAttr(update, b.getUnitAttr());
  }
  // Legalisation has dealt with the instruction's way with subnormals.
  if (op.getCoarseGrained() && operand.getType().isF32())
    rocdl->getIgnoreDenormalModeAttrHelper().setAttr(update, b.getUnitAttr());
  return update;
}

static Value selectCAS(Selector &b, HwCASOp op, HwCASOp::Adaptor in) {
  Order order = splitRelease(b, op);
  Order onFailure = order;
  if (order != Order::SeqCst)
    onFailure = acquires(order) ? Order::Acquire : Order::Relaxed;
  Value pair = LLVM::AtomicCmpXchgOp::create(
      b, in.getAddress(), in.getExpected(), in.getValue(), toLLVM(order),
      toLLVM(onFailure), getSyncScope(op.getScope()));
  return LLVM::ExtractValueOp::create(b, pair, 0);
}

static unsigned getBytes(Type type) { return DataLayout().getTypeSize(type); }

static Value selectLoad(Selector &b, HwLoadOp op, HwLoadOp::Adaptor in) {
  return LLVM::LoadOp::create(
      b, op.getType(), in.getAddress(), getBytes(op.getType()),
      /*isVolatile=*/false, /*isNonTemporal=*/false,
      /*isInvariant=*/false, /*isInvariantGroup=*/false, toLLVM(op.getOrder()),
      getSyncScope(op.getScope()));
}

static Value selectNontemporalLoad(Selector &b, HwNontemporalLoadOp op,
                                   HwNontemporalLoadOp::Adaptor in) {
  return LLVM::LoadOp::create(b, op.getType(), in.getAddress(),
                              getBytes(op.getType()), /*isVolatile=*/false,
                              /*isNonTemporal=*/true);
}

static Value selectNontemporalStore(Selector &b, HwNontemporalStoreOp op,
                                    HwNontemporalStoreOp::Adaptor in) {
  LLVM::StoreOp::create(b, in.getValue(), in.getAddress(),
                        getBytes(in.getValue().getType()), /*isVolatile=*/false,
                        /*isNonTemporal=*/true);
  return {};
}

static Value selectStore(Selector &b, HwStoreOp op, HwStoreOp::Adaptor in) {
  Order order = splitRelease(b, op);
  LLVM::StoreOp::create(b, in.getValue(), in.getAddress(),
                        getBytes(in.getValue().getType()), /*isVolatile=*/false,
                        /*isNonTemporal=*/false, /*isInvariantGroup=*/false,
                        toLLVM(order), getSyncScope(op.getScope()));
  return {};
}

static Value selectFence(Selector &b, FenceOp op, FenceOp::Adaptor) {
  emitFence(b, op.getOrderAttr().getValue(), op.getScope());
  return {};
}

void tile::populateROCDLAtomicPatterns(const LLVMTypeConverter &converter,
                                       RewritePatternSet &patterns,
                                       const Chip &chip) {
  addSelections(converter, patterns, chip, selectRMW, selectCAS, selectLoad,
                selectNontemporalLoad, selectNontemporalStore, selectStore,
                selectFence);
}
