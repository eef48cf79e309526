//===- PrivateBuffers.h - Keeping pieces in private memory ------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PIECES_PRIVATEBUFFERS_H
#define TILE_LIB_TRANSFORMS_PIECES_PRIVATEBUFFERS_H

#include "Layouts/Costs.h"
#include "Pieces/PieceShapes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {

/// Names one piece of a tile, by an i32 for each axis. It is null for an axis
/// that is not split.
using PieceIndex = SmallVector<Value, kMaxTileRank>;

/// Each thread keeps its own registers of each piece, so no barrier is needed.
/// That takes a stated layout, which depends only on the piece's shape.
class PrivateBuffers {
public:
  PrivateBuffers(FunctionOpInterface function, const PieceShapes &shapes,
                 BlockShape block)
      : function(function), shapes(shapes), block(block) {}

  /// Room for all pieces of `tile`, or of another that is cut alike.
  Value allocate(Value tile);
  void write(Emitter &b, Value buffer, Value tile, const PieceIndex &index,
             Value piece);
  Value read(Emitter &b, Value buffer, Value tile, const PieceIndex &index);

  /// Merges buffers that are never in use together, once all accesses exist.
  /// Reports an error if the rest are too large.
  LogicalResult finish();

private:
  RankedTensorType getStatedType(Value tile);
  Value getRow(Emitter &b, Value tile, const PieceIndex &index) const;

  FunctionOpInterface function;
  const PieceShapes &shapes;
  BlockShape block;
  DenseMap<Type, RankedTensorType> statedTypes;
  SmallVector<memref::AllocaOp> buffers;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PIECES_PRIVATEBUFFERS_H
