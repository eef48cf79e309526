//===- Lanes.cpp - Shuffles, votes and barriers in NVVM -------------------===//

#include "TileToNVVM/Patterns.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;
using namespace mlir::tile;

static Value getMembers(Selector &b, Value lanes) {
  return lanes ? b.resize(lanes, 32) : b.i32(-1);
}

static Value selectShuffle(Selector &b, HwShuffleOp op,
                           HwShuffleOp::Adaptor in) {
  constexpr NVVM::ShflKind kKinds[] = {NVVM::ShflKind::bfly, NVVM::ShflKind::up,
                                       NVVM::ShflKind::down,
                                       NVVM::ShflKind::idx};
  // The lane bits that pick the segment, and then the lane to stop at.
  unsigned clamp =
      (32 - op.getWidth()) << 8 | (op.getKind() == ShuffleKind::Up ? 0 : 31);
  return NVVM::ShflOp::create(b, b.getI32Type(), getMembers(b, in.getLanes()),
                              in.getValue(), in.getOffset(), b.i32(clamp),
                              kKinds[static_cast<unsigned>(op.getKind())],
                              /*return_value_and_is_valid=*/nullptr);
}

static Value selectRedux(Selector &b, HwReduxOp op, HwReduxOp::Adaptor in) {
  std::string name =
      ((op.getType().isF32() ? "f" : "") + stringifyKind(op.getKind())).str();
  std::optional<NVVM::ReduxKind> kind = NVVM::symbolizeReduxKind(name);
  return NVVM::ReduxOp::create(b, op.getType(), in.getValue(),
                               kind.value_or(NVVM::ReduxKind::ADD),
                               getMembers(b, in.getLanes()), /*abs=*/false,
                               /*nan=*/op.getNan() == NanPolicy::Propagate);
}

static Value selectVote(Selector &b, VoteOp op, VoteOp::Adaptor in) {
  constexpr NVVM::VoteSyncKind kKinds[] = {NVVM::VoteSyncKind::any,
                                           NVVM::VoteSyncKind::all,
                                           NVVM::VoteSyncKind::uni};
  return NVVM::VoteSyncOp::create(
      b, b.getI1Type(), getMembers(b, in.getLanes()), in.getPredicate(),
      kKinds[static_cast<unsigned>(op.getKind())]);
}

static Value selectBallot(Selector &b, BallotOp, BallotOp::Adaptor in) {
  Value members = getMembers(b, in.getLanes());
  Value bits =
      NVVM::VoteSyncOp::create(b, b.getI32Type(), members, in.getPredicate(),
                               NVVM::VoteSyncKind::ballot);
  // Lanes of another mask that run at the same time can show in the result.
  if (in.getLanes())
    bits = LLVM::AndOp::create(b, bits, members);
  return b.resize(bits, 64);
}

static Value selectActiveMask(Selector &b, ActiveMaskOp,
                              ActiveMaskOp::Adaptor) {
  return b.resize(b.intrinsic("llvm.nvvm.activemask", b.getI32Type()), 64);
}

static Value selectMatch(Selector &b, MatchOp op, MatchOp::Adaptor in) {
  Value members = getMembers(b, in.getLanes());
  if (op.getKind() == VoteKind::Any) {
    Value peers = NVVM::MatchSyncOp::create(
        b, b.getI32Type(), members, in.getValue(), NVVM::MatchSyncKind::any);
    return b.resize(
        in.getLanes() ? LLVM::AndOp::create(b, peers, members) : peers, 64);
  }
  Type pair = LLVM::LLVMStructType::getLiteral(b.getContext(),
                                               {b.getI32Type(), b.getI1Type()});
  Value both = NVVM::MatchSyncOp::create(b, pair, members, in.getValue(),
                                         NVVM::MatchSyncKind::all);
  return b.resize(LLVM::ExtractValueOp::create(b, both, 0), 64);
}

static Value emitVotingBarrier(Selector &b, NVVM::BarrierReduction reduction,
                               Value predicate) {
  return NVVM::BarrierOp::create(
             b, b.getI32Type(), /*barrierId=*/Value(),
             /*numberOfThreads=*/Value(),
             NVVM::BarrierReductionAttr::get(b.getContext(), reduction),
             b.resize(predicate, 32))
      .getRes();
}

static Value selectSyncCount(Selector &b, SyncCountOp,
                             SyncCountOp::Adaptor in) {
  return emitVotingBarrier(b, NVVM::BarrierReduction::POPC, in.getPredicate());
}

static Value selectSyncVote(Selector &b, SyncVoteOp op,
                            SyncVoteOp::Adaptor in) {
  auto reduction = op.getKind() == VoteKind::All ? NVVM::BarrierReduction::AND
                                                 : NVVM::BarrierReduction::OR;
  return b.resize(emitVotingBarrier(b, reduction, in.getPredicate()), 1);
}

static Value selectSyncWarp(Selector &b, SyncWarpOp, SyncWarpOp::Adaptor in) {
  NVVM::SyncWarpOp::create(b, getMembers(b, in.getLanes()));
  return {};
}

static Value selectBarrier(Selector &b, HwBarrierOp, HwBarrierOp::Adaptor) {
  NVVM::Barrier0Op::create(b);
  return {};
}

/// PTX has no such instruction, but ptxas keeps a profiler's trigger in place.
/// With an empty mask it triggers nothing.
static Value selectScheduleBarrier(Selector &b, HwScheduleBarrierOp,
                                   HwScheduleBarrierOp::Adaptor) {
  NVVM::PMEventOp::create(b, b.getI16IntegerAttr(0), /*eventId=*/nullptr);
  return {};
}

void tile::populateNVVMLanePatterns(const LLVMTypeConverter &converter,
                                    RewritePatternSet &patterns,
                                    const Chip &chip) {
  addSelections(converter, patterns, chip, selectShuffle, selectRedux,
                selectVote, selectBallot, selectActiveMask, selectMatch,
                selectSyncCount, selectSyncVote, selectSyncWarp, selectBarrier,
                selectScheduleBarrier);
}
