//===- Plan.cpp - The cheapest way to run a top_k in a layout -------------===//

#include "Distribute/Selection/Plan.h"

#include "Distribute/Selection/Network.h"
#include "Layouts/Costs.h"
#include "Support/WorkgroupMemory.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Log2_64_Ceil;

/// Past this many instructions, a network's steps between threads are loops.
constexpr double kMostUnrolledInstructions = 1500;
/// A method that emits more instructions than this takes LLVM and ptxas over
/// ten seconds.
constexpr double kMostInstructions = 16000;
/// How much more a comparator costs in loops over private memory.
constexpr double kLoopedFactor = 16;
/// What a shuffled word adds in a network, where it overlaps with comparisons.
/// On an H200, rows of 128 f32 sort as fast over 16 lanes as over 4.
constexpr double kNetworkShuffleCost = 0.5;
/// The same for a word that is written to scratch and read back.
constexpr double kScratchWordCost = 2;
/// What radix selection spends on each element: in a pass, in finding and
/// writing the candidates, and the same where few warps have any.
constexpr double kHistogramCost = 5, kCollectCost = 7, kSparseCollectCost = 4;
/// What a pass costs besides. With the widest digit, two or three are usual.
constexpr double kRadixPassCost = 6 * kBarrierCost, kUsualRadixPasses = 2.5;

constexpr unsigned kMostDigitBits = 11;
constexpr int64_t kMostBinsEach = 8, kBanks = 32;
constexpr int64_t kMostBinsInBlock = kScratchRoundBytes / kWordBytes;
/// With fewer members than this for each of k, too many of the k least keys
/// share a member for the minima to be a good guide.
constexpr int64_t kLeastMinimaEach = 4;
/// Up to this many candidates a lane, one warp sorts them alone.
constexpr int64_t kMostCandidatesInLane = 8;

RadixShape::RadixShape(const Team &team, int64_t threads, int64_t k,
                       int64_t warpSize)
    : teams(threads / team.size),
      searchesMinimaFirst(kLeastMinimaEach * k <= team.size),
      minimaSlack(k / 8 + 1) {
  int64_t mostBins =
      std::min(kMostBinsEach * team.size, kMostBinsInBlock / teams);
  digitBits = std::min(kMostDigitBits, llvm::Log2_64(mostBins));
  binsEach = llvm::divideCeilSigned(int64_t{1} << digitBits, team.size);
  bins = binsEach * team.size;
  spareBins = llvm::alignTo(std::min(team.size, kBanks),
                            kScratchAlignment / kWordBytes);

  // On random data, about k * k / (2 * members) candidates are not minima. This
  // has room for four times as many.
  int64_t more =
      searchesMinimaFirst ? minimaSlack + 2 * k * k / team.size + 1 : 0;
  auto capacity = static_cast<int64_t>(llvm::PowerOf2Ceil(k + more));
  sortsInOneWarp = team.size > warpSize &&
                   int64_t{1} << team.laneBits == warpSize &&
                   capacity <= kMostCandidatesInLane * warpSize;
  if (sortsInOneWarp)
    capacity = std::max(capacity, warpSize);
  sorters =
      sortsInOneWarp
          ? warpSize
          : std::min<int64_t>(capacity, llvm::bit_floor<uint64_t>(team.size));
  candidatesEach = capacity / sorters;
}

namespace {
/// For one line in one thread.
struct Estimate {
  void add(double instructions, double times = 1) {
    executed += instructions * times;
    emitted += instructions;
  }

  double executed = 0;
  /// With the steps between threads as loops.
  double emitted = 0;
};

class Estimator {
public:
  Estimator(const SelectionPlan &plan, int64_t words)
      : plan(plan), team(plan.team), words(words) {}

  Estimate extraction(const Chip &chip) const;
  Estimate network(int64_t k) const;
  Estimate radix(const RadixShape &shape) const;

private:
  /// One word has instructions for min and max. More compare and select.
  double comparator() const { return words == 1 ? 2 : 3.0 * words; }
  double sortRegisters(int64_t count) const;
  double mergeRegisters(int64_t count) const {
    return comparator() * count / 2 * Log2_64_Ceil(count);
  }
  double keepLeast(int64_t count) const;
  /// A step between members that differ in `bit`, and perhaps lower ones.
  double step(int64_t registers, unsigned bit) const;
  /// One step on each bit from `first` to before `end`.
  double steps(int64_t registers, unsigned first, unsigned end) const;
  void sortAcross(Estimate &estimate, int64_t registers, unsigned firstBit,
                  unsigned endBit) const;

  const SelectionPlan &plan;
  const Team &team;
  int64_t words;
};
} // namespace

double Estimator::sortRegisters(int64_t count) const {
  double bits = Log2_64_Ceil(count);
  return comparator() * (count * (bits * bits - bits + 4) / 4 - 1);
}

double Estimator::keepLeast(int64_t count) const {
  int64_t runs = llvm::divideCeilSigned(plan.keysEach, count);
  double lesser = words == 1 ? 1 : 2.0 * words;
  return runs * sortRegisters(std::min(count, plan.keysEach)) +
         (runs - 1) * (count * lesser + mergeRegisters(count));
}

double Estimator::step(int64_t registers, unsigned bit) const {
  double all = registers * words;
  if (bit < team.laneBits)
    return all * (2 + kNetworkShuffleCost);
  return all * (2 + kScratchWordCost) + kBarrierCost / plan.lines;
}

double Estimator::steps(int64_t registers, unsigned first, unsigned end) const {
  double sum = 0;
  for (unsigned bit = first; bit < end; ++bit)
    sum += step(registers, bit);
  return sum;
}

void Estimator::sortAcross(Estimate &estimate, int64_t registers,
                           unsigned firstBit, unsigned endBit) const {
  if (firstBit == endBit)
    return;
  estimate.add(mergeRegisters(registers), endBit - firstBit);
  estimate.emitted += 2 * step(registers, endBit - 1);
  for (unsigned bit = firstBit; bit < endBit; ++bit)
    estimate.executed += steps(registers, firstBit, bit + 1);
}

Estimate Estimator::extraction(const Chip &chip) const {
  bool hasInstruction =
      chip.has(IntegerRedux) && team.laneBits == llvm::Log2_64(chip.warpSize);
  double reduction = kShuffleCost * (hasInstruction ? 1 : team.laneBits);
  if (team.laneBits < team.getNumBits())
    reduction += kBarrierCost + kAccessCost;
  int64_t held = std::min(plan.k, plan.keysEach);
  // On average a round shifts those that later rounds can still reach.
  double shifted = held - held * held / (2.0 * plan.k);
  Estimate estimate;
  estimate.add(keepLeast(llvm::PowerOf2Ceil(held)));
  estimate.add(plan.k * words * (reduction + shifted + 3));
  return estimate;
}

Estimate Estimator::network(int64_t k) const {
  NetworkShape shape(team, plan.keysEach, k);
  int64_t registers = shape.registers;
  unsigned runBits = shape.endSortBit;
  Estimate estimate;
  estimate.add(keepLeast(registers));
  sortAcross(estimate, registers, shape.firstSortBit, runBits);
  for (unsigned bit = shape.firstSortBit; bit-- > 0;) {
    registers /= 2;
    estimate.add(step(registers, runBits - 1) + steps(registers, bit, runBits) +
                 mergeRegisters(registers));
  }
  if (unsigned levels = team.getNumBits() - runBits) {
    estimate.add(steps(registers, 0, runBits) + mergeRegisters(registers),
                 levels);
    estimate.executed += steps(registers, runBits, team.getNumBits());
  }
  return estimate;
}

Estimate Estimator::radix(const RadixShape &shape) const {
  Estimate estimate;
  estimate.add(sortRegisters(shape.candidatesEach));
  sortAcross(estimate, shape.candidatesEach, 0, llvm::Log2_64(shape.sorters));
  if (shape.sortsInOneWarp)
    estimate.executed *= static_cast<double>(shape.sorters) / team.size;

  double passes = kUsualRadixPasses * kMostDigitBits / shape.digitBits;
  estimate.add(kRadixPassCost + kHistogramCost * shape.binsEach, passes);
  estimate.add(kHistogramCost * plan.keysEach,
               shape.searchesMinimaFirst ? 0 : passes);
  estimate.add(plan.keysEach *
               (shape.searchesMinimaFirst ? kSparseCollectCost : kCollectCost));
  // Ties take their own copy of both.
  estimate.add((kHistogramCost + kCollectCost) * plan.keysEach, 0);
  return estimate;
}

SelectionPlan::SelectionPlan(TopKOp op, const Layout &layout, int64_t threads,
                             const Chip &chip, int64_t scratchBytes)
    : team(layout, *op.getAxis(), chip.warpSize),
      k(op.getResult().getType().getDimSize(*op.getAxis())),
      lines(layout.dropAxis(*op.getAxis()).getNumRegisters()),
      keysEach(layout.getNumRegisters() / lines),
      keysHavePositions(!op.getPosition().use_empty()) {
  int64_t words = KeyFormat(op, keysHavePositions).getNumWords();
  Estimator estimator(*this, words);
  cost = kLoopedFactor * lines *
         (1 + estimator.network(keysEach * team.size).executed);
  auto consider = [&](SelectionMethod candidate, Estimate estimate) {
    if (lines * estimate.emitted > kMostInstructions ||
        lines * estimate.executed >= cost)
      return;
    method = candidate;
    cost = lines * estimate.executed;
  };

  consider(SelectionMethod::Network, estimator.network(k));
  if (team.digits.size() == 1) {
    RadixShape shape(team, threads, k, chip.warpSize);
    int64_t wordsInTeam =
        std::max(shape.getCapacity() * words, shape.bins + shape.spareBins);
    if (shape.teams * wordsInTeam * kWordBytes <= scratchBytes)
      consider(SelectionMethod::Radix, estimator.radix(shape));
  }
  // Only one member may drop the least key, so keys must differ.
  consider(SelectionMethod::Extraction,
           Estimator(*this, KeyFormat(op, /*hasPosition=*/true).getNumWords())
               .extraction(chip));
  keysHavePositions |= method == SelectionMethod::Extraction;
  rolls = cost > kMostUnrolledInstructions;
}
