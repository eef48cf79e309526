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
  Partials run(ArrayRef<Digit> digits, const Partials &partials,
               bool exclusive) const;
  Monoid::Scanned scanRegisters(Digit digit, const Partials &partials,
                                bool exclusive) const;

  Emitter &b;
  const Placement &placement;
  Monoid monoid;
  bool reverse;
  /// For a float sum, whose identity would turn a first term of -0 into +0.
  Value neutral;
};
} // namespace

Monoid::Scanned Scan::scanRegisters(Digit digit, const Partials &partials,
                                    bool exclusive) const {
  Monoid::Scanned scanned;
  for (size_t first = 0; first < partials.size(); first += digit.extent) {
    Partial running;
    for (const Partial &next : ArrayRef(partials).slice(first, digit.extent)) {
      Partial before = std::exchange(running, monoid.combine(running, next));
      scanned.prefixes.push_back(exclusive ? before : running);
    }
    scanned.totals.push_back(running);
  }
  return scanned;
}

Partials Scan::run(ArrayRef<Digit> digits, const Partials &partials,
                   bool exclusive) const {
  if (digits.empty())
    return exclusive ? Partials(partials.size()) : partials;
  Digit digit = digits[0];
  bool isLast = digits.size() == 1;
  auto [prefixes, totals] =
      digit.isThread()
          ? monoid.scanAcross(digit, partials, exclusive, reverse, !isLast)
          : scanRegisters(digit, partials, exclusive);
  if (digit.isThread() && exclusive && neutral) {
    Value isFirst =
        b.eq(placement.valueOf(digit), reverse ? digit.extent - 1 : 0);
    for (Partial &prefix : prefixes)
      prefix = {b.select(isFirst, neutral, prefix[0])};
  }
  if (isLast)
    return prefixes;
  Partials before = run(digits.drop_front(), totals, /*exclusive=*/true);
  size_t each = prefixes.size() / before.size();
  for (auto [i, prefix] : llvm::enumerate(prefixes))
    prefix = monoid.combine(before[i / each], prefix);
  return prefixes;
}

Tiles tile::distribute(Emitter &b, ScanOp op, const Distribution &all) {
  Placement placement(b, op, op.getResult(0).getType());
  unsigned axis = *op.getAxis();
  Tiles tiles = llvm::map_to_vector<2>(
      op.getValues(), [&](Value tile) { return all.get(tile); });
  RegisterList order;
  for (const RegisterList &line : placement.getLines(axis))
    order.append(line);
  if (op.getReverse())
    std::reverse(order.begin(), order.end());
  auto scan = [&](const Partials &terms, Monoid monoid, Value neutral) {
    Partials ordered =
        llvm::map_to_vector<0>(order, [&](int64_t reg) { return terms[reg]; });
    return Scan{b, placement, monoid, op.getReverse(), neutral}.run(
        placement.layout.getDigits(axis), ordered, op.getExclusive());
  };

  if (!op.getKind()) {
    Partials scanned =
        scan(makeFlaggedTuples(b, placement, tiles), {b, op.getCombiner()}, {});
    for (auto [reg, tuple] : llvm::zip_equal(order, scanned))
      for (auto [tile, value] : llvm::zip(tiles, tuple))
        tile[reg] = value;
    return tiles;
  }

  Combining how = {*op.getKind(), op.getNan()};
  Type element = placement.type.getElementType();
  Type accumulator = getAccumulatorType(how.kind, element);
  Value identity = b.constant(getIdentity(how, accumulator)), neutral;
  if (getNeutral(how, accumulator) != getIdentity(how, accumulator))
    neutral = b.constant(getNeutral(how, accumulator));
  Partials scanned =
      scan(makeTerms(b, placement, axis, how, tiles[0], {}, accumulator),
           {b, getTermCombining(how)}, neutral);
  int64_t first = op.getReverse() ? placement.type.getDimSize(axis) - 1 : 0;
  for (auto [reg, prefix] : llvm::zip_equal(order, scanned)) {
    Value result = prefix.empty() ? identity : prefix[0];
    // What the padding and the neutral value left there is not the identity.
    int64_t start = first - placement.offset(axis, reg);
    if (op.getExclusive() && start >= 0 && start <= placement.lastStart(axis) &&
        (neutral || how.kind == Kind::AbsMax))
      result = b.select(b.eq(placement.start(axis), start), identity, result);
    tiles[0][reg] = convertTerm(b, how.kind, result, element);
  }
  return tiles;
}
