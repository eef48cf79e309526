//===- Costs.cpp - What a layout costs the ops that use it ----------------===//

#include "Layouts/Costs.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::tile;

/// When a thread's part of a line takes several accesses, each leaves gaps
/// between the lanes. These are the cost of each such access, over that of a
/// dense one: L1 serves a later load, but each store is a partial sector.
constexpr double kGappedLoadFactor = 0.625, kGappedStoreFactor = 2;
/// Padding adds a test or a select to most uses of a register.
constexpr double kPaddingFactor = 1.5;
/// Groups that are not aligned to lanes need their source lanes worked out.
constexpr double kIrregularGroupFactor = 2;
/// How many times more often an op runs inside a loop than outside. With 8, a
/// short column sum gets a layout whose atomics cost it 2%.
constexpr double kAssumedTripCount = 4;
/// How often the rows of an array turn out to be an odd distance apart.
constexpr double kOddRowChance = 0.25;
/// The instructions of an `exp` or a division, roughly.
constexpr double kMathFunctionCost = 8;

double tile::getArithmeticCost(Operation *op) {
  bool isFunction =
      isa<math::MathDialect>(op->getDialect()) || isa<arith::DivFOp>(op);
  return isFunction ? kMathFunctionCost : 1;
}

static int64_t countRegisters(ArrayRef<Digit> digits) {
  int64_t count = 1;
  for (Digit digit : digits)
    count *= digit.isThread() ? 1 : digit.extent;
  return count;
}

/// How many times more a warp's access costs than a dense one of full runs,
/// divided by the length of its runs.
static double getAccessFactor(ArrayRef<Digit> along, int64_t extent,
                              const Workload::Access &access,
                              BlockShape block) {
  int64_t held = 1, lanes = 1;
  for (Digit digit : along.take_front(2))
    if (digit.isThread() && digit.stride < block.warpSize)
      lanes = std::min(digit.extent, block.warpSize / digit.stride);
    else if (!digit.isThread() && digit == along[0])
      held = digit.extent;
  int64_t run = std::gcd(held, access.longestRun);
  int64_t bytes = access.elementBytes;
  int64_t row =
      std::min({extent * bytes, kLineBytes, block.warpSize * run * bytes});
  double waste =
      std::max(1.0, static_cast<double>(row) / (lanes * held * bytes));
  int64_t runs = held / run, inSector = kSectorBytes / (run * bytes);
  if (runs > 1 && access.writes)
    waste *= kGappedStoreFactor * std::min(runs, inSector);
  else if (runs > 1)
    waste *= std::max(1.0, kGappedLoadFactor * held * bytes /
                               std::max(kBankBytes, run * bytes));
  // A warp that loads less than a word a lane does not use all of a line. So it
  // can load from several short rows, which share one, at no cost.
  if (!access.writes && access.startsAtFixedColumn &&
      run * bytes < kBankBytes && extent * bytes <= kLineBytes / 2) {
    double lines = static_cast<double>(std::max(extent, lanes * held) * bytes) *
                   block.warpSize / lanes / kLineBytes;
    waste = std::clamp(lines, 1.0, waste);
  }
  if (!access.mayHaveOddRows)
    return waste / run;
  // The same lanes would then take scalars; see OddRows.h.
  int64_t scalars = std::min({extent, kLineBytes / bytes, block.warpSize});
  double oddWaste = std::max(1.0, static_cast<double>(scalars) / lanes);
  return (1 - kOddRowChance) * waste / run + kOddRowChance * oddWaste;
}

/// Short rows fill a line together only if neighbouring lanes hold neighbouring
/// rows.
static double getRowGapFactor(const Layout &layout, RankedTensorType tile,
                              const Workload::Access &access,
                              BlockShape block) {
  if (*access.axis == 0 || access.picksRows)
    return 1;
  ArrayRef<Digit> down = layout.getDigits(*access.axis - 1);
  if (down.size() < 2 || down[0].isThread() || !down[1].isThread() ||
      down[1].stride >= block.warpSize)
    return 1;
  int64_t rowBytes = tile.getDimSize(*access.axis) * access.elementBytes;
  return std::max(1.0, static_cast<double>(kLineBytes) / rowBytes);
}

static double getAccessCost(const Layout &layout, RankedTensorType tile,
                            const Workload::Access &access, BlockShape block) {
  auto instructions = static_cast<double>(layout.getNumRegisters());
  double rowCost = 0;
  if (access.axis) {
    ArrayRef<Digit> along = layout.getDigits(*access.axis);
    if (access.picksRows)
      rowCost = kAccessCost * instructions / countRegisters(along);
    instructions *=
        getAccessFactor(along, tile.getDimSize(*access.axis), access, block) *
        getRowGapFactor(layout, tile, access, block);
  }
  if (!access.isAtomic)
    return rowCost + instructions * kAccessCost;
  // What counts is the block's total, to which copies add nothing.
  return rowCost +
         instructions * kAtomicCost * layout.getNumOwners() / block.threads;
}

static double getFoldCost(const Layout &layout, Workload::Fold fold,
                          BlockShape block) {
  double cost = 0;
  ArrayRef<Digit> along = layout.getDigits(fold.axis);
  int64_t values = layout.getNumRegisters();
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
      steps += 1 + llvm::divideCeilSigned(digit.extent, lanes) / 2.0;
    }
    bool isRegular = llvm::isPowerOf2_64(span) || span % block.warpSize == 0;
    cost += kShuffleCost * values * fold.words * steps *
            (isRegular ? 1 : kIrregularGroupFactor);
  }
  return cost;
}

double tile::getCost(const Layout &layout, const Workload &workload,
                     BlockShape block) {
  int64_t registers = layout.getNumRegisters();
  double cost = kRegisterCost * registers;
  if (registers * layout.getNumOwners() != workload.tile.getNumElements())
    cost *= kPaddingFactor;
  if (registers > kMaxThreadElements)
    cost *= kMaxTileElements;
  bool loops =
      llvm::any_of(workload.accesses, [](const Workload::Access &access) {
        return access.isInLoop;
      });
  auto weigh = [&](bool isInLoop) {
    return loops && !isInLoop ? 1 / kAssumedTripCount : 1;
  };
  for (const Workload::Access &access : workload.accesses)
    cost += weigh(access.isInLoop) *
            getAccessCost(layout, workload.tile, access, block);
  for (Workload::Fold fold : workload.folds)
    cost += weigh(fold.isInLoop) * getFoldCost(layout, fold, block);
  for (const auto &other : workload.others)
    cost += other(layout);
  return cost;
}

double tile::getConversionCost(const Layout &layout) {
  return 2 * kBarrierCost + kAccessCost * layout.getNumRegisters();
}
