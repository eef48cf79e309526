//===- AccessRuns.cpp - The elements that a thread accesses ---------------===//

#include "Support/AccessRuns.h"

#include "mlir/IR/Matchers.h"
#include "tile/Analysis/Integers.h"
#include "tile/Target/Arithmetic.h"

using namespace mlir;
using namespace mlir::tile;

/// Where `index` is narrower than `value`, truncation could bring a value that
/// is out of bounds back in. Such a value becomes -1.
static Value fitToIndex(Emitter &b, Value value) {
  Type type = value.getType();
  if (b.widthOf(type) <= b.widthOf(b.getIndexType()))
    return value;
  Type narrow = b.getIntegerType(b.widthOf(b.getIndexType()));
  return b.select(b.eq(b.sext(b.zext(value, narrow), type), value), value,
                  b.constant(type, -1));
}

/// Measuring an overlap takes about ten instructions, and saves two or three on
/// each bounds test.
constexpr size_t kFewestTestsForOverlap = 4;

AccessRuns::AccessRuns(Emitter &b, Operation *op)
    : info(op), length(getLength(info.type)), b(b) {
  assert(!isTileLevel(op) && "a tile's access must be distributed first");
  if (auto multi = dyn_cast<MultiAccessOp>(op))
    readRuns(multi);
  else
    readRun(cast<AccessOpInterface>(op));
  if (isPointer(info.base.getType())) {
    strides.push_back(b.index(1));
    return;
  }
  for (int64_t dimension : llvm::seq<int64_t>(origins.size())) {
    strides.push_back(emitStride(b, info.base, dimension));
    extents.push_back(emitExtent(b, info.base, dimension));
    if (!isProvedInside(dimension))
      tested.push_back(dimension);
  }
  overlaps.resize(extents.size());
}

bool AccessRuns::isProvedInside(int64_t dimension) const {
  IntegerAnalysis integers(b);
  auto fits = [&](Value first, int64_t count) {
    return integers.decide(
               emitRangeCheck(b, first, count, extents[dimension])) == true;
  };
  if (ShapedType::isStatic(window[dimension]))
    return fits(origins[dimension], window[dimension]);
  return llvm::all_of(runs, [&](const Run &run) {
    return fits(b.add(firstIndices[dimension],
                      b.sext(run.steps[dimension], b.getIndexType())),
                1);
  });
}

bool AccessRuns::staysInBounds() const {
  return info.inBounds || tested.empty();
}

/// Offsets within a window fit 32 bits. So the wide arithmetic is done once for
/// the tile, and each element's test is then a 32-bit comparison.
void AccessRuns::prepareBoundsTests(const Chip &chip) {
  auto op = dyn_cast<MultiAccessOp>(info.op);
  if (!op || staysInBounds() || hasWideCompare(chip))
    return;
  for (int64_t dimension : tested) {
    int64_t size = window[dimension];
    // With both ends constant, a test compares only the thread's start.
    if (ShapedType::isDynamic(size) ||
        (matchPattern(origins[dimension], m_Constant()) &&
         matchPattern(extents[dimension], m_Constant())))
      continue;
    DenseSet<Value> steps;
    for (const Run &run : runs)
      steps.insert(run.steps[dimension]);
    size_t testsEach = dimension == along ? length : 1;
    if (steps.size() * testsEach < kFewestTestsForOverlap)
      continue;
    Value origin = origins[dimension], zero = b.index(0);
    Value isNegative =
        settle(b, b.compare(arith::CmpIPredicate::slt, origin, 0));
    Value skipped =
        b.select(isNegative, b.min(b.sub(zero, origin), size), zero);
    // If this is still negative, it is above any extent as an unsigned number.
    Value first = b.add(origin, skipped);
    Value rest = b.sub(b.max(extents[dimension], first), first);
    Overlap &overlap = overlaps[dimension].emplace();
    overlap.start =
        b.sub(op.getStarts()[dimension], b.zext(skipped, b.getI32Type()));
    overlap.length = b.zext(b.min(rest, size), b.getI32Type());
    if (isFalse(isNegative))
      overlap.room = b.sub(overlap.length, overlap.start);
  }
}

void AccessRuns::readRuns(MultiAccessOp op) {
  along = op.getAlong();
  window.assign(op.getWindow().begin(), op.getWindow().end());
  origins = isPointer(info.base.getType()) ? Values{b.index(0)}
                                           : Values(op.getIndices());
  for (auto [origin, start] : llvm::zip_equal(origins, op.getStarts()))
    firstIndices.push_back(b.add(origin, b.zext(start, b.getIndexType())));

  // Equal steps share a value, so that a loop over the runs selects among
  // fewer.
  DenseMap<int64_t, Value> offsets;
  DenseMap<Value, Value> picks;
  for (size_t i = 0; i < op.getNumRuns(); ++i) {
    Run &run = runs.emplace_back();
    auto nextPick = op.getRunPicks(i).begin();
    for (auto [dimension, extent] : llvm::enumerate(window)) {
      if (ShapedType::isDynamic(extent)) {
        Value pick = *nextPick++;
        Value &step = picks[pick];
        run.steps.push_back(step = step ? step : fitToIndex(b, pick));
      } else {
        int64_t offset = op.getOffset(i, dimension);
        Value &step = offsets[offset];
        run.steps.push_back(step = step ? step : b.i32(offset));
      }
    }
    if (!op.getConditions().empty() && !isTrue(op.getConditions()[i]))
      run.condition = op.getConditions()[i];
    if (!op.getMasks().empty())
      run.masks = b.elements(op.getMasks()[i]);
    run.operands = op.getRunValues(i);
  }
}

void AccessRuns::readRun(AccessOpInterface op) {
  origins = isPointer(info.base.getType()) ? Values{b.index(0)}
                                           : Values(op.getIndices());
  firstIndices = origins;
  window.assign(origins.size(), 1);
  Run &run = runs.emplace_back();
  if (!origins.empty()) {
    along = origins.size() - 1;
    window.back() = length;
    run.steps.assign(origins.size(), b.index(0));
  }
  if (op.getMask() && isa<VectorType>(op.getMask().getType()))
    run.masks = b.elements(op.getMask());
  else
    run.condition = op.getMask();
  run.operands = op.getValueOperands();
}

AccessRuns AccessRuns::cutRuns(int64_t partLength) const {
  assert(info.access == AccessKind::Load && length % partLength == 0);
  AccessRuns cut = *this;
  cut.length = partLength;
  cut.info.type = withLength(info.getElementType(), partLength);
  cut.runs.clear();
  for (const Run &run : runs)
    for (int64_t first = 0; first < length; first += partLength) {
      Run &part = cut.runs.emplace_back(run);
      part.steps[*along] = b.add(run.steps[*along], first);
      if (!run.masks.empty())
        part.masks = Values(ArrayRef(run.masks).slice(first, partLength));
    }
  return cut;
}

Values AccessRuns::getIndices(const Run &run, int64_t element) const {
  Values indices;
  for (auto [first, step] : llvm::zip_equal(firstIndices, run.steps))
    indices.push_back(b.add(first, b.sext(step, b.getIndexType())));
  if (element != 0)
    indices[*along] = b.add(indices[*along], element);
  return indices;
}

ElementRef AccessRuns::getElement(const Run &run, int64_t element) const {
  return {info.base, getIndices(run, element), info.getElementType()};
}

Value AccessRuns::isUnmasked(const Run &run, int64_t element) const {
  return b.andThen(run.condition,
                   run.masks.empty() ? Value() : run.masks[element]);
}

Value AccessRuns::isInside(const Run &run, int64_t dimension, int64_t element,
                           int64_t count) const {
  const std::optional<Overlap> &overlap = overlaps[dimension];
  // Each test then has a constant operand, and a loop hoists no sums to keep in
  // registers.
  if (overlap && overlap->room)
    return b.compare(arith::CmpIPredicate::sgt, overlap->room,
                     b.add(b.sext(run.steps[dimension], b.getI32Type()),
                           element + count - 1));
  Value first = overlap ? overlap->start : firstIndices[dimension];
  Value index = b.add(first, b.sext(run.steps[dimension], first.getType()));
  return emitRangeCheck(b, b.add(index, element), count,
                        overlap ? overlap->length : extents[dimension]);
}

Value AccessRuns::isInBounds(const Run &run, int64_t element,
                             int64_t count) const {
  Value inside;
  for (int64_t dimension : tested)
    inside = b.both(inside, dimension == along
                                ? isInside(run, dimension, element, count)
                                : isInside(run, dimension, 0, 1));
  return inside;
}

Value AccessRuns::isAccessed(const Run &run, int64_t element) const {
  Value on = isUnmasked(run, element);
  return staysInBounds() ? on : b.andThen(on, isInBounds(run, element));
}

Value AccessRuns::isWhole(const Run &run) const {
  Value whole;
  for (Value mask : run.masks)
    whole = b.both(whole, mask);
  if (!staysInBounds())
    whole = b.both(whole, isInBounds(run, 0, length));
  return b.andThen(run.condition, b.both(whole, b.eq(strides[*along], 1)));
}

bool AccessRuns::isProvedWithinRow(const Run &run) const {
  return !run.condition &&
         (isTrue(isWindowInside()) ||
          isTrue(settle(b, isInside(run, *along, 0, length))));
}

Value AccessRuns::isWindowInside() const {
  if (info.inBounds || !llvm::is_contained(tested, *along))
    return {};
  return emitRangeCheck(b, origins[*along], window[*along], extents[*along]);
}

Value AccessRuns::doBoundsKeepRuns() const {
  Value isInside = isWindowInside();
  if (isTrue(isInside) || !llvm::isPowerOf2_64(length))
    return isInside;
  Value origin = origins[*along], extent = extents[*along];
  // Runs start at multiples of their length from the origin.
  Value cutsBetweenRuns =
      b.eq(b.bitAnd(b.bitOr(origin, extent), length - 1), 0);
  return settle(b, b.bitOr(cutsBetweenRuns, isInside));
}

Value AccessRuns::doMasksKeepRuns() const {
  Value all;
  for (const Run &run : runs) {
    Value agree;
    for (Value mask : run.masks)
      agree = b.both(agree, b.eq(mask, run.masks[0]));
    if (!isTrue(agree))
      all = b.both(all, b.select(run.condition, agree, b.flag(true)));
  }
  return all;
}

bool AccessRuns::isAligned() const {
  return info.align && along == static_cast<int64_t>(window.size()) - 1;
}

Value AccessRuns::areRunsAligned(int64_t pieceLength) const {
  if (isAligned())
    return {};
  Type element = info.getElementType();
  // Along an extent of 1, nothing is accessed at any other index than 0.
  Values accessed = origins;
  for (auto [dimension, extent] : llvm::enumerate(extents))
    if (window[dimension] == 1 && matchPattern(extent, m_One()))
      accessed[dimension] = b.index(0);
  Value aligned = ElementRef(info.base, accessed, element)
                      .isAligned(b, pieceLength * b.bytesOf(element));
  for (auto [dimension, stride] : llvm::enumerate(strides))
    if (static_cast<int64_t>(dimension) != along && window[dimension] != 1)
      aligned = b.both(aligned,
                       settle(b, b.eq(b.bitAnd(stride, pieceLength - 1), 0)));
  return aligned;
}

Value AccessRuns::areRunsWhole(int64_t pieceLength) const {
  if (length == 1)
    return {};
  Value whole = areRunsContiguous();
  whole = b.both(whole, areRunsAligned(pieceLength));
  return b.both(whole, doBoundsKeepRuns());
}

Value AccessRuns::areRunsContiguous() const {
  return b.both(b.eq(strides[*along], 1), doMasksKeepRuns());
}

Value AccessRuns::areOwnRunsUncut() const {
  if (isTrue(doBoundsKeepRuns()))
    return {};
  // From an origin that is not negative, a run can be cut only at its end.
  Value whole = b.compare(arith::CmpIPredicate::sge, origins[*along], 0);
  DenseSet<Value> seen;
  for (const Run &run : runs)
    if (seen.insert(run.steps[*along]).second)
      whole = b.both(whole, b.eq(isInside(run, *along, 0, 1),
                                 isInside(run, *along, length - 1, 1)));
  return whole;
}

void AccessRuns::checkPromises() const {
  // `align` speaks of each row's start, and picked columns make no row.
  bool promisesRows =
      info.align && (window.empty() || ShapedType::isStatic(window.back()));
  if (!info.inBounds && !promisesRows)
    return;
  Value yes = b.flag(true), allInside, allAligned;
  auto require = [&](Value &all, Value when, Value condition) {
    if (condition)
      all = b.both(all, b.select(when, condition, yes));
  };
  for (const Run &run : runs) {
    Value aligned;
    if (promisesRows) {
      Values row = getIndices(run, 0);
      if (!row.empty())
        row.back() = origins.back();
      aligned = ElementRef(info.base, row, info.getElementType())
                    .isAligned(b, *info.align);
    }
    // Without masks, a run that is promised to be in bounds takes one test.
    int64_t count = info.inBounds && run.masks.empty() ? length : 1;
    for (int64_t i = 0; i < length; i += count) {
      Value on = isUnmasked(run, i), inside = isInBounds(run, i, count);
      if (info.inBounds)
        require(allInside, on, inside);
      require(allAligned, b.andThen(on, inside), aligned);
    }
  }
  b.check(allInside, kFalseBoundsPromise);
  b.check(allAligned, kFalseAlignPromise);
}

bool tile::hasAdjacentRuns(MultiAccessOp load) {
  if (load.getNumRuns() < 2 || load.getWindow().empty())
    return false;
  size_t last = load.getWindow().size() - 1;
  return load.getOffset(1, last) - load.getOffset(0, last) ==
         getLength(load.getRunType());
}

MultiAccessOp tile::cloneRuns(Emitter &b, MultiAccessOp op, size_t first,
                              size_t count) {
  auto keep = [&](OperandRange all) {
    size_t each = all.size() / op.getNumRuns();
    return all.slice(first * each, count * each);
  };
  // The copy never holds all operands, which would take quadratic time.
  MultiAccessOp::Properties properties = op.getProperties();
  properties.operandSegmentSizes = {0, 1};
  auto copy = MultiAccessOp::create(
      b, MultiAccessOp::inferResults(op.getAccess(), op.getRunType(), count),
      op.getBase(), properties, op->getDiscardableAttrDictionary().getValue());
  copy.getIndicesMutable().assign(op.getIndices());
  copy.getStartsMutable().assign(op.getStarts());
  if (op.getPad())
    copy.getPadMutable().assign(op.getPad());
  copy.setOffsetsAttr(
      b.getArrayAttr(op.getOffsets().getValue().slice(first, count)));
  copy.getValuesMutable().assign(keep(op.getValues()));
  copy.getPicksMutable().assign(keep(op.getPicks()));
  copy.getConditionsMutable().assign(keep(op.getConditions()));
  copy.getMasksMutable().assign(keep(op.getMasks()));
  return copy;
}

void tile::setConditions(Emitter &b, MultiAccessOp op,
                         ArrayRef<Value> conditions) {
  assert(conditions.size() == op.getNumRuns());
  Values stated;
  if (!llvm::all_of(conditions, isTrue))
    stated = llvm::map_to_vector(
        conditions, [&](Value one) { return one ? one : b.flag(true); });
  op.getConditionsMutable().assign(stated);
}
