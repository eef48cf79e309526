//===- Kernels.h - What a kernel declares about its launch ------*- C++ -*-===//

#ifndef TILE_UTILS_KERNELS_H
#define TILE_UTILS_KERNELS_H

#include "mlir/IR/Operation.h"

#include <optional>

namespace mlir::tile {

/// Whether a launch starts at `op`: a function of any dialect that is marked as
/// a kernel, or a `gpu.launch`.
bool isKernel(Operation *op);

/// The function or `gpu.launch` that is `op` or holds it, or null.
Operation *getEnclosingBody(Operation *op);

/// The x, y and z extents of the block, cluster or grid that runs `op`. Empty
/// if not known.
ArrayRef<int32_t> getKnownBlockSize(Operation *op);
ArrayRef<int32_t> getKnownClusterSize(Operation *op);
ArrayRef<int32_t> getKnownGridSize(Operation *op);

/// The number of threads in the block that runs `op`, if it is known.
std::optional<int64_t> getKnownThreadCount(Operation *op);

/// The number of blocks in the grid that runs `op`, if it is known.
std::optional<int64_t> getKnownBlockCount(Operation *op);

/// Whether the kernel's grid is known to be so small that all of it runs at
/// once even if each thread takes 128 registers.
bool hasRegistersToSpare(Operation *kernel);

} // namespace mlir::tile

#endif // TILE_UTILS_KERNELS_H
