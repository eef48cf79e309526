//===- Launches.h - What a host must supply to a kernel ---------*- C++ -*-===//

#ifndef TILE_TRANSFORMS_LAUNCHES_H
#define TILE_TRANSFORMS_LAUNCHES_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/IR/Workspace.h"

namespace mlir::tile {

struct LaunchNeeds {
  int64_t dynamicWorkgroupBytes = 0;
  std::optional<std::array<unsigned, 3>> clusterSize;
  /// Set if the compiler has appended a workspace to the kernel's arguments.
  std::optional<WorkspaceSize> workspace;
};

/// Adds to `launch` what it lacks. A workspace is allocated and cleared before
/// it, and freed after it. Fails if it states another cluster size.
LogicalResult supplyLaunch(gpu::LaunchFuncOp launch, const LaunchNeeds &needs);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_LAUNCHES_H
