//===- GPUToTile.h - The steps of convert-gpu-to-tile -----------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_GPUTOTILE_GPUTOTILE_H
#define TILE_LIB_CONVERSION_GPUTOTILE_GPUTOTILE_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/IR/TileOps.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// What upstream's atomics leave unsaid.
struct AtomicClauses {
  Order order;
  Scope scope;
  bool flushDenormals;
  bool coarseGrained;
};

/// What the visible calls pass for each function argument that is a memref.
using PassedValues = DenseMap<Value, SmallVector<Value>>;
PassedValues findPassedMemory(Operation *root);

/// Replaces a `memref.atomic_rmw` or `memref.generic_atomic_rmw`.
LogicalResult convertAtomic(Operation *op, const AtomicClauses &clauses,
                            const PassedValues &calls);

/// `chip` may be null.
LogicalResult convertShuffle(gpu::ShuffleOp op, const Chip *chip);

/// Replaces a `gpu.subgroup_reduce` or `gpu.all_reduce` that all its threads
/// reach. Those in which `active` is false add nothing; null means all count.
LogicalResult convertReduction(Operation *op, Value active);

/// Replaces the reductions that lack `uniform`, and rewrites the control flow
/// around them so that every thread gets there.
LogicalResult convertDivergentReductions(Operation *root);

/// Whether all threads of a block that enter `op`, an `scf.if` or the like, are
/// proved to take one path through it.
bool hasUniformControl(Operation *op);

/// Whether all threads of a block are proved to reach `op` together.
bool isReachedByAll(Operation *op);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_GPUTOTILE_GPUTOTILE_H
