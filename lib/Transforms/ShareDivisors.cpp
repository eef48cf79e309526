//===- ShareDivisors.cpp - One reciprocal for many divisions --------------===//
//
// No chip divides in one instruction. Each division refines a reciprocal and
// tests for rare operands, and the back ends repeat that for every element of a
// tile, also where all have one divisor.
//
//===----------------------------------------------------------------------===//

#include "Support/PassDialects.h"
#include "mlir/IR/Matchers.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Emitter.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILESHAREDIVISORS
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The reciprocal costs a division itself, and each quotient about half of one.
constexpr size_t kFewestSharers = 4;
/// Floats that share one test of their range. All must be in registers at once.
constexpr size_t kMostTestedTogether = 16;

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

/// Whether no step of `divideByReciprocal` overflows or is subnormal.
static Value areInSafeRange(Emitter &b, ValueRange dividends, Value divisor) {
  auto type = cast<FloatType>(divisor.getType());
  int limit = APFloat::semanticsMaxExponent(type.getFloatSemantics()) - 3;
  int precision = static_cast<int>(type.getFPMantissaWidth());
  auto power = [&](int exponent) {
    return b.constant(b.getFloatAttr(type, std::ldexp(1, exponent)));
  };
  // Without their signs, floats rank as unsigned integers, with NaNs last.
  auto magnitude = [&](Value x) { return b.shl(b.toBits(x), 1); };
  auto scaled = [&](int exponent) {
    return magnitude(b.make<arith::MulFOp>(divisor, power(exponent)));
  };

  // A zero is safe. Subtracting 1 wraps it to the top.
  Value most = magnitude(dividends[0]), least = b.sub(most, 1);
  for (Value dividend : dividends.drop_front()) {
    most = b.max(most, magnitude(dividend));
    least = b.min(least, b.sub(magnitude(dividend), 1));
  }
  // A remainder's last bit lies up to two precisions below the dividend.
  Value lowest = b.max(scaled(-limit), magnitude(power(2 * precision - limit)));
  Value hasReciprocal =
      b.both(b.ge(magnitude(divisor), magnitude(power(-limit))),
             b.lt(magnitude(divisor), magnitude(power(limit))));
  return b.both(hasReciprocal,
                b.both(b.ge(least, lowest), b.lt(most, scaled(limit))));
}

/// With a correctly rounded reciprocal, one correction gives the correctly
/// rounded quotient. See Brisebarre, Muller and Raina, "Accelerating correctly
/// rounded floating-point division when the divisor is known in advance".
static Value divideByReciprocal(Emitter &b, Value dividend, Value divisor,
                                Value reciprocal) {
  Value estimate = b.make<arith::MulFOp>(dividend, reciprocal);
  Value remainder =
      b.make<math::FmaOp>(b.make<arith::NegFOp>(divisor), estimate, dividend);
  // The correction would turn -0 into +0.
  return b.make<math::CopySignOp>(
      b.make<math::FmaOp>(remainder, reciprocal, estimate), estimate);
}

/// Replaces `divisions`, none of whose results is used before the last.
static void divideFloatsTogether(ArrayRef<Operation *> divisions) {
  Emitter b(divisions.back());
  Value divisor = divisions.back()->getOperand(1);
  Values dividends = llvm::map_to_vector(
      divisions, [](Operation *op) { return op->getOperand(0); });
  Value reciprocal = b.make<arith::DivFOp>(
      b.constant(b.getFloatAttr(divisor.getType(), 1)), divisor);
  auto byReciprocal = [&] {
    return llvm::map_to_vector(dividends, [&](Value dividend) {
      return divideByReciprocal(b, dividend, divisor, reciprocal);
    });
  };
  // The values queue up, so the last turn leaves each quotient in its place.
  auto oneByOne = [&] {
    return b.rolledLoop(
        dividends.size(), dividends, [&](Value, ValueRange queue) {
          Values next = queue.drop_front();
          next.push_back(arith::DivFOp::create(b, queue.front(), divisor));
          return next;
        });
  };
  Values quotients =
      b.ifElse(areInSafeRange(b, dividends, divisor), byReciprocal, oneByOne);
  for (auto [op, quotient] : llvm::zip_equal(divisions, quotients)) {
    op->getResult(0).replaceAllUsesWith(quotient);
    op->erase();
  }
}

/// The first of `divisions` that can all move down to the last of them.
static ArrayRef<Operation *> takeIndependent(ArrayRef<Operation *> divisions) {
  Block *block = divisions.front()->getBlock();
  Operation *firstUse = nullptr;
  return divisions.take_front(kMostTestedTogether)
      .take_while([&](Operation *op) {
        if (firstUse && !op->isBeforeInBlock(firstUse))
          return false;
        for (Operation *user : op->getUsers()) {
          user = block->findAncestorOpInBlock(*user);
          if (user && (!firstUse || user->isBeforeInBlock(firstUse)))
            firstUse = user;
        }
        return true;
      });
}

/// LLVM shares the reciprocal of a division that may be approximate, and
/// multiplies by one that is exact.
static bool isCostlyFloatDivision(Operation *op) {
  auto division = dyn_cast<arith::DivFOp>(op);
  APFloat divisor(0.0);
  return division && isa<Float32Type, Float64Type>(division.getType()) &&
         !bitEnumContainsAny(division.getFastmath(),
                             arith::FastMathFlags::afn |
                                 arith::FastMathFlags::arcp) &&
         !(matchPattern(division.getRhs(), m_ConstantFloat(&divisor)) &&
           divisor.getExactInverse(nullptr));
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

static bool dividesSigned(Operation *op) {
  return isa<arith::DivSIOp, arith::RemSIOp, arith::FloorDivSIOp,
             arith::CeilDivSIOp>(op);
}

/// LLVM multiplies where the divisor is a constant, and narrow integers divide
/// as floats.
static bool isCostlyIntegerDivision(Operation *op) {
  if (!dividesSigned(op) &&
      !isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp>(op))
    return false;
  Type type = op->getResult(0).getType();
  return (type.isInteger(32) || type.isInteger(64) || type.isIndex()) &&
         !matchPattern(op->getOperand(1), m_Constant());
}

/// With n bits, the inverse (2^n - 1) / divisor is at most 1 below 2^n over the
/// divisor. So the estimate is the quotient or 1 less. The divisions may repeat
/// what they have in common, which LLVM merges.
static Value divideByInverse(Emitter &b, Operation *op) {
  Value dividend = b.toBits(op->getOperand(0));
  Value divisor = b.toBits(op->getOperand(1));
  Type type = divisor.getType();
  auto isNegative = [&](Value x) {
    return dividesSigned(op) ? b.compare(arith::CmpIPredicate::slt, x, 0)
                             : b.flag(false);
  };
  auto negateIf = [&](Value condition, Value x) {
    return b.select(condition, b.sub(b.zero(type), x), x);
  };
  Value top = negateIf(isNegative(dividend), dividend);
  Value bottom = negateIf(isNegative(divisor), divisor);

  Value inverse = b.div(b.constant(type, -1), bottom);
  Value quotient = arith::MulUIExtendedOp::create(b, top, inverse).getHigh();
  Value remainder = b.sub(top, b.mul(quotient, bottom));
  Value isShort = b.ge(remainder, bottom);
  quotient = b.add(quotient, b.zext(isShort, type));
  remainder = b.select(isShort, b.sub(remainder, bottom), remainder);
  if (isa<arith::RemSIOp, arith::RemUIOp>(op))
    return negateIf(isNegative(dividend), remainder);

  Value isBelowZero = isNegative(b.bitXor(dividend, divisor));
  if (!isa<arith::DivSIOp, arith::DivUIOp>(op)) {
    Value roundsOutwards =
        isa<arith::FloorDivSIOp>(op) ? isBelowZero : b.bitNot(isBelowZero);
    quotient = b.add(quotient,
                     b.zext(b.both(roundsOutwards, b.ne(remainder, 0)), type));
  }
  return negateIf(isBelowZero, quotient);
}

static void divideIntegersTogether(ArrayRef<Operation *> divisions) {
  DenseSet<Value> dividends;
  for (Operation *op : divisions)
    dividends.insert(op->getOperand(0));
  if (dividends.size() < kFewestSharers)
    return;
  for (Operation *op : divisions) {
    Emitter b(op);
    Value result = op->getResult(0);
    result.replaceAllUsesWith(b.sext(divideByInverse(b, op), result.getType()));
    op->erase();
  }
}

static void shareDivisors(Block *block) {
  llvm::MapVector<Value, SmallVector<Operation *>> floats, integers;
  for (Operation &op : *block) {
    if (isCostlyFloatDivision(&op))
      floats[op.getOperand(1)].push_back(&op);
    else if (isCostlyIntegerDivision(&op))
      integers[op.getOperand(1)].push_back(&op);
  }
  // All groups are found first, since each change renumbers the block.
  SmallVector<ArrayRef<Operation *>> groups;
  for (ArrayRef<Operation *> rest : llvm::make_second_range(floats))
    while (rest.size() >= kFewestSharers) {
      ArrayRef<Operation *> group = takeIndependent(rest);
      rest = rest.drop_front(group.size());
      if (group.size() >= kFewestSharers)
        groups.push_back(group);
    }
  llvm::for_each(groups, divideFloatsTogether);
  llvm::for_each(llvm::make_second_range(integers), divideIntegersTogether);
}

namespace {
struct ShareDivisors : tile::impl::TileShareDivisorsBase<ShareDivisors> {
  void runOnOperation() override {
    // A walk visits a block after those in it, and so never meets a new one.
    getOperation()->walk(shareDivisors);
  }
};
} // namespace
