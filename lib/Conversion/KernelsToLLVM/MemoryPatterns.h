//===- MemoryPatterns.h - Lowerings of memory ops, mended -------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_KERNELSTOLLVM_MEMORYPATTERNS_H
#define TILE_LIB_CONVERSION_KERNELSTOLLVM_MEMORYPATTERNS_H

#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// Replaces upstream patterns that would make wrong code.
void populateMemoryPatterns(const LLVMTypeConverter &converter,
                            RewritePatternSet &patterns, const Chip &chip);

/// Makes each declared workgroup array of no elements external. Only then
/// do the back ends put it after the static buffers, and not on top of one.
void declareDynamicMemory(gpu::GPUModuleOp module);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_KERNELSTOLLVM_MEMORYPATTERNS_H
