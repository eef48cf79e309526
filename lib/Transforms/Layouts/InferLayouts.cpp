//===- InferLayouts.cpp - A layout for every tile -------------------------===//
//
// Tiles and ops that should share a layout form a cohort. The cohorts of the
// highest rank choose first, and pass slices of their layouts on to the results
// of reductions and the sources of broadcasts. Tiles that cost nothing to
// compute, such as constants, belong to no cohort: each layout gets its own
// copy.
//
//===----------------------------------------------------------------------===//

#include "Layouts/ChooseLayout.h"
#include "Layouts/Views.h"
#include "Support/AccessShape.h"
#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/Transforms/Passes.h"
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
struct Cohort {
  RankedTensorType type;
  LayoutAttr layout;
  /// The cohort that this one was merged into, or itself.
  unsigned leader;
  std::optional<unsigned> denseAxis;
  Workload workload;
  SmallVector<std::pair<View, unsigned>> slices;
};

class Inference {
public:
  Inference(FunctionOpInterface function, const Chip &chip);

  void run();

private:
  bool isFree(Value tile) const { return free.contains(tile.getDefiningOp()); }
  unsigned addCohort(Type type);
  Cohort &find(unsigned cohort);
  Cohort &cohortOf(Value tile);
  Cohort &cohortOf(Operation *op);
  void merge(Cohort &into, Cohort &from);
  void join(Operation *op);
  void describe(Operation *op);
  void spread(Cohort &cohort);
  void choose();
  LayoutAttr getWanted(OpOperand &use);
  void copyForEachLayout(Operation *op);
  void apply(Value tile, LayoutAttr produced);

  const Chip &chip;
  BlockShape block;
  SmallVector<Operation *> ops;
  DenseSet<Operation *> free;
  std::deque<Cohort> cohorts;
  llvm::MapVector<Value, unsigned> tileCohorts;
  DenseMap<Operation *, unsigned> opCohorts;
};
} // namespace

Inference::Inference(FunctionOpInterface function, const Chip &chip)
    : chip(chip),
      block{getKnownThreadCount(function).value_or(1), chip.warpSize},
      ops(llvm::filter_to_vector(getOpsInOrder(function), isTileLevel)) {
  for (Operation *op : ops) {
    bool computes =
        isTileSource(op) || isElementwise(op) || isa<BroadcastOp>(op);
    if (computes && llvm::all_of(getTiles(op), [&](Value tile) {
          bool isResult = tile.getDefiningOp() == op;
          return !getLayout(tile.getType()) &&
                 (isResult ? getRank(tile) > 0
                           : getRank(tile) == 0 || isFree(tile));
        }))
      free.insert(op);
  }
}

unsigned Inference::addCohort(Type type) {
  auto number = static_cast<unsigned>(cohorts.size());
  cohorts.push_back(
      {cast<RankedTensorType>(type), getLayout(type), number, {}, {}, {}});
  return number;
}

Cohort &Inference::find(unsigned cohort) {
  while (cohorts[cohort].leader != cohort)
    cohort = cohorts[cohort].leader = cohorts[cohorts[cohort].leader].leader;
  return cohorts[cohort];
}

Cohort &Inference::cohortOf(Value tile) {
  auto [entry, isNew] = tileCohorts.try_emplace(tile);
  if (isNew)
    entry->second = addCohort(tile.getType());
  return find(entry->second);
}

Cohort &Inference::cohortOf(Operation *op) {
  auto [entry, isNew] = opCohorts.try_emplace(op);
  if (isNew)
    entry->second = addCohort(getFullType(op));
  return find(entry->second);
}

/// Whether a transposition through workgroup memory beats strided accesses.
static bool areAtOdds(const Cohort &a, const Cohort &b) {
  constexpr int64_t kLeastExtent = 16;
  return !a.layout && !b.layout && a.denseAxis && b.denseAxis &&
         a.denseAxis != b.denseAxis &&
         a.type.getDimSize(*a.denseAxis) >= kLeastExtent &&
         a.type.getDimSize(*b.denseAxis) >= kLeastExtent;
}

void Inference::merge(Cohort &into, Cohort &from) {
  if ((into.layout && from.layout && into.layout != from.layout) ||
      areAtOdds(into, from))
    return;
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
    cohortOf(op).layout =
        LayoutAttr::get(op->getContext(), getRank(op->getOperand(0)), {});
    return;
  }
  if (auto access = dyn_cast<AccessOpInterface>(op))
    if (AccessShape shape(access, chip); shape.dense)
      cohortOf(op).denseAxis = shape.getAxis(*shape.dense);
  for (Value tile : getTiles(op))
    if (!isFree(tile) && getRank(tile) == cohortOf(op).type.getRank())
      merge(cohortOf(tile), cohortOf(op));
}

/// The axis of the scan from which a scatter's places come, if they do. They
/// then rise along it, and neighbouring lanes write neighbouring addresses.
static std::optional<unsigned> findScannedAxis(AccessOpInterface access) {
  llvm::SetVector<Value> sources;
  if (isa<StoreOp>(access) && !access.getIndices().empty())
    sources.insert(access.getIndices().back());
  for (size_t i = 0; i < sources.size(); ++i) {
    Operation *op = sources[i].getDefiningOp();
    if (auto scan = dyn_cast_or_null<ScanOp>(op))
      return scan.getAxis();
    if (op && op->hasTrait<OpTrait::Elementwise>())
      sources.insert_range(op->getOperands());
  }
  return std::nullopt;
}

void Inference::describe(Operation *op) {
  Cohort &cohort = cohortOf(op);
  if (auto access = dyn_cast<AccessOpInterface>(op)) {
    AccessShape shape(access, chip);
    auto last = static_cast<int64_t>(shape.strides.size()) - 1;
    std::optional<unsigned> scanned = last >= 0 && shape.gathers(last)
                                          ? findScannedAxis(access)
                                          : std::nullopt;
    cohort.workload.accesses.push_back(
        {shape.dense ? shape.getAxis(*shape.dense) : scanned,
         shape.elementBytes, shape.prefersScalars ? 1 : shape.longestRun,
         !isa<LoadOp, AtomicLoadOp>(op), isa<AtomicOpInterface>(op),
         shape.dense && llvm::any_of(access.getIndices(), [](Value index) {
           return isTile(index);
         })});
  }
  if (getSliceAxis(op) && !isa<BroadcastOp>(op))
    cohort.workload.folds.push_back({*getSliceAxis(op), isa<ScanOp>(op)});
  auto note = [&](Value tile, unsigned position) {
    if (!isTile(tile) || isFree(tile))
      return;
    if (View view = getView(op, tile, position); view.kind != View::Whole)
      cohort.slices.emplace_back(view, cohortOf(tile).leader);
  };
  for (OpOperand &use : op->getOpOperands())
    note(use.get(), use.getOperandNumber());
  for (Value result : op->getResults())
    note(result, 0);
}

void Inference::spread(Cohort &cohort) {
  for (auto [view, number] : cohort.slices) {
    Cohort &slice = find(number);
    if (slice.layout)
      continue;
    slice.layout = view.of(cohort.layout);
    spread(slice);
  }
}

void Inference::choose() {
  SmallVector<Cohort *> open;
  for (auto [number, cohort] : llvm::enumerate(cohorts)) {
    if (cohort.leader != number)
      continue;
    open.push_back(&cohort);
    if (cohort.layout)
      spread(cohort);
  }
  auto priority = [](Cohort *cohort) {
    return std::tuple(-cohort->type.getRank(), -cohort->type.getNumElements(),
                      cohort->leader);
  };
  llvm::sort(open,
             [&](Cohort *a, Cohort *b) { return priority(a) < priority(b); });
  for (Cohort *cohort : open) {
    if (cohort->layout)
      continue;
    for (auto [view, number] : cohort->slices) {
      LayoutAttr chosen = find(number).layout;
      // In two dimensions, to keep one axis is to drop the other.
      if (chosen && chosen.getRank() + 1 == cohort->type.getRank())
        cohort->workload.slices.push_back(
            {view.kind == View::Without ? view.axis : 1 - view.axis, chosen});
    }
    cohort->layout = chooseLayout(cohort->type, cohort->workload, block);
    spread(*cohort);
  }
}

LayoutAttr Inference::getWanted(OpOperand &use) {
  Operation *user = use.getOwner();
  if (forwardsTiles(user))
    return cohortOf(getReceivers(use)[0]).layout;
  return getView(user, use.get(), use.getOperandNumber())
      .of(cohortOf(user).layout);
}

static RankedTensorType withLayout(Type type, LayoutAttr layout) {
  return cast<RankedTensorType>(type).cloneWithEncoding(layout);
}

static void setLayout(Value tile, LayoutAttr layout) {
  RankedTensorType type = withLayout(tile.getType(), layout);
  tile.setType(type);
  if (auto constant = tile.getDefiningOp<arith::ConstantOp>())
    constant.setValueAttr(
        cast<DenseElementsAttr>(constant.getValue()).reshape(type));
}

void Inference::copyForEachLayout(Operation *op) {
  llvm::SmallDenseMap<LayoutAttr, Operation *> copies;
  OpBuilder builder(op);
  for (OpOperand &use : llvm::make_early_inc_range(op->getUses())) {
    LayoutAttr layout = getWanted(use);
    Operation *&copy = copies[layout];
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
void Inference::apply(Value tile, LayoutAttr produced) {
  llvm::SmallDenseMap<LayoutAttr, Value> versions = {{produced, tile}};
  OpBuilder builder(tile.getContext());
  builder.setInsertionPointAfterValue(tile);
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(tile.getUses()));
  setLayout(tile, produced);
  for (OpOperand *use : uses) {
    // A conversion takes any layout.
    if (isa<ConvertLayoutOp>(use->getOwner()))
      continue;
    LayoutAttr wanted = getWanted(*use);
    Value &version = versions[wanted];
    if (!version)
      version = ConvertLayoutOp::create(
          builder, tile.getLoc(), withLayout(tile.getType(), wanted), tile);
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
    for (Value tile : getTiles(op))
      if (!isFree(tile))
        cohortOf(tile);
  }
  choose();

  for (Operation *op : llvm::reverse(ops))
    if (free.contains(op))
      copyForEachLayout(op);
  for (auto [tile, cohort] : llvm::to_vector(tileCohorts)) {
    Operation *op = tile.getDefiningOp();
    bool followsOp = op && !forwardsTiles(op) && !isa<ConvertLayoutOp>(op);
    apply(tile, followsOp ? getView(op, tile).of(cohortOf(op).layout)
                          : find(cohort).layout);
  }
}

namespace {
struct InferLayouts : tile::impl::TileInferLayoutsBase<InferLayouts> {
  using Base::Base;

  void runOnOperation() override {
    auto infer = [](FunctionOpInterface function, const Chip &target) {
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
