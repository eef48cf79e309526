//===- ChooseLayout.cpp - The cheapest layout for some ops ----------------===//
//
// Every way to factor the block over the axes is priced, in rough instructions
// for one thread. Along an axis come a run of registers, then threads, then
// more registers, and the lowest thread ranks go along the axis that is dense.
//
//===----------------------------------------------------------------------===//

#include "Layouts/ChooseLayout.h"

#include "Support/AccessShape.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::divideCeilSigned;

constexpr double kRegisterCost = 2;
constexpr double kAccessCost = 8;
constexpr double kAtomicCost = 32;
constexpr double kShuffleCost = 3;
constexpr double kBarrierCost = 24;
/// A warp's access costs one transaction for each line that it touches.
constexpr int64_t kLineBytes = 128;
/// Memory takes writes by the sector, and no cache near the thread joins them.
constexpr int64_t kSectorBytes = 32;

using Digits = SmallVector<Digit, 12>;

namespace {
class Search {
public:
  Search(RankedTensorType tile, const Workload &workload, BlockShape block);

  LayoutAttr run();

private:
  void factor(const Digits &digits, size_t done, int64_t threadsUsed);
  void extend(const Workload::Slice &slice, int64_t run);
  /// Adds the registers that cover what `digits` leave, and prices the result.
  void offer(Digits digits);
  double price(const Digits &digits, const Workload::Access &access) const;
  double price(const Digits &digits, Workload::Fold fold) const;

  RankedTensorType tile;
  const Workload &workload;
  BlockShape block;
  /// The dense axis, and then the others from the last.
  SmallVector<unsigned> axes;
  Digits best;
  double bestCost = std::numeric_limits<double>::infinity();
};
} // namespace

static int64_t multiplyExtents(ArrayRef<Digit> digits,
                               function_ref<bool(Digit)> counts) {
  int64_t product = 1;
  for (Digit digit : digits)
    product *= counts(digit) ? digit.extent : 1;
  return product;
}

static int64_t countRegisters(ArrayRef<Digit> digits) {
  return multiplyExtents(digits, [](Digit digit) { return !digit.isThread(); });
}

static int64_t countCovered(ArrayRef<Digit> digits, unsigned axis) {
  return multiplyExtents(digits,
                         [&](Digit digit) { return digit.axis == axis; });
}

static Digits filterAxis(ArrayRef<Digit> digits, unsigned axis) {
  return llvm::filter_to_vector<12>(digits, [&](Digit digit) {
    return digit.axis == axis && digit.extent > 1;
  });
}

Search::Search(RankedTensorType tile, const Workload &workload,
               BlockShape block)
    : tile(tile), workload(workload), block(block),
      axes(llvm::reverse(llvm::seq<unsigned>(tile.getRank()))) {
  for (const Workload::Access &access : llvm::reverse(workload.accesses))
    if (access.axis) {
      llvm::erase(axes, *access.axis);
      axes.insert(axes.begin(), *access.axis);
    }
}

double Search::price(const Digits &digits,
                     const Workload::Access &access) const {
  auto instructions = static_cast<double>(countRegisters(digits));
  double rowCost = 0;
  if (access.axis) {
    Digits along = filterAxis(digits, *access.axis);
    int64_t held = 1, lanes = 1;
    for (Digit digit : ArrayRef(along).take_front(2))
      if (digit.isThread() && digit.stride < block.warpSize)
        lanes = std::min(digit.extent, block.warpSize / digit.stride);
      else if (!digit.isThread() && digit == along[0])
        held = digit.extent;
    int64_t run = std::gcd(held, access.longestRun);
    int64_t bytes = access.elementBytes;
    int64_t row = std::min(tile.getDimSize(*access.axis) * bytes,
                           std::min(kLineBytes, block.warpSize * run * bytes));
    // Where a thread holds more than a run, the warp's runs leave gaps.
    int64_t touched = lanes * held * bytes;
    double waste = std::max(1.0, static_cast<double>(row) / touched);
    int64_t runs = held / run, inSector = kSectorBytes / (run * bytes);
    if (held > run)
      waste *= access.writes ? 2.0 * std::min(runs, inSector) : 0.625 * runs;
    instructions *= waste / run;
    if (access.picksRows)
      rowCost = kAccessCost * countRegisters(digits) / countRegisters(along);
  }
  if (!access.isAtomic)
    return rowCost + instructions * kAccessCost;
  // What counts is the block's total, to which copies add nothing.
  int64_t owners =
      multiplyExtents(digits, [](Digit digit) { return digit.isThread(); });
  return rowCost + instructions * kAtomicCost * owners / block.threads;
}

double Search::price(const Digits &digits, Workload::Fold fold) const {
  double cost = 0;
  Digits along = filterAxis(digits, fold.axis);
  int64_t values = countRegisters(digits);
  if (!fold.isScan)
    values /= countRegisters(along);
  for (Digit digit : along) {
    if (!digit.isThread()) {
      values /= fold.isScan ? digit.extent : 1;
      continue;
    }
    int64_t lanes =
        std::clamp<int64_t>(block.warpSize / digit.stride, 1, digit.extent);
    int64_t span = digit.stride * digit.extent;
    double steps = llvm::Log2_64_Ceil(lanes);
    if (block.threads > block.warpSize && block.warpSize % span != 0) {
      cost += kBarrierCost;
      steps += 1 + divideCeilSigned(digit.extent, lanes) / 2.0;
    }
    bool isRegular = llvm::isPowerOf2_64(span) || span % block.warpSize == 0;
    cost += kShuffleCost * values * steps * (isRegular ? 1 : 2);
  }
  return cost;
}

void Search::offer(Digits digits) {
  bool isPadded = false;
  for (unsigned axis : axes) {
    int64_t extent = tile.getDimSize(axis);
    int64_t repeats = divideCeilSigned(extent, countCovered(digits, axis));
    digits.push_back({axis, Digit::Register, repeats, countRegisters(digits)});
    isPadded |= countCovered(digits, axis) != extent;
  }
  int64_t registers = countRegisters(digits);
  double cost = kRegisterCost * registers * (isPadded ? 1.5 : 1);
  if (registers > kMaxThreadElements)
    cost *= kMaxTileElements;
  for (const Workload::Access &access : workload.accesses)
    cost += price(digits, access);
  for (Workload::Fold fold : workload.folds)
    cost += price(digits, fold);
  if (cost >= bestCost)
    return;
  auto layout =
      LayoutAttr::getNormalized(tile.getContext(), tile.getRank(), digits);
  for (const Workload::Slice &slice : workload.slices)
    if (layout.dropAxis(slice.axis) != slice.layout)
      cost += 2 * kBarrierCost + kAccessCost * slice.layout.getNumRegisters();
  if (cost < bestCost) {
    bestCost = cost;
    best = digits;
  }
}

void Search::factor(const Digits &digits, size_t done, int64_t threadsUsed) {
  if (done == axes.size())
    return offer(digits);
  int64_t left = block.threads / threadsUsed;
  for (int64_t threads = left; threads >= 1; --threads) {
    if (left % threads != 0)
      continue;
    Digits next = digits;
    next.push_back({axes[done], Digit::Thread, threads, threadsUsed});
    factor(next, done + 1, threadsUsed * threads);

    // A warp that holds one stretch of a scan passes on a single total.
    int64_t lanes = block.warpSize / threadsUsed;
    bool isScanned = llvm::any_of(workload.folds, [&](Workload::Fold fold) {
      return fold.isScan && fold.axis == axes[done];
    });
    if (!isScanned || lanes < 2 || threads <= lanes || threads % lanes != 0)
      continue;
    int64_t repeats = divideCeilSigned(tile.getDimSize(axes[done]),
                                       countCovered(next, axes[done]));
    next.back().extent = lanes;
    next.push_back(
        {axes[done], Digit::Register, repeats, countRegisters(next)});
    next.push_back(
        {axes[done], Digit::Thread, threads / lanes, threadsUsed * lanes});
    factor(next, done + 1, threadsUsed * threads);
  }
}

/// Spreads the new axis over the threads that hold copies of the slice.
void Search::extend(const Workload::Slice &slice, int64_t run) {
  Digits digits = {{slice.axis, Digit::Register, run, 1}};
  SmallVector<Digit> threads;
  for (Digit digit : slice.layout.getDigits()) {
    digit.axis += digit.axis >= slice.axis ? 1 : 0;
    digit.stride *= digit.isThread() ? 1 : run;
    digits.push_back(digit);
    if (digit.isThread())
      threads.push_back(digit);
  }
  llvm::sort(threads, [](Digit a, Digit b) { return a.stride < b.stride; });
  threads.push_back({0, Digit::Thread, 1, block.threads});
  int64_t start = 1;
  for (Digit next : threads) {
    offer(digits);
    int64_t gap = next.stride / start;
    int64_t needed = divideCeilSigned(tile.getDimSize(slice.axis),
                                      countCovered(digits, slice.axis));
    int64_t taken = std::min(gap, needed);
    while (gap % taken != 0)
      ++taken;
    digits.push_back({slice.axis, Digit::Thread, taken, start});
    start = next.stride * next.extent;
  }
  offer(digits);
}

LayoutAttr Search::run() {
  for (int64_t run = kWidestAccess; run >= 1 && !axes.empty(); run /= 2) {
    for (const Workload::Slice &slice : workload.slices)
      if (tile.getDimSize(slice.axis) % run == 0)
        extend(slice, run);
    bool isUseful = llvm::any_of(workload.accesses, [&](const auto &access) {
      return access.longestRun >= run;
    });
    if (tile.getDimSize(axes[0]) % run == 0 &&
        (run == 1 || isUseful || workload.accesses.empty()))
      factor({{axes[0], Digit::Register, run, 1}}, 0, 1);
  }
  return LayoutAttr::getNormalized(tile.getContext(), tile.getRank(), best);
}

LayoutAttr tile::chooseLayout(RankedTensorType tile, const Workload &workload,
                              BlockShape block) {
  return Search(tile, workload, block).run();
}
