//===- Warpgroups.h - Products by `wgmma` -----------------------*- C++ -*-===//
//
// With `mma.sync`, each warp loads the factors into its own registers, and
// workgroup memory bounds the product. `wgmma` reads the right factor once for
// four warps. It takes a factor as 8x8 matrices of 128 contiguous bytes, so a
// buffer holds panels of 8 columns, one after another:
//
//   tensor<64x128xf16>  lies in  memref<16x65x8xf16>
//
// The spare row puts the same row of neighbouring panels in different banks.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_MATMUL_WARPGROUPS_H
#define TILE_LIB_TRANSFORMS_MATMUL_WARPGROUPS_H

#include "Distribute/Distribute.h"
#include "Matmul/ProductPlan.h"

namespace mlir::tile {

/// Whether the threads of `matrix` can write its panels from where they are.
bool canWritePanels(RankedTensorType matrix);

/// Returns a new buffer that holds them, ready for `wgmma` after a barrier.
Value writePanels(Emitter &b, Value matrix);

/// Adds the product of two such buffers to this thread's `sums`.
Registers multiplyByWarpgroups(Emitter &b, StagedMatmulOp op,
                               const ProductPlan &plan, Registers sums);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_MATMUL_WARPGROUPS_H
