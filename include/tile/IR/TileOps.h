//===- TileOps.h - The ops of the tile dialect ------------------*- C++ -*-===//

#ifndef TILE_IR_TILEOPS_H
#define TILE_IR_TILEOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "tile/IR/TileDialect.h"

namespace mlir::tile {

bool isPointer(Type type);

/// i1, or a vector or tile of i1 with the shape and layout of `type`.
Type getI1SameShape(Type type);

/// Whether `op` takes or gives a tile.
bool isTileLevel(Operation *op);

/// The operand at `position`, or past the operands, the result.
Value getValueAt(Operation *op, unsigned position);

/// A static shape within the limits, and no encoding but a layout.
LogicalResult verifyTileShape(Operation *op, Type type);

} // namespace mlir::tile

#include "tile/IR/TileInterfaces.h.inc"

#define GET_OP_CLASSES
#include "tile/IR/TileOps.h.inc"

#endif // TILE_IR_TILEOPS_H
