//===- WarpTree.cpp - Reductions and scans within a warp ------------------===//

#include "Legalize/WarpTree.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

/// The lanes that DPP reaches.
constexpr int64_t kRowLanes = 16;

Value tile::moveWords(Emitter &b, Value value,
                      function_ref<Value(Value)> move) {
  return b.fromWords(llvm::map_to_vector(b.toWords(value), move),
                     value.getType());
}

WarpTree::WarpTree(Emitter &b, const Threads &threads, const Groups &groups,
                   const Accumulator &accumulator)
    : b(b), threads(threads), groups(groups), accumulator(accumulator),
      segment(b, groups, threads), members(threads.memberMask(b)) {}

Payload WarpTree::shuffle(const Payload &parts, ShuffleKind kind, Value offset,
                          int64_t width, bool uniform) {
  return llvm::map_to_vector(parts, [&](Value part) {
    if (matchPattern(part, m_Constant()))
      return part;
    return moveWords(b, part, [&](Value word) -> Value {
      return HwShuffleOp::create(b, kind, word, offset, width, members,
                                 uniform);
    });
  });
}

Payload WarpTree::carry(const Payload &parts, int64_t width) {
  return llvm::map_to_vector(parts, [&](Value part) {
    return moveWords(b, part, [&](Value word) -> Value {
      return HwCarryOp::create(b, word, width);
    });
  });
}

Payload WarpTree::readMember(const Payload &parts, Value position) {
  if (groups.segmentSize() == 1)
    return parts;
  if (groups.isWholeWarp())
    return shuffle(parts, ShuffleKind::Idx, position, threads.warpSize,
                   /*uniform=*/true);
  Value lane = b.add(threads.lane,
                     b.mul(b.sub(position, segment.position), groups.stride));
  return shuffle(parts, ShuffleKind::Idx, lane, threads.warpSize);
}

/// Null if the chip has no instruction that helps.
Value WarpTree::reduceByInstruction(Value part) {
  Combining how = *accumulator.getPartCombining();
  Type type = part.getType();
  auto redux = [&](Kind kind, Value word) -> Value {
    auto nan = how.nan ? NanPolicyAttr::get(b.getContext(), *how.nan) : nullptr;
    return HwReduxOp::create(b, kind, word, nan, members);
  };
  if (type.isInteger(1)) {
    if (how.kind != Kind::Xor)
      return VoteOp::create(
          b, how.kind == Kind::And ? VoteKind::All : VoteKind::Any, part,
          members);
    return b.zext(b.make<math::CtPopOp>(BallotOp::create(b, part, members)),
                  type);
  }
  if (type.isF32() && isExtremum(how.kind) && threads.chip.has(FloatRedux))
    return redux(how.kind, part);
  if (!type.isInteger() || how.kind == Kind::Mul ||
      !threads.chip.has(IntegerRedux))
    return {};
  if (b.widthOf(type) <= 32)
    return b.zext(
        redux(how.kind, convertTerm(b, how.kind, part, b.getI32Type())), type);
  if (isBitwise(how.kind))
    return moveWords(b, part,
                     [&](Value word) { return redux(how.kind, word); });
  if (!isExtremum(how.kind))
    return {};
  // The high words decide, and the low words of their winners break the tie.
  Values words = b.toWords(part);
  Value high = redux(how.kind, words[1]);
  Kind tieBreak =
      how.kind == Kind::Min || how.kind == Kind::UMin ? Kind::UMin : Kind::UMax;
  Value loser = b.constant(getIdentity({tieBreak, {}}, b.getI32Type()));
  Value low = redux(tieBreak, b.select(b.eq(words[1], high), words[0], loser));
  return b.fromWords({low, high}, type);
}

/// Every lane exchanges with its partner at each step, and ends with the total.
Payload WarpTree::reduceByButterfly(Payload parts, bool inEveryLane) {
  const Chip &chip = threads.chip;
  bool crossesRowsByCarry = chip.has(RowBroadcast) && groups.isWholeWarp() &&
                            accumulator.getPartCombining() &&
                            groups.segmentSize() == threads.warpSize;
  int64_t end = crossesRowsByCarry ? kRowLanes : groups.segmentSize();
  // A block waits for this one value, and three shuffles at once take less time
  // than two in a row. The sums are the same.
  bool joinsSteps = !inEveryLane && !chip.has(RowShuffles) &&
                    accumulator.getPartCombining() && parts.size() == 1 &&
                    parts[0].getType().isF32();
  // Without selects that order each pair, only the first lane keeps a
  // combiner's order and rounding, and the others must take its total. That
  // shuffle costs more than the selects of a single step. Chips with
  // `RowBroadcast` read a mirrored lane, so all of their lanes must be right.
  bool ordersPairs =
      !(chip.has(RowBroadcast) ? accumulator.commutes()
                               : accumulator.isSafeOutOfOrder()) ||
      (!accumulator.getPartCombining() && inEveryLane && end == 2);
  int64_t step = 1;
  for (; joinsSteps && 2 * step < end; step *= 4) {
    auto partner = [&](int64_t k) {
      return shuffle(parts, ShuffleKind::Xor, b.i32(k * step * groups.stride),
                     threads.warpSize);
    };
    Payload near = partner(1), far = partner(2), farthest = partner(3);
    near = accumulator.combine(parts, near);
    parts = accumulator.combine(near, accumulator.combine(far, farthest));
  }
  for (; step < end; step *= 2) {
    // Both halves are uniform by now, so any lane of the other one will do, and
    // these chips can mirror a half row in one instruction but not swap in it.
    bool mirrors = chip.has(RowBroadcast) && groups.stride == 1 && step == 4;
    int64_t partner = mirrors ? 2 * step - 1 : step * groups.stride;
    Payload other =
        shuffle(parts, ShuffleKind::Xor, b.i32(partner), threads.warpSize);
    if (!ordersPairs) {
      parts = accumulator.combine(parts, other);
      continue;
    }
    Value isEarlier = b.eq(b.bitAnd(segment.position, step), 0);
    Payload earlier = b.select(isEarlier, parts, other);
    parts = accumulator.combine(earlier, b.select(isEarlier, other, parts));
  }
  if (crossesRowsByCarry) {
    for (int64_t width = 2 * kRowLanes; width <= threads.warpSize; width *= 2)
      parts = accumulator.combine(carry(parts, width), parts);
    return readMember(parts, b.i32(threads.warpSize - 1));
  }
  if (!inEveryLane || ordersPairs || end == 1)
    return parts;
  if (!accumulator.getPartCombining())
    return readMember(parts, b.i32(0));

  // a + b and b + a can be different NaNs.
  Type element = getElementTypeOrSelf(parts[0]);
  if (!isa<FloatType>(element) || (chip.has(CanonicalNaN) && !element.isF64()))
    return parts;
  if (chip.has(RowShuffles) && groups.isWholeWarp())
    return readMember(parts, b.i32(0));
  Value nan = b.constant(getIdentity({Kind::Max, NanPolicy::Ignore}, element));
  return llvm::map_to_vector(
      parts, [&](Value part) { return b.select(b.isNaN(part), nan, part); });
}

static bool isZeroOrOne(Value value) {
  APInt constant;
  if (matchPattern(value, m_ConstantInt(&constant)))
    return constant.ule(1);
  Operation *op = value.getDefiningOp();
  if (isa_and_nonnull<arith::ExtUIOp>(op))
    return op->getOperand(0).getType().isInteger(1);
  if (isa_and_nonnull<arith::AndIOp>(op))
    return llvm::any_of(op->getOperands(),
                        [](Value side) { return matchPattern(side, m_One()); });
  auto select = dyn_cast_or_null<arith::SelectOp>(op);
  return select && matchPattern(select.getFalseValue(), m_Zero()) &&
         isZeroOrOne(select.getTrueValue());
}

/// The inclusive sum of a whole warp's zeros and ones.
Value WarpTree::countFlags(Value flag, bool reverse) {
  Type bits = b.getIntegerType(threads.warpSize);
  Value set = b.zext(BallotOp::create(b, b.ne(flag, 0), members), bits);
  Value lane = b.zext(threads.lane, bits);
  set = reverse ? b.shr(set, lane)
                : b.shl(set, b.bitXor(lane, threads.warpSize - 1));
  return b.zext(b.make<math::CtPopOp>(set), flag.getType());
}

Payload WarpTree::reduce(Payload parts, bool inEveryLane) {
  if (groups.segmentSize() == 1)
    return parts;
  if (groups.isWholeWarp() && accumulator.getPartCombining()) {
    // The parts are of one type, or else are pairs, which have no instruction.
    if (Value first = reduceByInstruction(parts[0])) {
      for (Value &part : llvm::drop_begin(parts))
        part = reduceByInstruction(part);
      parts[0] = first;
      return parts;
    }
  }
  if (groups.isFull())
    return reduceByButterfly(std::move(parts), inEveryLane);

  // Members may be missing at the end, so the total moves towards the first.
  // The members that matter read the same lane by `xor`, which DPP has.
  ShuffleKind kind = groups.isAligned() ? ShuffleKind::Xor : ShuffleKind::Down;
  for (int64_t step = 1; step < groups.segmentSize(); step *= 2) {
    Payload later =
        shuffle(parts, kind, b.i32(step * groups.stride), threads.warpSize);
    Value exists = b.lt(b.add(segment.position, step), segment.members);
    if (!accumulator.getPartCombining())
      exists = b.both(exists, b.eq(b.rem(segment.position, 2 * step), 0));
    parts = accumulator.combineIf(exists, parts, later, /*otherwise=*/parts);
  }
  return inEveryLane ? readMember(parts, b.i32(0)) : parts;
}

Payload WarpTree::readEarlier(const Payload &parts, int64_t step) {
  Payload earlier = accumulator.neutral();
  for (auto [part, result] : llvm::zip_equal(parts, earlier)) {
    Values words = b.toWords(result);
    for (auto [own, word] : llvm::zip_equal(b.toWords(part), words))
      word = HwEarlierOp::create(b, own, word, step);
    result = b.fromWords(words, part.getType());
  }
  return earlier;
}

Payload WarpTree::scan(Payload parts, bool reverse) {
  std::optional<Combining> how = accumulator.getPartCombining();
  if (how && how->kind == Kind::Add && groups.isWholeWarp() &&
      llvm::all_of(parts, [](Value part) {
        return part.getType().isInteger() && isZeroOrOne(part);
      }))
    return llvm::map_to_vector(
        parts, [&](Value flag) { return countFlags(flag, reverse); });

  // DPP shifts within a row, and carries from one row to the next.
  bool byRows = threads.chip.has(RowShuffles) && !reverse &&
                groups.stride == 1 && groups.isAligned();
  int64_t size = groups.segmentSize();
  // In whole rows DPP itself tells which lanes have nothing to take in.
  if (byRows && accumulator.getPartCombining() &&
      (size >= kRowLanes || groups.isOneSpan())) {
    for (int64_t step = 1; step < size; step *= 2)
      parts = accumulator.combine(readEarlier(parts, step), parts);
    return parts;
  }
  int64_t width = byRows ? kRowLanes : threads.warpSize;
  Value before = reverse ? b.sub(b.sub(segment.members, 1), segment.position)
                         : segment.position;
  if (byRows)
    before = b.rem(before, kRowLanes);
  for (int64_t step = 1; step < std::min(size, width); step *= 2) {
    Payload earlier =
        shuffle(parts, reverse ? ShuffleKind::Down : ShuffleKind::Up,
                b.i32(step * groups.stride), width);
    parts = accumulator.combineIf(b.ge(before, step), earlier, parts, parts);
  }
  for (int64_t half = width; half < size; half *= 2)
    parts = accumulator.combineIf(b.ne(b.bitAnd(segment.position, half), 0),
                                  carry(parts, 2 * half), parts, parts);
  return parts;
}

Payload WarpTree::readPrevious(const Payload &parts, bool reverse) {
  if (groups.segmentSize() == 1)
    return parts;
  return shuffle(parts, reverse ? ShuffleKind::Down : ShuffleKind::Up,
                 b.i32(groups.stride), threads.warpSize);
}

Payload WarpTree::readLast(const Payload &parts, bool reverse) {
  return readMember(parts, reverse ? b.i32(0) : b.sub(segment.members, 1));
}

Value WarpTree::isFirst(bool reverse) {
  return b.eq(segment.position, reverse ? b.sub(segment.members, 1) : b.i32(0));
}
