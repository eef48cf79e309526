//===- Views.cpp - How the layouts of an op's tiles relate ----------------===//

#include "Layouts/Views.h"

#include "Support/TileRules.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<Value> tile::getTiles(Operation *op) {
  SmallVector<Value> tiles(op->getOperands());
  llvm::append_range(tiles, op->getResults());
  llvm::erase_if(tiles, std::not_fn(isTile));
  return tiles;
}

int64_t tile::getRank(Value tile) {
  return cast<ShapedType>(tile.getType()).getRank();
}

Type tile::getFullType(Operation *op) {
  if (auto access = dyn_cast<AccessOpInterface>(op))
    return access.getAccessType();
  // What converts to a stated layout should have it already.
  if (isa<BroadcastOp>(op) ||
      (isa<ConvertLayoutOp>(op) && getLayout(op->getResultTypes()[0])))
    return op->getResultTypes()[0];
  return getTiles(op)[0].getType();
}

std::optional<unsigned> tile::getSliceAxis(Operation *op) {
  auto axis = op->getAttrOfType<IntegerAttr>("axis");
  if (!axis || !isa<ReduceOp, ArgReduceOp, ScanOp, BroadcastOp>(op))
    return std::nullopt;
  return axis.getInt();
}

View tile::getView(Operation *op, Value tile, unsigned position) {
  int64_t rank = cast<ShapedType>(getFullType(op)).getRank();
  if (getRank(tile) == rank)
    return {};
  auto access = dyn_cast<AccessOpInterface>(op);
  if (!access)
    return {View::Without, *getSliceAxis(op)};
  OperandRange indices = access.getIndices();
  unsigned fromEnd = indices.getBeginOperandIndex() + indices.size() - position;
  return {View::Only, static_cast<unsigned>(rank - fromEnd)};
}

bool tile::hasMatchingLayouts(Operation *op) {
  if (!llvm::all_of(getTiles(op),
                    [](Value tile) { return getLayout(tile.getType()); }))
    return false;
  if (forwardsTiles(op) || isa<ConvertLayoutOp>(op))
    return true;
  LayoutAttr full = getLayout(getFullType(op));
  if (isa<tensor::ExtractOp>(op))
    return full.getNumThreads() == 1;
  auto fits = [&](Value value, unsigned position) {
    return !isTile(value) ||
           getLayout(value.getType()) == getView(op, value, position).of(full);
  };
  return llvm::all_of(op->getOpOperands(),
                      [&](OpOperand &use) {
                        return fits(use.get(), use.getOperandNumber());
                      }) &&
         llvm::all_of(op->getResults(),
                      [&](Value result) { return fits(result, 0); });
}
