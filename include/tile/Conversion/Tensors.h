//===- Tensors.h - Telling tiles from a host's tensors ----------*- C++ -*-===//

#ifndef TILE_CONVERSION_TENSORS_H
#define TILE_CONVERSION_TENSORS_H

#include "mlir/IR/DialectRegistry.h"
#include "mlir/IR/Operation.h"

namespace mlir::bufferization {
struct OneShotBufferizationOptions;
} // namespace mlir::bufferization

namespace mlir::tile {

/// Registers the value bounds and the bufferization of upstream's dialects that
/// the functions below ask for.
void registerTensorModels(DialectRegistry &registry);

/// What `convert-tensor-to-tile` does.
LogicalResult convertTensorsToTiles(Operation *root, int64_t maxExtent = 0);

/// Runs One-Shot Bufferize on all under `root` but its tiles: the tensors in a
/// `gpu.module`, and what a `gpu.launch` or an `scf.forall` over blocks
/// computes. Where those read or write a part of a bufferized tensor, it leaves
/// a `bufferization.to_tensor` or `materialize_in_destination` of a subview.
LogicalResult
bufferizeAroundTiles(Operation *root,
                     bufferization::OneShotBufferizationOptions options);

} // namespace mlir::tile

#endif // TILE_CONVERSION_TENSORS_H
