//===- PlanTraffic.cpp - The pass, and what its rules share ---------------===//

#include "Support/PassDialects.h"
#include "Traffic/Traffic.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "tile/Analysis/MemoryEffects.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Target/ModuleTargets.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Emitter.h"
#include "tile/Utils/Kernels.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEPLANTRAFFIC
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

SmallVector<MultiAccessOp> tile::listGlobalAccesses(gpu::GPUFuncOp kernel) {
  SmallVector<MultiAccessOp> accesses;
  kernel.walk([&](MultiAccessOp access) {
    if (getProvedSpace(access.getBase()) == Space::Global)
      accesses.push_back(access);
  });
  return accesses;
}

std::optional<int64_t> tile::countTileBytes(MultiAccessOp access) {
  if (ShapedType::isDynamicShape(access.getWindow()))
    return std::nullopt;
  return ShapedType::getNumElements(access.getWindow()) *
         Emitter(access).bytesOf(getElementTypeOrSelf(access.getRunType()));
}

std::optional<int64_t> tile::countLoadedBytes(Operation *op) {
  auto access = dyn_cast<MultiAccessOp>(op);
  if (access ? access.getAccess() != AccessKind::Load
             : !isa<memref::LoadOp>(op) ||
                   !op->getResult(0).getType().isIntOrIndexOrFloat())
    return std::nullopt;
  return op->getNumResults() * Emitter(op).bytesOf(op->getResult(0).getType());
}

// Group ops and shuffles declare a write only so that they stay in place.
bool tile::letsLoadsPass(Operation *op) {
  return declaresOnlyReads(op) ||
         isa<GroupReduceOp, GroupScanOp, ShuffleOp>(op);
}

std::optional<SmallVector<Operation *>>
tile::sliceArithmetic(ValueRange values, function_ref<bool(Value)> isGiven) {
  constexpr size_t kLongestSlice = 256;
  SetVector<Operation *> slice;
  for (Values pending = values; !pending.empty();) {
    Value value = pending.pop_back_val();
    if (isGiven(value))
      continue;
    Operation *op = value.getDefiningOp();
    if (!op || op->getNumRegions() != 0 || !isPure(op) ||
        slice.size() == kLongestSlice)
      return std::nullopt;
    if (slice.insert(op))
      llvm::append_range(pending, op->getOperands());
  }
  return topologicalSort(slice).takeVector();
}

/// Whether the grid is known to be so small that all of it runs at once even if
/// each thread takes 128 registers.
static bool hasRegistersToSpare(Operation *kernel) {
  // An H100 has 132 multiprocessors.
  constexpr int64_t kThreadsAtOnce = 132 * kHopperRegisters / 128;
  std::optional<int64_t> blocks = getKnownBlockCount(kernel),
                         threads = getKnownThreadCount(kernel);
  return blocks && threads && *threads > 0 &&
         *blocks <= kThreadsAtOnce / *threads;
}

namespace {
struct PlanTraffic : tile::impl::TilePlanTrafficBase<PlanTraffic> {
  using Base::Base;

  void runOnOperation() override {
    const Chip *target = resolveChip(getOperation(), chip);
    if (!target)
      return signalPassFailure();
    getOperation()->walk([&](gpu::GPUFuncOp kernel) {
      if (!isKernel(kernel))
        return;
      bool isSmall = hasRegistersToSpare(kernel);
      if (target->family == Hopper) {
        markStreams(kernel);
        prefetchLaterRows(kernel);
        if (!isSmall)
          prefetchNextTiles(kernel);
      }
      if (isSmall || needsRegistersForSums(kernel))
        kernel->setAttr(kPrefersRegistersAttr, UnitAttr::get(&getContext()));
      peelWalks(kernel);
      if (isSmall) {
        loadAhead(kernel);
        hoistLoads(kernel);
      }
    });
  }
};
} // namespace
