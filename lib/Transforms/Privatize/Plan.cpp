//===- Plan.cpp - The means that a privatize region uses ------------------===//

#include "Privatize/Plan.h"

#include "Support/AccessShape.h"
#include "Support/Addressing.h"
#include "Support/WorkgroupMemory.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Utils/Threads.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

/// Without a budget, a cache leaves room for a full multiprocessor of blocks.
constexpr int64_t kCacheBytesPerThread = 96;
constexpr int64_t kLeastCacheBytes = 12 << 10, kMostCacheBytes = 40 << 10;
/// Room for 4,096 bins, at any block size.
constexpr int64_t kLeastCopyBytes = 16 << 10;
/// A line's owner, and the last key that asked for it.
constexpr int64_t kTagBytes = 8;
constexpr int64_t kLongestLine = 128;
constexpr int64_t kFewestLines = 8;
constexpr int64_t kBanks = 32;
/// A thread holds this many keys from one wide load.
constexpr size_t kLongestBatch = 4;

static int64_t getRunLength(Update update) {
  return getLength(AccessInfo(update.op).type);
}

/// Whether `index` comes from the thread's id and not from data.
static bool followsThreads(Value index) {
  llvm::SetVector<Value> sources;
  sources.insert(index);
  bool isFromThread = false;
  for (size_t i = 0; i < sources.size(); ++i) {
    Operation *op = sources[i].getDefiningOp();
    if (!op)
      continue;
    if (!isMemoryEffectFree(op))
      return false;
    isFromThread |= isa<gpu::ThreadIdOp, gpu::LaneIdOp, gpu::GlobalIdOp>(op);
    sources.insert_range(op->getOperands());
  }
  return isFromThread;
}

/// Whether the lanes of a warp update one row, and not keys of their own.
static bool updatesRow(Update update) {
  auto multi = dyn_cast<MultiAccessOp>(update.op);
  if (!multi) {
    OperandRange indices = cast<AtomicRMWOp>(update.op).getIndices();
    return !indices.empty() && followsThreads(indices.back());
  }
  if (multi.getWindow().empty())
    return false;
  return followsThreads(ShapedType::isDynamic(multi.getWindow().back())
                            ? multi.getRunPicks(update.run).back()
                            : multi.getStarts().back());
}

std::optional<int64_t> tile::getDistance(Update first, Update next) {
  if (first.op != next.op)
    return std::nullopt;
  if (first.run == next.run)
    return 0;
  auto multi = cast<MultiAccessOp>(first.op);
  size_t rank = multi.getWindow().size();
  auto step = [&](size_t dimension) {
    return multi.getOffset(next.run, dimension) -
           multi.getOffset(first.run, dimension);
  };
  if (rank == 0 || step(rank - 1) < 0 ||
      llvm::any_of(llvm::seq(rank - 1), step) ||
      !llvm::equal(multi.getRunPicks(first.run), multi.getRunPicks(next.run)))
    return std::nullopt;
  return step(rank - 1);
}

static bool fitLongestLine(Update first, Update next) {
  return getDistance(first, next).value_or(kLongestLine) < kLongestLine;
}

static Type getStoredType(Emitter &b, Kind kind, Type term) {
  if (isa<FloatType>(term) && !isExtremum(kind))
    return term;
  return b.getIntegerType(std::max(32U, b.widthOf(term)));
}

/// What the type's static extents and strides alone add up to.
static int64_t getLeastSpan(MemRefType type) {
  uint64_t span = 1;
  for (auto [extent, stride] :
       llvm::zip_equal(type.getShape(), type.getStridesAndOffset().first))
    if (extent > 0)
      span = llvm::SaturatingMultiplyAdd<uint64_t>(
          extent - 1, ShapedType::isDynamic(stride) ? 1 : stride, span);
  return std::min<uint64_t>(span, kKeyLimit);
}

static int64_t getDefaultBytes(PrivatizeOp op, int64_t least) {
  return std::clamp(kCacheBytesPerThread *
                        getKnownThreadCount(op).value_or(256),
                    least, kMostCacheBytes);
}

bool Plan::tryCopy(int64_t available) {
  lineLength =
      std::min<int64_t>(runLength == 1 ? 1 : kBanks * runLength,
                        llvm::PowerOf2Ceil(std::max(*span, runLength)));
  lines = llvm::divideCeilSigned(*span, lineLength);
  int64_t needed =
      llvm::alignTo(lines * lineLength * storedType.getIntOrFloatBitWidth() / 8,
                    kScratchAlignment);
  if (needed > available)
    return false;
  storage = Storage::Copy;
  bytes = needed;
  // One instruction takes a warp's equal keys as fast as merging them would.
  mergesRuns &= !storedType.isInteger(32) || how.kind == Kind::Mul;
  return true;
}

Plan::Plan(PrivatizeOp op, ArrayRef<Update> updates, int64_t available)
    : span(getSpan(op.getMemref().getType(), kKeyLimit)) {
  Emitter b(op);
  AccessInfo first(updates.front().op);
  MemRefType memref = op.getMemref().getType();
  how = {first.kind == Kind::Sub ? Kind::Add : first.kind, first.nan};
  termType = getAccumulatorType(how.kind, memref.getElementType());
  storedType = getStoredType(b, how.kind, termType);
  int64_t storedBytes = b.bytesOf(storedType);

  for (Update update : updates)
    runLength = std::max(runLength, getRunLength(update));
  runLength =
      std::min<int64_t>(llvm::PowerOf2Ceil(runLength),
                        kWidestAccess / b.bytesOf(memref.getElementType()));
  updatesRows = llvm::all_of(updates, updatesRow);
  mergesRuns = !updatesRows && llvm::any_of(updates, [](Update update) {
    return getRunLength(update) == 1;
  });
  if (getProvedSpace(op.getMemref()) == Space::Workgroup)
    return;

  available = std::min<int64_t>(available, op.getBudget().value_or(available));
  if (span && tryCopy(available))
    return;

  if (!op.getBudget())
    available = std::min(available, getDefaultBytes(op, kLeastCacheBytes));
  lineLength = runLength;
  if (updatesRows) {
    int64_t row = memref.getShape().back();
    lineLength = std::min(kBanks * runLength, kLongestLine);
    if (row > 0 && row % kLongestLine == 0 && updates.size() > 1 &&
        fitLongestLine(updates[0], updates[1]))
      lineLength = kLongestLine;
    else if (row > 0)
      lineLength =
          std::clamp<int64_t>(llvm::PowerOf2Ceil(row), runLength, lineLength);
  }
  auto lineBytes = [&] { return kTagBytes + lineLength * storedBytes; };
  while (lineLength > runLength && kFewestLines * lineBytes() > available)
    lineLength /= 2;
  lines =
      llvm::bit_floor<uint64_t>(std::max<int64_t>(available, 0) / lineBytes());
  if (lines >= kFewestLines) {
    storage = Storage::Cache;
    bytes = lines * lineBytes();
  }
}

std::optional<Plan> Plan::getCopyIfSmall(PrivatizeOp op,
                                         int64_t available) const {
  // A cache of rows holds a small destination whole, at one look-up a row.
  if (storage != Storage::Cache || span || updatesRows)
    return std::nullopt;
  available = std::min<int64_t>(
      available, op.getBudget().value_or(getDefaultBytes(op, kLeastCopyBytes)));
  int64_t count = llvm::alignDown(
      available / (storedType.getIntOrFloatBitWidth() / 8), kBanks * runLength);
  Plan copy = *this;
  copy.span = count;
  if (count == 0 || getLeastSpan(op.getMemref().getType()) > count ||
      !copy.tryCopy(available))
    return std::nullopt;
  return copy;
}

ArrayRef<Update> Plan::takeBatch(ArrayRef<Update> updates) const {
  const Update &first = updates.front();
  return updates.take_front(kLongestBatch).take_while([&](const Update &next) {
    if (&next == &first)
      return true;
    return getRunLength(first) == 1 && getRunLength(next) == 1 &&
           next.op->getBlock() == first.op->getBlock() &&
           (mergesRuns ||
            (storage == Storage::Cache && lineLength == kLongestLine &&
             fitLongestLine(first, next)));
  });
}

std::string Plan::describe() const {
  SmallVector<std::string> means;
  if (storage == Storage::Copy)
    means.push_back(llvm::formatv("a private copy of {0} elements in {1} bytes",
                                  *span, bytes));
  else if (storage == Storage::Cache && lineLength == 1)
    means.push_back(
        llvm::formatv("a cache of {0} hot keys in {1} bytes", lines, bytes));
  else if (storage == Storage::Cache)
    means.push_back(
        llvm::formatv("a cache of {0} hot rows of {1} elements in {2} bytes",
                      lines, lineLength, bytes));
  if (mergesRuns)
    means.push_back("merging runs of equal keys");
  return means.empty() ? "plain atomics, since no storage fits or helps"
                       : llvm::join(means, ", and ");
}
