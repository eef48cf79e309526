//===- ExpandUpstreamOps.cpp - Ops with no direct lowering to LLVM --------===//

#include "KernelsToLLVM/HostAttributes.h"
#include "KernelsToLLVM/Printf.h"
#include "KernelsToLLVM/Refusals.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Conversion/Passes.h"
#include "tile/IR/Walks.h"
#include "tile/Target/ModuleTargets.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEEXPANDUPSTREAMOPS
#include "tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Upstream lowers these for one vendor at most.
static void expandWarpQuery(Operation *op, const Chip &chip) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value value = arith::ConstantIndexOp::create(b, chip.warpSize);
  if (isa<gpu::NumSubgroupsOp>(op)) {
    Value threads = arith::ConstantIndexOp::create(b, 1);
    for (auto dimension :
         {gpu::Dimension::x, gpu::Dimension::y, gpu::Dimension::z})
      threads = arith::MulIOp::create(b, threads,
                                      gpu::BlockDimOp::create(b, dimension));
    value = arith::CeilDivUIOp::create(b, threads, value);
  }
  op->replaceAllUsesWith(ValueRange(value));
  op->erase();
}

/// Upstream calls a host's library for some layouts, and copies the rest by
/// bytes.
static LogicalResult expandCopy(memref::CopyOp op, PatternRewriter &rewriter) {
  Value source = op.getSource();
  if (!isa<MemRefType>(source.getType()) ||
      !isa<MemRefType>(op.getTarget().getType()))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<Value> sizes = getValueOrCreateConstantIndexOp(
      b, op.getLoc(), memref::getMixedSizes(b, op.getLoc(), source));
  SmallVector<Value> zeros(sizes.size(), arith::ConstantIndexOp::create(b, 0));
  SmallVector<Value> ones(sizes.size(), arith::ConstantIndexOp::create(b, 1));
  scf::buildLoopNest(
      b, op.getLoc(), zeros, sizes, ones,
      [&](OpBuilder &inner, Location loc, ValueRange at) {
        Value element = memref::LoadOp::create(inner, loc, source, at);
        memref::StoreOp::create(inner, loc, element, op.getTarget(), at);
      });
  rewriter.eraseOp(op);
  return success();
}

/// LLVM keeps a buffer in registers only if it is allocated on entry, and would
/// grow the stack in each round of a loop.
static void hoistToEntry(memref::AllocaOp alloca) {
  auto function = alloca->getParentOfType<FunctionOpInterface>();
  Operation *op = alloca;
  while (isa<scf::IfOp>(op->getParentOp()))
    op = op->getParentOp();
  // Elsewhere, the buffers of two rounds may be live at once.
  if (function && alloca->getNumOperands() == 0 &&
      alloca->getParentOp() != function && op->getBlock()->isEntryBlock() &&
      op->getParentOp()->hasTrait<OpTrait::AutomaticAllocationScope>())
    alloca->moveBefore(&function.front().front());
}

/// A scope holds one block only, so control flow cannot be lowered inside it.
static void inlineIfUnneeded(memref::AllocaScopeOp scope) {
  if (anyOpOf(scope, llvm::IsaPred<memref::AllocaOp>))
    return;
  IRRewriter rewriter(scope);
  Operation *end = scope.getBody()->getTerminator();
  rewriter.inlineBlockBefore(scope.getBody(), scope);
  rewriter.replaceOp(scope, end->getOperands());
  rewriter.eraseOp(end);
}

/// Whether `memref` is all of one buffer, the same each time that it is used.
static bool isWholeFixedBuffer(const Provenance &memref) {
  return memref.roots.size() == 1 &&
         classifyRoot(memref.roots[0]) != RootKind::Opaque &&
         llvm::none_of(memref.ancestors, [](Value value) {
           return isa_and_present<memref::ReinterpretCastOp, memref::SubViewOp,
                                  memref::ViewOp>(value.getDefiningOp());
         });
}

/// Upstream tells LLVM that the buffers under the operands are separate. The op
/// promises less: it may be about parts of buffers, or hold for one iteration.
static bool promisesSeparateBuffers(memref::DistinctObjectsOp op,
                                    const CallSites &calls) {
  SmallVector<Value> roots;
  for (Value operand : op.getOperands()) {
    Provenance provenance(operand, &calls);
    if (!isWholeFixedBuffer(provenance) || llvm::any_of(roots, [&](Value root) {
          return isSameRoot(root, provenance.roots[0]);
        }))
      return false;
    roots.push_back(provenance.roots[0]);
  }
  return true;
}

static void dropOverstatedPromises(Operation *root) {
  std::optional<CallSites> calls;
  root->walk([&](memref::DistinctObjectsOp op) {
    if (!calls)
      calls.emplace(root);
    if (promisesSeparateBuffers(op, *calls))
      return;
    op->replaceAllUsesWith(op.getOperands());
    op.erase();
  });
}

/// LLVM loads and stores one row at a time, which transfers are lowered to.
static LogicalResult loadRows(vector::LoadOp op, PatternRewriter &rewriter) {
  VectorType type = op.getVectorType();
  if (type.getRank() < 2 ||
      isa<VectorType>(op.getMemRefType().getElementType()))
    return failure();
  rewriter.replaceOpWithNewOp<vector::TransferReadOp>(
      op, type, op.getBase(), op.getIndices(), /*padding=*/std::nullopt,
      SmallVector<bool>(type.getRank(), true));
  return success();
}

static LogicalResult storeRows(vector::StoreOp op, PatternRewriter &rewriter) {
  int64_t rank = op.getVectorType().getRank();
  if (rank < 2 || isa<VectorType>(op.getMemRefType().getElementType()))
    return failure();
  rewriter.replaceOpWithNewOp<vector::TransferWriteOp>(
      op, op.getValueToStore(), op.getBase(), op.getIndices(),
      SmallVector<bool>(rank, true));
  return success();
}

static void populateVectorPatterns(RewritePatternSet &patterns) {
  patterns.add(loadRows).add(storeRows);
  populateVectorToSCFConversionPatterns(
      patterns, VectorTransferToSCFOptions().enableFullUnroll());
  vector::populateVectorBitCastLoweringPatterns(patterns);
  vector::populateVectorBroadcastLoweringPatterns(patterns);
  vector::populateVectorContractLoweringPatterns(
      patterns, vector::VectorContractLowering::Dot);
  vector::populateVectorFromElementsUnrollPatterns(patterns);
  vector::populateVectorGatherLoweringPatterns(patterns);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns);
  vector::populateVectorInterleaveLoweringPatterns(patterns);
  vector::populateVectorMaskMaterializationPatterns(
      patterns,
      /*force32BitVectorIndices=*/false);
  vector::populateVectorMaskOpLoweringPatterns(patterns);
  vector::populateVectorMultiReductionLoweringPatterns(
      patterns, vector::VectorMultiReductionLowering::InnerParallel);
  vector::populateVectorRankReducingFMAPattern(patterns);
  vector::populateVectorScanLoweringPatterns(patterns);
  vector::populateVectorStepLoweringPatterns(patterns);
  vector::populateVectorTransferPermutationMapLoweringPatterns(patterns);
  vector::populateVectorShapeCastLoweringPatterns(patterns);
  vector::populateVectorToElementsUnrollPatterns(patterns);
  vector::populateVectorTransferLoweringPatterns(patterns,
                                                 /*maxTransferRank=*/1);
  vector::populateVectorTransposeLoweringPatterns(
      patterns, vector::VectorTransposeLowering::EltWise);
}

static void populateOtherPatterns(RewritePatternSet &patterns) {
  patterns.add(expandCopy);
  affine::populateAffineExpandIndexOpsPatterns(patterns);
  memref::populateExpandStridedMetadataPatterns(patterns);
  populateAffineToStdConversionPatterns(patterns);
  populateAffineToVectorConversionPatterns(patterns);
  populateGpuGlobalIdPatterns(patterns);
  populateGpuSubgroupIdPatterns(patterns);
}

/// Most of a kernel's ops need nothing, and leaving them off the greedy
/// driver's work list saves most of its time.
static bool mayNeedExpansion(Operation *op) {
  if (isa<vector::ExtractOp, vector::InsertOp, vector::FromElementsOp,
          vector::BroadcastOp, vector::BitCastOp, vector::ShuffleOp>(op))
    return llvm::any_of(
        llvm::concat<Value>(op->getOperands(), op->getResults()),
        [](Value value) {
          auto vector = dyn_cast<VectorType>(value.getType());
          return vector && vector.getRank() != 1;
        });
  if (isa<memref::LoadOp, memref::StoreOp, memref::DimOp, memref::AllocaOp,
          memref::GlobalOp, memref::GetGlobalOp>(op))
    return false;
  return isa<gpu::GlobalIdOp, gpu::SubgroupIdOp>(op) ||
         isa_and_nonnull<affine::AffineDialect, memref::MemRefDialect,
                         vector::VectorDialect>(op->getDialect());
}

static bool isMask(Operation *op) { return isa<vector::MaskOp>(op); }

/// Never merges blocks, as the driver for whole regions would. What does not
/// converge is reported when it cannot be lowered.
static void expandOps(Operation *root, bool (*isWanted)(Operation *),
                      void (*populate)(RewritePatternSet &)) {
  constexpr int kMaxRounds = 16;
  std::optional<FrozenRewritePatternSet> frozen;
  LoopAnnotationKeeper annotations;
  // The driver misses the ops that a pattern builds inside a new region.
  bool isChanged = true;
  for (int round = 0; isChanged && round < kMaxRounds; ++round) {
    SmallVector<Operation *> pending;
    root->walk([&](Operation *op) {
      if (isWanted(op))
        pending.push_back(op);
    });
    if (pending.empty())
      return;
    if (!frozen) {
      RewritePatternSet patterns(root->getContext());
      populate(patterns);
      frozen.emplace(std::move(patterns));
    }
    (void)applyOpPatternsGreedily(
        pending, *frozen,
        GreedyRewriteConfig()
            .setListener(&annotations)
            .setStrictness(GreedyRewriteStrictness::ExistingAndNewOps),
        &isChanged);
  }
}

namespace {
struct ExpandUpstreamOps
    : tile::impl::TileExpandUpstreamOpsBase<ExpandUpstreamOps> {
  using Base::Base;

  void runOnOperation() override {
    Operation *root = getOperation();
    const Chip *target = resolveChip(root, chip);
    if (!target || failed(verifyUpstreamOps(root, *target)))
      return signalPassFailure();
    dropOverstatedPromises(root);
    expandOps(root, isMask, [](RewritePatternSet &patterns) {
      vector::populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
    });
    expandOps(root, mayNeedExpansion, [](RewritePatternSet &patterns) {
      populateOtherPatterns(patterns);
      populateVectorPatterns(patterns);
    });
    root->walk([&](Operation *op) {
      if (isa<gpu::SubgroupSizeOp, gpu::NumSubgroupsOp>(op))
        expandWarpQuery(op, *target);
      else if (auto alloca = dyn_cast<memref::AllocaOp>(op))
        hoistToEntry(alloca);
      else if (auto scope = dyn_cast<memref::AllocaScopeOp>(op))
        inlineIfUnneeded(scope);
      else if (auto print = dyn_cast<gpu::PrintfOp>(op);
               print && failed(promoteArguments(print)))
        signalPassFailure();
    });
  }
};
} // namespace
