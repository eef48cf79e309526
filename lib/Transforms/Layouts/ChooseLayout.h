//===- ChooseLayout.h - The cheapest layout for some ops --------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_LAYOUTS_CHOOSELAYOUT_H
#define TILE_LIB_TRANSFORMS_LAYOUTS_CHOOSELAYOUT_H

#include "tile/IR/TileDialect.h"

namespace mlir::tile {

/// What the ops that share a layout do with it.
struct Workload {
  struct Access {
    /// The axis whose neighbours are neighbours in memory, if there is one.
    std::optional<unsigned> axis;
    int64_t elementBytes;
    int64_t longestRun;
    bool writes;
    bool isAtomic;
    /// Whether each row has an index of its own to fetch and check.
    bool picksRows;
  };
  struct Fold {
    unsigned axis;
    bool isScan;
  };
  /// A smaller tile, without `axis`, whose layout is already chosen.
  struct Slice {
    unsigned axis;
    LayoutAttr layout;
  };

  SmallVector<Access> accesses;
  SmallVector<Fold> folds;
  SmallVector<Slice> slices;
};

struct BlockShape {
  int64_t threads;
  int64_t warpSize;
};

LayoutAttr chooseLayout(RankedTensorType tile, const Workload &workload,
                        BlockShape block);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LAYOUTS_CHOOSELAYOUT_H
