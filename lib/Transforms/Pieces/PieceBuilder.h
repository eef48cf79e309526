//===- PieceBuilder.h - Loops over pieces, and ops on one piece -*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PIECES_PIECEBUILDER_H
#define TILE_LIB_TRANSFORMS_PIECES_PIECEBUILDER_H

#include "Pieces/PrivateBuffers.h"
#include "tile/IR/TileOps.h"

#include <map>

namespace mlir::tile {

/// Where the pieces of a function's split tiles are to be had.
struct PieceSources {
  PieceSources(const PieceShapes &shapes, PrivateBuffers &buffers)
      : shapes(shapes), buffers(buffers) {}

  const PieceShapes &shapes;
  PrivateBuffers &buffers;
  /// The buffer of each split tile whose op is not deferred.
  DenseMap<Value, Value> kept;
  /// The table of each constant that is not a splat.
  DenseMap<Operation *, Value> tables;
};

/// Builds the body of one loop. It computes each piece at most once, so it must
/// not be used outside that body.
class PieceBuilder {
public:
  PieceBuilder(Emitter &b, PieceSources &sources)
      : b(b), sources(sources), shapes(sources.shapes) {}

  /// A piece of `tile`. Any other value than a split tile is its own piece.
  Value get(Value tile, const PieceIndex &index);

  // In these, `index` names a piece of the op's domain.

  Value getOperand(OpOperand &use, const PieceIndex &index);
  Values getOperands(MutableOperandRange uses, const PieceIndex &index);
  /// A copy of `op` that works on one piece. Returns its results.
  Values emit(Operation *op, const PieceIndex &index);
  /// Keeps `pieces` as those of the results of `op`, or replaces the results
  /// if they are not split.
  void setResults(Operation *op, const PieceIndex &index, ValueRange pieces);

  /// The coordinate in `tile` at which a piece starts, as an i32.
  Value getStart(Value tile, const PieceIndex &index, unsigned axis);
  /// Which elements of a piece lie inside `tile`. Null if all always do.
  Value getInside(Value tile, const PieceIndex &index);
  /// The conjunction of two masks. `first` may be one i1, and either null.
  Value intersect(Value first, Value second);
  /// A tile of `scalar` in the shape of `like`.
  Value splat(Value scalar, Type like);
  /// The i32 coordinates along `axis`, in the shape of `like`.
  Value iota(unsigned axis, Type like);

private:
  void moveToPiece(AccessOpInterface access, Value tile,
                   const PieceIndex &index);
  Value loadConstant(arith::ConstantOp op, const PieceIndex &index);

  Emitter &b;
  PieceSources &sources;
  const PieceShapes &shapes;
  std::map<std::pair<const void *, SmallVector<const void *>>, Values> computed;
};

/// Emits nested loops that run `body` for each piece of `tile`. There is no
/// loop over the axis `except`.
void forEachPiece(Emitter &b, const PieceShapes &shapes, Value tile,
                  std::optional<unsigned> except,
                  function_ref<void(const PieceIndex &)> body);

/// Emits the loops for an op that `isFoldOfPieces`.
void emitFoldOfPieces(Emitter &b, Operation *op, PieceSources &sources);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PIECES_PIECEBUILDER_H
