//===- Products.h - Matrix products over pieces of their depth --*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PIECES_PRODUCTS_H
#define TILE_LIB_TRANSFORMS_PIECES_PRODUCTS_H

#include "Pieces/PieceBuilder.h"

namespace mlir::tile {

/// Emits the loops for a product whose depth is split.
void emitProductOfPieces(Emitter &b, MatmulOp op, PieceSources &sources);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PIECES_PRODUCTS_H
