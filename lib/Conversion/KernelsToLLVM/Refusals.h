//===- Refusals.h - What upstream's lowerings would get wrong ---*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_KERNELSTOLLVM_REFUSALS_H
#define TILE_LIB_CONVERSION_KERNELSTOLLVM_REFUSALS_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// Refuses the ops and types under `root` on which MLIR, LLVM or ptxas would
/// crash, or would silently do something else.
LogicalResult verifyUpstreamOps(Operation *root, const Chip &chip);

/// Refuses an `scf.forall` or `scf.parallel` that is mapped to blocks or
/// threads. Lowered as a loop, every thread would run all of its iterations.
LogicalResult verifyNoMappedLoops(Operation *root);

/// Like `verifyUpstreamOps`, for the symbols of a module that is lowered to the
/// LLVM dialect. Helpers and buffers whose names PTX cannot spell become
/// internal.
LogicalResult legalizeSymbols(gpu::GPUModuleOp module, const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_KERNELSTOLLVM_REFUSALS_H
