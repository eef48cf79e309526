//===- RecognizeKinds.cpp - Combiners that spell out a kind ---------------===//

#include "tile/IR/Combiners.h"
#include "tile/Transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILERECOGNIZEKINDS
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
struct RecognizeKinds : tile::impl::TileRecognizeKindsBase<RecognizeKinds> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk(
        [&](Operation *op) { (void)recognizeKind(op, rewriter); });
  }
};
} // namespace
