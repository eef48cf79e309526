//===- VendorPatterns.h - Upstream's GPU lowerings, mended ------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_KERNELSTOLLVM_VENDORPATTERNS_H
#define TILE_LIB_CONVERSION_KERNELSTOLLVM_VENDORPATTERNS_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// Patterns for the `gpu` and `math` dialects and the vendor's own.
void populateVendorPatterns(LLVMTypeConverter &converter,
                            RewritePatternSet &patterns, const Chip &chip);

/// Mends what those patterns leave wrong.
void finishModule(gpu::GPUModuleOp module, const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_KERNELSTOLLVM_VENDORPATTERNS_H
