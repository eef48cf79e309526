//===- PairedAdds.cpp - A 16-bit float add as a packed one ----------------===//
//
// NVIDIA's chips add 16-bit floats to memory only in pairs. ptxas turns a
// scalar add into a compare-and-swap loop, which takes twice as long or more.
//
// Adding -0 to the other half of the word keeps the bits of every number, zeros
// and subnormals included, but turns every NaN into 0x7FFF. The instruction
// returns the old word, so the thread that changed a NaN puts it back. Only an
// access to that element in between could tell. So the pair is used where the
// other half is an element of the same memref, and the kernel does nothing to
// that memref but add to it.
//
//===----------------------------------------------------------------------===//

#include "Legalize/Legalize.h"
#include "Support/AccessRuns.h"
#include "Support/KernelAccesses.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Target/Atomics.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// Of f16 and of bf16.
constexpr int64_t kCanonicalNaN16 = 0x7FFF;
/// A thread issues this many adds before it looks at what any returned.
constexpr size_t kPairsInFlight = 4;

static bool isDeviceWideAdd(Operation *op, Type element) {
  if (!AccessInfo::describes(op))
    return false;
  AccessInfo info(op);
  return (info.kind == Kind::Add || info.kind == Kind::Sub) &&
         info.getElementType() == element && info.scope >= Scope::Device;
}

static bool hasPackedForm(Operation *op, const Chip &chip) {
  if (!AccessInfo::describes(op))
    return false;
  AccessInfo info(op);
  auto memref = dyn_cast<MemRefType>(info.base.getType());
  // At system scope, the host or another device may access the neighbour.
  return isa<Float16Type, BFloat16Type>(info.type) &&
         isDeviceWideAdd(op, info.type) && info.scope == Scope::Device &&
         info.order == Order::Relaxed && memref && memref.getRank() > 0 &&
         getProvedSpace(info.base) == Space::Global &&
         getAtomicSupport(chip, {Kind::Add, std::nullopt,
                                 VectorType::get(2, info.type), Space::Global,
                                 info.scope, info.coarseGrained}) ==
             AtomicSupport::Exact;
}

/// The argument of `kernel` that `memory` lies within, or null.
static Value findEnclosingArgument(Value memory, FunctionOpInterface kernel) {
  if (!memory)
    return {};
  Provenance provenance(memory);
  auto argument = provenance.roots.size() == 1
                      ? dyn_cast<BlockArgument>(provenance.roots[0])
                      : nullptr;
  if (!argument || argument.getOwner() != &kernel.front())
    return {};
  bool staysWithin = llvm::all_of(provenance.ancestors, [](Value view) {
    auto type = dyn_cast<MemRefType>(view.getType());
    return type && type.isStrided() &&
           type.getElementType().isIntOrIndexOrFloat() &&
           !view.getDefiningOp<memref::ReinterpretCastOp>();
  });
  return staysWithin ? argument : nullptr;
}

/// The address of the lowest element of `memref`, and that after its highest.
static std::pair<Value, Value> emitByteRange(Emitter &b, Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  int64_t bytes = b.bytesOf(type.getElementType());
  Value begin = b.toBits(emitOrigin(b, memref)), end = b.add(begin, bytes);
  Value zero = b.zero(begin.getType());
  for (int64_t dimension : llvm::seq(type.getRank())) {
    Value last = b.sub(emitExtent(b, memref, dimension), 1);
    Value reach =
        b.mul(b.mul(b.sext(last, begin.getType()), bytes),
              b.sext(emitStride(b, memref, dimension), begin.getType()));
    begin = b.add(begin, b.make<arith::MinSIOp>(reach, zero));
    end = b.add(end, b.make<arith::MaxSIOp>(reach, zero));
  }
  return {begin, end};
}

/// Whether the kernel only adds to `memref`. Arguments that are not promised
/// to lie apart are compared at its start.
static Value emitIsOnlyAddedTo(Value memref, FunctionOpInterface kernel,
                               const KernelAccesses &accesses) {
  Emitter b(&kernel.front().front());
  SmallVector<Value> rivals = accesses.findRivals(memref, [&](Operation *op) {
    return isDeviceWideAdd(op, getElementTypeOrSelf(memref));
  });
  if (rivals.empty())
    return b.flag(true);
  Value own = findEnclosingArgument(memref, kernel);
  for (Value &rival : rivals) {
    rival = findEnclosingArgument(rival, kernel);
    if (!own || !rival || rival == own)
      return b.flag(false);
  }
  auto [begin, end] = emitByteRange(b, own);
  Value isApart;
  for (Value rival : rivals) {
    auto [rivalBegin, rivalEnd] = emitByteRange(b, rival);
    isApart =
        b.both(isApart, b.bitOr(b.ge(rivalBegin, end), b.ge(begin, rivalEnd)));
  }
  return isApart;
}

namespace {
struct PairedAdd {
  Value isPaired;
  /// What the element and its neighbour held, or zeros if it is not paired.
  Value old, oldNeighbour;
  Value neighbourAddress;
};
} // namespace

static PairedAdd issuePair(Emitter &b, const AccessRuns &access, const Run &run,
                           Value isAllowed) {
  const AccessInfo &info = access.info;
  Value address = access.getElement(run, 0).address(b, Space::Global);
  Value byte = b.bitAnd(b.toBits(address), 2), isSecond = b.ne(byte, 0);
  Value step = b.select(isSecond, b.index(-1), b.index(1));
  Value hasNeighbour =
      b.both(b.eq(access.strides.back(), 1),
             b.lt(b.add(access.getIndices(run, 0).back(), step),
                  access.extents.back()));
  Value isPaired =
      b.andThen(access.isAccessed(run, 0), b.both(isAllowed, hasNeighbour));

  Value own = run.operands[0];
  Value neutral = b.constant(
      b.getFloatAttr(info.type, info.kind == Kind::Add ? -0.0 : 0.0));
  auto add = AtomicRMWOp::create(
      b, info.kind,
      b.concat(b.select(isSecond, {neutral, own}, {own, neutral})),
      b.offsetBytes(address, b.sub(b.zero(byte.getType()), byte)), ValueRange(),
      Order::Relaxed, info.scope, isPaired);
  add.setAlign(4);
  Values old = b.elements(add);
  return {isPaired, b.select(isSecond, old[1], old[0]),
          b.select(isSecond, old[0], old[1]),
          b.offsetBytes(address, b.mul(step, 2))};
}

static void restoreNeighbour(Emitter &b, const PairedAdd &pair) {
  Value bits = b.toBits(pair.oldNeighbour);
  b.ifThen(b.both(b.isNaN(pair.oldNeighbour), b.ne(bits, kCanonicalNaN16)),
           [&] {
             AtomicCASOp::create(b, b.constant(bits.getType(), kCanonicalNaN16),
                                 bits, pair.neighbourAddress, ValueRange(),
                                 Order::Relaxed);
           });
}

static void pairAdds(Operation *op, Value isAllowed) {
  Emitter b(op);
  AccessRuns access(b, op);
  SmallVector<PairedAdd> pairs;
  for (ArrayRef<Run> rest = access.runs; !rest.empty();) {
    size_t count = std::min(kPairsInFlight, rest.size());
    for (const Run &run : rest.take_front(count))
      pairs.push_back(issuePair(b, access, run, isAllowed));
    for (const PairedAdd &pair : ArrayRef(pairs).take_back(count))
      restoreNeighbour(b, pair);
    rest = rest.drop_front(count);
  }

  // The op itself stays for the elements that have no neighbour.
  Values isLeft;
  for (auto [run, pair] : llvm::zip_equal(access.runs, pairs))
    isLeft.push_back(b.andThen(run.condition, b.bitNot(pair.isPaired)));
  if (auto multi = dyn_cast<MultiAccessOp>(op))
    setConditions(b, multi, isLeft);
  else
    cast<AtomicRMWOp>(op).getMaskMutable().assign(isLeft[0]);
  if (op->use_empty())
    return;
  b.setInsertionPointAfter(op);
  for (auto [result, pair] : llvm::zip_equal(op->getResults(), pairs)) {
    auto old = arith::SelectOp::create(b, pair.isPaired, pair.old, result);
    result.replaceAllUsesExcept(old, old);
  }
}

void tile::pairNarrowAdds(FunctionOpInterface function, const Chip &chip) {
  if (!chip.has(CanonicalNaN) || !isKernel(function))
    return;
  SmallVector<Operation *> adds;
  function.walk([&](Operation *op) {
    if (hasPackedForm(op, chip))
      adds.push_back(op);
  });
  if (adds.empty())
    return;
  KernelAccesses accesses(function);
  DenseMap<Value, Value> isOnlyAddedTo;
  for (Operation *op : adds) {
    Value memref = AccessInfo(op).base;
    Value &isAllowed = isOnlyAddedTo[memref];
    if (!isAllowed)
      isAllowed = emitIsOnlyAddedTo(memref, function, accesses);
    if (!isFalse(isAllowed))
      pairAdds(op, isAllowed);
  }
}
