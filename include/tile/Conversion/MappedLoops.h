//===- MappedLoops.h - Loops over blocks and threads ------------*- C++ -*-===//

#ifndef TILE_CONVERSION_MAPPEDLOOPS_H
#define TILE_CONVERSION_MAPPEDLOOPS_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

class Emitter;

/// For each of the loop's counters. A count of 0 or less means none.
SmallVector<Value> countIterations(Emitter &b, scf::ForallOp loop);

/// What `tile-lower-mapped-loops` does, in a `gpu.module` or `gpu.launch`.
LogicalResult lowerMappedLoops(Operation *kernel);

} // namespace mlir::tile

#endif // TILE_CONVERSION_MAPPEDLOOPS_H
