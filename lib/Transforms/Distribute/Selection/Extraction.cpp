//===- Extraction.cpp - Selection by repeated minima ----------------------===//
//
// Each member sorts its own keys. Then, k times, the team reduces its members'
// first keys, and the member that held the least moves its others up.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Monoid.h"
#include "Distribute/Selection/Methods.h"
#include "Distribute/Selection/Network.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
struct Minimum {
  Key key;
  /// Whether this member holds it.
  Value isOwn;
};
} // namespace

/// Reduces one word at a time, since that is what `redux` takes.
static SmallVector<Minimum> findMinima(Emitter &b, const Team &team,
                                       const KeyLines &lines) {
  Monoid least(b, {Kind::UMin, std::nullopt});
  SmallVector<Minimum> minima(lines.size());
  for (size_t word = 0; word < lines[0][0].size(); ++word) {
    PartialResults words;
    for (auto [keys, minimum] : llvm::zip_equal(lines, minima))
      words.push_back({b.select(minimum.isOwn, keys[0][word], b.i32(-1))});
    for (Digit digit : team.digits)
      words = least.reduceAcross(digit, words);
    for (auto [keys, minimum, found] : llvm::zip_equal(lines, minima, words)) {
      minimum.key.push_back(found[0]);
      minimum.isOwn = b.both(minimum.isOwn, b.eq(keys[0][word], found[0]));
    }
  }
  return minima;
}

KeyLines tile::selectByExtraction(Emitter &b, const Selection &selection,
                                  KeyLines lines) {
  const SelectionPlan &plan = selection.plan;
  Key absent = selection.format.makeAbsent(b);
  int64_t held = std::min(plan.k, plan.keysEach);
  for (Keys &keys : lines) {
    keys = keepLeast(b, keys, llvm::PowerOf2Ceil(held));
    keys.truncate(held);
    llvm::replace(keys, Key(), absent);
  }

  int64_t resultsEach = llvm::divideCeilSigned(plan.k, plan.team.size);
  KeyLines results(lines.size(), Keys(resultsEach, absent));
  for (int64_t rank = 0; rank < plan.k; ++rank) {
    Value isMine = rank < resultsEach
                       ? Value()
                       : b.eq(selection.member.number, rank / resultsEach);
    SmallVector<Minimum> minima = findMinima(b, plan.team, lines);
    for (auto [keys, result, minimum] :
         llvm::zip_equal(lines, results, minima)) {
      Key &place = result[rank % resultsEach];
      place = select(b, isMine, minimum.key, place);
      // Later rounds reach only as many keys as there are rounds.
      keys.push_back(absent);
      int64_t reached = std::min(held, plan.k - rank - 1);
      for (int64_t i = 0; i < reached; ++i)
        keys[i] = select(b, minimum.isOwn, keys[i + 1], keys[i]);
      keys.truncate(reached);
    }
  }
  return results;
}
