//===- MemoryEffects.h - What an op does to the user's memory ---*- C++ -*-===//
//
// The effects that ops declare to MLIR say too much for this: a vote or an
// assertion declares a write only so that no pass moves it.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_MEMORYEFFECTS_H
#define TILE_ANALYSIS_MEMORYEFFECTS_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {

struct UserEffects {
  /// Notes an access to `memory`, or to unknown memory if that is null.
  void add(Value memory, bool writes) { accesses[memory] |= writes; }

  /// Each memref or pointer that is accessed, and whether it is written.
  llvm::SmallMapVector<Value, bool, 2> accesses;
  /// Whether the op orders other accesses, as an atomic or a fence can.
  bool acquires = false, releases = false;
};

class UserEffectsAnalysis {
public:
  /// The effects of `op` and of what it calls, but not of the ops in its
  /// regions. A callee's accesses are given in terms of the call's operands.
  UserEffects get(Operation *op);

private:
  /// In terms of the function's arguments and of globals.
  UserEffects summarize(FunctionOpInterface function);

  DenseMap<Operation *, UserEffects> summaries;
};

/// Whether `op` itself, leaving aside the ops in its regions, tells MLIR that
/// it at most reads. No collective, barrier or assertion does.
bool declaresOnlyReads(Operation *op);

/// For each argument of `kernel`, whether the kernel may write through it.
SmallVector<bool> findWrittenArguments(FunctionOpInterface kernel);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_MEMORYEFFECTS_H
