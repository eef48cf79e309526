//===- Relations.cpp - The layouts that an op needs -----------------------===//

#include "Layouts/Relations.h"

#include "Support/TileRules.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::tile;

void tile::forEachTile(Operation *op,
                       function_ref<void(Value, unsigned)> visit) {
  for (unsigned position :
       llvm::seq(op->getNumOperands() + op->getNumResults()))
    if (Value value = getValueAt(op, position); isTile(value))
      visit(value, position);
}

RankedTensorType tile::getPrimaryType(Operation *op) {
  Type type;
  if (auto relation = dyn_cast<LayoutOpInterface>(op))
    type = relation.getPrimaryType();
  // What converts to a stated layout should have it already.
  else if (isa<ConvertLayoutOp>(op) && hasLayout(op->getResult(0).getType()))
    type = op->getResult(0).getType();
  else
    forEachTile(
        op, [&](Value tile, unsigned) { type = type ? type : tile.getType(); });
  return cast<RankedTensorType>(type);
}

bool tile::isPrimary(Operation *op, unsigned position) {
  auto relation = dyn_cast<LayoutOpInterface>(op);
  return !relation || relation.isPrimary(position);
}

std::optional<Layout> tile::getRequiredLayout(Operation *op, unsigned position,
                                              const Layout &primary) {
  if (isPrimary(op, position))
    return primary;
  auto relation = cast<LayoutOpInterface>(op);
  return relation.acceptsAnyLayouts()
             ? std::nullopt
             : relation.deriveLayout(position, primary);
}

/// Whether all of the op's tiles have layouts, and it needs no conversion.
static bool hasMatchingLayouts(Operation *op) {
  bool matches = true;
  forEachTile(
      op, [&](Value tile, unsigned) { matches &= hasLayout(tile.getType()); });
  if (!matches || forwardsTiles(op) || isa<ConvertLayoutOp>(op))
    return matches;
  const Layout &primary = getLayout(getPrimaryType(op));
  if (isa<tensor::ExtractOp>(op))
    return primary.getNumThreads() == 1;
  forEachTile(op, [&](Value tile, unsigned position) {
    std::optional<Layout> required = getRequiredLayout(op, position, primary);
    matches &= !required || *required == getLayout(tile.getType());
  });
  return matches;
}

LogicalResult tile::verifyInferred(Operation *function) {
  WalkResult result = function->walk([](Operation *op) -> WalkResult {
    if (isTileLevel(op) && !hasMatchingLayouts(op))
      return op->emitOpError("needs layouts that fit together; run "
                             "--tile-infer-layouts first");
    return success();
  });
  return failure(result.wasInterrupted());
}
