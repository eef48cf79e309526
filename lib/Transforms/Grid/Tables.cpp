//===- Tables.cpp - Accesses to the rows of the workspace's tables --------===//

#include "Grid/Grid.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

Value tile::splatTile(Emitter &b, Value scalar, ArrayRef<int64_t> shape) {
  return tensor::SplatOp::create(
      b, scalar, RankedTensorType::get(shape, scalar.getType()));
}

Value tile::constantTile(Emitter &b, Type type, int64_t value) {
  return splatTile(b, b.constant(getElementTypeOrSelf(type), value),
                   cast<ShapedType>(type).getShape());
}

Value tile::reshapeTile(Emitter &b, Value tile, ArrayRef<int64_t> shape) {
  return b.make<ReshapeOp>(
      RankedTensorType::get(shape, getElementTypeOrSelf(tile)), tile);
}

Value tile::withLayoutOf(Emitter &b, Value tile, Type type) {
  return tile.getType() == type ? tile : ConvertLayoutOp::create(b, type, tile);
}

static int64_t getRowWidth(Value table) {
  return cast<MemRefType>(table.getType()).getDimSize(1);
}

IntegerAttr tile::getRowAlignment(Emitter &b, Value table) {
  return b.getI64IntegerAttr(
      std::gcd(int64_t(kWorkspaceAlignment),
               getRowWidth(table) * b.bytesOf(getElementTypeOrSelf(table))));
}

Values tile::addressRow(Emitter &b, Value row) {
  return {b.zext(row, b.getIndexType()), b.index(0)};
}

Value tile::countUpTo(Emitter &b, int64_t extent) {
  return IotaOp::create(b, RankedTensorType::get(extent, b.getI32Type()), 0);
}

Value RowRange::find(Emitter &b, Value members) const {
  ArrayRef<int64_t> shape = cast<ShapedType>(members.getType()).getShape();
  return b.add(splatTile(b, first, shape),
               b.mul(members, splatTile(b, step, shape)));
}

Value RowRange::covers(Emitter &b, int64_t width, int64_t from) const {
  Value k = countUpTo(b, capacity);
  Value counts = b.lt(k, splatTile(b, count, capacity));
  if (from != 0)
    counts = b.bitAnd(counts, b.ge(k, constantTile(b, k.getType(), from)));
  return BroadcastOp::create(
      b, RankedTensorType::get({capacity, width}, b.getI1Type()), counts, 1);
}

Value RowRange::load(Emitter &b, Value table) const {
  int64_t width = getRowWidth(table);
  Values indices = {find(b, countUpTo(b, capacity)), b.index(0)};
  return LoadOp::create(
      b, RankedTensorType::get({capacity, width}, getElementTypeOrSelf(table)),
      table, indices, covers(b, width), /*pad=*/Value(),
      getRowAlignment(b, table), /*in_bounds=*/true);
}

void RowRange::clear(Emitter &b, Value table) const {
  int64_t width = getRowWidth(table);
  Values indices = {find(b, countUpTo(b, capacity)), b.index(0)};
  Value zeros =
      splatTile(b, b.zero(getElementTypeOrSelf(table)), {capacity, width});
  StoreOp::create(b, zeros, table, indices, covers(b, width),
                  getRowAlignment(b, table), /*in_bounds=*/true);
}

Value tile::takeTicket(Emitter &b, Value counters, ValueRange indices,
                       Value takers, Order order) {
  auto ticket =
      AtomicRMWOp::create(b, Kind::Inc, splatTile(b, b.sub(takers, 1), {}),
                          counters, indices, order);
  ticket.setInBounds(true);
  return tensor::ExtractOp::create(b, ticket, ValueRange());
}
