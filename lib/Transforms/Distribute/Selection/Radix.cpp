//===- Radix.cpp - Selection by histograms --------------------------------===//
//
// The team narrows down the range of keys that holds the k-th least. Each pass
// counts the keys in that range by their next digit, and keeps the bin in which
// the count reaches k. It stops once the keys up to the end of that bin fit the
// network that sorts them, which is usually before the position's digits.
//
// The winners reach the network in no fixed order. Their keys differ or are
// interchangeable, so the result is the same on every run.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Monoid.h"
#include "Distribute/Selection/Methods.h"
#include "Distribute/Selection/Network.h"
#include "Support/WorkgroupMemory.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t kWordBytes = 4;

namespace {
/// The keys that differ from the least of them only in their last `openBits`
/// bits, counting those of the score and then those of the position.
struct KeyRange {
  Value lowScore;
  /// The thread's start, less the least key's position. As a loop's state it
  /// keeps LLVM from holding every entry's position in a register.
  Value startAboveLow;
  Value openBits;
  /// How many of them are among the least k.
  Value wanted;
};

class RadixSelection {
public:
  RadixSelection(Emitter &b, const Selection &selection,
                 ArrayRef<Entry> entries)
      : b(b), plan(selection.plan), format(selection.format),
        member(selection.member), start(selection.start), entries(entries),
        shape(plan.team, *member.threads.knownCount, plan.k),
        sum(b, {Kind::Add, std::nullopt}) {}

  Keys emit();

private:
  /// This team's part of a new scratch buffer.
  Value takeScratch(int64_t words);
  Value wordAt(Value buffer, Value index) {
    return b.offsetBytes(buffer, b.mul(index, kWordBytes));
  }
  /// How many of `bits` open bits belong to the score.
  Value countScoreBits(Value bits) {
    return b.sub(b.max(bits, format.positionBits), format.positionBits);
  }
  /// How far the entry's position is above the range's least.
  Value getDistance(Entry entry, const KeyRange &range);
  Values countByDigit(const KeyRange &range, Value shift);
  /// Also returns whether the winners now fit.
  std::pair<KeyRange, Value> narrow(const KeyRange &range);
  KeyRange findLastRange();
  Keys collectWinners(const KeyRange &last);

  Emitter &b;
  const SelectionPlan &plan;
  const KeyFormat &format;
  const TeamMember &member;
  Value start;
  ArrayRef<Entry> entries;
  RadixShape shape;
  Monoid sum;
};
} // namespace

Value RadixSelection::takeScratch(int64_t words) {
  Value all = HwScratchOp::create(b, b.pointerType(Space::Workgroup),
                                  shape.teams * words * kWordBytes);
  return wordAt(all, b.mul(member.getTeamNumber(), words));
}

Value RadixSelection::getDistance(Entry entry, const KeyRange &range) {
  Value last = b.i32(llvm::maskTrailingOnes<unsigned>(format.positionBits));
  return b.select(entry.counts, b.add(range.startAboveLow, entry.offset),
                  b.add(range.startAboveLow, b.sub(last, start)));
}

/// Returns this member's bins of the histogram of the range's open bits from
/// `shift` up, which are either all of the score or all of the position.
Values RadixSelection::countByDigit(const KeyRange &range, Value shift) {
  Value bins = takeScratch(shape.bins + shape.spareBins);
  Value ownBins = wordAt(bins, b.mul(member.number, shape.binsEach));
  int64_t run = std::gcd(shape.binsEach, kScratchAlignment / kWordBytes);
  Type runType = withLength(b.getI32Type(), run);
  for (int64_t i = 0; i < shape.binsEach; i += run)
    b.store(b.zero(runType), wordAt(ownBins, b.i32(i)), run * kWordBytes);
  HwBarrierOp::create(b);

  // Keys outside the range have digits past its last bin, where they do no
  // harm; those below it wrap around. Counting them in a spare bin is cheaper
  // than a branch, and a spare bin for each lane avoids contention.
  Value spare = b.add(b.rem(member.number, shape.spareBins), shape.bins);
  auto count = [&](Value distance, Value by) {
    Type type = distance.getType();
    Value bin = b.min(b.shr(distance, b.zext(by, type)), b.zext(spare, type));
    AtomicRMWOp::create(b, Kind::Add, b.i32(1),
                        wordAt(bins, b.zext(bin, b.getI32Type())), ValueRange(),
                        Order::Relaxed, Scope::Block);
  };
  b.ifElse(
      b.ge(shift, format.positionBits),
      [&] {
        Value by = b.sub(shift, format.positionBits);
        for (Entry entry : entries)
          count(b.sub(entry.score, range.lowScore), by);
        return Values();
      },
      [&] {
        for (Entry entry : entries)
          count(b.select(b.eq(entry.score, range.lowScore),
                         getDistance(entry, range), b.i32(-1)),
                shift);
        return Values();
      });
  HwBarrierOp::create(b);

  Values counts;
  for (int64_t i = 0; i < shape.binsEach; i += run)
    counts.append(b.elements(
        b.load(runType, wordAt(ownBins, b.i32(i)), run * kWordBytes)));
  return counts;
}

std::pair<KeyRange, Value> RadixSelection::narrow(const KeyRange &range) {
  Value scoreBits = countScoreBits(range.openBits);
  Value isInScore = b.ne(scoreBits, 0);
  Value digitBits =
      b.min(b.select(isInScore, scoreBits, range.openBits), shape.digitBits);
  Value shift = b.sub(range.openBits, digitBits);
  Values counts = countByDigit(range, shift);

  Value total = b.i32(0);
  for (Value count : counts)
    total = b.add(total, count);
  Digit team = plan.team.digits[0];
  Value before = sum.scanAcross(team, {{total}}, /*exclusive=*/true,
                                /*reverse=*/false, /*withTotals=*/false)
                     .prefixes[0][0];

  // One bin holds the last wanted key. Its member tells the others the bin,
  // whether the winners fit, and how many keys of it are wanted, in one word.
  unsigned fitsBit = shape.digitBits, wantedBit = fitsBit + 1;
  Value found = b.i32(0), wanted = b.sub(range.wanted, before);
  Value firstBin = b.mul(member.number, shape.binsEach);
  for (auto [i, count] : llvm::enumerate(counts)) {
    Value fits = b.ge(b.add(wanted, shape.getCapacity() - plan.k), count);
    Value word = b.bitOr(b.shl(wanted, wantedBit),
                         b.shl(b.zext(fits, b.getI32Type()), fitsBit));
    word = b.bitOr(word, b.add(firstBin, static_cast<int64_t>(i)));
    found = b.select(b.lt(b.sub(wanted, 1), count), word, found);
    wanted = b.sub(wanted, count);
  }
  found = sum.reduceAcross(team, {{found}})[0][0];

  Value bin = b.bitAnd(found, (1 << fitsBit) - 1), none = b.i32(0);
  Type type = range.lowScore.getType();
  Value scoreStep = b.shl(b.zext(b.select(isInScore, bin, none), type),
                          b.zext(countScoreBits(shift), type));
  Value positionStep =
      b.shl(b.select(isInScore, none, bin), b.min(shift, format.positionBits));
  return {{b.add(range.lowScore, scoreStep),
           b.sub(range.startAboveLow, positionStep), shift,
           b.shr(found, wantedBit)},
          b.ne(b.bitAnd(found, 1 << fitsBit), 0)};
}

KeyRange RadixSelection::findLastRange() {
  auto toRange = [](ValueRange state) {
    return KeyRange{state[0], state[1], state[2], state[3]};
  };
  Values all = {b.zero(entries[0].score.getType()), start,
                b.i32(format.scoreBits + format.positionBits), b.i32(plan.k)};
  return toRange(b.doWhile(all, [&](ValueRange state) {
    auto [range, fits] = narrow(toRange(state));
    // The passes have barriers, so all teams go on for as long as one must.
    Value isOpen = b.bitNot(fits);
    if (shape.teams > 1)
      isOpen =
          GroupReduceOp::create(b, Kind::Or, isOpen, Level::Block).getResult(0);
    // With no bits left, only elements that do not count can be too many.
    return std::pair(b.both(isOpen, b.ne(range.openBits, 0)),
                     Values{range.lowScore, range.startAboveLow, range.openBits,
                            range.wanted});
  }));
}

/// Deals the keys up to the end of `last` out to the sorters.
Keys RadixSelection::collectWinners(const KeyRange &last) {
  auto getOnes = [&](Type type, Value bits) {
    return b.sub(b.shl(b.constant(type, 1), b.zext(bits, type)), 1);
  };
  Value lastScore =
      b.bitOr(last.lowScore,
              getOnes(last.lowScore.getType(), countScoreBits(last.openBits)));
  Value lastDistance =
      getOnes(b.getI32Type(), b.min(last.openBits, format.positionBits));

  // A bit for each entry, so that few registers hold them during the scan.
  constexpr size_t kFlagsInWord = 32;
  Values flags(llvm::divideCeil(entries.size(), kFlagsInWord), b.i32(0));
  auto getFlag = [](size_t i) { return 1U << i % kFlagsInWord; };
  for (auto [i, entry] : llvm::enumerate(entries)) {
    Value isEarly =
        b.compare(arith::CmpIPredicate::sle,
                  b.add(last.startAboveLow, entry.offset), lastDistance);
    Value wins = b.select(isEarly, b.ge(lastScore, entry.score),
                          b.lt(entry.score, lastScore));
    Value &word = flags[i / kFlagsInWord];
    word =
        b.select(b.both(entry.counts, wins), b.bitOr(word, getFlag(i)), word);
  }
  Value count = b.i32(0);
  for (Value word : flags)
    count = b.add(count, b.make<math::CtPopOp>(word));
  Monoid::Scanned places =
      sum.scanAcross(plan.team.digits[0], {{count}}, /*exclusive=*/true,
                     /*reverse=*/false, /*withTotals=*/true);

  int64_t words = format.getNumWords();
  unsigned alignment = std::gcd<int64_t>(words * kWordBytes, kScratchAlignment);
  Value winners = takeScratch(shape.getCapacity() * words);
  Value next = places.prefixes[0][0];
  for (auto [number, entry] : llvm::enumerate(entries)) {
    Value isWinner =
        b.ne(b.bitAnd(flags[number / kFlagsInWord], getFlag(number)), 0);
    Key key = format.pack(b, {entry.score, entry.offset, Value()}, start);
    b.ifThen(isWinner, [&] {
      for (auto [i, word] : llvm::enumerate(key))
        b.store(
            word,
            wordAt(winners, b.add(b.mul(next, words), static_cast<int64_t>(i))),
            i == 0 ? alignment : kWordBytes);
    });
    next = b.add(next, b.zext(isWinner, b.getI32Type()));
  }
  HwBarrierOp::create(b);

  Keys keys;
  Key absent = format.makeAbsent(b);
  for (int64_t i = 0; i < shape.winnersEach; ++i) {
    Value place = b.add(b.rem(member.number, shape.sorters), i * shape.sorters);
    Key key;
    for (int64_t word = 0; word < words; ++word)
      key.push_back(b.load(b.getI32Type(),
                           wordAt(winners, b.add(b.mul(place, words), word)),
                           word == 0 ? alignment : kWordBytes));
    keys.push_back(select(b, b.lt(place, places.totals[0][0]), key, absent));
  }
  return keys;
}

Keys RadixSelection::emit() {
  KeyLines winners = {
      keepLeast(b, collectWinners(findLastRange()), shape.winnersEach)};
  Network(b, member, plan.rolls)
      .sortAcross(winners, 0, llvm::Log2_64(shape.sorters));
  return winners[0];
}

Keys tile::selectByRadix(Emitter &b, const Selection &selection,
                         ArrayRef<Entry> entries) {
  return RadixSelection(b, selection, entries).emit();
}
