//===- Axes.cpp - How the axes of an op's tiles line up -------------------===//

#include "Pieces/Axes.h"

#include "Layouts/Relations.h"
#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

static ArrayRef<int64_t> getShape(Value tile) {
  return cast<ShapedType>(tile.getType()).getShape();
}

Value tile::getDomain(Operation *op) {
  auto access = dyn_cast<AccessOpInterface>(op);
  bool isResult = access ? access.getValueOperands().empty()
                         : isa<BroadcastOp, InsertOp, MatmulOp>(op) ||
                               isElementwise(op) || isTileSource(op);
  return isResult ? op->getResult(0) : op->getOperand(0);
}

bool tile::isDepthOfProduct(Operation *op, unsigned position, unsigned axis) {
  return isa<MatmulOp>(op) && position < 2 && axis != position;
}

std::optional<unsigned> tile::getFoldedAxis(Operation *op) {
  return llvm::TypeSwitch<Operation *, std::optional<unsigned>>(op)
      .Case<ReduceOp, ArgReduceOp, ScanOp>(
          [](auto fold) { return static_cast<unsigned>(*fold.getAxis()); })
      .Default(std::nullopt);
}

/// The pieces of a constant are loaded from a table.
static bool canLoad(Type element) {
  return element.isIndex() ||
         llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                            element.getIntOrFloatBitWidth());
}

static bool needsWholeTiles(Operation *op) {
  bool statesLayout = false;
  forEachTile(op, [&](Value tile, unsigned) {
    statesLayout |= hasLayout(tile.getType());
  });
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    auto elements = cast<DenseElementsAttr>(constant.getValue());
    return statesLayout ||
           (!elements.isSplat() && !canLoad(elements.getElementType()));
  }
  return statesLayout || isa<tensor::FromElementsOp>(op);
}

/// The axis of `to` that a reshape lines up with `axis` of `from`. Each is the
/// outermost of the axes that are regrouped together, so the same fraction of
/// either holds the same elements.
static std::optional<unsigned>
findMatchingAxis(ArrayRef<int64_t> from, unsigned axis, ArrayRef<int64_t> to) {
  int64_t before = ShapedType::getNumElements(from.take_front(axis));
  for (auto [other, extent] : llvm::enumerate(to))
    if (std::gcd(extent, from[axis]) > 1 &&
        ShapedType::getNumElements(to.take_front(other)) == before)
      return other;
  return std::nullopt;
}

static std::optional<unsigned> mapAxis(Operation *op, unsigned position,
                                       unsigned axis) {
  using Mapped = std::optional<unsigned>;
  ArrayRef<int64_t> shape = getShape(getValueAt(op, position));
  ArrayRef<int64_t> domain = getShape(getDomain(op));
  bool isResult = position >= op->getNumOperands();
  auto skipping = [&](uint64_t dropped) -> Mapped {
    return shape.size() < domain.size() && axis >= dropped ? axis + 1 : axis;
  };
  auto onlyIf = [&](bool linesUp) { return linesUp ? Mapped(axis) : Mapped(); };
  if (isElementwise(op) || isTileSource(op))
    return axis;
  return llvm::TypeSwitch<Operation *, Mapped>(op)
      .Case([&](AccessOpInterface access) -> Mapped {
        if (shape.size() == domain.size())
          return axis;
        // It picks rows. The last index goes with the tile's last axis.
        OperandRange indices = access.getIndices();
        return domain.size() + position - indices.getBeginOperandIndex() -
               indices.size();
      })
      .Case([&](BroadcastOp repeat) { return skipping(repeat.getAxis()); })
      .Case<ReduceOp, ArgReduceOp>(
          [&](auto fold) { return skipping(*fold.getAxis()); })
      .Case([&](ScanOp scan) {
        // Applying a combiner to two tiles takes one more axis.
        return onlyIf(scan.getKind() || shape.size() < kMaxTileRank ||
                      axis != scan.getAxis());
      })
      .Case<ClusterReduceOp, ClusterScanOp>([&](auto fold) {
        // A combiner must not see what lies past the tile in its last piece.
        return onlyIf(fold.getKind().has_value());
      })
      .Case<TopKOp, GatherOp>(
          [&](auto picks) { return onlyIf(axis != picks.getAxis()); })
      .Case([&](MatmulOp) { return onlyIf(position >= 2 || axis == position); })
      .Case([&](TransposeOp transpose) -> Mapped {
        return isResult ? transpose.getPermutation()[axis] : axis;
      })
      .Case([&](ReshapeOp reshape) {
        return isResult
                   ? findMatchingAxis(shape, axis, domain)
                   : onlyIf(findMatchingAxis(shape, axis, getShape(reshape))
                                .has_value());
      })
      .Case<SliceOp, InsertOp>([&](auto part) {
        return onlyIf(part.getSteps()[axis] == 1 &&
                      getShape(part.getValue())[axis] ==
                          getShape(part.getResult())[axis]);
      })
      .Default(std::nullopt);
}

AxisMap tile::mapAxes(Operation *op, unsigned position) {
  AxisMap map(getShape(getValueAt(op, position)).size());
  if (!needsWholeTiles(op))
    for (auto [axis, mapped] : llvm::enumerate(map))
      mapped = mapAxis(op, position, axis);
  return map;
}

SmallVector<Slot> tile::getTileSlots(Operation *op) {
  SmallVector<Slot> slots;
  auto add = [&](const Slot &slot) {
    if (isTile(slot.receivers[0]))
      slots.push_back(slot);
  };
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    for (auto [i, result] : llvm::enumerate(loop.getResults()))
      add({{&loop.getInitArgsMutable()[i],
            &loop.getBody()->getTerminator()->getOpOperand(i)},
           {loop.getRegionIterArg(i), result}});
  } else if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    for (auto [i, argument] : llvm::enumerate(loop.getBeforeArguments()))
      add({{&op->getOpOperand(i), &loop.getYieldOp()->getOpOperand(i)},
           {argument}});
    for (auto [i, result] : llvm::enumerate(loop.getResults()))
      add({{&loop.getConditionOp().getArgsMutable()[i]},
           {loop.getAfterArguments()[i], result}});
  } else if (isa<scf::IfOp, scf::IndexSwitchOp, scf::ExecuteRegionOp>(op)) {
    for (auto [i, result] : llvm::enumerate(op->getResults())) {
      Slot slot = {{}, {result}};
      for (Region &region : op->getRegions())
        for (scf::YieldOp yield : region.getOps<scf::YieldOp>())
          slot.senders.push_back(&yield->getOpOperand(i));
      add(slot);
    }
  }
  return slots;
}
