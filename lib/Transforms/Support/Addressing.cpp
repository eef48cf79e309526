//===- Addressing.cpp - Addresses, bounds and alignment -------------------===//

#include "Support/Addressing.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Analysis/Integers.h"
#include "tile/Analysis/Provenance.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

std::optional<int64_t> tile::getSpan(MemRefType type, uint32_t limit) {
  int64_t span = 1;
  for (auto [extent, stride] :
       llvm::zip_equal(type.getShape(), type.getStridesAndOffset().first)) {
    if (extent < 1 || stride < 0 ||
        (stride > 0 && extent - 1 > (limit - span) / stride))
      return std::nullopt;
    span += (extent - 1) * stride;
  }
  return span;
}

Value tile::emitElementSpan(Emitter &b, Value memref, uint32_t limit) {
  Value span = b.constant(b.getI64Type(), 1), fits = b.flag(true);
  for (int64_t dimension :
       llvm::seq(cast<MemRefType>(memref.getType()).getRank())) {
    // Unsigned, so an empty extent or a negative stride is too large. Factors
    // within the limit cannot overflow.
    Value last =
        b.sext(b.sub(emitExtent(b, memref, dimension), 1), b.getI64Type());
    Value stride = b.sext(emitStride(b, memref, dimension), b.getI64Type());
    fits = b.bitAnd(fits, b.lt(b.max(last, stride), int64_t(limit) + 1));
    span = b.add(span, b.mul(last, stride));
  }
  fits = b.bitAnd(fits, b.lt(span, int64_t(limit) + 1));
  return b.select(fits, b.zext(span, b.getI32Type()), b.i32(0));
}

Value tile::emitOrigin(Emitter &b, Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  return ElementRef(memref, Values(type.getRank(), b.index(0)),
                    type.getElementType())
      .address(b, getProvedSpace(memref));
}

Value tile::emitExtent(Emitter &b, Value memref, int64_t dimension) {
  std::optional<int64_t> extent =
      IntegerAnalysis(b).ofSize(memref, dimension).getConstant();
  return extent ? b.index(*extent) : b.make<memref::DimOp>(memref, dimension);
}

Value tile::emitStride(Emitter &b, Value memref, int64_t dimension) {
  if (std::optional<int64_t> stride =
          IntegerAnalysis(b).ofStride(memref, dimension).getConstant())
    return b.index(*stride);
  return memref::ExtractStridedMetadataOp::create(b, memref)
      .getStrides()[dimension];
}

Values tile::emitIndices(Emitter &b, Value memref, Value number) {
  Values indices(cast<MemRefType>(memref.getType()).getRank());
  for (size_t dimension = indices.size(); dimension-- > 1;) {
    Value extent = b.zext(emitExtent(b, memref, dimension), b.getI32Type());
    indices[dimension] = b.zext(b.rem(number, extent), b.getIndexType());
    number = b.div(number, extent);
  }
  if (!indices.empty())
    indices[0] = b.zext(number, b.getIndexType());
  return indices;
}

Value tile::settle(Emitter &b, Value condition) {
  std::optional<bool> known = IntegerAnalysis(b).decide(condition);
  return known ? b.flag(*known) : condition;
}

Value tile::emitRangeCheck(Emitter &b, Value first, int64_t length,
                           Value extent) {
  // As unsigned numbers, negative indices are beyond every extent.
  if (length == 1)
    return b.lt(first, extent);
  Value starts = b.sub(b.max(extent, length - 1), length - 1);
  return b.lt(first, starts);
}

ElementRef ElementRef::assumeInBounds(Emitter &b, const Chip &chip) const {
  auto type = dyn_cast<MemRefType>(base.getType());
  unsigned bytes = b.bytesOf(element);
  if (!chip.has(LaneOffsets) || !type || !type.isStrided() ||
      getProvedSpace(base) != Space::Global ||
      !getSpan(IntegerAnalysis(b).getKnownType(base), UINT32_MAX / bytes))
    return *this;
  // Without wrapping, LLVM moves the constant terms into the instruction.
  auto exact = arith::IntegerOverflowFlags::nuw;
  Value offset = b.i32(0);
  for (auto [dimension, index] : llvm::enumerate(indices)) {
    Value stride = b.mul(emitStride(b, base, dimension), bytes);
    offset = b.make<arith::AddIOp>(
        offset,
        b.make<arith::MulIOp>(b.zext(index, b.getI32Type()),
                              b.zext(stride, b.getI32Type()), exact),
        exact);
  }
  return ElementRef(
      b.offsetBytes(emitOrigin(b, base), b.zext(offset, b.getI64Type())), {},
      element);
}

Value ElementRef::isAligned(Emitter &b, int64_t bytes) const {
  if (bytes <= b.bytesOf(element))
    return {};
  return settle(b, b.eq(b.bitAnd(b.toBits(address(b)), bytes - 1), 0));
}

Value ElementRef::address(Emitter &b) const {
  if (isPointer(base.getType()))
    return indices.empty()
               ? base
               : b.offsetBytes(base, b.mul(indices[0], b.bytesOf(element)));
  Space stated = getStatedSpace(base.getType()).value_or(Space::Generic);
  return HwAddressOp::create(b, b.pointerType(stated), base, indices);
}

Value ElementRef::address(Emitter &b, Space space) const {
  Value pointer = address(b);
  if (pointer.getType() == b.pointerType(space))
    return pointer;
  return LLVM::AddrSpaceCastOp::create(b, b.pointerType(space), pointer);
}

Value tile::toStored(Emitter &b, Value value, Type stored) {
  if (getElementTypeOrSelf(value).isInteger(1))
    value = b.zext(value, withElement(value.getType(), b.getI8Type()));
  return b.bitcast(value, stored);
}

Value tile::fromStored(Emitter &b, Value stored, Type type) {
  if (!getElementTypeOrSelf(type).isInteger(1))
    return b.bitcast(stored, type);
  return b.zext(b.bitcast(stored, withElement(type, b.getI8Type())), type);
}
