//===- GridMonoid.cpp - Combining the tiles of several blocks -------------===//

#include "Grid/Grid.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::tile;

Values GridMonoid::toTerms(ValueRange values) const {
  Values terms;
  for (Value value : values) {
    Type plain = cast<RankedTensorType>(value.getType()).dropEncoding();
    Value term = reshapeTile(b, withLayoutOf(b, value, plain), width);
    if (how)
      term = makeTerm(b, *how, term,
                      getAccumulatorType(how->kind, term.getType()));
    terms.push_back(term);
  }
  return terms;
}

Values GridMonoid::getIdentityTerms(ValueRange given) const {
  if (!how)
    return toTerms(given);
  Type type = getAccumulatorType(how->kind, getElementTypeOrSelf(types[0]));
  return {splatTile(b, b.constant(getIdentity(*how, type)), width)};
}

Values GridMonoid::fromTerms(ValueRange terms) const {
  Values values;
  for (auto [term, type] : llvm::zip_equal(terms, types)) {
    auto tile = cast<RankedTensorType>(type);
    Value flat =
        how ? convertTerm(b, how->kind, term,
                          withElement(term.getType(), tile.getElementType()))
            : term;
    values.push_back(
        withLayoutOf(b, reshapeTile(b, flat, tile.getShape()), type));
  }
  return values;
}

Values GridMonoid::reduce(ValueRange stacks, Value mask,
                          ValueRange init) const {
  auto results = llvm::map_to_vector(stacks, [&](Value stack) -> Type {
    return RankedTensorType::get(width, getElementTypeOrSelf(stack));
  });
  auto op = ReduceOp::create(b, results, KindAttr(), stacks, mask,
                             b.getI64IntegerAttr(0), init, NanPolicyAttr(),
                             isCommutative);
  if (how) {
    auto [kind, nan] = getTermCombining(*how);
    op.setKind(kind);
    op.setNan(nan);
  } else {
    IRMapping mapping;
    combiner.cloneInto(&op.getCombiner(), mapping);
  }
  return op.getResults();
}

Values GridMonoid::combine(ValueRange earlier, ValueRange later) const {
  Values stacks = llvm::map_to_vector(
      later, [&](Value term) { return reshapeTile(b, term, {1, width}); });
  return reduce(stacks, {}, earlier);
}

Values GridMonoid::fold(ValueRange stacks, const RowRange &rows) const {
  if (how) {
    // A mask would add +0, which changes a sum of -0.
    Value neutral =
        b.constant(getNeutral(*how, getElementTypeOrSelf(stacks[0])));
    return reduce(b.select(rows.covers(b, width), stacks[0],
                           splatTile(b, neutral, {rows.capacity, width})),
                  {}, {});
  }
  // A combiner has no identity, so it starts from the first row.
  Values firsts = llvm::map_to_vector(stacks, [&](Value stack) {
    Value origin = b.index(0);
    Value row = SliceOp::create(
        b, RankedTensorType::get({1, width}, getElementTypeOrSelf(stack)),
        stack, ValueRange{origin, origin}, ArrayRef<int64_t>{1, 1});
    return reshapeTile(b, row, width);
  });
  return reduce(stacks, rows.covers(b, width, /*from=*/1), firsts);
}

int64_t tile::chooseRadix(int64_t threads, int64_t width, int64_t share,
                          int64_t most) {
  uint64_t rows = threads * share / width;
  return std::clamp<int64_t>(llvm::bit_floor(rows), 2, most);
}
