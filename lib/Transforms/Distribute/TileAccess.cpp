//===- TileAccess.cpp - A thread's share of a tile's access ---------------===//

#include "Distribute/TileAccess.h"

#include "Support/AccessRuns.h"
#include "Support/TileRules.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

/// The registers of an index tile, spread to the value's shape.
static Registers spreadIndex(const ThreadShare &share, const AccessShape &shape,
                             int64_t dimension, const Registers &index) {
  if (shape.gathers(dimension))
    return index;
  Registers spread(share.size());
  unsigned axis = *shape.getAxis(dimension);
  // Alone on their axis, the same digits number the registers by stride.
  for (RegisterList line : share.getLines(axis)) {
    llvm::sort(line);
    for (auto [reg, value] : llvm::zip_equal(line, index))
      spread[reg] = value;
  }
  return spread;
}

/// Where lanes have their own program counters, a warp barrier before an access
/// fixes two problems. Lanes that retried an atomic stay diverged, and split
/// every later access. And ptxas sinks the loads of the values into the branch
/// that checks the indices, where they cannot start until those have arrived.
static bool wantsWarpBarrier(const AccessShape &shape, const Chip &chip) {
  AccessOpInterface op = shape.op;
  if (!chip.has(MemberMasks) || op.getValueOperands().empty())
    return false;
  if (!op.getInBounds() &&
      llvm::any_of(op.getIndices(), [](Value index) { return isTile(index); }))
    return true;
  return shape.retries && canRunAgain(op);
}

TileAccess::TileAccess(Emitter &b, AccessOpInterface op,
                       const Distribution &all)
    : share(b, op, op.getAccessType()), b(b), op(op), all(all),
      shape(op, all.chip), picks(shape.strides.size()) {
  if (wantsWarpBarrier(shape, all.chip))
    SyncWarpOp::create(b, Value());
  for (auto [dimension, index] : llvm::enumerate(op.getIndices()))
    if (isTile(index))
      picks[dimension] = spreadIndex(share, shape, dimension, all.get(index));
  chooseRuns();
  if (runs.size() > 1 && runs[0].size() == 1)
    explainScalars();
}

void TileAccess::chooseRuns() {
  std::optional<unsigned> axis =
      shape.dense ? shape.getAxis(*shape.dense) : std::nullopt;
  runs = share.getRuns(axis, shape.longestRun, shape.hasTail);
  // A run needs one index in every other dimension, as a broadcast gives.
  for (const Registers &index : picks)
    if (!index.empty() && !llvm::all_of(runs, [&](const RegisterList &run) {
          return llvm::all_equal(gather(index, run));
        })) {
      runs = share.getRuns(axis, 1);
      shape.whyScalar = "each element has an index of its own";
    }
  llvm::erase_if(runs, [&](const RegisterList &run) {
    return isFalse(share.isReal(run.back()));
  });
  assert(!runs.empty() && "the first run is real in the first thread");
  for (const RegisterList &run : runs)
    areHeld.push_back(share.isReal(run.back()));
}

void TileAccess::chooseTail() {
  unsigned axis = *shape.getAxis(*shape.dense);
  int64_t length = runs[0].size(), extent = shape.tile.getDimSize(axis);
  int64_t first = extent - extent % length;
  runs.clear();
  areHeld.clear();
  for (const RegisterList &run :
       share.getRuns(axis, length, /*mayBeCut=*/true)) {
    int64_t start = first - share.offset(axis, run[0]);
    if (start < 0 || start > share.lastStart(axis) ||
        isFalse(share.isReal(run[0])))
      continue;
    Value holdsTail =
        b.both(share.isReal(run[0]), b.eq(share.start(axis), start));
    for (int64_t reg : ArrayRef(run).take_front(extent - first)) {
      runs.push_back({reg});
      areHeld.push_back(holdsTail);
    }
  }
}

void TileAccess::explainScalars() const {
  StringRef why = shape.whyScalar;
  if (why.empty())
    why = "the layout gives a thread no neighbours in memory";
  emitRemark(b.getLoc()) << "this access stays scalar: " << why;
}

/// How many consecutive threads hold adjacent runs, if whole warps store.
static std::optional<int64_t> countAbreast(const ThreadShare &share,
                                           const AccessShape &shape,
                                           int64_t runLength,
                                           const Chip &chip) {
  const Layout &layout = share.layout;
  ArrayRef<Digit> digits = layout.getDigits(*shape.getAxis(*shape.dense));
  if (digits.size() < 2 || digits[0].extent != runLength ||
      !digits[1].isThread() || digits[1].stride != 1 ||
      layout.getNumOwners() != layout.getNumThreads() ||
      layout.getNumThreads() % chip.warpSize != 0 ||
      llvm::any_of(llvm::seq<int64_t>(shape.strides.size()),
                   [&](int64_t dimension) { return shape.gathers(dimension); }))
    return std::nullopt;
  return digits[1].extent;
}

void TileAccess::setAddresses(MultiAccessOp multi) {
  SmallVector<int64_t> window;
  Values starts;
  // The axis along which each dimension's index counts up from the origin.
  SmallVector<std::optional<unsigned>> axes;
  for (auto [dimension, index] : llvm::enumerate(picks)) {
    std::optional<unsigned> axis =
        index.empty() ? shape.getAxis(dimension) : std::nullopt;
    axes.push_back(axis);
    starts.push_back(axis ? share.start(*axis) : b.i32(0));
    int64_t extent = axis ? shape.tile.getDimSize(*axis) : 1;
    if (static_cast<int64_t>(dimension) == shape.dense)
      extent -= extent % runs[0].size();
    window.push_back(index.empty() ? extent : ShapedType::kDynamic);
  }
  SmallVector<Attribute> offsets;
  Values runPicks;
  for (const RegisterList &run : runs) {
    offsets.push_back(b.getI64ArrayAttr(
        llvm::map_to_vector(axes, [&](std::optional<unsigned> axis) {
          return axis ? share.offset(*axis, run[0]) : 0;
        })));
    for (const Registers &index : picks)
      if (!index.empty())
        runPicks.push_back(index[run[0]]);
  }
  multi.getIndicesMutable().assign(
      llvm::map_to_vector(op.getIndices(), [&](Value index) {
        return isTile(index) ? b.index(0) : index;
      }));
  multi.setWindow(window);
  multi.getStartsMutable().assign(starts);
  multi.setOffsetsAttr(b.getArrayAttr(offsets));
  multi.getPicksMutable().assign(runPicks);
  if (runs[0].size() == 1)
    return;
  multi.setAlong(*shape.dense);
  if (isa<StoreOp>(*op))
    multi.setAbreast(countAbreast(share, shape, runs[0].size(), all.chip));
}

void TileAccess::setMasks(MultiAccessOp multi) {
  Registers flags;
  if (op.getMask())
    flags = all.get(op.getMask(), share.size());
  bool isMaskedByElement =
      !flags.empty() && llvm::any_of(runs, [&](const RegisterList &run) {
        return !llvm::all_equal(gather(flags, run));
      });
  Values conditions, masks;
  for (auto [run, isHeld] : llvm::zip_equal(runs, areHeld)) {
    Value on = isHeld;
    if (isMaskedByElement)
      masks.push_back(b.concat(gather(flags, run)));
    else if (!flags.empty())
      on = b.andThen(on, flags[run[0]]);
    conditions.push_back(on);
  }
  multi.getMasksMutable().assign(masks);
  setConditions(b, multi, conditions);
}

void TileAccess::copyClauses(MultiAccessOp multi) {
  AccessInfo info(op);
  multi.setAccess(info.access);
  multi.setAlign(info.align);
  multi.setInBounds(info.inBounds);
  multi.setNontemporal(info.nontemporal);
  if (info.pad)
    multi.getPadMutable().assign(info.pad);
  if (info.scope != Scope::Device)
    multi.setScope(info.scope);
  multi.setCoarseGrained(info.coarseGrained);
  if (auto update = dyn_cast<AtomicRMWOp>(*op)) {
    multi.setKind(info.kind);
    multi.setNan(info.nan);
    multi.setDenormal(update.getDenormal());
    // The fences of a stronger order work through it, so it must read and
    // write.
    multi.setObserved(info.observed || info.order != Order::Relaxed);
  }
  multi->setDiscardableAttrs(op->getDiscardableAttrDictionary());
}

void TileAccess::emitRuns(Tiles &results) {
  Type runType = withLength(shape.tile.getElementType(), runs[0].size());
  MultiAccessOp::Properties properties;
  // Only the base, which follows the values, is there from the start.
  properties.operandSegmentSizes = {0, 1};
  auto multi = MultiAccessOp::create(
      b,
      MultiAccessOp::inferResults(AccessInfo(op).access, runType, runs.size()),
      op.getBase(), properties);
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(multi);
    multi.setRunType(runType);
    Tiles operands = llvm::map_to_vector<2>(
        op.getValueOperands(), [&](Value tile) { return all.get(tile); });
    Values values;
    for (const RegisterList &run : runs)
      for (const Registers &operand : operands)
        values.push_back(b.concat(gather(operand, run)));
    multi.getValuesMutable().assign(values);
    setAddresses(multi);
    setMasks(multi);
    copyClauses(multi);
    // Here, since privatisation may take the op away before other checks run.
    if (all.checksPromises)
      AccessRuns(b, multi).checkPromises();
  }
  if (results.empty())
    return;
  for (auto [i, result] : llvm::enumerate(multi.getResults())) {
    size_t run = i / results.size();
    for (auto [reg, value] : llvm::zip_equal(runs[run], b.elements(result))) {
      Value &held = results[i % results.size()][reg];
      held = held ? b.select(areHeld[run], value, held) : value;
    }
  }
}

Tiles TileAccess::emit() {
  Tiles results(op->use_empty() ? 0 : op->getNumResults(),
                Registers(share.size()));
  // The tail goes first, since a misaligned load of the rest waits for its
  // data.
  if (shape.hasTail) {
    TileAccess tail = *this;
    tail.chooseTail();
    if (!tail.runs.empty())
      tail.emitRuns(results);
  }
  emitRuns(results);
  for (auto [registers, tile] : llvm::zip(results, op->getResults()))
    llvm::replace(registers, Value(), b.zero(getElementTypeOrSelf(tile)));
  return results;
}
