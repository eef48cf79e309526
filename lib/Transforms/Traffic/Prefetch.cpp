//===- Prefetch.cpp - Fetching a later block's row ------------------------===//
//
// A block that reduces its row before it writes any of it has no load in flight
// for much of its life, and the long rows that it holds leave room for few
// other blocks. A softmax gains 3% at 8 KiB a row, and 7% at 64 KiB. Kernels
// that only read, and those with scalar accesses, lose.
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
constexpr int64_t kPrefetchedLineBytes = 128;

/// The bytes of the one long row that `access` takes in wide runs, or 0.
static int64_t countRowBytes(MultiAccessOp access, AccessKind kind) {
  if (access.getAccess() != kind || !access.getAlong() || isInLoop(access) ||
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

static void prefetchRow(gpu::GPUFuncOp kernel, MultiAccessOp load,
                        int64_t lead) {
  auto isArgument = [&](Value value) {
    return llvm::is_contained(kernel.getArguments(), value);
  };
  auto slice = sliceArithmetic(load.getIndices(), isArgument);
  if (!slice || llvm::none_of(*slice, isBlockIdX) ||
      !isArgument(load.getBase()) || !isa<MemRefType>(load.getBase().getType()))
    return;
  Emitter b(load);
  // Past the grid's end, the origin's arithmetic could be undefined.
  Value later = b.min(b.add(gpu::BlockIdOp::create(b, gpu::Dimension::x), lead),
                      b.sub(gpu::GridDimOp::create(b, gpu::Dimension::x), 1));
  IRMapping mapping;
  for (Operation *op : *slice) {
    if (isBlockIdX(op))
      mapping.map(op->getResult(0), later);
    else
      b.clone(*op, mapping);
  }
  Values origin = llvm::map_to_vector(load.getIndices(), [&](Value index) {
    return mapping.lookupOrDefault(index);
  });

  int64_t along = *load.getAlong();
  Type element = getElementTypeOrSelf(load.getRunType());
  int64_t inLine = kPrefetchedLineBytes / b.bytesOf(element);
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

void tile::prefetchLaterRows(gpu::GPUFuncOp kernel) {
  bool reduces = anyOpOf(kernel, llvm::IsaPred<GroupReduceOp, GroupScanOp>);
  bool prefetches = anyOpOf(kernel, llvm::IsaPred<memref::PrefetchOp>);
  ArrayRef<int32_t> grid = getKnownGridSize(kernel);
  if (!reduces || prefetches || grid.empty() || !getKnownThreadCount(kernel))
    return;
  SmallVector<MultiAccessOp> accesses = listGlobalAccesses(kernel);
  int64_t stored = 0;
  for (MultiAccessOp access : accesses)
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
