//===- VoteOps.cpp - Expanding votes, shuffles and their barriers ---------===//

#include "Legalize/BlockTree.h"
#include "Legalize/Legalize.h"
#include "Legalize/WarpTree.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether `op` must be told which lanes exist.
template <typename Op>
static bool lacksMemberMask(Op op, const Chip &chip) {
  return !op.getLanes() && chip.has(MemberMasks) &&
         getKnownThreadCount(op).value_or(1) % chip.warpSize != 0;
}

template <typename Op>
static Expansion addMemberMask(Emitter &b, Op op, const Chip &chip) {
  if (!lacksMemberMask(op, chip))
    return failure();
  Value members = Threads(b, op, chip).liveMask(b);
  auto masked = cast<Op>(b.clone(*op));
  masked.getLanesMutable().assign(members);
  return Values(masked->getResults());
}

Expansion tile::expand(Emitter &b, VoteOp op, const Chip &chip) {
  return addMemberMask(b, op, chip);
}

Expansion tile::expand(Emitter &b, BallotOp op, const Chip &chip) {
  return addMemberMask(b, op, chip);
}

Expansion tile::expand(Emitter &b, SyncWarpOp op, const Chip &chip) {
  return addMemberMask(b, op, chip);
}

static Value lowestLane(Emitter &b, Value lanes) {
  return b.zext(b.make<math::CountTrailingZerosOp>(lanes), b.getI32Type());
}

Expansion tile::expand(Emitter &b, ElectOp op, const Chip &chip) {
  Value lowest = op.getLanes() ? lowestLane(b, op.getLanes()) : b.i32(0);
  return Values{b.eq(Threads(b, op, chip).lane, lowest)};
}

/// Whether `words` are those of `lane`.
static Value equalsLane(Emitter &b, ValueRange words, Value lane, bool uniform,
                        const Chip &chip) {
  Value same;
  for (Value word : words)
    same = b.both(
        same, b.eq(word, HwShuffleOp::create(b, ShuffleKind::Idx, word, lane,
                                             chip.warpSize, Value(), uniform)
                             .getResult()));
  return same;
}

/// Takes one distinct value a round. The loop is the same in all active lanes,
/// also where several masks run at once.
static Value matchAnyInLoop(Emitter &b, ValueRange words, const Chip &chip) {
  Value active = ActiveMaskOp::create(b);
  return b.doWhile({active, active}, [&](ValueRange state) {
    Value same = equalsLane(b, words, lowestLane(b, state[0]), true, chip);
    Value peers = BallotOp::create(b, same, Value());
    Value left = b.bitAnd(state[0], b.bitNot(peers));
    return std::pair(b.ne(left, 0),
                     Values{left, b.select(same, peers, state[1])});
  })[1];
}

Expansion tile::expand(Emitter &b, MatchOp op, const Chip &chip) {
  Type type = op.getValue().getType();
  if (chip.has(Match) &&
      (type.isSignlessInteger(32) || type.isSignlessInteger(64)))
    return addMemberMask(b, op, chip);
  Values words = b.toWords(op.getValue());
  Value lanes = op.getLanes();
  if (chip.has(Match)) {
    lanes = lanes ? lanes : Threads(b, op, chip).memberMask(b);
    Value peers = b.constant(b.getI64Type(), -1);
    for (size_t i = 0; i < words.size(); i += 2) {
      Value bits =
          i + 1 < words.size()
              ? b.fromWords(ArrayRef(words).slice(i, 2), b.getI64Type())
              : words[i];
      peers = b.bitAnd(
          peers, MatchOp::create(b, op.getKind(), bits, lanes).getResult());
    }
    return Values{peers};
  }
  if (op.getKind() == VoteKind::Any) {
    Value peers = matchAnyInLoop(b, words, chip);
    return Values{lanes ? b.bitAnd(peers, lanes) : peers};
  }
  Value members = BallotOp::create(b, b.flag(true), lanes);
  Value same = equalsLane(b, words, lowestLane(b, members), !lanes, chip);
  Value agree = VoteOp::create(b, VoteKind::All, same, lanes);
  return Values{b.select(agree, members, b.zero(members.getType()))};
}

/// The place in its segment that a lane at `place` reads.
static Value getSourcePlace(Emitter &b, ShuffleOp op, Value place) {
  switch (op.getKind()) {
  case ShuffleKind::Xor:
    return b.bitXor(place, op.getOffset());
  case ShuffleKind::Up:
    return b.sub(place, op.getOffset());
  case ShuffleKind::Down:
    return b.add(place, op.getOffset());
  case ShuffleKind::Idx:
    return op.getOffset();
  }
  llvm_unreachable("unknown shuffle");
}

Expansion tile::expand(Emitter &b, ShuffleOp op, const Chip &chip) {
  Threads threads(b, op, chip);
  int64_t width = static_cast<int64_t>(op.getWidth().value_or(chip.warpSize));
  Value place = b.bitAnd(threads.lane, width - 1);
  Value sourcePlace = getSourcePlace(b, op, place);
  Value isInside = b.lt(sourcePlace, width);
  Value source = b.select(
      isInside, b.add(b.sub(threads.lane, place), sourcePlace), threads.lane);

  Value takesPart;
  if (Value lanes = op.getLanes())
    takesPart =
        b.zext(b.shr(lanes, b.zext(source, lanes.getType())), b.getI1Type());
  bool readsLowerLane = op.getKind() == ShuffleKind::Up;
  APInt offset;
  bool isFixed =
      matchPattern(op.getOffset(), m_ConstantInt(&offset)) && offset.ult(width);
  if (threads.knownCount.value_or(1) % width != 0 &&
      !(isFixed && readsLowerLane))
    takesPart = b.both(takesPart, b.lt(source, threads.liveLanes));

  Value members = op.getLanes() ? op.getLanes() : threads.memberMask(b);
  Value moved = moveWords(b, op.getValue(), [&](Value word) -> Value {
    if (isFixed)
      return HwShuffleOp::create(b, op.getKind(), word, op.getOffset(), width,
                                 members, /*uniform=*/true);
    return HwShuffleOp::create(b, ShuffleKind::Idx, word, source, chip.warpSize,
                               members, /*uniform=*/false);
  });
  return Values{b.select(takesPart, moved, op.getValue())};
}

/// Counts by a ballot in each warp and a sum across warps.
static Value countInBlock(Emitter &b, Operation *op, Value predicate,
                          const Chip &chip) {
  Threads threads(b, op, chip);
  Groups groups(Level::Block, std::nullopt, 1, threads.knownCount,
                chip.warpSize);
  Value inWarp = b.zext(b.make<math::CtPopOp>(BallotOp::create(
                            b, predicate, threads.memberMask(b))),
                        b.getI32Type());
  if (!groups.crossesWarps()) {
    gpu::BarrierOp::create(b);
    return inWarp;
  }
  Accumulator sum(b, chip, {Kind::Add, {}}, b.getI32Type(), /*wholeWarp=*/true);
  BlockTree block(b, threads, groups, sum);
  block.write({inWarp}, b.eq(threads.lane, 0));
  gpu::BarrierOp::create(b);
  return block.reduce()[0];
}

Expansion tile::expand(Emitter &b, SyncCountOp op, const Chip &chip) {
  if (chip.has(VotingBarrier))
    return failure();
  return Values{countInBlock(b, op, op.getPredicate(), chip)};
}

Expansion tile::expand(Emitter &b, SyncVoteOp op, const Chip &chip) {
  if (chip.has(VotingBarrier))
    return failure();
  if (op.getKind() == VoteKind::Any)
    return Values{b.ne(countInBlock(b, op, op.getPredicate(), chip), 0)};
  return Values{
      b.eq(countInBlock(b, op, b.bitNot(op.getPredicate()), chip), 0)};
}
