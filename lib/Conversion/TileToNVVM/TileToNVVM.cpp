//===- TileToNVVM.cpp - The conversion pass for NVIDIA --------------------===//

#include "TileToNVVM/Patterns.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "tile/Conversion/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTTILETONVVM
#include "tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

void tile::populateTileToNVVMPatterns(const LLVMTypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      const Chip &chip) {
  populateCommonPatterns(converter, patterns);
  populateNVVMAtomicPatterns(converter, patterns, chip);
  populateNVVMClusterPatterns(converter, patterns, chip);
  populateNVVMLanePatterns(converter, patterns, chip);
  populateNVVMMatrixPatterns(converter, patterns, chip);
}

namespace {
struct ConvertTileToNVVM
    : tile::impl::ConvertTileToNVVMBase<ConvertTileToNVVM> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(convertTileOps(getOperation(), chip, Vendor::NVIDIA,
                              populateTileToNVVMPatterns)))
      signalPassFailure();
  }
};
} // namespace
