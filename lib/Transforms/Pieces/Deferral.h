//===- Deferral.h - Which ops run in their users' loops ---------*- C++ -*-===//
//
// An op on split tiles is either deferred, so that each loop that needs a piece
// of its result computes that piece, or has a loop of its own where it stands,
// and keeps its result in private memory.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_PIECES_DEFERRAL_H
#define TILE_LIB_TRANSFORMS_PIECES_DEFERRAL_H

#include "Pieces/PieceShapes.h"

namespace mlir::tile {

/// Whether `op` is a reduction, scan or product that carries a value from piece
/// to piece, or whose combiner must not see what lies past the tile's edge.
bool isFoldOfPieces(Operation *op, const PieceShapes &shapes);

/// The ops to defer. A load is never moved past anything that could change what
/// it reads.
DenseSet<Operation *> chooseDeferredOps(FunctionOpInterface function,
                                        const PieceShapes &shapes);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PIECES_DEFERRAL_H
