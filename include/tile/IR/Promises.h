//===- Promises.h - What a kernel's arguments promise -----------*- C++ -*-===//

#ifndef TILE_IR_PROMISES_H
#define TILE_IR_PROMISES_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tile/IR/TileDialect.h"

namespace mlir::tile {

/// The `tile.*` attributes of one argument. The compiler relies on them, and
/// launchers check them.
struct Promises {
  static constexpr StringLiteral kAlign = "tile.align";
  static constexpr StringLiteral kDistinct = "tile.distinct";
  static constexpr StringLiteral kSizes = "tile.sizes";
  static constexpr StringLiteral kStrides = "tile.strides";
  static constexpr StringLiteral kRange = "tile.range";
  static constexpr std::array kNames = {kAlign, kDistinct, kSizes, kStrides,
                                        kRange};

  static Promises of(FunctionOpInterface kernel, unsigned argument);
  /// Nothing is promised unless `value` is a kernel's argument.
  static Promises of(Value value);

  /// The address of a memref's first element is a multiple of this many bytes.
  int64_t align = 1;
  /// No element of a memref is also one of another argument.
  bool isDistinct = false;
  /// One range for each dimension of a memref, or none. Strides count elements.
  SmallVector<RangeAttr> sizes, strides;
  /// An integer's, or null.
  RangeAttr range;
};

} // namespace mlir::tile

#endif // TILE_IR_PROMISES_H
