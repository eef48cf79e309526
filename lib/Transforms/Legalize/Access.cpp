//===- Access.cpp - Splitting an access into wide and narrow paths --------===//
//
// An access takes the widest of these paths that it can:
//
// 1. Every run of a `tile.multi_access` is aligned, and wholly on or off. One
//    test shows that for all runs, and each is then accessed in wide pieces.
// 2. A run that is wholly on goes in wide pieces although others cannot. An
//    atomic's must be aligned; for loads and stores, see Misaligned.h.
// 3. Each element is tested and accessed by itself.
//
// A test that promises, types or ranges settle folds away with its other path.
//
//===----------------------------------------------------------------------===//

#include "Legalize/AtomicInstructions.h"
#include "Legalize/Bursts.h"
#include "Legalize/LaneOrder.h"
#include "Legalize/Legalize.h"
#include "Legalize/Misaligned.h"
#include "Support/AccessRuns.h"
#include "Support/PassDialects.h"
#include "mlir/IR/Matchers.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Target/Arithmetic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::tile;

/// Unaligned rows are common, and unrolled loads wait for memory together. So
/// the narrow path of a load or store is a loop only beyond both of these.
constexpr size_t kMostUnrolledRuns = 8, kMostUnrolledElements = 64;
/// The same for the shifted stores of rows that end inside a run. Each turn of
/// the loop selects among all runs, which made a scan of 49 columns 1.5 times
/// slower.
constexpr size_t kMostUnrolledRows = 16;
/// Loads stay unrolled up to this many elements, since their loop waits for
/// memory in each turn, and took 2.7 times as long.
constexpr size_t kMostUnrolledLoads = 128;
/// Shorter runs, or those of fewer lanes, are stored as cheaply one by one.
constexpr int64_t kShortestShiftedRun = 4, kShortestStretch = 4;

namespace {
class AccessSplitter {
public:
  AccessSplitter(Emitter &b, Operation *op, const Chip &chip);

  /// Each of these returns the results of its runs, one run after another.
  Values emitAllRuns();
  Values emitOneRun() { return emitRun(access.runs.front()); }

private:
  /// For the same load in runs of `length`.
  AccessSplitter(const AccessSplitter &load, int64_t length);

  Values emitWholeRuns();
  /// For runs that are one piece each, of which `most` are in flight at once.
  Values emitRunsTogether(size_t most);
  /// The longest part of a run that is known to be aligned and wholly on or
  /// off, or 1.
  int64_t findProvedPartLength() const;
  bool skewsParts(int64_t length) const;
  Values emitLoadsInParts(int64_t length);
  Values emitMisalignedLoads();
  /// For runs that are aligned, but of which some may be partly off.
  Values emitCutStores();
  Values emitMisalignedStores(int64_t stretch);
  void emitMisalignedStores(const MisalignedStore &store, ArrayRef<Run> runs);
  Values emitNarrowRuns();
  Values emitRunLoop(ArrayRef<Run> runs,
                     function_ref<Values(const Run &)> emit);
  Values emitRun(const Run &run);
  Value isAlignedAndWhole(const Run &run) const;
  Values emitPieces(const Run &run);
  /// With `wanted`, only the elements whose flag is set.
  Values emitElements(const Run &run, ValueRange wanted = {});
  Values emitElementLoop(const Run &run);

  /// Accesses `count` elements of `run` from `start`, all of them on.
  Values emitPiece(const Run &run, int64_t start, int64_t count, Order order);
  Value emitAtomicAddress(const ElementRef &element) const;
  Value emitPlainAddress(const Run &run, int64_t start, int64_t count) const;
  /// The address of the thread's first element in the row of `run`.
  Value emitRowAddress(Run run) const;
  Value emitOffsetInRow(const Run &run) const;
  Value castToProvedSpace(Value address) const;
  Value emitLoad(Type type, Value address) const;
  void emitStore(Value value, Value address) const;
  unsigned getAlignment(Type type) const;
  Values withOrder(ArrayRef<int64_t> lengths, function_ref<Values(Order)> body);
  int64_t choosePieceLength(int64_t limit) const;

  /// The results for `count` elements, or without it a run, that are off.
  Values getFill(std::optional<int64_t> count = std::nullopt) const;
  /// Joins the results of a run's pieces.
  Values join(ArrayRef<Values> pieces) const;

  Emitter &b;
  const Chip &chip;
  AccessRuns access;
  const AccessInfo &info;
  std::optional<AtomicInstructions> atomic;
  int64_t elementBytes;
  /// The length of the longest piece.
  int64_t widest;
  /// Whether a wide piece must start at a multiple of its size.
  bool needsAlignment;
  /// For a load or store, the address of the thread's first indices.
  Value firstAddress;
  /// Those of one run, and none if the op's results are unused.
  SmallVector<Type> resultTypes;
};
} // namespace

/// Whether the thread accesses its first indices whenever a run is on.
static bool startsAtAnAccessedElement(const AccessRuns &access) {
  const Run &first = access.runs.front();
  if (!first.masks.empty() || (first.condition && access.runs.size() > 1))
    return false;
  // In a dimension with picks, index 0 is in bounds if any is.
  return llvm::all_of(llvm::seq(first.steps.size()), [&](size_t dimension) {
    return matchPattern(ShapedType::isDynamic(access.window[dimension])
                            ? access.firstIndices[dimension]
                            : first.steps[dimension],
                        m_Zero());
  });
}

AccessSplitter::AccessSplitter(Emitter &b, Operation *op, const Chip &chip)
    : b(b), chip(chip), access(b, op), info(access.info),
      elementBytes(b.bytesOf(info.getElementType())),
      needsAlignment(info.isAtomic() || info.nontemporal ||
                     access.isAligned() || !hasUnalignedAccess(chip) ||
                     getProvedSpace(info.base) != Space::Global) {
  access.prepareBoundsTests(chip);
  if (info.isAtomic()) {
    atomic.emplace(b, AtomicStrategy(chip, info, getProvedSpace(info.base)));
  } else {
    ElementRef first(info.base, access.firstIndices, info.getElementType());
    if (access.staysInBounds() && startsAtAnAccessedElement(access))
      first = first.assumeInBounds(b, chip);
    firstAddress = first.address(b);
  }
  if (atomic && info.writes() && op->use_empty() &&
      chip.vendor == Vendor::NVIDIA &&
      getProvedSpace(info.base) == Space::Global)
    alignScalarsToLines(b, access);
  widest = choosePieceLength(
      access.isAligned()
          ? std::clamp<int64_t>(*info.align / elementBytes, 1, access.length)
          : access.length);
  if (!op->use_empty())
    llvm::append_range(resultTypes,
                       op->getResults()
                           .take_front(op->getNumResults() / access.runs.size())
                           .getTypes());
}

AccessSplitter::AccessSplitter(const AccessSplitter &load, int64_t length)
    : b(load.b), chip(load.chip), access(load.access.cutRuns(length)),
      info(access.info), elementBytes(load.elementBytes), widest(length),
      needsAlignment(load.needsAlignment), firstAddress(load.firstAddress),
      resultTypes{info.type} {}

//===----------------------------------------------------------------------===//
// Pieces
//===----------------------------------------------------------------------===//

int64_t AccessSplitter::choosePieceLength(int64_t limit) const {
  if (atomic)
    return atomic->strategy.choosePieceLength(limit);
  return std::min<int64_t>(llvm::bit_floor<uint64_t>(limit),
                           kWidestAccess / elementBytes);
}

Values AccessSplitter::withOrder(ArrayRef<int64_t> lengths,
                                 function_ref<Values(Order)> body) {
  return atomic ? atomic->withOrder(lengths, body) : body(Order::Relaxed);
}

Value AccessSplitter::emitAtomicAddress(const ElementRef &element) const {
  return element.assumeInBounds(b, chip).address(b, atomic->strategy.space);
}

/// An offset from one address, so that constant steps become immediates.
Value AccessSplitter::emitPlainAddress(const Run &run, int64_t start,
                                       int64_t count) const {
  Value offset = b.index(0);
  for (auto [dimension, step] : llvm::enumerate(run.steps)) {
    Value distance = b.sext(step, b.getIndexType());
    bool isAlong = static_cast<int64_t>(dimension) == access.along;
    if (isAlong)
      distance = b.add(distance, start);
    // A wide piece is reached only if its stride is 1.
    if (!isAlong || count == 1)
      distance = b.mul(access.strides[dimension], distance);
    offset = b.add(offset, distance);
  }
  return b.offsetBytes(firstAddress, b.mul(offset, elementBytes));
}

Value AccessSplitter::emitRowAddress(Run run) const {
  run.steps[*access.along] = b.i32(0);
  return emitPlainAddress(run, 0, access.length);
}

Value AccessSplitter::emitOffsetInRow(const Run &run) const {
  return b.mul(b.sext(run.steps[*access.along], b.getI64Type()), elementBytes);
}

unsigned AccessSplitter::getAlignment(Type type) const {
  return needsAlignment ? b.bytesOf(type) : elementBytes;
}

Value AccessSplitter::castToProvedSpace(Value address) const {
  return b.make<LLVM::AddrSpaceCastOp>(b.pointerType(getProvedSpace(info.base)),
                                       address);
}

/// The type in which a nontemporal access moves `type`.
static Type getWordsType(Emitter &b, Type type) {
  unsigned bytes = b.bytesOf(type);
  return bytes < 4 ? b.getIntegerType(8 * bytes)
                   : withLength(b.getI32Type(), bytes / 4);
}

Value AccessSplitter::emitLoad(Type type, Value address) const {
  if (!info.nontemporal)
    return b.load(type, address, getAlignment(type));
  return fromStored(b,
                    HwNontemporalLoadOp::create(b, getWordsType(b, type),
                                                castToProvedSpace(address)),
                    type);
}

void AccessSplitter::emitStore(Value value, Value address) const {
  Type type = value.getType();
  if (!info.nontemporal)
    return b.store(value, address, getAlignment(type));
  HwNontemporalStoreOp::create(b, toStored(b, value, getWordsType(b, type)),
                               castToProvedSpace(address));
}

Values AccessSplitter::emitPiece(const Run &run, int64_t start, int64_t count,
                                 Order order) {
  Value address = atomic ? emitAtomicAddress(access.getElement(run, start))
                         : emitPlainAddress(run, start, count);
  Values operands = llvm::map_to_vector(run.operands, [&](Value operand) {
    return b.slice(operand, start, count);
  });
  if (atomic)
    return atomic->emitPiece(address, count, operands, order);
  Type type = withLength(info.getElementType(), count);
  if (info.writes()) {
    emitStore(operands[0], address);
    return {};
  }
  if (resultTypes.empty())
    return {};
  return {emitLoad(type, address)};
}

Values AccessSplitter::getFill(std::optional<int64_t> count) const {
  return llvm::map_to_vector(resultTypes, [&](Type type) {
    if (count)
      type = withLength(getElementTypeOrSelf(type), *count);
    return info.pad ? b.splat(info.pad, type) : b.zero(type);
  });
}

Values AccessSplitter::join(ArrayRef<Values> pieces) const {
  Values results;
  for (size_t i = 0; i < resultTypes.size(); ++i)
    results.push_back(
        b.concat(llvm::map_to_vector(
                     pieces, [&](const Values &piece) { return piece[i]; }),
                 resultTypes[i]));
  return results;
}

//===----------------------------------------------------------------------===//
// One run
//===----------------------------------------------------------------------===//

Values AccessSplitter::emitPieces(const Run &run) {
  SmallVector<int64_t> lengths;
  for (int64_t done = 0; done < access.length; done += lengths.back())
    lengths.push_back(
        choosePieceLength(std::min(widest, access.length - done)));
  return withOrder(lengths, [&](Order order) {
    SmallVector<Values> pieces;
    int64_t start = 0;
    for (int64_t count : lengths) {
      pieces.push_back(emitPiece(run, start, count, order));
      start += count;
    }
    return join(pieces);
  });
}

Values AccessSplitter::emitElements(const Run &run, ValueRange wanted) {
  return withOrder(SmallVector<int64_t>(access.length, 1), [&](Order order) {
    SmallVector<Values> pieces;
    for (int64_t i = 0; i < access.length; ++i)
      pieces.push_back(b.ifElse(
          b.both(wanted.empty() ? Value() : wanted[i],
                 access.isAccessed(run, i)),
          [&] { return emitPiece(run, i, 1, order); },
          [&] { return getFill(1); }));
    return join(pieces);
  });
}

/// The vectors rotate through the loop, since indexing them at run time would
/// move them from registers to the stack.
Values AccessSplitter::emitElementLoop(const Run &run) {
  int64_t length = access.length;
  Values state = run.operands;
  state.push_back(run.masks.empty()
                      ? b.constant(withLength(b.getI1Type(), length), 1)
                      : b.concat(run.masks));
  size_t inputs = state.size();
  state.append(getFill());
  return withOrder({1, 1}, [&](Order order) {
    auto turn = [&](Value i, ValueRange vectors) {
      Values heads = llvm::map_to_vector(
          vectors.take_front(inputs), [&](Value v) { return b.element(v, 0); });
      Run one = {
          run.steps, {}, {heads.back()}, Values(ArrayRef(heads).drop_back())};
      Value &step = one.steps[*access.along];
      step = b.add(b.sext(step, b.getIndexType()), i);
      heads.append(b.ifElse(
          access.isAccessed(one, 0),
          [&] { return emitPiece(one, 0, 1, order); },
          [&] { return getFill(1); }));
      Values next;
      for (auto [vector, head] : llvm::zip_equal(vectors, heads))
        next.push_back(
            b.concat({b.slice(vector, 1, length - 1), head}, vector.getType()));
      return next;
    };
    Values last = b.loop(b.index(0), length, 1, state, turn);
    return Values(ArrayRef(last).drop_front(inputs));
  });
}

Value AccessSplitter::isAlignedAndWhole(const Run &run) const {
  Value whole = access.isWhole(run);
  if (access.isAligned() || isFalse(whole))
    return whole;
  return b.both(whole,
                access.getElement(run, 0).isAligned(b, widest * elementBytes));
}

Values AccessSplitter::emitRun(const Run &run) {
  if (!atomic)
    return emitElements(run);
  // The condition also guards the fences of the op's order.
  Run on = run;
  on.condition = {};
  auto emit = [&] {
    Value whole = widest == 1 ? b.flag(false) : isAlignedAndWhole(on);
    if (isFalse(whole))
      return emitElements(on);
    return b.ifElse(
        whole, [&] { return emitPieces(on); },
        [&] { return emitElementLoop(on); });
  };
  return b.ifElse(run.condition, emit, [&] { return getFill(); });
}

//===----------------------------------------------------------------------===//
// All runs
//===----------------------------------------------------------------------===//

Values AccessSplitter::emitRunsTogether(size_t most) {
  Values results;
  for (ArrayRef<Run> rest = access.runs; !rest.empty();) {
    SmallVector<AtomicInstructions::Piece> pieces;
    for (const Run &run : rest.take_front(most))
      pieces.push_back({access.isAccessed(run, 0),
                        emitAtomicAddress(access.getElement(run, 0)),
                        run.operands[0]});
    rest = rest.drop_front(pieces.size());
    results.append(atomic->emitTogether(pieces));
  }
  return results;
}

Values AccessSplitter::emitWholeRuns() {
  if (atomic && access.runs.size() > 1 && widest == access.length)
    if (size_t most = atomic->strategy.countPiecesInFlight(widest); most > 1)
      return emitRunsTogether(most);
  Values results;
  for (const Run &run : access.runs)
    results.append(b.ifElse(
        access.isAccessed(run, 0), [&] { return emitPieces(run); },
        [&] { return getFill(); }));
  return results;
}

/// Selects pick each run, since an array indexed at run time would move from
/// registers to the stack.
Values AccessSplitter::emitRunLoop(ArrayRef<Run> runs,
                                   function_ref<Values(const Run &)> emit) {
  Values carried;
  for (size_t i = 0; i < runs.size(); ++i)
    carried.append(getFill());
  Value yes = b.flag(true);
  return b.rolledLoop(
      runs.size(), carried, [&](Value turn, ValueRange earlier) {
        Run current;
        current.condition =
            b.pick(turn, llvm::map_to_vector(runs, [&](const Run &run) {
                     return run.condition ? run.condition : yes;
                   }));
        for (Values Run::*field : {&Run::steps, &Run::masks, &Run::operands})
          for (size_t i = 0; i < (runs[0].*field).size(); ++i)
            (current.*field)
                .push_back(
                    b.pick(turn, llvm::map_to_vector(runs, [&](const Run &run) {
                             return (run.*field)[i];
                           })));
        Values results = emit(current);
        // The results queue up, so the last turn leaves each in its place.
        Values next = earlier.drop_front(results.size());
        next.append(results);
        return next;
      });
}

Values AccessSplitter::emitNarrowRuns() {
  auto emit = [&](const Run &run) { return emitRun(run); };
  size_t mostElements =
      info.writes() ? kMostUnrolledElements : kMostUnrolledLoads;
  size_t mostRuns = std::max(kMostUnrolledRuns, mostElements / access.length);
  if (access.runs.size() > (atomic ? 1 : mostRuns))
    return emitRunLoop(access.runs, emit);
  Values results;
  for (const Run &run : access.runs)
    results.append(emit(run));
  return results;
}

int64_t AccessSplitter::findProvedPartLength() const {
  int64_t length = access.length / 2;
  while (length > 1 && !isTrue(access.cutRuns(length).areRunsWhole(length)))
    length /= 2;
  return length;
}

/// Only a kernel that finds its input in the L2 is bound by L1, and the skew
/// takes registers for more addresses.
bool AccessSplitter::skewsParts(int64_t length) const {
  Operation *function = getEnclosingBody(info.op);
  return chip.vendor == Vendor::NVIDIA && function &&
         function->hasAttr(kPrefersRegistersAttr) &&
         b.bytesOf(info.type) == kWidestAccess &&
         length * elementBytes >= kBytesInWord &&
         access.window[*access.along] >= chip.warpSize * access.length &&
         access.runs.front().masks.empty() &&
         access.runs.size() <= kMostUnrolledElements / access.length;
}

Values AccessSplitter::emitLoadsInParts(int64_t length) {
  Type runType = resultTypes.front();
  size_t each = access.length / length;
  AccessSplitter shorter(*this, length);
  std::optional<SkewedParts> skewed;
  if (skewsParts(length))
    skewed.emplace(b, shorter.access, each);
  Values parts = shorter.emitWholeRuns(), results;
  if (skewed)
    skewed->restore(parts);
  for (size_t i = 0; i < parts.size(); i += each)
    results.push_back(b.concat(ArrayRef(parts).slice(i, each), runType));
  return results;
}

Values AccessSplitter::emitMisalignedLoads() {
  int64_t granule = kBytesInWord / elementBytes;
  while (granule > 1 && !isTrue(access.areRunsAligned(granule)))
    granule /= 2;
  SmallVector<std::pair<MisalignedLoad, Values>> loads;
  for (const Run &run : access.runs) {
    MisalignedLoad load(b, info.type, emitRowAddress(run),
                        granule * elementBytes);
    auto loadPieces = [&] {
      return load.loadPieces(
          emitOffsetInRow(run),
          [&](Type type, Value address) { return emitLoad(type, address); });
    };
    loads.emplace_back(
        load, b.ifElse(access.isAccessed(run, 0), loadPieces,
                       [&] { return load.splitIntoPieces(getFill()[0]); }));
  }
  return llvm::map_to_vector(
      loads, [](const auto &load) { return load.first.join(load.second); });
}

Values AccessSplitter::emitCutStores() {
  auto store = [&](const Run &run) {
    return b.ifElse(
        access.isWhole(run), [&] { return emitPieces(run); },
        [&] { return emitElements(run); });
  };
  if (access.runs.size() > kMostUnrolledRuns)
    return emitRunLoop(access.runs, store);
  llvm::for_each(access.runs, store);
  return {};
}

void AccessSplitter::emitMisalignedStores(const MisalignedStore &store,
                                          ArrayRef<Run> runs) {
  if (runs.empty())
    return;
  auto place = [&](const Run &run) -> MisalignedStore::Run {
    return {run.operands[0], emitRowAddress(run), emitOffsetInRow(run)};
  };
  Value whole;
  for (const Run &run : runs)
    whole = b.both(whole, settle(b, access.isWhole(run)));
  if (!isTrue(whole))
    whole = VoteOp::create(b, VoteKind::All, whole, Value());
  bool spansRows = llvm::any_of(runs, [&](const Run &run) {
    Values steps = run.steps;
    steps[*access.along] = runs[0].steps[*access.along];
    return steps != runs[0].steps;
  });
  auto storeWhole = [&] {
    auto placed = llvm::map_to_vector(runs, place);
    if (spansRows)
      store.storeWhole(placed);
    else
      store.storeWholeRow(placed);
    return Values();
  };
  auto storePart = [&](const Run &run) {
    // Whole warps may hold nothing but padding.
    Value isHeld;
    if (run.condition)
      isHeld = VoteOp::create(b, VoteKind::Any, run.condition, Value());
    b.ifThen(isHeld, [&] {
      emitElements(run, store.storePart(place(run), access.isWhole(run)));
    });
    return Values();
  };
  // A row's end is rare only if the thread's runs all lie in one row.
  b.ifElse(whole, storeWhole, [&] {
    if (!spansRows || runs.size() > kMostUnrolledRows)
      return emitRunLoop(runs, storePart);
    llvm::for_each(runs, storePart);
    return Values();
  });
}

Values AccessSplitter::emitMisalignedStores(int64_t stretch) {
  MisalignedStore store(
      b, Threads(b, info.op, chip), stretch,
      [&](Value value, Value address) { emitStore(value, address); });
  // The runs that may reach past a row's end do not hold up those that cannot.
  SmallVector<Run, 0> inner, outer;
  for (const Run &run : access.runs)
    (access.isProvedWithinRow(run) ? inner : outer).push_back(run);
  // No barrier separates two accesses if each element stays with one thread.
  // Here elements change lanes, so the warp must be ordered instead.
  SyncWarpOp::create(b, Value());
  emitMisalignedStores(store, inner);
  emitMisalignedStores(store, outer);
  SyncWarpOp::create(b, Value());
  return {};
}

Values AccessSplitter::emitAllRuns() {
  Value whole = access.areRunsWhole(needsAlignment ? widest : 1);
  auto wide = [&] { return emitWholeRuns(); };
  auto narrow = [&] { return emitNarrowRuns(); };
  if (atomic || !needsAlignment || widest != access.length || isTrue(whole))
    return b.ifElse(whole, wide, narrow);

  int64_t stretch = std::gcd(
      cast<MultiAccessOp>(info.op).getAbreast().value_or(1), chip.warpSize);
  if (stretch >= kShortestStretch && widest >= kShortestShiftedRun &&
      getProvedSpace(info.base) != Space::Workgroup) {
    if (isTrue(access.areRunsAligned(widest)))
      return b.ifElse(whole, wide, [&] { return emitCutStores(); });
    if (!access.runs.front().masks.empty())
      whole = VoteOp::create(b, VoteKind::All, whole, Value());
    return b.ifElse(whole, wide, [&] { return emitMisalignedStores(stretch); });
  }
  if (resultTypes.empty())
    return b.ifElse(whole, wide, narrow);
  int64_t part = findProvedPartLength();
  auto inParts = [&] {
    return part > 1 || skewsParts(part) ? emitLoadsInParts(part) : narrow();
  };
  // Two wide loads are not worth a test and another path, unless only the last
  // tile of a long row needs them.
  bool walks = !matchPattern(access.origins[*access.along], m_Constant());
  if (part > 1 && 2 * part == access.length &&
      b.bytesOf(info.type) == kWidestAccess &&
      !(walks && isTrue(access.areRunsAligned(widest))))
    return inParts();
  if (!MisalignedLoad::accepts(b, info.type))
    return b.ifElse(whole, wide, inParts);

  // Of the tiles that walk along a row only the last is cut, so the others test
  // no bounds along it. A tile with a fixed origin is cut in every row or none.
  auto misaligned = [&] {
    llvm::SaveAndRestore tests(access.tested);
    if (walks)
      llvm::erase(access.tested, *access.along);
    return emitMisalignedLoads();
  };
  return b.ifElse(whole, wide, [&] {
    return b.ifElse(
        b.both(access.areRunsContiguous(),
               walks ? access.isWindowInside() : access.areOwnRunsUncut()),
        misaligned, inParts);
  });
}

Expansion tile::expand(Emitter &b, AtomicOpInterface op, const Chip &chip) {
  return AccessSplitter(b, op, chip).emitOneRun();
}

Expansion tile::expand(Emitter &b, MultiAccessOp op, const Chip &chip) {
  bool bursts = isBestInOneBurst(b, op, chip);
  if (bursts && op.getAccess() == AccessKind::Store)
    HwScheduleBarrierOp::create(b);
  Values results = AccessSplitter(b, op, chip).emitAllRuns();
  if (bursts && op.getAccess() == AccessKind::Load)
    HwScheduleBarrierOp::create(b);
  return results;
}
