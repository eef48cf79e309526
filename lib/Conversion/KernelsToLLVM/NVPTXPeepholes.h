//===- NVPTXPeepholes.h - Forms that NVPTX compiles well --------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_KERNELSTOLLVM_NVPTXPEEPHOLES_H
#define TILE_LIB_CONVERSION_KERNELSTOLLVM_NVPTXPEEPHOLES_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

/// Respells the LLVM ops of `module` that NVPTX or ptxas get wrong or slow.
void applyNVPTXPeepholes(gpu::GPUModuleOp module);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_KERNELSTOLLVM_NVPTXPEEPHOLES_H
