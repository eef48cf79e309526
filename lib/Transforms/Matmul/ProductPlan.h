//===- ProductPlan.h - A matrix product as instructions ---------*- C++ -*-===//
//
// A product repeats one instruction over its result, and in steps along its
// depth. That is the chip's matrix instruction if the result has the layout of
// its accumulator. Otherwise it is a run of multiply-adds, which counts as an
// instruction of one row and one column that each thread executes alone.
//
// The left factor is side 0 and the right one side 1, so a side's *own* axis is
// the result's axis of that number. Its other axis is the depth.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_MATMUL_PRODUCTPLAN_H
#define TILE_LIB_TRANSFORMS_MATMUL_PRODUCTPLAN_H

#include "tile/IR/TileDialect.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

constexpr int64_t kWarpgroupThreads = 128;

/// What a product multiplies, and where.
struct Product {
  /// `op` is a `tile.matmul` or a `tile.staged_matmul`.
  Product(Operation *op, const Chip &chip);

  /// The layouts in which the result can take the chip's matrix instruction,
  /// one for each useful grid of warps.
  SmallVector<Layout, 0> getAccumulatorLayouts() const;

  const Chip &chip;
  int64_t threads;
  Type factorElement, sumElement;
  std::array<int64_t, 2> shape;
  int64_t depth;
};

/// Which lane and register hold each element of one instruction's operands.
struct Fragments {
  Layout result;
  /// For each side, axis 0 is its own and axis 1 the depth.
  std::array<Layout, 2> factors;
};

class ProductPlan {
public:
  ProductPlan(const Product &product, const Layout &result);

  bool usesMatrixUnit() const { return fragments.result.getNumThreads() > 1; }
  /// Whether each four warps hold whole results of `wgmma`, on a chip that has
  /// it.
  bool suitsWarpgroups() const;
  /// How much of the depth one instruction covers.
  int64_t getStep() const { return fragments.factors[0].getPaddedExtent(1); }

  /// Whether a factor in `layout` has each element in the thread that needs it.
  bool takesFromRegisters(unsigned side, const Layout &layout) const;

  /// With the layout of each factor, if it is known yet.
  double getCost(std::array<const Layout *, 2> factors) const;

  const Product &product;
  const Layout &result;
  Fragments fragments;
  /// For each of the result's axes, how far from a thread's first instruction
  /// each of its instructions starts.
  std::array<SmallVector<int64_t>, 2> repeats;
};

/// The offsets that a thread's registers have along `axis`, in rising order.
SmallVector<int64_t> getRegisterOffsets(const Layout &layout, unsigned axis);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_MATMUL_PRODUCTPLAN_H
