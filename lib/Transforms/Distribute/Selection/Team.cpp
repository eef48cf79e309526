//===- Team.cpp - The threads that hold one line of a tile ----------------===//

#include "Distribute/Selection/Team.h"

#include "Support/WorkgroupMemory.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

Team::Team(const Layout &layout, unsigned axis, int64_t warpSize) {
  SmallVector<Digit> byStride = llvm::filter_to_vector(
      layout.getDigits(axis), [](Digit digit) { return digit.isThread(); });
  llvm::sort(byStride, [](Digit a, Digit b) { return a.stride < b.stride; });
  // A layout joins the digits that continue one another.
  llvm::append_range(digits, Layout(layout.getRank(), byStride).getDigits());

  for (Digit digit : digits) {
    bool followsLaneBits = size == int64_t{1} << laneBits;
    for (int64_t span = 2; followsLaneBits && digit.extent % span == 0 &&
                           warpSize % (digit.stride * span) == 0;
         span *= 2)
      ++laneBits;
    size *= digit.extent;
  }
}

TeamMember::TeamMember(Emitter &b, Operation *op, const Chip &chip,
                       const Team &team)
    : team(team), threads(b, op, chip), number(b.i32(0)), b(b),
      roundBytes(getRoundBytes(op, chip)) {
  for (Digit digit : llvm::reverse(team.digits))
    number = b.add(b.mul(number, digit.extent),
                   b.rem(b.div(threads.rank, digit.stride), digit.extent));
}

Value TeamMember::getRankOffset(Value member) const {
  Value offset = b.i32(0);
  for (Digit digit : team.digits) {
    offset = b.add(b.mul(b.rem(member, digit.extent), digit.stride), offset);
    member = b.div(member, digit.extent);
  }
  return offset;
}

Value TeamMember::hasPartner(Value flips) const {
  if (llvm::isPowerOf2_64(team.size))
    return {};
  return b.lt(b.bitXor(number, flips), team.size);
}

Value TeamMember::takeScratch(int64_t words) const {
  assert(team.digits.size() == 1);
  int64_t stride = team.digits[0].stride,
          teams = *threads.knownCount / team.size;
  Value all = HwScratchOp::create(b, b.pointerType(Space::Workgroup),
                                  teams * words * kWordBytes);
  if (teams == 1)
    return all;
  Value own = b.add(b.mul(b.div(threads.rank, stride * team.size), stride),
                    b.rem(threads.rank, stride));
  return getWordAt(b, all, b.mul(own, words));
}

Value TeamMember::holdsInAnyTeam(Value condition) const {
  if (team.size == threads.knownCount)
    return condition;
  return GroupReduceOp::create(b, Kind::Or, condition, Level::Block)
      .getResult(0);
}

Values TeamMember::readThroughScratch(ValueRange words, Value rank) const {
  // Neighbouring threads write neighbouring vectors, so no banks conflict.
  int64_t count = *threads.knownCount;
  int64_t wordsInRound =
      std::max<int64_t>(1, roundBytes / (count * kWordBytes));
  Values read;
  while (!words.empty()) {
    auto length = std::min<int64_t>(words.size(), wordsInRound);
    Value scratch = HwScratchOp::create(b, b.pointerType(Space::Workgroup),
                                        length * count * kWordBytes);
    auto forEachVector = [&](Value owner, auto access) {
      for (int64_t first = 0, run = 0; first < length; first += run) {
        run = std::min<int64_t>(kScratchAlignment / kWordBytes,
                                llvm::bit_floor<uint64_t>(length - first));
        Value word = b.add(b.mul(owner, run), first * count);
        access(first, run, getWordAt(b, scratch, word));
      }
    };
    forEachVector(threads.rank, [&](int64_t first, int64_t run, Value address) {
      b.store(b.concat(words.slice(first, run)), address, run * kWordBytes);
    });
    HwBarrierOp::create(b);
    forEachVector(rank, [&](int64_t, int64_t run, Value address) {
      read.append(b.elements(
          b.load(withLength(b.getI32Type(), run), address, run * kWordBytes)));
    });
    words = words.drop_front(length);
  }
  return read;
}

Values TeamMember::readPartner(ValueRange words, Value flips,
                               unsigned bits) const {
  Value staysInWarp = bits <= team.laneBits || team.laneBits == 0
                          ? b.flag(bits <= team.laneBits)
                          : b.lt(flips, 1U << team.laneBits);
  return b.ifElse(
      staysInWarp,
      [&] {
        Value lanes = getRankOffset(flips), members = threads.memberMask(b);
        return llvm::map_to_vector(words, [&](Value word) -> Value {
          return HwShuffleOp::create(b, ShuffleKind::Xor, word, lanes,
                                     threads.warpSize, members,
                                     /*uniform=*/true);
        });
      },
      [&] {
        Value partner =
            b.select(hasPartner(flips), b.bitXor(number, flips), number);
        Value first = b.sub(threads.rank, getRankOffset(number));
        return readThroughScratch(words, b.add(first, getRankOffset(partner)));
      });
}
