//===- Walks.h - Searching nested ops ---------------------------*- C++ -*-===//

#ifndef TILE_IR_WALKS_H
#define TILE_IR_WALKS_H

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// Whether `root`, or any op inside it, passes `test`.
inline bool anyOpOf(Operation *root, function_ref<bool(Operation *)> test) {
  auto visit = [&](Operation *op) {
    return test(op) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return root->walk(visit).wasInterrupted();
}

/// Whether `root`, and every op inside it, passes `test`.
inline bool allOpsOf(Operation *root, function_ref<bool(Operation *)> test) {
  return !anyOpOf(root, [&](Operation *op) { return !test(op); });
}

} // namespace mlir::tile

#endif // TILE_IR_WALKS_H
