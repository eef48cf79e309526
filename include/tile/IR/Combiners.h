//===- Combiners.h - What a combiner region holds and spells ----*- C++ -*-===//

#ifndef TILE_IR_COMBINERS_H
#define TILE_IR_COMBINERS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::tile {

/// Whether a combiner may hold `op`. The ops in its regions are not examined.
bool mayStandInCombiner(Operation *op);

/// If `op` is a reduction or scan whose combiner spells out a kind, replaces
/// the combiner by that kind:
///
///   tile.scan %t axis(0) : tensor<8xi32> {
///   ^bb0(%l: i32, %r: i32):
///     %m = arith.maxsi %r, %l : i32     ->     tile.scan max %t axis(0)
///     tile.yield %m : i32
///   }
///
/// Where the kind would round differently, a reduction only becomes
/// `commutative`. Fails if nothing changes.
LogicalResult recognizeKind(Operation *op, RewriterBase &rewriter);

} // namespace mlir::tile

#endif // TILE_IR_COMBINERS_H
