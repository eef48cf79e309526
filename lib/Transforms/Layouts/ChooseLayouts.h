//===- ChooseLayouts.h - The cheapest layouts for related tiles -*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_LAYOUTS_CHOOSELAYOUTS_H
#define TILE_LIB_TRANSFORMS_LAYOUTS_CHOOSELAYOUTS_H

#include "Layouts/Costs.h"
#include "tile/IR/TileOps.h"

namespace mlir::tile {

/// The tiles and ops that share one layout.
struct Cohort {
  /// An op that relates this cohort's layout to another's. Only the primary end
  /// has the link, unless the op accepts any layouts.
  struct Link {
    /// The layout that suits the peer, if this end has `layout`.
    std::optional<Layout> carry(const Layout &layout, BlockShape block);

    LayoutOpInterface op;
    /// The position of the op's tile that is not primary.
    unsigned position;
    Cohort *peer;
    /// Whether this end is the op's primary tile.
    bool isPrimary;
  };

  Workload workload;
  std::optional<Layout> layout;
  /// Whether the layout is stated, or suits a matrix product or a selection.
  bool isLayoutForced = false;
  SmallVector<Link, 0> links;
  /// The cohorts whose ops need this one's layout to be derived from theirs.
  SmallVector<Cohort *, 0> sources;
};

/// Gives a layout to each of `cohorts` that has none. Of equals, the earlier
/// chooses first.
void chooseLayouts(ArrayRef<Cohort *> cohorts, BlockShape block);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LAYOUTS_CHOOSELAYOUTS_H
