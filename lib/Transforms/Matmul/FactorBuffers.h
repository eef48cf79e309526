//===- FactorBuffers.h - Workgroup memory for factors -----------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_MATMUL_FACTORBUFFERS_H
#define TILE_LIB_TRANSFORMS_MATMUL_FACTORBUFFERS_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// A buffer whose rows are those of `tile`, padded against bank conflicts.
MemRefType getFactorBufferType(RankedTensorType tile);

/// The size of that buffer or of its transpose's, whichever is larger.
int64_t countFactorBytes(RankedTensorType tile);

/// The workgroup memory that factors may take in `function`.
int64_t countRoomForFactors(FunctionOpInterface function, const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_MATMUL_FACTORBUFFERS_H
