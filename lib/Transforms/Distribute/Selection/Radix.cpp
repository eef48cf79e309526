//===- Radix.cpp - Selection by a threshold -------------------------------===//
//
// A radix search finds a key that only k keys, or a few more, do not exceed.
// Those are the candidates. They meet in scratch, and a network sorts them.
//
// Where a team has many more than k members, it first searches only each
// member's least score. At least k keys reach the result of that, and usually
// few others. If too many do, the team searches all of its keys after all.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Monoid.h"
#include "Distribute/Selection/Methods.h"
#include "Distribute/Selection/Network.h"
#include "Support/WorkgroupMemory.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;

constexpr size_t kFlagsInWord = 32;
/// Where candidates are rare, one branch skips this many entries.
constexpr size_t kFlagsInBranch = 8;

namespace {
struct Candidates {
  /// A bit for each entry, which takes fewer registers than a flag for each.
  Values flags;
  /// How many the members before this one have, and how many the team has.
  Value before, total;
};

class RadixSelection {
public:
  RadixSelection(Emitter &b, const Selection &selection,
                 ArrayRef<Entry> entries)
      : b(b), selection(selection), plan(selection.plan),
        format(selection.format), member(selection.member), entries(entries),
        shape(plan.team, *member.threads.knownCount, plan.k,
              member.threads.warpSize) {}

  Keys emit();

private:
  Values flagEntries(function_ref<Value(Entry)> isCandidate);
  Values flagScoresUpTo(Value score) {
    return flagEntries([&](Entry entry) { return b.ge(score, entry.score); });
  }
  Candidates count(const Values &flags);
  Candidates searchAll();
  Candidates searchMinimaFirst();
  void write(const Candidates &candidates, Value scratch);
  Keys readAndSort(Value scratch, Value total);
  /// The words of a key lie in separate arrays, so that reads do not conflict.
  Value getAddress(Value scratch, Value place, int64_t word) {
    return b.offsetBytes(getWordAt(b, scratch, place),
                         word * shape.getCapacity() * kWordBytes);
  }

  Emitter &b;
  const Selection &selection;
  const SelectionPlan &plan;
  const KeyFormat &format;
  const TeamMember &member;
  ArrayRef<Entry> entries;
  RadixShape shape;
};
} // namespace

Values RadixSelection::flagEntries(function_ref<Value(Entry)> isCandidate) {
  Values flags(llvm::divideCeil(entries.size(), kFlagsInWord), b.i32(0));
  for (auto [i, entry] : llvm::enumerate(entries)) {
    Value &word = flags[i / kFlagsInWord];
    word = b.select(b.both(entry.counts, isCandidate(entry)),
                    b.bitOr(word, 1U << i % kFlagsInWord), word);
  }
  return flags;
}

Candidates RadixSelection::count(const Values &flags) {
  Value own = b.i32(0);
  for (Value word : flags)
    own = b.add(own, b.make<math::CtPopOp>(word));
  Monoid::Scanned sums =
      Monoid(b, {Kind::Add, std::nullopt})
          .scanAcross(plan.team.digits[0], {{own}}, /*exclusive=*/true,
                      /*reverse=*/false, /*withTotals=*/true);
  return {flags, sums.prefixes[0][0], sums.totals[0][0]};
}

Candidates RadixSelection::searchAll() {
  LastKey last =
      searchByRadix(b, selection, shape, entries, shape.getCapacity() - plan.k);
  auto breakingTies = [&] {
    return flagEntries([&](Entry entry) {
      Value isEarly =
          b.compare(arith::CmpIPredicate::sge, last.offset, entry.offset);
      return b.select(isEarly, b.ge(last.score, entry.score),
                      b.lt(entry.score, last.score));
    });
  };
  return count(b.ifElse(last.splitsTies, breakingTies,
                        [&] { return flagScoresUpTo(last.score); }));
}

Candidates RadixSelection::searchMinimaFirst() {
  Entry least = {entries[0].score, 0, Value()};
  for (Entry entry : entries)
    least.score = b.min(least.score, entry.score);
  // Only the score of the result is used, so all may have one position.
  Selection atZero = {plan, format, member, b.i32(0)};
  LastKey last = searchByRadix(b, atZero, shape, least, shape.minimaSlack);
  Candidates guess = count(flagScoresUpTo(last.score));

  auto toValues = [](Candidates candidates) {
    candidates.flags.append({candidates.before, candidates.total});
    return candidates.flags;
  };
  Values all = b.ifElse(
      member.holdsInAnyTeam(b.ge(guess.total, shape.getCapacity() + 1)),
      [&] { return toValues(searchAll()); }, [&] { return toValues(guess); });
  Value total = all.pop_back_val(), before = all.pop_back_val();
  return {all, before, total};
}

void RadixSelection::write(const Candidates &candidates, Value scratch) {
  size_t step = shape.searchesMinimaFirst ? kFlagsInBranch : kFlagsInWord;
  Value first = candidates.before;
  for (size_t i = 0; i < entries.size(); i += step) {
    Value flags = b.bitAnd(b.shr(candidates.flags[i / kFlagsInWord],
                                 static_cast<int64_t>(i % kFlagsInWord)),
                           llvm::maskTrailingOnes<unsigned>(step));
    b.ifThen(shape.searchesMinimaFirst ? b.ne(flags, 0) : Value(), [&] {
      Value address = getAddress(scratch, first, 0);
      for (auto [bit, entry] :
           llvm::enumerate(entries.drop_front(i).take_front(step))) {
        Key key = format.pack(b, {entry.score, entry.offset, Value()},
                              selection.start);
        auto store = [&]() -> Values {
          for (auto [word, value] : llvm::enumerate(key))
            b.store(value, getAddress(address, b.i32(0), word), kWordBytes);
          return {b.offsetBytes(address, b.i32(kWordBytes))};
        };
        address = b.ifElse(b.ne(b.bitAnd(flags, 1U << bit), 0), store,
                           [&] { return Values{address}; })[0];
      }
    });
    first = b.add(first, b.make<math::CtPopOp>(flags));
  }
}

Keys RadixSelection::readAndSort(Value scratch, Value total) {
  Keys keys;
  for (int64_t i = 0; i < shape.candidatesEach; ++i) {
    Value place = b.add(b.rem(member.number, shape.sorters), i * shape.sorters);
    Key key;
    for (int64_t word = 0; word < format.getNumWords(); ++word)
      key.push_back(
          b.load(b.getI32Type(), getAddress(scratch, place, word), kWordBytes));
    keys.push_back(select(b, b.lt(place, total), key, format.makeAbsent(b)));
  }
  KeyLines lines = {keepLeast(b, keys, shape.candidatesEach)};
  Network(b, member, plan.rolls)
      .sortAcross(lines, 0, llvm::Log2_64(shape.sorters));
  return lines[0];
}

Keys RadixSelection::emit() {
  Candidates candidates =
      shape.searchesMinimaFirst ? searchMinimaFirst() : searchAll();
  Value scratch =
      member.takeScratch(shape.getCapacity() * format.getNumWords());
  write(candidates, scratch);
  HwBarrierOp::create(b);

  KeyLines lines = {Keys(shape.candidatesEach, format.makeAbsent(b))};
  Value sorts =
      shape.sortsInOneWarp ? b.lt(member.number, shape.sorters) : Value();
  setWords(
      lines,
      b.ifElse(
          sorts,
          [&] { return getWords({readAndSort(scratch, candidates.total)}); },
          [&] { return getWords(lines); }));
  return lines[0];
}

Keys tile::selectByRadix(Emitter &b, const Selection &selection,
                         ArrayRef<Entry> entries) {
  return RadixSelection(b, selection, entries).emit();
}
