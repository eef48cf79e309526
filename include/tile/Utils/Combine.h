//===- Combine.h - What each kind and NaN policy means ----------*- C++ -*-===//

#ifndef TILE_UTILS_COMBINE_H
#define TILE_UTILS_COMBINE_H

#include "mlir/IR/Builders.h"
#include "tile/IR/TileDialect.h"

namespace mlir::tile {

struct Combining {
  Kind kind;
  std::optional<NanPolicy> nan;
};

/// Combines two scalars or vectors. `lhs` is the earlier value or the one in
/// memory. For a reduction, both have been through `makeTerm`.
Value combine(ImplicitLocOpBuilder &builder, Combining how, Value lhs,
              Value rhs);

/// The result of a reduction of nothing, for a scalar or vector type.
TypedAttr getIdentity(Combining how, Type type);

/// A value that leaves every term as it is, bit for bit. That is the identity,
/// but -0 for a float sum.
TypedAttr getNeutral(Combining how, Type type);

/// The type that values of `type` accumulate in: f32 for narrow float sums and
/// products, f16 for the extrema of 8-bit floats, and otherwise `type`.
Type getAccumulatorType(Kind kind, Type type);

/// Converts `value` to the wider or narrower `type`, as `kind` reads it.
Value convertTerm(ImplicitLocOpBuilder &builder, Kind kind, Value value,
                  Type type);

/// One input of a reduction as a term of `type`: widened, made absolute if the
/// kind says so, and replaced by the identity if it is a NaN to skip.
Value makeTerm(ImplicitLocOpBuilder &builder, Combining how, Value value,
               Type type);

/// How terms combine once `makeTerm` has done its part.
Combining getTermCombining(Combining how);

/// Maps floats to signed integers of the same width that rank as `how`, a min
/// or max, ranks them: -0 below +0, and every NaN as one key that always wins
/// or always loses. `value` is a term, so it has at least 16 bits.
Value toOrderKey(ImplicitLocOpBuilder &builder, Combining how, Value value);
Value fromOrderKey(ImplicitLocOpBuilder &builder, Value key, Type type);

/// Whether a combiner may run on junk, if its result is then ignored.
bool isSpeculatableCombiner(Region &combiner);

/// Inlines a combiner region on the given operands.
SmallVector<Value> applyCombiner(OpBuilder &builder, Region &combiner,
                                 ValueRange lhs, ValueRange rhs);

} // namespace mlir::tile

#endif // TILE_UTILS_COMBINE_H
