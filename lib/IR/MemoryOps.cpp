//===- MemoryOps.cpp - Verifiers of loads and stores ----------------------===//

#include "TypeRules.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "tile/IR/AccessInfo.h"

using namespace mlir;
using namespace mlir::tile;

static LogicalResult verifyIndices(AccessOpInterface op, MemRefType memref) {
  if (op.getIndices().size() != static_cast<size_t>(memref.getRank()))
    return op.emitOpError("has ")
           << op.getIndices().size() << " indices for a memref of rank "
           << memref.getRank();
  auto shaped = dyn_cast<ShapedType>(op.getAccessType());
  int64_t rank = shaped ? shaped.getRank() : 0;
  bool gathers = false;
  for (auto [dimension, type] : llvm::enumerate(op.getIndices().getTypes())) {
    if (type.isIndex())
      continue;
    auto index = dyn_cast<RankedTensorType>(type);
    if (!index || !isa<TensorType>(op.getAccessType()) ||
        !isArithmeticInteger(index.getElementType()))
      return op.emitOpError("index ")
             << dimension << " must be an index or, for a tile, a tile of "
             << "integers, not " << type;
    if (failed(verifyTileShape(op, index)))
      return failure();
    if (index.getShape() == shaped.getShape()) {
      gathers = true;
      continue;
    }
    int64_t axis = static_cast<int64_t>(dimension) + rank - memref.getRank();
    if (axis < 0 || index.getShape() != shaped.getShape().slice(axis, 1))
      return op.emitOpError("index ")
             << dimension << " must have the value's shape, or rank 1 and the "
             << "extent of its axis, not " << type;
  }
  if (rank > memref.getRank() && !gathers)
    return op.emitOpError("accesses a value of rank ")
           << rank << " in a memref of rank " << memref.getRank();
  return success();
}

LogicalResult tile::verifyAccessedElement(Operation *op) {
  AccessInfo info(op);
  Type element = info.getElementType();
  if (!element.isSignlessInteger(1) && failed(verifyMovable(op, element)))
    return failure();
  if (element.isIntOrFloat() &&
      !llvm::isPowerOf2_32(element.getIntOrFloatBitWidth()))
    return op->emitOpError("needs an element type of 1, 2, 4 or 8 bytes, not ")
           << element;

  auto pointer = dyn_cast<LLVM::LLVMPointerType>(element);
  if (pointer && pointer.getAddressSpace() > 1)
    return op->emitOpError("moves only generic and global pointers, whose size "
                           "is the same on every chip");

  auto memref = dyn_cast<MemRefType>(info.base.getType());
  if (memref && memref.getElementType() != element)
    return op->emitOpError("has a value of element type ")
           << element << " for a memref of element type "
           << memref.getElementType();

  if (info.align &&
      (!llvm::isPowerOf2_64(*info.align) || *info.align > (uint64_t{1} << 32)))
    return op->emitOpError("needs a power of two up to 2^32 in align");
  return success();
}

LogicalResult tile::verifyAccess(AccessOpInterface op) {
  Type type = op.getAccessType();
  auto tile = dyn_cast<TensorType>(type);
  if (failed(tile ? verifyTileShape(op, type) : verifyThreadShape(op, type)) ||
      failed(verifyAccessedElement(op)))
    return failure();
  if (auto memref = dyn_cast<MemRefType>(op.getBase().getType())) {
    if (failed(verifyIndices(op, memref)))
      return failure();
  } else if (!op.getIndices().empty() || (tile && tile.getRank() > 1)) {
    return op.emitOpError("takes no indices and at most one axis on a pointer");
  }
  return verifyMask(op, op.getMask(), type);
}

LogicalResult LoadOp::verify() { return verifyAccess(*this); }

LogicalResult StoreOp::verify() { return verifyAccess(*this); }
