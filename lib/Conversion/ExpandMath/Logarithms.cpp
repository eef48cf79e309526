//===- Logarithms.cpp - log, and the functions built on it ----------------===//
//
// With x = m * 2^e and s = (m - 1) / (m + 1), log(m) is 2s + 2s^3/3 + ...
// NVIDIA's instruction cannot serve: near 1 it bounds only the absolute error.
// AMD's can, and LLVM expands the f32 intrinsics accurately around it.
//
//===----------------------------------------------------------------------===//

#include "Functions.h"

namespace mlir::tile::formula {

namespace numbers = llvm::numbers;

Pair ln2(Scalar model) {
  return Pair::constant(model, numbers::ln2, 2.3190468138462996e-17);
}

/// 2 / first + 2z / (first + 2) + ..., up to the divisor `last`.
static Scalar oddSeries(Scalar z, int first, int last) {
  SmallVector<double> coefficients;
  for (int divisor = first; divisor <= last; divisor += 2)
    coefficients.push_back(2.0 / divisor);
  return polynomial(z, coefficients);
}

/// `result` where `x` is positive and finite, and any logarithm of it
/// elsewhere.
static Scalar withLimits(Scalar x, Scalar result) {
  Scalar limit = select(x == 0, -kInfinity, select(x > 0, x, kNaN));
  Scalar isPositive = x > 0;
  return select(isPositive & (x < kInfinity), result, limit);
}

/// log(x) as log(m) and e.
static std::pair<Scalar, Scalar> reduceLog(Scalar x) {
  auto [m, e] = split(x);
  Scalar f = m - 1;
  Scalar s = f * reciprocal(m + 1);
  Scalar z = s * s;
  // 2s = f - f^2/2 + s * f^2/2, in which the error of s hardly counts.
  Scalar halfSquare = f * f * 0.5;
  Scalar tail = fma(z, oddSeries(z, 3, x.byWidth(9, 21)), halfSquare);
  return {f + fma(s, tail, -halfSquare), e.to(x.type())};
}

Scalar log(Scalar x) {
  if (x.isSingle() && x.isOnAMD())
    return intrinsic("llvm.log", x);
  auto [logOfM, e] = reduceLog(x);
  return withLimits(x, fma(e, numbers::ln2, logOfM));
}

Scalar log2(Scalar x) {
  if (x.isSingle() && x.isOnAMD())
    return intrinsic("llvm.log2", x);
  auto [logOfM, e] = reduceLog(x);
  return withLimits(x, fma(logOfM, numbers::log2e, e));
}

Pair preciseLog(Scalar x) {
  auto [m, e] = split(x);
  Scalar f = m - 1;
  Scalar inverse = reciprocal(m + 1);
  Scalar high = f * inverse;
  Pair s = {high, fma(-high, f, fma(high, -2, f)) * inverse};
  Pair z = s * s;
  Pair series = Pair::constant(x, 2.0 / 3, 3.700743415417188e-17) +
                Pair{z.high * oddSeries(z.high, 5, x.byWidth(13, 25)), 0};
  Pair logOfM = s * z * series;
  logOfM = logOfM + Pair{s.high * 2, s.low * 2};
  Pair sum = ln2(x) * e.to(x.type()) + logOfM;
  return {withLimits(x, sum.high), sum.low};
}

/// Exact for powers of ten, whose logarithms get rounded down to integers.
Scalar log10(Scalar x) {
  Pair natural = preciseLog(x);
  Pair result =
      natural * Pair::constant(x, numbers::log10e, 1.098319650216765e-17);
  return withLimits(x, result.high + result.low);
}

Scalar log1p(Scalar x) {
  Scalar sum = x + 1;
  Scalar lost = x - (sum - 1);
  Scalar correction = lost * reciprocal(sum);
  correction = select(abs(correction) < 1, correction, 0);
  return select(sum == 1, x, log(sum) + correction);
}

/// log1p(`near`), or log(2a) once `a` is too large to square.
static Scalar inverseHyperbolic(Scalar a, Scalar near) {
  Scalar isHuge = a > 0x1p60;
  Scalar result = log1p(select(isHuge, a, near));
  return select(isHuge, result + numbers::ln2, result);
}

Scalar asinh(Scalar x) {
  Scalar a = abs(x);
  Scalar ratio = a / (sqrt(fma(a, a, 1)) + 1);
  return withSignOf(x, inverseHyperbolic(a, fma(a, ratio, a)));
}

Scalar acosh(Scalar x) {
  Scalar root = sqrt(fma(x, x, -1));
  Scalar result = inverseHyperbolic(x, x - 1 + root);
  return select(x < 1, kNaN, result);
}

Scalar atanh(Scalar x) {
  Scalar a = abs(x);
  return withSignOf(x, log1p(a / (1 - a) * 2) * 0.5);
}

Scalar fast::log2(Scalar x) {
  return intrinsic(
      x.isOnAMD() ? "llvm.amdgcn.log" : "llvm.nvvm.lg2.approx.ftz.f", x);
}
Scalar fast::log(Scalar x) { return fast::log2(x) * numbers::ln2; }
Scalar fast::log10(Scalar x) {
  return fast::log2(x) * (numbers::ln2 * numbers::log10e);
}

} // namespace mlir::tile::formula
