//===- ScalarCode.h - Running scalar code on every element ------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_TENSORTOTILE_SCALARCODE_H
#define TILE_LIB_CONVERSION_TENSORTOTILE_SCALARCODE_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tile {

/// Rebuilds the scalar ops of a body as ops on tiles of one shape. A value that
/// is the same for all elements stays a scalar.
class ScalarCode {
public:
  ScalarCode(ImplicitLocOpBuilder &b, ArrayRef<int64_t> shape)
      : b(b), shape(shape) {}

  /// `rebuilt` is a tile or a scalar.
  void bind(Value scalar, Value rebuilt) { values.map(scalar, rebuilt); }
  void bindToCoordinate(Value scalar, int64_t axis);
  /// Binds `scalar` to the element of `tile` that `map` gives each coordinate.
  void bindToElement(Value scalar, Value tile, AffineMap map);

  /// The operands of `op` must be bound, or come from outside the body.
  LogicalResult rebuild(Operation *op);
  /// Rebuilds all but the terminator.
  LogicalResult rebuild(Block &block);

  Value get(Value scalar) const { return values.lookupOrDefault(scalar); }
  Value getTile(Value scalar);

private:
  SmallVector<Value> getTiles(ValueRange scalars);
  LogicalResult rebuildBranch(Operation *op);
  SmallVector<Value> rebuildMap(AffineMap map, ValueRange operands);
  Value gather(Value tile, ValueRange indices);

  ImplicitLocOpBuilder &b;
  SmallVector<int64_t> shape;
  IRMapping values;
};

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_TENSORTOTILE_SCALARCODE_H
