//===- SplitTiles.cpp - Running large tiles as loops over pieces ----------===//
//
// With 128 threads, and arrays that may overlap,
//
//   %t = tile.load %x[%c0] : tensor<65536xf32>, ...
//   %e = math.exp %t
//   tile.store %e, %y[%c0]
//
// becomes two loops of 16 turns. The first loads a `tensor<4096xf32>`, takes
// its exponential and keeps that in private memory, and the second stores it.
// If the arrays lie apart, one loop does it all.
//
//===----------------------------------------------------------------------===//

#include "Matmul/FactorBuffers.h"
#include "Pieces/Axes.h"
#include "Pieces/Deferral.h"
#include "Pieces/PieceBuilder.h"
#include "Pieces/Products.h"
#include "Support/CodeSize.h"
#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "tile/IR/Walks.h"
#include "tile/Target/ModuleTargets.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Kernels.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILESPLITLARGETILES
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// Up to here a function compiles in seconds. It leaves room under the limit
/// for the ops that several loops repeat.
constexpr double kComfortableWork = kMaxWork / 8;
/// A thread's smallest share of a piece that still fills a 16-byte access.
constexpr int64_t kSmallestPieceShare = 4;

namespace {
class Splitter {
public:
  Splitter(FunctionOpInterface function, const PieceShapes &shapes,
           BlockShape block)
      : function(function), shapes(shapes), buffers(function, shapes, block),
        sources(shapes, buffers),
        deferred(chooseDeferredOps(function, shapes)) {}

  LogicalResult run();

private:
  void emitInPlace(Operation *op);
  /// Writes the tiles that control flow passes on into their slots' buffers.
  void send(Operation *op);
  bool readsOtherPieces(Value sent, Value own, scf::ForOp loop) const;
  void dropSplitResults(Operation *op);

  FunctionOpInterface function;
  const PieceShapes &shapes;
  PrivateBuffers buffers;
  PieceSources sources;
  DenseSet<Operation *> deferred;
  /// For each operand that passes a split tile on, its slot's buffer.
  DenseMap<OpOperand *, Value> destinations;
};
} // namespace

void Splitter::emitInPlace(Operation *op) {
  Emitter b(op);
  if (isFoldOfPieces(op, shapes)) {
    if (auto product = dyn_cast<MatmulOp>(op))
      return emitProductOfPieces(b, product, sources);
    return emitFoldOfPieces(b, op, sources);
  }
  forEachPiece(b, shapes, getDomain(op), std::nullopt,
               [&](const PieceIndex &index) {
                 PieceBuilder pieces(b, sources);
                 pieces.setResults(op, index, pieces.emit(op, index));
               });
}

/// Whether a piece of `sent` needs any piece of what `loop` carries, other than
/// the one of `own` that it replaces.
bool Splitter::readsOtherPieces(Value sent, Value own, scf::ForOp loop) const {
  // Each value, and whether it is needed at the same index as `sent`.
  llvm::SetVector<llvm::PointerIntPair<Value, 1, bool>> needed;
  needed.insert({sent, true});
  for (size_t i = 0; i < needed.size(); ++i) {
    auto [value, isAligned] = needed[i];
    if (shapes.isSplit(value) && value.getParentBlock() == loop.getBody() &&
        isa<BlockArgument>(value) && !(value == own && isAligned))
      return true;
    if (Operation *op = value.getDefiningOp(); deferred.contains(op))
      for (Value operand : op->getOperands())
        needed.insert({operand, isAligned && isElementwise(op)});
  }
  return false;
}

void Splitter::send(Operation *op) {
  Emitter b(op);
  auto copy = [&](Value tile, Value from, Value to) {
    forEachPiece(b, shapes, tile, std::nullopt, [&](const PieceIndex &index) {
      buffers.write(b, to, tile, index,
                    from ? buffers.read(b, from, tile, index)
                         : PieceBuilder(b, sources).get(tile, index));
    });
  };
  // The next turn's tiles replace this turn's all at once, so one that needs
  // the old ones is first computed aside.
  auto loop = isa<scf::YieldOp>(op) ? dyn_cast<scf::ForOp>(op->getParentOp())
                                    : scf::ForOp();
  SmallVector<std::pair<OpOperand *, Value>> direct, staged;
  for (OpOperand &use : op->getOpOperands()) {
    Value tile = use.get();
    if (!shapes.isSplit(tile) ||
        sources.kept.lookup(tile) == destinations[&use])
      continue;
    if (loop && readsOtherPieces(
                    tile, loop.getRegionIterArg(use.getOperandNumber()), loop))
      copy(tile, {}, staged.emplace_back(&use, buffers.allocate(tile)).second);
    else
      direct.emplace_back(&use, Value());
  }
  for (auto [use, from] :
       llvm::concat<std::pair<OpOperand *, Value>>(direct, staged))
    copy(use->get(), from, destinations[use]);
}

/// An op's results are fixed when it is made, so this makes a new one.
void Splitter::dropSplitResults(Operation *op) {
  auto isSplit = [&](Value value) { return shapes.isSplit(value); };
  for (Region &region : op->getRegions())
    for (Block &block : region)
      block.eraseArguments(isSplit);
  Values kept = llvm::filter_to_vector(ValueRange(op->getResults()),
                                       std::not_fn(isSplit));
  OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                       ValueRange(kept).getTypes(),
                       op->getAttrDictionary().getValue());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *smaller = OpBuilder(op).create(state);
  for (auto [old, result] : llvm::zip_equal(kept, smaller->getResults()))
    old.replaceAllUsesWith(result);
}

LogicalResult Splitter::run() {
  SmallVector<Operation *> ops =
      llvm::filter_to_vector(getOpsInOrder(function),
                             [&](Operation *op) { return shapes.isSplit(op); });
  for (Operation *op : ops) {
    for (const Slot &slot : getTileSlots(op)) {
      if (!shapes.isSplit(slot.receivers[0]))
        continue;
      Value buffer = buffers.allocate(slot.receivers[0]);
      for (OpOperand *sender : slot.senders)
        destinations[sender] = buffer;
      for (Value receiver : slot.receivers)
        sources.kept[receiver] = buffer;
    }
    if (forwardsTiles(op))
      send(op);
    else if (!deferred.contains(op))
      emitInPlace(op);
  }

  SmallVector<Operation *> replaced;
  for (Operation *op : ops) {
    if (!forwardsTiles(op)) {
      op->dropAllReferences();
      replaced.push_back(op);
      continue;
    }
    op->setOperands(llvm::filter_to_vector(
        op->getOperands(), [&](Value one) { return !shapes.isSplit(one); }));
  }
  for (Operation *op : ops)
    if (forwardsTiles(op) && op->getNumRegions() > 0) {
      dropSplitResults(op);
      replaced.push_back(op);
    }
  for (Operation *op : replaced)
    op->erase();
  return buffers.finish();
}

namespace {
struct SplitLargeTiles : tile::impl::TileSplitLargeTilesBase<SplitLargeTiles> {
  using Base::Base;

  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override;

private:
  bool hasLargeTile(FunctionOpInterface function, const Chip &target) const;
  LogicalResult split(FunctionOpInterface function, const Chip &target) const;
};
} // namespace

bool SplitLargeTiles::hasLargeTile(FunctionOpInterface function,
                                   const Chip &target) const {
  int64_t threads =
      std::max<int64_t>(getKnownThreadCount(function).value_or(1), 1);
  auto isLarge = [&](Type type) {
    return isa<TensorType>(type) && countShare(type, threads) > largestShare;
  };
  auto overflows = [&](Operation *op) {
    auto product = dyn_cast<MatmulOp>(op);
    return product && countFactorBytes(product.getLhs().getType()) +
                              countFactorBytes(product.getRhs().getType()) >
                          countRoomForFactors(function, target);
  };
  return anyOpOf(function, [&](Operation *op) {
    return llvm::any_of(op->getResultTypes(), isLarge) || overflows(op);
  });
}

LogicalResult SplitLargeTiles::split(FunctionOpInterface function,
                                     const Chip &target) const {
  int64_t threads = getKnownThreadCount(function).value_or(1);
  PieceShapes shapes(function, threads);
  auto getPieceType = [&](Value value) -> Type {
    return isTile(value) ? shapes.getType(value) : value.getType();
  };
  function.walk([&](MatmulOp op) {
    shapes.splitProduct(op, largestShare, pieceShare,
                        countRoomForFactors(function, target));
  });
  shapes.split(largestShare, pieceShare);
  // Many ops add up, so tiles that would fit are split too, ever more finely.
  for (int64_t share = pieceShare;
       share >= kSmallestPieceShare &&
       estimateWork(function, target, getPieceType) > kComfortableWork;
       share /= 2)
    shapes.split(share, share);

  auto explain = [&](InFlightDiagnostic &error, Value value) {
    if (Operation *op = isTile(value) ? shapes.findObstacle(value) : nullptr)
      error.attachNote(op->getLoc())
          << "the tile cannot run in pieces, because this '" << op->getName()
          << "' needs all of an axis at once, or has a stated layout";
  };
  if (failed(verifyCodeSize(function, target, getPieceType, explain)))
    return failure();
  return Splitter(function, shapes, {threads, target.warpSize}).run();
}

void SplitLargeTiles::runOnOperation() {
  if (pieceShare < 1 || largestShare < pieceShare) {
    getOperation()->emitError("needs 1 <= piece-share <= largest-share");
    return signalPassFailure();
  }
  const Chip *target = resolveChip(getOperation(), chip);
  if (!target)
    return signalPassFailure();
  auto splitOne = [&](FunctionOpInterface function, const Chip &) {
    return split(function, *target);
  };
  WalkResult result =
      getOperation()->walk([&](FunctionOpInterface function) -> WalkResult {
        if (!hasLargeTile(function, *target) &&
            estimateWork(function, *target) <= kComfortableWork)
          return success();
        if (failed(transformTileFunctions(function, target->name, splitOne,
                                          /*checksSize=*/false)))
          return failure();
        return verifyCodeSize(function, *target);
      });
  if (result.wasInterrupted())
    signalPassFailure();
}
