//===- SmallFloats.cpp - Conversions of floats of up to 8 bits ------------===//
//
// These give what APFloat gives, as MLIR's folder does. The chips' own
// instructions would not: they saturate, or know other formats.
//
//===----------------------------------------------------------------------===//

#include "Functions.h"

#include <cmath>

namespace mlir::tile::formula {

namespace {
struct Format {
  explicit Format(FloatType type)
      : semantics(type.getFloatSemantics()), width(type.getWidth()),
        fractionBits(type.getFPMantissaWidth() - 1),
        minExponent(APFloat::semanticsMinExponent(semantics)) {}

  /// The bits that `value` rounds to.
  double encode(double value) const {
    APFloat rounded(value);
    bool losesInfo = false;
    rounded.convert(semantics, APFloat::rmNearestTiesToEven, &losesInfo);
    return rounded.bitcastToAPInt().roundToDouble();
  }
  double largest() const {
    return APFloat::getLargest(semantics).bitcastToAPInt().roundToDouble();
  }
  int signBit() const { return 1 << (width - 1); }
  bool hasNaN() const { return APFloat::semanticsHasNaN(semantics); }
  /// Where it does not, those bits are the NaN.
  bool hasNegativeZero() const { return encode(-0.0) != 0; }

  const llvm::fltSemantics &semantics;
  int width;
  int fractionBits;
  int minExponent;
};
} // namespace

Scalar widenSmallFloat(Scalar bits, FloatType from) {
  Format format(from);
  bits = zeroExtend(bits, 32);
  Scalar magnitude = bits & (format.signBit() - 1);
  // The fields land on an f32's, subnormals too, and the product mends the
  // bias.
  Scalar result = (magnitude << (23 - format.fractionBits)).bitcast() *
                  std::ldexp(1, 126 + format.minExponent);
  if (format.hasNaN())
    result = select(format.hasNegativeZero() ? magnitude > format.largest()
                                             : bits == format.signBit(),
                    kNaN, result);
  if (APFloat::semanticsHasInf(format.semantics))
    result = select(magnitude == format.encode(kInfinity), kInfinity, result);
  return withSignOf((bits << (32 - format.width)).bitcast(), result);
}

Scalar narrowToSmallFloat(Scalar x, FloatType to) {
  Format format(to);
  int dropped = x.fractionBits() - format.fractionBits;
  Scalar a = abs(x);
  Scalar bits = a.bitcast();
  Scalar roundUp = ((bits >> dropped) & 1) + (std::ldexp(1, dropped - 1) - 1);
  int rebias = x.exponentBias() - 1 + format.minExponent;
  Scalar normal =
      shiftInZeros(bits + roundUp, dropped) - (rebias << format.fractionBits);
  // Beside this, a float's last bit is worth the smallest subnormal.
  Scalar rounder = x.like(std::ldexp(1, format.minExponent + dropped));
  Scalar subnormal = (a + rounder).bitcast();
  subnormal = subnormal - rounder.bitcast();
  Scalar code =
      select(a < std::ldexp(1, format.minExponent), subnormal, normal);

  double overflow =
      format.hasNaN() ? format.encode(kInfinity) : format.largest();
  code = select(code > format.largest(), overflow, code);
  if (APFloat::semanticsHasInf(format.semantics))
    code = select(a <= kInfinity, code, format.encode(kNaN));
  Scalar isNegative = hasSignBit(x);
  if (!format.hasNegativeZero())
    isNegative = isNegative & (code != 0);
  return select(isNegative, code | format.signBit(), code)
      .toInteger(format.width);
}

} // namespace mlir::tile::formula
