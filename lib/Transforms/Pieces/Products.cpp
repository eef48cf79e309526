//===- Products.cpp - Matrix products over pieces of their depth ----------===//

#include "Pieces/Products.h"

using namespace mlir;
using namespace mlir::tile;

/// What lies past the factor's edge must add nothing to the sums.
static Value getFactorPiece(Emitter &b, PieceBuilder &pieces, Value factor,
                            const PieceIndex &index) {
  Value piece = pieces.get(factor, index);
  Value inside = pieces.getInside(factor, index);
  if (!inside)
    return piece;
  Value zero = b.zero(getElementTypeOrSelf(piece));
  return b.select(inside, piece, pieces.splat(zero, piece.getType()));
}

void tile::emitProductOfPieces(Emitter &b, MatmulOp op, PieceSources &sources) {
  auto sumPiece = [&](const PieceIndex &index) {
    auto addStep = [&](Value step, ValueRange sum) -> Values {
      PieceBuilder inner(b, sources);
      Value lhs = getFactorPiece(b, inner, op.getLhs(), {index[0], step});
      Value rhs = getFactorPiece(b, inner, op.getRhs(), {step, index[1]});
      return {MatmulOp::create(b, lhs, rhs, sum[0])};
    };
    PieceBuilder pieces(b, sources);
    pieces.setResults(op, index,
                      b.rolledLoop(sources.shapes.countPieces(op.getLhs(), 1),
                                   pieces.get(op.getInit(), index), addStep));
  };
  forEachPiece(b, sources.shapes, op, std::nullopt, sumPiece);
}
