//===- TileAccess.cpp - The addresses, bounds and masks of a tile ---------===//

#include "Distribute/TileAccess.h"

#include "Legalize/AtomicInstructions.h"
#include "Support/Addressing.h"
#include "Support/TileRules.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

/// The registers of an index tile, spread to the value's shape.
static Registers spreadIndex(const ThreadShare &share, const AccessShape &shape,
                             int64_t dimension, const Registers &index) {
  if (shape.gathers(dimension))
    return index;
  Registers spread(share.size());
  unsigned axis = *shape.getAxis(dimension);
  // Alone on their axis, the same digits number the registers by stride.
  for (RegisterList line : share.getLines(axis)) {
    llvm::sort(line);
    for (auto [reg, value] : llvm::zip_equal(line, index))
      spread[reg] = value;
  }
  return spread;
}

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

/// Where lanes have their own program counters, a warp barrier before an access
/// mends two things. Lanes that retried an atomic stay apart, and split every
/// later access. And ptxas sinks the loads of the values into the branch that
/// checks the indices, where they cannot start until those have arrived.
static bool wantsWarpBarrier(Emitter &b, AccessOpInterface op,
                             const Chip &chip) {
  if (!chip.has(MemberMasks) || op.getValueOperands().empty())
    return false;
  if (!op.getInBounds() &&
      llvm::any_of(op.getIndices(), [](Value index) { return isTile(index); }))
    return true;
  auto atomic = dyn_cast<AtomicOpInterface>(*op);
  return atomic && canRunAgain(op) &&
         AtomicInstructions(b, atomic, chip).retries();
}

TileAccess::TileAccess(Emitter &b, AccessOpInterface op,
                       const Distribution &all)
    : share(b, op, op.getAccessType()), shape(op, all.chip), b(b), op(op) {
  if (wantsWarpBarrier(b, op, all.chip))
    SyncWarpOp::create(b, Value());
  Value base = op.getBase();
  bool isMemref = !isPointer(base.getType());
  Tiles indices(shape.strides.size());
  for (int64_t dimension : llvm::seq<int64_t>(indices.size())) {
    Value origin = isMemref ? op.getIndices()[dimension] : b.index(0);
    Value first = origin;
    if (isTile(origin)) {
      Registers index = llvm::map_to_vector(
          all.get(origin), [&](Value one) { return fitToIndex(b, one); });
      indices[dimension] = spreadIndex(share, shape, dimension, index);
      origin = first = b.index(0);
    } else if (std::optional<unsigned> axis = shape.getAxis(dimension)) {
      first = b.add(origin, b.zext(share.start(*axis), b.getIndexType()));
    }
    origins.push_back(origin);
    firstIndices.push_back(first);
    strides.push_back(isMemref ? emitStride(b, base, dimension) : b.index(1));
    if (isMemref)
      extents.push_back(emitExtent(b, base, dimension));
  }
  ElementRef start(base, firstIndices, shape.tile.getElementType());
  // The promise does not cover a masked element, as the first may be.
  if (op.getInBounds() && !op.getMask())
    start = start.assumeInBounds(b, all.chip);
  firstAddress = start.address(b);

  std::optional<unsigned> axis =
      shape.dense ? shape.getAxis(*shape.dense) : std::nullopt;
  registerRuns = share.getRuns(axis, shape.longestRun);
  // Other indices must not change within a run, as a broadcast's do not.
  for (const Registers &index : indices)
    if (!index.empty() &&
        !llvm::all_of(registerRuns, [&](const RegisterList &run) {
          return llvm::all_equal(gather(index, run));
        })) {
      registerRuns = share.getRuns(axis, 1);
      shape.whyScalar = "each element has an index of its own";
    }
  runLength = static_cast<int64_t>(registerRuns[0].size());

  Tiles operands = llvm::map_to_vector<2>(
      op.getValueOperands(), [&](Value tile) { return all.get(tile); });
  Registers masks;
  if (op.getMask())
    masks = all.get(op.getMask(), share.size());
  llvm::erase_if(registerRuns, [&](const RegisterList &run) {
    return isFalse(share.isReal(run[0]));
  });
  for (const RegisterList &registers : registerRuns)
    runs.push_back(makeRun(registers, indices, masks, operands));
  if (all.checksPromises)
    checkPromises();
  if (runLength == 1 && runs.size() > 1)
    explainScalars();
}

TileAccess::Run TileAccess::makeRun(ArrayRef<int64_t> registers,
                                    const Tiles &indices,
                                    const Registers &masks,
                                    const Tiles &operands) {
  Run run;
  for (auto [dimension, index] : llvm::enumerate(indices)) {
    std::optional<unsigned> axis = shape.getAxis(dimension);
    int64_t offset = axis ? share.offset(*axis, registers[0]) : 0;
    // One value for each offset lets the loop pick among fewer.
    Value &constant = offsets[offset];
    constant = constant ? constant : b.i32(offset);
    run.steps.push_back(index.empty() ? constant : index[registers[0]]);
  }
  run.on = share.isReal(registers[0]);
  if (!masks.empty())
    run.masks = gather(masks, registers);
  for (const Registers &operand : operands)
    run.operands.push_back(gather(operand, registers));
  return run;
}

Values TileAccess::getIndices(const Run &run, int64_t element) const {
  Values indices;
  for (auto [first, step] : llvm::zip_equal(firstIndices, run.steps))
    indices.push_back(b.add(first, b.sext(step, b.getIndexType())));
  if (element != 0)
    indices[*shape.dense] = b.add(indices[*shape.dense], element);
  return indices;
}

Value TileAccess::getAddress(const Run &run, int64_t element,
                             bool isWhole) const {
  Value offset = b.index(0);
  for (auto [dimension, step] : llvm::enumerate(run.steps)) {
    Value count = b.sext(step, b.getIndexType());
    bool isDense = static_cast<int64_t>(dimension) == shape.dense;
    if (isDense)
      count = b.add(count, element);
    if (!isDense || !isWhole || runLength == 1)
      count = b.mul(strides[dimension], count);
    offset = b.add(offset, count);
  }
  return b.offsetBytes(firstAddress, b.mul(offset, shape.elementBytes));
}

Value TileAccess::isInBounds(const Run &run, int64_t element) const {
  Value inside;
  for (auto [index, extent] : llvm::zip(getIndices(run, element), extents))
    inside = b.both(inside, emitRangeCheck(b, index, 1, extent));
  return inside;
}

Value TileAccess::isAccessed(const Run &run, int64_t element) const {
  Value on =
      b.andThen(run.on, run.masks.empty() ? Value() : run.masks[element]);
  return AccessOpInterface(op).getInBounds()
             ? on
             : b.andThen(on, isInBounds(run, element));
}

Value TileAccess::canTakeWholeRuns() const {
  if (runLength == 1)
    return {};
  int64_t dense = *shape.dense;
  AccessOpInterface access = op;
  Value can = b.eq(strides[dense], 1);
  auto isMultiple = [&](Value count) {
    return b.eq(b.bitAnd(count, runLength - 1), 0);
  };
  if (!shape.isAligned) {
    ElementRef origin(access.getBase(), origins, shape.tile.getElementType());
    can = b.both(can, origin.isAligned(b, runLength * shape.elementBytes));
    for (auto [dimension, stride] : llvm::enumerate(strides))
      if (static_cast<int64_t>(dimension) != dense && shape.spans(dimension))
        can = b.both(can, isMultiple(stride));
  }
  if (!access.getInBounds() && !extents.empty()) {
    int64_t length = shape.tile.getDimSize(*shape.getAxis(dense));
    can = b.both(
        can,
        b.bitOr(isMultiple(b.bitOr(origins[dense], extents[dense])),
                emitRangeCheck(b, origins[dense], length, extents[dense])));
  }
  for (const Run &run : runs) {
    Value agree;
    for (Value mask : run.masks)
      agree = b.both(agree, b.eq(mask, run.masks[0]));
    if (!isTrue(agree))
      can = b.both(can, b.select(run.on, agree, b.flag(true)));
  }
  return can;
}

Values TileAccess::performEach(Perform perform) const {
  Values results;
  for (const Run &run : runs)
    results.append(flatten(perform(run)));
  return results;
}

/// Selects pick each run, since an array indexed at run time would move from
/// registers to the stack.
Values TileAccess::performInLoop(TypeRange resultTypes, Perform perform) const {
  Values carried;
  for (size_t i = 0; i < runs.size(); ++i)
    for (Type type : resultTypes)
      carried.append(runLength, b.zero(type));
  Value yes = b.flag(true);
  return b.rolledLoop(
      runs.size(), carried, [&](Value turn, ValueRange earlier) {
        auto pick = [&](function_ref<Value(const Run &)> field) {
          return b.pick(turn, llvm::map_to_vector(runs, field));
        };
        Run current = runs[0];
        current.on =
            pick([&](const Run &run) { return run.on ? run.on : yes; });
        for (size_t i = 0; i < current.steps.size(); ++i)
          current.steps[i] = pick([&](const Run &run) { return run.steps[i]; });
        for (size_t i = 0; i < current.masks.size(); ++i)
          current.masks[i] = pick([&](const Run &run) { return run.masks[i]; });
        for (size_t operand = 0; operand < current.operands.size(); ++operand)
          for (int64_t i = 0; i < runLength; ++i)
            current.operands[operand][i] =
                pick([&](const Run &run) { return run.operands[operand][i]; });
        Values results = flatten(perform(current));
        // The results queue up, so the last turn leaves each in its place.
        Values next = earlier.drop_front(results.size());
        next.append(results);
        return next;
      });
}

Tiles TileAccess::emit(TypeRange resultTypes, Perform whole, Perform narrow,
                       size_t mostUnrolled) {
  // Both paths join in vectors, so that narrow elements stay packed.
  auto pack = [&](const Values &flat) {
    Values packed;
    for (size_t i = 0; i < flat.size(); i += runLength)
      packed.push_back(b.concat(ArrayRef(flat).slice(i, runLength)));
    return packed;
  };
  Values packed = b.ifElse(
      canTakeWholeRuns(), [&] { return pack(performEach(whole)); },
      [&] {
        return pack(runs.size() <= mostUnrolled
                        ? performEach(narrow)
                        : performInLoop(resultTypes, narrow));
      });
  Tiles results = llvm::map_to_vector<2>(resultTypes, [&](Type type) {
    return Registers(share.size(), b.zero(type));
  });
  for (auto [i, vector] : llvm::enumerate(packed))
    for (auto [reg, value] :
         llvm::zip_equal(registerRuns[i / results.size()], b.elements(vector)))
      results[i % results.size()][reg] = value;
  return results;
}

void TileAccess::checkPromises() const {
  AccessOpInterface access = op;
  bool promisesRows =
      access.getAlign() && (origins.empty() || access.getIndices().empty() ||
                            !isTile(access.getIndices().back()));
  if (!access.getInBounds() && !promisesRows)
    return;
  Value yes = b.flag(true), allInside, allAligned;
  auto require = [&](Value &all, Value when, Value condition) {
    all = b.both(all, b.select(when, condition ? condition : yes, yes));
  };
  for (const Run &run : runs) {
    Value aligned;
    if (promisesRows) {
      Values row = getIndices(run, 0);
      if (!row.empty())
        row.back() = origins.back();
      aligned = ElementRef(access.getBase(), row, shape.tile.getElementType())
                    .isAligned(b, *access.getAlign());
    }
    for (int64_t i = 0; i < runLength; ++i) {
      Value on = b.andThen(run.on, run.masks.empty() ? Value() : run.masks[i]);
      Value inside = isInBounds(run, i);
      if (access.getInBounds())
        require(allInside, on, inside);
      if (aligned)
        require(allAligned, b.andThen(on, inside), aligned);
    }
  }
  b.check(allInside, kFalseBoundsPromise);
  b.check(allAligned, kFalseAlignPromise);
}

void TileAccess::explainScalars() const {
  StringRef why = shape.whyScalar;
  if (why.empty())
    why = shape.prefersScalars
              ? "scalars keep subnormals at no cost; denormal(flush) allows "
                "vectors"
              : "the layout gives a thread no neighbours in memory";
  emitRemark(b.getLoc()) << "this access stays scalar: " << why;
}
