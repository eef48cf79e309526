//===- CheckInput.cpp - What the pipeline must not pass over --------------===//

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "tile/Conversion/Passes.h"
#include "tile/IR/Nesting.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILECHECKINPUT
#include "tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Each dimension of a parallel loop becomes a loop inside the last.
static LogicalResult verifyLoopRanks(Operation *root) {
  WalkResult result = root->walk([](LoopLikeOpInterface loop) -> WalkResult {
    std::optional<SmallVector<Value>> counters = loop.getLoopInductionVars();
    if (!counters || counters->size() <= kMaxNesting)
      return WalkResult::advance();
    return loop.emitOpError(
               "would become loops that are nested too deeply; the limit is ")
           << kMaxNesting << " levels";
  });
  return failure(result.wasInterrupted());
}

LogicalResult tile::verifyPipelineInput(Operation *root) {
  if (failed(verifyNesting(root)))
    return failure();
  WalkResult result =
      root->walk<WalkOrder::PreOrder>([](Operation *op) -> WalkResult {
        if (isa<gpu::LaunchOp>(op))
          return op->emitOpError("must become a gpu.func first; run tile-opt "
                                 "--gpu-kernel-outlining");
        if (!isa<gpu::GPUModuleOp>(op))
          return WalkResult::advance();
        if (failed(verifyLoopRanks(op)))
          return WalkResult::interrupt();
        return WalkResult::skip();
      });
  return failure(result.wasInterrupted());
}

namespace {
struct CheckInput : tile::impl::TileCheckInputBase<CheckInput> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    if (failed(verifyPipelineInput(getOperation())))
      signalPassFailure();
  }
};
} // namespace
