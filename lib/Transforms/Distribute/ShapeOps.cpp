//===- ShapeOps.cpp - Ops that rearrange a tile, as moves -----------------===//

#include "Distribute/Move/Move.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;
using namespace mlir::tile;

/// Moves the first operand of `op` to its result.
static Registers moveOperand(Emitter &b, Operation *op, const Distribution &all,
                             const ThreadShare &to, CoordinateMap map,
                             Tiles runTime = {}) {
  Value source = op->getOperand(0);
  ThreadShare from(b, op, source.getType());
  return moveElements(Move(b, from, to, std::move(map), std::move(runTime)),
                      all.get(source), op, all.chip);
}

Tiles tile::distribute(Emitter &b, ConvertLayoutOp op,
                       const Distribution &all) {
  return {moveOperand(b, op, all, {b, op, op.getType()},
                      getIdentityMap(op.getType().getRank()))};
}

Tiles tile::distribute(Emitter &b, ReshapeOp op, const Distribution &all) {
  return {moveOperand(b, op, all, {b, op, op.getType()},
                      getReshapeMap(op.getValue().getType().getShape(),
                                    op.getType().getShape()))};
}

Tiles tile::distribute(Emitter &b, TransposeOp op, const Distribution &all) {
  CoordinateMap map(op.getType().getRank());
  for (auto [axis, source] : llvm::enumerate(op.getPermutation()))
    map[source] = SourceCoordinate::along(map.size(), axis);
  return {moveOperand(b, op, all, {b, op, op.getType()}, map)};
}

/// Calls `emit` once for each coordinate that a thread holds on `axis`, with
/// its offset from the thread's start. Returns the result for each register.
static Registers mapAxis(const ThreadShare &share, unsigned axis,
                         function_ref<Value(int64_t)> emit) {
  DenseMap<int64_t, Value> known;
  return llvm::map_to_vector(llvm::seq(share.size()), [&](int64_t reg) {
    auto [entry, isNew] = known.try_emplace(share.offset(axis, reg));
    if (isNew)
      entry->second = emit(entry->first);
    return entry->second;
  });
}

static bool isInEntryBlock(Operation *op) {
  return isa<FunctionOpInterface>(op->getParentOp()) &&
         op->getBlock()->isEntryBlock();
}

/// The i32 offsets of a slice or an insertion, moved if need be so that the
/// part lies inside the whole.
template <typename Op>
static FailureOr<Values> getOffsets(Emitter &b, Op op, RankedTensorType part,
                                    RankedTensorType whole,
                                    const Distribution &all) {
  Values offsets;
  for (auto [axis, offset, size, step, extent] : llvm::enumerate(
           op.getOffsets(), part.getShape(), op.getSteps(), whole.getShape())) {
    int64_t reach = (size - 1) * step;
    int64_t least = std::max<int64_t>(-reach, 0),
            choices = extent - std::abs(reach);
    Value choice = b.sub(offset, least), isInside = b.lt(choice, choices);
    // Elsewhere a test of the offset may guard the op, as in an inlined call.
    if (isFalse(isInside) && isInEntryBlock(op))
      return op.emitOpError("has a part outside its tile: the offset on axis ")
             << axis << " must be from " << least << " to "
             << least + choices - 1;
    if (all.checksPromises)
      b.check(isInside,
              "out of bounds: the slice is outside its tile on axis " +
                  Twine(axis));
    offsets.push_back(
        b.add(b.zext(b.min(choice, choices - 1), b.getI32Type()), least));
  }
  return offsets;
}

FailureOr<Tiles> tile::distribute(Emitter &b, SliceOp op,
                                  const Distribution &all) {
  FailureOr<Values> offsets =
      getOffsets(b, op, op.getType(), op.getValue().getType(), all);
  if (failed(offsets))
    return failure();
  ThreadShare to(b, op, op.getType());
  unsigned rank = offsets->size();
  CoordinateMap map(rank);
  Tiles runTime(rank);
  for (unsigned axis = 0; axis < rank; ++axis) {
    Value first = (*offsets)[axis];
    int64_t step = op.getSteps()[axis];
    if (std::optional<int64_t> known = getConstantIntValue(first))
      map[axis] = SourceCoordinate::along(rank, axis, *known, step);
    else
      runTime[axis] = mapAxis(to, axis, [&](int64_t offset) {
        return b.add(first, b.mul(b.add(to.start(axis), offset), step));
      });
  }
  return Tiles{moveOperand(b, op, all, to, map, runTime)};
}

namespace {
/// Where an insertion's part lies along one axis of the result.
struct Window {
  /// How far the coordinate at `offset` in the thread lies past the part's
  /// first element, in the direction of the step.
  Value emitDistance(int64_t offset) const {
    Value coordinate = b.add(to.start(axis), offset);
    return step > 0 ? b.sub(coordinate, first) : b.sub(first, coordinate);
  }
  /// Whether that coordinate is the part's. It is a constant if all threads
  /// agree, so that a part in registers of its own takes no select.
  Value emitCovers(int64_t offset) const;

  Emitter &b;
  const ThreadShare &to;
  unsigned axis;
  Value first;
  int64_t size, step;
};
} // namespace

Value Window::emitCovers(int64_t offset) const {
  int64_t gap = std::abs(step), span = (size - 1) * gap + 1;
  if (std::optional<int64_t> known = getConstantIntValue(first)) {
    bool some = false, all = true;
    for (int64_t rank = 0; rank < to.threads; ++rank) {
      int64_t coordinate = to.start(axis, rank) + offset;
      int64_t distance = step > 0 ? coordinate - *known : *known - coordinate;
      bool covers = distance >= 0 && distance < span && distance % gap == 0;
      some |= covers;
      all &= covers || coordinate >= to.type.getDimSize(axis);
    }
    if (all || !some)
      return b.flag(some);
  }
  Value distance = emitDistance(offset);
  return b.both(b.lt(distance, span), b.eq(b.rem(distance, gap), 0));
}

FailureOr<Tiles> tile::distribute(Emitter &b, InsertOp op,
                                  const Distribution &all) {
  RankedTensorType part = op.getValue().getType();
  FailureOr<Values> offsets = getOffsets(b, op, part, op.getType(), all);
  if (failed(offsets))
    return failure();
  ThreadShare to(b, op, op.getType());
  unsigned rank = offsets->size();
  CoordinateMap map(rank);
  Tiles runTime(rank);
  Registers covered(to.size());
  for (unsigned axis = 0; axis < rank; ++axis) {
    Window window = {b,
                     to,
                     axis,
                     (*offsets)[axis],
                     part.getDimSize(axis),
                     op.getSteps()[axis]};
    int64_t gap = std::abs(window.step), sign = window.step / gap;
    if (std::optional<int64_t> known = getConstantIntValue(window.first)) {
      map[axis] = SourceCoordinate::along(rank, axis, -sign * *known, sign);
      map[axis]->divisor = gap;
    } else {
      runTime[axis] = mapAxis(to, axis, [&](int64_t offset) {
        return b.div(window.emitDistance(offset), gap);
      });
    }
    for (auto [whole, here] :
         llvm::zip_equal(covered, mapAxis(to, axis, [&](int64_t offset) {
                           return window.emitCovers(offset);
                         })))
      whole = b.both(whole, here);
  }
  Registers result = moveOperand(b, op, all, to, map, runTime);
  for (auto [value, isCovered, old] :
       llvm::zip_equal(result, covered, all.get(op.getDest())))
    value = b.select(isCovered, value, old);
  return Tiles{result};
}

Tiles tile::distribute(Emitter &b, GatherOp op, const Distribution &all) {
  unsigned axis = op.getAxis();
  CoordinateMap map = getIdentityMap(op.getType().getRank());
  map[axis].reset();
  Tiles runTime(map.size());
  Registers inRange;
  // A broadcast repeats its indices, and equal ones share a lane.
  DenseMap<Value, std::pair<Value, Value>> converted;
  for (Value index : all.get(op.getIndices())) {
    auto &[coordinate, isInside] = converted[index];
    if (!coordinate) {
      Value wide = b.widthOf(index.getType()) < 32
                       ? b.sext(index, b.getI32Type())
                       : index;
      coordinate = b.zext(wide, b.getI32Type());
      isInside = b.lt(wide, op.getValue().getType().getDimSize(axis));
    }
    runTime[axis].push_back(coordinate);
    inRange.push_back(isInside);
  }
  Registers result =
      moveOperand(b, op, all, {b, op, op.getType()}, map, runTime);
  Value zero = b.zero(op.getType().getElementType());
  for (auto [value, isInside] : llvm::zip_equal(result, inRange))
    value = b.select(isInside, value, zero);
  return {result};
}
