//===- TileToLLVM.cpp - tile in upstream's conversions to LLVM ------------===//

#include "TileCommon/Common.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMInterface.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Conversion/Passes.h"
#include "tile/Target/ModuleTargets.h"

using namespace mlir;
using namespace mlir::tile;

/// The chip that the module around `op` targets, or null after an error.
static const Chip *findTargetChip(Operation *op) {
  auto module = op->getParentOfType<gpu::GPUModuleOp>();
  if (module && module.getTargetsAttr())
    return resolveChip(op, /*option=*/"");
  op->emitOpError("needs a gpu.module with one #nvvm.target or #rocdl.target "
                  "to name its chip");
  return nullptr;
}

namespace {
/// The interface asks for patterns before any IR is known, so this one picks
/// the chip's pattern when it meets an op.
struct ForTargetChip : ConvertToLLVMPattern {
  ForTargetChip(const LLVMTypeConverter &converter, StringRef name)
      : ConvertToLLVMPattern(name, &converter.getContext(), converter) {}

  LogicalResult
  matchAndRewrite(Operation *op, ArrayRef<ValueRange>,
                  ConversionPatternRewriter &rewriter) const override {
    const Chip *chip = findTargetChip(op);
    if (!chip)
      return failure();
    if (!isOnChip(op, *chip))
      return op->emitOpError("has not been legalised for ") << chip->name;
    if (auto function = op->getParentOfType<LLVM::LLVMFuncOp>();
        function && !function.getConvergent() && !isMemoryEffectFree(op))
      markConvergentFunctions(function->getParentOp());

    RewritePatternSet patterns(getContext());
    if (chip->vendor == Vendor::NVIDIA)
      populateTileToNVVMPatterns(*getTypeConverter(), patterns, *chip);
    else
      populateTileToROCDLPatterns(*getTypeConverter(), patterns, *chip);
    for (const auto &pattern : patterns.getNativePatterns())
      if (pattern->getRootKind() == op->getName())
        return pattern->matchAndRewrite(op, rewriter);
    return failure();
  }
};

struct TileToLLVM : ConvertToLLVMPatternInterface {
  using ConvertToLLVMPatternInterface::ConvertToLLVMPatternInterface;

  void populateConvertToLLVMConversionPatterns(
      ConversionTarget &target, LLVMTypeConverter &converter,
      RewritePatternSet &patterns) const final {
    target.addIllegalDialect<TileDialect>();
    for (RegisteredOperationName name : getContext()->getRegisteredOperations())
      if (&name.getDialect() == getDialect())
        patterns.add<ForTargetChip>(converter, name.getStringRef());
  }
};
} // namespace

void tile::registerConvertTileToLLVMInterface(DialectRegistry &registry) {
  // The target attribute has loaded its vendor's dialect.
  registry.addExtension(+[](MLIRContext *, TileDialect *dialect) {
    dialect->addInterfaces<TileToLLVM>();
  });
}
