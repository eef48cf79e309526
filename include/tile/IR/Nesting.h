//===- Nesting.h - The limit on how deeply IR nests -------------*- C++ -*-===//

#ifndef TILE_IR_NESTING_H
#define TILE_IR_NESTING_H

#include "mlir/Support/LLVM.h"

namespace mlir {
class Operation;
} // namespace mlir

namespace mlir::tile {

/// MLIR parses, walks, prints and destroys IR by recursion, so deeper IR could
/// overflow the stack.
constexpr unsigned kMaxNesting = 512;

/// Refuses regions, types, attributes, locations and affine expressions that
/// nest more than `kMaxNesting` deep. It is safe on IR of any depth.
LogicalResult verifyNesting(Operation *root);

} // namespace mlir::tile

#endif // TILE_IR_NESTING_H
