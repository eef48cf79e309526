//===- Threads.h - A thread's place in its warp and block -------*- C++ -*-===//

#ifndef TILE_UTILS_THREADS_H
#define TILE_UTILS_THREADS_H

#include "tile/Target/Chip.h"
#include "tile/Utils/Emitter.h"
#include "tile/Utils/Kernels.h"

namespace mlir::tile {

/// The caller's rank in the block that runs `op`, with x fastest, as an i32.
Value emitThreadRank(Emitter &b, Operation *op);
/// The number of threads in that block, as an i32.
Value emitThreadCount(Emitter &b, Operation *op);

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

#endif // TILE_UTILS_THREADS_H
