//===- NaNSearch.h - A grid learns that an array has no NaN -----*- C++ -*-===//
//
// The first blocks of a launch each search a part of the array, and report to
// a counter in the workspace. Nobody waits for them: a thread that asks too
// early is told that there may be a NaN. The last block reports too, as it
// ends, and whoever reports last clears the counter.
//
// The kernel must do nothing to the array but add. A NaN then stays a NaN, so
// an element that is a number at any time was one at the start.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_LEGALIZE_NANSEARCH_H
#define TILE_LIB_TRANSFORMS_LEGALIZE_NANSEARCH_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {

class NaNSearch {
public:
  /// Whether the compiler may give `kernel` a workspace for its searches. Ask
  /// before the first one starts.
  static bool isAllowedIn(Operation *kernel);

  /// Searches `array`, an argument of `kernel`, in those launches in which
  /// `isOnlyAddedTo` holds and the search should pay. It gives nothing if there
  /// are none. `b` must be at the start of the kernel.
  static std::optional<NaNSearch> start(Emitter &b, gpu::GPUFuncOp kernel,
                                        Value array, Value isOnlyAddedTo,
                                        bool barePointers);

  /// Whether the array is known by now to have started with no NaN. The thread
  /// reads the counter only if `isAsked`, and until it knows.
  Value emitFoundNone(Emitter &b, Value isAsked) const;

private:
  /// Reports, and adds `foundNone` to the number of searchers that found none.
  void report(Emitter &b, Operation *kernel, Value foundNone) const;

  Value isOn, searchers;
  /// The copies of the counter, and the index of the one that this block reads.
  Value counters, ownCopy;
  /// A thread's variable for whether it has learnt that there is no NaN.
  Value knows;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LEGALIZE_NANSEARCH_H
