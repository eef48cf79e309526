//===- ClusterOps.h - Reductions and scans across blocks --------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_DISTRIBUTE_CLUSTEROPS_H
#define TILE_LIB_TRANSFORMS_DISTRIBUTE_CLUSTEROPS_H

#include "Distribute/Distribute.h"

namespace mlir::tile {

Tiles distribute(Emitter &b, ClusterReduceOp op, const Distribution &all);
Tiles distribute(Emitter &b, ClusterScanOp op, const Distribution &all);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_DISTRIBUTE_CLUSTEROPS_H
