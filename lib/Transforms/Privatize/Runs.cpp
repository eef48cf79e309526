//===- Runs.cpp - Merging neighbouring updates of one element -------------===//

#include "Privatize/Runs.h"

#include "Legalize/WarpTree.h"
#include "Support/PassDialects.h"

using namespace mlir;
using namespace mlir::tile;

static void retire(Emitter &b, Pending &update, Value isMerged) {
  update.isMerged = b.bitOr(update.isMerged, isMerged);
  update.key = b.select(isMerged, b.i32(kNoKey), update.key);
}

/// Replaces `updates` by what `change` makes of them where `condition` holds.
static void changeIf(Emitter &b, Value condition,
                     MutableArrayRef<Pending> updates,
                     function_ref<void(MutableArrayRef<Pending>)> change) {
  auto flatten = [](ArrayRef<Pending> all) {
    Values flat;
    for (const Pending &update : all)
      flat.append({update.key, update.term, update.isMerged});
    return flat;
  };
  Values flat = b.ifElse(
      condition,
      [&] {
        SmallVector<Pending> changed(updates);
        change(changed);
        return flatten(changed);
      },
      [&] { return flatten(updates); });
  for (auto [i, update] : llvm::enumerate(updates))
    update = {flat[3 * i], flat[3 * i + 1], flat[3 * i + 2]};
}

/// Gives each run's first lane the run's total. The last update goes first, and
/// if it has no runs, which costs a shuffle and a vote, the others are not
/// tried.
static void mergeAcrossLanes(Emitter &b, const Threads &threads, Combining how,
                             MutableArrayRef<Pending> updates) {
  if (updates.empty())
    return;
  auto shuffle = [&](ShuffleKind kind, Value value, int64_t offset) {
    return moveWords(b, value, [&](Value word) -> Value {
      return HwShuffleOp::create(b, kind, word, b.i32(offset), threads.warpSize,
                                 Value(), false);
    });
  };
  Value key = updates.back().key;
  Value continues = b.both(b.eq(key, shuffle(ShuffleKind::Up, key, 1)),
                           b.both(b.ne(threads.lane, 0), b.ne(key, kNoKey)));
  Type bits = b.getIntegerType(threads.warpSize);
  Value continuing = b.zext(BallotOp::create(b, continues, Value()), bits);
  changeIf(
      b, b.ne(continuing, 0), updates, [&](MutableArrayRef<Pending> changed) {
        Pending &last = changed.back();
        Value later = b.shr(b.shr(continuing, b.zext(threads.lane, bits)), 1);
        Value followers =
            b.zext(b.make<math::CountTrailingZerosOp>(b.bitNot(later)),
                   b.getI32Type());
        for (int64_t step = 1; step < threads.warpSize; step *= 2)
          last.term =
              b.select(b.ge(followers, step),
                       combine(b, how, last.term,
                               shuffle(ShuffleKind::Down, last.term, step)),
                       last.term);
        retire(b, last, continues);
        mergeAcrossLanes(b, threads, how, changed.drop_back());
      });
}

void tile::mergeRuns(Emitter &b, const Threads &threads, Combining how,
                     MutableArrayRef<Pending> updates) {
  for (auto [earlier, later] : llvm::zip(updates, updates.drop_front())) {
    Value same = b.both(b.eq(earlier.key, later.key), b.ne(later.key, kNoKey));
    later.term =
        b.select(same, combine(b, how, earlier.term, later.term), later.term);
    retire(b, earlier, same);
  }
  // Lanes that see a whole warp here are together, and all take the branch.
  Value active =
      b.zext(ActiveMaskOp::create(b), b.getIntegerType(threads.warpSize));
  changeIf(b, b.eq(active, -1), updates, [&](MutableArrayRef<Pending> changed) {
    mergeAcrossLanes(b, threads, how, changed);
  });
}
