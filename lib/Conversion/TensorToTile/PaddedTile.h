//===- PaddedTile.h - Tensors of bounded size, held in tiles ----*- C++ -*-===//
//
// A tile's shape is static, but tiling leaves tensors whose last piece is
// smaller. Such a tensor lives in the corner of a tile of its greatest size.
// Between two converted ops it is written as upstream writes a padded result:
//
//   %t = tensor.extract_slice %tile[0, 0] [8, %n] [1, 1]
//       : tensor<8x128xf32> to tensor<8x?xf32>
//
// The slice is dead once all of its users are converted. The load of such a
// tile pads with poison until a user asks for a value there.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_TENSORTOTILE_PADDEDTILE_H
#define TILE_LIB_CONVERSION_TENSORTOTILE_PADDEDTILE_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::tile {

struct PaddedTile {
  /// Whether `tensor` is static, or is what `toTensor` gave.
  static bool holds(Value tensor);
  static PaddedTile of(Value tensor);

  /// The tensor as a value of `type`, which may add or drop axes of size 1.
  Value toTensor(ImplicitLocOpBuilder &b, Type type) const;
  /// Adds or drops axes of size 1, to match `shape`. Fails if it differs in
  /// more than that.
  FailureOr<PaddedTile> withUnitAxesOf(ImplicitLocOpBuilder &b,
                                       ArrayRef<int64_t> shape) const;

  /// Its elements past `sizes` are arbitrary.
  Value tile;
  SmallVector<OpFoldResult> sizes;
};

ArrayRef<int64_t> getTileShape(Value tile);
/// The type of `tile` with another shape, and no layout.
RankedTensorType withShape(Value tile, ArrayRef<int64_t> shape);

/// These emit nothing where there is nothing to do.
Value reshapeTile(ImplicitLocOpBuilder &b, Value tile, ArrayRef<int64_t> shape);
/// Cuts each axis short, or extends it with arbitrary elements.
Value resizeTile(ImplicitLocOpBuilder &b, Value tile, ArrayRef<int64_t> shape);
/// Adds, drops or changes the layout.
Value castTile(ImplicitLocOpBuilder &b, Value tile, Type type);

Value splatTile(ImplicitLocOpBuilder &b, Value scalar, ArrayRef<int64_t> shape);

/// Each element's coordinate along `axis` plus `offset`, in i32.
Value getCoordinates(ImplicitLocOpBuilder &b, ArrayRef<int64_t> shape,
                     int64_t axis, OpFoldResult offset);

/// Which elements of a tile lie in the box of `sizes`, or null if all do. With
/// no `offsets` the box starts at the origin.
Value getBoxMask(ImplicitLocOpBuilder &b, ArrayRef<int64_t> shape,
                 ArrayRef<OpFoldResult> sizes,
                 ArrayRef<OpFoldResult> offsets = {});

/// `tile`, with `value` outside the box of `sizes`.
Value fillPadding(ImplicitLocOpBuilder &b, Value tile,
                  ArrayRef<OpFoldResult> sizes, TypedAttr value);

bool areSameSize(OpFoldResult a, OpFoldResult b);

/// The extent that holds every value of `size`, if a tile can have it.
std::optional<int64_t> findExtent(OpFoldResult size);

/// The shape of the tile that holds a tensor of `sizes` for `op`. A size with
/// no known bound is asserted to be at most `maxExtent`, or is refused if that
/// is 0.
FailureOr<SmallVector<int64_t>> chooseTileShape(ImplicitLocOpBuilder &b,
                                                Operation *op,
                                                ArrayRef<OpFoldResult> sizes,
                                                int64_t maxExtent);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_TENSORTOTILE_PADDEDTILE_H
