//===- Walking.cpp - Tiles that move on with a loop -----------------------===//

#include "Support/Walking.h"

#include "Support/TileRules.h"
#include "mlir/IR/OperationSupport.h"
#include "tile/Analysis/Integers.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::tile;

/// Bounds the searches below, which would visit a shared operand once per use.
constexpr unsigned kDeepestIndex = 8;

/// How much `value` grows with the induction variable, if it is linear in that.
static std::optional<int64_t> findSlope(Value value, scf::ForOp loop,
                                        IntegerAnalysis &integers,
                                        unsigned depth = 0) {
  if (value == loop.getInductionVar())
    return 1;
  if (loop.isDefinedOutsideOfLoop(value))
    return 0;
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() != 0 || !isPure(op) || depth == kDeepestIndex)
    return std::nullopt;
  SmallVector<int64_t> slopes;
  for (Value operand : op->getOperands()) {
    std::optional<int64_t> slope =
        findSlope(operand, loop, integers, depth + 1);
    if (!slope)
      return std::nullopt;
    slopes.push_back(*slope);
  }
  if (llvm::all_of(slopes, [](int64_t slope) { return slope == 0; }))
    return 0;
  if (isa<arith::AddIOp>(op))
    return llvm::checkedAdd(slopes[0], slopes[1]);
  if (isa<arith::SubIOp>(op))
    return llvm::checkedSub(slopes[0], slopes[1]);
  if (!isa<arith::MulIOp>(op))
    return std::nullopt;
  unsigned moving = slopes[0] == 0 ? 1 : 0;
  std::optional<int64_t> factor =
      integers.of(op->getOperand(1 - moving)).getConstant();
  return factor ? llvm::checkedMul(slopes[moving], *factor) : std::nullopt;
}

/// Whether `a` and `b` are one value, or the same arithmetic on such values.
static bool areEqual(Value a, Value b, unsigned depth = 0) {
  Operation *first = a.getDefiningOp(), *second = b.getDefiningOp();
  if (a == b || !first || !second || depth == kDeepestIndex)
    return a == b;
  return first->getNumResults() == 1 && first->getNumRegions() == 0 &&
         isPure(first) &&
         OperationEquivalence::isEquivalentTo(
             first, second,
             [&](Value x, Value y) {
               return success(areEqual(x, y, depth + 1));
             },
             /*markEquivalent=*/nullptr, OperationEquivalence::IgnoreLocations);
}

/// Whether the values of `index` in any two iterations are `extent` apart.
static bool movesOn(Value index, int64_t extent, scf::ForOp loop) {
  Emitter b(loop);
  IntegerAnalysis integers(b);
  std::optional<int64_t> slope = findSlope(index, loop, integers);
  if (!slope || loop.getUnsignedCmp())
    return false;
  auto rate = std::abs(static_cast<double>(*slope));
  // In modular arithmetic, a long way on could be back at the start.
  double reach =
      rate *
      (static_cast<double>(integers.of(loop.getUpperBound()).getHighest()) -
       static_cast<double>(integers.of(loop.getLowerBound()).getLowest()));
  return rate * integers.of(loop.getStep()).getLowest() >= extent &&
         reach <=
             std::ldexp(1.5, static_cast<int>(b.widthOf(index.getType())) - 1);
}

/// The tile's extent along a dimension of its memref.
static int64_t getWindowExtent(AccessOpInterface op, size_t dimension) {
  ArrayRef<int64_t> shape = cast<ShapedType>(op.getAccessType()).getShape();
  size_t fromEnd = op.getIndices().size() - dimension;
  return fromEnd <= shape.size() ? shape[shape.size() - fromEnd] : 1;
}

bool tile::areIterationsDisjoint(AccessOpInterface a, AccessOpInterface b,
                                 scf::ForOp loop) {
  // With other strides, two indices may name one address.
  auto memref = dyn_cast<MemRefType>(a.getBase().getType());
  if (!memref || !memref.getLayout().isIdentity() ||
      a.getBase() != b.getBase() || !loop.isDefinedOutsideOfLoop(a.getBase()))
    return false;
  return llvm::any_of(
      llvm::seq<size_t>(memref.getRank()), [&](size_t dimension) {
        Value index = a.getIndices()[dimension];
        return !isTile(index) && areEqual(index, b.getIndices()[dimension]) &&
               movesOn(index,
                       std::max(getWindowExtent(a, dimension),
                                getWindowExtent(b, dimension)),
                       loop);
      });
}
