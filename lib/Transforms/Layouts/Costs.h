//===- Costs.h - What a layout costs the ops that use it --------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_LAYOUTS_COSTS_H
#define TILE_LIB_TRANSFORMS_LAYOUTS_COSTS_H

#include "tile/IR/TileDialect.h"
#include "tile/Target/AtomicStrategy.h"

#include <functional>

namespace mlir::tile {

// Costs are in units of one arithmetic instruction in each thread. They are
// rough, and set so that the benchmark's kernels get their fastest layouts on
// Hopper.
constexpr double kRegisterCost = 2;
constexpr double kShuffleCost = 3;
constexpr double kAccessCost = 8;
constexpr double kBarrierCost = 24;
constexpr double kAtomicCost = 32;

/// Memory takes writes by the sector, and no cache near the thread joins them.
constexpr int64_t kSectorBytes = 32;
/// A bank of L1 or of workgroup memory serves this much at once.
constexpr int64_t kBankBytes = 4;

/// The cost of an elementwise op, for one element.
double getArithmeticCost(Operation *op);

struct BlockShape {
  int64_t threads;
  int64_t warpSize;
};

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
    bool isInLoop;
    /// The longest run that promises allow. Only OddRows.h reads it.
    int64_t promisedRun;
    /// Whether the cost allows for rows that are an odd distance apart.
    bool mayHaveOddRows;
    /// If so, the tile is taken to span the width of its array.
    bool startsAtFixedColumn;
  };
  /// An op that combines the elements along an axis.
  struct Fold {
    unsigned axis;
    bool isScan;
    bool isInLoop;
    /// The shuffles that move one element.
    int64_t words = 1;
  };

  RankedTensorType tile;
  SmallVector<Access> accesses;
  SmallVector<Fold> folds;
  /// The costs of ops that price a layout themselves.
  SmallVector<std::function<double(const Layout &)>, 0> others;
};

double getCost(const Layout &layout, const Workload &workload,
               BlockShape block);

/// The cost of passing a tile in `layout` through workgroup memory.
double getConversionCost(const Layout &layout);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LAYOUTS_COSTS_H
