//===- Scan.cpp - Scans along an axis -------------------------------------===//
//
// Each digit of the axis scans its own groups and hands their totals to the
// next digit, whose exclusive scan then says what came before each group.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Monoid.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
struct Scan {
  /// `partials` are in the scan's order, one line after another.
  PartialResults run(ArrayRef<Digit> digits, const PartialResults &partials,
                     bool exclusive) const;
  Monoid::Scanned scanRegisters(Digit digit, const PartialResults &partials,
                                bool exclusive) const;

  Emitter &b;
  const ThreadShare &share;
  Monoid monoid;
  bool reverse;
  /// For a float sum, whose identity would turn a first term of -0 into +0.
  Value neutral;
};
} // namespace

Monoid::Scanned Scan::scanRegisters(Digit digit, const PartialResults &partials,
                                    bool exclusive) const {
  Monoid::Scanned scanned;
  for (size_t first = 0; first < partials.size(); first += digit.extent) {
    PartialResult running;
    for (const PartialResult &next :
         ArrayRef(partials).slice(first, digit.extent)) {
      PartialResult before =
          std::exchange(running, monoid.combine(running, next));
      scanned.prefixes.push_back(exclusive ? before : running);
    }
    scanned.totals.push_back(running);
  }
  return scanned;
}

PartialResults Scan::run(ArrayRef<Digit> digits, const PartialResults &partials,
                         bool exclusive) const {
  if (digits.empty())
    return exclusive ? PartialResults(partials.size()) : partials;
  Digit digit = digits[0];
  bool hasFlags = partials[0].size() > 1;
  bool isLast = digits.size() == 1;
  auto [prefixes, totals] =
      digit.isThread()
          ? monoid.scanAcross(digit, partials, exclusive, reverse, !isLast)
          : scanRegisters(digit, partials, exclusive);
  if (digit.isThread() && exclusive && (neutral || hasFlags)) {
    Value isFirst = b.eq(share.valueOf(digit), reverse ? digit.extent - 1 : 0);
    for (PartialResult &prefix : prefixes)
      prefix.back() =
          b.select(isFirst, hasFlags ? b.flag(false) : neutral, prefix.back());
  }
  if (isLast)
    return prefixes;
  PartialResults before = run(digits.drop_front(), totals, /*exclusive=*/true);
  size_t each = prefixes.size() / before.size();
  for (auto [i, prefix] : llvm::enumerate(prefixes))
    prefix = monoid.combine(before[i / each], prefix);
  return prefixes;
}

Tiles tile::distribute(Emitter &b, ScanOp op, const Distribution &all) {
  ThreadShare share(b, op, op.getResult(0).getType());
  unsigned axis = *op.getAxis();
  Tiles tiles = llvm::map_to_vector<2>(
      op.getValues(), [&](Value tile) { return all.get(tile); });
  RegisterList order = listByLine(share, axis);
  if (op.getReverse())
    std::reverse(order.begin(), order.end());
  auto scan = [&](const PartialResults &terms, Monoid monoid, Value neutral) {
    PartialResults ordered =
        llvm::map_to_vector<0>(order, [&](int64_t reg) { return terms[reg]; });
    return Scan{b, share, monoid, op.getReverse(), neutral}.run(
        share.layout.getDigits(axis), ordered, op.getExclusive());
  };

  if (!op.getKind()) {
    Monoid monoid(b, op.getCombiner());
    // Padding that comes last reaches no element's result.
    Registers flags = monoid.isSpeculatable() && !op.getReverse()
                          ? Registers(share.size(), b.flag(true))
                          : makePaddingFlags(b, share, axis, monoid);
    PartialResults scanned = scan(makeFlaggedTuples(tiles, flags), monoid, {});
    for (auto [reg, tuple] : llvm::zip_equal(order, scanned))
      for (auto [tile, value] : llvm::zip(tiles, tuple))
        tile[reg] = value;
    return tiles;
  }

  Combining how = {*op.getKind(), op.getNan()};
  Type element = share.type.getElementType();
  Type accumulator = getAccumulatorType(how.kind, element);
  Value identity = b.constant(getIdentity(how, accumulator)), neutral;
  if (getNeutral(how, accumulator) != getIdentity(how, accumulator))
    neutral = b.constant(getNeutral(how, accumulator));
  PartialResults scanned =
      scan(makeTerms(b, share, axis, how, tiles[0], {}, accumulator),
           {b, getTermCombining(how)}, neutral);
  int64_t first = op.getReverse() ? share.type.getDimSize(axis) - 1 : 0;
  for (auto [reg, prefix] : llvm::zip_equal(order, scanned)) {
    Value result = prefix.empty() ? identity : prefix[0];
    // What the padding and the neutral value left there is not the identity.
    int64_t start = first - share.offset(axis, reg);
    if (op.getExclusive() && start >= 0 && start <= share.lastStart(axis) &&
        (neutral || how.kind == Kind::AbsMax))
      result = b.select(b.eq(share.start(axis), start), identity, result);
    tiles[0][reg] = convertTerm(b, how.kind, result, element);
  }
  return tiles;
}
