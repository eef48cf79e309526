//===- Reduce.cpp - Reductions along an axis ------------------------------===//

#include "Distribute/Monoid.h"
#include "Layouts/OrderedFolds.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile;

/// With this many elements in each of this many threads, an arg reduction finds
/// the line's extreme first, and only the threads that hold it look for it.
constexpr size_t kLongSearch = 16;
constexpr int64_t kManySearchers = 128;

/// Folds each line's registers, two to an instruction where they are packed.
static PartialResults foldRegisters(Emitter &b, const Monoid &monoid,
                                    const PartialResults &terms,
                                    ArrayRef<RegisterList> lines) {
  auto pair = [&](int64_t low, int64_t high) -> PartialResult {
    return {b.concat({terms[low][0], terms[high][0]})};
  };
  bool packs = isPacked(terms[0][0].getType()) && terms.size() % 2 == 0 &&
               lines[0].size() > 1;
  // The pairs are the neighbours that a load left in one register.
  bool pairsLines = packs && lines.size() % 2 == 0 && lines[1][0] == 1;
  bool pairsWithin = packs && !pairsLines && lines[0].size() % 2 == 0;
  PartialResults totals;
  for (size_t i = 0; i < lines.size(); i += pairsLines ? 2 : 1) {
    PartialResults line;
    for (size_t k = 0; k < lines[i].size(); k += pairsWithin ? 2 : 1)
      line.push_back(pairsLines    ? pair(lines[i][k], lines[i + 1][k])
                     : pairsWithin ? pair(lines[i][k], lines[i][k + 1])
                                   : terms[lines[i][k]]);
    Values halves = b.elements(monoid.fold(line)[0]);
    if (pairsWithin)
      halves = monoid.combine({halves[0]}, {halves[1]});
    for (Value total : halves)
      totals.push_back({total});
  }
  return totals;
}

/// In any order, thread digits that meet can go as one, and lanes before warps.
static PartialResults foldThreads(const Monoid &monoid, const Layout &layout,
                                  unsigned axis, PartialResults totals) {
  SmallVector<Digit> digits = llvm::filter_to_vector(
      layout.getDigits(axis), [](Digit digit) { return digit.isThread(); });
  llvm::sort(digits, [](Digit a, Digit b) { return a.stride < b.stride; });
  for (size_t i = 0; i < digits.size();) {
    Digit group = digits[i++];
    while (i < digits.size() && digits[i].stride == group.stride * group.extent)
      group.extent *= digits[i++].extent;
    totals = monoid.reduceAcross(group, totals);
  }
  return totals;
}

static Registers getMask(Value mask, const ThreadShare &share,
                         const Distribution &all) {
  return mask ? all.get(mask, share.size()) : Registers();
}

/// Folds each run of `length` partials into one.
static PartialResults foldRuns(const Monoid &monoid,
                               ArrayRef<PartialResult> partials,
                               size_t length) {
  PartialResults totals;
  for (size_t i = 0; i < partials.size(); i += length)
    totals.push_back(monoid.fold(partials.slice(i, length)));
  return totals;
}

/// Whether that part of each of `partials` is the same constant.
static bool isOneConstant(const PartialResults &partials, size_t part) {
  return llvm::all_of(partials, [&](const PartialResult &one) {
    OpFoldResult value = getAsOpFoldResult(one[part]);
    return isa<Attribute>(value) &&
           value == getAsOpFoldResult(partials[0][part]);
  });
}

/// Replaces floats that were all widened from one type by what they were.
static void undoWidening(Registers &tile) {
  Registers narrow;
  for (Value value : tile) {
    auto widening = value.getDefiningOp<arith::ExtFOp>();
    if (!widening ||
        (!narrow.empty() && widening.getIn().getType() != narrow[0].getType()))
      return;
    narrow.push_back(widening.getIn());
  }
  tile = narrow;
}

/// Moves `partials`, which are listed by line, between the layouts of `plan`.
/// Constants stay where they are, and so do flags that tell only of padding.
static PartialResults regroup(Emitter &b, ReduceOp op, const Chip &chip,
                              const Monoid &monoid, const OrderedFold &plan,
                              PartialResults partials) {
  unsigned axis = *op.getAxis();
  auto shareOf = [&](const Layout &layout, ArrayRef<int64_t> shape) {
    return ThreadShare(
        b, op, withLayout(RankedTensorType::get(shape, b.getI1Type()), layout));
  };
  // The padding moves like any element, which spares each access a test.
  auto padded = llvm::map_to_vector(
      llvm::seq(plan.scattered.getRank()),
      [&](unsigned each) { return plan.scattered.getPaddedExtent(each); });
  ThreadShare from = shareOf(plan.scattered, padded);
  ThreadShare to = shareOf(plan.gathered, padded);
  RegisterList sources = listByLine(from, axis), targets = listByLine(to, axis);

  SmallVector<size_t> moved;
  Tiles tiles;
  for (size_t part = 0; part < op.getNumResults() + (op.getMask() ? 1 : 0);
       ++part) {
    if (isOneConstant(partials, part))
      continue;
    moved.push_back(part);
    Registers &tile = tiles.emplace_back(from.size());
    for (auto [reg, partial] : llvm::zip_equal(sources, partials))
      tile[reg] = partial[part];
    undoWidening(tile);
  }
  if (!tiles.empty())
    tiles = exchange(b, op, chip, tiles, from, to);
  auto shape =
      llvm::to_vector(cast<ShapedType>(op.getValues()[0].getType()).getShape());
  shape[axis] = llvm::divideCeilSigned(shape[axis], plan.run);
  Registers flags =
      makePaddingFlags(b, shareOf(plan.gathered, shape), axis, monoid);
  for (auto [reg, partial] : llvm::zip_equal(targets, partials)) {
    for (auto [part, tile] : llvm::zip_equal(moved, tiles))
      if (Type type = partial[part].getType(); type == tile[reg].getType())
        partial[part] = tile[reg];
      else
        partial[part] = arith::ExtFOp::create(b, type, tile[reg]);
    partial.back() =
        op.getMask() ? b.both(flags[reg], partial.back()) : flags[reg];
  }
  return partials;
}

/// For a combiner that need not commute. The digits are folded from the least
/// significant, so that only neighbours ever meet.
static PartialResults foldInOrder(Emitter &b, ReduceOp op, const Chip &chip,
                                  const Monoid &monoid, const Layout &layout,
                                  PartialResults partials) {
  unsigned axis = *op.getAxis();
  OrderedFold plan(layout, op);
  partials = foldRuns(monoid, partials, plan.run);
  if (plan.regroups)
    partials = regroup(b, op, chip, monoid, plan, partials);
  for (Digit digit :
       (plan.regroups ? plan.gathered : plan.scattered).getDigits(axis))
    partials = digit.isThread() ? monoid.reduceAcross(digit, partials)
                                : foldRuns(monoid, partials, digit.extent);
  return partials;
}

static Tiles reduceByCombiner(Emitter &b, ReduceOp op, const ThreadShare &share,
                              const Distribution &all) {
  auto getAll = [&](ValueRange tiles) {
    return llvm::map_to_vector<2>(tiles,
                                  [&](Value tile) { return all.get(tile); });
  };
  unsigned axis = *op.getAxis();
  Monoid monoid(b, op.getCombiner(), op.getCommutative());
  if (!op.getMask() && !op.getCommutative())
    monoid.assumeNoGaps();
  Registers flags = makePaddingFlags(b, share, axis, monoid);
  for (auto [reg, masked] : llvm::enumerate(getMask(op.getMask(), share, all)))
    flags[reg] = b.andThen(share.isReal(reg), masked);
  PartialResults tuples = makeFlaggedTuples(getAll(op.getValues()), flags);
  PartialResults totals = llvm::map_to_vector<0>(
      listByLine(share, axis), [&](int64_t reg) { return tuples[reg]; });
  if (op.getCommutative())
    totals =
        foldThreads(monoid, share.layout, axis,
                    foldRuns(monoid, totals, share.getLines(axis)[0].size()));
  else
    totals = foldInOrder(b, op, all.chip, monoid, share.layout, totals);

  Tiles init = getAll(op.getInit()), results(op.getNumResults());
  for (auto [line, total] : llvm::enumerate(totals)) {
    PartialResult earlier;
    for (const Registers &tile : init)
      earlier.push_back(tile[line]);
    if (!init.empty())
      earlier.push_back(b.flag(true));
    for (auto [result, value] :
         llvm::zip(results, monoid.combine(earlier, total)))
      result.push_back(value);
  }
  return results;
}

/// Widening a float extremum afterwards gives the same, and keeps it packed.
static Type getFoldType(Kind kind, Value from, Value to) {
  Type source = getElementTypeOrSelf(from);
  return isExtremum(kind) && isa<FloatType>(source) && !isFloat8(source)
             ? source
             : getAccumulatorType(kind, getElementTypeOrSelf(to));
}

Tiles tile::distribute(Emitter &b, ReduceOp op, const Distribution &all) {
  Value tile = op.getValues()[0];
  ThreadShare share(b, op, tile.getType());
  if (!op.getKind())
    return reduceByCombiner(b, op, share, all);

  unsigned axis = *op.getAxis();
  Combining how = {*op.getKind(), op.getNan()};
  Monoid monoid(b, getTermCombining(how));
  PartialResults terms = makeTerms(
      b, share, axis, how, all.get(tile), getMask(op.getMask(), share, all),
      getFoldType(how.kind, tile, op.getResult(0)));
  PartialResults totals =
      foldThreads(monoid, share.layout, axis,
                  foldRegisters(b, monoid, terms, share.getLines(axis)));

  Type element = getElementTypeOrSelf(op.getResult(0));
  Type accumulator = getAccumulatorType(how.kind, element);
  Registers init =
      op.getInit().empty() ? Registers() : all.get(op.getInit()[0]);
  Registers results;
  for (auto [i, total] : llvm::enumerate(totals)) {
    PartialResult result = {convertTerm(b, how.kind, total[0], accumulator)};
    if (!init.empty())
      result = monoid.combine({convertTerm(b, how.kind, init[i], accumulator)},
                              result);
    results.push_back(convertTerm(b, how.kind, result[0], element));
  }
  return {results};
}

namespace {
/// Finds each line's extreme and its first place.
class ArgReduction {
public:
  ArgReduction(Emitter &b, ArgReduceOp op, const Distribution &all);

  Tiles emit();

private:
  /// The least coordinate in this thread's part of `line` that holds `best`,
  /// or all ones.
  Value findFirst(const RegisterList &line, Value best);
  /// The same, if `own` is the thread's extreme and `best` the whole line's.
  Value findFirstIfBest(const RegisterList &line, Value own, Value best);
  void joinAsOneNumber(PartialResults &best, PartialResults &places);

  Emitter &b;
  ArgReduceOp op;
  ThreadShare share;
  unsigned axis;
  Combining how;
  Registers mask;
  Type element;
  PartialResults terms;
};
} // namespace

ArgReduction::ArgReduction(Emitter &b, ArgReduceOp op, const Distribution &all)
    : b(b), op(op), share(b, op, op.getValue().getType()), axis(*op.getAxis()),
      how{op.getKind(), op.getNan()}, mask(getMask(op.getMask(), share, all)),
      element(getFoldType(how.kind, op.getValue(), op.getResult())),
      terms(makeTerms(b, share, axis, how, all.get(op.getValue()), mask,
                      element)) {}

Value ArgReduction::findFirst(const RegisterList &line, Value best) {
  Value none = b.i32(-1);
  auto search = [&](bool forNaN) -> Values {
    Value offset = none;
    for (int64_t reg : llvm::reverse(line)) {
      Value term = terms[reg][0];
      Value holds =
          forNaN ? b.isNaN(term) : b.eq(b.toBits(term), b.toBits(best));
      Value counts = b.andThen(share.isReal(axis, reg),
                               mask.empty() ? Value() : mask[reg]);
      offset = b.select(b.andThen(counts, holds),
                        b.i32(share.offset(axis, reg)), offset);
    }
    return {offset};
  };
  Value offset = b.ifElse(
      how.nan == NanPolicy::Propagate ? b.isNaN(best) : b.flag(false),
      [&] { return search(true); }, [&] { return search(false); })[0];
  Value found = b.ne(offset, none);
  if (how.nan == NanPolicy::Ignore)
    found = b.both(found, b.bitNot(b.isNaN(best)));
  return b.select(found, b.add(share.start(axis), offset), none);
}

Value ArgReduction::findFirstIfBest(const RegisterList &line, Value own,
                                    Value best) {
  Value mayHold = b.eq(b.toBits(own), b.toBits(best));
  if (isa<FloatType>(element))
    mayHold = b.bitOr(mayHold, b.isNaN(own));
  return b.ifElse(
      mayHold, [&] { return Values{findFirst(line, best)}; },
      [&] { return Values{b.i32(-1)}; })[0];
}

/// With the value's rank above the place, one reduction settles both.
void ArgReduction::joinAsOneNumber(PartialResults &best,
                                   PartialResults &places) {
  Combining order = getTermCombining(how);
  bool isFloat = isa<FloatType>(element);
  bool findsLeast = order.kind == Kind::Min || order.kind == Kind::UMin;
  bool isNarrow =
      b.widthOf(element) <= 16 && share.type.getDimSize(axis) < (1 << 15);
  int64_t half = isNarrow ? 16 : 32;
  Type low = b.getIntegerType(half), whole = b.getIntegerType(2 * half);
  auto flip = [&](Value place) { return findsLeast ? place : b.bitNot(place); };

  PartialResults numbers;
  for (auto [value, place] : llvm::zip_equal(best, places)) {
    Value key = isFloat ? toOrderKey(b, order, value[0]) : value[0];
    numbers.push_back(
        {b.bitOr(b.shl(convertTerm(b, order.kind, key, whole), half),
                 b.zext(b.zext(flip(place[0]), low), whole))});
  }
  numbers = foldThreads(Monoid(b, {order.kind, std::nullopt}), share.layout,
                        axis, numbers);
  for (auto [value, place, number] : llvm::zip_equal(best, places, numbers)) {
    Value key =
        b.zext(b.shr(number[0], half), b.getIntegerType(b.widthOf(element)));
    value = {isFloat ? fromOrderKey(b, key, element) : key};
    place = {b.sext(flip(b.zext(number[0], low)), b.getI32Type())};
  }
}

Tiles ArgReduction::emit() {
  Monoid monoid(b, getTermCombining(how));
  SmallVector<RegisterList> lines = share.getLines(axis);
  PartialResults best = foldRegisters(b, monoid, terms, lines);
  // A second reduction then costs less than the search that most warps skip.
  bool onlyBestSearch =
      lines[0].size() >= kLongSearch &&
      share.layout.keepAxis(axis).getNumOwners() >= kManySearchers;
  bool reducesTwice =
      onlyBestSearch || b.widthOf(element) > 32 || element.isIndex();
  PartialResults own = best, places;
  if (reducesTwice)
    best = foldThreads(monoid, share.layout, axis, best);
  for (auto [line, part, whole] : llvm::zip_equal(lines, own, best))
    places.push_back({onlyBestSearch ? findFirstIfBest(line, part[0], whole[0])
                                     : findFirst(line, whole[0])});
  if (reducesTwice)
    places = foldThreads(Monoid(b, {Kind::UMin, std::nullopt}), share.layout,
                         axis, places);
  else
    joinAsOneNumber(best, places);

  Tiles results(2);
  for (auto [value, place] : llvm::zip_equal(best, places)) {
    results[0].push_back(convertTerm(b, how.kind, value[0],
                                     getElementTypeOrSelf(op.getResult())));
    results[1].push_back(
        b.zext(b.select(b.eq(place[0], -1), b.i32(0), place[0]),
               getElementTypeOrSelf(op.getPosition())));
  }
  return results;
}

Tiles tile::distribute(Emitter &b, ArgReduceOp op, const Distribution &all) {
  return ArgReduction(b, op, all).emit();
}
