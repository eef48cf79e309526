//===- SinkUnitAxes.cpp - Computing without axes of extent 1 --------------===//
//
// NumPy's `keepdims` and `t[:, None]` add an axis only for a later broadcast to
// drop it again. Layout inference treats each of those reshapes as a place
// where data may move, and does not look past it. So this pass moves the first
// reshape down to the second, where they cancel:
//
//   %a = tile.reshape %max : 8 -> 8x1
//   %e = math.exp %a : 8x1                       %e = math.exp %max : 8
//   %b = tile.reshape %e : 8x1 -> 8      -->     tile.broadcast %e axis(1)
//   tile.broadcast %b axis(1)
//
//===----------------------------------------------------------------------===//

#include "Support/TileRules.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "tile/Transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILESINKUNITAXES
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool isLongAxis(int64_t extent) { return extent != 1; }

static bool statesLayout(Type type) {
  auto tile = dyn_cast<RankedTensorType>(type);
  return tile && tile.getEncoding();
}

/// The op that defines `tile`, if it does nothing but add axes of extent 1.
static ReshapeOp getUnitExpansion(Value tile) {
  auto op = tile.getDefiningOp<ReshapeOp>();
  if (!op)
    return nullptr;
  RankedTensorType from = op.getValue().getType(), to = op.getType();
  bool onlyAdds =
      from.getRank() < to.getRank() &&
      llvm::equal(llvm::make_filter_range(from.getShape(), isLongAxis),
                  llvm::make_filter_range(to.getShape(), isLongAxis));
  return onlyAdds && !statesLayout(from) && !statesLayout(to) ? op : nullptr;
}

/// Whether `operand` can have another shape with no reshape of its own.
static bool takesAnyShape(Value operand) {
  return !isa<RankedTensorType>(operand.getType()) ||
         operand.getDefiningOp<tensor::SplatOp>() ||
         matchPattern(operand, m_Constant());
}

namespace {
class UnitAxisSinker {
public:
  void visit(Operation *op);
  void eraseBypassed();

private:
  Value reshape(OpBuilder &b, Value tile, ArrayRef<int64_t> shape);
  void narrow(Operation *op, ArrayRef<int64_t> operandShape,
              ArrayRef<int64_t> resultShape);
  void sinkThrough(BroadcastOp op, ArrayRef<int64_t> source);

  llvm::SetVector<Operation *> bypassed;
};
} // namespace

Value UnitAxisSinker::reshape(OpBuilder &b, Value tile,
                              ArrayRef<int64_t> shape) {
  RankedTensorType type = cast<RankedTensorType>(tile.getType()).clone(shape);
  bypassed.insert(tile.getDefiningOp());
  if (auto splat = tile.getDefiningOp<tensor::SplatOp>())
    return tensor::SplatOp::create(b, tile.getLoc(), splat.getInput(), type);
  if (ReshapeOp expansion = getUnitExpansion(tile))
    tile = expansion.getValue();
  return b.createOrFold<ReshapeOp>(tile.getLoc(), type, tile);
}

/// Gives `op` these shapes, and adds the axes that it loses to its results.
void UnitAxisSinker::narrow(Operation *op, ArrayRef<int64_t> operandShape,
                            ArrayRef<int64_t> resultShape) {
  OpBuilder b(op);
  for (OpOperand &use : op->getOpOperands())
    if (isa<RankedTensorType>(use.get().getType()))
      use.set(reshape(b, use.get(), operandShape));
  b.setInsertionPointAfter(op);
  for (Value result : op->getResults()) {
    auto type = cast<RankedTensorType>(result.getType());
    result.setType(type.clone(resultShape));
    auto expansion = ReshapeOp::create(b, op->getLoc(), type, result);
    result.replaceAllUsesExcept(expansion, expansion);
  }
}

void UnitAxisSinker::sinkThrough(BroadcastOp op, ArrayRef<int64_t> source) {
  ArrayRef<int64_t> result = op.getType().getShape();
  // The new axis follows as many long axes as it did.
  size_t axis = 0;
  for (auto earlier =
           llvm::count_if(result.take_front(op.getAxis()), isLongAxis);
       earlier > 0; ++axis)
    earlier -= isLongAxis(source[axis]) ? 1 : 0;
  SmallVector<int64_t> shape(source);
  shape.insert(shape.begin() + axis, result[op.getAxis()]);
  op.setAxis(axis);
  narrow(op, source, shape);
}

void UnitAxisSinker::visit(Operation *op) {
  if ((!isa<ReshapeOp, BroadcastOp>(op) && !isElementwise(op)) ||
      llvm::any_of(op->getResultTypes(), statesLayout))
    return;
  auto shaped =
      llvm::filter_to_vector(op->getOperands(), std::not_fn(takesAnyShape));
  if (shaped.empty() || !llvm::all_of(shaped, getUnitExpansion))
    return;
  ArrayRef<int64_t> source =
      getUnitExpansion(shaped[0]).getValue().getType().getShape();
  if (auto broadcast = dyn_cast<BroadcastOp>(op)) {
    sinkThrough(broadcast, source);
  } else if (auto second = dyn_cast<ReshapeOp>(op)) {
    OpBuilder b(op);
    second.replaceAllUsesWith(
        reshape(b, shaped[0], second.getType().getShape()));
    bypassed.insert(op);
  } else {
    narrow(op, source, source);
  }
}

void UnitAxisSinker::eraseBypassed() {
  // An op is noted before those that use it.
  for (Operation *op : llvm::reverse(bypassed))
    if (op->use_empty())
      op->erase();
}

namespace {
struct SinkUnitAxes : tile::impl::TileSinkUnitAxesBase<SinkUnitAxes> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) { ops.push_back(op); });
    UnitAxisSinker sinker;
    for (Operation *op : ops)
      sinker.visit(op);
    sinker.eraseBypassed();
  }
};
} // namespace
