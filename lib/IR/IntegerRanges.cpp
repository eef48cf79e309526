//===- IntegerRanges.cpp - What integer results can be --------------------===//

#include "Interfaces.h"
#include "mlir/Interfaces/InferIntRangeInterface.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

/// The range of an op's first result, or nothing if it may be anything.
using MaybeRange = std::optional<ConstantIntRanges>;
using Operands = ArrayRef<ConstantIntRanges>;

static MaybeRange between(Value result, uint64_t least, uint64_t most) {
  unsigned width = ConstantIntRanges::getStorageBitwidth(result.getType());
  if (!llvm::isUIntN(width, most))
    return std::nullopt;
  return ConstantIntRanges::fromUnsigned(APInt(width, least),
                                         APInt(width, most));
}

/// For ops that give one of their first operand's values. A range holds in
/// every thread, so it does not matter whose.
static MaybeRange inferRange(Operation *, Operands operands) {
  return operands[0];
}

static MaybeRange pickOne(std::optional<Kind> kind, Operands operands) {
  bool picks = kind && isExtremum(*kind) && !takesMagnitudes(*kind);
  return picks ? MaybeRange(operands[0]) : std::nullopt;
}

static MaybeRange inferRange(GroupReduceOp op, Operands operands) {
  return pickOne(op.getKind(), operands);
}

static MaybeRange inferRange(GroupScanOp op, Operands operands) {
  return op.getExclusive() ? std::nullopt : pickOne(op.getKind(), operands);
}

static MaybeRange inferRange(IotaOp op, Operands) {
  return between(op, 0, op.getType().getDimSize(op.getAxis()) - 1);
}

static MaybeRange inferRange(SyncCountOp op, Operands) {
  constexpr uint64_t kMostThreads = 1024;
  return between(op, 0, kMostThreads);
}

static MaybeRange inferRange(ActiveMaskOp op, Operands) {
  return between(op, 1, UINT64_MAX);
}

/// The result names only lanes of the mask, which is the last operand.
template <typename Op>
static MaybeRange someLanes(Op op, uint64_t least, Operands operands) {
  uint64_t most =
      op.getLanes() ? operands.back().umax().getZExtValue() : UINT64_MAX;
  return between(op, std::min(least, most), most);
}

static MaybeRange inferRange(BallotOp op, Operands operands) {
  return someLanes(op, 0, operands);
}

static MaybeRange inferRange(MatchOp op, Operands operands) {
  return someLanes(op, op.getKind() == VoteKind::Any ? 1 : 0, operands);
}

static bool hasRange(Value value) {
  return getElementTypeOrSelf(value).isIntOrIndex();
}

namespace {
template <typename Op>
struct Ranges : InferIntRangeInterface::FallbackModel<Ranges<Op>> {
  void inferResultRanges(Operation *op, Operands operands,
                         SetIntRangeFn setRange) const {
    for (OpResult result : op->getResults()) {
      if (!hasRange(result))
        continue;
      MaybeRange range = result.getResultNumber() == 0
                             ? inferRange(cast<Op>(op), operands)
                             : std::nullopt;
      setRange(result,
               range.value_or(ConstantIntRanges::maxRange(
                   ConstantIntRanges::getStorageBitwidth(result.getType()))));
    }
  }

  void inferResultRangesFromOptional(Operation *op,
                                     ArrayRef<IntegerValueRange> operands,
                                     SetIntLatticeFn setRange) const {
    SmallVector<ConstantIntRanges> known;
    for (auto [value, range] : llvm::zip_equal(op->getOperands(), operands)) {
      // The analysis comes back once it has reached the operand.
      if (range.isUninitialized() && hasRange(value))
        return;
      known.push_back(range.isUninitialized() ? ConstantIntRanges::maxRange(1)
                                              : range.getValue());
    }
    for (Value result : op->getResults())
      if (!hasRange(result))
        setRange(result, IntegerValueRange::getMaxRange(result));
    inferResultRanges(op, known,
                      [&](Value result, const ConstantIntRanges &range) {
                        setRange(result, IntegerValueRange(range));
                      });
  }
};
} // namespace

template <typename... Ops>
static void attach(MLIRContext &context) {
  (Ops::template attachInterface<Ranges<Ops>>(context), ...);
}

void tile::attachIntegerRanges(MLIRContext &context) {
  attach<ActiveMaskOp, BallotOp, BroadcastOp, ConvertLayoutOp, FromFragmentOp,
         GroupReduceOp, GroupScanOp, IotaOp, MatchOp, ShuffleOp, SyncCountOp>(
      context);
}
