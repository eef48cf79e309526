//===- Plan.h - The cheapest way to run a top_k in a layout -----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_PLAN_H
#define TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_PLAN_H

#include "Distribute/Selection/Keys.h"
#include "Distribute/Selection/Team.h"

namespace mlir::tile {

enum class SelectionMethod : uint8_t {
  /// k times, the team finds its least key, whose holder then drops it.
  Extraction,
  /// A sorting network, which drops the keys that can no longer be in the
  /// result.
  Network,
  /// Histograms find the k-th key, and a network sorts those up to it.
  Radix,
  /// A whole sort in loops over private memory, for a share so large that the
  /// others would take too long to compile.
  Looped,
};

/// The sizes of a radix selection.
struct RadixShape {
  RadixShape(const Team &team, int64_t threads, int64_t k, int64_t warpSize);

  int64_t getCapacity() const { return sorters * candidatesEach; }

  int64_t teams;
  /// The bits of a key that one histogram settles.
  unsigned digitBits;
  /// The bins of a team's histogram, and how many of them each member sums.
  int64_t bins, binsEach;
  /// After them come bins that nobody reads.
  int64_t spareBins;

  bool searchesMinimaFirst;
  /// How many more than k members' minima that search may let through.
  int64_t minimaSlack;

  /// A power of two of members sort the candidates.
  int64_t sorters, candidatesEach;
  /// Whether they are one of the team's several warps, so the others can skip
  /// it.
  bool sortsInOneWarp;
};

struct SelectionPlan {
  /// `layout` is that of the op's operand, and `scratchBytes` the most that one
  /// `tile.hw.scratch` may take.
  SelectionPlan(TopKOp op, const Layout &layout, int64_t threads,
                const Chip &chip, int64_t scratchBytes);

  Team team;
  int64_t k;
  /// How many lines a thread holds a part of, and how many elements of each.
  int64_t lines, keysEach;
  SelectionMethod method = SelectionMethod::Looped;
  bool keysHavePositions;
  /// Whether a network's steps between threads are loops.
  bool rolls = false;
  /// In the units of Layouts/Costs.h.
  double cost;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_PLAN_H
