//===- Monoid.cpp - A kind or a combiner, in and across threads -----------===//

#include "Distribute/Monoid.h"

using namespace mlir;
using namespace mlir::tile;

PartialResult Monoid::combine(const PartialResult &earlier,
                              const PartialResult &later) const {
  if (earlier.empty() || later.empty())
    return earlier.empty() ? later : earlier;
  if (!combiner)
    return {tile::combine(b, terms, earlier[0], later[0])};
  ArrayRef<Value> left = ArrayRef(earlier).drop_back(),
                  right = ArrayRef(later).drop_back();
  // A combiner may read memory, assert or loop, so it must see neither padding
  // nor masked-off elements.
  PartialResult joined = b.ifElse(
      b.both(earlier.back(), later.back()),
      [&] { return applyCombiner(b, *combiner, left, right); },
      [&] { return b.select(earlier.back(), left, right); });
  joined.push_back(b.bitOr(earlier.back(), later.back()));
  return joined;
}

PartialResult Monoid::fold(ArrayRef<PartialResult> partials) const {
  if (partials.size() == 1)
    return partials[0];
  size_t half = (partials.size() + 1) / 2;
  PartialResult earlier = fold(partials.take_front(half));
  return combine(earlier, fold(partials.drop_front(half)));
}

/// Returns the op's results for each partial, and then its totals.
template <typename GroupOp>
PartialResults
Monoid::emitGroupOp(Digit digit, const PartialResults &partials,
                    bool withTotals,
                    function_ref<void(GroupOp)> configure) const {
  // Flags that are always set need not travel, unless a scan starts without
  // one.
  size_t width = partials[0].size();
  bool dropsFlags = combiner && std::is_same_v<GroupOp, GroupReduceOp> &&
                    llvm::all_of(partials, [](const PartialResult &one) {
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
  Values nothing;
  if (combiner && exclusive)
    for (Value value : partials[0])
      nothing.push_back(b.zero(withLength(value.getType(), partials.size())));
  PartialResults all = emitGroupOp<GroupScanOp>(
      digit, partials, withTotals, [&](GroupScanOp op) {
        op.setExclusive(exclusive);
        op.setReverse(reverse);
        op.setTotal(withTotals);
        op.getIdentityMutable().assign(nothing);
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

PartialResults tile::makeFlaggedTuples(Emitter &b, const ThreadShare &share,
                                       const Tiles &values,
                                       const Registers &mask) {
  PartialResults tuples;
  for (int64_t reg = 0; reg < share.size(); ++reg) {
    tuples.push_back(llvm::map_to_vector(
        values, [&](const Registers &tile) { return tile[reg]; }));
    Value counts =
        b.andThen(share.isReal(reg), mask.empty() ? Value() : mask[reg]);
    tuples.back().push_back(counts ? counts : b.flag(true));
  }
  return tuples;
}

RegisterList tile::listByLine(const ThreadShare &share, unsigned axis) {
  RegisterList order;
  for (const RegisterList &line : share.getLines(axis))
    order.append(line);
  return order;
}
