//===- Network.cpp - Sorting networks over registers and threads ----------===//

#include "Distribute/Selection/Network.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile;

/// Batcher's odd-even merge sort, which has fewer comparators than his bitonic
/// one: 19 against 24 for 8 keys.
static void sortRegisters(Emitter &b, Keys &keys) {
  size_t count = keys.size();
  for (size_t run = 1; run < count; run *= 2)
    for (size_t gap = run; gap >= 1; gap /= 2)
      for (size_t first = gap % run; first + gap < count; first += 2 * gap)
        for (size_t i = first; i < first + gap && i + gap < count; ++i)
          if (i / (2 * run) == (i + gap) / (2 * run))
            compareAndSwap(b, keys[i], keys[i + gap]);
}

static void sortBitonicRegisters(Emitter &b, Keys &keys) {
  assert(llvm::isPowerOf2_64(keys.size()));
  for (size_t gap = keys.size() / 2; gap >= 1; gap /= 2)
    for (size_t i = 0; i < keys.size(); ++i)
      if ((i & gap) == 0)
        compareAndSwap(b, keys[i], keys[i + gap]);
}

Keys tile::keepLeast(Emitter &b, ArrayRef<Key> keys, int64_t count) {
  Keys least;
  for (size_t first = 0; first < keys.size(); first += count) {
    Keys run(keys.drop_front(first).take_front(count));
    sortRegisters(b, run);
    run.resize(count);
    if (least.empty()) {
      least = run;
      continue;
    }
    // The lesser of each mirrored pair are the least of both runs, and bitonic.
    for (auto [kept, other] : llvm::zip_equal(least, llvm::reverse(run)))
      kept = getLesser(b, kept, other);
    sortBitonicRegisters(b, least);
  }
  return least;
}

NetworkShape::NetworkShape(const Team &team, int64_t keysEach, int64_t k) {
  unsigned keptBits = llvm::Log2_64_Ceil(k);
  unsigned registerBits = std::min(keptBits, llvm::Log2_64_Ceil(keysEach));
  unsigned sortBits = keptBits - registerBits;
  assert(sortBits <= team.getNumBits() && "k is more than the team holds");
  registers = int64_t{1} << registerBits;
  endSortBit = std::min(keptBits, team.getNumBits());
  // Halving hands keys to a partner, which must therefore exist.
  if (team.size % (int64_t{1} << endSortBit) != 0)
    endSortBit = sortBits;
  firstSortBit = endSortBit - sortBits;
}

void Network::forEachBit(KeyLines &lines, Value start, Value count, bool goesUp,
                         function_ref<void(Value, Value)> step) const {
  auto stepAt = [&](Value index) {
    step(goesUp ? b.shl(start, index) : b.shr(start, index), index);
  };
  std::optional<int64_t> known = getConstantIntValue(count);
  if (known && (!rolls || *known <= 1)) {
    for (int64_t index = 0; index < *known; ++index)
      stepAt(b.i32(index));
    return;
  }
  auto body = [&](Value index, ValueRange words) {
    setWords(lines, words);
    stepAt(index);
    return getWords(lines);
  };
  Values words = getWords(lines);
  setWords(lines, known ? b.rolledLoop(*known, words, body)
                        : b.loop(b.i32(0), count, 1, words, body));
}

void Network::compareAcross(KeyLines &lines, Value flips, unsigned bits,
                            Value upperBit, bool mirrors) const {
  KeyLines theirs = lines;
  setWords(theirs, member.readPartner(getWords(lines), flips, bits));
  Value isUpper = b.ne(b.bitAnd(member.number, upperBit), 0);
  Value exists = member.hasPartner(flips);
  for (auto [keys, others] : llvm::zip_equal(lines, theirs)) {
    if (mirrors)
      std::reverse(others.begin(), others.end());
    for (auto [key, other] : llvm::zip_equal(keys, others)) {
      Value takes = b.bitXor(isLess(b, other, key), isUpper);
      key = select(b, b.both(exists, takes), other, key);
    }
  }
}

void Network::mergeAcross(KeyLines &lines, Value bit, Value count,
                          unsigned bits) const {
  forEachBit(lines, b.shr(bit, 1), count, /*goesUp=*/false,
             [&](Value lower, Value) {
               compareAcross(lines, lower, bits, lower, /*mirrors=*/false);
             });
}

void Network::mergeRegisters(KeyLines &lines) const {
  for (Keys &keys : lines)
    sortBitonicRegisters(b, keys);
}

void Network::sortAcross(KeyLines &lines, unsigned firstBit,
                         unsigned endBit) const {
  forEachBit(lines, b.i32(1 << firstBit), b.i32(endBit - firstBit),
             /*goesUp=*/true, [&](Value bit, Value level) {
               Value mirror = b.sub(b.shl(bit, 1), 1 << firstBit);
               compareAcross(lines, mirror, endBit, bit, /*mirrors=*/true);
               mergeAcross(lines, bit, level, endBit - 1);
               mergeRegisters(lines);
             });
}

// Both partners send the greater half of their registers, and meet the mirror
// image of it with the lesser half. So `bit` takes over the role of the top
// register bit, except that the upper partner's registers are in reverse.
void Network::keepLesserAndHalve(KeyLines &lines, unsigned bit,
                                 const NetworkShape &shape) const {
  KeyLines sent;
  for (Keys &keys : lines) {
    sent.emplace_back(keys.rbegin(), keys.rbegin() + keys.size() / 2);
    keys.truncate(keys.size() / 2);
  }
  // By now a run spans the member bits above this one.
  Value mirror = b.i32((1 << shape.endSortBit) - (1 << bit));
  setWords(sent, member.readPartner(getWords(sent), mirror, shape.endSortBit));
  for (auto [keys, others] : llvm::zip_equal(lines, sent))
    for (auto [key, other] : llvm::zip_equal(keys, others))
      key = getLesser(b, key, other);
  mergeAcross(lines, b.i32(1 << shape.endSortBit),
              b.i32(shape.endSortBit - bit - 1), shape.endSortBit);
  compareAcross(lines, b.i32(1 << bit), bit + 1, b.i32(1 << bit),
                /*mirrors=*/true);
  mergeRegisters(lines);
}

void Network::keepLeastOfTeam(KeyLines &lines,
                              const NetworkShape &shape) const {
  sortAcross(lines, shape.firstSortBit, shape.endSortBit);
  for (unsigned bit = shape.firstSortBit; bit-- > 0;)
    keepLesserAndHalve(lines, bit, shape);

  unsigned runBits = shape.endSortBit, teamBits = member.team.getNumBits();
  Value runMembers = b.i32(1 << runBits);
  forEachBit(lines, runMembers, b.i32(teamBits - runBits), /*goesUp=*/true,
             [&](Value bit, Value) {
               Value mirror = b.bitOr(bit, (1 << runBits) - 1);
               compareAcross(lines, mirror, teamBits, /*upperBit=*/b.i32(0),
                             /*mirrors=*/true);
               mergeAcross(lines, runMembers, b.i32(runBits), runBits);
               mergeRegisters(lines);
             });
}
