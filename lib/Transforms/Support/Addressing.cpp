//===- Addressing.cpp - Addresses, bounds and alignment -------------------===//

#include "Support/Addressing.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

Value tile::emitExtent(Emitter &b, Value memref, int64_t dimension) {
  int64_t extent = cast<MemRefType>(memref.getType()).getDimSize(dimension);
  return ShapedType::isStatic(extent)
             ? b.index(extent)
             : b.make<memref::DimOp>(memref, dimension);
}

Value tile::emitStride(Emitter &b, Value memref, int64_t dimension) {
  int64_t stride =
      cast<MemRefType>(memref.getType()).getStridesAndOffset().first[dimension];
  if (ShapedType::isStatic(stride))
    return b.index(stride);
  return memref::ExtractStridedMetadataOp::create(b, memref)
      .getStrides()[dimension];
}

Value tile::emitRangeCheck(Emitter &b, Value first, int64_t length,
                           Value extent) {
  // As unsigned numbers, negative indices are beyond every extent.
  if (length == 1)
    return b.lt(first, extent);
  Value starts = b.sub(b.max(extent, length - 1), length - 1);
  return b.lt(first, starts);
}

Place Place::advance(Emitter &b, Emitter::Operand steps) const {
  if (!steps.value && steps.number == 0)
    return *this;
  Place next = *this;
  if (next.indices.empty())
    next.indices.push_back(b.index(0));
  next.indices.back() = b.add(next.indices.back(), steps);
  return next;
}

Value Place::isInBounds(Emitter &b, int64_t length) const {
  Value inside;
  if (isPointer(base.getType()))
    return inside;
  for (auto [dimension, index] : llvm::enumerate(indices)) {
    int64_t run = dimension + 1 == indices.size() ? length : 1;
    Value extent = emitExtent(b, base, static_cast<int64_t>(dimension));
    inside = b.both(inside, emitRangeCheck(b, index, run, extent));
  }
  return inside;
}

Value Place::isContiguous(Emitter &b) const {
  auto memref = dyn_cast<MemRefType>(base.getType());
  return memref ? b.eq(emitStride(b, base, memref.getRank() - 1), 1) : Value();
}

Value Place::isAligned(Emitter &b, int64_t bytes) const {
  if (bytes <= b.bytesOf(element))
    return {};
  return b.eq(b.bitAnd(b.toBits(address(b)), bytes - 1), 0);
}

Value Place::address(Emitter &b) const {
  if (isPointer(base.getType()))
    return indices.empty()
               ? base
               : b.offsetBytes(base, b.mul(indices[0], b.bytesOf(element)));
  Space stated = getStatedSpace(base.getType()).value_or(Space::Generic);
  return HwAddressOp::create(b, b.pointerType(stated), base, indices);
}

Value Place::address(Emitter &b, Space space) const {
  Value pointer = address(b);
  if (pointer.getType() == b.pointerType(space))
    return pointer;
  return LLVM::AddrSpaceCastOp::create(b, b.pointerType(space), pointer);
}
