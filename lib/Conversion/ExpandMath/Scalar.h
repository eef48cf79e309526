//===- Scalar.h - Formulas that emit code -----------------------*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_EXPANDMATH_SCALAR_H
#define TILE_LIB_CONVERSION_EXPANDMATH_SCALAR_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/SymbolTable.h"
#include "tile/Target/Chip.h"

#include <limits>

namespace mlir::tile::formula {

struct FormulaBuilder : ImplicitLocOpBuilder {
  FormulaBuilder(Operation *before, Vendor vendor, SymbolTable &symbols)
      : ImplicitLocOpBuilder(before->getLoc(), before), vendor(vendor),
        symbols(symbols) {}

  Vendor vendor;
  /// Where functions and tables go.
  SymbolTable &symbols;
};

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// An f32, an f64, a signed integer or a condition. A literal takes the type of
/// the operands beside it. Nothing is fused or reassociated.
class Scalar {
public:
  Scalar(double literal) : literal(literal) {}
  Scalar(FormulaBuilder &builder, Value value)
      : builder(&builder), value(value) {}

  /// Gives `other` this one's type if it is a literal.
  Scalar like(Scalar other) const;
  Scalar wrap(Value other) const { return {*builder, other}; }
  Type type() const { return value.getType(); }
  bool isSingle() const { return type().isF32(); }
  bool isOnAMD() const { return builder->vendor == Vendor::AMD; }
  template <typename T>
  T byWidth(T forSingle, T forDouble) const {
    return isSingle() ? forSingle : forDouble;
  }
  int fractionBits() const { return byWidth(23, 52); }
  int exponentBias() const { return byWidth(127, 1023); }

  /// Converts a float to a float, or a signed integer to anything.
  Scalar to(Type target) const;
  Scalar toInteger(unsigned width) const {
    return to(builder->getIntegerType(width));
  }
  /// Reinterprets a float as an integer, or an integer as a float.
  Scalar bitcast() const;

  double literal = 0;
  FormulaBuilder *builder = nullptr;
  Value value;
};

using Scalars = SmallVector<Scalar, 2>;

Scalar operator+(Scalar a, Scalar b);
Scalar operator-(Scalar a, Scalar b);
Scalar operator*(Scalar a, Scalar b);
Scalar operator/(Scalar a, Scalar b);
Scalar operator-(Scalar a);
Scalar operator&(Scalar a, Scalar b);
Scalar operator|(Scalar a, Scalar b);
Scalar operator^(Scalar a, Scalar b);
Scalar operator<<(Scalar a, Scalar b);
Scalar operator>>(Scalar a, Scalar b);
Scalar shiftInZeros(Scalar a, Scalar count);
Scalar zeroExtend(Scalar a, unsigned width);

// As in C, only `!=` holds for a NaN.
Scalar operator<(Scalar a, Scalar b);
Scalar operator<=(Scalar a, Scalar b);
Scalar operator==(Scalar a, Scalar b);
Scalar operator!=(Scalar a, Scalar b);
inline Scalar operator>(Scalar a, Scalar b) { return b < a; }
inline Scalar operator>=(Scalar a, Scalar b) { return b <= a; }

Scalar select(Scalar condition, Scalar a, Scalar b);
/// Runs `then` only if `condition` holds.
Scalars ifElse(Scalar condition, function_ref<Scalars()> then,
               ArrayRef<Scalar> otherwise);
Scalars whileLoop(ArrayRef<Scalar> start,
                  function_ref<Scalar(ArrayRef<Scalar>)> condition,
                  function_ref<Scalars(ArrayRef<Scalar>)> step);

/// An intrinsic whose result has its first operand's type.
Scalar intrinsic(StringRef name, ArrayRef<Scalar> operands,
                 bool approximate = false);
Scalar fma(Scalar a, Scalar b, Scalar c);
inline Scalar abs(Scalar x) { return intrinsic("llvm.fabs", x); }
inline Scalar sqrt(Scalar x) { return intrinsic("llvm.sqrt", x); }
inline Scalar trunc(Scalar x) { return intrinsic("llvm.trunc", x); }
inline Scalar withSignOf(Scalar sign, Scalar x) {
  return intrinsic("llvm.copysign", {x, sign});
}
inline Scalar hasSignBit(Scalar x) { return x.bitcast() < 0; }
/// Keeps a NaN.
inline Scalar clamp(Scalar x, double low, double high) {
  return select(x < low, low, select(x > high, high, x));
}

/// Within 1 ulp. An f32 operand or result that is subnormal is flushed.
Scalar reciprocal(Scalar x);

/// Coefficients run from the constant term up.
Scalar polynomial(Scalar x, ArrayRef<double> coefficients);
/// The sum of x^k / (first + k * step)! for k below `terms`.
Scalar factorialSeries(Scalar x, int first, int step, int terms);

/// The integer nearest to `x * factor`, as a float and as an integer. It must
/// be well below 2^fractionBits.
std::pair<Scalar, Scalar> roundProduct(Scalar x, double factor);
/// 2^n in the float type as wide as `n`, for a normal result.
Scalar powerOfTwo(Scalar n);
/// x * 2^n for `x` near 1, also if that overflows or underflows.
Scalar scale(Scalar x, Scalar n);
/// A positive finite `x` as m * 2^e, with m between sqrt(1/2) and sqrt(2).
std::pair<Scalar, Scalar> split(Scalar x);

/// An unevaluated sum, with about twice the precision of its parts. If `high`
/// is not finite, `low` means nothing.
struct Pair {
  Scalar high;
  Scalar low;

  /// The constant `high + low` in the type of `model`.
  static Pair constant(Scalar model, double high, double low);
  static Pair sum(Scalar a, Scalar b);
  static Pair product(Scalar a, Scalar b);
};

Pair operator+(const Pair &a, const Pair &b);
Pair operator*(const Pair &a, const Pair &b);
Pair operator*(const Pair &a, Scalar b);

} // namespace mlir::tile::formula

#endif // TILE_LIB_CONVERSION_EXPANDMATH_SCALAR_H
