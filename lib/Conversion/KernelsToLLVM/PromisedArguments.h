//===- PromisedArguments.h - Passing promises on to LLVM --------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_KERNELSTOLLVM_PROMISEDARGUMENTS_H
#define TILE_LIB_CONVERSION_KERNELSTOLLVM_PROMISEDARGUMENTS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

/// Restates what the kernels' arguments and `known_grid_size` promise, as
/// constants, assumptions and `llvm` attributes, and removes the promises.
void applyPromises(gpu::GPUModuleOp module);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_KERNELSTOLLVM_PROMISEDARGUMENTS_H
