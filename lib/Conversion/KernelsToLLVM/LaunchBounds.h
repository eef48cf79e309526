//===- LaunchBounds.h - The block sizes that a kernel allows ----*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_KERNELSTOLLVM_LAUNCHBOUNDS_H
#define TILE_LIB_CONVERSION_KERNELSTOLLVM_LAUNCHBOUNDS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// Before the conversion: refuses the bounds of a vendor that contradict
/// `known_block_size` or `known_cluster_size`, and removes those that the
/// conversion will state again from them.
LogicalResult reconcileLaunchBounds(gpu::GPUModuleOp module);

/// After it: leaves each kernel the bounds that its back end needs.
void completeLaunchBounds(gpu::GPUModuleOp module, const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_KERNELSTOLLVM_LAUNCHBOUNDS_H
