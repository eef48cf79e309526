//===- Streams.cpp - Accesses that the caches need not keep ---------------===//

#include "Support/AccessRuns.h"
#include "Traffic/Traffic.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/Analysis/Integers.h"
#include "tile/Target/AtomicStrategy.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// No chip's L2 holds an array of this size for the next kernel.
constexpr double kFewestStreamedBytes = 128 << 20;
/// A kernel reads mostly if it writes no more than this part of what it reads.
/// Row sums gain up to 7% by nontemporal loads, and a softmax loses 4%.
constexpr double kMostWrittenPart = 0.25;
/// A stream pushes a destination of this size out of the L2 between its
/// atomics. With nontemporal loads, a scatter into 33 MB is a fifth faster.
constexpr double kFewestEvictedBytes = 8 << 20;

/// A lower bound on the size of the array that `access` is in.
static double countArrayBytes(MultiAccessOp access) {
  auto type = dyn_cast<MemRefType>(access.getBase().getType());
  if (!type)
    return 0;
  Emitter b(access);
  IntegerAnalysis integers(b);
  double bytes = b.bytesOf(type.getElementType());
  for (int64_t dimension : llvm::seq(type.getRank()))
    bytes *= std::max<int64_t>(
        0, integers.ofSize(access.getBase(), dimension).getLowest());
  return bytes;
}

/// The narrower paths touch each line several times, and so need L1.
static bool isAlwaysWide(MultiAccessOp access) {
  Emitter b(access);
  return b.bytesOf(access.getRunType()) == kWidestAccess &&
         isTrue(AccessRuns(b, access).areRunsWhole(
             getLength(access.getRunType())));
}

static bool isInHugeArray(MultiAccessOp access) {
  return countTileBytes(access) &&
         countArrayBytes(access) >= kFewestStreamedBytes;
}

static bool isStream(MultiAccessOp access) {
  return isInHugeArray(access) && isAlwaysWide(access);
}

/// Whether a warp reads each sector of a large array with one instruction, but
/// for those at the ends of its lanes.
static bool isCoalescedStream(MultiAccessOp load) {
  if (getLength(load.getRunType()) > 1)
    return isStream(load);
  return isInHugeArray(load) && !hasAdjacentRuns(load);
}

static bool scattersWidely(MultiAccessOp write) {
  return write.getAccess() == AccessKind::AtomicRMW && !countTileBytes(write) &&
         countArrayBytes(write) >= kFewestEvictedBytes;
}

/// Whether the blocks together load little more than the array.
static bool readsOnce(MultiAccessOp load) {
  constexpr double kMostOverlap = 1.25;
  std::optional<int64_t> blocks = getKnownBlockCount(load);
  return blocks && !isInLoop(load) &&
         static_cast<double>(*blocks) * *countTileBytes(load) <=
             kMostOverlap * countArrayBytes(load);
}

void tile::markStreams(gpu::GPUFuncOp kernel) {
  SmallVector<MultiAccessOp> loads, writes;
  double written = 0;
  for (MultiAccessOp access : listGlobalAccesses(kernel)) {
    bool isLoad = access.getAccess() == AccessKind::Load;
    (isLoad ? loads : writes).push_back(access);
    if (!isLoad)
      written += countTileBytes(access).value_or(INT32_MAX);
  }
  llvm::SmallMapVector<Value, SmallVector<MultiAccessOp>, 4> loadsOfArray;
  for (MultiAccessOp load : loads)
    loadsOfArray[load.getBase()].push_back(load);

  bool scatters = llvm::any_of(writes, scattersWidely);
  for (auto &passes : llvm::make_second_range(loadsOfArray)) {
    MultiAccessOp last = passes.back();
    if (scatters && passes.size() == 1 && isCoalescedStream(last))
      last.setNontemporal(true);
    if (!isInHugeArray(last))
      continue;
    if (passes.size() == 1 && isAlwaysWide(last) && readsOnce(last) &&
        written <= kMostWrittenPart * *countTileBytes(last))
      last.setNontemporal(true);

    // The second walk along a row, and what it stores, leave L2 to the rows
    // that wait for theirs. A softmax of long rows gains 5 to 7%, which
    // outweighs what the narrower paths lose in L1.
    auto loop = last->getParentOfType<LoopLikeOpInterface>();
    if (!loop || isInLoop(loop) || loop->isAncestor(passes.front()) ||
        !isInLoop(passes.front()))
      continue;
    last.setNontemporal(true);
    for (MultiAccessOp write : writes)
      if (write.getAccess() == AccessKind::Store && loop->isAncestor(write) &&
          isInHugeArray(write))
        write.setNontemporal(true);
  }
}
