//===- Scalar.cpp - Formulas that emit code -------------------------------===//

#include "Scalar.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <cmath>

namespace mlir::tile::formula {

using LLVM::FCmpPredicate;
using LLVM::ICmpPredicate;

static bool isFloat(Scalar x) { return isa<FloatType>(x.type()); }

static Scalar firstTyped(ArrayRef<Scalar> operands) {
  return *llvm::find_if(operands, [](Scalar x) { return bool(x.value); });
}

static SmallVector<Value> valuesLike(Scalar model, ArrayRef<Scalar> operands) {
  return llvm::map_to_vector(operands,
                             [&](Scalar x) { return model.like(x).value; });
}

static Scalars wrapAll(Scalar model, ValueRange values) {
  return Scalars(
      llvm::map_range(values, [&](Value value) { return model.wrap(value); }));
}

template <typename FloatOp, typename IntegerOp = FloatOp>
static Scalar apply(ArrayRef<Scalar> operands) {
  Scalar x = firstTyped(operands);
  SmallVector<Value> values = valuesLike(x, operands);
  if (isFloat(x))
    return x.wrap(FloatOp::create(*x.builder, x.type(), ValueRange(values)));
  return x.wrap(IntegerOp::create(*x.builder, x.type(), ValueRange(values)));
}

static Scalar compare(FCmpPredicate ofFloats, ICmpPredicate ofIntegers,
                      Scalar a, Scalar b) {
  Scalar x = firstTyped({a, b});
  SmallVector<Value> in = valuesLike(x, {a, b});
  if (isFloat(x))
    return x.wrap(LLVM::FCmpOp::create(*x.builder, ofFloats, in[0], in[1]));
  return x.wrap(LLVM::ICmpOp::create(*x.builder, ofIntegers, in[0], in[1]));
}

Scalar Scalar::like(Scalar other) const {
  if (other.value)
    return other;
  if (isFloat(*this))
    return wrap(LLVM::ConstantOp::create(
        *builder, builder->getFloatAttr(type(), other.literal)));
  APInt bits(type().getIntOrFloatBitWidth(),
             static_cast<int64_t>(other.literal), /*isSigned=*/true,
             /*implicitTrunc=*/true);
  return wrap(LLVM::ConstantOp::create(*builder, type(), bits));
}

Scalar Scalar::to(Type target) const {
  if (target == type())
    return *this;
  bool widens = target.getIntOrFloatBitWidth() > type().getIntOrFloatBitWidth();
  if (isFloat(*this))
    return widens ? wrap(LLVM::FPExtOp::create(*builder, target, value))
                  : wrap(LLVM::FPTruncOp::create(*builder, target, value));
  if (isa<FloatType>(target))
    return wrap(LLVM::SIToFPOp::create(*builder, target, value));
  return widens ? wrap(LLVM::SExtOp::create(*builder, target, value))
                : wrap(LLVM::TruncOp::create(*builder, target, value));
}

Scalar Scalar::bitcast() const {
  unsigned width = type().getIntOrFloatBitWidth();
  Type target = builder->getIntegerType(width);
  if (!isFloat(*this))
    target = width == 32 ? builder->getF32Type() : builder->getF64Type();
  return wrap(LLVM::BitcastOp::create(*builder, target, value));
}

Scalar operator+(Scalar a, Scalar b) {
  return apply<LLVM::FAddOp, LLVM::AddOp>({a, b});
}
Scalar operator-(Scalar a, Scalar b) {
  return apply<LLVM::FSubOp, LLVM::SubOp>({a, b});
}
Scalar operator*(Scalar a, Scalar b) {
  return apply<LLVM::FMulOp, LLVM::MulOp>({a, b});
}
Scalar operator/(Scalar a, Scalar b) { return apply<LLVM::FDivOp>({a, b}); }
Scalar operator-(Scalar a) { return apply<LLVM::FNegOp>(a); }
Scalar operator&(Scalar a, Scalar b) { return apply<LLVM::AndOp>({a, b}); }
Scalar operator|(Scalar a, Scalar b) { return apply<LLVM::OrOp>({a, b}); }
Scalar operator^(Scalar a, Scalar b) { return apply<LLVM::XOrOp>({a, b}); }
Scalar operator<<(Scalar a, Scalar b) { return apply<LLVM::ShlOp>({a, b}); }
Scalar operator>>(Scalar a, Scalar b) { return apply<LLVM::AShrOp>({a, b}); }
Scalar shiftInZeros(Scalar a, Scalar count) {
  return apply<LLVM::LShrOp>({a, count});
}
Scalar zeroExtend(Scalar a, unsigned width) {
  Type target = a.builder->getIntegerType(width);
  if (a.type() == target)
    return a;
  return a.wrap(LLVM::ZExtOp::create(*a.builder, target, a.value));
}
Scalar operator<(Scalar a, Scalar b) {
  return compare(FCmpPredicate::olt, ICmpPredicate::slt, a, b);
}
Scalar operator<=(Scalar a, Scalar b) {
  return compare(FCmpPredicate::ole, ICmpPredicate::sle, a, b);
}
Scalar operator==(Scalar a, Scalar b) {
  return compare(FCmpPredicate::oeq, ICmpPredicate::eq, a, b);
}
Scalar operator!=(Scalar a, Scalar b) {
  return compare(FCmpPredicate::une, ICmpPredicate::ne, a, b);
}
Scalar fma(Scalar a, Scalar b, Scalar c) {
  return apply<LLVM::FMAOp>({a, b, c});
}

Scalar select(Scalar condition, Scalar a, Scalar b) {
  SmallVector<Value> in = valuesLike(firstTyped({a, b}), {a, b});
  return condition.wrap(LLVM::SelectOp::create(*condition.builder,
                                               condition.value, in[0], in[1]));
}

Scalars ifElse(Scalar condition, function_ref<Scalars()> then,
               ArrayRef<Scalar> otherwise) {
  FormulaBuilder &b = *condition.builder;
  auto yield = [&](ArrayRef<Scalar> results) {
    scf::YieldOp::create(b, valuesLike(condition, results));
  };
  auto branch = scf::IfOp::create(
      b, condition.value, [&](OpBuilder &, Location) { yield(then()); },
      [&](OpBuilder &, Location) { yield(otherwise); });
  return wrapAll(condition, branch.getResults());
}

Scalars whileLoop(ArrayRef<Scalar> start,
                  function_ref<Scalar(ArrayRef<Scalar>)> condition,
                  function_ref<Scalars(ArrayRef<Scalar>)> step) {
  Scalar x = start.front();
  FormulaBuilder &b = *x.builder;
  SmallVector<Value> initial = valuesLike(x, start);
  auto loop = scf::WhileOp::create(
      b, TypeRange(ValueRange(initial)), initial,
      [&](OpBuilder &, Location, ValueRange state) {
        scf::ConditionOp::create(b, condition(wrapAll(x, state)).value, state);
      },
      [&](OpBuilder &, Location, ValueRange state) {
        scf::YieldOp::create(b, valuesLike(x, step(wrapAll(x, state))));
      });
  return wrapAll(x, loop.getResults());
}

Scalar intrinsic(StringRef name, ArrayRef<Scalar> operands, bool approximate) {
  Scalar x = firstTyped(operands);
  auto call = LLVM::CallIntrinsicOp::create(*x.builder, x.type(),
                                            x.builder->getStringAttr(name),
                                            valuesLike(x, operands));
  if (approximate)
    call.setFastmathFlags(LLVM::FastmathFlags::afn);
  return x.wrap(call.getResult(0));
}

Scalar reciprocal(Scalar x) {
  if (!x.isSingle())
    return 1 / x;
  return intrinsic(
      x.isOnAMD() ? "llvm.amdgcn.rcp" : "llvm.nvvm.rcp.approx.ftz.f", x);
}

Scalar polynomial(Scalar x, ArrayRef<double> coefficients) {
  Scalar sum = coefficients.back();
  for (double coefficient : llvm::reverse(coefficients.drop_back()))
    sum = fma(sum, x, coefficient);
  return sum;
}

Scalar factorialSeries(Scalar x, int first, int step, int terms) {
  SmallVector<double> coefficients;
  double factorial = 1;
  for (int n = 1; n < first + terms * step; factorial *= ++n)
    if (n >= first && (n - first) % step == 0)
      coefficients.push_back(1 / factorial);
  return polynomial(x, coefficients);
}

std::pair<Scalar, Scalar> roundProduct(Scalar x, double factor) {
  // At this size a float's last bit is worth 1.
  Scalar shift = x.like(std::ldexp(1.5, x.fractionBits()));
  Scalar shifted = fma(x, factor, shift);
  return {shifted - shift, shifted.bitcast() - shift.bitcast()};
}

Scalar powerOfTwo(Scalar n) {
  bool isSingle = n.type().isInteger(32);
  return ((n + (isSingle ? 127 : 1023)) << (isSingle ? 23 : 52)).bitcast();
}

Scalar scale(Scalar x, Scalar n) {
  Scalar half = n >> 1;
  Scalar exact = x * powerOfTwo(half);
  return exact * powerOfTwo(n - half);
}

std::pair<Scalar, Scalar> split(Scalar x) {
  int shift = x.fractionBits();
  Scalar isSubnormal = x < std::ldexp(1, 1 - x.exponentBias());
  Scalar bits = select(isSubnormal, x * std::ldexp(1, shift), x).bitcast();
  Scalar exponent =
      (bits - x.like(llvm::numbers::inv_sqrt2).bitcast()) >> shift;
  return {(bits - (exponent << shift)).bitcast(),
          select(isSubnormal, exponent - shift, exponent)};
}

Pair Pair::constant(Scalar model, double high, double low) {
  double rounded = model.isSingle() ? static_cast<float>(high) : high;
  return {model.like(rounded), model.like(high - rounded + low)};
}

Pair Pair::sum(Scalar a, Scalar b) {
  Scalar high = a + b;
  Scalar fromB = high - a;
  Scalar lostOfA = a - (high - fromB);
  return {high, lostOfA + (b - fromB)};
}

Pair Pair::product(Scalar a, Scalar b) {
  Scalar high = a * b;
  return {high, fma(a, b, -high)};
}

Pair operator+(const Pair &a, const Pair &b) {
  Pair result = Pair::sum(a.high, b.high);
  return {result.high, result.low + (a.low + b.low)};
}

Pair operator*(const Pair &a, Scalar b) {
  Pair result = Pair::product(a.high, b);
  return {result.high, fma(a.low, b, result.low)};
}

Pair operator*(const Pair &a, const Pair &b) {
  Pair result = a * b.high;
  return {result.high, fma(a.high, b.low, result.low)};
}

} // namespace mlir::tile::formula
