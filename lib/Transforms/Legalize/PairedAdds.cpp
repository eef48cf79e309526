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
// The L2 serves 1.4 times as many adds if they return nothing. So a large
// launch searches the array, and stops asking once it is known to have no NaN.
//
//===----------------------------------------------------------------------===//

#include "Legalize/Legalize.h"
#include "Legalize/NaNSearch.h"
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
/// to lie apart are compared.
static Value emitIsOnlyAddedTo(Emitter &b, Value memref,
                               FunctionOpInterface kernel,
                               const KernelAccesses &accesses) {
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

/// Whether the memref's elements fill their byte range in row-major order.
static Value emitIsDense(Emitter &b, const AccessRuns &access) {
  Value isDense, inner = b.index(1);
  for (auto [extent, stride] :
       llvm::reverse(llvm::zip_equal(access.extents, access.strides))) {
    isDense = b.both(isDense, b.bitOr(b.eq(stride, inner), b.eq(extent, 1)));
    inner = b.mul(inner, extent);
  }
  return isDense;
}

/// Whether the memref has an element `step` places after that of `run` in
/// memory. It is in the same row, or if the memref is dense, in any.
static Value emitHasNeighbour(Emitter &b, const AccessRuns &access,
                              const Run &run, Value step) {
  Values indices = access.getIndices(run, 0);
  Value isInRow =
      b.both(b.eq(access.strides.back(), 1),
             b.lt(b.add(indices.back(), step), access.extents.back()));
  if (indices.size() == 1)
    return isInRow;
  Value place = step, count = b.index(1);
  for (auto [index, extent, stride] :
       llvm::zip_equal(indices, access.extents, access.strides)) {
    place = b.add(place, b.mul(index, stride));
    count = b.mul(count, extent);
  }
  return b.select(emitIsDense(b, access), b.lt(place, count), isInRow);
}

namespace {
/// The packed add for one element, if `isPaired`.
struct Pair {
  Pair(Emitter &b, const AccessRuns &access, const Run &run, Value isAllowed);

  Value isPaired, isSecond;
  Value operand, wordAddress, neighbourAddress;
};
} // namespace

Pair::Pair(Emitter &b, const AccessRuns &access, const Run &run,
           Value isAllowed) {
  const AccessInfo &info = access.info;
  Value address = access.getElement(run, 0).address(b, Space::Global);
  Value byte = b.bitAnd(b.toBits(address), 2);
  isSecond = b.ne(byte, 0);
  Value step = b.select(isSecond, b.index(-1), b.index(1));
  Value hasNeighbour = emitHasNeighbour(b, access, run, step);
  isPaired =
      b.andThen(access.isAccessed(run, 0), b.both(isAllowed, hasNeighbour));

  Value own = run.operands[0];
  Value neutral = b.constant(
      b.getFloatAttr(info.type, info.kind == Kind::Add ? -0.0 : 0.0));
  operand = b.concat(b.select(isSecond, {neutral, own}, {own, neutral}));
  wordAddress = b.offsetBytes(address, b.sub(b.zero(byte.getType()), byte));
  neighbourAddress = b.offsetBytes(address, b.mul(step, 2));
}

static AtomicRMWOp issuePair(Emitter &b, const AccessInfo &info,
                             const Pair &pair) {
  auto add = AtomicRMWOp::create(b, info.kind, pair.operand, pair.wordAddress,
                                 ValueRange(), Order::Relaxed, info.scope,
                                 pair.isPaired);
  add.setAlign(4);
  return add;
}

static void restoreNeighbour(Emitter &b, const Pair &pair, Value old) {
  Value bits = b.toBits(old);
  b.ifThen(b.both(b.isNaN(old), b.ne(bits, kCanonicalNaN16)), [&] {
    AtomicCASOp::create(b, b.constant(bits.getType(), kCanonicalNaN16), bits,
                        pair.neighbourAddress, ValueRange(), Order::Relaxed);
  });
}

/// Gives what each element held, or zero if it is not paired.
static Values issueAndRestore(Emitter &b, const AccessInfo &info,
                              ArrayRef<Pair> pairs) {
  Values olds;
  while (!pairs.empty()) {
    ArrayRef<Pair> batch = pairs.take_front(kPairsInFlight);
    pairs = pairs.drop_front(batch.size());
    Values words = llvm::map_to_vector(batch, [&](const Pair &pair) -> Value {
      return issuePair(b, info, pair);
    });
    for (auto [pair, word] : llvm::zip_equal(batch, words)) {
      Values halves = b.elements(word);
      olds.push_back(b.select(pair.isSecond, halves[1], halves[0]));
      restoreNeighbour(b, pair, b.select(pair.isSecond, halves[0], halves[1]));
    }
  }
  return olds;
}

static void issueForEffect(Emitter &b, const AccessInfo &info,
                           ArrayRef<Pair> pairs, const NaNSearch &search) {
  Value hasPair = b.flag(false);
  for (const Pair &pair : pairs)
    hasPair = b.bitOr(hasPair, pair.isPaired);
  b.ifElse(
      search.emitFoundNone(b, hasPair),
      [&] {
        for (const Pair &pair : pairs)
          issuePair(b, info, pair);
        return Values();
      },
      [&] {
        issueAndRestore(b, info, pairs);
        return Values();
      });
}

static void pairAdds(Operation *op, Value isAllowed,
                     const std::optional<NaNSearch> &search) {
  Emitter b(op);
  AccessRuns access(b, op);
  SmallVector<Pair> pairs;
  for (const Run &run : access.runs)
    pairs.emplace_back(b, access, run, isAllowed);
  Values olds;
  if (search)
    issueForEffect(b, access.info, pairs, *search);
  else
    olds = issueAndRestore(b, access.info, pairs);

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
  for (auto [result, pair, paired] :
       llvm::zip_equal(op->getResults(), pairs, olds)) {
    auto old = arith::SelectOp::create(b, pair.isPaired, paired, result);
    result.replaceAllUsesExcept(old, old);
  }
}

void tile::pairNarrowAdds(FunctionOpInterface function, const Chip &chip,
                          bool barePointers) {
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
  Emitter entry(&function.front().front());
  DenseMap<Value, Value> tests;
  auto isOnlyAddedTo = [&](Value memref) {
    Value &test = tests[memref];
    if (!test)
      test = emitIsOnlyAddedTo(entry, memref, function, accesses);
    return test;
  };
  bool maySearch = NaNSearch::isAllowedIn(function);
  DenseMap<Value, std::optional<NaNSearch>> searches;
  auto search = [&](Value memref) -> std::optional<NaNSearch> {
    Value array = findEnclosingArgument(memref, function);
    if (!maySearch || !array ||
        getElementTypeOrSelf(array) != getElementTypeOrSelf(memref))
      return std::nullopt;
    auto [found, isNew] = searches.try_emplace(array);
    if (isNew)
      found->second =
          NaNSearch::start(entry, cast<gpu::GPUFuncOp>(*function), array,
                           isOnlyAddedTo(array), barePointers);
    return found->second;
  };

  // All that goes at the kernel's start comes first, since an add may be there.
  SmallVector<std::tuple<Operation *, Value, std::optional<NaNSearch>>> plans;
  for (Operation *op : adds) {
    Value memref = AccessInfo(op).base;
    if (Value isAllowed = isOnlyAddedTo(memref); !isFalse(isAllowed))
      plans.emplace_back(op, isAllowed,
                         op->use_empty() ? search(memref) : std::nullopt);
  }
  for (auto &[op, isAllowed, found] : plans)
    pairAdds(op, isAllowed, found);
}
