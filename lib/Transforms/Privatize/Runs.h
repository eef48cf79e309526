//===- Runs.h - Merging neighbouring updates of one element -----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PRIVATIZE_RUNS_H
#define TILE_LIB_TRANSFORMS_PRIVATIZE_RUNS_H

#include "Privatize/Plan.h"
#include "tile/Utils/Threads.h"

namespace mlir::tile {

/// One scalar update. `isMerged` says that another now carries its term.
struct Pending {
  Value key, term, isMerged;
};

/// Merges each run of equal keys, first along `updates` and then along the
/// lanes. Any lanes may be missing.
void mergeRuns(Emitter &b, const Threads &threads, Combining how,
               MutableArrayRef<Pending> updates);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PRIVATIZE_RUNS_H
