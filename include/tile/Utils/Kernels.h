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

/// On a kernel that gains more by registers than by a multiprocessor's holding
/// more blocks. `tile-plan-traffic` adds it, and the conversion takes it.
constexpr StringLiteral kPrefersRegistersAttr = "tile.prefers_registers";

} // namespace mlir::tile

#endif // TILE_UTILS_KERNELS_H
