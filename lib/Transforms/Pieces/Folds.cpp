//===- Folds.cpp - Reductions and scans from piece to piece ---------------===//
//
// The innermost loop runs along the op's axis, in order, and carries a tile
// without that axis: the result of the pieces so far.
//
//===----------------------------------------------------------------------===//

#include "Pieces/Axes.h"
#include "Pieces/PieceBuilder.h"
#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "tile/Utils/Combine.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// The fold of one row of pieces.
class Fold {
public:
  Fold(Emitter &b, Operation *op, PieceSources &sources, const PieceIndex &row);

  void reduceByKind(ReduceOp op);
  void reduceByCombiner(ReduceOp op);
  void argReduce(ArgReduceOp op);
  void scanByKind(ScanOp op);
  void scanByCombiner(ScanOp op);

private:
  using Step =
      function_ref<Values(PieceBuilder &, const PieceIndex &, ValueRange)>;
  Values loop(ValueRange initial, bool reverse, Step step);

  /// The type of what is carried, with the given elements.
  RankedTensorType getLineType(Type element) const;
  /// Spreads what is carried over a piece.
  Value broadcast(Value line);
  /// Which elements of a piece have the coordinate `at` along the axis.
  Value isAt(Value at);
  /// Joins two tiles along a new first axis.
  Value stack(Value first, Value second);

  Value reduce(Combining how, Value terms, Value mask, Value init);
  /// Takes the elements past the tile's edge out of a reduction or scan.
  Value neutralize(Combining how, Value terms, Value inside);

  // A combiner has no identity, so its tuples end in a tile of flags that say
  // which elements count.
  Values withFlags(Values tuple, Value flags);
  Values makeEmptyTuple(TypeRange types);
  template <typename Op>
  Op foldTuple(ValueRange tuple, unsigned along);
  Values combineTuples(ValueRange earlier, ValueRange later);

  Emitter &b;
  Operation *original;
  PieceSources &sources;
  PieceBuilder outside;
  const PieceIndex &row;
  Value tile;
  unsigned axis;
  RankedTensorType pieceType;
  int64_t count;
};
} // namespace

Fold::Fold(Emitter &b, Operation *op, PieceSources &sources,
           const PieceIndex &row)
    : b(b), original(op), sources(sources), outside(b, sources), row(row),
      tile(getDomain(op)), axis(*getFoldedAxis(op)),
      pieceType(sources.shapes.getType(tile)),
      count(sources.shapes.countPieces(tile, axis)) {}

Values Fold::loop(ValueRange initial, bool reverse, Step step) {
  return b.rolledLoop(count, initial, [&](Value turn, ValueRange carried) {
    PieceIndex index = row;
    if (count > 1)
      index[axis] = reverse ? b.sub(b.i32(count - 1), turn) : turn;
    PieceBuilder pieces(b, sources);
    return step(pieces, index, carried);
  });
}

static RankedTensorType dropAxis(Type type, unsigned axis) {
  return RankedTensorType::Builder(cast<RankedTensorType>(type)).dropDim(axis);
}

RankedTensorType Fold::getLineType(Type element) const {
  return dropAxis(withElement(pieceType, element), axis);
}

Value Fold::broadcast(Value line) {
  return BroadcastOp::create(b, pieceType.clone(getElementTypeOrSelf(line)),
                             line, axis);
}

Value Fold::isAt(Value at) {
  Value coordinates = outside.iota(axis, pieceType);
  return b.eq(coordinates, outside.splat(at, pieceType));
}

Value Fold::stack(Value first, Value second) {
  RankedTensorType type =
      RankedTensorType::Builder(cast<RankedTensorType>(first.getType()))
          .insertDim(2, 0);
  Value isSecond = IotaOp::create(b, type.clone(b.getI1Type()), 0);
  Value firsts = BroadcastOp::create(b, type, first, 0);
  return b.select(isSecond, BroadcastOp::create(b, type, second, 0), firsts);
}

Value Fold::reduce(Combining how, Value terms, Value mask, Value init) {
  auto op =
      ReduceOp::create(b, init.getType(), ValueRange(), ReduceOp::Properties{});
  op.setKind(how.kind);
  op.setNan(how.nan);
  op.setAxis(axis);
  op.getValuesMutable().assign(terms);
  if (mask)
    op.getMaskMutable().assign(mask);
  op.getInitMutable().assign(init);
  return op.getResult(0);
}

Value Fold::neutralize(Combining how, Value terms, Value inside) {
  return inside ? b.select(inside, terms,
                           b.constant(getNeutral(how, terms.getType())))
                : terms;
}

void Fold::reduceByKind(ReduceOp op) {
  Combining how = {*op.getKind(), op.getNan()};
  Type result = getLineType(getElementTypeOrSelf(op.getResult(0)));
  Type accumulator = getAccumulatorType(how.kind, result);
  Values init = outside.getOperands(op.getInitMutable(), row);
  Value start = init.empty() ? b.constant(getNeutral(how, accumulator))
                             : convertTerm(b, how.kind, init[0], accumulator);
  auto step = [&](PieceBuilder &pieces, const PieceIndex &index,
                  ValueRange carried) -> Values {
    Value terms = pieces.get(tile, index);
    Value mask = pieces.get(op.getMask(), index);
    Value inside = pieces.getInside(tile, index);
    if (!inside ||
        getNeutral(how, accumulator) == getIdentity(how, accumulator))
      return {reduce(how, terms, pieces.intersect(mask, inside), carried[0])};
    // A masked-off term counts as +0, which would turn a sum of -0 into +0.
    if (mask)
      mask = b.select(inside, pieces.intersect(mask, inside),
                      pieces.splat(b.flag(true), pieceType));
    return {reduce(how, neutralize(how, terms, inside), mask, carried[0])};
  };
  Value total = loop(start, /*reverse=*/false, step)[0];
  outside.setResults(op, row, convertTerm(b, how.kind, total, result));
}

/// Carries the best value, its position, and whether any element has counted.
void Fold::argReduce(ArgReduceOp op) {
  Combining how = {op.getKind(), op.getNan()};
  Type values = getLineType(getElementTypeOrSelf(op.getResult()));
  Type position = getElementTypeOrSelf(op.getPosition());
  Type flags = getLineType(b.getI1Type());
  auto find = [&](Value among, Value mask, unsigned along, Type places) {
    auto copy = cast<ArgReduceOp>(b.clone(*op));
    copy.getValueMutable().set(among);
    copy.getMaskMutable().assign(mask ? ValueRange(mask) : ValueRange());
    copy.setAxis(along);
    copy.getResult().setType(cast<RankedTensorType>(values));
    copy.getPosition().setType(cast<RankedTensorType>(places));
    return copy;
  };
  Value none = outside.splat(b.flag(false), flags);
  auto step = [&](PieceBuilder &pieces, const PieceIndex &index,
                  ValueRange carried) -> Values {
    Value terms = pieces.get(tile, index);
    Value given = pieces.get(op.getMask(), index);
    Value mask = pieces.intersect(given, pieces.getInside(tile, index));
    ArgReduceOp best = find(terms, mask, axis, getLineType(position));
    Value start = b.zext(pieces.getStart(tile, index, axis), position);
    Value place = b.add(best.getPosition(), pieces.splat(start, flags));
    Value counts = given && isTile(given)
                       ? reduce({Kind::Or, std::nullopt}, mask, {}, none)
                       : pieces.splat(given ? given : b.flag(true), flags);
    // Of equals the earlier wins, here as within a piece.
    Value rivals = stack(carried[0], best.getResult());
    ArgReduceOp winner =
        find(rivals, stack(carried[2], counts), 0, getLineType(b.getI32Type()));
    return {winner.getResult(),
            b.select(b.zext(winner.getPosition(), flags), place, carried[1]),
            b.bitOr(carried[2], counts)};
  };
  Values found = loop({b.constant(getIdentity(how, values)),
                       outside.splat(b.constant(position, 0), flags), none},
                      /*reverse=*/false, step);
  outside.setResults(op, row, ValueRange(found).drop_back());
}

void Fold::scanByKind(ScanOp op) {
  Combining how = {*op.getKind(), op.getNan()};
  Type wide = getAccumulatorType(how.kind, pieceType);
  bool reverse = op.getReverse();
  auto step = [&](PieceBuilder &pieces, const PieceIndex &index,
                  ValueRange carried) -> Values {
    Value terms = convertTerm(b, how.kind, pieces.get(tile, index), wide);
    terms = neutralize(how, terms, pieces.getInside(tile, index));
    Operation *local = b.clone(*op);
    local->setOperands(terms);
    local->getResult(0).setType(wide);
    Value before = broadcast(carried[0]);
    Value prefixes =
        combine(b, getTermCombining(how), before, local->getResult(0));
    if (op.getExclusive()) {
      // Each piece's scan starts with the identity, but only the tile's should.
      // For a float sum the identity is not neutral.
      int64_t extent = cast<ShapedType>(tile.getType()).getDimSize(axis);
      prefixes =
          b.select(isAt(b.i32(reverse ? pieceType.getDimSize(axis) - 1 : 0)),
                   before, prefixes);
      Value first = b.i32(reverse ? extent - 1 : 0);
      Value isFirst = isAt(b.sub(first, pieces.getStart(tile, index, axis)));
      prefixes =
          b.select(isFirst, b.constant(getIdentity(how, wide)), prefixes);
    }
    pieces.setResults(op, index, convertTerm(b, how.kind, prefixes, pieceType));
    return {reduce(how, terms, {}, carried[0])};
  };
  loop(b.constant(getNeutral(how, dropAxis(wide, axis))), reverse, step);
}

Values Fold::withFlags(Values tuple, Value flags) {
  flags = flags ? flags : b.flag(true);
  tuple.push_back(isTile(flags) ? flags
                                : outside.splat(flags, tuple[0].getType()));
  return tuple;
}

Values Fold::makeEmptyTuple(TypeRange types) {
  Values zeros = llvm::map_to_vector(types, [&](Type type) {
    Type element = getElementTypeOrSelf(type);
    return outside.splat(b.zero(element), getLineType(element));
  });
  return withFlags(zeros, b.flag(false));
}

/// A reduction or scan in which the original combiner sees only the elements
/// that count.
template <typename Op>
Op Fold::foldTuple(ValueRange tuple, unsigned along) {
  SmallVector<Type> types = llvm::map_to_vector(tuple, [&](Value one) -> Type {
    return std::is_same_v<Op, ScanOp> ? one.getType()
                                      : dropAxis(one.getType(), along);
  });
  auto op = Op::create(b, types, ValueRange(), typename Op::Properties{});
  op.getValuesMutable().assign(tuple);
  op.setAxis(along);
  if constexpr (std::is_same_v<Op, ReduceOp>)
    if (auto reduce = dyn_cast<ReduceOp>(original))
      op.setCommutative(reduce.getCommutative());

  OpBuilder::InsertionGuard guard(b);
  Block *body = b.createBlock(&op.getCombiner());
  Values earlier, later;
  for (Values *side : {&earlier, &later})
    for (Value one : tuple)
      side->push_back(body->addArgument(getElementTypeOrSelf(one), b.getLoc()));
  Value earlierCounts = earlier.pop_back_val();
  Value laterCounts = later.pop_back_val();
  Values joined = b.ifElse(
      b.bitAnd(earlierCounts, laterCounts),
      [&] { return applyCombiner(b, original->getRegion(0), earlier, later); },
      [&] { return b.select(earlierCounts, earlier, later); });
  joined.push_back(b.bitOr(earlierCounts, laterCounts));
  YieldOp::create(b, joined);
  return op;
}

/// A combiner works on scalars, so only a reduction can apply it to two tiles.
Values Fold::combineTuples(ValueRange earlier, ValueRange later) {
  Values pairs;
  for (auto [first, second] : llvm::zip_equal(earlier, later))
    pairs.push_back(stack(first, second));
  return foldTuple<ReduceOp>(pairs, 0).getResults();
}

void Fold::reduceByCombiner(ReduceOp op) {
  Values init = outside.getOperands(op.getInitMutable(), row);
  auto step = [&](PieceBuilder &pieces, const PieceIndex &index,
                  ValueRange carried) -> Values {
    Values values = pieces.getOperands(op.getValuesMutable(), index);
    Value mask = pieces.get(op.getMask(), index);
    Values tuple = withFlags(
        values, pieces.intersect(mask, pieces.getInside(tile, index)));
    Values total = foldTuple<ReduceOp>(tuple, axis).getResults();
    return count == 1 && init.empty() ? total : combineTuples(carried, total);
  };
  Values totals = loop(init.empty() ? makeEmptyTuple(op.getResultTypes())
                                    : withFlags(init, {}),
                       /*reverse=*/false, step);
  outside.setResults(op, row, ValueRange(totals).drop_back());
}

void Fold::scanByCombiner(ScanOp op) {
  bool reverse = op.getReverse();
  auto step = [&](PieceBuilder &pieces, const PieceIndex &index,
                  ValueRange carried) -> Values {
    Values values = pieces.getOperands(op.getValuesMutable(), index);
    auto local = foldTuple<ScanOp>(
        withFlags(values, pieces.getInside(tile, index)), axis);
    local.setReverse(reverse);
    Values prefixes = local.getResults();
    if (count > 1)
      prefixes = combineTuples(
          llvm::map_to_vector(carried,
                              [&](Value line) { return broadcast(line); }),
          prefixes);
    pieces.setResults(op, index, ValueRange(prefixes).drop_back());
    if (count == 1)
      return carried;
    // A reduction in which only the last prefix counts picks it out.
    prefixes.back() =
        b.bitAnd(prefixes.back(),
                 isAt(b.i32(reverse ? 0 : pieceType.getDimSize(axis) - 1)));
    return foldTuple<ReduceOp>(prefixes, axis).getResults();
  };
  loop(makeEmptyTuple(op.getResultTypes()), reverse, step);
}

void tile::emitFoldOfPieces(Emitter &b, Operation *op, PieceSources &sources) {
  auto foldRow = [&](const PieceIndex &row) {
    Fold fold(b, op, sources, row);
    if (auto reduce = dyn_cast<ReduceOp>(op))
      return reduce.getKind() ? fold.reduceByKind(reduce)
                              : fold.reduceByCombiner(reduce);
    if (auto scan = dyn_cast<ScanOp>(op))
      return scan.getKind() ? fold.scanByKind(scan) : fold.scanByCombiner(scan);
    fold.argReduce(cast<ArgReduceOp>(op));
  };
  forEachPiece(b, sources.shapes, getDomain(op), getFoldedAxis(op), foldRow);
}
