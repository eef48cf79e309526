//===- ControlFlow.h - Value flow, and what can run again -------*- C++ -*-===//

#ifndef TILE_ANALYSIS_CONTROLFLOW_H
#define TILE_ANALYSIS_CONTROLFLOW_H

#include "mlir/Interfaces/CallInterfaces.h"
#include "llvm/ADT/DenseMap.h"

namespace mlir::tile {

/// The block arguments and results that control flow passes `use` to.
SmallVector<Value> getReceivers(OpOperand &use);

/// The values that control flow passes to `value`. Empty if it is computed, or
/// if some path to it is not understood.
SmallVector<Value> getSenders(Value value);

/// Whether `op` is known to run at most one of its regions, at most once.
bool runsOneRegionOnce(Operation *op);

/// Whether a thread may reach `op` more than once in one call of its function.
/// Any region counts as a loop unless `runsOneRegionOnce` says otherwise.
bool isInLoop(Operation *op);

/// The calls of each function in a module.
class CallSites {
public:
  explicit CallSites(Operation *module);

  ArrayRef<CallOpInterface> of(Operation *function) const;
  /// Whether `function` can call itself, directly or not.
  bool isRecursive(Operation *function) const;

private:
  DenseMap<Operation *, SmallVector<CallOpInterface>> calls;
};

/// Whether a thread may reach `op` more than once in a launch. Without `calls`,
/// any function but a kernel is taken to be called repeatedly.
bool canRunAgain(Operation *op, const CallSites *calls = nullptr);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_CONTROLFLOW_H
