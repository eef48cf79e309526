//===- TotalArithmetic.cpp - Arithmetic that is defined on all data -------===//
//
// Padding and masked-off elements flow through every op on a tile. If one could
// make an op undefined, LLVM would conclude that the element never occurs, and
// delete the bounds check that produced it.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Distribute.h"

#include "Support/PassDialects.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Index/IR/IndexOps.h"
#include "tile/Utils/Inlining.h"

using namespace mlir;
using namespace mlir::tile;

/// These flags make a result poison when they are false, and the user cannot
/// vouch for padding. Without them the op computes the same wherever they hold.
static void dropPoisonFlags(Operation *op) {
  if (auto flagged = dyn_cast<arith::ArithIntegerOverflowFlagsInterface>(op))
    op->setAttr(flagged.getIntegerOverflowAttrName(),
                arith::IntegerOverflowFlagsAttr::get(
                    op->getContext(), arith::IntegerOverflowFlags::none));
  if (auto flagged = dyn_cast<arith::ArithFastMathInterface>(op))
    if (arith::FastMathFlagsAttr flags = flagged.getFastMathFlagsAttr())
      op->setAttr(
          flagged.getFastMathAttrName(),
          arith::FastMathFlagsAttr::get(
              op->getContext(),
              bitEnumClear(flags.getValue(), arith::FastMathFlags::nnan |
                                                 arith::FastMathFlags::ninf)));
  if (isa<arith::DivSIOp, arith::DivUIOp, arith::ShRSIOp, arith::ShRUIOp>(op))
    op->removeAttr("isExact");
  if (auto flagged = dyn_cast<LLVM::IntegerOverflowFlagsInterface>(op))
    flagged.setOverflowFlags(LLVM::IntegerOverflowFlags::none);
  if (auto flagged = dyn_cast<LLVM::ExactFlagInterface>(op))
    flagged.setIsExact(false);
  if (auto flagged = dyn_cast<LLVM::FastmathFlagsInterface>(op))
    if (LLVM::FastmathFlagsAttr flags = flagged.getFastmathAttr())
      op->setAttr(
          flagged.getFastmathAttrName(),
          LLVM::FastmathFlagsAttr::get(
              op->getContext(),
              bitEnumClear(flags.getValue(), LLVM::FastmathFlags::nnan |
                                                 LLVM::FastmathFlags::ninf)));
}

// A combiner may spell its arithmetic in any of three dialects.

static bool isUnsignedDivision(Operation *op) {
  return isa<arith::DivUIOp, arith::RemUIOp, arith::CeilDivUIOp, index::DivUOp,
             index::RemUOp, index::CeilDivUOp, LLVM::UDivOp, LLVM::URemOp>(op);
}

static bool isSignedDivision(Operation *op) {
  return isa<arith::DivSIOp, arith::RemSIOp, arith::CeilDivSIOp,
             arith::FloorDivSIOp, index::DivSOp, index::RemSOp,
             index::CeilDivSOp, index::FloorDivSOp, LLVM::SDivOp, LLVM::SRemOp>(
      op);
}

static bool isRemainder(Operation *op) {
  return isa<arith::RemSIOp, arith::RemUIOp, index::RemSOp, index::RemUOp,
             LLVM::SRemOp, LLVM::URemOp>(op);
}

static bool isLogicalShift(Operation *op) {
  return isa<arith::ShLIOp, arith::ShRUIOp, index::ShlOp, index::ShrUOp,
             LLVM::ShlOp, LLVM::LShrOp>(op);
}

static bool isArithmeticShift(Operation *op) {
  return isa<arith::ShRSIOp, index::ShrSOp, LLVM::AShrOp>(op);
}

static Value emitWithRhs(Emitter &b, Operation *op, Value rhs) {
  Operation *copy = b.clone(*op);
  copy->setOperand(1, rhs);
  return copy->getResult(0);
}

/// Divides by 1 in place of 0 and -1, which gives their remainder. The guard
/// asks nothing of the dividend, so elements that share a divisor still do.
static Value emitDivision(Emitter &b, Operation *op) {
  Value dividend = op->getOperand(0), divisor = op->getOperand(1);
  Type type = divisor.getType();
  // An i1 has no 1 to divide by: true is -1.
  if (b.widthOf(type) == 1)
    return isRemainder(op) ? b.zero(type) : b.bitAnd(dividend, divisor);
  Value isByZero = b.eq(divisor, 0);
  Value negates = isSignedDivision(op) ? b.eq(divisor, -1) : Value();
  Value isReplaced = negates ? b.bitOr(isByZero, negates) : isByZero;
  Value result =
      emitWithRhs(b, op, b.select(isReplaced, b.constant(type, 1), divisor));
  // The product is 0, or the negated dividend, which wraps.
  return isRemainder(op)
             ? result
             : b.select(isReplaced, b.mul(dividend, divisor), result);
}

static Value emitShift(Emitter &b, Operation *op) {
  Value amount = op->getOperand(1);
  unsigned width = b.widthOf(amount.getType());
  if (isArithmeticShift(op))
    return emitWithRhs(b, op, b.min(amount, width - 1));
  // Up to 32 bits, NVPTX folds this select into the shift, which clamps.
  return b.select(b.lt(amount, width), emitWithRhs(b, op, amount),
                  b.zero(amount.getType()));
}

static Value emitSaturatingConversion(Emitter &b, Operation *op) {
  Value value = op->getOperand(0);
  Type type = op->getResult(0).getType();
  auto convert = [&](Value one) -> Value {
    if (b.widthOf(one.getType()) < 32)
      one = b.make<arith::ExtFOp>(b.getF32Type(), one);
    return HwFloatToIntOp::create(b, getElementTypeOrSelf(type), one,
                                  isa<arith::FPToUIOp, LLVM::FPToUIOp>(op));
  };
  if (!isa<VectorType>(type))
    return convert(value);
  return vector::FromElementsOp::create(
      b, type,
      llvm::map_to_vector(vector::ToElementsOp::create(b, value).getResults(),
                          convert));
}

/// Wider types are refused later.
static bool convertsFloatToInteger(Emitter &b, Operation *op) {
  return isa<arith::FPToSIOp, arith::FPToUIOp, LLVM::FPToSIOp, LLVM::FPToUIOp>(
             op) &&
         b.widthOf(op->getOperand(0).getType()) <= 64 &&
         b.widthOf(op->getResult(0).getType()) <= 64;
}

Values tile::makeTotal(Operation *op) {
  dropPoisonFlags(op);
  Emitter b(op);
  Value total;
  if (isSignedDivision(op) || isUnsignedDivision(op))
    total = emitDivision(b, op);
  else if (isLogicalShift(op) || isArithmeticShift(op))
    total = emitShift(b, op);
  else if (convertsFloatToInteger(b, op))
    total = emitSaturatingConversion(b, op);
  else
    return op->getResults();
  op->replaceAllUsesWith(ValueRange(total));
  op->erase();
  return {total};
}

/// A callee's other callers see a change only where they were undefined.
static void makeRegionTotal(Region &region, DenseSet<Operation *> &done) {
  // An affine map may divide by a symbol.
  region.walk([](affine::AffineApplyOp op) {
    OpBuilder b(op);
    if (auto results = affine::expandAffineMap(b, op.getLoc(), op.getMap(),
                                               op.getOperands()))
      IRRewriter(b).replaceOp(op, *results);
  });
  region.walk([&](Operation *op) {
    FunctionOpInterface callee = getVisibleCallee(op);
    if (!callee)
      makeTotal(op);
    else if (done.insert(callee).second)
      makeRegionTotal(callee.getFunctionBody(), done);
  });
}

void tile::makeCombinersTotal(FunctionOpInterface function,
                              DenseSet<Operation *> &done) {
  function.walk([&](Operation *op) {
    if (isa<ReduceOp, ScanOp, ClusterReduceOp, ClusterScanOp>(op))
      for (Region &combiner : op->getRegions())
        makeRegionTotal(combiner, done);
  });
}
