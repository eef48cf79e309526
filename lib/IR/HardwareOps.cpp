//===- HardwareOps.cpp - Verifying workgroup allocations ------------------===//

#include "tile/IR/Memory.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

LogicalResult HwAllocOp::verify() {
  if (getStatedSpace(getType()) != Space::Workgroup ||
      !getType().getLayout().isIdentity())
    return emitOpError(
        "needs a memref in workgroup memory, with the default layout");
  if (!llvm::isPowerOf2_64(getAlignment()))
    return emitOpError("needs an alignment that is a power of 2");
  return success();
}
