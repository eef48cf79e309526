//===- LaneOrder.h - Lanes take their accesses in their own order ---------===//
//
// A layout says which elements a thread holds, but not which of them one
// instruction of its warp accesses. Choosing that by lane costs a few selects,
// and changes no result.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_LEGALIZE_LANEORDER_H
#define TILE_LIB_TRANSFORMS_LEGALIZE_LANEORDER_H

#include "Support/AccessRuns.h"

namespace mlir::tile {

/// A 16-byte run that is loaded in two or four parts has its banks of L1 in
/// common with that of every eighth lane. If those lanes start at different
/// parts, no load has a bank conflict.
class SkewedParts {
public:
  /// Reorders the runs of `parts`, which are unmasked, and come from cutting
  /// each of a load's runs into `count`.
  SkewedParts(Emitter &b, AccessRuns &parts, int64_t count);

  /// Puts what the parts loaded back in order.
  void restore(MutableArrayRef<Value> loaded) const;

private:
  Emitter &b;
  int64_t count;
  /// This lane's k-th load is of part `k ^ skew`.
  Value skew;
};

/// A warp that writes a line's worth of scalars from the middle of a line sends
/// the L2 two requests. If it goes on along the row, the lanes in the second
/// line can wait for the next instruction, which then stays in that line too.
/// The results of `access` must be unused.
void alignScalarsToLines(Emitter &b, AccessRuns &access);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LEGALIZE_LANEORDER_H
