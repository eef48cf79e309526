//===- Monoid.cpp - A kind or a combiner, in and across threads -----------===//

#include "Distribute/Monoid.h"

using namespace mlir;
using namespace mlir::tile;

Monoid::Monoid(Emitter &b, Region &combiner, bool commutative)
    : b(b), combiner(&combiner), commutative(commutative),
      speculatable(isSpeculatableCombiner(combiner)) {}

PartialResult Monoid::combine(const PartialResult &earlier,
                              const PartialResult &later) const {
  if (earlier.empty() || later.empty())
    return earlier.empty() ? later : earlier;
  if (!combiner)
    return {tile::combine(b, terms, earlier[0], later[0])};
  ArrayRef<Value> left = ArrayRef(earlier).drop_back(),
                  right = ArrayRef(later).drop_back();
  Value hasLeft = earlier.back(), hasRight = later.back();
  bool countAlike = hasLeft == hasRight;
  Value joins = hasGaps ? b.both(hasLeft, hasRight) : hasRight;
  auto join = [&] { return applyCombiner(b, *combiner, left, right); };
  auto pick = [&] {
    return hasGaps ? b.select(hasLeft, left, right) : Values(left);
  };
  PartialResult joined;
  if (!speculatable) {
    // It may read memory, assert or loop, so it must see neither padding nor
    // masked-off elements.
    joined = b.ifElse(joins, join, pick);
  } else {
    // Unlike branches, selects let a tree's independent steps overlap.
    joined = join();
    if (!countAlike)
      joined = b.select(joins, joined, pick());
  }
  joined.push_back(hasGaps && !countAlike ? b.bitOr(hasLeft, hasRight)
                                          : hasLeft);
  return joined;
}

PartialResult Monoid::fold(ArrayRef<PartialResult> partials) const {
  if (partials.size() == 1)
    return partials[0];
  size_t half = (partials.size() + 1) / 2;
  // Partials with one flag combine with no test, so a ragged line is cut where
  // its padding may start.
  if (speculatable) {
    auto countsLike = [](const PartialResult &model) {
      return
          [&](const PartialResult &one) { return one.back() == model.back(); };
    };
    ArrayRef<PartialResult> rest = partials.drop_while(countsLike(partials[0]));
    if (!rest.empty() && llvm::all_of(rest, countsLike(rest[0])))
      half = partials.size() - rest.size();
  }
  PartialResult earlier = fold(partials.take_front(half));
  return combine(earlier, fold(partials.drop_front(half)));
}

/// Returns the op's results for each partial, and then its totals.
template <typename GroupOp>
PartialResults
Monoid::emitGroupOp(Digit digit, const PartialResults &partials,
                    bool withTotals,
                    function_ref<void(GroupOp)> configure) const {
  // Flags that are always set need not travel.
  size_t width = partials[0].size();
  bool dropsFlags =
      combiner && llvm::all_of(partials, [](const PartialResult &one) {
        return isTrue(one.back());
      });
  size_t sent = width - (dropsFlags ? 1 : 0);
  Values values;
  for (size_t i = 0; i < sent; ++i)
    values.push_back(b.concat(llvm::map_to_vector(
        partials, [&](const PartialResult &one) { return one[i]; })));
  SmallVector<Type> types(ValueRange(values).getTypes());
  if (withTotals)
    llvm::append_range(types, ValueRange(values).getTypes());

  typename GroupOp::Properties properties;
  properties.operandSegmentSizes = {static_cast<int32_t>(sent)};
  auto op = GroupOp::create(b, types, values, properties);
  op.setOver(Level::Block);
  op.setSize(digit.extent);
  op.setStride(digit.stride);
  configure(op);
  if (combiner) {
    OpBuilder::InsertionGuard guard(b);
    Block *body = b.createBlock(&op.getCombiner());
    PartialResult sides[2];
    for (PartialResult &side : sides) {
      for (Value value : values)
        side.push_back(
            body->addArgument(getElementTypeOrSelf(value), b.getLoc()));
      side.resize(width, b.flag(true));
    }
    YieldOp::create(b, ArrayRef(combine(sides[0], sides[1])).take_front(sent));
  } else {
    op.setKind(terms.kind);
    op.setNan(terms.nan);
  }

  PartialResults results;
  for (size_t first = 0; first < types.size(); first += sent)
    for (size_t i = 0; i < partials.size(); ++i) {
      results.push_back(
          llvm::map_to_vector(op.getResults().slice(first, sent),
                              [&](Value all) { return b.element(all, i); }));
      if (dropsFlags)
        results.back().push_back(b.flag(true));
    }
  return results;
}

PartialResults Monoid::reduceAcross(Digit digit,
                                    const PartialResults &partials) const {
  return emitGroupOp<GroupReduceOp>(
      digit, partials, /*withTotals=*/false,
      [&](GroupReduceOp op) { op.setCommutative(commutative); });
}

Monoid::Scanned Monoid::scanAcross(Digit digit, const PartialResults &partials,
                                   bool exclusive, bool reverse,
                                   bool withTotals) const {
  PartialResults all = emitGroupOp<GroupScanOp>(
      digit, partials, withTotals, [&](GroupScanOp op) {
        op.setExclusive(exclusive);
        op.setReverse(reverse);
        op.setTotal(withTotals);
        if (combiner && exclusive) {
          OpBuilder::InsertionGuard guard(b);
          b.setInsertionPoint(op);
          op.getIdentityMutable().assign(
              llvm::map_to_vector(op.getValues(), [&](Value all) {
                return b.zero(all.getType());
              }));
        }
      });
  return {PartialResults(ArrayRef(all).take_front(partials.size())),
          PartialResults(ArrayRef(all).drop_front(partials.size()))};
}

PartialResults tile::makeTerms(Emitter &b, const ThreadShare &share,
                               unsigned axis, Combining how,
                               const Registers &values, const Registers &mask,
                               Type accumulator) {
  Value identity = b.constant(getIdentity(how, accumulator));
  Value neutral = b.constant(getNeutral(how, accumulator));
  PartialResults terms;
  for (auto [reg, value] : llvm::enumerate(values)) {
    Value term = makeTerm(b, how, value, accumulator);
    if (!mask.empty())
      term = b.select(mask[reg], term, identity);
    terms.push_back({b.select(share.isReal(axis, reg), term, neutral)});
  }
  return terms;
}

Registers tile::makePaddingFlags(Emitter &b, const ThreadShare &share,
                                 unsigned axis, const Monoid &monoid) {
  auto starts =
      llvm::map_to_vector(llvm::seq(share.threads), [&](int64_t rank) {
        return share.start(axis, rank);
      });
  llvm::sort(starts);
  Value always = b.flag(true);
  // Keyed by the number of threads in which the register counts.
  DenseMap<int64_t, Value> known;
  Registers flags;
  for (int64_t reg = 0; reg < share.size(); ++reg) {
    int64_t room = share.type.getDimSize(axis) - share.offset(axis, reg);
    Value &flag = known[llvm::lower_bound(starts, room) - starts.begin()];
    // A line that is all padding may give junk.
    if (!monoid.isSpeculatable())
      flag = share.isReal(reg);
    else if (!flag)
      flag = share.isReal(axis, reg);
    flags.push_back(flag ? flag : always);
  }
  return flags;
}

PartialResults tile::makeFlaggedTuples(const Tiles &values,
                                       const Registers &flags) {
  PartialResults tuples;
  for (auto [reg, flag] : llvm::enumerate(flags)) {
    tuples.push_back(llvm::map_to_vector(
        values, [reg = reg](const Registers &tile) { return tile[reg]; }));
    tuples.back().push_back(flag);
  }
  return tuples;
}

RegisterList tile::listByLine(const ThreadShare &share, unsigned axis) {
  RegisterList order;
  for (const RegisterList &line : share.getLines(axis))
    order.append(line);
  return order;
}
