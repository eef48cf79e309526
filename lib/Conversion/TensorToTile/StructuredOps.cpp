//===- StructuredOps.cpp - Linalg's loop nests as ops on tiles ------------===//
//
// Every operand is spread over a tile with one axis for each loop, and the body
// runs on that tile. A result that leaves out some loops is reduced along them:
//
//   linalg.generic ins(%t) outs(%s) {
//   ^bb0(%v: f32, %sum: f32):
//     %p = arith.mulf %v, %v          %p = arith.mulf %t, %t
//     %n = arith.addf %sum, %p   ->   tile.reduce add %p axis(0) init(%s)
//     linalg.yield %n
//   }
//
//===----------------------------------------------------------------------===//

#include "ScalarCode.h"
#include "TensorToTile.h"
#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/RegionUtils.h"
#include "tile/IR/Combiners.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

/// The loops that the axes of a tile stand for.
using Loops = SmallVector<int64_t>;

/// The loop of each result of `map`, if those are distinct loops. Results that
/// are 0 are left out.
static std::optional<Loops> getLoops(AffineMap map) {
  Loops loops;
  for (AffineExpr result : map.getResults()) {
    if (result == 0)
      continue;
    auto loop = dyn_cast<AffineDimExpr>(result);
    if (!loop || llvm::is_contained(loops, loop.getPosition()))
      return std::nullopt;
    loops.push_back(loop.getPosition());
  }
  return loops;
}

static Loops getSorted(Loops loops) {
  llvm::sort(loops);
  return loops;
}

static Value reorderAxes(ImplicitLocOpBuilder &b, Value tile, const Loops &from,
                         const Loops &to) {
  if (from == to)
    return tile;
  SmallVector<int64_t> permutation = llvm::map_to_vector(to, [&](int64_t loop) {
    return int64_t(llvm::find(from, loop) - from.begin());
  });
  return TransposeOp::create(
      b, withShape(tile, applyPermutation(getTileShape(tile), permutation)),
      tile, permutation);
}

/// The operands of `op`, and the values from outside that its regions use.
static SetVector<Value> getInputs(Operation &op) {
  SetVector<Value> inputs(op.operand_begin(), op.operand_end());
  getUsedValuesDefinedAbove(op.getRegions(), inputs);
  return inputs;
}

namespace {
/// The values of a body that depend on some of its arguments.
struct Dependents {
  Dependents(Block &body, ArrayRef<Value> arguments)
      : values(llvm::from_range, arguments) {
    for (Operation &op : body.without_terminator()) {
      if (llvm::none_of(getInputs(op),
                        [&](Value input) { return values.contains(input); }))
        continue;
      ops.insert(&op);
      values.insert_range(op.getResults());
    }
  }

  DenseSet<Value> values;
  SetVector<Operation *> ops;
};

class LoopNest {
public:
  explicit LoopNest(const StructuredOp &structured);
  LogicalResult convert();

private:
  struct Output {
    PaddedTile init;
    AffineMap map;
    /// Null where the body cannot read the init.
    Value argument;
    Value yielded;
    /// The loops that it has, and the others, both in order.
    Loops kept, reduced;
    /// Has an axis for each kept loop.
    Value result = nullptr;
  };

  LogicalResult findOutputs();
  void bindArgument(ScalarCode &code, BlockArgument argument);
  SmallVector<int64_t> getShape(const Loops &loops) const;
  SmallVector<int64_t> getShape(AffineMap map) const;
  Value sortAxes(Value tile, AffineMap map);
  Value mergeReduced(Value tile, const Output &output);
  SmallVector<OpFoldResult> getCountedBox(const Output &output);
  Value getReducedMask(const Output &output);
  Value neutralizePadding(ScalarCode &code, Value term, const Output &output,
                          TypedAttr neutral);
  Value reduceByKind(ScalarCode &code, unsigned position,
                     const Dependents &running);
  LogicalResult reduceInOrder(ScalarCode &code, ArrayRef<Output *> ordered);

  const StructuredOp &structured;
  Operation *op;
  Block &body;
  ImplicitLocOpBuilder b;
  /// For each loop, the extent of the tiles and the true number of iterations.
  SmallVector<int64_t> extents;
  SmallVector<OpFoldResult> sizes;
  SmallVector<Output, 2> outputs;
};
} // namespace

LoopNest::LoopNest(const StructuredOp &structured)
    : structured(structured), op(structured.op), body(op->getRegion(0).front()),
      b(op->getLoc(), op),
      extents(structured.maps.back().getNumDims(), kMaxTileElements),
      sizes(extents.size()) {
  for (auto [operand, map] :
       llvm::zip_equal(op->getOperands(), structured.maps)) {
    if (!isa<TensorType>(operand.getType()))
      continue;
    PaddedTile padded = PaddedTile::of(operand);
    for (auto [result, extent, size] : llvm::zip_equal(
             map.getResults(), getTileShape(padded.tile), padded.sizes)) {
      auto dimension = dyn_cast<AffineDimExpr>(result);
      if (!dimension)
        continue;
      unsigned loop = dimension.getPosition();
      extents[loop] = std::min(extents[loop], extent);
      if (!sizes[loop] || getConstantIntValue(size))
        sizes[loop] = size;
    }
  }
}

SmallVector<int64_t> LoopNest::getShape(const Loops &loops) const {
  return llvm::map_to_vector(loops,
                             [&](int64_t loop) { return extents[loop]; });
}

SmallVector<int64_t> LoopNest::getShape(AffineMap map) const {
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr result) {
    auto loop = dyn_cast<AffineDimExpr>(result);
    return loop ? extents[loop.getPosition()] : 1;
  });
}

/// An operand's tile, with one axis for each of its loops, in order.
Value LoopNest::sortAxes(Value tile, AffineMap map) {
  Loops loops = *getLoops(map);
  tile = reshapeTile(b, resizeTile(b, tile, getShape(map)), getShape(loops));
  tile = reorderAxes(b, tile, loops, getSorted(loops));
  return castTile(b, tile, withShape(tile, getTileShape(tile)));
}

void LoopNest::bindArgument(ScalarCode &code, BlockArgument argument) {
  Value operand = op->getOperand(argument.getArgNumber());
  if (!isa<TensorType>(operand.getType()))
    return code.bind(argument, operand);
  Value tile = PaddedTile::of(operand).tile;
  AffineMap map = structured.maps[argument.getArgNumber()];
  std::optional<Loops> loops = getLoops(map);
  if (!loops)
    return code.bindToElement(argument, tile, map);
  tile = sortAxes(tile, map);
  for (auto [loop, extent] : llvm::enumerate(extents)) {
    if (llvm::is_contained(*loops, loop))
      continue;
    SmallVector<int64_t> shape(getTileShape(tile));
    shape.insert(shape.begin() + loop, extent);
    tile = BroadcastOp::create(b, withShape(tile, shape), tile, loop);
  }
  code.bind(argument, tile);
}

LogicalResult LoopNest::findOutputs() {
  unsigned position = op->getNumOperands() - op->getNumResults();
  for (Value yielded : body.getTerminator()->getOperands()) {
    AffineMap map = structured.maps[position];
    PaddedTile init = PaddedTile::of(op->getOperand(position));
    std::optional<Loops> loops = getLoops(map);
    auto isSkipped = [](auto axis) {
      return std::get<0>(axis) == 0 && std::get<1>(axis) != 1;
    };
    if (!loops ||
        llvm::any_of(llvm::zip_equal(map.getResults(), getTileShape(init.tile)),
                     isSkipped))
      return op->emitOpError(
          "on tiles needs each axis of a result to be a loop "
          "of its own; bufferize it, and run "
          "--convert-linalg-to-loops");
    Loops reduced = llvm::filter_to_vector<6>(
        llvm::seq<int64_t>(extents.size()),
        [&](int64_t loop) { return !llvm::is_contained(*loops, loop); });
    Value argument = position < body.getNumArguments()
                         ? body.getArgument(position)
                         : Value();
    outputs.push_back(
        {init, map, argument, yielded, getSorted(*loops), reduced});
    ++position;
  }
  return success();
}

/// Makes one axis of the loops that `output` reduces, in row-major order. It
/// takes the place of the first of them.
Value LoopNest::mergeReduced(Value tile, const Output &output) {
  int64_t axis = output.reduced.front();
  Loops order = output.kept;
  order.insert(order.begin() + axis, output.reduced.begin(),
               output.reduced.end());
  SmallVector<int64_t> shape = getShape(output.kept);
  shape.insert(shape.begin() + axis, computeProduct(getShape(output.reduced)));
  return reshapeTile(b, reorderAxes(b, tile, getSorted(order), order), shape);
}

/// The sizes of the elements that count for `output`. Padding along its kept
/// loops only reaches its own padding.
SmallVector<OpFoldResult> LoopNest::getCountedBox(const Output &output) {
  SmallVector<OpFoldResult> box(sizes);
  for (int64_t loop : output.kept)
    box[loop] = b.getIndexAttr(extents[loop]);
  return box;
}

/// Which elements count, or null if all do.
Value LoopNest::getReducedMask(const Output &output) {
  Value mask = getBoxMask(b, extents, getCountedBox(output));
  return mask ? mergeReduced(mask, output) : nullptr;
}

/// What `combiner` can take without changing its other operand, or null.
static TypedAttr findNeutral(Operation *combiner) {
  Type type = combiner->getResult(0).getType();
  // Upstream's need a width, which `index` lacks.
  if (type.isIndex())
    return nullptr;
  // Upstream's are +0, which changes a sum of -0, and infinities, which some
  // small floats lack.
  if (isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 16)
    return nullptr;
  if (isa<arith::AddFOp>(combiner))
    return FloatAttr::get(type, -0.0);
  return arith::getNeutralElement(combiner).value_or(nullptr);
}

/// The tile of `term`, with `neutral` in the elements that do not count.
Value LoopNest::neutralizePadding(ScalarCode &code, Value term,
                                  const Output &output, TypedAttr neutral) {
  Value tile = code.getTile(term);
  Value filled = fillPadding(b, tile, getCountedBox(output), neutral);
  auto argument = dyn_cast<BlockArgument>(term);
  if (filled == tile || !argument || argument.getOwner() != &body)
    return filled;
  // Padding is arbitrary, so the operand's later users can take the new tile.
  // Threads then need no registers for the old one.
  Value operand = op->getOperand(argument.getArgNumber());
  if (!isa<TensorType>(operand.getType()) ||
      PaddedTile::of(operand).tile != tile)
    return filled;
  Value again = PaddedTile{filled, PaddedTile::of(operand).sizes}.toTensor(
      b, operand.getType());
  operand.replaceUsesWithIf(again, [&](OpOperand &use) {
    Operation *user = op->getBlock()->findAncestorOpInBlock(*use.getOwner());
    return user && op->isBeforeInBlock(user);
  });
  return filled;
}

/// Null unless the body combines by one op that is known to be associative.
Value LoopNest::reduceByKind(ScalarCode &code, unsigned position,
                             const Dependents &running) {
  const Output &output = outputs[position];
  SmallVector<Operation *> combiners;
  Value term = matchReduction(body.getArguments().take_back(outputs.size()),
                              position, combiners);
  // Upstream's matcher accepts a term that is computed from another
  // accumulator.
  if (!term || running.values.contains(term) ||
      term.getType() != output.argument.getType())
    return nullptr;
  Operation *combiner = combiners.front();
  TypedAttr neutral = findNeutral(combiner);
  Value terms =
      mergeReduced(neutral ? neutralizePadding(code, term, output, neutral)
                           : code.getTile(term),
                   output);
  Value mask = neutral ? nullptr : getReducedMask(output);
  Value init = sortAxes(output.init.tile, output.map);
  auto reduce = ReduceOp::create(b, init.getType(), KindAttr(), terms, mask,
                                 b.getI64IntegerAttr(output.reduced.front()),
                                 init, NanPolicyAttr());
  IRRewriter rewriter(b.getContext());
  Block *block = rewriter.createBlock(&reduce.getCombiner());
  IRMapping arguments;
  for (Value value : {output.argument, term})
    arguments.map(value, block->addArgument(value.getType(), value.getLoc()));
  YieldOp::create(rewriter, b.getLoc(),
                  rewriter.clone(*combiner, arguments)->getResults());
  if (succeeded(recognizeKind(reduce, rewriter)))
    return reduce.getResult(0);
  reduce.erase();
  return nullptr;
}

/// Runs the ops that depend on the accumulators in a loop, on one slice of
/// their other operands at a time.
LogicalResult LoopNest::reduceInOrder(ScalarCode &code,
                                      ArrayRef<Output *> ordered) {
  const Output &first = *ordered.front();
  SmallVector<Value> arguments, inits;
  SetVector<Value> inputs;
  for (Output *output : ordered) {
    if (output->kept != first.kept)
      return op->emitOpError(
          "on tiles needs its reductions that are not associative to run over "
          "the same loops; bufferize it, and run --convert-linalg-to-loops");
    arguments.push_back(output->argument);
    inits.push_back(sortAxes(output->init.tile, output->map));
    inputs.insert(output->yielded);
  }
  op->emitRemark("this reduction is not known to be associative, so it "
                 "combines its elements one by one; tile.reduce with a "
                 "combiner would take a tree");
  Dependents dependents(body, arguments);
  for (Operation *step : dependents.ops)
    inputs.insert_range(getInputs(*step));

  int64_t axis = first.reduced.front();
  SmallVector<int64_t> shape = getShape(first.kept);
  ScalarCode step(b, shape);
  SmallVector<std::pair<Value, Value>> sliced;
  for (Value input : inputs) {
    Value rebuilt = code.get(input);
    if (rebuilt != input && isa<TensorType>(rebuilt.getType()))
      sliced.emplace_back(input, mergeReduced(rebuilt, first));
    else if (rebuilt != input)
      step.bind(input, rebuilt);
  }
  // A counter that is read inside a branch is no input of that branch.
  for (auto [counter, loop] : structured.counters)
    if (!inputs.contains(counter) && counter.getParentBlock() != &body)
      sliced.emplace_back(counter, mergeReduced(code.get(counter), first));
  Value mask = getReducedMask(first);

  Value zero = arith::ConstantIndexOp::create(b, 0);
  Value one = arith::ConstantIndexOp::create(b, 1);
  Value count = arith::ConstantIndexOp::create(
      b, computeProduct(getShape(first.reduced)));
  auto loop = scf::ForOp::create(b, zero, count, one, inits);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(loop.getBody());
  auto takeSlice = [&](Value tile) {
    SmallVector<int64_t> part(getTileShape(tile)), steps(part.size(), 1);
    SmallVector<Value> offsets(part.size(), zero);
    part[axis] = 1;
    offsets[axis] = loop.getInductionVar();
    return reshapeTile(
        b, SliceOp::create(b, withShape(tile, part), tile, offsets, steps),
        shape);
  };
  for (auto [scalar, tile] : sliced)
    step.bind(scalar, takeSlice(tile));
  for (auto [argument, carried] :
       llvm::zip_equal(arguments, loop.getRegionIterArgs()))
    step.bind(argument, carried);
  for (Operation *dependent : dependents.ops)
    if (failed(step.rebuild(dependent)))
      return failure();

  Value counts = mask ? takeSlice(mask) : nullptr;
  SmallVector<Value> next;
  for (auto [output, carried, result] :
       llvm::zip_equal(ordered, loop.getRegionIterArgs(), loop.getResults())) {
    Value tile = step.getTile(output->yielded);
    next.push_back(counts ? arith::SelectOp::create(b, counts, tile, carried)
                          : tile);
    output->result = result;
  }
  scf::YieldOp::create(b, next);
  return success();
}

LogicalResult LoopNest::convert() {
  if (extents.size() > kMaxTileRank ||
      llvm::accumulate(extents, 1.0, std::multiplies<>()) > kMaxTileElements)
    return op->emitOpError("runs on a tile with an axis for each loop, and [")
           << extents << "] exceeds the limit of " << kMaxTileRank
           << " axes or " << kMaxTileElements
           << " elements; apply transform.structured.tile_using_for, and "
              "--linalg-fold-unit-extent-dims";
  if (failed(findOutputs()))
    return failure();
  SmallVector<Value> accumulators;
  for (const Output &output : outputs)
    if (!output.reduced.empty())
      accumulators.push_back(output.argument);
  Dependents dependents(body, accumulators);

  ScalarCode code(b, extents);
  for (BlockArgument argument : body.getArguments())
    if (!argument.use_empty() && !dependents.values.contains(argument))
      bindArgument(code, argument);
  for (auto [counter, loop] : structured.counters)
    code.bindToCoordinate(counter, loop);
  for (Operation &step : body.without_terminator())
    if (!dependents.ops.contains(&step) && failed(code.rebuild(&step)))
      return failure();

  SmallVector<Output *> ordered;
  for (auto [position, output] : llvm::enumerate(outputs)) {
    if (output.reduced.empty() && dependents.values.contains(output.yielded))
      return op->emitOpError(
          "on tiles cannot keep the running values of a reduction; write "
          "tile.scan, or bufferize it and run --convert-linalg-to-loops");
    output.result = output.reduced.empty()
                        ? code.getTile(output.yielded)
                        : reduceByKind(code, position, dependents);
    if (!output.result)
      ordered.push_back(&output);
  }
  if (!ordered.empty() && failed(reduceInOrder(code, ordered)))
    return failure();

  for (auto [output, result] : llvm::zip_equal(outputs, op->getResults())) {
    Value tile =
        reorderAxes(b, output.result, output.kept, *getLoops(output.map));
    PaddedTile padded{reshapeTile(b, tile, getShape(output.map)),
                      output.init.sizes};
    result.replaceAllUsesWith(padded.toTensor(b, result.getType()));
  }
  op->erase();
  return success();
}

LogicalResult tile::convertStructuredOp(const StructuredOp &structured) {
  return convertContraction(structured) ? success()
                                        : LoopNest(structured).convert();
}
