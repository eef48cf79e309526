//===- GridScan.cpp - A Fenwick tree that blocks fill as they go ----------===//
//
// Blocks form groups of `radix` neighbours, those form groups in turn, and so
// on. Each block publishes the total of the largest group that it ends, which
// for most is only itself. Its prefix is then, at each level, the totals of the
// earlier members of its group. With a radix of 4:
//
//   row    0  1  2  3     4  5  6  7     8  9  10
//   holds  0  1  2  0..3  4  5  6  4..7  8  9  10
//   block 10 reads rows 8 and 9, then rows 3 and 7
//
// Unlike in a decoupled look-back, what a block reads does not depend on how
// far the others have come, so neither does the rounding. A block publishes
// before it waits for any larger group, so chains of waits are no longer than
// the tree is high.
//
//===----------------------------------------------------------------------===//

#include "Grid/Grid.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// The kernel's own tiles stay in registers while a block waits, so it polls
/// few words in each thread.
constexpr int64_t kPolledShare = 2;
/// Two levels then serve 65,536 blocks.
constexpr int64_t kMaxScanRadix = 256;

namespace {
class FenwickTree {
public:
  FenwickTree(Emitter &b, GridScanOp op, WorkspaceAllocator &workspace);

  Values findPrefix(ValueRange identity);
  void clear();

private:
  /// The rows of the earlier members of the caller's group, at the level where
  /// a member has `step` blocks and the caller's is number `position`.
  RowRange getEarlierRows(Value position, Value step) const;

  Emitter &b;
  int64_t threads;
  GridMonoid monoid;
  GridLine line;
  Value ownRow, isFinal;
  Values terms;
  Mailboxes totals;
  /// Posted once no block of the group that a row stands for reads any more.
  Mailboxes doneFlags;
  int64_t radix;
};
} // namespace

FenwickTree::FenwickTree(Emitter &b, GridScanOp op,
                         WorkspaceAllocator &workspace)
    : b(b), threads(*getKnownThreadCount(op)), monoid(b, op),
      line(b, op.getAlong()), ownRow(b.add(line.firstRow, line.rank)),
      isFinal(b.eq(line.rank, b.sub(line.count, 1))),
      terms(monoid.toTerms(op.getValues())),
      totals(b, workspace, ValueRange(terms).getTypes(), threads),
      doneFlags(b, workspace, Type(RankedTensorType::get(1, b.getI32Type())),
                threads),
      radix(chooseRadix(
          threads, Mailboxes::countWordsInRow(b, ValueRange(terms).getTypes()),
          kPolledShare, kMaxScanRadix)) {}

RowRange FenwickTree::getEarlierRows(Value position, Value step) const {
  Value member = b.rem(position, radix);
  Value firstEnd = b.mul(b.add(b.sub(position, member), 1), step);
  return {b.add(line.firstRow, b.sub(firstEnd, 1)), step, member, radix};
}

Values FenwickTree::findPrefix(ValueRange identity) {
  Value end = b.add(line.rank, 1);
  Values start = {/*position=*/line.rank, /*step=*/b.i32(1)};
  llvm::append_range(start, monoid.getIdentityTerms(identity));
  Values last = b.doWhile(start, [&](ValueRange state) {
    Value position = state[0], step = state[1], lowBits = b.sub(step, 1);
    // It covers the earlier blocks of the caller's own member, if there are
    // any.
    Values prefix = state.drop_front(2);
    Value hasPrefix = b.ne(b.bitAnd(line.rank, lowBits), 0);
    RowRange earlier = getEarlierRows(position, step);

    Value endsMember = b.eq(b.bitAnd(end, lowBits), 0);
    Value endsGroup = b.bitOr(b.eq(earlier.count, radix - 1), isFinal);
    b.ifThen(b.bitAnd(endsMember, b.bitNot(endsGroup)), [&] {
      Values total = b.ifElse(
          hasPrefix, [&] { return monoid.combine(prefix, terms); },
          [&] { return terms; });
      totals.post(total, ownRow, /*tag=*/b.i32(1));
    });

    auto extend = [&] {
      Values part = monoid.fold(totals.await(earlier, b.i32(1)), earlier);
      return b.ifElse(
          hasPrefix, [&] { return monoid.combine(part, prefix); },
          [&] { return part; });
    };
    Values next = {b.div(position, radix), b.mul(step, radix)};
    llvm::append_range(
        next, b.ifElse(b.ne(earlier.count, 0), extend, [&] { return prefix; }));
    return std::pair(b.ge(b.div(end, radix), step), next);
  });
  return monoid.fromTerms(ValueRange(last).drop_front(2));
}

// Only a group's own blocks read its members' rows, and its last block has read
// them all. So that one clears them, once the others are done. A flag depends
// on the loads before it, which is why those cannot see the zeros.
void FenwickTree::clear() {
  b.doWhile({line.rank, b.i32(1)}, [&](ValueRange state) {
    Value position = state[0], step = state[1];
    RowRange earlier = getEarlierRows(position, step);
    Value endsGroup = b.bitOr(b.eq(earlier.count, radix - 1), isFinal);
    b.ifThen(endsGroup, [&] {
      doneFlags.await(earlier, b.i32(1));
      totals.clear(earlier);
      doneFlags.clear(earlier);
    });
    Values next = {b.div(position, radix), b.mul(step, radix)};
    return std::pair(b.bitAnd(endsGroup, b.ne(next[0], 0)), next);
  });
  b.ifThen(b.bitNot(isFinal), [&] {
    doneFlags.post(splatTile(b, b.i32(0), 1), ownRow, /*tag=*/b.i32(1));
  });
}

Values tile::expandGridOp(Emitter &b, GridScanOp op,
                          WorkspaceAllocator &workspace) {
  FenwickTree tree(b, op, workspace);
  Values prefix = tree.findPrefix(op.getIdentity());
  tree.clear();
  return prefix;
}
