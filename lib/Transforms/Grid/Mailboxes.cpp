//===- Mailboxes.cpp - Passing tiles between blocks with no fence ---------===//

#include "Grid/Grid.h"

using namespace mlir;
using namespace mlir::tile;

constexpr unsigned kPayloadBits = 32;

static unsigned countWords(Emitter &b, Type type) {
  return llvm::divideCeil(b.widthOf(type), kPayloadBits);
}

int64_t Mailboxes::countWordsInRow(Emitter &b, TypeRange types) {
  int64_t words = 0;
  for (Type type : types)
    words += cast<ShapedType>(type).getNumElements() * countWords(b, type);
  return words;
}

Mailboxes::Mailboxes(Emitter &b, WorkspaceAllocator &workspace, TypeRange types,
                     int64_t threads)
    : b(b), types(types), width(cast<ShapedType>(types[0]).getNumElements()),
      threads(threads) {
  for (Type type : types)
    for (unsigned i = 0; i < countWords(b, type); ++i)
      tables.push_back(workspace.allocateTable(b, b.getI64Type(), width));
}

static Value getHalf(Emitter &b, Value words, unsigned half) {
  return b.zext(
      b.shr(words, constantTile(b, words.getType(), half * kPayloadBits)),
      withElement(words.getType(), b.getI32Type()));
}

static Value joinHalves(Emitter &b, Value low, Value high) {
  Type type = withElement(low.getType(), b.getI64Type());
  return b.bitOr(b.zext(low, type), b.shl(b.zext(high, type),
                                          constantTile(b, type, kPayloadBits)));
}

void Mailboxes::post(ValueRange tiles, Value row, Value tag) const {
  Value tags = splatTile(b, tag, width);
  const Value *table = tables.begin();
  for (Value tile : tiles) {
    Value bits =
        b.zext(b.toBits(tile), withElement(tile.getType(), b.getI64Type()));
    for (unsigned half = 0; half < countWords(b, tile.getType()); ++half) {
      auto store =
          AtomicStoreOp::create(b, joinHalves(b, getHalf(b, bits, half), tags),
                                *table, addressRow(b, row), Order::Relaxed);
      store.setAlignAttr(getRowAlignment(b, *table++));
      store.setInBounds(true);
    }
  }
}

namespace {
/// The words of some rows of a table, in a tile of rank 1.
struct FlatRows {
  FlatRows(Emitter &b, const RowRange &rows, int64_t width) {
    int64_t size = rows.capacity * width;
    Value position = countUpTo(b, size);
    Value divisor = constantTile(b, position.getType(), width);
    Value member = b.div(position, divisor);
    indices = {rows.find(b, member), b.rem(position, divisor)};
    mask = b.lt(member, splatTile(b, rows.count, size));
    zeros = splatTile(b, b.zero(b.getI64Type()), size);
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

static Value isAnySet(Emitter &b, Value flags) {
  auto any = ReduceOp::create(b, Type(RankedTensorType::get({}, b.getI1Type())),
                              b.getAttr<KindAttr>(Kind::Or), flags,
                              /*mask=*/Value(), b.getI64IntegerAttr(0),
                              /*init=*/ValueRange(), NanPolicyAttr());
  return tensor::ExtractOp::create(b, any.getResult(0), ValueRange());
}

Values Mailboxes::pollWords(const RowRange &rows, Value tag) const {
  FlatRows flat(b, rows, width);
  Value tags = splatTile(b, tag, rows.capacity * width);
  auto findMissing = [&](Value words) {
    return b.bitAnd(flat.mask, b.ne(getHalf(b, words, 1), tags));
  };
  return b.doWhile(Values(tables.size(), flat.zeros), [&](ValueRange seen) {
    Values next;
    Value anyMissing;
    for (auto [table, words] : llvm::zip_equal(tables, seen)) {
      Value wanted = findMissing(words);
      auto load = AtomicLoadOp::create(b, words.getType(), table, flat.indices,
                                       Order::Relaxed, Scope::Device, wanted);
      load.setInBounds(true);
      next.push_back(
          b.select(wanted, spreadOverBlock(b, load, threads), words));
      Value missing = findMissing(next.back());
      anyMissing = anyMissing ? b.bitOr(anyMissing, missing) : missing;
    }
    return std::pair(isAnySet(b, anyMissing), next);
  });
}

Values Mailboxes::await(const RowRange &rows, Value tag) const {
  Values words = pollWords(rows, tag), stacks;
  const Value *word = words.begin();
  for (Type type : types) {
    Value bits = getHalf(b, *word++, 0);
    if (countWords(b, type) == 2)
      bits = joinHalves(b, bits, getHalf(b, *word++, 0));
    Type element = getElementTypeOrSelf(type);
    Type flat = withElement(bits.getType(), element);
    bits = b.zext(bits, withElement(flat, b.getIntegerType(b.widthOf(type))));
    Value values = isa<FloatType>(element)
                       ? b.make<arith::BitcastOp>(flat, bits)
                       : b.sext(bits, flat);
    stacks.push_back(reshapeTile(b, values, {rows.capacity, width}));
  }
  return stacks;
}

void Mailboxes::clear(const RowRange &rows) const {
  FlatRows flat(b, rows, width);
  for (Value table : tables)
    AtomicStoreOp::create(b, flat.zeros, table, flat.indices, Order::Relaxed,
                          Scope::Device, flat.mask)
        .setInBounds(true);
}
