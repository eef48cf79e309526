//===- Disjointness.h - Asserting that arrays do not overlap ----*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_DISJOINTNESS_H
#define TILE_LIB_TRANSFORMS_SUPPORT_DISJOINTNESS_H

#include "tile/Analysis/Uniformity.h"
#include "tile/Target/Chip.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {

/// The checks are exact, so they accept arrays that interleave. They call
/// `kIntersectFunction`, which only the CPU device has.
class DisjointnessChecks {
public:
  explicit DisjointnessChecks(const Chip &chip) : chip(chip) {}

  /// Asserts at `b` that no two of `arrays` share a byte.
  void check(Emitter &b, ValueRange arrays, StringRef message);

private:
  /// Whether all threads get to `b` with the same `arrays`.
  bool isUniform(Emitter &b, ValueRange arrays);

  const Chip &chip;
  DenseMap<Operation *, UniformityAnalysis> analyses;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_DISJOINTNESS_H
