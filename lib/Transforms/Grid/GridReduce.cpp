//===- GridReduce.cpp - A tree in which the last to arrive goes on --------===//
//
// Blocks form groups of `radix` neighbours. Each writes its term to its row and
// takes a ticket of its group. The one with the last ticket combines the
// group's rows, clears them, and stands for the group at the next level, where
// it uses the group's first row. Which block that is varies between runs, but
// the tree does not.
//
//===----------------------------------------------------------------------===//

#include "Grid/Grid.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// A level costs three trips to memory one after another, so it takes as many
/// rows as a thread can load at once without raising the kernel's registers.
constexpr int64_t kReducedShare = 16;
/// About the blocks that a large GPU runs at once.
constexpr int64_t kMaxReduceRadix = 1024;

Values tile::expandGridOp(Emitter &b, GridReduceOp op,
                          WorkspaceAllocator &workspace) {
  GridMonoid monoid(b, op);
  GridLine line(b, op.getAlong());
  Values terms = monoid.toTerms(op.getValues());
  int64_t radix =
      chooseRadix(*getKnownThreadCount(op), monoid.getWidth() * terms.size(),
                  kReducedShare, kMaxReduceRadix);
  Values tables = llvm::map_to_vector(terms, [&](Value term) {
    return workspace.allocateTable(b, getElementTypeOrSelf(term),
                                   monoid.getWidth());
  });
  Value counters = workspace.allocateTable(b, b.getI32Type(), 1);

  auto withFlag = [](Values values, Value isLast) {
    values.push_back(isLast);
    return values;
  };
  auto meet = [&](const RowRange &group, Value member, const Values &own) {
    Value row = b.add(group.first, b.mul(member, group.step));
    for (auto [term, table] : llvm::zip_equal(own, tables))
      storeRow(b, term, table, row);
    // A row is the second of at most one group, whatever the level.
    Value second = b.zext(b.add(group.first, group.step), b.getIndexType());
    Value ticket = takeTicket(b, counters, {second, b.index(0)}, group.count,
                              Order::AcqRel);
    Value isLast = b.eq(ticket, b.sub(group.count, 1));
    auto gather = [&] {
      Values stacks = llvm::map_to_vector(
          tables, [&](Value table) { return group.load(b, table); });
      Values total = monoid.fold(stacks, group);
      for (Value table : tables)
        group.clear(b, table);
      return total;
    };
    return withFlag(b.ifElse(isLast, gather, [&] { return own; }), isLast);
  };

  // A level has `count` members, each for `step` blocks.
  Values start = {line.rank, line.count, /*step=*/b.i32(1)};
  llvm::append_range(start, withFlag(terms, b.flag(true)));
  Values end = b.doWhile(start, [&](ValueRange state) {
    Value position = state[0], count = state[1], step = state[2];
    Values own = state.slice(3, terms.size());
    Value member = b.rem(position, radix), before = b.sub(position, member);
    RowRange group = {b.add(line.firstRow, b.mul(before, step)), step,
                      b.min(b.sub(count, before), radix), radix};
    Values next = {b.div(position, radix),
                   b.div(b.add(count, radix - 1), radix), b.mul(step, radix)};
    llvm::append_range(next, b.ifElse(
                                 b.eq(group.count, 1),
                                 [&] { return withFlag(own, b.flag(true)); },
                                 [&] { return meet(group, member, own); }));
    return std::pair(b.bitAnd(next.back(), b.ne(next[1], 1)), next);
  });
  return withFlag(monoid.fromTerms(ValueRange(end).slice(3, terms.size())),
                  end.back());
}
