//===- DistributeProduct.h - A thread's part of a product -------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_MATMUL_DISTRIBUTEPRODUCT_H
#define TILE_LIB_TRANSFORMS_MATMUL_DISTRIBUTEPRODUCT_H

#include "Distribute/Distribute.h"

namespace mlir::tile {

FailureOr<Tiles> distribute(Emitter &b, StagedMatmulOp op,
                            const Distribution &all);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_MATMUL_DISTRIBUTEPRODUCT_H
