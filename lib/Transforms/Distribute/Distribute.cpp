//===- Distribute.cpp - The pass, and tiles in control flow ---------------===//

#include "Distribute/Distribute.h"

#include "Distribute/ClusterOps.h"
#include "Layouts/Relations.h"
#include "Matmul/DistributeProduct.h"
#include "Privatize/Aliases.h"
#include "Support/Disjointness.h"
#include "Support/IdleWarps.h"
#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEDISTRIBUTE
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

/// The types in which control flow passes a value on. Pairs stay packed.
static SmallVector<Type> getCarriedTypes(Type type) {
  if (!isa<TensorType>(type))
    return {type};
  int64_t count = getLayout(type).getNumRegisters();
  Type element = getElementTypeOrSelf(type);
  int64_t length = isPacked(element) && count % 2 == 0 ? 2 : 1;
  return SmallVector<Type>(count / length, withLength(element, length));
}

namespace {
class Distributor {
public:
  Distributor(const Chip &chip, bool checksPromises)
      : all(chip, checksPromises) {}

  LogicalResult run(FunctionOpInterface function);

private:
  Values pack(Emitter &b, ValueRange values);
  void unpack(Emitter &b, Value value, ValueRange carried);
  void expandArguments(Block &block);
  void forward(Emitter &b, Operation *op);
  FailureOr<Tiles> expand(Emitter &b, Operation *op);

  Distribution all;
  SmallVector<Operation *> replaced;
  SmallVector<Block *> expanded;
};
} // namespace

Values Distributor::pack(Emitter &b, ValueRange values) {
  Values carried;
  for (Value value : values) {
    Registers registers = all.get(value);
    SmallVector<Type> types = getCarriedTypes(value.getType());
    size_t length = registers.size() / types.size();
    for (auto [i, type] : llvm::enumerate(types))
      carried.push_back(
          b.concat(ArrayRef(registers).slice(i * length, length), type));
  }
  return carried;
}

void Distributor::unpack(Emitter &b, Value value, ValueRange carried) {
  if (!isTile(value))
    return value.replaceAllUsesWith(carried[0]);
  for (Value piece : carried)
    all.tiles[value].append(b.elements(piece));
}

void Distributor::expandArguments(Block &block) {
  if (llvm::none_of(block.getArguments(), isTile))
    return;
  Emitter b(&block.front());
  for (BlockArgument tile :
       llvm::filter_to_vector(block.getArguments(), isTile)) {
    Values carried;
    for (Type type : getCarriedTypes(tile.getType()))
      carried.push_back(
          block.insertArgument(tile.getArgNumber(), type, tile.getLoc()));
    unpack(b, tile, carried);
  }
  expanded.push_back(&block);
}

void Distributor::forward(Emitter &b, Operation *op) {
  if (auto branch = dyn_cast<BranchOpInterface>(op)) {
    // A switch keeps its cases' lengths in an attribute that only a builder
    // sets.
    if (auto choice = dyn_cast<cf::SwitchOp>(op)) {
      auto cases = llvm::map_to_vector(
          choice.getCaseOperands(),
          [&](OperandRange operands) { return pack(b, operands); });
      cf::SwitchOp::create(b, choice.getFlag(), choice.getDefaultDestination(),
                           pack(b, choice.getDefaultOperands()),
                           choice.getCaseValuesAttr(),
                           choice.getCaseDestinations(),
                           SmallVector<ValueRange>(cases.begin(), cases.end()));
      return op->erase();
    }
    for (unsigned i = 0; i < op->getNumSuccessors(); ++i) {
      MutableOperandRange passed =
          branch.getSuccessorOperands(i).getMutableForwardedOperands();
      passed.assign(pack(b, passed.getAsOperandRange()));
    }
    return;
  }
  op->setOperands(pack(b, op->getOperands()));
  if (op->getNumResults() == 0)
    return;
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), {},
                       op->getAttrDictionary().getValue());
  for (Type type : op->getResultTypes())
    state.addTypes(getCarriedTypes(type));
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  ValueRange carried = static_cast<OpBuilder &>(b).create(state)->getResults();
  for (Value result : op->getResults()) {
    size_t count = getCarriedTypes(result.getType()).size();
    unpack(b, result, carried.take_front(count));
    carried = carried.drop_front(count);
  }
  replaced.push_back(op);
}

FailureOr<Tiles> Distributor::expand(Emitter &b, Operation *op) {
  if (isElementwise(op))
    return distributeElementwise(b, op, all);
  if (isTileSource(op))
    return distributeSource(b, op);
  return llvm::TypeSwitch<Operation *, FailureOr<Tiles>>(op)
      .Case<BroadcastOp, ConvertLayoutOp, LoadOp, StoreOp, AtomicOpInterface,
            ArgReduceOp, TopKOp>(
          [&](auto known) { return distribute(b, known, all); })
      .Case<ReshapeOp, TransposeOp, SliceOp, InsertOp, GatherOp>(
          [&](auto shape) { return distribute(b, shape, all); })
      .Case([&](StagedMatmulOp product) { return distribute(b, product, all); })
      .Case([](MatmulOp product) {
        return product.emitOpError("needs its factors in place; run "
                                   "--tile-stage-factors first");
      })
      .Case<ClusterReduceOp, ClusterScanOp>(
          [&](auto fold) { return distribute(b, fold, all); })
      .Case<ReduceOp, ScanOp>([&](auto fold) {
        return reconcileCopies(b, fold, all.chip, *fold.getAxis(),
                               fold.getKind(), distribute(b, fold, all));
      })
      .Case([&](FromFragmentOp cast) -> Tiles {
        VectorType type = cast.getFragment().getType();
        Registers registers = b.elements(b.make<vector::ShapeCastOp>(
            VectorType::get(type.getNumElements(), type.getElementType()),
            cast.getFragment()));
        // A host may leave the registers of padding as poison.
        ThreadShare share(b, cast, cast.getType());
        for (auto [reg, value] : llvm::enumerate(registers))
          value =
              b.select(share.isReal(reg), value, b.zero(type.getElementType()));
        return {registers};
      })
      .Case([&](ToFragmentOp cast) -> Tiles {
        return {{b.make<vector::FromElementsOp>(cast.getType(),
                                                all.get(cast.getTile()))}};
      })
      .Case([&](tensor::ExtractOp extract) -> Tiles {
        return {{all.get(extract.getTensor())[0]}};
      })
      .Default([](Operation *unknown) {
        return unknown->emitOpError(
            "has no rule that distributes it over threads");
      });
}

LogicalResult Distributor::run(FunctionOpInterface function) {
  SmallVector<Operation *> ops = getOpsInOrder(function);
  function.walk([&](Block *block) { expandArguments(*block); });
  for (Operation *op : ops) {
    if (!isTileLevel(op))
      continue;
    Emitter b(op);
    if (forwardsTiles(op)) {
      forward(b, op);
      continue;
    }
    FailureOr<Tiles> results = expand(b, op);
    if (failed(results))
      return failure();
    for (auto [result, registers] : llvm::zip(op->getResults(), *results)) {
      if (isTile(result))
        all.tiles[result] = registers;
      else
        result.replaceAllUsesWith(registers[0]);
    }
    replaced.push_back(op);
  }
  for (Operation *op : llvm::reverse(replaced))
    op->erase();
  for (Block *block : expanded)
    block->eraseArguments(isTile);
  return success();
}

/// Asserts that the other buffers that a region accesses lie apart from its
/// memref. Views of the memref's own buffer need no promise.
static void checkPrivatized(FunctionOpInterface function, const Chip &chip) {
  DisjointnessChecks disjointness(chip);
  function.walk([&](PrivatizeOp region) {
    llvm::MapVector<Value, Operation *> rivals;
    forEachRivalAccess(region, [&](Operation *access, Value memory) {
      if (!shareRoot(memory, region.getMemref()) &&
          function->isAncestor(memory.getParentBlock()->getParentOp()))
        rivals.try_emplace(memory, access);
    });
    for (auto [memory, access] : rivals) {
      Emitter b(region);
      b.setLoc(access->getLoc());
      if (region->isAncestor(memory.getParentBlock()->getParentOp()))
        b.setInsertionPointAfterValue(memory);
      disjointness.check(
          b, {region.getMemref(), memory},
          "this accesses an array that overlaps a privatized one");
    }
  });
}

namespace {
struct Distribute : tile::impl::TileDistributeBase<Distribute> {
  using Base::Base;

  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    DenseSet<Operation *> totalCallees;
    auto distribute = [&](FunctionOpInterface function, const Chip &target) {
      if (failed(verifyInferred(function)))
        return failure();
      if (checkPromises)
        checkPrivatized(function, target);
      makeCombinersTotal(function, totalCallees);
      bool hasIdleWarps = fitsFirstWarp(function, target);
      if (failed(Distributor(target, checkPromises).run(function)))
        return failure();
      if (hasIdleWarps)
        retireIdleWarps(function, target);
      return success();
    };
    if (failed(transformTileFunctions(getOperation(), chip, distribute)))
      signalPassFailure();
  }
};
} // namespace
