//===- AccessShape.h - How a tile lines up with memory ----------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_ACCESSSHAPE_H
#define TILE_LIB_TRANSFORMS_SUPPORT_ACCESSSHAPE_H

#include "tile/Target/AtomicStrategy.h"

namespace mlir::tile {

/// What is known of a tile's access at compile time, whatever its layout.
struct AccessShape {
  AccessShape(AccessOpInterface op, const Chip &chip);

  /// The tile axis that runs along a dimension of the memory, if any does.
  std::optional<unsigned> getAxis(int64_t dimension) const;
  /// Whether the index of `dimension` is a tile with the value's whole shape.
  bool gathers(int64_t dimension) const;
  /// Whether elements of the tile differ in their index of `dimension`.
  bool spans(int64_t dimension) const;

  AccessOpInterface op;
  RankedTensorType tile;
  /// A pointer counts as one dimension without an end.
  SmallVector<int64_t> strides;
  int64_t elementBytes;
  /// The dimension along which neighbours in the tile may be neighbours in
  /// memory.
  std::optional<int64_t> dense;
  /// The most neighbours that one instruction should take, and if that is 1,
  /// why.
  int64_t longestRun = 1;
  StringRef whyScalar;
  /// Whether rows go in full runs although that leaves a few elements at the
  /// end.
  bool hasTail = false;
  /// The run that a layout should aim for, which may be shorter. `whyScalar`
  /// also says why this is 1.
  int64_t preferredRun = 1;
  /// Whether it is an atomic that takes a compare-and-swap loop.
  bool retries = false;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_ACCESSSHAPE_H
