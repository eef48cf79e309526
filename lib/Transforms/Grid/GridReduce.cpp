//===- GridReduce.cpp - A tree in which the last to arrive goes on --------===//
//
// Blocks form groups of `radix` neighbours. Each writes its term to its row and
// takes a ticket of its group. The one with the last ticket combines the
// group's rows, clears them, and stands for the group at the next level, where
// it uses the group's first row. Which block that is varies between runs, but
// the tree does not.
//
// The ticket releases the row, and acquires the others. If the op need not
// order the kernel's own accesses, small terms go through mailboxes instead,
// which saves a fence. A block then polls only for stores that have been
// issued.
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
/// A word of a mailbox takes two registers, and two more for its address.
constexpr int64_t kMailedShare = 4;
/// With a smaller radix, the levels that mailboxes add cost more than fences.
constexpr int64_t kMinMailedRadix = 64;

namespace {
/// Where the members of a group leave their terms.
class MeetingPlace {
public:
  MeetingPlace(Emitter &b, GridReduceOp op, TypeRange types,
               WorkspaceAllocator &workspace);

  int64_t getRadix() const { return radix; }
  Order getTicketOrder() const {
    return mailboxes ? Order::Relaxed : Order::AcqRel;
  }

  void leave(ValueRange terms, const RowRange &group, Value member) const;
  /// Combines the group's terms, and clears their rows.
  Values collect(const RowRange &group, const GridMonoid &monoid) const;

private:
  Emitter &b;
  int64_t radix;
  // One of these two is in use.
  std::optional<Mailboxes> mailboxes;
  Values tables;
};
} // namespace

MeetingPlace::MeetingPlace(Emitter &b, GridReduceOp op, TypeRange types,
                           WorkspaceAllocator &workspace)
    : b(b) {
  int64_t threads = *getKnownThreadCount(op);
  radix = chooseRadix(threads, Mailboxes::countWordsInRow(b, types),
                      kMailedShare, kMaxReduceRadix);
  if (op.getOrder() == Order::Relaxed && radix >= kMinMailedRadix) {
    mailboxes.emplace(b, workspace, types, threads);
    return;
  }
  int64_t width = cast<ShapedType>(types[0]).getNumElements();
  radix = chooseRadix(threads, width * types.size(), kReducedShare,
                      kMaxReduceRadix);
  for (Type type : types)
    tables.push_back(
        workspace.allocateTable(b, getElementTypeOrSelf(type), width));
}

// A row serves several levels, so its tag tells them apart.
void MeetingPlace::leave(ValueRange terms, const RowRange &group,
                         Value member) const {
  Value row = b.add(group.first, b.mul(member, group.step));
  if (mailboxes)
    return mailboxes->post(terms, row, /*tag=*/group.step);
  for (auto [term, table] : llvm::zip_equal(terms, tables))
    StoreOp::create(b, term, table, addressRow(b, row), /*mask=*/Value(),
                    getRowAlignment(b, table), /*in_bounds=*/true);
}

Values MeetingPlace::collect(const RowRange &group,
                             const GridMonoid &monoid) const {
  Values stacks = mailboxes ? mailboxes->await(group, group.step) : Values();
  for (Value table : tables)
    stacks.push_back(group.load(b, table));
  Values total = monoid.fold(stacks, group);
  if (mailboxes)
    mailboxes->clear(group);
  for (Value table : tables)
    group.clear(b, table);
  return total;
}

Values tile::expandGridOp(Emitter &b, GridReduceOp op,
                          WorkspaceAllocator &workspace) {
  GridMonoid monoid(b, op);
  GridLine line(b, op.getAlong());
  Values terms = monoid.toTerms(op.getValues());
  MeetingPlace place(b, op, ValueRange(terms).getTypes(), workspace);
  int64_t radix = place.getRadix();
  Value counters = workspace.allocateTable(b, b.getI32Type(), 1);

  auto withFlag = [](Values values, Value isLast) {
    values.push_back(isLast);
    return values;
  };
  auto meet = [&](const RowRange &group, Value member, const Values &own) {
    place.leave(own, group, member);
    // A row is the second of at most one group, whatever the level.
    Value second = b.zext(b.add(group.first, group.step), b.getIndexType());
    Value ticket = takeTicket(b, counters, {second, b.index(0)}, group.count,
                              place.getTicketOrder());
    Value isLast = b.eq(ticket, b.sub(group.count, 1));
    auto gather = [&] { return place.collect(group, monoid); };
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
