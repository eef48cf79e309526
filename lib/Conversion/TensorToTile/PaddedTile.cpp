//===- PaddedTile.cpp - Tensors of bounded size, held in tiles ------------===//

#include "PaddedTile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

bool PaddedTile::holds(Value tensor) {
  if (cast<TensorType>(tensor.getType()).hasStaticShape())
    return true;
  auto corner = tensor.getDefiningOp<tensor::ExtractSliceOp>();
  return corner && corner.getSourceType().hasStaticShape() &&
         corner.getSourceType().getRank() == corner.getType().getRank() &&
         corner.hasZeroOffset() && corner.hasUnitStride();
}

PaddedTile PaddedTile::of(Value tensor) {
  assert(holds(tensor) && "definitions are converted before their uses");
  auto type = cast<RankedTensorType>(tensor.getType());
  if (type.hasStaticShape())
    return {tensor, getAsIndexOpFoldResult(type.getContext(), type.getShape())};
  auto corner = tensor.getDefiningOp<tensor::ExtractSliceOp>();
  return {corner.getSource(), corner.getMixedSizes()};
}

FailureOr<PaddedTile>
PaddedTile::withUnitAxesOf(ImplicitLocOpBuilder &b,
                           ArrayRef<int64_t> shape) const {
  SmallVector<int64_t> before(getTileShape(tile)), after;
  SmallVector<OpFoldResult> newSizes;
  size_t axis = 0;
  auto skipUnitAxes = [&] {
    for (; axis < sizes.size() && isa<Attribute>(sizes[axis]) &&
           isOneInteger(sizes[axis]);
         ++axis)
      before[axis] = 1;
  };
  for (int64_t wanted : shape) {
    if (wanted == 1) {
      after.push_back(1);
      newSizes.push_back(b.getIndexAttr(1));
      continue;
    }
    skipUnitAxes();
    if (axis == sizes.size() || (ShapedType::isStatic(wanted) &&
                                 !isConstantIntValue(sizes[axis], wanted)))
      return failure();
    after.push_back(before[axis]);
    newSizes.push_back(sizes[axis++]);
  }
  skipUnitAxes();
  if (axis != sizes.size())
    return failure();
  return PaddedTile{reshapeTile(b, resizeTile(b, tile, before), after),
                    newSizes};
}

Value PaddedTile::toTensor(ImplicitLocOpBuilder &b, Type type) const {
  auto result = cast<RankedTensorType>(type);
  if (result.getShape().size() != sizes.size())
    return withUnitAxesOf(b, result.getShape())->toTensor(b, type);
  if (result.hasStaticShape())
    return castTile(b, resizeTile(b, tile, result.getShape()), type);
  SmallVector<int64_t> shape(getTileShape(tile));
  SmallVector<OpFoldResult> corner(sizes);
  for (auto [stated, extent, size] :
       llvm::zip_equal(result.getShape(), shape, corner)) {
    if (ShapedType::isDynamic(stated)) {
      size = getValueOrCreateConstantIndexOp(b, b.getLoc(), size);
    } else {
      size = b.getIndexAttr(stated);
      extent = stated;
    }
  }
  return tensor::ExtractSliceOp::create(
      b, result, resizeTile(b, tile, shape),
      SmallVector<OpFoldResult>(shape.size(), b.getIndexAttr(0)), corner,
      SmallVector<OpFoldResult>(shape.size(), b.getIndexAttr(1)));
}

ArrayRef<int64_t> tile::getTileShape(Value tile) {
  return cast<RankedTensorType>(tile.getType()).getShape();
}

RankedTensorType tile::withShape(Value tile, ArrayRef<int64_t> shape) {
  return RankedTensorType::get(shape, getElementTypeOrSelf(tile));
}

Value tile::reshapeTile(ImplicitLocOpBuilder &b, Value tile,
                        ArrayRef<int64_t> shape) {
  if (getTileShape(tile) == shape)
    return tile;
  return ReshapeOp::create(b, withShape(tile, shape), tile);
}

Value tile::resizeTile(ImplicitLocOpBuilder &b, Value tile,
                       ArrayRef<int64_t> shape) {
  if (getTileShape(tile) == shape)
    return tile;
  SmallVector<int64_t> common(shape), steps(shape.size(), 1);
  for (auto [extent, old] : llvm::zip_equal(common, getTileShape(tile)))
    extent = std::min(extent, old);
  SmallVector<Value> origin(shape.size(), arith::ConstantIndexOp::create(b, 0));
  if (getTileShape(tile) != ArrayRef(common))
    tile = SliceOp::create(b, withShape(tile, common), tile, origin, steps);
  if (shape == ArrayRef(common))
    return tile;
  Value whole = tensor::EmptyOp::create(b, shape, getElementTypeOrSelf(tile));
  return InsertOp::create(b, tile, whole, origin, steps);
}

Value tile::castTile(ImplicitLocOpBuilder &b, Value tile, Type type) {
  return tile.getType() == type ? tile : ConvertLayoutOp::create(b, type, tile);
}

Value tile::splatTile(ImplicitLocOpBuilder &b, Value scalar,
                      ArrayRef<int64_t> shape) {
  return b.createOrFold<tensor::SplatOp>(scalar, withShape(scalar, shape));
}

static Value splatI32(ImplicitLocOpBuilder &b, OpFoldResult index,
                      ArrayRef<int64_t> shape) {
  Value wide = getValueOrCreateConstantIndexOp(b, b.getLoc(), index);
  return splatTile(b, b.createOrFold<arith::IndexCastOp>(b.getI32Type(), wide),
                   shape);
}

static Value getIota(ImplicitLocOpBuilder &b, ArrayRef<int64_t> shape,
                     int64_t axis) {
  return IotaOp::create(b, RankedTensorType::get(shape, b.getI32Type()), axis);
}

Value tile::getCoordinates(ImplicitLocOpBuilder &b, ArrayRef<int64_t> shape,
                           int64_t axis, OpFoldResult offset) {
  Value iota = getIota(b, shape, axis);
  return arith::AddIOp::create(b, iota, splatI32(b, offset, shape));
}

Value tile::getBoxMask(ImplicitLocOpBuilder &b, ArrayRef<int64_t> shape,
                       ArrayRef<OpFoldResult> sizes,
                       ArrayRef<OpFoldResult> offsets) {
  Value mask;
  for (auto [axis, extent, size] : llvm::enumerate(shape, sizes)) {
    if (isConstantIntValue(size, extent))
      continue;
    Value place = getIota(b, shape, axis);
    if (!offsets.empty() && !isZeroInteger(offsets[axis]))
      place =
          arith::SubIOp::create(b, place, splatI32(b, offsets[axis], shape));
    Value isInside = arith::CmpIOp::create(b, arith::CmpIPredicate::ult, place,
                                           splatI32(b, size, shape));
    mask = mask ? arith::AndIOp::create(b, mask, isInside) : isInside;
  }
  return mask;
}

bool tile::areSameSize(OpFoldResult a, OpFoldResult b) {
  return isEqualConstantIntOrValue(a, b) ||
         ValueBoundsConstraintSet::areEqual(a, b).value_or(false);
}

/// Succeeds if `tile` is a load of just that box, perhaps widened since, which
/// can do the padding for nothing.
static LogicalResult padInLoad(Value tile, ArrayRef<OpFoldResult> sizes,
                               TypedAttr value) {
  if (auto widened = tile.getDefiningOp<arith::ExtFOp>()) {
    auto narrow = cast<FloatType>(getElementTypeOrSelf(widened.getIn()));
    APFloat number = cast<FloatAttr>(value).getValue();
    bool isInexact = false;
    number.convert(narrow.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                   &isInexact);
    // Some small floats have no -0.
    if (isInexact || narrow.getWidth() < 16 || widened.getFastmath())
      return failure();
    return padInLoad(widened.getIn(), sizes, FloatAttr::get(narrow, number));
  }
  auto load = tile.getDefiningOp<LoadOp>();
  if (!load || !load.getPad() || !load.getPad().getDefiningOp<ub::PoisonOp>() ||
      load.getIndices().size() != sizes.size() ||
      !llvm::all_of(load.getIndices(), isZeroInteger))
    return failure();
  for (auto [axis, extent, size] : llvm::enumerate(getTileShape(tile), sizes))
    if (!isConstantIntValue(size, extent) &&
        !ValueBoundsConstraintSet::areEqual(size,
                                            {load.getBase(), int64_t(axis)})
             .value_or(false))
      return failure();
  OpBuilder b(load);
  load.getPadMutable().assign(
      arith::ConstantOp::create(b, load.getLoc(), value));
  return success();
}

Value tile::fillPadding(ImplicitLocOpBuilder &b, Value tile,
                        ArrayRef<OpFoldResult> sizes, TypedAttr value) {
  ArrayRef<int64_t> shape = getTileShape(tile);
  if (llvm::equal(sizes, shape, isConstantIntValue) ||
      succeeded(padInLoad(tile, sizes, value)))
    return tile;
  Value isFull;
  for (auto [extent, size] : llvm::zip_equal(shape, sizes)) {
    if (isConstantIntValue(size, extent))
      continue;
    Value fills = arith::CmpIOp::create(
        b, arith::CmpIPredicate::eq,
        getValueOrCreateConstantIndexOp(b, b.getLoc(), size),
        arith::ConstantIndexOp::create(b, extent));
    isFull = isFull ? arith::AndIOp::create(b, isFull, fills) : fills;
  }
  auto select = [&]() -> Value {
    Value mask = getBoxMask(b, shape, sizes);
    Value padding = splatTile(b, arith::ConstantOp::create(b, value), shape);
    return arith::SelectOp::create(b, mask, tile, padding);
  };
  // Most tiles of a loop are full, and skip the masks. But a tile that runs in
  // pieces would cross the branch in private memory, and a block of 128 threads
  // splits those above this size.
  constexpr int64_t kMaxBranchedElements = 128 * 256;
  if (ShapedType::getNumElements(shape) > kMaxBranchedElements)
    return select();
  auto branch =
      scf::IfOp::create(b, tile.getType(), isFull, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(b, tile);
  b.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(b, select());
  return branch.getResult(0);
}

static std::optional<int64_t> findUpperBound(OpFoldResult size) {
  if (std::optional<int64_t> known = getConstantIntValue(size))
    return known;
  // MLIR 22 has no value bounds for these two.
  Operation *definition = cast<Value>(size).getDefiningOp();
  if (isa_and_nonnull<arith::MinSIOp, arith::MinUIOp>(definition))
    for (Value operand : definition->getOperands())
      if (std::optional<int64_t> known = getConstantIntValue(operand);
          known && *known >= 0)
        return known;
  return ValueBoundsConstraintSet::computeConstantBound(
      presburger::BoundType::UB, size, /*stopCondition=*/nullptr,
      /*closedUB=*/true);
}

std::optional<int64_t> tile::findExtent(OpFoldResult size) {
  std::optional<int64_t> bound = findUpperBound(size);
  if (!bound || *bound > kMaxTileElements)
    return std::nullopt;
  return std::max<int64_t>(*bound, 1);
}

FailureOr<SmallVector<int64_t>>
tile::chooseTileShape(ImplicitLocOpBuilder &b, Operation *op,
                      ArrayRef<OpFoldResult> sizes, int64_t maxExtent) {
  SmallVector<int64_t> shape;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    std::optional<int64_t> extent =
        isa<Attribute>(size) ? getConstantIntValue(size) : findExtent(size);
    if (!extent && maxExtent <= 0)
      return op->emitOpError("needs a tile, but no constant bounds the size of "
                             "axis ")
             << axis
             << "; tile it with transform.structured.tile_using_for, or give "
                "--convert-tensor-to-tile a max-extent";
    if (!extent)
      cf::AssertOp::create(
          b,
          arith::CmpIOp::create(b, arith::CmpIPredicate::ule, cast<Value>(size),
                                arith::ConstantIndexOp::create(b, maxExtent)),
          "a tensor exceeds the max-extent of " + std::to_string(maxExtent));
    shape.push_back(extent.value_or(maxExtent));
  }
  if (failed(verifyTileShape(op, withShape(op->getResult(0), shape))))
    return failure();
  return shape;
}
