//===- OnChip.cpp - Which tile ops are instructions of a chip -------------===//

#include "TileCommon/Common.h"
#include "mlir/IR/Matchers.h"
#include "tile/Target/Atomics.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

static bool isIntegerOf(Type type, ArrayRef<unsigned> widths) {
  return type.isSignlessInteger() &&
         llvm::is_contained(widths, type.getIntOrFloatBitWidth());
}

template <typename Op>
static bool hasScope(Op op, const Chip &chip) {
  return op.getScope() != Scope::Cluster || chip.has(Clusters);
}

template <typename Op>
static bool canAccess(Op op, const Chip &chip) {
  return hasScope(op, chip) && getStatedSpace(op.getAddress().getType());
}

/// `senseless` is the one-way order that points the wrong way for the op.
template <typename Op>
static bool hasTransfer(Op op, Order senseless, const Chip &chip) {
  Type type = op.getValue().getType();
  auto isVector = [&](int64_t length, unsigned width) {
    return chip.has(VectorLoads) &&
           type == VectorType::get(length,
                                   IntegerType::get(op.getContext(), width));
  };
  return canAccess(op, chip) && op.getOrder() != senseless &&
         op.getOrder() != Order::AcqRel &&
         (isIntegerOf(type, {8, 16, 32, 64}) || isVector(2, 32) ||
          isVector(4, 32) || isVector(2, 64));
}

static bool hasCompareAndSwap(HwCASOp op, const Chip &chip) {
  unsigned width = op.getType().getWidth();
  return canAccess(op, chip) && (width == 32 || width == 64 ||
                                 (width == 16 && chip.has(CompareAndSwap16)) ||
                                 (width == 128 && chip.has(CompareAndSwap128)));
}

static bool hasUpdate(HwRMWOp op, const Chip &chip) {
  Type type = op.getType();
  if (auto vector = dyn_cast<VectorType>(type)) {
    if (vector.getRank() != 1 || vector.isScalable() ||
        vector.getNumElements() == 1)
      return false;
    type = vector.getElementType();
  }
  return canAccess(op, chip) &&
         (type.isSignlessInteger() ||
          isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(type)) &&
         getAtomicSupport(chip, {op.getKind(), std::nullopt, op.getType(),
                                 *getStatedSpace(op.getAddress().getType()),
                                 op.getScope(), op.getCoarseGrained()}) !=
             AtomicSupport::None;
}

static bool hasRedux(HwReduxOp op, const Chip &chip) {
  Kind kind = op.getKind();
  if (op.getType().isF32())
    return chip.has(FloatRedux) && (kind == Kind::Min || kind == Kind::Max);
  return chip.has(IntegerRedux) && kind != Kind::AbsMax && !op.getNan() &&
         (kind == Kind::Add || isBitwise(kind) || isExtremum(kind));
}

static bool hasShuffle(HwShuffleOp op, const Chip &chip) {
  APInt offset;
  return llvm::isPowerOf2_32(op.getWidth()) && op.getWidth() <= chip.warpSize &&
         (!matchPattern(op.getOffset(), m_ConstantInt(&offset)) ||
          offset.ult(op.getWidth()));
}

static bool hasMatrixInstruction(HwMmaOp op, const Chip &chip) {
  auto has = [&](Feature feature, size_t lhs, size_t rhs) {
    return chip.has(feature) && op.getLhs().size() == lhs &&
           op.getRhs().size() == rhs;
  };
  return llvm::all_equal(op->getOperands().drop_front().getTypes()) &&
         (has(Mfma, 2, 2) || has(MmaSync16, 4, 2) ||
          (has(MmaSync8, 2, 1) &&
           getElementTypeOrSelf(op.getLhs()[0]).isF16()));
}

bool tile::isOnChip(Operation *op, const Chip &chip) {
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case([&](FenceOp op) { return hasScope(op, chip); })
      .Case([&](HwLoadOp op) { return hasTransfer(op, Order::Release, chip); })
      .Case([&](HwStoreOp op) { return hasTransfer(op, Order::Acquire, chip); })
      .Case<HwNontemporalLoadOp, HwNontemporalStoreOp>([&](auto op) {
        auto vector = dyn_cast<VectorType>(op.getValue().getType());
        return getStatedSpace(op.getAddress().getType()) &&
               (!vector || vector.getRank() == 1);
      })
      .Case([&](HwCASOp op) { return hasCompareAndSwap(op, chip); })
      .Case([&](HwRMWOp op) { return hasUpdate(op, chip); })
      .Case([&](HwReduxOp op) { return hasRedux(op, chip); })
      .Case([&](HwShuffleOp op) { return hasShuffle(op, chip); })
      .Case([&](HwMmaOp op) { return hasMatrixInstruction(op, chip); })
      .Case([&](HwWarpgroupMmaOp op) {
        return chip.has(WarpgroupMma) &&
               getStatedSpace(op.getLhs().getType()) == Space::Workgroup;
      })
      .Case([&](HwScheduleBarrierOp) { return chip.vendor == Vendor::NVIDIA; })
      .Case([&](HwFactorFenceOp) { return chip.has(WarpgroupMma); })
      .Case([&](HwLoadMatricesOp op) {
        return chip.has(MmaSync8) &&
               getStatedSpace(op.getAddress().getType()) == Space::Workgroup;
      })
      .Case([&](HwCarryOp op) {
        return chip.has(RowShuffles) &&
               (op.getWidth() == 32 || op.getWidth() == chip.warpSize);
      })
      .Case([&](HwEarlierOp op) {
        return chip.has(RowShuffles) && llvm::isPowerOf2_32(op.getStep()) &&
               op.getStep() < chip.warpSize;
      })
      .Case([&](MatchOp op) {
        return chip.has(Match) &&
               isIntegerOf(op.getValue().getType(), {32, 64});
      })
      .Case([](HwFloatToIntOp op) { return op.getType().getWidth() <= 64; })
      .Case<SyncCountOp, SyncVoteOp>(
          [&](Operation *) { return chip.has(VotingBarrier); })
      .Case<PeerOp, SyncClusterOp, HwClusterArriveOp, HwClusterWaitOp,
            HwMailboxOpenOp, HwMailboxSendOp, HwMailboxPollOp>(
          [&](Operation *) { return chip.has(Clusters); })
      .Case<MaximumNumOp, MinimumNumOp>(
          [](Operation *op) { return !isTileLevel(op); })
      .Default(isa<HwAddressOp, HwBarrierOp, VoteOp, BallotOp, ActiveMaskOp,
                   SyncWarpOp>(op));
}
