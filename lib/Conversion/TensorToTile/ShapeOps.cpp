//===- ShapeOps.cpp - The tensor dialect's ops as tile ops ----------------===//
//
// Upstream's ops cannot carry layouts through inference: their verifiers tie a
// result's encoding to the operand's.
//
//===----------------------------------------------------------------------===//

#include "ScalarCode.h"
#include "TensorToTile.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/IR/TileOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

static Value materialize(ImplicitLocOpBuilder &b, OpFoldResult index) {
  return getValueOrCreateConstantIndexOp(b, b.getLoc(), index);
}

static OpFoldResult addIndices(ImplicitLocOpBuilder &b, OpFoldResult x,
                               OpFoldResult y) {
  Value left = materialize(b, x);
  return getAsOpFoldResult(
      b.createOrFold<arith::AddIOp>(left, materialize(b, y)));
}

/// Gives `axis` the `extent`, and as element i the old element `offset + i`.
/// Unlike a slice, it may reach outside the tile.
static Value shift(ImplicitLocOpBuilder &b, Value tile, int64_t axis,
                   OpFoldResult offset, int64_t extent) {
  SmallVector<int64_t> shape(getTileShape(tile));
  shape[axis] = extent;
  if (isZeroInteger(offset))
    return resizeTile(b, tile, shape);
  return GatherOp::create(b, withShape(tile, shape), tile,
                          getCoordinates(b, shape, axis, offset), axis);
}

namespace {
/// A part of a tile. `tile.slice` and `tile.insert` take its window, which is
/// the part itself along axes of constant size, and the whole tile along
/// others.
struct Part {
  Part(ImplicitLocOpBuilder &b, Value whole, ArrayRef<OpFoldResult> offsets,
       ArrayRef<OpFoldResult> sizes, ArrayRef<int64_t> steps = {});
  static FailureOr<Part> of(ImplicitLocOpBuilder &b, Value whole,
                            OffsetSizeAndStrideOpInterface op);

  Value readWindow(ImplicitLocOpBuilder &b) const;
  Value read(ImplicitLocOpBuilder &b) const;
  /// The whole tile, with `tile` in the place of the part.
  Value write(ImplicitLocOpBuilder &b, Value tile) const;
  bool isWindowWhole() const;

  Value whole;
  SmallVector<OpFoldResult> offsets, sizes;
  SmallVector<int64_t> dynamicAxes;
  SmallVector<Value> windowOffsets;
  SmallVector<int64_t> windowShape, steps;
};
} // namespace

Part::Part(ImplicitLocOpBuilder &b, Value whole, ArrayRef<OpFoldResult> offsets,
           ArrayRef<OpFoldResult> sizes, ArrayRef<int64_t> givenSteps)
    : whole(whole), offsets(offsets), sizes(sizes),
      windowShape(getTileShape(whole)), steps(givenSteps) {
  steps.resize(sizes.size(), 1);
  for (auto [axis, offset, size] : llvm::enumerate(offsets, sizes)) {
    int64_t known = getConstantIntValue(size).value_or(0);
    if (known > 0)
      windowShape[axis] = known;
    else
      dynamicAxes.push_back(axis);
    windowOffsets.push_back(
        materialize(b, known > 0 ? offset : b.getIndexAttr(0)));
    // A step never taken may be anything.
    if (known == 1)
      steps[axis] = 1;
  }
}

FailureOr<Part> Part::of(ImplicitLocOpBuilder &b, Value whole,
                         OffsetSizeAndStrideOpInterface op) {
  if (auto steps = getConstantIntValues(op.getMixedStrides())) {
    Part part(b, whole, op.getMixedOffsets(), op.getMixedSizes(), *steps);
    if (llvm::all_of(part.dynamicAxes,
                     [&](int64_t axis) { return part.steps[axis] == 1; }))
      return part;
  }
  return op.emitOpError("on a tile needs constant strides, and a stride of 1 "
                        "where the size is dynamic");
}

bool Part::isWindowWhole() const {
  return getTileShape(whole) == ArrayRef(windowShape) &&
         llvm::all_of(windowOffsets, isZeroInteger) &&
         llvm::all_of(steps, [](int64_t step) { return step == 1; });
}

Value Part::readWindow(ImplicitLocOpBuilder &b) const {
  Type type = withShape(whole, windowShape);
  if (isWindowWhole())
    return castTile(b, whole, type);
  return SliceOp::create(b, type, whole, windowOffsets, steps);
}

Value Part::read(ImplicitLocOpBuilder &b) const {
  Value tile = readWindow(b);
  for (int64_t axis : dynamicAxes)
    tile = shift(b, tile, axis, offsets[axis],
                 std::min(windowShape[axis],
                          findExtent(sizes[axis]).value_or(kMaxTileElements)));
  return tile;
}

Value Part::write(ImplicitLocOpBuilder &b, Value tile) const {
  SmallVector<int64_t> shape(windowShape);
  for (int64_t axis : dynamicAxes)
    shape[axis] = getTileShape(tile)[axis];
  tile = resizeTile(b, tile, shape);
  for (int64_t axis : dynamicAxes) {
    Value zero = arith::ConstantIndexOp::create(b, 0);
    Value back =
        b.createOrFold<arith::SubIOp>(zero, materialize(b, offsets[axis]));
    tile = shift(b, tile, axis, back, windowShape[axis]);
  }
  if (Value mask = getBoxMask(b, windowShape, sizes, offsets)) {
    Value old = readWindow(b);
    tile =
        arith::SelectOp::create(b, mask, castTile(b, tile, old.getType()), old);
  }
  if (isWindowWhole())
    return castTile(b, tile, whole.getType());
  return InsertOp::create(b, tile, whole, windowOffsets, steps);
}

static Value convert(ImplicitLocOpBuilder &b, tensor::ExtractSliceOp op) {
  FailureOr<Part> part = Part::of(b, PaddedTile::of(op.getSource()).tile, op);
  if (failed(part))
    return {};
  return PaddedTile{part->read(b), part->sizes}.toTensor(b, op.getType());
}

static Value convert(ImplicitLocOpBuilder &b, tensor::InsertSliceOp op) {
  PaddedTile dest = PaddedTile::of(op.getDest());
  FailureOr<Part> part = Part::of(b, dest.tile, op);
  if (failed(part))
    return {};
  PaddedTile source =
      *PaddedTile::of(op.getSource()).withUnitAxesOf(b, op.getStaticSizes());
  dest.tile = part->write(b, source.tile);
  return dest.toTensor(b, op.getType());
}

static Part getOneElement(ImplicitLocOpBuilder &b, Value tile,
                          ValueRange indices) {
  return {b, tile, getAsOpFoldResult(indices),
          SmallVector<OpFoldResult>(indices.size(), b.getIndexAttr(1))};
}

static Value convert(ImplicitLocOpBuilder &b, tensor::ExtractOp op) {
  Value one =
      getOneElement(b, PaddedTile::of(op.getTensor()).tile, op.getIndices())
          .read(b);
  Value zero = arith::ConstantIndexOp::create(b, 0);
  return tensor::ExtractOp::create(
      b, one, SmallVector<Value>(op.getIndices().size(), zero));
}

static Value convert(ImplicitLocOpBuilder &b, tensor::InsertOp op) {
  PaddedTile dest = PaddedTile::of(op.getDest());
  Part part = getOneElement(b, dest.tile, op.getIndices());
  dest.tile = part.write(b, splatTile(b, op.getScalar(), part.windowShape));
  return dest.toTensor(b, op.getType());
}

static Value convert(ImplicitLocOpBuilder &b, tensor::ConcatOp op) {
  uint64_t axis = op.getDim();
  PaddedTile whole = PaddedTile::of(op.getInputs().front());
  SmallVector<int64_t> shape(getTileShape(whole.tile));
  shape[axis] = 0;
  for (Value input : op.getInputs())
    shape[axis] += getTileShape(PaddedTile::of(input).tile)[axis];
  if (failed(verifyTileShape(op, withShape(op, shape))))
    return {};
  whole.tile = tensor::EmptyOp::create(b, shape, op.getType().getElementType());
  SmallVector<OpFoldResult> offsets(shape.size(), b.getIndexAttr(0));
  for (Value input : op.getInputs()) {
    PaddedTile piece = PaddedTile::of(input);
    whole.tile = Part(b, whole.tile, offsets, piece.sizes).write(b, piece.tile);
    offsets[axis] = addIndices(b, offsets[axis], piece.sizes[axis]);
  }
  whole.sizes[axis] = offsets[axis];
  return whole.toTensor(b, op.getType());
}

static Value convertReshape(ImplicitLocOpBuilder &b, Operation *op) {
  Value source = op->getOperand(0);
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  if (type.hasStaticShape() && ShapedType::isStaticShape(getTileShape(source)))
    return source.getType() == type ? source
                                    : ReshapeOp::create(b, type, source);
  // The dynamic sizes that `tensor.reshape` gives are not its operand's.
  if (!isa<tensor::ReshapeOp>(op)) {
    FailureOr<PaddedTile> reshaped =
        PaddedTile::of(source).withUnitAxesOf(b, type.getShape());
    if (succeeded(reshaped))
      return reshaped->toTensor(b, type);
  }
  (void)refuseTensorOp(op);
  return {};
}

static Value convert(ImplicitLocOpBuilder &b, tensor::CastOp op) {
  return PaddedTile::of(op.getSource()).toTensor(b, op.getType());
}

static Value convert(ImplicitLocOpBuilder &b, tensor::BitcastOp op) {
  PaddedTile bits = PaddedTile::of(op.getSource());
  bits.tile =
      arith::BitcastOp::create(b,
                               cast<RankedTensorType>(bits.tile.getType())
                                   .clone(op.getType().getElementType()),
                               bits.tile);
  return bits.toTensor(b, op.getType());
}

static Value convert(ImplicitLocOpBuilder &b, tensor::RankOp op) {
  return arith::ConstantIndexOp::create(b, getTileShape(op.getTensor()).size());
}

static Value convert(ImplicitLocOpBuilder &b, tensor::DimOp op) {
  SmallVector<OpFoldResult> sizes = PaddedTile::of(op.getSource()).sizes;
  if (auto axis = op.getConstantIndex(); axis && size_t(*axis) < sizes.size())
    return materialize(b, sizes[*axis]);
  Value size = arith::ConstantIndexOp::create(b, 0);
  for (auto [axis, candidate] : llvm::enumerate(sizes)) {
    Value isAsked =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, op.getIndex(),
                              arith::ConstantIndexOp::create(b, axis));
    size = arith::SelectOp::create(b, isAsked, materialize(b, candidate), size);
  }
  return size;
}

/// The tile of what the region of `op` yields for each coordinate, or null.
static Value generate(ImplicitLocOpBuilder &b, Operation *op,
                      ArrayRef<int64_t> shape) {
  Block &body = op->getRegion(0).front();
  ScalarCode code(b, shape);
  for (BlockArgument coordinate : body.getArguments())
    code.bindToCoordinate(coordinate, coordinate.getArgNumber());
  if (failed(code.rebuild(body)))
    return {};
  return code.getTile(body.getTerminator()->getOperand(0));
}

/// `tensor.empty`, `splat` and `generate`, whose last operands are their
/// dynamic sizes.
static Value convertSource(ImplicitLocOpBuilder &b, Operation *op,
                           int64_t maxExtent) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  SmallVector<OpFoldResult> sizes =
      getMixedValues(type.getShape(),
                     op->getOperands().take_back(type.getNumDynamicDims()), b);
  auto shape = chooseTileShape(b, op, sizes, maxExtent);
  if (failed(shape))
    return {};
  Value tile;
  if (isa<tensor::EmptyOp>(op))
    tile = tensor::EmptyOp::create(b, *shape, type.getElementType());
  else if (auto splat = dyn_cast<tensor::SplatOp>(op))
    tile = splatTile(b, splat.getInput(), *shape);
  else
    tile = generate(b, op, *shape);
  return tile ? PaddedTile{tile, sizes}.toTensor(b, type) : nullptr;
}

static Value convertPad(ImplicitLocOpBuilder &b, tensor::PadOp op,
                        int64_t maxExtent) {
  PaddedTile source = PaddedTile::of(op.getSource());
  SmallVector<OpFoldResult> sizes;
  for (auto [stated, low, size, high] :
       llvm::zip_equal(op.getType().getShape(), op.getMixedLowPad(),
                       source.sizes, op.getMixedHighPad()))
    sizes.push_back(ShapedType::isStatic(stated)
                        ? b.getIndexAttr(stated)
                        : addIndices(b, addIndices(b, low, size), high));
  auto shape = chooseTileShape(b, op, sizes, maxExtent);
  Value padding = succeeded(shape) ? generate(b, op, *shape) : nullptr;
  if (!padding)
    return {};
  Part inside(b, padding, op.getMixedLowPad(), source.sizes);
  return PaddedTile{inside.write(b, source.tile), sizes}.toTensor(b,
                                                                  op.getType());
}

LogicalResult tile::convertShapeOp(Operation *op, int64_t maxExtent) {
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value result =
      llvm::TypeSwitch<Operation *, Value>(op)
          .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                tensor::ReshapeOp>(
              [&](Operation *) { return convertReshape(b, op); })
          .Case<tensor::EmptyOp, tensor::GenerateOp, tensor::SplatOp>(
              [&](Operation *) { return convertSource(b, op, maxExtent); })
          .Case(
              [&](tensor::PadOp pad) { return convertPad(b, pad, maxExtent); })
          .Case<tensor::BitcastOp, tensor::CastOp, tensor::ConcatOp,
                tensor::DimOp, tensor::ExtractOp, tensor::ExtractSliceOp,
                tensor::InsertOp, tensor::InsertSliceOp, tensor::RankOp>(
              [&](auto known) { return convert(b, known); })
          .Default([](Operation *other) {
            (void)refuseTensorOp(other);
            return Value();
          });
  return replaceIfBuilt(op, result);
}
