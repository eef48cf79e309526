//===- Tables.cpp - The workspace's tables, and accesses to their rows ----===//

#include "Grid/Grid.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

Value WorkspaceAllocator::take(Emitter &b, MemRefType type, ValueRange sizes) {
  Value blocks = b.zext(emitBlockCount(b), b.getIndexType());
  Value end = b.add(b.mul(blocks, int64_t(taken.bytesPerBlock)),
                    int64_t(taken.fixedBytes + kWorkspaceAlignment - 1));
  Value start = b.bitAnd(end, -int64_t(kWorkspaceAlignment));
  // This covers a cell, or what rounding up skips after a table.
  taken.fixedBytes += kWorkspaceAlignment;
  type = MemRefType::Builder(type).setMemorySpace(
      cast<MemRefType>(bytes.getType()).getMemorySpace());
  return memref::ViewOp::create(b, type, bytes, start, sizes);
}

Value WorkspaceAllocator::allocateTable(Emitter &b, Type element,
                                        int64_t width) {
  Value table = take(b, MemRefType::get({ShapedType::kDynamic, width}, element),
                     b.zext(emitBlockCount(b), b.getIndexType()));
  taken.bytesPerBlock += width * b.bytesOf(element);
  return table;
}

Value WorkspaceAllocator::allocateCell(Emitter &b, Type element) {
  return take(b, MemRefType::get({}, element), {});
}

Value tile::splatTile(Emitter &b, Value scalar, ArrayRef<int64_t> shape) {
  return tensor::SplatOp::create(
      b, scalar, RankedTensorType::get(shape, scalar.getType()));
}

Value tile::constantTile(Emitter &b, Type type, int64_t value) {
  return splatTile(b, b.constant(getElementTypeOrSelf(type), value),
                   cast<ShapedType>(type).getShape());
}

/// States what holds for every access to rows of a table.
template <typename Op>
static Op promiseWholeRows(Emitter &b, Op access) {
  auto table = cast<MemRefType>(access.getBase().getType());
  access.setInBounds(true);
  access.setAlign(
      std::gcd(kWorkspaceAlignment, uint64_t(table.getDimSize(1)) *
                                        b.bytesOf(table.getElementType())));
  return access;
}

static void storeRows(Emitter &b, Value tile, Value table, Value rows,
                      Value mask, bool isAtomic) {
  Values indices = {rows, b.index(0)};
  if (isAtomic)
    promiseWholeRows(b, AtomicStoreOp::create(b, tile, table, indices,
                                              Order::Relaxed, Scope::Device,
                                              mask));
  else
    promiseWholeRows(b, StoreOp::create(b, tile, table, indices, mask,
                                        /*align=*/IntegerAttr()));
}

void tile::storeRow(Emitter &b, Value tile, Value table, Value row,
                    bool isAtomic) {
  storeRows(b, tile, table, b.zext(row, b.getIndexType()), {}, isAtomic);
}

static Value countUpTo(Emitter &b, int64_t extent) {
  return IotaOp::create(b, RankedTensorType::get(extent, b.getI32Type()), 0);
}

static Value listRows(Emitter &b, const RowRange &rows) {
  return b.add(splatTile(b, rows.first, rows.capacity),
               b.mul(countUpTo(b, rows.capacity),
                     splatTile(b, rows.step, rows.capacity)));
}

static RankedTensorType getStackType(Value table, int64_t capacity) {
  auto type = cast<MemRefType>(table.getType());
  return RankedTensorType::get({capacity, type.getDimSize(1)},
                               type.getElementType());
}

Value RowRange::covers(Emitter &b, int64_t width, int64_t from) const {
  Value k = countUpTo(b, capacity);
  Value counts = b.lt(k, splatTile(b, count, capacity));
  if (from != 0)
    counts = b.bitAnd(counts, b.ge(k, constantTile(b, k.getType(), from)));
  return BroadcastOp::create(
      b, RankedTensorType::get({capacity, width}, b.getI1Type()), counts, 1);
}

Value RowRange::load(Emitter &b, Value table, bool isAtomic, Value mask) const {
  RankedTensorType type = getStackType(table, capacity);
  Values indices = {listRows(b, *this), b.index(0)};
  if (!mask)
    mask = covers(b, type.getDimSize(1));
  if (isAtomic)
    return promiseWholeRows(b, AtomicLoadOp::create(b, type, table, indices,
                                                    Order::Relaxed,
                                                    Scope::Device, mask));
  return promiseWholeRows(b, LoadOp::create(b, type, table, indices, mask,
                                            /*pad=*/Value(),
                                            /*align=*/IntegerAttr()));
}

void RowRange::clear(Emitter &b, Value table, bool isAtomic) const {
  RankedTensorType type = getStackType(table, capacity);
  Value zeros = splatTile(b, b.zero(type.getElementType()), type.getShape());
  storeRows(b, zeros, table, listRows(b, *this), covers(b, type.getDimSize(1)),
            isAtomic);
}

Value tile::takeTicket(Emitter &b, Value counters, ValueRange indices,
                       Value takers, Order order) {
  auto ticket =
      AtomicRMWOp::create(b, Kind::Inc, splatTile(b, b.sub(takers, 1), {}),
                          counters, indices, order);
  ticket.setInBounds(true);
  return tensor::ExtractOp::create(b, ticket, ValueRange());
}
