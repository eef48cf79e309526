//===- OrderedFolds.h - Reducing by a combiner, in order --------*- C++ -*-===//
//
// A combiner that need not commute may only join neighbours. In the layout
// `[r4, t256, r5]` a thread folds its runs of 4, and is left with 5 partial
// results that lie 256 apart. Either each of the 5 is reduced across the
// threads, or they are first regrouped through workgroup memory:
//
//   scattered  [t256, r5]    5 reductions across threads, then 4 combines
//   gathered   [r5, t256]    4 combines, then 1 reduction across threads
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_LAYOUTS_ORDEREDFOLDS_H
#define TILE_LIB_TRANSFORMS_LAYOUTS_ORDEREDFOLDS_H

#include "tile/IR/TileOps.h"

namespace mlir::tile {

struct OrderedFold {
  OrderedFold(const Layout &layout, ReduceOp op);

  /// How many neighbours each thread holds, and folds first.
  int64_t run;
  /// The layouts of the runs' totals, before and after regrouping.
  Layout scattered, gathered;
  bool regroups;
  /// What the combiner and its order cost, over a fold by a kind.
  double extraCost;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LAYOUTS_ORDEREDFOLDS_H
