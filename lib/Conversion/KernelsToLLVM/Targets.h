//===- Targets.h - Completing a lowered module's targets --------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_KERNELSTOLLVM_TARGETS_H
#define TILE_LIB_CONVERSION_KERNELSTOLLVM_TARGETS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// Keeps the targets of `module`, adds one for `chip` if none names it, and
/// fills in what the lowered code needs of each: the PTX version or the wave
/// size. Refuses a target that contradicts the code.
LogicalResult attachTargets(gpu::GPUModuleOp module, const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_KERNELSTOLLVM_TARGETS_H
