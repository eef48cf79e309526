//===- Exponentials.cpp - exp, and the functions built on it --------------===//

#include "Functions.h"

namespace mlir::tile::formula {

using llvm::numbers::log2e;

// (tanh(x) / x - 1) / x^2 in x^2, for |x| up to 0.6.
constexpr double kTanhSingle[] = {-0.333333313, 0.133329153, -0.0538739488,
                                  0.0211109594, -0.00626911968};
constexpr double kTanhDouble[] = {
    -0.33333333333333326,  0.13333333333330197,   -0.05396825396475762,
    0.02186948838378093,   -0.008863232113541474, 0.0035920831663434575,
    -0.001455464802800745, 0.0005880541548418729, -0.0002322510406793851,
    8.154737806525365e-05, -1.833596211003942e-05};

// erf(x) / x - 1 in x^2, for |x| up to 1.
constexpr double kErfSingle[] = {0.128379166,   -0.37612626,   0.112835944,
                                 -0.0268542115, 0.00518908724, -0.00080168643,
                                 7.87587487e-05};
constexpr double kErfDouble[] = {
    0.12837916709551256,     -0.37612638903183543,   0.11283791670945006,
    -0.02686617064323777,    0.0052239776071164225,  -0.0008548325975389692,
    0.00012055294904839707,  -1.492473690741966e-05, 1.6447424703317362e-06,
    -1.6208483801871705e-07, 1.3720064546777686e-08, -7.795898827002142e-10};

// log2(erfc(x)) in x - 1, for x from 1 to 4.
constexpr double kErfTailSingle[] = {
    -2.66841722,  -3.8072052,     -1.21648645,    -0.0595996566,
    0.0140410839, -0.00261048297, 0.000323207671, -1.91479703e-05};

// (1 + 2x) exp(x^2) erfc(x) - 1 in (x - k) / (x + k), for x from 0 to where
// erfc underflows. k is 2 for f32 and 4 for f64.
constexpr double kErfcSingle[] = {
    0.276978403,    -0.0927639157,   -0.166031301,  0.164053649,
    -0.0542057231,  -0.00804796629,  0.00863949116, 0.00128244248,
    -0.00125137484, -0.000373059069, 2.1667789e-05};
constexpr double kErfcDouble[] = {
    0.2329951186255525,      -0.13962111684056286,    0.015379652102621091,
    0.0680970542547336,      -0.10103906603637362,    0.09373283499690535,
    -0.0663303658110103,     0.03716751556105671,     -0.016197734065502876,
    0.005031969765051122,    -0.0007577732963739462,  -0.00019925553476007838,
    0.0001506220523230599,   -2.4403160497192634e-05, -1.1224293594679385e-05,
    5.718067004785881e-06,   3.006053020270926e-07,   -8.356886054802244e-07,
    6.326381936013845e-08,   1.1597564919712835e-07,  -7.796210935750394e-09,
    -1.3952812123042382e-08, -1.907388627007971e-09};

Scalar fast::exp2(Scalar x) {
  return intrinsic(
      x.isOnAMD() ? "llvm.amdgcn.exp2" : "llvm.nvvm.ex2.approx.ftz", x);
}

Scalar fast::exp(Scalar x) { return fast::exp2(x * log2e); }

/// A moderate exp(x) as (1 + q) * 2^n, with |q| below 0.42.
static std::pair<Scalar, Scalar> reduceExp(const Pair &x) {
  auto [steps, n] = roundProduct(x.high, log2e);
  Pair unit = ln2(x.high);
  Scalar exact = fma(-steps, unit.high, x.high);
  Scalar rest = fma(-steps, unit.low, x.low);
  Scalar r = exact + rest;
  Scalar series = factorialSeries(r, 2, 1, r.byWidth(6, 12));
  return {exact + fma(r * r, series, rest), n};
}

/// exp(x) * 2^shift.
static Scalar seriesExp(const Pair &x, int shift) {
  double limit = x.high.byWidth(150, 1000);
  auto [q, n] = reduceExp(
      {clamp(x.high, -limit, limit), select(abs(x.high) < limit, x.low, 0)});
  return scale(q + 1, n + shift);
}

/// exp(x) * 2^shift. In f32 only the power of two is clamped, and the
/// instruction takes all the rest, so infinities and NaNs cost nothing.
static Scalar shiftedExp(Scalar x, int shift) {
  if (!x.isSingle())
    return seriesExp({x, x.like(0)}, shift);
  Scalar bounded = intrinsic("llvm.maxnum", {x, (-126 - shift) / log2e});
  bounded = intrinsic("llvm.minnum", {bounded, (127 - shift) / log2e});
  // Rounds to an integer, and leaves the biased exponent in the low bits.
  double rounder = 0x1.8p23 + 127 + shift;
  Scalar rounded = fma(bounded, log2e, rounder);
  Pair factor = Pair::constant(x, log2e, 0);
  Scalar rest = fma(x, factor.low, fma(x, factor.high, rounder - rounded));
  Scalar power = (rounded.bitcast() << 23).bitcast();
  return fast::exp2(rest) * power;
}

Scalar exp(const Pair &x) { return seriesExp(x, 0); }
Scalar exp(Scalar x) { return shiftedExp(x, 0); }

Scalar exp2(Scalar x) {
  if (!x.isSingle())
    return exp(ln2(x) * x);
  return intrinsic(x.isOnAMD() ? "llvm.exp2" : "llvm.nvvm.ex2.approx", x);
}

Scalar expm1(Scalar x) {
  auto [q, n] = reduceExp({clamp(x, -40, x.byWidth(89, 710)), 0});
  // 2^n may overflow where the result does not.
  Scalar half = powerOfTwo(n - 1);
  return select(abs(x) < 0x1p-60, x, fma(half, q, half - 0.5) * 2);
}

Scalar sinh(Scalar x) {
  Scalar a = abs(x);
  Scalar square = a * a;
  Scalar series = factorialSeries(square, 3, 2, x.byWidth(5, 8));
  Scalar small = fma(square * series, a, a);
  Scalar half = shiftedExp(a, -1);
  return withSignOf(x,
                    select(a < 1, small, fma(reciprocal(half), -0.25, half)));
}

Scalar cosh(Scalar x) {
  Scalar half = shiftedExp(abs(x), -1);
  return fma(reciprocal(half), 0.25, half);
}

/// tanh(a), losing relative precision as `a` nears 0.
static Scalar tanhFromExp(Scalar a) {
  Scalar power = a.isSingle() ? fast::exp2(a * (2 * log2e)) : exp(a * 2);
  return fma(reciprocal(power + 1), -2, 1);
}

Scalar tanh(Scalar x) {
  Scalar a = abs(x);
  Scalar square = a * a;
  Scalar fit =
      polynomial(square, x.byWidth<ArrayRef<double>>(kTanhSingle, kTanhDouble));
  Scalar small = fma(square * fit, a, a);
  return withSignOf(x, select(a < 0.6, small, tanhFromExp(a)));
}

Scalar fast::tanh(Scalar x) {
  if (x.isOnAMD())
    return tanhFromExp(x);
  return intrinsic("llvm.tanh", x, /*approximate=*/true);
}

static Scalar erfcOfPositive(Scalar x) {
  Scalar a = clamp(x, 0, x.byWidth(10.5, 27.5));
  double k = x.byWidth(2, 4);
  // (a - k) / (a + k), corrected for the rounding of both.
  Scalar inverse = reciprocal(a + k);
  Scalar t = (a - k) * inverse;
  Scalar residual = fma(-t, a, fma(t + 1, -k, a));
  t = fma(residual, inverse, t);
  Scalar fit =
      polynomial(t, x.byWidth<ArrayRef<double>>(kErfcSingle, kErfcDouble));
  // (1 + fit) / (1 + 2a), likewise.
  inverse = reciprocal(fma(a, 2, 1));
  Scalar scaled = fma(fit, inverse, inverse);
  residual = fma(scaled * -2, a, 1) - scaled + fit;
  scaled = fma(residual, inverse, scaled);
  return scaled * exp(Pair::product(-a, a));
}

Scalar erfc(Scalar x) {
  Scalar tail = erfcOfPositive(abs(x));
  return select(x < 0, 2 - tail, tail);
}

Scalar erf(Scalar x) {
  Scalar a = abs(x);
  Scalar fit =
      polynomial(a * a, x.byWidth<ArrayRef<double>>(kErfSingle, kErfDouble));
  Scalar small = fma(fit, a, a);
  // Past its range the fit only falls.
  Scalar tail = x.isSingle() ? fast::exp2(polynomial(a - 1, kErfTailSingle))
                             : erfcOfPositive(a);
  return withSignOf(x, select(a < 1, small, 1 - tail));
}

} // namespace mlir::tile::formula
