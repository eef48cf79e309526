//===- FlattenControlFlow.cpp - scf to cf in linear time ------------------===//

#include "KernelsToLLVM/HostAttributes.h"
#include "KernelsToLLVM/Refusals.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Rewrite/PatternApplicator.h"
#include "tile/Conversion/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEFLATTENCONTROLFLOW
#include "tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;

namespace {
struct FlattenControlFlow
    : tile::impl::TileFlattenControlFlowBase<FlattenControlFlow> {
  void runOnOperation() override {
    if (failed(tile::verifyNoMappedLoops(getOperation())))
      return signalPassFailure();
    RewritePatternSet patterns(&getContext());
    populateSCFToControlFlowConversionPatterns(patterns);
    FrozenRewritePatternSet frozen(std::move(patterns));
    PatternApplicator applicator(frozen);
    applicator.applyDefaultCostModel();
    PatternRewriter rewriter(&getContext());
    tile::LoopAnnotationKeeper annotations;
    rewriter.setListener(&annotations);

    // A parallel loop first becomes other loops, so it takes more rounds.
    for (bool isChanged = true; isChanged;) {
      SmallVector<Operation *> ops;
      getOperation()->walk<WalkOrder::PreOrder, ReverseIterator>(
          [&](Operation *op) {
            if (isa<scf::ForallOp, scf::ParallelOp>(op)) {
              ops.push_back(op);
              return WalkResult::skip();
            }
            if (isa<scf::ExecuteRegionOp, scf::ForOp, scf::IfOp,
                    scf::IndexSwitchOp, scf::WhileOp>(op))
              ops.push_back(op);
            return WalkResult::advance();
          });
      isChanged = false;
      for (Operation *op : ops) {
        annotations.setRewrittenOp(op);
        isChanged |= succeeded(applicator.matchAndRewrite(op, rewriter));
      }
    }
  }
};
} // namespace
