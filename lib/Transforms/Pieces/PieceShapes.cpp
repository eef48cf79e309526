//===- PieceShapes.cpp - How each tile is cut into pieces -----------------===//

#include "Pieces/PieceShapes.h"

#include "Layouts/Relations.h"
#include "Matmul/FactorBuffers.h"
#include "Pieces/Axes.h"
#include "Support/TileRules.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// Two steps of a matrix instruction for each pair of barriers.
constexpr int64_t kShortestWholeDepth = 32;

static RankedTensorType getTileType(Value tile) {
  return cast<RankedTensorType>(tile.getType());
}

PieceShapes::PieceShapes(FunctionOpInterface function, int64_t threads)
    : threads(threads) {
  SmallVector<std::pair<unsigned, Operation *>> obstacles;
  auto keepWhole = [&](Value tile, Operation *op) {
    for (unsigned axis : llvm::seq(getTileType(tile).getRank()))
      obstacles.emplace_back(number(tile, axis), op);
  };
  auto join = [&](Value a, Value b) {
    for (unsigned axis : llvm::seq(getTileType(a).getRank()))
      classOf.join(number(a, axis), number(b, axis));
  };
  DenseSet<OpOperand *> senders;
  DenseSet<Value> receivers;
  for (Operation *op : getOpsInOrder(function)) {
    for (const Slot &slot : getTileSlots(op)) {
      senders.insert_range(slot.senders);
      receivers.insert_range(slot.receivers);
      for (OpOperand *sender : slot.senders)
        join(slot.receivers[0], sender->get());
      join(slot.receivers.front(), slot.receivers.back());
    }
    forEachTile(op, [&](Value tile, unsigned position) {
      if (isa<BlockArgument>(tile) && !receivers.contains(tile))
        keepWhole(tile, tile.getParentBlock()->getTerminator());
      if (forwardsTiles(op)) {
        if (position < op->getNumOperands() &&
            !senders.contains(&op->getOpOperand(position)))
          keepWhole(tile, op);
        return;
      }
      for (auto [axis, along] : llvm::enumerate(mapAxes(op, position)))
        if (along)
          classOf.join(number(tile, axis), number(getDomain(op), *along));
        else if (isDepthOfProduct(op, position, axis))
          classOf.join(number(tile, axis), number(op->getOperand(0), 1));
        else
          obstacles.emplace_back(number(tile, axis), op);
    });
  }

  classOf.compress();
  classes.resize(classOf.getNumClasses());
  for (Value tile : firstAxes.keys())
    for (auto [axis, extent] : llvm::enumerate(getTileType(tile).getShape())) {
      AxisClass &axes = classes[getClass(tile, axis)];
      axes.unitsInPiece = axes.units = std::gcd(axes.units, extent);
    }
  for (auto [axis, op] : llvm::reverse(obstacles))
    classes[classOf[axis]].obstacle = op;
}

unsigned PieceShapes::number(Value tile, unsigned axis) {
  auto [entry, isNew] = firstAxes.try_emplace(tile, axisCount);
  if (isNew) {
    axisCount += getTileType(tile).getRank();
    classOf.grow(axisCount);
  }
  return entry->second + axis;
}

unsigned PieceShapes::getClass(Value tile, unsigned axis) const {
  assert(firstAxes.contains(tile) && "the tile is newer than the plan");
  return classOf[firstAxes.lookup(tile) + axis];
}

RankedTensorType PieceShapes::getType(Value tile) const {
  RankedTensorType type = getTileType(tile);
  if (!firstAxes.contains(tile))
    return type;
  SmallVector<int64_t> shape;
  for (auto [axis, extent] : llvm::enumerate(type.getShape())) {
    const AxisClass &axes = classes[getClass(tile, axis)];
    shape.push_back(extent / axes.units * axes.unitsInPiece);
  }
  return type.clone(shape);
}

int64_t PieceShapes::countPieces(Value tile, unsigned axis) const {
  return llvm::divideCeilSigned(getTileType(tile).getDimSize(axis),
                                getType(tile).getDimSize(axis));
}

bool PieceShapes::isSplit(Value value) const {
  return isTile(value) && getType(value) != value.getType();
}

bool PieceShapes::isSplit(Operation *op) const {
  auto splits = [&](Value value) { return isSplit(value); };
  return llvm::any_of(op->getOperands(), splits) ||
         llvm::any_of(op->getResults(), splits);
}

Operation *PieceShapes::findObstacle(Value tile) const {
  ArrayRef<int64_t> shape = getType(tile).getShape();
  if (!firstAxes.contains(tile))
    return nullptr;
  return classes[getClass(tile, llvm::max_element(shape) - shape.begin())]
      .obstacle;
}

/// The first axis if cutting it is enough, since whole rows make the longest
/// runs in memory and need no carry in a reduction. Otherwise the longest.
std::optional<unsigned> PieceShapes::chooseAxis(Value tile,
                                                int64_t most) const {
  RankedTensorType piece = getType(tile);
  std::optional<unsigned> longest;
  for (auto [axis, extent] : llvm::enumerate(piece.getShape())) {
    const AxisClass &axes = classes[getClass(tile, axis)];
    if (axes.unitsInPiece == 1 || axes.obstacle)
      continue;
    if (!longest && piece.getNumElements() / axes.unitsInPiece <= most)
      return axis;
    if (!longest || extent > piece.getDimSize(*longest))
      longest = axis;
  }
  return longest;
}

/// The next smaller extent that threads share with little padding: a power of
/// two, or such a multiple of their number.
static int64_t shrink(int64_t extent, int64_t threads) {
  int64_t unit = extent > threads ? threads : 1;
  return unit *
         static_cast<int64_t>(llvm::bit_floor<uint64_t>((extent - 1) / unit));
}

void PieceShapes::splitProduct(MatmulOp op, int64_t largestShare,
                               int64_t pieceShare, int64_t room) {
  auto exceeds = [&](int64_t share) {
    return llvm::any_of(op->getOperands(), [&](Value tile) {
      return getType(tile).getNumElements() > share * threads;
    });
  };
  bool isLarge = exceeds(largestShare);
  while ((isLarge && exceeds(pieceShare)) ||
         countFactorBytes(getType(op.getLhs())) +
                 countFactorBytes(getType(op.getRhs())) >
             room) {
    AxisClass *chosen = nullptr;
    int64_t longest = 1;
    for (auto [tile, axis] : {std::pair<Value, unsigned>{op.getLhs(), 1},
                              {op.getResult(), 0},
                              {op.getResult(), 1}}) {
      AxisClass &axes = classes[getClass(tile, axis)];
      int64_t extent = getType(tile).getDimSize(axis);
      if (axes.obstacle || axes.unitsInPiece == 1 || extent <= longest)
        continue;
      chosen = &axes;
      longest = extent;
      if (tile == op.getLhs() && extent > kShortestWholeDepth)
        break;
    }
    if (!chosen)
      return;
    chosen->unitsInPiece = shrink(chosen->unitsInPiece, /*threads=*/1);
  }
}

void PieceShapes::split(int64_t largestShare, int64_t pieceShare) {
  int64_t most = pieceShare * threads;
  for (Value tile : firstAxes.keys()) {
    if (getTileType(tile).getNumElements() <= largestShare * threads)
      continue;
    auto fits = [&] { return getType(tile).getNumElements() <= most; };
    while (!fits()) {
      std::optional<unsigned> axis = chooseAxis(tile, most);
      if (!axis)
        break;
      int64_t &units = classes[getClass(tile, *axis)].unitsInPiece;
      while (units > 1 && !fits())
        units = shrink(units, threads);
    }
  }
}
