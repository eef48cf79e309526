//===- Passes.h - Conversions to the vendors' dialects ----------*- C++ -*-===//

#ifndef TILE_CONVERSION_PASSES_H
#define TILE_CONVERSION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class LLVMTypeConverter;
class RewritePatternSet;
namespace gpu {
class GPUModuleOp;
} // namespace gpu
} // namespace mlir

namespace mlir::tile {

struct Chip;

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Conversion/Passes.h.inc"

/// What `tile-check-input` does.
LogicalResult verifyPipelineInput(Operation *root);

/// Patterns for the `tile` ops that legalisation for `chip` leaves.
void populateTileToNVVMPatterns(const LLVMTypeConverter &converter,
                                RewritePatternSet &patterns, const Chip &chip);
void populateTileToROCDLPatterns(const LLVMTypeConverter &converter,
                                 RewritePatternSet &patterns, const Chip &chip);

/// Marks the functions under `root` that may reach a collective, so that LLVM
/// does not make calls to them depend on more conditions. Call it before the
/// functions are converted.
void markConvergentFunctions(Operation *root);

/// Lets upstream's `convert-to-llvm`, `convert-gpu-to-nvvm` and
/// `convert-gpu-to-rocdl` lower legalised `tile` ops, for the chip in their
/// `gpu.module`'s target attribute.
void registerConvertTileToLLVMInterface(DialectRegistry &registry);

} // namespace mlir::tile

#endif // TILE_CONVERSION_PASSES_H
