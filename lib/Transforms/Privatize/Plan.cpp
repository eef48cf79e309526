//===- Plan.cpp - The means that a privatize region uses ------------------===//

#include "Privatize/Plan.h"

#include "Privatize/Workload.h"
#include "Support/AccessShape.h"
#include "Support/WorkgroupMemory.h"
#include "Workgroup/Inventory.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Analysis/Provenance.h"
#include "tile/IR/Walks.h"
#include "tile/Target/Atomics.h"
#include "tile/Target/ModuleTargets.h"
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
constexpr int64_t kUpdatesPerHotKey = 4;
constexpr int64_t kBanks = 32;
/// A thread holds this many keys from one wide load.
constexpr size_t kLongestBatch = 4;

// A large copy leaves room for few blocks. These are the updates that the loops
// of a multiprocessor's blocks must then have in flight, on an H200.

/// To be faster than atomics in the L2.
constexpr int64_t kUpdatesToBeatMemory = 1024;
/// To load keys at the speed of memory, given this many threads.
constexpr int64_t kUpdatesToStream = 8192, kThreadsToStream = 1024;

/// Clearing and flushing a table takes an H200 about 1.4 us. If a whole launch
/// has no more keys or rows than this, even Zipf's hottest costs little more.
constexpr int64_t kFewRequests = 1 << 15;
/// With more updates than this for each element, they contend in any case. A
/// row's elements go to the L2 together, and so may each have more.
constexpr int64_t kSparseKeys = 8, kSparseRows = 128;
/// A block can clear and scan this many elements in the time of one atomic.
constexpr int64_t kElementsPerAtomic = 8;

/// A copy of less than this part of the memref leaves too many misses to pay.
/// Even so they take long, and need half of `kUpdatesToStream` in flight.
constexpr int64_t kSmallestCopiedPart = 2;
/// On an H200, 2^26 f32 adds to 16 bins took 517 us with one copy, 84 with 32
/// and 68 with 128.
constexpr int64_t kMostReplicas = 128;
/// Updates that never retry gained only until the replicas had this many bins.
constexpr int64_t kReplicatedIfNative = 16;
/// A block must make this many updates to repay each element of a replica.
constexpr int64_t kUpdatesPerReplicated = 16;
/// So many lanes that add halves to one element take fewer wavefronts than the
/// eleven shuffles that would merge their terms.
constexpr int64_t kUnmergedHalves = 4;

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

/// What the memory of the module's smallest target lacks beside `chip`'s.
static int64_t countShortfall(Operation *op, const Chip &chip) {
  unsigned least = chip.totalWorkgroupBytes;
  auto module = op->getParentOfType<gpu::GPUModuleOp>();
  if (module && module.getTargetsAttr())
    for (Attribute attribute : module.getTargetsAttr())
      if (std::optional<ModuleTarget> target = ModuleTarget::get(attribute))
        if (const Chip *other = findChip(target->chip))
          least = std::min(least, other->totalWorkgroupBytes);
  return chip.totalWorkgroupBytes - least;
}

namespace {
class Planner {
public:
  Planner(PrivatizeOp op, ArrayRef<Update> updates, int64_t sharers,
          const Chip &chip);

  Plans run() const;

private:
  void measureRoom(int64_t sharers);
  /// Whether the whole launch is known to make too few updates for a table.
  bool isTooBrief() const;
  /// Leaves room for a full multiprocessor of blocks, unless there is a budget.
  int64_t getModestBytes(int64_t least) const;
  /// The room for a copy that may turn out not to be needed.
  int64_t getSpeculativeBytes() const;

  /// The longest copy that fits in `bytes`.
  Storage fitCopy(int64_t bytes) const;
  Storage shapeCopy(int64_t length) const;
  std::optional<Storage> fitCache(int64_t bytes) const;
  std::optional<Plan> planCopy(int64_t span, int64_t bytes) const;

  mutable PrivatizeOp op;
  ArrayRef<Update> updates;
  const Chip &chip;
  Emitter b;
  Workload work;
  /// What all plans have in common.
  Plan base;
  int64_t storedBytes;
  /// Whether an update in storage is a compare-and-swap loop.
  bool retries;
  /// The bytes that the region may take, and those that it may take for a copy
  /// that is known to be needed.
  int64_t room = 0, largeRoom = 0;
};
} // namespace

Planner::Planner(PrivatizeOp op, ArrayRef<Update> updates, int64_t sharers,
                 const Chip &chip)
    : op(op), updates(updates), chip(chip), b(op), work(op, updates) {
  AccessInfo first(updates.front().op);
  Type element = op.getMemref().getType().getElementType();
  base.how = {first.kind == Kind::Sub ? Kind::Add : first.kind, first.nan};
  base.termType = getAccumulatorType(base.how.kind, element);
  base.storedType = getStoredType(b, base.how.kind, base.termType);
  storedBytes = b.bytesOf(base.storedType);
  retries = retriesInWorkgroupMemory(chip, base.how.kind, base.storedType);
  base.addsHalves =
      retries && base.how.kind == Kind::Add && base.storedType.isInteger(64);

  for (Update update : updates)
    base.runLength = std::max(base.runLength, update.getLength());
  base.runLength = std::min<int64_t>(llvm::PowerOf2Ceil(base.runLength),
                                     kWidestAccess / b.bytesOf(element));
  base.mergesRuns =
      !work.updatesRows && llvm::any_of(updates, [](Update update) {
        return update.getLength() == 1;
      });
  base.mostSpan = work.mostSpan;
  if (getProvedSpace(op.getMemref()) != Space::Workgroup && !isTooBrief())
    measureRoom(sharers);
}

void Planner::measureRoom(int64_t sharers) {
  auto function = op->getParentOfType<FunctionOpInterface>();
  std::optional<int64_t> budget = op.getBudget();
  room = countSpareWorkgroupBytes(function, chip, budget.value_or(0)) / sharers;
  largeRoom = room = std::min(room, budget.value_or(room));
  // A row's atomics coalesce, so the L2 is harder to beat. The size of a
  // kernel's own dynamic memory is not known.
  if (budget || work.updatesRows ||
      work.updatesInFlight < kUpdatesToBeatMemory ||
      work.mostInBlock < uint64_t(work.leastSpan / kElementsPerAtomic) ||
      !Inventory(function).dynamicValues.empty())
    return;
  int64_t all = countSpareWorkgroupBytes(function, chip, INT64_MAX);
  largeRoom = std::max(room, (all - countShortfall(op, chip)) / sharers);
}

bool Planner::isTooBrief() const {
  uint64_t count = work.mostInLaunch;
  int64_t each = work.updatesRows
                     ? std::clamp<int64_t>(work.rowLength, 1, kLongestLine)
                     : 1;
  return count / each <= kFewRequests &&
         count / (work.updatesRows ? kSparseRows : kSparseKeys) <=
             uint64_t(work.leastSpan);
}

int64_t Planner::getModestBytes(int64_t least) const {
  if (op.getBudget())
    return room;
  return std::min(room, std::clamp(kCacheBytesPerThread * work.threads, least,
                                   kMostCacheBytes));
}

int64_t Planner::getSpeculativeBytes() const {
  int64_t modest = getModestBytes(kLeastCopyBytes);
  if (largeRoom == room)
    return modest;
  int64_t blocks =
      std::max(llvm::divideCeilSigned(kThreadsToStream, work.threads),
               llvm::divideCeilSigned(kUpdatesToStream, work.updatesInFlight));
  // Every launch must then supply dynamic memory, which a little more room
  // is not worth.
  int64_t share = largeRoom / blocks;
  return std::max(modest, share >= 2 * room ? share : std::min(share, room));
}

Storage Planner::shapeCopy(int64_t length) const {
  int64_t runLength = base.runLength;
  int64_t lineLength =
      std::min<int64_t>(runLength == 1 ? 1 : kBanks * runLength,
                        llvm::PowerOf2Ceil(std::max(length, runLength)));
  int64_t lines = llvm::divideCeilSigned(length, lineLength);
  int64_t bytes =
      llvm::alignTo(lines * lineLength * storedBytes, kScratchAlignment);
  return {lineLength, lines, bytes};
}

Storage Planner::fitCopy(int64_t bytes) const {
  return shapeCopy(llvm::alignDown(std::max<int64_t>(bytes, 0) / storedBytes,
                                   kBanks * base.runLength));
}

std::optional<Storage> Planner::fitCache(int64_t bytes) const {
  int64_t runLength = base.runLength, lineLength = runLength;
  if (work.updatesRows) {
    int64_t row = work.rowLength;
    lineLength = std::min(kBanks * runLength, kLongestLine);
    if (row > 0 && row % kLongestLine == 0 && updates.size() > 1 &&
        fitLongestLine(updates[0], updates[1]))
      lineLength = kLongestLine;
    else if (row > 0)
      lineLength =
          std::clamp<int64_t>(llvm::PowerOf2Ceil(row), runLength, lineLength);
  }
  auto lineBytes = [&] { return kTagBytes + lineLength * storedBytes; };
  while (lineLength > runLength && kFewestLines * lineBytes() > bytes)
    lineLength /= 2;
  int64_t lines =
      llvm::bit_floor<uint64_t>(std::max<int64_t>(bytes, 0) / lineBytes());
  if (lines < kFewestLines)
    return std::nullopt;
  // A key claims its line only with its second update, and gains from the next.
  uint64_t useful = work.mostInBlock / (lineLength * kUpdatesPerHotKey);
  lines = std::clamp<uint64_t>(llvm::bit_floor(useful), kFewestLines, lines);
  return Storage{lineLength, lines, lines * lineBytes()};
}

std::optional<Plan> Planner::planCopy(int64_t span, int64_t bytes) const {
  Plan plan = base;
  plan.mostSpan = span;
  plan.copy = shapeCopy(span);
  if (span == 0 || plan.copy->bytes > bytes)
    return std::nullopt;
  if (base.runLength == 1 && !work.updatesRows && work.updatesInFlight > 0) {
    plan.replicatedLength =
        std::min<uint64_t>(fitCopy(getModestBytes(kLeastCopyBytes)).getLength(),
                           work.mostInBlock / kUpdatesPerReplicated);
    if (!retries)
      plan.replicatedLength =
          std::min(plan.replicatedLength, kReplicatedIfNative);
    plan.mostReplicas = llvm::bit_floor<uint64_t>(
        std::clamp<int64_t>(plan.replicatedLength / work.leastSpan, 1,
                            std::min(work.threads, kMostReplicas)));
    plan.copy = shapeCopy(
        std::clamp(plan.replicatedLength, span, span * plan.mostReplicas));
  }
  // One instruction takes a warp's equal keys as fast as merging them would,
  // and lanes with replicas of their own never meet.
  int64_t mayMeet = base.addsHalves ? kUnmergedHalves : 1;
  plan.mergesRuns &=
      retries && span * chip.warpSize > plan.replicatedLength * mayMeet;
  return plan;
}

Plans Planner::run() const {
  if (base.mostSpan)
    if (std::optional<Plan> copy = planCopy(*base.mostSpan, largeRoom))
      return {std::nullopt, *copy};

  Plan general = base;
  general.cache = fitCache(getModestBytes(kLeastCacheBytes));
  // A cache of rows holds a small destination whole, at one look-up a row.
  if (!general.cache || work.updatesRows)
    return {std::nullopt, general};

  std::optional<Storage> smallCache = fitCache(kLeastCacheBytes);
  Storage part = fitCopy(largeRoom - kLeastCacheBytes);
  if (base.mostSpan && largeRoom > room && base.runLength == 1 &&
      2 * work.updatesInFlight >= kUpdatesToStream &&
      part.getLength() * kSmallestCopiedPart >= *base.mostSpan) {
    general.copy = part;
    general.cache = smallCache;
    general.mergesRuns &= retries;
    return {std::nullopt, general};
  }

  Storage whole = fitCopy(getSpeculativeBytes());
  // A second version of the region would double the buffers that it allocates.
  if (anyOpOf(op, llvm::IsaPred<HwAllocOp>) ||
      work.leastSpan > whole.getLength())
    return {std::nullopt, general};
  return {planCopy(whole.getLength(), whole.bytes), general};
}

Plans tile::choosePlans(PrivatizeOp op, ArrayRef<Update> updates,
                        int64_t sharers, const Chip &chip) {
  return Planner(op, updates, sharers, chip).run();
}

ArrayRef<Update> Plan::takeBatch(ArrayRef<Update> updates) const {
  const Update &first = updates.front();
  return updates.take_front(kLongestBatch).take_while([&](const Update &next) {
    if (&next == &first)
      return true;
    return first.getLength() == 1 && next.getLength() == 1 &&
           next.op->getBlock() == first.op->getBlock() &&
           (mergesRuns || (cache && cache->lineLength == kLongestLine &&
                           fitLongestLine(first, next)));
  });
}

std::string Plan::describe() const {
  SmallVector<std::string> means;
  if (copy) {
    int64_t length = cache ? copy->getLength() : *mostSpan;
    int64_t bytes = mostReplicas > 1 ? copy->bytes * length / copy->getLength()
                                     : copy->bytes;
    means.push_back(llvm::formatv("a private copy of {0} elements in {1} bytes",
                                  length, bytes));
  }
  if (mostReplicas > 1)
    means.back() +=
        llvm::formatv(" with up to {0} replicas in {1} bytes in all",
                      mostReplicas, copy->bytes);
  if (cache && cache->lineLength == 1)
    means.push_back(llvm::formatv("a cache of {0} hot keys in {1} bytes",
                                  cache->lines, cache->bytes));
  else if (cache)
    means.push_back(
        llvm::formatv("a cache of {0} hot rows of {1} elements in {2} bytes",
                      cache->lines, cache->lineLength, cache->bytes));
  if (mergesRuns)
    means.push_back("merging runs of equal keys");
  return means.empty() ? "plain atomics, since no storage fits or helps"
                       : llvm::join(means, ", and ");
}
