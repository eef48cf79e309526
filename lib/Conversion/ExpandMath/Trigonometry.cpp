//===- Trigonometry.cpp - Circular functions and their inverses -----------===//

#include "Functions.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

#include <cmath>

namespace mlir::tile::formula {

using llvm::numbers::pi;

// (atan(x) / x - 1) / x^2 in x^2, for |x| up to 1.
constexpr double kAtanSingle[] = {-0.333333313,  0.199997395,   -0.142785683,
                                  0.110337645,   -0.0865688026, 0.0625016913,
                                  -0.0358715393, 0.0135077713,  -0.00238699722};
constexpr double kAtanDouble[] = {
    -0.3333333333333333,     0.1999999999999753,     -0.14285714285384132,
    0.11111111093490827,     -0.09090908590891934,   0.07692298971033217,
    -0.06666564699289104,    0.05881506877793656,    -0.052579733342841106,
    0.04737749579527779,     -0.04260356632601652,   0.03749486812535247,
    -0.031277189066996385,   0.023696731580048622,   -0.015535152475414177,
    0.008368931178450162,    -0.0034958859739163094, 0.0010496035084968515,
    -0.00019996189377901382, 1.806195461861215e-05};

// pi / 2 as a sum of three floats.
constexpr double kQuarterTurnSingle[] = {0x1.921fb6p0, -0x1.777a5cp-25,
                                         -0x1.ee59dap-50};
constexpr double kQuarterTurnDouble[] = {pi / 2, 6.123233995736766e-17,
                                         -1.4973849048591698e-33};

// 2 / pi in fixed point, from the word before the point.
constexpr uint64_t kTwoOverPi[] = {
    0x0000000000000000, 0xA2F9836E4E441529, 0xFC2757D1F534DDC0,
    0xDB6295993C439041, 0xFE5163ABDEBBC561, 0xB7246E3A424DD2E0,
    0x06492EEA09D1921C, 0xFE1DEB1CB129A73E, 0xE88235F52EBB4484,
    0xE99C7026B45F7E41, 0x3991D639835339F4, 0x9C845F8BBDF9283B,
    0x1FF897FFDE05980F, 0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7,
    0x4F463F669E5FEA2D, 0x7527BAC7EBE5F17B, 0x3D0739F78A5292EA,
    0x6BFB5FB11F8D5D08, 0x56033046FC7B6BAB};

static Pair quarterTurn(Scalar model) {
  return Pair::constant(model, kQuarterTurnDouble[0], kQuarterTurnDouble[1]);
}

/// Three words of `kTwoOverPi`, from its bit `start`.
static Scalars readTwoOverPi(Scalar start) {
  constexpr StringLiteral kName = "__tile_two_over_pi";
  constexpr unsigned kGlobalSpace = 1;
  FormulaBuilder &b = *start.builder;
  Type word = b.getI64Type();
  auto table = b.symbols.lookup<LLVM::GlobalOp>(kName);
  if (!table) {
    OpBuilder detached(b.getContext());
    int64_t size = std::size(kTwoOverPi);
    table = LLVM::GlobalOp::create(
        detached, b.getLoc(), LLVM::LLVMArrayType::get(word, size),
        /*isConstant=*/true, LLVM::Linkage::Internal, kName,
        DenseElementsAttr::get(RankedTensorType::get(size, word),
                               ArrayRef(kTwoOverPi)),
        /*alignment=*/8, kGlobalSpace);
    b.symbols.insert(table);
  }
  Value base = LLVM::AddressOfOp::create(b, table);
  auto load = [&](int offset) {
    Value index = ((start >> 6) + offset).value;
    return start.wrap(LLVM::LoadOp::create(
        b, word, LLVM::GEPOp::create(b, base.getType(), word, base, index)));
  };
  Scalars words = {load(0), load(1), load(2), load(3)};
  for (int i = 0; i < 3; ++i)
    words[i] = intrinsic("llvm.fshl", {words[i], words[i + 1], start});
  words.pop_back();
  return words;
}

/// Payne and Hanek's reduction: multiplies the significand by just those bits
/// of 2 / pi that decide the product modulo 4.
static Scalars reduceHugeAngle(Scalar a) {
  int shift = a.fractionBits();
  Scalar bits = zeroExtend(a.bitcast(), 64);
  Scalar exponent = bits >> shift;
  Scalar significand = zeroExtend(bits - ((exponent - 1) << shift), 128);
  Scalars words = readTwoOverPi(exponent + (62 - a.exponentBias() - shift));
  auto times = [&](int i) { return significand * zeroExtend(words[i], 128); };
  // In units of 2^-126 quarter turns.
  Scalar angle = times(0) << 64;
  angle = angle + times(1);
  angle = angle + shiftInZeros(times(2), 64);
  Scalar rest = (angle << 2) >> 2;
  Scalar quadrant = (angle - rest) >> 126;

  // Pieces of 24 bits convert exactly.
  Pair sum = {(rest >> 104).toInteger(32).to(a.type()) * 0x1p-22, a.like(0)};
  for (int low = 80; low > 0; low -= 24) {
    Scalar piece = ((rest >> low).toInteger(32) & 0xFFFFFF).to(a.type());
    sum = sum + Pair{piece * std::ldexp(1, low - 126), 0};
  }
  sum = sum * quarterTurn(a);
  return {sum.high + sum.low, quadrant.toInteger(32)};
}

namespace {
/// The sine and cosine of what is left of |x| after whole quarter turns.
struct ReducedAngle {
  Scalar quadrant;
  Scalar sine;
  Scalar cosine;

  Scalar sineAfter(int quarterTurns) const {
    Scalar total = quadrant + quarterTurns;
    Scalar result = select((total & 1) != 0, cosine, sine);
    Scalar isNegative = (total & 2) != 0;
    return select(isNegative, -result, result);
  }
};
} // namespace

static ReducedAngle reduceAngle(Scalar x) {
  Scalar a = abs(x);
  auto [steps, quadrant] = roundProduct(a, 2 / pi);
  Scalar near = a;
  for (double part :
       x.byWidth<ArrayRef<double>>(kQuarterTurnSingle, kQuarterTurnDouble))
    near = fma(steps, -part, near);
  Scalar isHuge = a > x.byWidth(0x1p16, 0x1p31);
  isHuge = isHuge & (a < kInfinity);
  Scalars reduced = ifElse(isHuge, [&] { return reduceHugeAngle(a); },
                           {near, quadrant.toInteger(32)});
  Scalar r = reduced[0];
  Scalar z = -r * r;
  return {reduced[1], fma(z * factorialSeries(z, 3, 2, x.byWidth(4, 8)), r, r),
          fma(z, factorialSeries(z, 2, 2, x.byWidth(5, 8)), 1)};
}

static Scalar negateIfSigned(Scalar x, Scalar result) {
  Scalar isNegative = hasSignBit(x);
  return select(isNegative, -result, result);
}

Scalar sin(Scalar x) { return negateIfSigned(x, reduceAngle(x).sineAfter(0)); }
Scalar cos(Scalar x) { return reduceAngle(x).sineAfter(1); }

Scalar tan(Scalar x) {
  ReducedAngle angle = reduceAngle(x);
  Scalar sine = angle.sineAfter(0);
  return negateIfSigned(x, sine / angle.sineAfter(1));
}

/// AMD's instructions count in turns, and gfx9's take at most 256 of them.
static Scalar fractionOfTurn(Scalar x) {
  return intrinsic("llvm.amdgcn.fract", x * (0.5 / pi));
}

Scalar fast::sin(Scalar x) {
  return x.isOnAMD() ? intrinsic("llvm.amdgcn.sin", fractionOfTurn(x))
                     : intrinsic("llvm.nvvm.sin.approx.ftz.f", x);
}

Scalar fast::cos(Scalar x) {
  return x.isOnAMD() ? intrinsic("llvm.amdgcn.cos", fractionOfTurn(x))
                     : intrinsic("llvm.nvvm.cos.approx.ftz.f", x);
}

Scalar fast::tan(Scalar x) {
  Scalar sine = fast::sin(x);
  return sine * reciprocal(fast::cos(x));
}

Scalar atan2(Scalar y, Scalar x) {
  Scalar rise = abs(y);
  Scalar run = abs(x);
  Scalar isSteep = rise > run;
  Scalar smaller = select(isSteep, run, rise);
  Scalar slope = smaller / select(isSteep, rise, run);
  // Two zeros, or two infinities.
  slope = select(rise == run, select(rise == 0, rise, 1), slope);
  Scalar square = slope * slope;
  Scalar fit =
      polynomial(square, x.byWidth<ArrayRef<double>>(kAtanSingle, kAtanDouble));
  Scalar angle = fma(square * fit, slope, slope);

  Scalar isLeft = hasSignBit(x);
  Scalar quarters = select(isSteep, 1, select(isLeft, x.like(2), 0));
  angle = select(isSteep ^ isLeft, -angle, angle);
  Pair unit = quarterTurn(x);
  return withSignOf(y,
                    fma(quarters, unit.high, fma(quarters, unit.low, angle)));
}

Scalar atan(Scalar x) { return atan2(x, x.like(1)); }
Scalar asin(Scalar x) { return atan2(x, sqrt(fma(-x, x, 1))); }
Scalar acos(Scalar x) { return atan2(sqrt(fma(-x, x, 1)), x); }

} // namespace mlir::tile::formula
