//===- ProgramOrder.h - Numbering ops as they are written -------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PIECES_PROGRAMORDER_H
#define TILE_LIB_TRANSFORMS_PIECES_PROGRAMORDER_H

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// An op and all that it holds have the numbers from `begin` up to `end`.
class ProgramOrder {
public:
  explicit ProgramOrder(Operation *root) {
    unsigned next = 0;
    root->walk([&](Operation *op, const WalkStage &stage) {
      if (stage.isBeforeAllRegions())
        spans[op].first = next++;
      if (stage.isAfterAllRegions())
        spans[op].second = next;
    });
  }

  unsigned begin(Operation *op) const { return spans.at(op).first; }
  unsigned end(Operation *op) const { return spans.at(op).second; }

private:
  DenseMap<Operation *, std::pair<unsigned, unsigned>> spans;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PIECES_PROGRAMORDER_H
