//===- ExpandUpstreamOps.cpp - Ops with no direct lowering to LLVM --------===//

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/VectorToSCF/VectorToSCF.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Transforms/Transforms.h"
#include "mlir/Dialect/GPU/Transforms/Passes.h"
#include "mlir/Dialect/Index/IR/IndexDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "tile/Conversion/Passes.h"
#include "tile/Target/Chip.h"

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

static void populateVectorPatterns(RewritePatternSet &patterns) {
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
  vector::populateVectorShapeCastLoweringPatterns(patterns);
  vector::populateVectorToElementsUnrollPatterns(patterns);
  vector::populateVectorTransferLoweringPatterns(patterns,
                                                 /*maxTransferRank=*/1);
  vector::populateVectorTransposeLoweringPatterns(
      patterns, vector::VectorTransposeLowering::EltWise);
}

/// Most of a kernel's ops need nothing, and leaving them off the greedy
/// driver's work list saves most of its time.
static bool mayNeedExpansion(Operation *op) {
  if (isa<memref::LoadOp, memref::StoreOp, memref::DimOp, vector::ExtractOp,
          vector::InsertOp, gpu::ThreadIdOp, gpu::BlockIdOp, gpu::BarrierOp>(
          op) ||
      isa<SymbolOpInterface>(op))
    return false;
  if (isa<vector::FromElementsOp, vector::BroadcastOp>(op))
    return cast<VectorType>(op->getResultTypes()[0]).getRank() != 1;
  return isa_and_nonnull<affine::AffineDialect, gpu::GPUDialect,
                         memref::MemRefDialect, vector::VectorDialect>(
      op->getDialect());
}

namespace {
struct ExpandUpstreamOps
    : tile::impl::TileExpandUpstreamOpsBase<ExpandUpstreamOps> {
  using Base::Base;

  void runOnOperation() override {
    const Chip *target = findChip(chip, getOperation()->getLoc());
    if (!target)
      return signalPassFailure();
    SmallVector<Operation *> pending;
    getOperation()->walk([&](Operation *op) {
      if (mayNeedExpansion(op))
        pending.push_back(op);
    });
    if (!pending.empty()) {
      RewritePatternSet patterns(&getContext());
      affine::populateAffineExpandIndexOpsPatterns(patterns);
      memref::populateExpandStridedMetadataPatterns(patterns);
      populateAffineToStdConversionPatterns(patterns);
      populateAffineToVectorConversionPatterns(patterns);
      populateGpuGlobalIdPatterns(patterns);
      populateGpuSubgroupIdPatterns(patterns);
      populateVectorPatterns(patterns);
      // What does not converge is reported when it cannot be lowered.
      (void)applyOpPatternsGreedily(
          pending, std::move(patterns),
          GreedyRewriteConfig().setStrictness(
              GreedyRewriteStrictness::ExistingAndNewOps));
    }
    getOperation()->walk([&](Operation *op) {
      if (isa<gpu::SubgroupSizeOp, gpu::NumSubgroupsOp>(op))
        expandWarpQuery(op, *target);
    });
  }
};
} // namespace
