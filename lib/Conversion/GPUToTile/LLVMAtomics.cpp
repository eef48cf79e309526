//===- LLVMAtomics.cpp - The LLVM dialect's atomics as tile ops -----------===//
//
// LLVM 22 drops the order and scope of most atomics on NVPTX, and can lose the
// wait of a release on AMDGPU. So each becomes the tile op of the same meaning.
// One that tile has no op for stays, as a relaxed access between tile fences;
// LLVM builds those from compare-and-swap, which keeps its scope.
//
//===----------------------------------------------------------------------===//

#include "GPUToTile/GPUToTile.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Utils/Combine.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using Ordering = LLVM::AtomicOrdering;

bool tile::isLLVMAtomic(Operation *op) {
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<LLVM::LoadOp, LLVM::StoreOp>([](auto access) {
        return access.getOrdering() != Ordering::not_atomic;
      })
      .Default(
          isa<LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp, LLVM::FenceOp>(op));
}

static Order toOrder(Ordering ordering) {
  switch (ordering) {
  case Ordering::acquire:
    return Order::Acquire;
  case Ordering::release:
    return Order::Release;
  case Ordering::acq_rel:
    return Order::AcqRel;
  case Ordering::seq_cst:
    return Order::SeqCst;
  default:
    return Order::Relaxed;
  }
}

/// One order that is as strong as both of a `cmpxchg`'s.
static Order toOrder(Ordering onSuccess, Ordering onFailure) {
  Order first = toOrder(onSuccess), second = toOrder(onFailure);
  if (first == Order::SeqCst || second == Order::SeqCst)
    return Order::SeqCst;
  if (!acquires(second))
    return first;
  return releases(first) ? Order::AcqRel : Order::Acquire;
}

/// Takes both vendors' names. Where tile or the chip lacks a scope, the next
/// wider one serves.
static FailureOr<Scope> getScope(Operation *op, const Chip *chip) {
  auto attribute = op->getAttrOfType<StringAttr>("syncscope");
  StringRef spelt = attribute ? attribute.getValue() : "", name = spelt;
  // AMDGPU's `one-as` forms order one address space only; ours order all.
  if (name.consume_back("one-as"))
    name.consume_back("-");
  std::optional<Scope> scope =
      llvm::StringSwitch<std::optional<Scope>>(name)
          .Cases({"singlethread", "wavefront", "workgroup", "block"},
                 Scope::Block)
          .Case("cluster",
                !chip || chip->has(Clusters) ? Scope::Cluster : Scope::Device)
          .Cases({"agent", "device"}, Scope::Device)
          .Case("", Scope::System)
          .Default(std::nullopt);
  if (!scope)
    return op->emitOpError("has the unknown syncscope \"")
           << spelt
           << "\"; the scopes are block, cluster and device, AMD's wavefront, "
              "workgroup and agent, and none for the system";
  return *scope;
}

using BinOp = LLVM::AtomicBinOp;
constexpr std::pair<BinOp, Combining> kEquivalents[] = {
    {BinOp::xchg, {Kind::Xchg, {}}},
    {BinOp::add, {Kind::Add, {}}},
    {BinOp::sub, {Kind::Sub, {}}},
    {BinOp::_and, {Kind::And, {}}},
    {BinOp::_or, {Kind::Or, {}}},
    {BinOp::_xor, {Kind::Xor, {}}},
    {BinOp::max, {Kind::Max, {}}},
    {BinOp::min, {Kind::Min, {}}},
    {BinOp::umax, {Kind::UMax, {}}},
    {BinOp::umin, {Kind::UMin, {}}},
    {BinOp::uinc_wrap, {Kind::Inc, {}}},
    {BinOp::udec_wrap, {Kind::Dec, {}}},
    {BinOp::fadd, {Kind::Add, {}}},
    {BinOp::fsub, {Kind::Sub, {}}},
    {BinOp::fmax, {Kind::Max, NanPolicy::Ignore}},
    {BinOp::fmin, {Kind::Min, NanPolicy::Ignore}},
    {BinOp::fmaximum, {Kind::Max, NanPolicy::Propagate}},
    {BinOp::fminimum, {Kind::Min, NanPolicy::Propagate}},
};

static std::optional<Combining> getCombining(BinOp operation) {
  for (auto [upstream, ours] : kEquivalents)
    if (upstream == operation)
      return ours;
  return std::nullopt;
}

std::optional<BinOp> tile::findLLVMOperation(Combining how, Type type) {
  for (auto [upstream, ours] : kEquivalents)
    if (ours.kind == how.kind && ours.nan == how.nan &&
        (upstream == BinOp::xchg ||
         LLVM::stringifyAtomicBinOp(upstream).starts_with("f") ==
             isa<FloatType>(type)))
      return upstream;
  return std::nullopt;
}

void tile::emitFenceBefore(ImplicitLocOpBuilder &b, Order order, Scope scope) {
  if (releases(order))
    FenceOp::create(b, order == Order::SeqCst ? order : Order::Release, scope);
}

/// Whether a tile op can do this access. A vector stays with LLVM, for which it
/// is atomic as a whole.
template <typename Op>
static bool fitsTileOp(Op op, Value address, Type type) {
  auto pointer = dyn_cast<LLVM::LLVMPointerType>(type);
  unsigned width = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
  if (pointer && pointer.getAddressSpace() <= unsigned(Space::Global))
    width = 64;
  return llvm::is_contained({8U, 16U, 32U, 64U}, width) &&
         op.getAlignment().value_or(width / 8) >= width / 8 &&
         !mayBeUnshared(address);
}

namespace {
class Converter {
public:
  Converter(Operation *op, Scope scope) : b(op->getLoc(), op), scope(scope) {}

  void convert(LLVM::AtomicRMWOp op);
  void convert(LLVM::AtomicCmpXchgOp op);
  void convert(LLVM::LoadOp op);
  void convert(LLVM::StoreOp op);
  void convert(LLVM::FenceOp op);

private:
  void surroundWithFences(Operation *op, Order order);

  ImplicitLocOpBuilder b;
  Scope scope;
};
} // namespace

static void replace(Operation *op, ValueRange results) {
  op->replaceAllUsesWith(results);
  op->erase();
}

void Converter::surroundWithFences(Operation *op, Order order) {
  emitFenceBefore(b, order, scope);
  b.setInsertionPointAfter(op);
  if (acquires(order) && !isa<LLVM::StoreOp>(op))
    FenceOp::create(b, Order::Acquire, scope);
}

void Converter::convert(LLVM::AtomicRMWOp op) {
  Order order = toOrder(op.getOrdering());
  std::optional<Combining> how = getCombining(op.getBinOp());
  if (!how || !fitsTileOp(op, op.getPtr(), op.getType())) {
    op.setOrdering(Ordering::monotonic);
    return surroundWithFences(op, order);
  }
  auto update = AtomicRMWOp::create(b, how->kind, op.getVal(), op.getPtr(),
                                    ValueRange(), order, scope);
  update.setNan(how->nan);
  // In LLVM, a later fence acquires through it even if its result is unused.
  update.setObserved(order == Order::Relaxed);
  update.setCoarseGrained(op->hasAttr("rocdl.no_fine_grained_memory") &&
                          scope != Scope::System);
  if (op->hasAttr("rocdl.ignore_denormal_mode") &&
      op.getBinOp() == LLVM::AtomicBinOp::fadd)
    update.setDenormal(Denormal::Flush);
  replace(op, update.getResult());
}

void Converter::convert(LLVM::AtomicCmpXchgOp op) {
  Order order = toOrder(op.getSuccessOrdering(), op.getFailureOrdering());
  if (!fitsTileOp(op, op.getPtr(), op.getVal().getType())) {
    op.setSuccessOrdering(Ordering::monotonic);
    op.setFailureOrdering(Ordering::monotonic);
    return surroundWithFences(op, order);
  }
  auto swap = AtomicCASOp::create(b, op.getCmp(), op.getVal(), op.getPtr(),
                                  ValueRange(), order, scope);
  Value pair = LLVM::PoisonOp::create(b, op.getType());
  for (OpResult result : swap->getResults())
    pair = LLVM::InsertValueOp::create(
        b, pair, result, ArrayRef<int64_t>{result.getResultNumber()});
  replace(op, pair);
}

void Converter::convert(LLVM::LoadOp op) {
  Order order = toOrder(op.getOrdering());
  if (op.getVolatile_() || !fitsTileOp(op, op.getAddr(), op.getType())) {
    op.setOrdering(Ordering::monotonic);
    return surroundWithFences(op, order);
  }
  replace(op, AtomicLoadOp::create(b, op.getType(), op.getAddr(), ValueRange(),
                                   order, scope)
                  .getValue());
}

void Converter::convert(LLVM::StoreOp op) {
  Order order = toOrder(op.getOrdering());
  if (op.getVolatile_() ||
      !fitsTileOp(op, op.getAddr(), op.getValue().getType())) {
    op.setOrdering(Ordering::monotonic);
    return surroundWithFences(op, order);
  }
  AtomicStoreOp::create(b, op.getValue(), op.getAddr(), ValueRange(), order,
                        scope);
  op.erase();
}

void Converter::convert(LLVM::FenceOp op) {
  // AMD's conversions narrow the fences of a barrier with metadata, and LLVM
  // has no fault there.
  if (op->hasAttr("llvm.mmra"))
    return;
  FenceOp::create(b, toOrder(op.getOrdering()), scope);
  op.erase();
}

LogicalResult tile::convertLLVMAtomic(Operation *op, const Chip *chip,
                                      const CallSites &calls) {
  FailureOr<Scope> scope = getScope(op, chip);
  if (failed(scope))
    return failure();
  if (!isa<LLVM::FenceOp>(op)) {
    FailureOr<bool> isOwn =
        isPrivate(op, op->getOperand(isa<LLVM::StoreOp>(op) ? 1 : 0), calls);
    // No other thread can synchronise through private memory, so LLVM is right
    // to make the access a plain one.
    if (failed(isOwn) || *isOwn)
      return isOwn;
  }
  llvm::TypeSwitch<Operation *>(op)
      .Case<LLVM::AtomicRMWOp, LLVM::AtomicCmpXchgOp, LLVM::LoadOp,
            LLVM::StoreOp, LLVM::FenceOp>(
          [&](auto atomic) { Converter(op, *scope).convert(atomic); });
  return success();
}
