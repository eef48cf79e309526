//===- OddRows.cpp - Shorter runs for rows that wide ones misfit ----------===//

#include "Layouts/OddRows.h"

#include "mlir/IR/Matchers.h"
#include "tile/IR/Promises.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

int64_t tile::getPromisedRun(const AccessShape &shape) {
  int64_t run = kWidestAccess;
  AccessOpInterface op = shape.op;
  // A lone row that is misaligned is still loaded and stored wide, but an
  // atomic would take a loop over its elements.
  bool isAtomic = isa<AtomicOpInterface>(*op);
  for (auto [dimension, range] :
       llvm::enumerate(Promises::of(op.getBase()).strides))
    if (auto other = static_cast<int64_t>(dimension);
        shape.dense && other != shape.dense &&
        (shape.spans(other) ||
         (isAtomic && !matchPattern(op.getIndices()[other], m_Constant()))))
      run = std::gcd(run, range.getLowest() == range.getHighest()
                              ? range.getLowest()
                              : range.getMultiple());
  return run;
}

bool tile::dependsOnGrouping(Operation *op) {
  if (!isa<ReduceOp, ArgReduceOp, ScanOp, MatmulOp>(op))
    return false;
  // Even a maximum may choose between two NaNs.
  return isa<FloatType>(getElementTypeOrSelf(op->getOperand(0))) ||
         (op->getNumRegions() != 0 && !op->getRegion(0).empty());
}

/// Whether no result can tell which thread holds which part of `axis`.
static bool mayPermute(const Cohort &cohort, unsigned axis) {
  // The shape of an irregular group's tree depends on where the group lies.
  auto isRegular = [](Digit digit) {
    return !digit.isThread() || llvm::isPowerOf2_64(digit.extent);
  };
  return !cohort.isLayoutForced &&
         llvm::all_of(cohort.layout->getDigits(), isRegular) &&
         llvm::none_of(cohort.workload.folds,
                       [&](Workload::Fold fold) { return fold.axis == axis; });
}

static bool differsOn(const Layout &a, const Layout &b, unsigned axis) {
  return !a.keepAxis(axis).isRenumberingOf(b.keepAxis(axis));
}

/// Adds `layout` to `plan`, with what it implies for the linked cohorts. Fails
/// if one of them would have to convert, or take more registers.
static bool carryToPeers(Cohort &cohort, const Layout &layout,
                         DenseMap<Cohort *, Layout> &plan) {
  if (auto [planned, isNew] = plan.try_emplace(&cohort, layout); !isNew)
    return planned->second.isRenumberingOf(layout);
  if (layout.isRenumberingOf(*cohort.layout))
    return true;
  if (layout.getNumRegisters() > cohort.layout->getNumRegisters())
    return false;
  for (unsigned axis : llvm::seq(layout.getRank()))
    if (differsOn(layout, *cohort.layout, axis) && !mayPermute(cohort, axis))
      return false;
  return llvm::all_of(cohort.links, [&](Cohort::Link link) {
    if (!link.isPrimary)
      return plan.contains(link.peer);
    std::optional<Layout> derived = link.op.deriveLayout(link.position, layout);
    return derived && carryToPeers(*link.peer, *derived, plan);
  });
}

/// Gives `cohort` the layout of `digits`, if its peers can follow.
static void tryDigits(Cohort &cohort, ArrayRef<Digit> digits) {
  DenseMap<Cohort *, Layout> plan;
  if (carryToPeers(cohort, Layout(cohort.layout->getRank(), digits), plan))
    for (auto &[planned, layout] : plan)
      planned->layout = layout;
}

void tile::fitRunsToRows(Cohort &cohort) {
  ArrayRef<Workload::Access> accesses = cohort.workload.accesses;
  if (accesses.empty() || !accesses[0].axis)
    return;
  unsigned axis = *accesses[0].axis;
  int64_t run = kWidestAccess;
  for (const Workload::Access &access : accesses)
    run = std::gcd(run, access.axis == axis ? access.promisedRun : 0);
  ArrayRef<Digit> along = cohort.layout->getDigits(axis);
  if (along.size() < 2 || along[0].isThread() || !along[1].isThread() ||
      along[0].extent % run != 0 || along[0].extent == run)
    return;

  // Shifted stores write fewer parts of sectors than short stretches do.
  if (llvm::any_of(accesses, [&](const Workload::Access &access) {
        return access.writes && !access.isAtomic &&
               along[1].extent * run * access.elementBytes < kLineBytes;
      }))
    return;

  SmallVector<Digit> digits(cohort.layout->getDigits());
  Digit *held = llvm::find(digits, along[0]);
  held->extent = run;
  digits.insert(held + 2, {axis, Digit::Register, along[0].extent / run,
                           along[0].stride * run});
  tryDigits(cohort, digits);
}

void tile::giveWarpsStretches(Cohort &cohort, BlockShape block) {
  const auto *atomic = llvm::find_if(
      cohort.workload.accesses, [&](const Workload::Access &access) {
        return access.isAtomic && access.axis &&
               access.promisedRun < kWidestAccess &&
               access.elementBytes * block.warpSize == kLineBytes;
      });
  if (atomic == cohort.workload.accesses.end())
    return;
  ArrayRef<Digit> along = cohort.layout->getDigits(*atomic->axis);
  if (along.size() != 2 || !along[0].isThread() || along[1].isThread() ||
      along[0].stride != 1 || along[0].extent == block.warpSize ||
      along[0].extent % block.warpSize != 0)
    return;

  SmallVector<Digit> digits(cohort.layout->getDigits());
  Digit *lanes = llvm::find(digits, along[0]);
  lanes->extent = block.warpSize;
  digits.insert(lanes + 2, {*atomic->axis, Digit::Thread,
                            along[0].extent / block.warpSize, block.warpSize});
  tryDigits(cohort, digits);
}
