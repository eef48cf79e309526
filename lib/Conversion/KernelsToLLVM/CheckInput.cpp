//===- CheckInput.cpp - What the pipeline must not pass over --------------===//

#include "KernelsToLLVM/Refusals.h"
#include "tile/Conversion/Passes.h"
#include "tile/IR/Nesting.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILECHECKINPUT
#include "tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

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
        return succeeded(verifyNoMappedLoops(op)) ? WalkResult::skip()
                                                  : WalkResult::interrupt();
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
