//===- Powers.cpp - Powers, roots and remainders --------------------------===//

#include "Functions.h"

namespace mlir::tile::formula {

Scalar fast::sqrt(Scalar x) {
  return intrinsic(
      x.isOnAMD() ? "llvm.amdgcn.sqrt" : "llvm.nvvm.sqrt.approx.ftz.f", x);
}

Scalar fast::rsqrt(Scalar x) {
  return intrinsic(
      x.isOnAMD() ? "llvm.amdgcn.rsq" : "llvm.nvvm.rsqrt.approx.ftz.f", x);
}

Scalar rsqrt(Scalar x) {
  if (!x.isSingle())
    return 1 / sqrt(x);
  if (!x.isOnAMD())
    return intrinsic("llvm.nvvm.rsqrt.approx.f", x);
  Scalar isSubnormal = x < 0x1p-126;
  Scalar result = fast::rsqrt(select(isSubnormal, x * 0x1p24, x));
  return select(isSubnormal, result * 0x1p12, result);
}

Scalar cbrt(Scalar x) {
  Scalar a = abs(x);
  Scalar guess = exp(log(a) * (1.0 / 3));
  // One step of Newton's method.
  Scalar root = fma(a / (guess * guess) - guess, 1.0 / 3, guess);
  Scalar isZero = a == 0;
  return select(isZero | (a == kInfinity), x, withSignOf(x, root));
}

/// Applies C's rules to `magnitude`, which is exp(y * log|x|).
static Scalar finishPower(Scalar x, Scalar y, Scalar isOdd, Scalar magnitude) {
  Scalar isNumber = y == y; // NOLINT(misc-redundant-expression)
  Scalar isOne = (abs(x) == 1) & isNumber;
  isOne = isOne | (x == 1);
  Scalar result = select(isOne | (y == 0), 1, magnitude);
  result = select(isOdd, withSignOf(x, result), result);
  Scalar isComplex = trunc(y) != y;
  isComplex = isComplex & (x < 0);
  return select(isComplex & (x > -kInfinity), kNaN, result);
}

static Scalar isOddInteger(Scalar y) {
  Scalar half = y * 0.5;
  return abs(half - trunc(half)) == 0.5;
}

Scalar pow(Scalar x, Scalar y) {
  Scalar magnitude = exp(preciseLog(abs(x)) * y);
  return finishPower(x, y, isOddInteger(y), magnitude);
}

Scalar fast::pow(Scalar x, Scalar y) {
  Scalar magnitude = fast::exp2(fast::log2(abs(x)) * y);
  return finishPower(x, y, isOddInteger(y), magnitude);
}

static Scalar integerPower(Scalar x, Scalar n) {
  Scalars done = whileLoop(
      {x.like(1), x, n}, [](ArrayRef<Scalar> state) { return state[2] != 0; },
      [](ArrayRef<Scalar> state) -> Scalars {
        Scalar isOdd = (state[2] & 1) != 0;
        return {select(isOdd, state[0] * state[1], state[0]),
                state[1] * state[1], shiftInZeros(state[2], 1)};
      });
  // A negative power truncates to 0, unless it is of 1 or -1.
  Scalar isFraction = n < 0;
  isFraction = isFraction & (x != 1);
  return select(isFraction & (x != -1), 0, done[0]);
}

Scalar powi(Scalar x, Scalar n) {
  if (!isa<FloatType>(x.type()))
    return integerPower(x, n);
  // The float type may not hold n.
  n = n.toInteger(64);
  Scalar low = n & 0xFFF;
  Scalar high = (n - low).to(x.type());
  Pair y = Pair::sum(high, low.to(x.type()));
  Scalar magnitude = exp(preciseLog(abs(x)) * y);
  return finishPower(x, y.high, (n & 1) != 0, magnitude);
}

/// Exact, unlike NVPTX's `frem`. Each round takes off a multiple of y whose
/// quotient the float type holds.
Scalar fmod(Scalar x, Scalar y) {
  Scalar divisor = abs(y);
  std::pair<Scalar, Scalar> parts = split(divisor);
  Scalar isValid = divisor > 0;
  isValid = isValid & (abs(x) < kInfinity);
  Scalars done = whileLoop(
      select(isValid, abs(x), kNaN),
      [&](ArrayRef<Scalar> state) { return state[0] >= divisor; },
      [&](ArrayRef<Scalar> state) -> Scalars {
        Scalar rest = state[0];
        Scalar exponent = split(rest).second - (x.fractionBits() - 3);
        Scalar multiple = scale(
            parts.first, intrinsic("llvm.smax", {exponent, parts.second}));
        rest = fma(-trunc(rest / multiple), multiple, rest);
        Scalar isOvershot = rest < 0;
        return {select(isOvershot, rest + multiple, rest)};
      });
  return withSignOf(x, done[0]);
}

} // namespace mlir::tile::formula
