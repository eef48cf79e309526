//===- Threads.h - A thread's place in its warp and block -------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_THREADS_H
#define TILE_LIB_TRANSFORMS_SUPPORT_THREADS_H

#include "Support/Emitter.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// The number of threads in the block that runs `op`, if it is known.
std::optional<int64_t> getKnownThreadCount(Operation *op);

/// The same along one dimension.
std::optional<int64_t> getKnownBlockExtent(Operation *op,
                                           gpu::Dimension dimension);

bool isKernel(Operation *function);

/// Whether a thread can reach `op` more than once in a launch.
bool canRunAgain(Operation *op);

/// The caller's rank in the block that runs `op`, with x fastest, as an i32.
Value emitThreadRank(Emitter &b, Operation *op);

/// Every value is an i32.
struct Threads {
  Threads(Emitter &b, Operation *op, const Chip &chip);

  /// The i64 mask of the lanes that exist in this warp.
  Value liveMask(Emitter &b) const;
  /// The mask for a warp instruction that all those lanes run; null if the
  /// instruction needs none.
  Value memberMask(Emitter &b) const;

  const Chip &chip;
  int64_t warpSize;
  std::optional<int64_t> knownCount;
  bool warpsAreFull;
  Value rank, count, lane, warp;
  /// How many lanes exist in this warp.
  Value liveLanes;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_THREADS_H
