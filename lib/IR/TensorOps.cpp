//===- TensorOps.cpp - Making tiles, and their layouts --------------------===//

#include "TypeRules.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult BroadcastOp::verify() {
  return failure(failed(verifyTileShapes(*this)) ||
                 failed(verifySameElement(*this)) ||
                 failed(verifyAxis(*this, getAxis(), getType())) ||
                 failed(verifyDropsAxis(*this, getType(), getAxis(),
                                        getValue().getType())));
}

LogicalResult IotaOp::verify() {
  if (!getType().getElementType().isSignlessIntOrIndex())
    return emitOpError("needs a signless integer or index element type");
  return failure(failed(verifyTileShapes(*this)) ||
                 failed(verifyAxis(*this, getAxis(), getType())));
}

LogicalResult ConvertLayoutOp::verify() {
  if (getValue().getType().getShape() != getType().getShape())
    return emitOpError("cannot change the shape");
  return failure(failed(verifyTileShapes(*this)) ||
                 failed(verifySameElement(*this)));
}

static LogicalResult verifyFragment(Operation *op, VectorType fragment,
                                    RankedTensorType tile) {
  if (failed(verifyTileShapes(op)) || failed(verifySameElement(op)))
    return failure();
  if (!hasLayout(tile))
    return op->emitOpError("needs a tile with a #tile.layout");
  const Layout &layout = getLayout(tile);
  if (fragment.getNumElements() != layout.getNumRegisters())
    return op->emitOpError("has a fragment of ")
           << fragment.getNumElements() << " elements for a layout of "
           << layout.getNumRegisters() << " registers";
  return success();
}

LogicalResult FromFragmentOp::verify() {
  return verifyFragment(*this, getFragment().getType(), getType());
}

LogicalResult ToFragmentOp::verify() {
  return verifyFragment(*this, getType(), getTile().getType());
}
