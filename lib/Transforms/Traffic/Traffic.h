//===- Traffic.h - When loads start, and what caches keep -------*- C++ -*-===//
//
// None of this changes a result. Most rules need sizes that only types,
// promises or `known_grid_size` tell. They were measured on an H100 or H200.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_TRAFFIC_TRAFFIC_H
#define TILE_LIB_TRANSFORMS_TRAFFIC_TRAFFIC_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/IR/TileOps.h"

namespace mlir::tile {

/// Starts the loads that need no earlier load before the reductions and loops
/// that precede them. Their results then hold registers for longer.
void hoistLoads(gpu::GPUFuncOp kernel);

/// Makes each outermost loop that reduces, scans or stores start its next
/// iteration's loads. The kernel needs a known block size.
void loadAhead(gpu::GPUFuncOp kernel);

/// Whether the block is small, and a loop does little but add the tiles that it
/// loads to those that it carries. Its speed then depends on how many loads are
/// in flight.
bool needsRegistersForSums(gpu::GPUFuncOp kernel);

/// Of each outermost loop over tiles whose bounds are known, takes out a last
/// iteration that is partial, or all iterations if they are few.
void peelWalks(gpu::GPUFuncOp kernel);

/// Makes the last pass over an array far larger than L2 nontemporal, where
/// something else can use the room.
void markStreams(gpu::GPUFuncOp kernel);

/// Makes a block that reads, reduces and writes a long row fetch a later
/// block's row into L2.
void prefetchLaterRows(gpu::GPUFuncOp kernel);

/// Makes a large block that reduces one long tile after another fetch the next
/// into L2.
void prefetchNextTiles(gpu::GPUFuncOp kernel);

/// The kernel's accesses of tiles in global memory, in program order.
SmallVector<MultiAccessOp> listGlobalAccesses(gpu::GPUFuncOp kernel);

/// The bytes of the whole tile, or nothing if it has picks.
std::optional<int64_t> countTileBytes(MultiAccessOp access);

/// The bytes that a thread gets, or nothing if `op` is no load that can move.
std::optional<int64_t> countLoadedBytes(Operation *op);

/// Whether a load may move above `op`, leaving aside the ops in its regions.
bool letsLoadsPass(Operation *op);

/// The ops that compute `values`, operands first, back to those that `isGiven`.
/// Nothing unless they are few, and all arithmetic.
std::optional<SmallVector<Operation *>>
sliceArithmetic(ValueRange values, function_ref<bool(Value)> isGiven);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_TRAFFIC_TRAFFIC_H
