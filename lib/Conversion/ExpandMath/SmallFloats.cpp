//===- SmallFloats.cpp - Conversions of floats of up to 8 bits ------------===//
//
// These give what APFloat gives, as MLIR's folder does. The chips' instructions
// agree with it on values within a format's range, but each vendor has its own
// way with overflow and NaN. So those results are replaced afterwards.
//
//===----------------------------------------------------------------------===//

#include "SmallFloats.h"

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

static Scalar widenInSoftware(Scalar bits, FloatType from) {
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

static Scalar narrowInSoftware(Scalar x, FloatType to) {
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

/// Applies `convert` to neighbours. An odd last value is paired with itself.
static Scalars convertPairs(ArrayRef<Scalar> values,
                            function_ref<Scalars(Scalar, Scalar)> convert) {
  Scalars results;
  for (size_t i = 0; i < values.size(); i += 2)
    results.append(
        convert(values[i], values[std::min(i + 1, values.size() - 1)]));
  results.truncate(values.size());
  return results;
}

Scalars widenSmallFloats(ArrayRef<Scalar> codes, FloatType from,
                         bool byInstruction) {
  if (byInstruction)
    return convertPairs(codes, [&](Scalar low, Scalar high) {
      return widenPair(low, high, from);
    });
  return llvm::map_to_vector<2>(
      codes, [&](Scalar code) { return widenInSoftware(code, from); });
}

double getLargest(FloatType type) {
  return APFloat::getLargest(type.getFloatSemantics()).convertToDouble();
}

/// Gives `code` if the f32 `x` rounds to a finite value of `to`, and otherwise
/// the infinity or NaN that `arith.truncf` gives.
static Scalar mendOverflow(Scalar x, Scalar code, FloatType to) {
  Format format(to);
  double largest = getLargest(to);
  auto midpoint = static_cast<float>(
      largest + std::ldexp(1, std::ilogb(largest) - format.fractionBits - 1));
  float lastFinite = format.encode(midpoint) == format.largest()
                         ? midpoint
                         : std::nextafter(midpoint, 0.0F);
  Scalar a = abs(x);
  Scalar beyond = code.like(format.encode(kInfinity));
  if (APFloat::semanticsHasInf(format.semantics))
    beyond = select(a <= kInfinity, beyond, format.encode(kNaN));
  if (format.hasNegativeZero())
    beyond = select(hasSignBit(x), beyond | format.signBit(), beyond);
  return select(a <= lastFinite, code, beyond);
}

/// A saturating conversion gives NVIDIA's NaN, which has every bit set but the
/// sign, or else the format's only one.
static Scalar mendNaN(Scalar x, Scalar code, FloatType to) {
  Format format(to);
  int nan = format.hasNegativeZero() ? format.signBit() - 1 : format.signBit();
  return select(x != x, nan, code); // NOLINT(misc-redundant-expression)
}

Scalars narrowToSmallFloats(ArrayRef<Scalar> values, Narrowing how) {
  auto narrowEach = [&](ArrayRef<Scalar> all) {
    return llvm::map_to_vector<2>(
        all, [&](Scalar x) { return narrowInSoftware(x, how.to); });
  };
  // The instructions take f32s, and an f64 must not be rounded twice.
  bool byInstruction = how.byInstruction && values[0].isSingle();
  if (!byInstruction && !how.saturates)
    return narrowEach(values);

  bool isSaturatedByChip = byInstruction && !values[0].isOnAMD();
  double largest = getLargest(how.to);
  Scalars inRange(values);
  if (!isSaturatedByChip)
    for (Scalar &x : inRange)
      x = intrinsic("llvm.minnum",
                    {intrinsic("llvm.maxnum", {x, -largest}), largest});
  auto narrowTwo = [&](Scalar low, Scalar high) {
    return narrowPair(low, high, how.from, how.to);
  };
  Scalars codes =
      byInstruction ? convertPairs(inRange, narrowTwo) : narrowEach(inRange);
  for (auto [x, code] : llvm::zip_equal(values, codes)) {
    if (!how.saturates)
      code = mendOverflow(x, code, how.to);
    else if (!isSaturatedByChip)
      code = mendNaN(x, code, how.to);
  }
  return codes;
}

} // namespace mlir::tile::formula
