//===- Accumulation.cpp - Loops that only sum what they load --------------===//
//
// ptxas saves registers until one more block fits a multiprocessor. Where a
// loop's sums already take most of them, it then awaits each load before it
// issues the next: a column sum ran 2.5 times slower for 17 registers fewer.
// Kernels that compute more would spend the freedom on their arithmetic, and
// lose up to a third.
//
//===----------------------------------------------------------------------===//

#include "Support/PassDialects.h"
#include "Traffic/Traffic.h"
#include "tile/Analysis/MemoryEffects.h"
#include "tile/IR/Walks.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

constexpr unsigned kFewestSums = 8;
/// A larger block that took more registers would have a multiprocessor to
/// itself.
constexpr int64_t kMostThreads = 256;

static bool onlyAccumulates(scf::ForOp loop) {
  return loop.getNumResults() >= kFewestSums &&
         allOpsOf(loop, [](Operation *op) {
           return declaresOnlyReads(op) && !isa<arith::CmpFOp>(op) &&
                  (!isa<math::MathDialect>(op->getDialect()) ||
                   isa<math::AbsFOp, math::AbsIOp, math::FmaOp>(op));
         });
}

bool tile::needsRegistersForSums(gpu::GPUFuncOp kernel) {
  if (getKnownThreadCount(kernel).value_or(1) > kMostThreads)
    return false;
  return llvm::any_of(listGlobalAccesses(kernel), [](MultiAccessOp access) {
    auto loop = access->getParentOfType<scf::ForOp>();
    return loop && access.getNumRuns() > 1 && onlyAccumulates(loop);
  });
}
