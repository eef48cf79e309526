//===- Workload.h - What is known of a region's updates ---------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PRIVATIZE_WORKLOAD_H
#define TILE_LIB_TRANSFORMS_PRIVATIZE_WORKLOAD_H

#include "Privatize/Plan.h"

namespace mlir::tile {

/// What types, promises and loop bounds show. Updates count elements, and the
/// counts saturate.
struct Workload {
  Workload(PrivatizeOp op, ArrayRef<Update> updates);

  /// The block's, or a guess.
  int64_t threads;
  /// The elements that the memref spans. The most is below `kKeyLimit`.
  int64_t leastSpan = 1;
  std::optional<int64_t> mostSpan;
  /// The extent of its last axis, or 0 if that is not known.
  int64_t rowLength = 0;
  /// A block's updates in one turn of the region's loops. 0 without a loop.
  int64_t updatesInFlight = 0;
  /// The most updates of one block, and of the whole launch.
  uint64_t mostInBlock = 0, mostInLaunch = UINT64_MAX;
  /// Whether a warp's lanes update one row, and not keys of their own.
  bool updatesRows;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PRIVATIZE_WORKLOAD_H
