//===- InferLayouts.cpp - A layout for every tile -------------------------===//
//
// Tiles and ops that should share a layout form a cohort, and `chooseLayouts`
// picks one for each. A `tile.convert_layout` goes wherever a tile's layout is
// not the one that its user needs. Tiles that cost nothing to compute, such as
// constants, belong to no cohort: each layout gets its own copy.
//
//===----------------------------------------------------------------------===//

#include "Distribute/Selection/Plan.h"
#include "Layouts/Accumulators.h"
#include "Layouts/ChooseLayouts.h"
#include "Layouts/MergedAxes.h"
#include "Layouts/OddRows.h"
#include "Layouts/OrderedFolds.h"
#include "Layouts/Relations.h"
#include "Support/AccessShape.h"
#include "Support/IdleWarps.h"
#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "Support/WorkgroupMemory.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Emitter.h"
#include "tile/Utils/Threads.h"
#include "llvm/ADT/MapVector.h"

#include <deque>

namespace mlir::tile {
#define GEN_PASS_DEF_TILEINFERLAYOUTS
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// A cohort while they are being merged, by union-find.
struct Member : Cohort {
  RankedTensorType getType() const { return workload.tile; }

  /// The member that this one was merged into, or itself.
  unsigned leader = 0;
  std::optional<unsigned> denseAxis;
  /// The longest run that one of its accesses inside a loop can take, or 0.
  int64_t runInLoop = 0;
  /// The same for a member that is just one write, outside all loops.
  int64_t runOfLoneWrite = 0;
  /// One of the matrix products whose sums it holds, or null.
  MatmulOp product;
};

class Inference {
public:
  Inference(FunctionOpInterface function, const Chip &chip);

  void run();

private:
  bool isFree(Value tile) const { return free.contains(tile.getDefiningOp()); }
  unsigned addCohort(Type type);
  Member &find(unsigned cohort);
  Member &cohortOf(Value tile);
  Member &cohortOf(Operation *op);
  void merge(Member &into, Member &from);
  void join(Operation *op);
  void describe(Operation *op);
  void link(Operation *op);
  /// Nothing if the user takes any layout.
  std::optional<Layout> getWanted(OpOperand &use);
  Layout chooseForFreeTile(OpOperand &use);
  void copyForEachLayout(Operation *op);
  void apply(Value tile, const Layout &produced);

  const Chip &chip;
  BlockShape block;
  bool canRetireWarps;
  SmallVector<Operation *> ops;
  /// Whether no layout changes a result, so that promises may decide them.
  bool heedsPromises;
  /// Whether layouts allow for rows that are an odd distance apart.
  bool hedges;
  DenseSet<Operation *> free;
  std::deque<Member> cohorts;
  llvm::MapVector<Value, unsigned> tileCohorts;
  DenseMap<Operation *, unsigned> opCohorts;
};
} // namespace

Inference::Inference(FunctionOpInterface function, const Chip &chip)
    : chip(chip),
      block{getKnownThreadCount(function).value_or(1), chip.warpSize},
      canRetireWarps(mayRetireWarps(function, chip)),
      ops(llvm::filter_to_vector(getOpsInOrder(function), isTileLevel)),
      heedsPromises(llvm::none_of(ops, dependsOnGrouping)),
      hedges(!heedsPromises && hedgesAgainstOddRows(ops)) {
  for (Operation *op : ops) {
    bool isCheap =
        isTileSource(op) || isElementwise(op) || isa<BroadcastOp>(op);
    forEachTile(op, [&](Value tile, unsigned) {
      bool isScalar = cast<ShapedType>(tile.getType()).getRank() == 0;
      isCheap &=
          !hasLayout(tile.getType()) &&
          (tile.getDefiningOp() == op ? !isScalar : isScalar || isFree(tile));
    });
    if (isCheap)
      free.insert(op);
  }
}

unsigned Inference::addCohort(Type type) {
  Member &member = cohorts.emplace_back();
  member.leader = cohorts.size() - 1;
  member.workload.tile = cast<RankedTensorType>(type);
  if (hasLayout(type))
    member.layout = getLayout(type);
  return member.leader;
}

Member &Inference::find(unsigned cohort) {
  while (cohorts[cohort].leader != cohort)
    cohort = cohorts[cohort].leader = cohorts[cohorts[cohort].leader].leader;
  return cohorts[cohort];
}

Member &Inference::cohortOf(Value tile) {
  auto [entry, isNew] = tileCohorts.try_emplace(tile);
  if (isNew)
    entry->second = addCohort(tile.getType());
  return find(entry->second);
}

Member &Inference::cohortOf(Operation *op) {
  auto [entry, isNew] = opCohorts.try_emplace(op);
  if (isNew)
    entry->second = addCohort(getPrimaryType(op));
  return find(entry->second);
}

/// Whether a transposition through workgroup memory beats strided accesses.
static bool areAtOdds(const Member &a, const Member &b) {
  constexpr int64_t kLeastExtent = 16;
  return !a.layout && !b.layout && a.denseAxis && b.denseAxis &&
         a.denseAxis != b.denseAxis &&
         a.getType().getDimSize(*a.denseAxis) >= kLeastExtent &&
         a.getType().getDimSize(*b.denseAxis) >= kLeastExtent;
}

/// Whether one conversion beats narrowing a loop's accesses to suit `write`.
static bool wouldNarrow(const Member &loop, const Member &write) {
  constexpr int64_t kLeastLoss = 4;
  return !loop.layout && !write.layout && write.runOfLoneWrite &&
         loop.runInLoop >= kLeastLoss * write.runOfLoneWrite;
}

/// Whether one conversion beats multiplying in the layout of `stated`.
static bool wouldSlowProduct(const Member &sums, const Member &stated,
                             const Chip &chip) {
  return sums.product && !sums.layout && stated.layout &&
         losesMatrixUnit(sums.product, *stated.layout, chip);
}

void Inference::merge(Member &into, Member &from) {
  if (wouldSlowProduct(into, from, chip) || wouldSlowProduct(from, into, chip))
    return;
  if ((into.layout && from.layout && into.layout != from.layout) ||
      areAtOdds(into, from) || wouldNarrow(into, from))
    return;
  into.runInLoop = std::max(into.runInLoop, from.runInLoop);
  into.product = into.product ? into.product : from.product;
  from.leader = into.leader;
  into.layout = into.layout ? into.layout : from.layout;
  into.denseAxis = into.denseAxis ? into.denseAxis : from.denseAxis;
}

void Inference::join(Operation *op) {
  if (forwardsTiles(op)) {
    for (OpOperand &use : op->getOpOperands()) {
      SmallVector<Value> receivers =
          isTile(use.get()) ? getReceivers(use) : SmallVector<Value>();
      for (Value receiver : receivers)
        merge(cohortOf(receivers[0]), cohortOf(receiver));
      if (!receivers.empty() && !isFree(use.get()))
        merge(cohortOf(receivers[0]), cohortOf(use.get()));
    }
    return;
  }
  // Every thread reads the one element.
  if (isa<tensor::ExtractOp>(op)) {
    cohortOf(op).layout = Layout(getPrimaryType(op).getRank(), {});
    return;
  }
  if (auto product = dyn_cast<MatmulOp>(op))
    cohortOf(op).product = product;
  if (auto access = dyn_cast<AccessOpInterface>(op))
    if (AccessShape shape(access, chip); shape.dense) {
      Member &member = cohortOf(op);
      member.denseAxis = shape.getAxis(*shape.dense);
      int64_t share = member.getType().getNumElements() / block.threads;
      if (isInLoop(op))
        member.runInLoop = std::min(shape.preferredRun, share);
      else if (!isa<LoadOp, AtomicLoadOp>(op))
        member.runOfLoneWrite = shape.preferredRun;
    }
  forEachTile(op, [&](Value tile, unsigned position) {
    if (!isFree(tile) && isPrimary(op, position))
      merge(cohortOf(tile), cohortOf(op));
  });
}

/// The axis of the scan or iota from which the places of a scatter or gather
/// come, if they do. They then tend to rise along it, so that neighbouring
/// lanes access neighbouring addresses.
static std::optional<unsigned> findRisingAxis(AccessOpInterface access) {
  if (!isa<LoadOp, StoreOp>(access) || access.getIndices().empty())
    return std::nullopt;
  for (Value source : traceElementwise(access.getIndices().back())) {
    if (auto scan = source.getDefiningOp<ScanOp>())
      return scan.getAxis();
    if (auto iota = source.getDefiningOp<IotaOp>())
      return iota.getAxis();
  }
  return std::nullopt;
}

/// The part of a block's work that only repeats what another warp does.
static double getRepeatedFraction(const Layout &layout, BlockShape block,
                                  bool canRetireWarps) {
  if (canRetireWarps && layout.getNumThreads() <= block.warpSize)
    return 0;
  int64_t useful = std::max(layout.getNumOwners(), block.warpSize);
  return std::max(0.0, 1 - static_cast<double>(useful) / block.threads);
}

void Inference::describe(Operation *op) {
  Member &cohort = cohortOf(op);
  if (isElementwise(op))
    cohort.workload.others.emplace_back([this, op](const Layout &layout) {
      return getArithmeticCost(op) * layout.getNumRegisters() *
             getRepeatedFraction(layout, block, canRetireWarps);
    });
  if (auto access = dyn_cast<AccessOpInterface>(op)) {
    AccessShape shape(access, chip);
    auto last = static_cast<int64_t>(shape.strides.size()) - 1;
    std::optional<unsigned> rising = last >= 0 && shape.gathers(last)
                                         ? findRisingAxis(access)
                                         : std::nullopt;
    int64_t promisedRun = getPromisedRun(shape);
    int64_t run = heedsPromises ? std::gcd(shape.preferredRun, promisedRun)
                                : shape.preferredRun;
    cohort.workload.accesses.push_back(
        {shape.dense ? shape.getAxis(*shape.dense) : rising, shape.elementBytes,
         run, !isa<LoadOp, AtomicLoadOp>(op), isa<AtomicOpInterface>(op),
         shape.dense && llvm::any_of(access.getIndices(),
                                     [](Value index) { return isTile(index); }),
         isInLoop(op), promisedRun, hedges && mayHaveOddRows(shape),
         startsAtFixedColumn(shape)});
  }
  cohort.isLayoutForced |= isa<MatmulOp, TopKOp>(op);
  if (isa<ReduceOp, ArgReduceOp, ScanOp>(op))
    cohort.workload.folds.push_back(
        {static_cast<unsigned>(op->getAttrOfType<IntegerAttr>("axis").getInt()),
         isa<ScanOp>(op), isInLoop(op),
         Emitter(op).bytesOf(getElementTypeOrSelf(op->getResult(0))) > 4 ? 2
                                                                         : 1});
  if (auto best = dyn_cast<TopKOp>(op); best && !best->use_empty())
    cohort.workload.others.emplace_back(
        [this, best, scratch = getRoundBytes(op, chip)](const Layout &layout) {
          return SelectionPlan(best, layout, block.threads, chip, scratch).cost;
        });
  if (auto reduce = dyn_cast<ReduceOp>(op);
      reduce && !reduce.getKind() && !reduce.getCommutative())
    cohort.workload.others.emplace_back([reduce](const Layout &layout) {
      return OrderedFold(layout, reduce).extraCost;
    });
  // A gather reads across its axis, and so is cheap where a reduction is.
  if (auto gather = dyn_cast<GatherOp>(op);
      gather && !isFree(gather.getValue()))
    cohortOf(gather.getValue())
        .workload.folds.push_back(
            {static_cast<unsigned>(gather.getAxis()), false, isInLoop(op)});
}

void Inference::link(Operation *op) {
  forEachTile(op, [&](Value tile, unsigned position) {
    if (isFree(tile))
      return;
    Member &other = cohortOf(tile);
    if (isPrimary(op, position))
      return;
    auto relation = cast<LayoutOpInterface>(op);
    cohortOf(op).links.push_back({relation, position, &other, true});
    if (relation.acceptsAnyLayouts())
      other.links.push_back({relation, position, &cohortOf(op), false});
    else
      other.sources.push_back(&cohortOf(op));
  });
}

std::optional<Layout> Inference::getWanted(OpOperand &use) {
  Operation *user = use.getOwner();
  if (forwardsTiles(user))
    return cohortOf(getReceivers(use)[0]).layout;
  return getRequiredLayout(user, use.getOperandNumber(),
                           *cohortOf(user).layout);
}

Layout Inference::chooseForFreeTile(OpOperand &use) {
  Cohort alone;
  alone.workload.tile = cast<RankedTensorType>(use.get().getType());
  alone.layout = getWanted(use);
  if (!alone.layout)
    alone.links.push_back({cast<LayoutOpInterface>(use.getOwner()),
                           use.getOperandNumber(), &cohortOf(use.getOwner()),
                           false});
  chooseLayouts(&alone, block);
  return *alone.layout;
}

static void setLayout(Value tile, const Layout &layout) {
  RankedTensorType type = withLayout(tile.getType(), layout);
  tile.setType(type);
  if (auto constant = tile.getDefiningOp<arith::ConstantOp>())
    constant.setValueAttr(
        cast<DenseElementsAttr>(constant.getValue()).reshape(type));
}

void Inference::copyForEachLayout(Operation *op) {
  llvm::SmallDenseMap<Attribute, Operation *> copies;
  OpBuilder builder(op);
  for (OpOperand &use : llvm::make_early_inc_range(op->getUses())) {
    Layout layout = chooseForFreeTile(use);
    Operation *&copy = copies[LayoutAttr::get(op->getContext(), layout)];
    if (!copy) {
      copy = builder.clone(*op);
      for (Value result : copy->getResults())
        setLayout(result, layout);
      cohortOf(copy).layout = layout;
    }
    use.set(copy->getResult(cast<OpResult>(use.get()).getResultNumber()));
  }
  op->erase();
}

/// Conversions follow the definition, where all users share them.
void Inference::apply(Value tile, const Layout &produced) {
  llvm::SmallDenseMap<Type, Value> versions = {
      {withLayout(tile.getType(), produced), tile}};
  OpBuilder builder(tile.getContext());
  builder.setInsertionPointAfterValue(tile);
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(tile.getUses()));
  setLayout(tile, produced);
  for (OpOperand *use : uses) {
    // A conversion takes any layout.
    if (isa<ConvertLayoutOp>(use->getOwner()))
      continue;
    Type wanted =
        withLayout(tile.getType(), getWanted(*use).value_or(produced));
    Value &version = versions[wanted];
    if (!version)
      version = ConvertLayoutOp::create(builder, tile.getLoc(), wanted, tile);
    use->set(version);
  }
}

void Inference::run() {
  auto bound = llvm::filter_to_vector(
      ops, [&](Operation *op) { return !free.contains(op); });
  // A conversion goes where a cohort would otherwise gain a second layout, so
  // the ops that can do with either join last.
  for (int stage : {0, 1, 2})
    for (Operation *op : bound)
      if (stage == (forwardsTiles(op) || isElementwise(op) ? 0
                    : isa<AccessOpInterface>(op)           ? 2
                                                           : 1))
        join(op);
  for (Operation *op : bound) {
    if (!forwardsTiles(op))
      describe(op);
    link(op);
  }
  SmallVector<MatmulOp> products;
  for (Operation *op : bound)
    if (auto product = dyn_cast<MatmulOp>(op))
      products.push_back(product);
  chooseAccumulators(
      products, [&](Operation *op) -> Cohort & { return cohortOf(op); },
      [&](Value tile) { return isFree(tile) ? nullptr : &cohortOf(tile); },
      chip);
  SmallVector<Cohort *> leaders;
  for (auto [number, member] : llvm::enumerate(cohorts))
    if (member.leader == number)
      leaders.push_back(&member);
  for (Cohort *cohort : leaders)
    cohort->isLayoutForced |= cohort->layout.has_value();
  chooseLayouts(leaders, block);
  for (Cohort *cohort : leaders) {
    fitRunsToRows(*cohort, block);
    giveWarpsStretches(*cohort, block);
  }

  for (Operation *op : llvm::reverse(ops))
    if (free.contains(op))
      copyForEachLayout(op);
  for (auto [tile, cohort] : llvm::to_vector(tileCohorts)) {
    Operation *op = tile.getDefiningOp();
    bool followsOp = op && !forwardsTiles(op) && !isa<ConvertLayoutOp>(op);
    std::optional<Layout> produced;
    if (followsOp)
      produced = getRequiredLayout(
          op, op->getNumOperands() + cast<OpResult>(tile).getResultNumber(),
          *cohortOf(op).layout);
    apply(tile, produced.value_or(*find(cohort).layout));
  }
}

namespace {
struct InferLayouts : tile::impl::TileInferLayoutsBase<InferLayouts> {
  using Base::Base;

  void runOnOperation() override {
    auto infer = [](FunctionOpInterface function, const Chip &target) {
      reduceMergedAxesInTurn(function);
      Inference(function, target).run();
      function.walk([](ConvertLayoutOp op) {
        if (op.getValue().getType() == op.getType())
          IRRewriter(op).replaceOp(op, op.getValue());
      });
      return success();
    };
    if (failed(transformTileFunctions(getOperation(), chip, infer)))
      signalPassFailure();
  }
};
} // namespace
