//===- SelectionOps.cpp - The verifier and layouts of top_k ---------------===//

#include "TypeRules.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult TopKOp::verify() {
  RankedTensorType type = getValue().getType(), best = getResult().getType();
  if (!isExtremum(getKind()))
    return emitOpError("needs the kind min, max, umin, umax or absmax");
  if (failed(verifyTileShapes(*this)) || failed(verifySameElement(*this)) ||
      failed(verifyKind(*this, getKind(), type.getElementType(), getNan())) ||
      failed(verifyAxis(*this, getAxis(), type)) ||
      failed(verifyMask(*this, getMask(), type)) ||
      failed(verifyResizesAxis(*this, type, *getAxis(), best)))
    return failure();
  int64_t extent = type.getDimSize(*getAxis()), k = best.getDimSize(*getAxis());
  if (k > extent)
    return emitOpError("has k = ")
           << k << ", but its axis has only " << extent << " elements";
  if (getPosition().getType().getShape() != best.getShape())
    return emitOpError("needs two results of one shape");
  return verifyPositionType(*this, getPosition().getType(), extent);
}

Type TopKOp::getPrimaryType() { return getValue().getType(); }

bool TopKOp::isPrimary(unsigned position) {
  return position < getNumOperands() ||
         getResult().getType().getShape() == getValue().getType().getShape();
}

std::optional<Layout> TopKOp::deriveLayout(unsigned, const Layout &primary) {
  return primary.resize(*getAxis(),
                        getResult().getType().getDimSize(*getAxis()));
}

SmallVector<Layout, 0>
TopKOp::derivePrimaryLayouts(unsigned, const Layout &layout, int64_t) {
  return {
      layout.resize(*getAxis(), getValue().getType().getDimSize(*getAxis()))};
}
