//===- Bursts.cpp - Issuing a tile's accesses together --------------------===//

#include "Legalize/Bursts.h"

#include "Legalize/Misaligned.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Target/AtomicStrategy.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// ptxas keeps fewer together by itself.
constexpr size_t kFewestLoads = 8, kFewestStores = 3;
/// A burst holds all of its values at once. It may take this many of a thread's
/// registers, and half of them, so that nothing spills.
constexpr int64_t kMostRegisters = 64;

/// Wide stores along one row fill their sectors, at any alignment.
static bool maySplitSectors(Emitter &b, MultiAccessOp store) {
  return b.bytesOf(store.getRunType()) < kWidestAccess ||
         llvm::count_if(
             store.getWindow(), [](int64_t extent) { return extent != 1; }) > 1;
}

bool tile::isBestInOneBurst(Emitter &b, MultiAccessOp access,
                            const Chip &chip) {
  // In a loop, the barrier would keep unrolled iterations from overlapping.
  if (chip.vendor != Vendor::NVIDIA || isInLoop(access) ||
      getProvedSpace(access.getBase()) != Space::Global)
    return false;
  Type run = access.getRunType();
  auto registers = static_cast<int64_t>(
      access.getNumRuns() * llvm::divideCeil(b.bytesOf(run), kBytesInWord));
  int64_t threads = getKnownThreadCount(access).value_or(kMaxBlockThreads);
  if (registers > kMostRegisters || 2 * registers * threads > kHopperRegisters)
    return false;
  if (access.getAccess() == AccessKind::Store)
    return access.getNumRuns() >= kFewestStores && maySplitSectors(b, access);
  // Loads of narrower elements lost as often as they gained.
  return access.getAccess() == AccessKind::Load &&
         access.getNumRuns() >= kFewestLoads &&
         b.bytesOf(getElementTypeOrSelf(run)) >= kBytesInWord;
}
