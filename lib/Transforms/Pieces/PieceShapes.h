//===- PieceShapes.h - How each tile is cut into pieces ---------*- C++ -*-===//
//
// Axes that some op lines up form a class, and all axes of a class are cut
// alike. So a piece of an op's result needs exactly one piece of each operand.
// A small tile is cut too if it shares an axis with a large one: with 128
// threads, a 1024x1024 tile has pieces of 4x1024, and its row sums pieces of 4.
// Reshaped into one axis, it has pieces of 4096.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_PIECES_PIECESHAPES_H
#define TILE_LIB_TRANSFORMS_PIECES_PIECESHAPES_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {

class MatmulOp;

class PieceShapes {
public:
  /// At first every tile is one piece.
  PieceShapes(FunctionOpInterface function, int64_t threads);

  /// Cuts each tile of which a thread holds over `largestShare` elements, as
  /// far as its ops allow, until it holds at most `pieceShare` of a piece.
  void split(int64_t largestShare, int64_t pieceShare);
  /// The same for the tiles of one product, and until its factors take at most
  /// `room` bytes of workgroup memory. It cuts the depth first, which leaves
  /// the sums whole, and then keeps the pieces square.
  void splitProduct(MatmulOp op, int64_t largestShare, int64_t pieceShare,
                    int64_t room);

  /// The type of a piece. The last piece on an axis may reach past the tile.
  RankedTensorType getType(Value tile) const;
  int64_t countPieces(Value tile, unsigned axis) const;
  /// Whether `value` is a tile of several pieces.
  bool isSplit(Value value) const;
  /// Whether `op` takes or gives such a tile.
  bool isSplit(Operation *op) const;
  /// An op that needs the longest axis of a piece of `tile` whole, or null.
  Operation *findObstacle(Value tile) const;

private:
  struct AxisClass {
    /// Each axis is cut between this many equal units: the greatest common
    /// divisor of the extents, which differ only across reshapes.
    int64_t units = 0;
    int64_t unitsInPiece = 0;
    Operation *obstacle = nullptr;
  };

  /// Gives the axes of `tile` numbers if they have none.
  unsigned number(Value tile, unsigned axis);
  unsigned getClass(Value tile, unsigned axis) const;
  std::optional<unsigned> chooseAxis(Value tile, int64_t most) const;

  int64_t threads;
  llvm::MapVector<Value, unsigned> firstAxes;
  unsigned axisCount = 0;
  llvm::IntEqClasses classOf;
  SmallVector<AxisClass> classes;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PIECES_PIECESHAPES_H
