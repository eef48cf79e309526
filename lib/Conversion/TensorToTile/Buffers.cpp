//===- Buffers.cpp - The edges between tensors and memory -----------------===//
//
// A tile's access checks the memref's bounds, so the memref's own sizes mask
// the padding.
//
//===----------------------------------------------------------------------===//

#include "TensorToTile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/Matchers.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

/// Bufferization joins its buffers by casts, which hide sizes and strides.
static Value skipErasingCasts(Value memref) {
  while (auto cast = memref.getDefiningOp<memref::CastOp>()) {
    if (!memref::CastOp::canFoldIntoConsumerOp(cast))
      break;
    memref = cast.getSource();
  }
  return memref;
}

static SmallVector<Value> getOrigin(ImplicitLocOpBuilder &b, size_t rank) {
  return SmallVector<Value>(rank, arith::ConstantIndexOp::create(b, 0));
}

static Value loadTile(ImplicitLocOpBuilder &b, Value memref,
                      ArrayRef<int64_t> shape, Value padding) {
  return tile::LoadOp::create(b, withShape(memref, shape), memref,
                              getOrigin(b, shape.size()), /*mask=*/Value(),
                              padding, /*align=*/IntegerAttr());
}

/// Gives the users of `pad` a load with its padding. The tensor's size then
/// needs no bound, since the result's is one. `pad` is left dead.
static LogicalResult loadPadded(ImplicitLocOpBuilder &b, Value memref,
                                tensor::PadOp pad) {
  RankedTensorType type = pad.getType();
  Value padding = pad.getConstantPaddingValue();
  TypedAttr constant;
  if (!type.hasStaticShape() || !pad.hasZeroLowPad() || !padding ||
      !matchPattern(padding, m_Constant(&constant)))
    return failure();
  Value tile = loadTile(b, memref, type.getShape(),
                        arith::ConstantOp::create(b, constant));
  pad.replaceAllUsesWith(castTile(b, tile, type));
  return success();
}

static LogicalResult convertRead(ImplicitLocOpBuilder &b,
                                 bufferization::ToTensorOp op,
                                 int64_t maxExtent) {
  Value memref = skipErasingCasts(op.getBuffer());
  bool isOnlyPadded = true;
  for (Operation *user : op->getUsers()) {
    auto pad = dyn_cast<tensor::PadOp>(user);
    isOnlyPadded &= pad && succeeded(loadPadded(b, memref, pad));
  }
  if (isOnlyPadded)
    return success();
  SmallVector<OpFoldResult> sizes =
      memref::getMixedSizes(b, b.getLoc(), memref);
  auto shape = chooseTileShape(b, op, sizes, maxExtent);
  if (failed(shape))
    return failure();
  Value poison = ub::PoisonOp::create(b, getElementTypeOrSelf(memref));
  PaddedTile loaded{loadTile(b, memref, *shape, poison), sizes};
  return replaceIfBuilt(op, loaded.toTensor(b, op.getResult().getType()));
}

static LogicalResult
convertWrite(ImplicitLocOpBuilder &b,
             bufferization::MaterializeInDestinationOp op) {
  PaddedTile source = PaddedTile::of(op.getSource());
  if (Value result = op.getResult())
    return replaceIfBuilt(op, source.toTensor(b, result.getType()));
  tile::StoreOp::create(b, source.tile, skipErasingCasts(op.getDest()),
                        getOrigin(b, source.sizes.size()), /*mask=*/Value(),
                        /*align=*/IntegerAttr());
  op.erase();
  return success();
}

static LogicalResult convertAllocation(ImplicitLocOpBuilder &b,
                                       bufferization::AllocTensorOp op,
                                       int64_t maxExtent) {
  if (op.getMemorySpace())
    return op.emitOpError("cannot place a tile, which lives in registers; use "
                          "memref.alloc and tile.store");
  if (op.getCopy())
    return replaceIfBuilt(op, op.getCopy());
  auto empty = tensor::EmptyOp::create(b, op.getType(), op.getDynamicSizes());
  return failure(failed(replaceIfBuilt(op, empty)) ||
                 failed(convertShapeOp(empty, maxExtent)));
}

LogicalResult tile::convertBufferOp(Operation *op, int64_t maxExtent) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  if (auto read = dyn_cast<bufferization::ToTensorOp>(op))
    return convertRead(b, read, maxExtent);
  if (auto write = dyn_cast<bufferization::MaterializeInDestinationOp>(op))
    return convertWrite(b, write);
  if (auto allocation = dyn_cast<bufferization::AllocTensorOp>(op))
    return convertAllocation(b, allocation, maxExtent);
  return refuseTensorOp(op);
}
