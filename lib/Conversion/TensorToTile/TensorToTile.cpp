//===- TensorToTile.cpp - Upstream's shape ops as tile ops ----------------===//
//
// Upstream's ops cannot carry layouts through inference: their verifiers tie a
// result's encoding to the operand's.
//
//===----------------------------------------------------------------------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/Conversion/Passes.h"
#include "tile/IR/TileOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTTENSORTOTILE
#include "tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static RankedTensorType withShape(Value tile, ArrayRef<int64_t> shape) {
  return RankedTensorType::get(shape, getElementTypeOrSelf(tile));
}

static Value reshape(ImplicitLocOpBuilder &b, Value tile, Type type) {
  return tile.getType() == type ? tile : ReshapeOp::create(b, type, tile);
}

namespace {
/// A slice's operands, in the form that `tile.slice` and `tile.insert` take.
struct Part {
  static Part ofOneElement(ValueRange indices) {
    SmallVector<int64_t> ones(indices.size(), 1);
    return {indices, ones, ones};
  }
  static FailureOr<Part> of(ImplicitLocOpBuilder &b,
                            OffsetSizeAndStrideOpInterface op);

  SmallVector<Value> offsets;
  SmallVector<int64_t> sizes, steps;
};
} // namespace

FailureOr<Part> Part::of(ImplicitLocOpBuilder &b,
                         OffsetSizeAndStrideOpInterface op) {
  auto sizes = getConstantIntValues(op.getMixedSizes());
  auto steps = getConstantIntValues(op.getMixedStrides());
  if (!sizes || !steps)
    return op.emitOpError(
        "on a tile needs constant sizes and strides; only the "
        "offsets may be known at run time");
  // A step never taken may be anything.
  for (auto [size, step] : llvm::zip_equal(*sizes, *steps))
    step = size == 1 ? 1 : step;
  return Part{
      getValueOrCreateConstantIndexOp(b, b.getLoc(), op.getMixedOffsets()),
      *sizes, *steps};
}

static Value convert(ImplicitLocOpBuilder &b, tensor::ExtractSliceOp op) {
  FailureOr<Part> part = Part::of(b, op);
  if (failed(part))
    return {};
  bool dropsAxes = op.getType().getRank() != op.getSourceType().getRank();
  Type type = dropsAxes ? withShape(op, part->sizes) : op.getType();
  return reshape(
      b, SliceOp::create(b, type, op.getSource(), part->offsets, part->steps),
      op.getType());
}

static Value insert(ImplicitLocOpBuilder &b, Value tile, Value dest,
                    const Part &part) {
  if (cast<ShapedType>(tile.getType()).getShape() != ArrayRef(part.sizes))
    tile = reshape(b, tile, withShape(tile, part.sizes));
  return InsertOp::create(b, tile, dest, part.offsets, part.steps);
}

static Value convert(ImplicitLocOpBuilder &b, tensor::InsertSliceOp op) {
  FailureOr<Part> part = Part::of(b, op);
  return failed(part) ? Value()
                      : insert(b, op.getSource(), op.getDest(), *part);
}

static Value convert(ImplicitLocOpBuilder &b, tensor::ExtractOp op) {
  Part part = Part::ofOneElement(op.getIndices());
  Value one = SliceOp::create(b, withShape(op, part.sizes), op.getTensor(),
                              part.offsets, part.steps);
  Value zero = arith::ConstantIndexOp::create(b, 0);
  return tensor::ExtractOp::create(b, one,
                                   SmallVector<Value>(part.sizes.size(), zero));
}

static Value convert(ImplicitLocOpBuilder &b, tensor::InsertOp op) {
  Part part = Part::ofOneElement(op.getIndices());
  return insert(
      b, tensor::SplatOp::create(b, op.getScalar(), withShape(op, part.sizes)),
      op.getDest(), part);
}

static Value convert(ImplicitLocOpBuilder &b, tensor::ConcatOp op) {
  Value whole = tensor::EmptyOp::create(b, op.getType(), ValueRange());
  Part part = Part::ofOneElement(
      SmallVector<Value>(op.getRank(), arith::ConstantIndexOp::create(b, 0)));
  int64_t end = 0;
  for (Value piece : op.getInputs()) {
    part.sizes.assign(cast<ShapedType>(piece.getType()).getShape());
    part.offsets[op.getDim()] = arith::ConstantIndexOp::create(b, end);
    end += part.sizes[op.getDim()];
    whole = insert(b, piece, whole, part);
  }
  return whole;
}

static Value convert(ImplicitLocOpBuilder &b, linalg::TransposeOp op) {
  return tile::TransposeOp::create(b, op->getResult(0).getType(), op.getInput(),
                                   op.getPermutation());
}

static Value convert(ImplicitLocOpBuilder &b, linalg::BroadcastOp op) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  Value tile = op.getInput();
  SmallVector<int64_t> shape(op.getInput().getType().getShape());
  for (int64_t axis = 0; axis < type.getRank(); ++axis)
    if (llvm::is_contained(op.getDimensions(), axis)) {
      shape.insert(shape.begin() + axis, type.getDimSize(axis));
      tile = tile::BroadcastOp::create(b, withShape(tile, shape), tile, axis);
    }
  return tile.getType() == type ? tile : ConvertLayoutOp::create(b, type, tile);
}

static bool needsConversion(Operation *op) {
  // Every thread can hold a tile of one element, so distribution reads that.
  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    RankedTensorType type = extract.getTensor().getType();
    return !type.hasStaticShape() || type.getNumElements() != 1;
  }
  return isa<tensor::CollapseShapeOp, tensor::ConcatOp, tensor::ExpandShapeOp,
             tensor::ExtractSliceOp, tensor::InsertOp, tensor::InsertSliceOp,
             tensor::ReshapeOp, linalg::BroadcastOp, linalg::TransposeOp>(op) &&
         op->getNumResults() == 1;
}

static LogicalResult convertShapeOp(Operation *op) {
  for (Type type :
       llvm::concat<Type>(op->getOperandTypes(), op->getResultTypes()))
    if (isa<TensorType>(type) && failed(verifyTileShape(op, type)))
      return failure();
  ImplicitLocOpBuilder b(op->getLoc(), op);
  Value result =
      llvm::TypeSwitch<Operation *, Value>(op)
          .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                tensor::ReshapeOp>([&](Operation *) {
            return reshape(b, op->getOperand(0), op->getResult(0).getType());
          })
          .Case<tensor::ConcatOp, tensor::ExtractOp, tensor::ExtractSliceOp,
                tensor::InsertOp, tensor::InsertSliceOp, linalg::BroadcastOp,
                linalg::TransposeOp>(
              [&](auto known) { return convert(b, known); })
          .DefaultUnreachable("needsConversion lists the ops");
  if (!result)
    return failure();
  op->replaceAllUsesWith(ValueRange(result));
  op->erase();
  return success();
}

namespace {
struct ConvertTensorToTile
    : tile::impl::ConvertTensorToTileBase<ConvertTensorToTile> {
  void runOnOperation() override {
    getOperation()->walk([&](Operation *op) {
      if (needsConversion(op) && failed(convertShapeOp(op)))
        signalPassFailure();
    });
  }
};
} // namespace
