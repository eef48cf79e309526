//===- LineTables.h - Source lines for profilers ----------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_KERNELSTOLLVM_LINETABLES_H
#define TILE_LIB_CONVERSION_KERNELSTOLLVM_LINETABLES_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// Gives debug scopes to the lowered functions of `module` that have none, so
/// that their ops' locations reach the assembly.
void addLineTables(gpu::GPUModuleOp module, const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_KERNELSTOLLVM_LINETABLES_H
