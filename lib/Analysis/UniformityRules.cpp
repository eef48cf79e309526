//===- UniformityRules.cpp - The uniformity of each op's results ----------===//

#include "UniformityRules.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/IR/TileOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
class Rules {
public:
  Rules(const UniformityAnalysis &analysis,
        const UniformityAnalysis::BlockShape &shape, Uniformity operands)
      : analysis(analysis), shape(shape), operands(operands),
        isOneWarp(shape.threads && *shape.threads <= shape.minWarpSize),
        warpsAreFull(shape.threads && *shape.threads % shape.maxWarpSize == 0),
        perWarp(isOneWarp ? Uniformity::Block : Uniformity::Warp),
        perThread(shape.threads == 1 ? Uniformity::Block : Uniformity::Thread) {
  }

  Uniformity infer(OpResult result) const;

private:
  Uniformity ofThreadId(gpu::Dimension dimension) const;
  Uniformity ofVote(Value voted, Value lanes) const;
  Uniformity ofLaneMask(Value voted, Value lanes) const;
  Uniformity ofGroup(Level over, std::optional<int64_t> size,
                     int64_t stride) const;
  Uniformity ofExchange(Uniformity moved, bool canUnite) const;
  Uniformity ofShuffle(ShuffleOp op) const;
  Uniformity ofVendorOp(StringRef name) const;
  Uniformity ofOtherOp(Operation *op) const;

  /// For an op that varies with its operands, and perhaps with more.
  Uniformity unproved() const {
    return std::max(operands, Uniformity::Unknown);
  }

  const UniformityAnalysis &analysis;
  const UniformityAnalysis::BlockShape &shape;
  Uniformity operands;
  bool isOneWarp, warpsAreFull;
  /// The levels of what each warp, and each thread, has its own of.
  Uniformity perWarp, perThread;
};
} // namespace

Uniformity Rules::ofThreadId(gpu::Dimension dimension) const {
  bool isAlwaysZero = !shape.extents.empty() &&
                      shape.extents[static_cast<unsigned>(dimension)] == 1;
  return isAlwaysZero ? Uniformity::Grid : Uniformity::Thread;
}

Uniformity Rules::ofVote(Value voted, Value lanes) const {
  Uniformity level = std::min(analysis.get(voted), perWarp);
  return lanes ? std::max(level, analysis.get(lanes)) : level;
}

/// A mask also shows which lanes exist, and a last warp may have fewer.
Uniformity Rules::ofLaneMask(Value voted, Value lanes) const {
  Uniformity level = ofVote(voted, lanes);
  return warpsAreFull ? level : std::max(level, perWarp);
}

Uniformity Rules::ofGroup(Level over, std::optional<int64_t> size,
                          int64_t stride) const {
  int64_t ranks = shape.threads.value_or(INT64_MAX);
  if (over == Level::Warp)
    ranks = std::min(ranks, shape.maxWarpSize);
  bool takesAll = stride == 1 && size.value_or(ranks) >= ranks;
  if (takesAll && over != Level::Warp)
    return std::min(operands, Uniformity::Block);
  bool takesWholeWarps =
      stride == 1 && (takesAll || *size % shape.maxWarpSize == 0);
  Uniformity perGroup = takesWholeWarps ? perWarp : perThread;
  // Equal terms have equal sums only in groups of equal size.
  int64_t span = takesAll ? 1 : size.value_or(1) * stride;
  bool haveOneSize = over == Level::Warp
                         ? warpsAreFull && shape.minWarpSize % span == 0
                         : shape.threads && *shape.threads % span == 0;
  return haveOneSize ? std::min(operands, perGroup) : perGroup;
}

/// For an op that moves values between lanes. `canUnite` says that it may leave
/// all lanes with one value, alone or as a step of a butterfly. That is never a
/// proof, since a lane that reads an absent one keeps its own value.
Uniformity Rules::ofExchange(Uniformity moved, bool canUnite) const {
  return std::max(canUnite ? std::min(moved, perWarp) : moved,
                  Uniformity::Unknown);
}

Uniformity Rules::ofShuffle(ShuffleOp op) const {
  int64_t lanes =
      std::min(shape.threads.value_or(INT64_MAX), shape.maxWarpSize);
  bool readsOneLane =
      op.getKind() == ShuffleKind::Idx &&
      analysis.get(op.getOffset()) < Uniformity::Thread &&
      static_cast<int64_t>(op.getWidth().value_or(lanes)) >= lanes;
  return ofExchange(analysis.get(op.getValue()),
                    readsOneLane || op.getKind() == ShuffleKind::Xor);
}

/// These go by name, so that the analysis links no vendor's dialect.
Uniformity Rules::ofVendorOp(StringRef name) const {
  if (name.consume_front("nvvm.read.ptx.sreg.tid.") ||
      name.consume_front("rocdl.workitem.id."))
    return ofThreadId(*gpu::symbolizeDimension(name));
  auto startsWithAny = [&](std::initializer_list<StringRef> prefixes) {
    return llvm::any_of(
        prefixes, [&](StringRef prefix) { return name.starts_with(prefix); });
  };
  if (startsWithAny({"nvvm.read.ptx.sreg.lane", "nvvm.elect", "rocdl.mbcnt",
                     "rocdl.raw.buffer.atomic", "rocdl.raw.ptr.buffer.atomic",
                     "amdgpu.raw_buffer_atomic"}))
    return perThread;
  if (startsWithAny({"nvvm.read.ptx.sreg.warpid", "rocdl.wave.id"}))
    return perWarp;
  if (name.starts_with("nvvm.barrier"))
    return Uniformity::Unknown;
  return ofExchange(
      operands,
      startsWithAny({"nvvm.match", "nvvm.redux", "nvvm.shfl", "nvvm.vote",
                     "rocdl.ballot", "rocdl.ds_", "rocdl.permlane",
                     "rocdl.read", "rocdl.update.dpp", "amdgpu.dpp",
                     "amdgpu.permlane", "amdgpu.swizzle"}));
}

Uniformity Rules::ofOtherOp(Operation *op) const {
  StringRef dialect = op->getName().getDialectNamespace();
  // Being pure is not enough: `gpu.thread_id` is.
  if (llvm::is_contained(
          {"arith", "affine", "index", "math", "memref", "tile", "vector"},
          dialect))
    return isMemoryEffectFree(op) ? operands : unproved();
  if (llvm::is_contained({"amdgpu", "nvvm", "rocdl"}, dialect))
    return ofVendorOp(op->getName().getStringRef());
  return unproved();
}

Uniformity Rules::infer(OpResult result) const {
  Operation *owner = result.getOwner();
  if (auto split = dyn_cast<ToFragmentOp>(owner))
    return getLayout(split.getTile().getType()).getNumThreads() > 1
               ? perThread
               : Uniformity::Block;
  if (isTileLevel(owner))
    return Uniformity::Block;
  return llvm::TypeSwitch<Operation *, Uniformity>(owner)
      .Case<gpu::BlockDimOp, gpu::GridDimOp, gpu::ClusterDimOp,
            gpu::ClusterDimBlocksOp, gpu::SubgroupSizeOp, gpu::NumSubgroupsOp,
            HwAllocOp>([](Operation *) { return Uniformity::Grid; })
      .Case<gpu::BlockIdOp, gpu::ClusterIdOp, gpu::ClusterBlockIdOp>(
          [](Operation *) { return Uniformity::Block; })
      .Case([&](gpu::SubgroupIdOp) { return perWarp; })
      .Case([&](gpu::ThreadIdOp id) { return ofThreadId(id.getDimension()); })
      .Case([&](gpu::GlobalIdOp id) {
        return std::max(ofThreadId(id.getDimension()), Uniformity::Block);
      })
      .Case<gpu::LaneIdOp, ElectOp, AtomicRMWOp, AtomicCASOp,
            memref::AtomicRMWOp, memref::GenericAtomicRMWOp, LLVM::AtomicRMWOp,
            LLVM::AtomicCmpXchgOp>([&](Operation *) { return perThread; })
      .Case([&](MultiAccessOp op) {
        return op.getValues().empty() ? unproved() : perThread;
      })
      .Case<SyncCountOp, SyncVoteOp, gpu::AllReduceOp>(
          [&](Operation *) { return std::min(operands, Uniformity::Block); })
      .Case([&](VoteOp op) { return ofVote(op.getPredicate(), op.getLanes()); })
      .Case([&](BallotOp op) {
        return ofLaneMask(op.getPredicate(), op.getLanes());
      })
      .Case([&](MatchOp op) {
        Uniformity level = ofLaneMask(op.getValue(), op.getLanes());
        return op.getKind() == VoteKind::Any ? std::max(level, operands)
                                             : level;
      })
      .Case([&](ActiveMaskOp) {
        return warpsAreFull || isOneWarp ? Uniformity::Unknown : perWarp;
      })
      .Case([&](GroupReduceOp op) {
        return ofGroup(*op.getOver(), op.getSize(), op.getStride().value_or(1));
      })
      .Case([&](GroupScanOp op) {
        bool isTotal = result.getResultNumber() >= op.getValues().size();
        return isTotal ? ofGroup(*op.getOver(), op.getSize(),
                                 op.getStride().value_or(1))
                       : perThread;
      })
      .Case([&](gpu::SubgroupReduceOp op) {
        return ofGroup(Level::Warp, op.getClusterSize(), op.getClusterStride());
      })
      .Case([&](memref::DimOp op) {
        return cast<ShapedType>(op.getSource().getType()).hasStaticShape()
                   ? analysis.get(op.getIndex())
                   : operands;
      })
      .Case([&](ShuffleOp op) { return ofShuffle(op); })
      .Case<gpu::ShuffleOp, gpu::SubgroupBroadcastOp>(
          [&](Operation *) { return ofExchange(operands, /*canUnite=*/true); })
      .Default([&](Operation *op) { return ofOtherOp(op); });
}

Uniformity tile::inferUniformity(OpResult result, Uniformity operands,
                                 const UniformityAnalysis &analysis,
                                 const UniformityAnalysis::BlockShape &shape) {
  return Rules(analysis, shape, operands).infer(result);
}
