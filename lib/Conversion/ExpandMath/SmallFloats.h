//===- SmallFloats.h - Conversions of floats of up to 8 bits ----*- C++ -*-===//
//
// A small float is held as an integer of its width. Software and the chips'
// instructions narrow to the same bits.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_CONVERSION_EXPANDMATH_SMALLFLOATS_H
#define TILE_LIB_CONVERSION_EXPANDMATH_SMALLFLOATS_H

#include "Scalar.h"

namespace mlir::tile::formula {

/// Whether every chip that `op` will be compiled for converts `type` itself.
/// `chip` is the one that it is lowered for.
bool hasConversions(Operation *op, const Chip &chip, FloatType type);

/// Gives an f32 for each of `codes`.
Scalars widenSmallFloats(ArrayRef<Scalar> codes, FloatType from,
                         bool byInstruction);

struct Narrowing {
  /// The type that the values had before they became f32s or f64s.
  FloatType from;
  FloatType to;
  /// As `tile.truncf_sat` does, or else as `arith.truncf`.
  bool saturates;
  bool byInstruction;
};

Scalars narrowToSmallFloats(ArrayRef<Scalar> values, Narrowing how);

/// The greatest finite value of `type`.
double getLargest(FloatType type);

// Float8Instructions.cpp. Each converts two elements with one instruction.
Scalars widenPair(Scalar low, Scalar high, FloatType from);
/// On AMD the values must be within the range of `to`. NVIDIA saturates, and
/// gives 0x7F for a NaN.
Scalars narrowPair(Scalar low, Scalar high, FloatType from, FloatType to);

} // namespace mlir::tile::formula

#endif // TILE_LIB_CONVERSION_EXPANDMATH_SMALLFLOATS_H
