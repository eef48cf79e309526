//===- Footprint.h - Whether two strided arrays share a byte ----*- C++ -*-===//

#ifndef TILE_ANALYSIS_FOOTPRINT_H
#define TILE_ANALYSIS_FOOTPRINT_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <optional>

namespace mlir::tile {

/// The bytes that a strided array covers. Strides may be negative or zero.
struct Footprint {
  struct Axis {
    int64_t extent, strideBytes;
  };

  /// The address of the element whose indices are all 0.
  int64_t origin;
  int64_t elementBytes;
  SmallVector<Axis, 4> axes;
};

/// Exact, so `x[0::2]` and `x[1::2]` do not intersect. The problem is NP-hard,
/// so this gives up on contrived strides, which slicing never produces.
std::optional<bool> intersect(const Footprint &a, const Footprint &b);

/// `i1(ptr, ptr)`: the CPU device's `intersect`, for the checks of promises.
/// Each generic pointer leads to i64 words: the number of axes, the generic
/// address `origin`, `elementBytes`, and then each axis's `extent` and
/// `strideBytes`.
constexpr StringLiteral kIntersectFunction = "__tile_intersect";

} // namespace mlir::tile

#endif // TILE_ANALYSIS_FOOTPRINT_H
