//===- FactorReader.h - The fragments of one factor -------------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_MATMUL_FACTORREADER_H
#define TILE_LIB_TRANSFORMS_MATMUL_FACTORREADER_H

#include "Distribute/Distribute.h"
#include "Matmul/ProductPlan.h"

namespace mlir::tile {

/// What a register adds to its thread's coordinates, in a layout of rank 2.
using Offsets = std::pair<int64_t, int64_t>;
using RegisterMap = DenseMap<Offsets, int64_t>;

Offsets getOffsets(const Layout &layout, int64_t reg);
RegisterMap mapRegisters(const Layout &layout);

/// Where along the depth a step starts: the sum of an i32 and a constant. Only
/// a step whose i32 is 0 may reach past the end.
struct DepthStep {
  Value start;
  int64_t offset;
};

/// Gives a thread what its instructions need of one side of a product, from its
/// registers or from workgroup memory. Coordinates are in the order of the
/// side's fragments: its own axis, and then the depth.
class FactorReader {
public:
  FactorReader(Emitter &b, StagedMatmulOp op, unsigned side,
               const ProductPlan &plan, const ThreadShare &result,
               const Distribution &all);

  bool isInMemory() const { return origin != nullptr; }

  /// One fragment for each of the plan's repeats on this side. It is zero past
  /// the end of the depth, and anything past that of its own axis.
  Tiles read(DepthStep step) const;

private:
  using Starts = std::array<Value, 2>;

  // Each gives the elements at `wanted` from the thread's start, for one step.
  Registers pickRegisters(ArrayRef<Offsets> wanted) const;
  Registers loadRuns(ArrayRef<Offsets> wanted, Value depth) const;
  Registers loadMatrices(ArrayRef<Offsets> wanted, Value depth) const;

  /// The address of `run` neighbours, moved back inside the factor if they may
  /// lie outside. `farthest` is the greatest offset of those that they serve.
  Value getAddress(Starts starts, Offsets offsets, Offsets farthest,
                   int64_t run) const;

  Emitter &b;
  const ProductPlan &plan;
  unsigned side;
  const ThreadShare &result;
  ThreadShare fragment;
  /// Where the first instruction of this thread starts on the side's own axis.
  Value corner;

  /// For a tile.
  Registers held;
  RegisterMap registers;
  /// For a buffer: its address, which axis is contiguous, and the other's
  /// stride in elements.
  Value origin;
  unsigned contiguous = 0;
  int64_t pitch = 0;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_MATMUL_FACTORREADER_H
