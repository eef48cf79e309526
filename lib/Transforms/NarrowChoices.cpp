//===- NarrowChoices.cpp - Tiles of f64 that take only two values ---------===//
//
// Python's floats are f64 until they meet a dtype, so `x * (keep / (1 - p))`
// asks for a division in f64 for each element. But that tile is a function of
// one tile of flags, so it is enough to compute it for true and for false:
//
//   %k = arith.uitofp %keep : 8xf64           %t = truncf (divf 1.0, %q) : f32
//   %s = arith.divf %k, splat %q        -->   %f = truncf (divf 0.0, %q) : f32
//   arith.truncf %s : 8xf32                   select %keep, splat %t, splat %f
//
//===----------------------------------------------------------------------===//

#include "Support/TileRules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "tile/Transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILENARROWCHOICES
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Other ops on integers are defined for all data only on tiles.
static bool meansTheSameOnScalars(Operation *op) {
  return isElementwise(op) && op->getNumResults() == 1 &&
         (isa<FloatType>(getElementTypeOrSelf(op->getResult(0))) ||
          isa<arith::SelectOp, arith::IndexCastOp, arith::IndexCastUIOp,
              arith::AddIOp, arith::SubIOp, arith::MulIOp>(op));
}

static bool repeatsOneScalar(Operation *op) {
  SplatElementsAttr elements;
  return isa<tensor::SplatOp>(op) || matchPattern(op, m_Constant(&elements));
}

namespace {
/// The ops that compute a tile from scalars and from one tile of flags.
struct FunctionOfFlags {
  /// Bounds the search, which starts again at each truncation.
  static constexpr size_t kMaxOps = 64;

  bool collect(Value value, size_t depth = 0);
  Value evaluate(OpBuilder &b, bool flag) const;

  Value flags;
  /// Each comes after those that it uses.
  llvm::SetVector<Operation *> ops;
};
} // namespace

bool FunctionOfFlags::collect(Value value, size_t depth) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type)
    return true;
  if (type.getElementType().isInteger(1)) {
    if (!flags)
      flags = value;
    return flags == value;
  }
  Operation *op = value.getDefiningOp();
  if (!op || depth + ops.size() > kMaxOps)
    return false;
  auto collectOperand = [&](Value each) { return collect(each, depth + 1); };
  if (!ops.contains(op) && !repeatsOneScalar(op) &&
      !(meansTheSameOnScalars(op) &&
        llvm::all_of(op->getOperands(), collectOperand)))
    return false;
  ops.insert(op);
  return true;
}

Value FunctionOfFlags::evaluate(OpBuilder &b, bool flag) const {
  IRMapping scalars;
  scalars.map(
      flags, arith::ConstantOp::create(b, flags.getLoc(), b.getBoolAttr(flag)));
  for (Operation *op : ops) {
    Value tile = op->getResult(0);
    SplatElementsAttr elements;
    if (auto splat = dyn_cast<tensor::SplatOp>(op))
      scalars.map(tile, splat.getInput());
    else if (matchPattern(op, m_Constant(&elements)))
      scalars.map(
          tile, arith::ConstantOp::create(b, op->getLoc(),
                                          elements.getSplatValue<TypedAttr>()));
    else
      b.clone(*op, scalars)->getResult(0).setType(getElementTypeOrSelf(tile));
  }
  return scalars.lookup(ops.back()->getResult(0));
}

static void narrowChoice(arith::TruncFOp op) {
  FunctionOfFlags function;
  if (!function.collect(op) || !function.flags)
    return;
  OpBuilder b(op);
  auto tileFor = [&](bool flag) -> Value {
    return tensor::SplatOp::create(b, op.getLoc(), function.evaluate(b, flag),
                                   op.getType());
  };
  Value ifTrue = tileFor(true), ifFalse = tileFor(false);
  op.replaceAllUsesWith(
      arith::SelectOp::create(b, op.getLoc(), function.flags, ifTrue, ifFalse)
          .getResult());
  for (Operation *each : llvm::reverse(function.ops))
    if (each->use_empty())
      each->erase();
}

namespace {
struct NarrowChoices : tile::impl::TileNarrowChoicesBase<NarrowChoices> {
  void runOnOperation() override {
    getOperation()->walk([](arith::TruncFOp op) {
      auto wide = dyn_cast<RankedTensorType>(op.getIn().getType());
      if (wide && wide.getElementType().isF64() && !wide.getEncoding())
        narrowChoice(op);
    });
  }
};
} // namespace
