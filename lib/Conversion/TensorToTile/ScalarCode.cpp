//===- ScalarCode.cpp - Running scalar code on every element --------------===//

#include "ScalarCode.h"

#include "PaddedTile.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "tile/IR/TileOps.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;
using namespace mlir::tile;

void ScalarCode::bindToCoordinate(Value scalar, int64_t axis) {
  bind(scalar, IotaOp::create(b, withShape(scalar, shape), axis));
}

void ScalarCode::bindToElement(Value scalar, Value tile, AffineMap map) {
  Block counters;
  for (int64_t axis : llvm::seq<int64_t>(shape.size()))
    bindToCoordinate(counters.addArgument(b.getIndexType(), b.getLoc()), axis);
  bind(scalar, gather(tile, rebuildMap(map, counters.getArguments())));
  for (Value counter : counters.getArguments())
    values.erase(counter);
}

Value ScalarCode::getTile(Value scalar) {
  Value rebuilt = get(scalar);
  return isa<TensorType>(rebuilt.getType()) ? rebuilt
                                            : splatTile(b, rebuilt, shape);
}

SmallVector<Value> ScalarCode::getTiles(ValueRange scalars) {
  return llvm::map_to_vector(scalars, [&](Value one) { return getTile(one); });
}

SmallVector<Value> ScalarCode::rebuildMap(AffineMap map, ValueRange operands) {
  Block expanded;
  OpBuilder scalars(b.getContext());
  scalars.setInsertionPointToStart(&expanded);
  auto results = affine::expandAffineMap(scalars, b.getLoc(), map, operands);
  if (!results)
    return {};
  for (Operation &op : expanded)
    (void)rebuild(&op); // They are all elementwise.
  SmallVector<Value> tiles = getTiles(*results);
  // Later values may get the same addresses.
  for (Operation &op : expanded)
    values.erase(op.getResult(0));
  return tiles;
}

Value ScalarCode::gather(Value tile, ValueRange indices) {
  Value position = getTile(arith::ConstantIndexOp::create(b, 0));
  for (auto [index, extent] : llvm::zip_equal(indices, getTileShape(tile))) {
    Value scale = getTile(arith::ConstantIndexOp::create(b, extent));
    position = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(position, scale), index);
  }
  auto flatten = [&](Value any) {
    return reshapeTile(b, any, ShapedType::getNumElements(getTileShape(any)));
  };
  tile = flatten(tile);
  position = flatten(position);
  Value picked = GatherOp::create(b, withShape(tile, getTileShape(position)),
                                  tile, position, 0);
  return reshapeTile(b, picked, shape);
}

/// Both sides can run for all elements: no arithmetic on tiles is undefined,
/// and their loads check bounds.
LogicalResult ScalarCode::rebuildBranch(Operation *op) {
  auto branch = cast<scf::IfOp>(op);
  for (Region &side : op->getRegions())
    if (!side.empty() && failed(rebuild(side.front())))
      return failure();
  for (OpResult result : op->getResults()) {
    SmallVector<Value> operands =
        getTiles({branch.getCondition(),
                  branch.thenYield().getOperand(result.getResultNumber()),
                  branch.elseYield().getOperand(result.getResultNumber())});
    bind(result,
         arith::SelectOp::create(b, operands[0], operands[1], operands[2]));
  }
  return success();
}

static LogicalResult refuseInBody(Operation *op) {
  StringRef remedy =
      isa<CallOpInterface>(op) ? "run --inline first"
      : isa<LoopLikeOpInterface>(op)
          ? "apply transform.loop.unroll first"
          : "bufferize the op around it, and run --convert-linalg-to-loops";
  return op->emitOpError("cannot run on every element of a tile; ") << remedy;
}

LogicalResult ScalarCode::rebuild(Operation *op) {
  if (op->getNumResults() == 1 && values.contains(op->getResult(0)))
    return success();
  llvm::scope_exit restore([&, outer = b.getLoc()] { b.setLoc(outer); });
  b.setLoc(op->getLoc());
  if (isa<scf::IfOp>(op))
    return rebuildBranch(op);
  if (op->getNumRegions() != 0 ||
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<ShapedType>))
    return refuseInBody(op);

  if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
    if (!PaddedTile::holds(extract.getTensor()))
      return verifyTileShape(op, extract.getTensor().getType());
    bind(extract, gather(PaddedTile::of(extract.getTensor()).tile,
                         getTiles(extract.getIndices())));
    return success();
  }
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    bind(dim,
         b.createOrFold<tensor::DimOp>(dim.getSource(), get(dim.getIndex())));
    return success();
  }
  auto load = dyn_cast<memref::LoadOp>(op);
  if (load && !load.getIndices().empty()) {
    bind(load, tile::LoadOp::create(b, withShape(load, shape), load.getMemRef(),
                                    getTiles(load.getIndices()), Value(),
                                    Value(), IntegerAttr(), /*in_bounds=*/false,
                                    load.getNontemporal()));
    return success();
  }
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op)) {
    SmallVector<Value> results =
        rebuildMap(apply.getAffineMap(), apply.getOperands());
    if (results.empty())
      return failure();
    bind(apply, results[0]);
    return success();
  }

  bool varies = llvm::any_of(op->getOperands(), [&](Value operand) {
    return isa<TensorType>(get(operand).getType());
  });
  if (!varies && (load || isPure(op))) {
    b.clone(*op, values);
    return success();
  }
  if (!OpTrait::hasElementwiseMappableTraits(op))
    return refuseInBody(op);
  SmallVector<Value> operands = getTiles(op->getOperands());
  Operation *copy = b.clone(*op, values);
  copy->setOperands(operands);
  for (Value result : copy->getResults())
    result.setType(withShape(result, shape));
  return success();
}

LogicalResult ScalarCode::rebuild(Block &block) {
  return success(llvm::all_of(block.without_terminator(), [&](Operation &op) {
    return succeeded(rebuild(&op));
  }));
}
