//===- Streams.cpp - The loads that stream through a region ---------------===//

#include "Privatize/Streams.h"

#include "Support/AccessRuns.h"
#include "mlir/Analysis/SliceAnalysis.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// Whether each thread reads elements of its own, and others in the next turn.
static bool isStreaming(MultiAccessOp load, scf::ForOp loop) {
  ArrayRef<int64_t> window = load.getWindow();
  if (ShapedType::isDynamicShape(window) || hasAdjacentRuns(load) ||
      ShapedType::getNumElements(window) <
          getKnownThreadCount(load).value_or(kMaxBlockThreads))
    return false;
  llvm::SetVector<Operation *> advancing;
  getForwardSlice(loop.getInductionVar(), &advancing, {isPure});
  return llvm::any_of(load.getIndices(), [&](Value origin) {
    return origin == loop.getInductionVar() ||
           advancing.contains(origin.getDefiningOp());
  });
}

void tile::markStreamingLoads(PrivatizeOp op, const Chip &chip) {
  // Tables take most of the memory that the L1 shares with them. On an H200,
  // scatters of f32 rows took 12 to 31% longer with loads that allocate there.
  if (chip.family != Hopper)
    return;
  op.walk([&](MultiAccessOp access) {
    auto loop = access->getParentOfType<scf::ForOp>();
    if (access.getAccess() == AccessKind::Load && loop &&
        op->isAncestor(loop) &&
        getProvedSpace(access.getBase()) == Space::Global &&
        isStreaming(access, loop))
      access.setNontemporal(true);
  });
}
