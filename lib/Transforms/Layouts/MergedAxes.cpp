//===- MergedAxes.cpp - Reductions over several axes ----------------------===//

#include "Layouts/MergedAxes.h"

#include "Support/TileRules.h"
#include "tile/Utils/Combine.h"

using namespace mlir;
using namespace mlir::tile;

/// The axes of `from` that became `axis` of `to`. Empty if other axes changed.
static ArrayRef<int64_t> getMergedExtents(ArrayRef<int64_t> from,
                                          ArrayRef<int64_t> to, size_t axis) {
  size_t later = to.size() - axis - 1;
  if (from.size() <= to.size() ||
      from.take_front(axis) != to.take_front(axis) ||
      from.take_back(later) != to.take_back(later))
    return {};
  return from.drop_front(axis).drop_back(later);
}

static Value unmerge(ImplicitLocOpBuilder &b, Value mask,
                     ArrayRef<int64_t> shape) {
  if (auto merge = mask.getDefiningOp<ReshapeOp>())
    mask = merge.getValue();
  return b.createOrFold<ReshapeOp>(RankedTensorType::get(shape, b.getI1Type()),
                                   mask);
}

static void reduceInTurn(ReduceOp op, ReshapeOp merge, size_t count) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Combining how = {*op.getKind(), op.getNan()};
  Value tile = merge.getValue(), mask = op.getMask();
  SmallVector<int64_t> shape(merge.getValue().getType().getShape());
  if (mask && isTile(mask))
    mask = unmerge(b, mask, shape);
  // Partial sums stay wide, so that the result is still rounded once.
  Type result = op.getResult(0).getType();
  Type wide = getAccumulatorType(how.kind, result);
  for (size_t axis = *op.getAxis() + count; axis-- > *op.getAxis();) {
    SmallVector<Value, 1> init;
    if (axis == *op.getAxis() && !op.getInit().empty())
      init.push_back(convertTerm(b, how.kind, op.getInit()[0], wide));
    shape.erase(shape.begin() + axis);
    auto step = cast<ReduceOp>(b.clone(*op));
    step.getValuesMutable().assign(tile);
    step.getMaskMutable().assign(mask ? ValueRange(mask) : ValueRange());
    step.getInitMutable().assign(init);
    step.setAxis(axis);
    step.setKind(how.kind);
    step.setNan(how.nan);
    tile = step.getResult(0);
    tile.setType(RankedTensorType::get(shape, getElementTypeOrSelf(wide)));
    how = getTermCombining(how);
    mask = nullptr;
  }
  op->replaceAllUsesWith(ValueRange(convertTerm(b, how.kind, tile, result)));
  Operation *maskSource = op.getMask() ? op.getMask().getDefiningOp() : nullptr;
  op.erase();
  merge.erase();
  if (isa_and_nonnull<ReshapeOp>(maskSource) && maskSource->use_empty())
    maskSource->erase();
}

void tile::reduceMergedAxesInTurn(Operation *root) {
  SmallVector<ReduceOp> reductions;
  root->walk([&](ReduceOp op) { reductions.push_back(op); });
  for (ReduceOp op : reductions) {
    auto merge = op.getValues()[0].getDefiningOp<ReshapeOp>();
    if (!op.getKind() || !merge || !merge->hasOneUse() ||
        hasLayout(merge.getType()) || hasLayout(op.getResult(0).getType()))
      continue;
    ArrayRef<int64_t> merged =
        getMergedExtents(merge.getValue().getType().getShape(),
                         merge.getType().getShape(), *op.getAxis());
    if (!merged.empty() &&
        !llvm::isPowerOf2_64(llvm::product_of(merged.drop_front())))
      reduceInTurn(op, merge, merged.size());
  }
}
