//===- RadixSearch.cpp - Finding the k-th least key by histograms ---------===//
//
// The team narrows down the range of keys that holds the k-th least. Each pass
// counts the keys in that range by their next digit, and keeps the bin in which
// the count reaches k. It stops once few enough keys lie up to the end of that
// bin, which is usually before it comes to the position's digits.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Monoid.h"
#include "Distribute/Selection/Methods.h"
#include "Support/WorkgroupMemory.h"

using namespace mlir;
using namespace mlir::tile;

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

class RadixSearch {
public:
  RadixSearch(Emitter &b, const Selection &selection, const RadixShape &shape,
              ArrayRef<Entry> entries, int64_t slack)
      : b(b), format(selection.format), member(selection.member), shape(shape),
        start(selection.start), entries(entries), k(selection.plan.k),
        slack(slack), sum(b, {Kind::Add, std::nullopt}) {}

  LastKey run();

private:
  /// How many of `bits` open bits belong to the score.
  Value countScoreBits(Value bits) {
    return b.sub(b.max(bits, format.positionBits), format.positionBits);
  }
  /// How far the entry's position is above the range's least.
  Value getDistance(Entry entry, const KeyRange &range);
  Values countByDigit(const KeyRange &range, Value shift);
  /// Also returns whether the search may stop.
  std::pair<KeyRange, Value> narrow(const KeyRange &range);

  Emitter &b;
  const KeyFormat &format;
  const TeamMember &member;
  const RadixShape &shape;
  Value start;
  ArrayRef<Entry> entries;
  int64_t k, slack;
  Monoid sum;
};
} // namespace

Value RadixSearch::getDistance(Entry entry, const KeyRange &range) {
  Value last = b.i32(llvm::maskTrailingOnes<unsigned>(format.positionBits));
  return b.select(entry.counts, b.add(range.startAboveLow, entry.offset),
                  b.add(range.startAboveLow, b.sub(last, start)));
}

/// Returns this member's bins of the histogram of the range's open bits from
/// `shift` up, which are either all of the score or all of the position.
Values RadixSearch::countByDigit(const KeyRange &range, Value shift) {
  Value bins = member.takeScratch(shape.bins + shape.spareBins);
  Value ownBins = getWordAt(b, bins, b.mul(member.number, shape.binsEach));
  int64_t run = std::gcd(shape.binsEach, kScratchAlignment / kWordBytes);
  Type runType = withLength(b.getI32Type(), run);
  for (int64_t i = 0; i < shape.binsEach; i += run)
    b.store(b.zero(runType), getWordAt(b, ownBins, b.i32(i)), run * kWordBytes);
  HwBarrierOp::create(b);

  // Keys outside the range have digits past its last bin, where they do no
  // harm; those below it wrap around. Counting them in a spare bin is cheaper
  // than a branch, and a spare bin for each lane avoids contention.
  Value spare = b.add(b.rem(member.number, shape.spareBins), shape.bins);
  auto count = [&](Value distance, Value by) {
    Type type = distance.getType();
    Value bin = b.min(b.shr(distance, b.zext(by, type)), b.zext(spare, type));
    AtomicRMWOp::create(b, Kind::Add, b.i32(1),
                        getWordAt(b, bins, b.zext(bin, b.getI32Type())),
                        ValueRange(), Order::Relaxed, Scope::Block);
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
        b.load(runType, getWordAt(b, ownBins, b.i32(i)), run * kWordBytes)));
  return counts;
}

std::pair<KeyRange, Value> RadixSearch::narrow(const KeyRange &range) {
  Value scoreBits = countScoreBits(range.openBits);
  Value isInScore = b.ne(scoreBits, 0);
  Value digitBits =
      b.min(b.select(isInScore, scoreBits, range.openBits), shape.digitBits);
  Value shift = b.sub(range.openBits, digitBits);
  Values counts = countByDigit(range, shift);

  Value total = b.i32(0);
  for (Value count : counts)
    total = b.add(total, count);
  Digit team = member.team.digits[0];
  Value before = sum.scanAcross(team, {{total}}, /*exclusive=*/true,
                                /*reverse=*/false, /*withTotals=*/false)
                     .prefixes[0][0];

  // One bin holds the last wanted key. Its member tells the others the bin,
  // whether the search may stop, and how many keys of it are wanted, in one
  // word.
  unsigned fitsBit = shape.digitBits, wantedBit = fitsBit + 1;
  Value found = b.i32(0), wanted = b.sub(range.wanted, before);
  Value firstBin = b.mul(member.number, shape.binsEach);
  for (auto [i, count] : llvm::enumerate(counts)) {
    Value fits = b.ge(b.add(wanted, slack), count);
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

LastKey RadixSearch::run() {
  auto toRange = [](ValueRange state) {
    return KeyRange{state[0], state[1], state[2], state[3]};
  };
  Values all = {b.zero(entries[0].score.getType()), start,
                b.i32(format.scoreBits + format.positionBits), b.i32(k)};
  KeyRange last = toRange(b.doWhile(all, [&](ValueRange state) {
    auto [range, fits] = narrow(toRange(state));
    // With no bits left, the keys that are too many are equal.
    return std::pair(
        b.both(member.holdsInAnyTeam(b.bitNot(fits)), b.ne(range.openBits, 0)),
        Values{range.lowScore, range.startAboveLow, range.openBits,
               range.wanted});
  }));

  auto getOnes = [&](Type type, Value bits) {
    return b.sub(b.shl(b.constant(type, 1), b.zext(bits, type)), 1);
  };
  Value scoreOnes =
      getOnes(last.lowScore.getType(), countScoreBits(last.openBits));
  Value positionOnes =
      getOnes(b.getI32Type(), b.min(last.openBits, format.positionBits));
  return {b.bitOr(last.lowScore, scoreOnes),
          b.sub(positionOnes, last.startAboveLow),
          b.lt(last.openBits, format.positionBits)};
}

LastKey tile::searchByRadix(Emitter &b, const Selection &selection,
                            const RadixShape &shape, ArrayRef<Entry> entries,
                            int64_t slack) {
  return RadixSearch(b, selection, shape, entries, slack).run();
}
