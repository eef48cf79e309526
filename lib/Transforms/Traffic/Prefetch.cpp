//===- Prefetch.cpp - Fetching a later tile into the L2 -------------------===//
//
// A block that reduces a long tile has no load in flight for much of its life,
// and leaves room for few other blocks.
//
// If it holds a whole row, it fetches a later block's. A softmax gains 3% at
// 8 KiB a row, and 7% at 64 KiB. Kernels that only read, and those with scalar
// accesses, lose. If it walks along the row, it fetches its own next tile, and
// a softmax gains up to a tenth.
//
//===----------------------------------------------------------------------===//

#include "Support/Addressing.h"
#include "Support/PassDialects.h"
#include "Traffic/Traffic.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/IR/Walks.h"
#include "tile/Target/AtomicStrategy.h"
#include "tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t kShortestPrefetchedRow = 8 << 10;
/// About what memory delivers within its latency.
constexpr int64_t kLeadBytes = 2 << 20;
/// A grid that is shorter than this many leads has no steady state.
constexpr int64_t kFewestLeads = 8;
/// Enough smaller blocks share a multiprocessor to keep memory busy.
constexpr int64_t kFewestWalkingThreads = 512;

/// The bytes of the one long row that `access` takes in wide runs, or 0.
static int64_t countRowBytes(MultiAccessOp access, AccessKind kind) {
  if (access.getAccess() != kind || !access.getAlong() ||
      Emitter(access).bytesOf(access.getRunType()) != kWidestAccess ||
      !countTileBytes(access) ||
      ShapedType::getNumElements(access.getWindow()) !=
          access.getWindow()[*access.getAlong()])
    return 0;
  return *countTileBytes(access);
}

static bool isBlockIdX(Operation *op) {
  auto id = dyn_cast<gpu::BlockIdOp>(op);
  return id && id.getDimension() == gpu::Dimension::x;
}

/// The arithmetic that gives the origin of `load` from the kernel's arguments
/// and `variable`, if its memref is an argument too.
static std::optional<SmallVector<Operation *>>
sliceOrigin(gpu::GPUFuncOp kernel, MultiAccessOp load, Value variable = {}) {
  auto isGiven = [&](Value value) {
    return value == variable ||
           llvm::is_contained(kernel.getArguments(), value);
  };
  if (!isGiven(load.getBase()) || !isa<MemRefType>(load.getBase().getType()))
    return std::nullopt;
  return sliceArithmetic(load.getIndices(), isGiven);
}

/// Prefetches what `load` would read with the values of `changes`, for which
/// `slice` is copied.
static void emitPrefetch(Emitter &b, MultiAccessOp load,
                         ArrayRef<Operation *> slice, IRMapping &changes) {
  for (Operation *op : slice)
    if (!changes.contains(op->getResult(0)))
      b.clone(*op, changes);
  Values origin = llvm::map_to_vector(load.getIndices(), [&](Value index) {
    return changes.lookupOrDefault(index);
  });

  int64_t along = *load.getAlong();
  Type element = getElementTypeOrSelf(load.getRunType());
  int64_t inLine = kLineBytes / b.bytesOf(element);
  int64_t threads = *getKnownThreadCount(load);
  Value start = b.mul(emitThreadRank(b, load), inLine);
  for (int64_t first = 0; first < load.getWindow()[along];
       first += threads * inLine) {
    Value column = b.add(start, first);
    Values indices = origin;
    indices[along] = b.add(indices[along], b.zext(column, b.getIndexType()));
    Value wanted = b.lt(column, load.getWindow()[along]);
    for (auto [dimension, index] : llvm::enumerate(indices))
      wanted =
          b.both(wanted, b.lt(index, emitExtent(b, load.getBase(), dimension)));
    b.ifThen(wanted, [&] {
      constexpr unsigned kSecondLevel = 2;
      memref::PrefetchOp::create(b, load.getBase(), indices, /*isWrite=*/false,
                                 kSecondLevel, /*isDataCache=*/true);
    });
  }
}

static void prefetchRow(gpu::GPUFuncOp kernel, MultiAccessOp load,
                        int64_t lead) {
  auto slice = sliceOrigin(kernel, load);
  if (!slice || llvm::none_of(*slice, isBlockIdX))
    return;
  Emitter b(load);
  // Past the grid's end, the origin's arithmetic could be undefined.
  Value later = b.min(b.add(gpu::BlockIdOp::create(b, gpu::Dimension::x), lead),
                      b.sub(gpu::GridDimOp::create(b, gpu::Dimension::x), 1));
  IRMapping changes;
  for (Operation *id : llvm::make_filter_range(*slice, isBlockIdX))
    changes.map(id->getResult(0), later);
  emitPrefetch(b, load, *slice, changes);
}

static void prefetchNextTile(gpu::GPUFuncOp kernel, MultiAccessOp load,
                             scf::ForOp loop) {
  auto slice = sliceOrigin(kernel, load, loop.getInductionVar());
  if (!slice)
    return;
  Emitter b(load->getNextNode());
  Value next = b.add(loop.getInductionVar(), loop.getStep());
  IRMapping changes;
  changes.map(loop.getInductionVar(), next);
  b.ifThen(b.compare(arith::CmpIPredicate::slt, next, loop.getUpperBound()),
           [&] { emitPrefetch(b, load, *slice, changes); });
}

static bool reduces(Operation *op) {
  return anyOpOf(op, llvm::IsaPred<GroupReduceOp, GroupScanOp>);
}

static bool prefetches(Operation *op) {
  return anyOpOf(op, llvm::IsaPred<memref::PrefetchOp>);
}

void tile::prefetchNextTiles(gpu::GPUFuncOp kernel) {
  if (getKnownThreadCount(kernel).value_or(0) < kFewestWalkingThreads)
    return;
  for (MultiAccessOp load : listGlobalAccesses(kernel)) {
    auto loop = dyn_cast<scf::ForOp>(load->getParentOp());
    if (loop && loop->getParentOp() == kernel && !loop.getUnsignedCmp() &&
        countRowBytes(load, AccessKind::Load) >= kShortestPrefetchedRow &&
        load.getMasks().empty() && reduces(loop) && !prefetches(loop))
      prefetchNextTile(kernel, load, loop);
  }
}

void tile::prefetchLaterRows(gpu::GPUFuncOp kernel) {
  ArrayRef<int32_t> grid = getKnownGridSize(kernel);
  if (!reduces(kernel) || prefetches(kernel) || grid.empty() ||
      !getKnownThreadCount(kernel))
    return;
  SmallVector<MultiAccessOp> accesses = listGlobalAccesses(kernel);
  int64_t stored = 0;
  for (MultiAccessOp access : accesses)
    if (!isInLoop(access))
      stored = std::max(stored, countRowBytes(access, AccessKind::Store));
  if (stored < kShortestPrefetchedRow)
    return;
  int64_t lead = llvm::divideCeilSigned(kLeadBytes, stored);
  if (grid.front() < kFewestLeads * lead)
    return;
  for (MultiAccessOp access : accesses)
    if (countRowBytes(access, AccessKind::Load) >= kShortestPrefetchedRow &&
        access->getParentOp() == kernel && access.getMasks().empty())
      prefetchRow(kernel, access, lead);
}
