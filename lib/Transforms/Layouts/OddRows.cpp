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
  Promises promises = Promises::of(op.getBase());
  for (auto [dimension, range] : llvm::enumerate(promises.strides))
    if (auto other = static_cast<int64_t>(dimension);
        shape.dense && other != shape.dense &&
        (shape.spans(other) ||
         (isAtomic && !matchPattern(op.getIndices()[other], m_Constant()))))
      run = std::gcd(run, range.getLowest() == range.getHighest()
                              ? range.getLowest()
                              : range.getMultiple());
  // An array that is promised less than full alignment most likely has no more.
  if (!isAtomic && shape.dense > 0 && shape.spans(*shape.dense - 1) &&
      promises.align > 1 && promises.align < kWidestAccess)
    run = std::gcd(run,
                   std::max<int64_t>(1, promises.align / shape.elementBytes));
  return run;
}

bool tile::startsAtFixedColumn(const AccessShape &shape) {
  AccessOpInterface op = shape.op;
  return shape.dense &&
         (op.getIndices().empty() ||
          matchPattern(op.getIndices()[*shape.dense], m_Constant()));
}

bool tile::mayHaveOddRows(const AccessShape &shape) {
  AccessOpInterface op = shape.op;
  if (!shape.dense || op.getAlign() || startsAtFixedColumn(shape))
    return false;
  return llvm::any_of(llvm::enumerate(shape.strides), [&](auto stride) {
    auto other = static_cast<int64_t>(stride.index());
    return other != shape.dense && shape.spans(other) &&
           ShapedType::isDynamic(stride.value());
  });
}

bool tile::hedgesAgainstOddRows(ArrayRef<Operation *> ops) {
  auto foldsAcrossRows = [](Operation *op) {
    return isa<ReduceOp, ArgReduceOp, ScanOp>(op) &&
           op->getAttrOfType<IntegerAttr>("axis").getInt() <
               cast<ShapedType>(op->getOperand(0).getType()).getRank() - 1;
  };
  return llvm::any_of(ops, foldsAcrossRows) &&
         llvm::none_of(ops, llvm::IsaPred<MatmulOp>);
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
static bool carryToPeers(Cohort &cohort, const Layout &layout, BlockShape block,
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
    if (!link.isPrimary && plan.contains(link.peer))
      return true;
    std::optional<Layout> carried = link.carry(layout, block);
    return carried && carryToPeers(*link.peer, *carried, block, plan);
  });
}

/// Gives `cohort` the layout of `digits`, if its peers can follow.
static void tryDigits(Cohort &cohort, ArrayRef<Digit> digits,
                      BlockShape block) {
  DenseMap<Cohort *, Layout> plan;
  auto staysDerived = [&](const auto &entry) {
    const auto &[planned, layout] = entry;
    return layout.isRenumberingOf(*planned->layout) ||
           llvm::all_of(planned->sources,
                        [&](Cohort *source) { return plan.contains(source); });
  };
  if (carryToPeers(cohort, Layout(cohort.layout->getRank(), digits), block,
                   plan) &&
      llvm::all_of(plan, staysDerived))
    for (auto &[planned, layout] : plan)
      planned->layout = layout;
}

void tile::fitRunsToRows(Cohort &cohort, BlockShape block) {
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
  tryDigits(cohort, digits, block);
}

/// Moves the warps of `axis` above its last register digit, if they are just
/// below it.
static void putWarpsLast(Cohort &cohort, unsigned axis, BlockShape block) {
  ArrayRef<Digit> along = cohort.layout->getDigits(axis);
  if (along.size() != 2 || !along[0].isThread() || along[1].isThread() ||
      block.warpSize % along[0].stride != 0)
    return;
  int64_t lanes = block.warpSize / along[0].stride;
  if (along[0].extent == lanes || along[0].extent % lanes != 0)
    return;
  SmallVector<Digit> digits(cohort.layout->getDigits());
  Digit *threads = llvm::find(digits, along[0]);
  threads->extent = lanes;
  digits.insert(threads + 2,
                {axis, Digit::Thread, along[0].extent / lanes, block.warpSize});
  tryDigits(cohort, digits, block);
}

static bool isAtomicOffLines(const Workload::Access &access, BlockShape block) {
  return access.isAtomic && access.promisedRun < kWidestAccess &&
         access.elementBytes * block.warpSize == kLineBytes;
}

/// Whether rows may start inside a sector. Elements of under 4 bytes are left
/// out, since they lose more to a stretch's padding tests than they gain.
static bool isStoreOffSectors(const Workload::Access &access,
                              RankedTensorType tile) {
  int64_t bytes = access.elementBytes;
  return access.writes && !access.isAtomic && !access.picksRows && bytes >= 4 &&
         (tile.getDimSize(*access.axis) * bytes % kSectorBytes != 0 ||
          access.promisedRun * bytes < kWidestAccess);
}

void tile::giveWarpsStretches(Cohort &cohort, BlockShape block) {
  for (const Workload::Access &access : cohort.workload.accesses) {
    if (access.axis && isAtomicOffLines(access, block))
      return putWarpsLast(cohort, *access.axis, block);
    if (access.axis && isStoreOffSectors(access, cohort.workload.tile))
      for (unsigned axis : llvm::seq(*access.axis + 1))
        putWarpsLast(cohort, axis, block);
  }
}
