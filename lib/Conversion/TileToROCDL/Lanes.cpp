//===- Lanes.cpp - Shuffles, votes and barriers in ROCDL ------------------===//

#include "TileToROCDL/Patterns.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::tile;
using LLVM::ICmpPredicate;

namespace {
/// DPP controls. Those that take a distance or mask have it added.
enum Dpp : uint16_t {
  QuadPermute = 0x000,
  RowShiftLeft = 0x100,
  RowShiftRight = 0x110,
  RowRotateRight = 0x120,
  WaveShiftLeft1 = 0x130,
  WaveShiftRight1 = 0x138,
  RowMirror = 0x140,
  RowHalfMirror = 0x141,
  RowBroadcast15 = 0x142,
  RowBroadcast31 = 0x143,
  RowXorMask = 0x160,
};
} // namespace

constexpr unsigned kAllRows = 0xF, kAllBanks = 0xF;
constexpr uint64_t kLastOfRow = 0xFFFFFFFFFFFFFFFF;

/// The control with which each lane of four reads `lane ^ mask`.
static unsigned permuteQuad(unsigned mask) {
  return QuadPermute | mask | (1 ^ mask) << 2 | (2 ^ mask) << 4 |
         (3 ^ mask) << 6;
}

/// Lanes that read nothing keep `old`. Without one they get 0, which lets LLVM
/// fold the move into the instruction that uses it.
static Value emitDpp(Selector &b, Value value, unsigned control, Value old = {},
                     unsigned banks = kAllBanks, unsigned rows = kAllRows) {
  return ROCDL::DPPUpdateOp::create(
      b, value.getType(),
      old ? old : LLVM::PoisonOp::create(b, value.getType()), value, control,
      rows, banks, /*boundCtrl=*/!old);
}

/// Reads the other row; each hex digit of `selects` names a lane in it.
static Value emitRowExchange(Selector &b, Value value, uint64_t selects) {
  return ROCDL::PermlaneX16Op::create(
      b, value.getType(), value, value, b.i32(llvm::Lo_32(selects)),
      b.i32(llvm::Hi_32(selects)), /*fi=*/false, /*boundControl=*/false);
}

static Value emitLane(Selector &b) {
  Value lane = b.intrinsic("llvm.amdgcn.mbcnt.lo", b.getI32Type(),
                           {b.i32(-1), b.i32(0)});
  if (b.chip.warpSize == 32)
    return lane;
  return b.intrinsic("llvm.amdgcn.mbcnt.hi", b.getI32Type(), {b.i32(-1), lane});
}

template <typename SwapOp>
static Value emitSwap(Selector &b, Value value, unsigned distance) {
  Type pairType = LLVM::LLVMStructType::getLiteral(
      b.getContext(), {value.getType(), value.getType()});
  // The first copy's upper lanes trade places with the second copy's lower.
  Value pair = SwapOp::create(b, pairType, value, value, /*fi=*/false,
                              /*boundControl=*/false);
  Value isUpper =
      b.compare(ICmpPredicate::ne,
                LLVM::AndOp::create(b, emitLane(b), b.i32(distance)), 0);
  Value first = LLVM::ExtractValueOp::create(b, pair, 0);
  return LLVM::SelectOp::create(b, isUpper, first,
                                LLVM::ExtractValueOp::create(b, pair, 1));
}

/// Null if only `ds_bpermute` can do it.
static Value emitFixedXor(Selector &b, Value value, unsigned mask) {
  if (mask < 4)
    return emitDpp(b, value, permuteQuad(mask));
  if (mask < 16 && b.chip.has(RowExchange))
    return emitDpp(b, value, RowXorMask + mask);
  if (mask == 7 || mask == 15)
    return emitDpp(b, value, mask == 7 ? RowHalfMirror : RowMirror);
  if (mask == 8)
    return emitDpp(b, value, RowRotateRight + 8);
  if (mask == 4) {
    // A bank is four lanes: the even ones read up, and the odd ones down.
    Value even = emitDpp(b, value, RowShiftLeft + 4, value, 0b0101);
    return emitDpp(b, value, RowShiftRight + 4, even, 0b1010);
  }
  if (mask < 32 && b.chip.has(RowExchange))
    return emitRowExchange(
        b, value, 0xFEDCBA9876543210 ^ (mask - 16) * 0x1111111111111111U);
  if (mask == 16 && b.chip.has(RowSwap))
    return emitSwap<ROCDL::Permlane16SwapOp>(b, value, mask);
  if (mask == 32 && b.chip.has(RowSwap))
    return emitSwap<ROCDL::Permlane32SwapOp>(b, value, mask);
  if (mask >= 32)
    return {};
  // In bit mode the pattern holds 5-bit masks to and, or and xor the lane with.
  return ROCDL::DsSwizzleOp::create(b, value.getType(), value,
                                    b.i32(mask << 10 | 0x1F));
}

static Value emitFixedShift(Selector &b, Value value, bool up,
                            unsigned distance, unsigned width) {
  if (distance == 0)
    return value;
  if (width == 16)
    return emitDpp(b, value, (up ? RowShiftRight : RowShiftLeft) + distance,
                   value);
  if (width == 64 && distance == 1 && b.chip.has(RowBroadcast))
    return emitDpp(b, value, up ? WaveShiftRight1 : WaveShiftLeft1, value);
  return {};
}

static Value emitSourceLane(Selector &b, ShuffleKind kind, Value offset,
                            unsigned width) {
  if (kind == ShuffleKind::Idx && width == b.chip.warpSize)
    return offset;
  Value lane = emitLane(b);
  if (kind == ShuffleKind::Xor)
    return LLVM::XOrOp::create(b, lane, offset);
  Value start =
      LLVM::AndOp::create(b, lane, b.i32(-static_cast<int64_t>(width)));
  if (kind == ShuffleKind::Idx)
    return LLVM::OrOp::create(b, start, offset);
  Value source = kind == ShuffleKind::Up
                     ? Value(LLVM::SubOp::create(b, lane, offset))
                     : Value(LLVM::AddOp::create(b, lane, offset));
  Value isInside = b.compare(ICmpPredicate::ult,
                             LLVM::SubOp::create(b, source, start), width);
  return LLVM::SelectOp::create(b, isInside, source, lane);
}

static Value selectShuffle(Selector &b, HwShuffleOp op,
                           HwShuffleOp::Adaptor in) {
  Value value = in.getValue();
  ShuffleKind kind = op.getKind();
  if (kind == ShuffleKind::Idx && op.getUniform() &&
      op.getWidth() == b.chip.warpSize)
    return ROCDL::ReadlaneOp::create(b, value.getType(), value, in.getOffset());
  APInt offset;
  if (kind != ShuffleKind::Idx &&
      matchPattern(op.getOffset(), m_ConstantInt(&offset))) {
    unsigned amount = offset.getZExtValue();
    if (Value moved = kind == ShuffleKind::Xor
                          ? emitFixedXor(b, value, amount)
                          : emitFixedShift(b, value, kind == ShuffleKind::Up,
                                           amount, op.getWidth()))
      return moved;
  }
  Value source = emitSourceLane(b, kind, in.getOffset(), op.getWidth());
  return ROCDL::DsBpermuteOp::create(
      b, value.getType(), LLVM::ShlOp::create(b, source, b.i32(2)), value);
}

static Value selectCarry(Selector &b, HwCarryOp op, HwCarryOp::Adaptor in) {
  if (b.chip.has(RowExchange))
    return emitRowExchange(b, in.getValue(), kLastOfRow);
  return emitDpp(b, in.getValue(),
                 op.getWidth() == 32 ? RowBroadcast15 : RowBroadcast31);
}

static Value selectEarlier(Selector &b, HwEarlierOp op,
                           HwEarlierOp::Adaptor in) {
  constexpr unsigned kOddRows = 0b1010, kUpperRows = 0b1100;
  auto read = [&](Value value, unsigned control, unsigned rows) {
    return emitDpp(b, value, control, in.getNeutral(), kAllBanks, rows);
  };
  if (op.getStep() < 16)
    return read(in.getValue(), RowShiftRight + op.getStep(), kAllRows);
  if (op.getStep() == 32)
    return read(in.getValue(), RowBroadcast31, kUpperRows);
  if (b.chip.has(RowBroadcast))
    return read(in.getValue(), RowBroadcast15, kOddRows);
  return read(emitRowExchange(b, in.getValue(), kLastOfRow), permuteQuad(0),
              kOddRows);
}

/// Several masks may be active at once, so each keeps to its own `lanes`.
static Value emitBallot(Selector &b, Value predicate, Value lanes) {
  Value bits = b.resize(
      ROCDL::BallotOp::create(b, b.getIntegerType(b.chip.warpSize), predicate),
      64);
  return lanes ? LLVM::AndOp::create(b, bits, lanes) : bits;
}

static Value selectBallot(Selector &b, BallotOp, BallotOp::Adaptor in) {
  return emitBallot(b, in.getPredicate(), in.getLanes());
}

static Value selectActiveMask(Selector &b, ActiveMaskOp,
                              ActiveMaskOp::Adaptor) {
  return emitBallot(b, b.constant(b.getI1Type(), 1), {});
}

static Value selectVote(Selector &b, VoteOp op, VoteOp::Adaptor in) {
  Value predicate = in.getPredicate();
  if (op.getKind() == VoteKind::Any)
    return b.compare(ICmpPredicate::ne, emitBallot(b, predicate, in.getLanes()),
                     0);
  Value opposite =
      LLVM::XOrOp::create(b, predicate, b.constant(b.getI1Type(), 1));
  Value all =
      b.compare(ICmpPredicate::eq, emitBallot(b, opposite, in.getLanes()), 0);
  if (op.getKind() == VoteKind::All)
    return all;
  return LLVM::OrOp::create(
      b, all,
      b.compare(ICmpPredicate::eq, emitBallot(b, predicate, in.getLanes()), 0));
}

static Value selectSyncWarp(Selector &b, SyncWarpOp, SyncWarpOp::Adaptor) {
  LLVM::FenceOp::create(b, LLVM::AtomicOrdering::release, "wavefront");
  b.intrinsic("llvm.amdgcn.wave.barrier", Type());
  LLVM::FenceOp::create(b, LLVM::AtomicOrdering::acquire, "wavefront");
  return {};
}

static Value selectBarrier(Selector &b, HwBarrierOp, HwBarrierOp::Adaptor) {
  auto fenceLDS = [&](LLVM::AtomicOrdering ordering) {
    LLVM::FenceOp::create(b, ordering, "workgroup")
        ->setDiscardableAttr(LLVM::LLVMDialect::getMmraAttrName(),
                             LLVM::MMRATagAttr::get(b.getContext(),
                                                    "amdgpu-synchronize-as",
                                                    "local"));
  };
  fenceLDS(LLVM::AtomicOrdering::release);
  ROCDL::SBarrierOp::create(b);
  fenceLDS(LLVM::AtomicOrdering::acquire);
  return {};
}

void tile::populateROCDLLanePatterns(const LLVMTypeConverter &converter,
                                     RewritePatternSet &patterns,
                                     const Chip &chip) {
  addSelections(converter, patterns, chip, selectShuffle, selectCarry,
                selectEarlier, selectBallot, selectActiveMask, selectVote,
                selectSyncWarp, selectBarrier);
}
