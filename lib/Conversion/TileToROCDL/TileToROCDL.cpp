//===- TileToROCDL.cpp - The conversion pass for AMD ----------------------===//

#include "TileToROCDL/Patterns.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"
#include "tile/Conversion/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTTILETOROCDL
#include "tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static Value selectFloatToInt(Selector &b, HwFloatToIntOp op,
                              HwFloatToIntOp::Adaptor in) {
  return b.intrinsic(op.getIsUnsigned() ? "llvm.fptoui.sat" : "llvm.fptosi.sat",
                     op.getType(), in.getValue());
}

void tile::populateTileToROCDLPatterns(const LLVMTypeConverter &converter,
                                       RewritePatternSet &patterns,
                                       const Chip &chip) {
  populateCommonPatterns(converter, patterns);
  addSelections(converter, patterns, chip, selectFloatToInt);
  populateROCDLAtomicPatterns(converter, patterns, chip);
  populateROCDLLanePatterns(converter, patterns, chip);
  populateROCDLMatrixPatterns(converter, patterns, chip);
}

namespace {
struct ConvertTileToROCDL
    : tile::impl::ConvertTileToROCDLBase<ConvertTileToROCDL> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(convertTileOps(getOperation(), chip, Vendor::AMD,
                              populateTileToROCDLPatterns)))
      signalPassFailure();
  }
};
} // namespace
