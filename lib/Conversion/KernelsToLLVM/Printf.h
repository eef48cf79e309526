//===- Printf.h - The arguments of gpu.printf -------------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_KERNELSTOLLVM_PRINTF_H
#define TILE_LIB_CONVERSION_KERNELSTOLLVM_PRINTF_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::tile {

/// Gives each argument the width that its conversion reads. Upstream stores it
/// as it is, so a narrow or wide integer would spoil all that follow. Refuses
/// arguments that do not fit the format.
LogicalResult promoteArguments(gpu::PrintfOp op);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_KERNELSTOLLVM_PRINTF_H
