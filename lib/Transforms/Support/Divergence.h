//===- Divergence.h - What visibly depends on the thread --------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_DIVERGENCE_H
#define TILE_LIB_TRANSFORMS_SUPPORT_DIVERGENCE_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/DenseSet.h"

namespace mlir::tile {

/// Follows thread ids through a function's values and branches. It is for
/// diagnostics: what it does not find may still differ between threads.
class Divergence {
public:
  /// What threads load from different addresses may well be the same.
  Divergence(FunctionOpInterface function, int64_t warpSize, bool followsLoads);

  bool varies(Value value) const { return varying.contains(value); }
  /// The branch or loop that only some threads may take to `op`, or null.
  Operation *findDivider(Operation *op) const;

private:
  void mark(ValueRange values);
  void visit(OpOperand &use);
  void divideRegions(Operation *op);
  void divideBlocks(Operation *branch);

  bool followsLoads;
  DenseSet<Value> varying;
  DenseMap<Block *, Operation *> dividers;
  SmallVector<Value> pending;
};

/// The block arguments and results that control flow passes `use` to.
SmallVector<Value> getReceivers(OpOperand &use);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_DIVERGENCE_H
