//===- SerialScan.h - One thread's scan of published totals -----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_SERIALSCAN_H
#define TILE_LIB_TRANSFORMS_SUPPORT_SERIALSCAN_H

#include "tile/Utils/Emitter.h"

namespace mlir::tile {

struct Prefix {
  /// The total of the earlier members, which is junk unless there are `any`.
  Values parts;
  Value any;
  /// The total of all, if it was asked for.
  Values total;
};

using CombineValues = function_ref<Values(const Values &, const Values &)>;

/// Folds what `read` gives for each of `count` members, in a loop. The caller
/// is member number `own`.
Prefix scanSerially(Emitter &b, Value count, Value own, bool reverse,
                    function_ref<Values(Value)> read, CombineValues combine);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_SERIALSCAN_H
