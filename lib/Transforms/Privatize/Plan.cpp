//===- Plan.cpp - The means that a privatize region uses ------------------===//

#include "Privatize/Plan.h"

#include "Support/AccessShape.h"
#include "Support/Addressing.h"
#include "Support/WorkgroupMemory.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Utils/Threads.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::tile;

/// Without a budget, a cache leaves room for a full multiprocessor of blocks.
constexpr int64_t kCacheBytesPerThread = 96;
constexpr int64_t kLeastCacheBytes = 12 << 10, kMostCacheBytes = 40 << 10;
/// A line's owner, and the last key that asked for it.
constexpr int64_t kTagBytes = 8;
constexpr int64_t kLongestLine = 128;
constexpr int64_t kFewestLines = 8;
constexpr int64_t kBanks = 32;
/// A thread holds this many keys from one wide load.
constexpr size_t kLongestBatch = 4;

/// Whether the last index comes from the thread's id and not from data, so that
/// a warp updates a row.
static bool followsThreads(AtomicRMWOp update) {
  llvm::SetVector<Value> sources;
  if (!update.getIndices().empty())
    sources.insert(update.getIndices().back());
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

/// An index as a value and a constant that is added to it.
static std::pair<Value, int64_t> splitConstant(Value index) {
  auto sum = index.getDefiningOp<arith::AddIOp>();
  std::optional<int64_t> constant =
      sum ? getConstantIntValue(sum.getRhs()) : std::nullopt;
  if (!constant || *constant < 0 || *constant > kKeyLimit)
    return {index, 0};
  auto [value, rest] = splitConstant(sum.getLhs());
  return {value, rest + *constant};
}

std::optional<int64_t> tile::getDistance(AtomicRMWOp first, AtomicRMWOp next) {
  if (first == next)
    return 0;
  OperandRange from = first.getIndices(), to = next.getIndices();
  if (first.getBase() != next.getBase() || from.empty() ||
      !llvm::equal(from.drop_back(), to.drop_back()))
    return std::nullopt;
  auto [fromValue, fromConstant] = splitConstant(from.back());
  auto [toValue, toConstant] = splitConstant(to.back());
  if (fromValue != toValue || toConstant < fromConstant)
    return std::nullopt;
  return toConstant - fromConstant;
}

static bool fitLongestLine(AtomicRMWOp first, AtomicRMWOp next) {
  return getDistance(first, next).value_or(kLongestLine) < kLongestLine;
}

static Type getStoredType(Emitter &b, Kind kind, Type term) {
  if (isa<FloatType>(term) && !isExtremum(kind))
    return term;
  return b.getIntegerType(std::max(32U, b.widthOf(term)));
}

Plan::Plan(PrivatizeOp op, ArrayRef<AtomicRMWOp> updates, int64_t available)
    : span(getSpan(op.getMemref().getType(), kKeyLimit)) {
  Emitter b(op);
  AtomicRMWOp first = updates.front();
  MemRefType memref = op.getMemref().getType();
  how = {first.getKind() == Kind::Sub ? Kind::Add : first.getKind(),
         first.getNan()};
  termType = getAccumulatorType(how.kind, memref.getElementType());
  storedType = getStoredType(b, how.kind, termType);
  int64_t storedBytes = b.bytesOf(storedType);

  for (AtomicRMWOp update : updates)
    runLength = std::max(runLength, getLength(update.getType()));
  runLength =
      std::min<int64_t>(llvm::PowerOf2Ceil(runLength),
                        kWidestAccess / b.bytesOf(memref.getElementType()));
  bool updatesRows = llvm::all_of(updates, followsThreads);
  mergesRuns = !updatesRows && llvm::any_of(updates, [](AtomicRMWOp update) {
    return !isa<VectorType>(update.getType());
  });
  if (getProvedSpace(op.getMemref()) == Space::Workgroup)
    return;

  available = std::min<int64_t>(available, op.getBudget().value_or(available));
  lineLength = runLength == 1 ? 1 : kBanks * runLength;
  auto round = [](int64_t size) -> int64_t {
    return llvm::alignTo(size, kScratchAlignment);
  };
  if (span) {
    lineLength = std::min<int64_t>(
        lineLength, llvm::PowerOf2Ceil(std::max(*span, runLength)));
    lines = llvm::divideCeilSigned(*span, lineLength);
    if (int64_t needed = round(lines * lineLength * storedBytes);
        needed <= available) {
      storage = Storage::Copy;
      bytes = needed;
      // One instruction takes a warp's equal keys as fast as merging them
      // would.
      mergesRuns &= !storedType.isInteger(32) || how.kind == Kind::Mul;
      return;
    }
  }

  if (!op.getBudget())
    available = std::min(
        available,
        std::clamp(kCacheBytesPerThread * getKnownThreadCount(op).value_or(256),
                   kLeastCacheBytes, kMostCacheBytes));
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

ArrayRef<AtomicRMWOp> Plan::takeBatch(ArrayRef<AtomicRMWOp> updates) const {
  AtomicRMWOp first = updates.front();
  return updates.take_front(kLongestBatch).take_while([&](AtomicRMWOp next) {
    if (next == first)
      return true;
    return !isa<VectorType>(first.getType()) &&
           !isa<VectorType>(next.getType()) &&
           next->getBlock() == first->getBlock() &&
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
