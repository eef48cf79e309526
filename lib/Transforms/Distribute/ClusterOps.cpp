//===- ClusterOps.cpp - Reductions and scans of tiles across blocks -------===//
//
// All blocks hold a tile in the same layout, so each register is combined with
// the same register of the same thread in the other blocks.
//
//===----------------------------------------------------------------------===//

#include "Distribute/ClusterOps.h"

#include "Support/ClusterExchange.h"
#include "Support/WorkgroupMemory.h"
#include "tile/Utils/Combine.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Exchanges a share in rounds. A round's terms are a tuple for each of its
/// registers, one after another.
class ClusterFold {
public:
  template <typename ClusterOp>
  ClusterFold(Emitter &b, ClusterOp op, const Distribution &all)
      : b(b), op(op), all(all), tiles(op.getValues()),
        share(b, op, tiles[0].getType()), combiner(op.getCombiner()) {
    if (op.getKind())
      how = Combining{*op.getKind(), op.getNan()};
  }

  /// `fold` gives the round's terms for each of the op's sets of results.
  Tiles
  run(function_ref<SmallVector<Values, 2>(ClusterExchange &, Values)> fold);

  /// These work on the terms of the round that is running.
  Values combine(const Values &earlier, const Values &later);
  Values getFirstTerms(ValueRange identity);

private:
  Type getTermType(Value tile) const {
    Type element = getElementTypeOrSelf(tile);
    return how ? getAccumulatorType(how->kind, element) : element;
  }
  Values getRegisters(ValueRange of) const;
  ClusterExchange::Slot findSlot();

  Emitter &b;
  Operation *op;
  const Distribution &all;
  ValueRange tiles;
  ThreadShare share;
  Region &combiner;
  std::optional<Combining> how;
  RegisterList round;
};
} // namespace

/// Each owner has a slot, which its copies read too.
ClusterExchange::Slot ClusterFold::findSlot() {
  ClusterExchange::Slot slot = {1, b.i32(0), share.isOwner()};
  SmallVector<Digit> digits = llvm::filter_to_vector(
      share.layout.getDigits(), [](Digit digit) { return digit.isThread(); });
  // Neighbouring lanes then use neighbouring banks.
  llvm::sort(digits, [](Digit x, Digit y) { return x.stride < y.stride; });
  for (Digit digit : digits) {
    slot.index = b.add(slot.index, b.mul(share.valueOf(digit), slot.count));
    slot.count *= digit.extent;
  }
  return slot;
}

Values ClusterFold::getRegisters(ValueRange of) const {
  auto registers =
      llvm::map_to_vector<2>(of, [&](Value tile) { return all.get(tile); });
  Values tuples;
  for (int64_t reg : round)
    for (const Registers &tile : registers)
      tuples.push_back(tile[reg]);
  return tuples;
}

Values ClusterFold::combine(const Values &earlier, const Values &later) {
  Values joined;
  for (auto [i, reg] : llvm::enumerate(round)) {
    if (how) {
      joined.push_back(
          tile::combine(b, getTermCombining(*how), earlier[i], later[i]));
      continue;
    }
    ArrayRef<Value> left =
                        ArrayRef(earlier).slice(i * tiles.size(), tiles.size()),
                    right =
                        ArrayRef(later).slice(i * tiles.size(), tiles.size());
    // A combiner may read memory, assert or loop, so it must not see padding.
    Value isReal = share.isReal(reg);
    joined.append(b.ifElse(
        isReal ? isReal : b.flag(true),
        [&] { return applyCombiner(b, combiner, left, right); },
        [&] { return Values(left); }));
  }
  return joined;
}

/// What an exclusive scan gives the first block.
Values ClusterFold::getFirstTerms(ValueRange identity) {
  if (!how)
    return getRegisters(identity);
  return Values(round.size(),
                b.constant(getIdentity(*how, getTermType(tiles[0]))));
}

Tiles ClusterFold::run(
    function_ref<SmallVector<Values, 2>(ClusterExchange &, Values)> fold) {
  ClusterExchange::Slot slot = findSlot();
  int64_t registerBytes = 0;
  for (Value tile : tiles)
    registerBytes += slot.count * b.bytesOf(getTermType(tile));
  int64_t step = std::max<int64_t>(kScratchRoundBytes / registerBytes, 1);

  Tiles results(op->getNumResults());
  for (int64_t first = 0; first < share.size(); first += step) {
    round = llvm::to_vector<8>(
        llvm::seq(first, std::min(first + step, share.size())));
    Values terms = getRegisters(tiles);
    if (how)
      for (Value &term : terms)
        term = makeTerm(b, *how, term, getTermType(tiles[0]));
    ClusterExchange exchange(b, op, all.chip, slot, terms);
    for (auto [set, folded] : llvm::enumerate(fold(exchange, terms)))
      for (auto [i, term] : llvm::enumerate(folded))
        results[set * tiles.size() + i % tiles.size()].push_back(
            how ? convertTerm(b, how->kind, term, share.type.getElementType())
                : term);
  }
  return results;
}

Tiles tile::distribute(Emitter &b, ClusterReduceOp op,
                       const Distribution &all) {
  ClusterFold fold(b, op, all);
  auto combine = [&](const Values &earlier, const Values &later) {
    return fold.combine(earlier, later);
  };
  return fold.run([&](ClusterExchange &exchange, const Values &) {
    return SmallVector<Values, 2>{exchange.reduce(combine)};
  });
}

Tiles tile::distribute(Emitter &b, ClusterScanOp op, const Distribution &all) {
  ClusterFold fold(b, op, all);
  auto combine = [&](const Values &earlier, const Values &later) {
    return fold.combine(earlier, later);
  };
  return fold.run([&](ClusterExchange &exchange, const Values &own) {
    Prefix prefix = exchange.scan(combine, op.getReverse());
    SmallVector<Values, 2> sets = {
        op.getExclusive()
            ? b.select(prefix.any, prefix.parts,
                       fold.getFirstTerms(op.getIdentity()))
            : b.ifElse(
                  prefix.any, [&] { return combine(prefix.parts, own); },
                  [&] { return own; })};
    if (op.getTotal())
      sets.push_back(prefix.total);
    return sets;
  });
}
