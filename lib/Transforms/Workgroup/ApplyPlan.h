//===- ApplyPlan.h - Giving workgroup buffers their addresses ---*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_WORKGROUP_APPLYPLAN_H
#define TILE_LIB_TRANSFORMS_WORKGROUP_APPLYPLAN_H

#include "Workgroup/MemoryPlan.h"

namespace mlir::tile {

/// Rewrites the buffers that `inventory` owns, and records on the kernel what
/// its launches must supply. With `separateBuffers`, those of the arena become
/// variables of their own too, and all else is the same.
LogicalResult applyPlan(const Inventory &inventory, const MemoryPlan &plan,
                        bool separateBuffers);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_WORKGROUP_APPLYPLAN_H
