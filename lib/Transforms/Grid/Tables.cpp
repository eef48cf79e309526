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

static IntegerAttr getRowAlignment(Emitter &b, Value table) {
  return b.getI64IntegerAttr(
      std::gcd(int64_t(kWorkspaceAlignment),
               getRowWidth(table) * b.bytesOf(getElementTypeOrSelf(table))));
}

static Values addressRow(Emitter &b, Value row) {
  return {b.zext(row, b.getIndexType()), b.index(0)};
}

void tile::storeRow(Emitter &b, Value tile, Value table, Value row) {
  StoreOp::create(b, tile, table, addressRow(b, row), /*mask=*/Value(),
                  getRowAlignment(b, table), /*in_bounds=*/true);
}

static Value countUpTo(Emitter &b, int64_t extent) {
  return IotaOp::create(b, RankedTensorType::get(extent, b.getI32Type()), 0);
}

/// The rows that the elements of `members` stand for.
static Value findRows(Emitter &b, const RowRange &rows, Value members) {
  ArrayRef<int64_t> shape = cast<ShapedType>(members.getType()).getShape();
  return b.add(splatTile(b, rows.first, shape),
               b.mul(members, splatTile(b, rows.step, shape)));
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
  Values indices = {findRows(b, *this, countUpTo(b, capacity)), b.index(0)};
  return LoadOp::create(
      b, RankedTensorType::get({capacity, width}, getElementTypeOrSelf(table)),
      table, indices, covers(b, width), /*pad=*/Value(),
      getRowAlignment(b, table), /*in_bounds=*/true);
}

void RowRange::clear(Emitter &b, Value table) const {
  int64_t width = getRowWidth(table);
  Values indices = {findRows(b, *this, countUpTo(b, capacity)), b.index(0)};
  Value zeros =
      splatTile(b, b.zero(getElementTypeOrSelf(table)), {capacity, width});
  StoreOp::create(b, zeros, table, indices, covers(b, width),
                  getRowAlignment(b, table), /*in_bounds=*/true);
}

namespace {
/// The elements of some rows of a table, in a tile of rank 1.
struct FlatRows {
  FlatRows(Emitter &b, Value table, const RowRange &rows) {
    int64_t width = getRowWidth(table), size = rows.capacity * width;
    Value position = countUpTo(b, size);
    Value divisor = constantTile(b, position.getType(), width);
    Value member = b.div(position, divisor);
    indices = {findRows(b, rows, member), b.rem(position, divisor)};
    mask = b.lt(member, splatTile(b, rows.count, size));
    zeros = splatTile(b, b.zero(getElementTypeOrSelf(table)), size);
  }

  Values indices;
  Value mask, zeros;
};
} // namespace

/// Deals a tile of rank 1 out to all threads. Left to itself, inference gives
/// each warp a copy, to save the barrier of a reduction. That takes several
/// times the registers, while the kernel's own tiles are still live.
static Value spreadOverBlock(Emitter &b, Value tile, int64_t threads) {
  // A stated layout would keep a larger tile from being split into pieces.
  constexpr int64_t kLargestSpreadShare = 32;
  int64_t share = llvm::divideCeilSigned(
      cast<ShapedType>(tile.getType()).getNumElements(), threads);
  if (share > kLargestSpreadShare)
    return tile;
  Layout layout(
      1, {{0, Digit::Thread, threads, 1}, {0, Digit::Register, share, 1}});
  Value spread = withLayoutOf(b, tile, withLayout(tile.getType(), layout));
  return withLayoutOf(b, spread, tile.getType());
}

void tile::publishRow(Emitter &b, Value tile, Value table, Value row) {
  auto store =
      AtomicStoreOp::create(b, tile, table, addressRow(b, row), Order::Relaxed);
  store.setAlignAttr(getRowAlignment(b, table));
  store.setInBounds(true);
}

static Value isAnySet(Emitter &b, Value flags) {
  auto any = ReduceOp::create(b, Type(RankedTensorType::get({}, b.getI1Type())),
                              b.getAttr<KindAttr>(Kind::Or), flags,
                              /*mask=*/Value(), b.getI64IntegerAttr(0),
                              /*init=*/ValueRange(), NanPolicyAttr());
  return tensor::ExtractOp::create(b, any.getResult(0), ValueRange());
}

Values tile::awaitRows(Emitter &b, ValueRange tables, const RowRange &rows,
                       int64_t threads) {
  FlatRows flat(b, tables[0], rows);
  auto findMissing = [&](Value words) {
    return b.bitAnd(flat.mask, b.eq(words, flat.zeros));
  };
  auto poll = [&](ValueRange seen) {
    Values next;
    Value missing;
    for (auto [table, words] : llvm::zip_equal(tables, seen)) {
      auto load = AtomicLoadOp::create(b, words.getType(), table, flat.indices,
                                       Order::Relaxed, Scope::Device,
                                       findMissing(words));
      load.setInBounds(true);
      next.push_back(b.bitOr(words, spreadOverBlock(b, load, threads)));
      Value own = findMissing(next.back());
      missing = missing ? b.bitOr(missing, own) : own;
    }
    return std::pair(isAnySet(b, missing), next);
  };
  return llvm::map_to_vector(
      b.doWhile(Values(tables.size(), flat.zeros), poll), [&](Value words) {
        return reshapeTile(b, words, {rows.capacity, getRowWidth(tables[0])});
      });
}

void tile::retractRows(Emitter &b, Value table, const RowRange &rows) {
  FlatRows flat(b, table, rows);
  AtomicStoreOp::create(b, flat.zeros, table, flat.indices, Order::Relaxed,
                        Scope::Device, flat.mask)
      .setInBounds(true);
}

Value tile::takeTicket(Emitter &b, Value counters, ValueRange indices,
                       Value takers, Order order) {
  auto ticket =
      AtomicRMWOp::create(b, Kind::Inc, splatTile(b, b.sub(takers, 1), {}),
                          counters, indices, order);
  ticket.setInBounds(true);
  return tensor::ExtractOp::create(b, ticket, ValueRange());
}
