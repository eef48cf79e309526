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

/// The x, y and z extents of the block that runs `op`. Empty if not known.
ArrayRef<int32_t> getKnownBlockSize(Operation *op);

/// The number of threads in the block that runs `op`, if it is known.
std::optional<int64_t> getKnownThreadCount(Operation *op);

} // namespace mlir::tile

#endif // TILE_UTILS_KERNELS_H
