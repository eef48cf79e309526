//===- FixedPoint.cpp - Expanding the ops of reproducible sums ------------===//
//
// Every step is exact or correctly rounded, so all chips give the same bits.
//
//===----------------------------------------------------------------------===//

#include "Legalize/Legalize.h"
#include "Support/PassDialects.h"

using namespace mlir;
using namespace mlir::tile;

/// A sum's magnitude is at most 2 to this power. The bit above it shows a sum
/// of too many terms.
constexpr int64_t kSumBits = 62;
constexpr int64_t kHasPlusInfinity = 1, kHasMinusInfinity = 2;

/// The base-2 logarithm of the unit, as an i32.
static Value emitUnitExponent(Emitter &b, Value bound, uint64_t terms) {
  // 2^(field - 126) is the least power of two above every f32 of that field.
  Value field = b.min(b.bitAnd(b.shr(b.toBits(bound), 23), 0xFF), 254);
  return b.add(field, llvm::Log2_64_Ceil(terms) - kSumBits - 126);
}

/// `exponent` is an i32 within the normal range of `type`.
static Value emitPowerOfTwo(Emitter &b, Value exponent, FloatType type) {
  Value field =
      b.add(exponent, APFloat::semanticsMaxExponent(type.getFloatSemantics()));
  return b.bitcast(b.shl(b.zext(field, b.getIntegerType(type.getWidth())),
                         type.getFPMantissaWidth() - 1),
                   type);
}

static Values emitToFixed(Emitter &b, Value term, Value bound, uint64_t terms) {
  FloatType f32 = b.getF32Type();
  if (term.getType() != f32)
    term = b.make<arith::ExtFOp>(f32, term);
  auto compare = [&](arith::CmpFPredicate predicate, Value x, Value y) {
    return b.make<arith::CmpFOp>(predicate, x, y);
  };
  Value magnitude = b.make<math::AbsFOp>(term);
  Value isInfinite = compare(arith::CmpFPredicate::OEQ, magnitude,
                             b.constant(b.getF32FloatAttr(INFINITY)));
  Value fits = b.both(compare(arith::CmpFPredicate::OLE, magnitude, bound),
                      b.bitNot(isInfinite));

  // The factor may lie outside f32's range, but its two halves do not.
  Value exponent = b.sub(b.i32(0), emitUnitExponent(b, bound, terms));
  Value half = b.make<arith::ShRSIOp>(exponent, b.i32(1));
  Value scaled = b.select(fits, term, b.zero(f32));
  for (Value part : {half, b.sub(exponent, half)})
    scaled = b.make<arith::MulFOp>(scaled, emitPowerOfTwo(b, part, f32));
  Value fixed = b.make<arith::FPToSIOp>(b.getI64Type(),
                                        b.make<math::RoundEvenOp>(scaled));

  Value infinity = b.select(compare(arith::CmpFPredicate::OEQ, term, magnitude),
                            b.i32(kHasPlusInfinity), b.i32(kHasMinusInfinity));
  Value special = b.select(isInfinite, infinity,
                           b.i32(kHasPlusInfinity | kHasMinusInfinity));
  return {fixed, b.select(fits, b.i32(0), special)};
}

/// Keeps the leading `precision` bits of an i64, and sets the last of them if
/// any bit after it is set. Rounding that to 2 bits fewer, or to still fewer,
/// gives what rounding the whole number would.
static Value roundToOdd(Emitter &b, Value magnitude, int64_t precision) {
  Type type = magnitude.getType();
  Value length =
      b.sub(b.constant(type, 64), b.make<math::CountLeadingZerosOp>(magnitude));
  Value dropped = b.sub(
      b.shl(b.constant(type, 1), b.sub(b.max(length, precision), precision)),
      1);
  // Adding all ones carries into the last kept bit if any dropped bit is set.
  Value sticky = b.add(b.bitAnd(magnitude, dropped), dropped);
  return b.bitAnd(b.bitOr(magnitude, sticky), b.bitNot(dropped));
}

static Value emitFromFixed(Emitter &b, Value fixed, Value flags, Value bound,
                           uint64_t terms, FloatType type) {
  FloatType f32 = b.getF32Type(), f64 = b.getF64Type();
  Value magnitude = b.make<math::AbsIOp>(fixed);
  Value isInRange = b.lt(magnitude, (int64_t{1} << kSumBits) + 1);
  if (type != f64)
    magnitude = roundToOdd(b, magnitude, type.getFPMantissaWidth() + 2);
  Value sum = b.make<arith::MulFOp>(
      b.make<arith::UIToFPOp>(f64, magnitude),
      emitPowerOfTwo(b, emitUnitExponent(b, bound, terms), f64));
  sum = b.select(b.compare(arith::CmpIPredicate::slt, fixed, 0),
                 b.make<arith::NegFOp>(sum), sum);
  // On the way to 16 bits, f32 is exact for all that does not round to 0.
  if (type != f64)
    sum = b.make<arith::TruncFOp>(f32, sum);
  if (type.getWidth() < 32)
    sum = b.make<arith::TruncFOp>(type, sum);

  const llvm::fltSemantics &format = type.getFloatSemantics();
  // As integers, since LLVM may take any NaN for another.
  auto bitsOf = [&](const APFloat &number) {
    return b.constant(b.getIntegerAttr(b.getIntegerType(type.getWidth()),
                                       number.bitcastToAPInt()));
  };
  Value bits = b.select(b.both(isInRange, b.eq(flags, 0)), b.toBits(sum),
                        bitsOf(APFloat::getQNaN(format)));
  for (int64_t flag : {kHasPlusInfinity, kHasMinusInfinity})
    bits = b.select(b.eq(flags, flag),
                    bitsOf(APFloat::getInf(format, flag == kHasMinusInfinity)),
                    bits);
  return b.bitcast(bits, type);
}

/// Applies `emit` to the scalars at each position of the op's operands.
static Values mapElements(Emitter &b, Operation *op,
                          function_ref<Values(const Values &)> emit) {
  auto vector = dyn_cast<VectorType>(op->getResultTypes().front());
  if (!vector)
    return emit(op->getOperands());
  auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
    return vector::ToElementsOp::create(b, operand);
  });
  SmallVector<Values> elements(op->getNumResults());
  for (int64_t i : llvm::seq(vector.getNumElements())) {
    Values scalars = emit(llvm::map_to_vector(
        operands, [&](Operation *all) -> Value { return all->getResult(i); }));
    for (auto [all, scalar] : llvm::zip_equal(elements, scalars))
      all.push_back(scalar);
  }
  Values results;
  for (auto [type, all] : llvm::zip_equal(op->getResultTypes(), elements))
    results.push_back(vector::FromElementsOp::create(b, type, all));
  return results;
}

Expansion tile::expand(Emitter &b, ToFixedOp op, const Chip &) {
  return mapElements(b, op, [&](const Values &in) {
    return emitToFixed(b, in[0], in[1], op.getTerms());
  });
}

Expansion tile::expand(Emitter &b, FromFixedOp op, const Chip &) {
  auto type = cast<FloatType>(getElementTypeOrSelf(op.getType()));
  return mapElements(b, op, [&](const Values &in) {
    return Values{emitFromFixed(b, in[0], in[1], in[2], op.getTerms(), type)};
  });
}
