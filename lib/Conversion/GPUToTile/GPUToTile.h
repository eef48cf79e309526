//===- GPUToTile.h - The steps of convert-gpu-to-tile -----------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_GPUTOTILE_GPUTOTILE_H
#define TILE_LIB_CONVERSION_GPUTOTILE_GPUTOTILE_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/IR/TileOps.h"
#include "tile/Target/Chip.h"
#include "tile/Utils/Combine.h"

namespace mlir::tile {

/// What upstream's atomics leave unsaid.
struct AtomicClauses {
  Order order;
  Scope scope;
  bool flushDenormals;
  bool coarseGrained;
};

/// Replaces a `memref.atomic_rmw` or `memref.generic_atomic_rmw`.
LogicalResult convertAtomic(Operation *op, const AtomicClauses &clauses,
                            const CallSites &calls);

/// Whether `memory`, which `op` updates atomically, is the thread's own. GPUs
/// have no atomics there. Fails, with an error, if it is only on some paths.
FailureOr<bool> isPrivate(Operation *op, Value memory, const CallSites &calls);

/// Whether `op` is an atomic access or a fence of the LLVM dialect.
bool isLLVMAtomic(Operation *op);

/// The operation of `llvm.atomicrmw` that combines values of `type` so, if any.
std::optional<LLVM::AtomicBinOp> findLLVMOperation(Combining how, Type type);

/// Emits the fence, if any, that gives the relaxed access after it `order`'s
/// release.
void emitFenceBefore(ImplicitLocOpBuilder &b, Order order, Scope scope);

/// Makes such an op keep its order and scope. `chip` may be null.
LogicalResult convertLLVMAtomic(Operation *op, const Chip *chip,
                                const CallSites &calls);

/// Whether `op` is one of the `gpu` dialect's ops that read another lane.
bool isUpstreamShuffle(Operation *op);

/// Replaces such an op. `chip` may be null. `isReachedByAll` says that the
/// whole block runs `op`.
LogicalResult convertShuffle(Operation *op, const Chip *chip,
                             bool isReachedByAll);

/// Replaces a `gpu.subgroup_reduce` or `gpu.all_reduce` that all its threads
/// reach. Those in which `active` is false add nothing; null means all count.
LogicalResult convertReduction(Operation *op, Value active);

/// Replaces the reductions that lack `uniform`, and rewrites the control flow
/// around them so that every thread gets there.
LogicalResult convertDivergentReductions(Operation *root,
                                         std::optional<int64_t> warpSize);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_GPUTOTILE_GPUTOTILE_H
