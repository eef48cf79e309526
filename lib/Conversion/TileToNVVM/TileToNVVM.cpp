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

/// `cvt` saturates by itself, but LLVM 22 expands `llvm.fptosi.sat` to selects.
static Value selectFloatToInt(Selector &b, HwFloatToIntOp op,
                              HwFloatToIntOp::Adaptor in) {
  Value value = in.getValue();
  bool isUnsigned = op.getIsUnsigned(), isSingle = value.getType().isF32();
  unsigned width = op.getType().getWidth(), wide = width <= 32 ? 32 : 64;
  Type type = b.getIntegerType(wide);
  Value result =
      b.intrinsic((Twine("llvm.nvvm.") + (isSingle ? "f2" : "d2") +
                   (isUnsigned ? "u" : "") + (wide == 32 ? "i" : "ll") + ".rz")
                      .str(),
                  type, value);
  // Only f32 to 32 bits gives 0 for a NaN.
  if (!isSingle || wide == 64)
    result = LLVM::SelectOp::create(
        b, LLVM::FCmpOp::create(b, LLVM::FCmpPredicate::uno, value, value),
        b.constant(type, 0), result);
  if (width < wide && isUnsigned)
    result = LLVM::UMinOp::create(b, result,
                                  b.constant(type, llvm::maxUIntN(width)));
  else if (width < wide)
    result = LLVM::SMaxOp::create(
        b,
        LLVM::SMinOp::create(b, result, b.constant(type, llvm::maxIntN(width))),
        b.constant(type, llvm::minIntN(width)));
  return b.resize(result, width);
}

void tile::populateTileToNVVMPatterns(const LLVMTypeConverter &converter,
                                      RewritePatternSet &patterns,
                                      const Chip &chip) {
  populateCommonPatterns(converter, patterns);
  addSelections(converter, patterns, chip, selectFloatToInt);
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
