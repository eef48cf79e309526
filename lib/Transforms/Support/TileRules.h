//===- TileRules.h - Which ops on tiles can be distributed ------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_TILERULES_H
#define TILE_LIB_TRANSFORMS_SUPPORT_TILERULES_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tile/IR/TileOps.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

bool isTile(Value value);

/// Whether `op` computes each element from the same element of its operands.
bool isElementwise(Operation *op);

/// `value` and all that it is computed from by elementwise ops, nearest first.
SetVector<Value> traceElementwise(Value value);

/// Whether `op` makes a tile from scalars or from nothing.
bool isTileSource(Operation *op);

/// Whether `op` is control flow that can pass tiles on.
bool forwardsTiles(Operation *op);

/// Whether a barrier starts, or ends, this atomic on a tile.
bool isBlockRelease(AtomicOpInterface op);
bool isBlockAcquire(AtomicOpInterface op);

/// Every op in `root`, each before its regions and after its operands'
/// definitions. `root` has no unreachable blocks.
SmallVector<Operation *> getOpsInOrder(Operation *root);

/// Runs `transform` on each function in `root` that holds tiles, once all have
/// lost their unreachable blocks. First it reports any op that cannot be
/// distributed, or that not all threads reach although they must, and with
/// `checksSize` a function that is too large to unroll.
LogicalResult transformTileFunctions(
    Operation *root, StringRef chipName,
    function_ref<LogicalResult(FunctionOpInterface, const Chip &)> transform,
    bool checksSize = true);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_TILERULES_H
