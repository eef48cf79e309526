//===- Candidates.h - The layouts that are worth pricing --------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_LAYOUTS_CANDIDATES_H
#define TILE_LIB_TRANSFORMS_LAYOUTS_CANDIDATES_H

#include "Layouts/Costs.h"

namespace mlir::tile {

/// Calls `visit` for each way to factor the block over the tile's axes. Along
/// an axis come a run of registers, then threads, then more registers. The run
/// and the lowest thread ranks go along the axis that is dense in memory.
void forEachCandidate(const Workload &workload, BlockShape block,
                      function_ref<void(const Layout &)> visit);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LAYOUTS_CANDIDATES_H
