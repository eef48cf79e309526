//===- ProductPlan.cpp - A matrix product as instructions -----------------===//

#include "Matmul/ProductPlan.h"

#include "Layouts/Costs.h"
#include "tile/IR/TileOps.h"
#include "tile/Utils/Kernels.h"

#include <numeric>

using namespace mlir;
using namespace mlir::tile;

/// A word of a fragment is one wavefront of workgroup memory, as a shuffle is.
constexpr double kFragmentWordCost = kShuffleCost;
/// On Hopper, `mma.sync.m16n8k16` takes about one and a half wavefronts' time.
constexpr double kMatrixInstructionCost = 1.5 * kFragmentWordCost;
/// The same part of a `wgmma` takes about one.
constexpr double kWarpgroupInstructionCost = kFragmentWordCost;
/// Padding a thin result to whole instructions may take this many registers.
constexpr int64_t kMostPaddedRegisters = 256;
/// The multiply-adds for one result that are unrolled, at most.
constexpr int64_t kLongestScalarStep = 4;

Product::Product(Operation *op, const Chip &chip)
    : chip(chip), threads(getKnownThreadCount(op).value_or(1)),
      factorElement(getElementTypeOrSelf(op->getOperand(0))),
      sumElement(getElementTypeOrSelf(op->getResult(0))) {
  llvm::copy(cast<ShapedType>(op->getResultTypes()[0]).getShape(),
             shape.begin());
  auto staged = dyn_cast<StagedMatmulOp>(op);
  depth = staged ? static_cast<int64_t>(staged.getDepth())
                 : cast<MatmulOp>(op).getLhs().getType().getDimSize(1);
}

static std::optional<MatrixInstruction>
findMatrixInstruction(const Product &product) {
  const Chip &chip = product.chip;
  Type element = product.factorElement;
  if (!product.sumElement.isF32() || !(element.isF16() || element.isBF16()) ||
      product.threads % chip.warpSize != 0)
    return std::nullopt;
  if (chip.has(Mfma))
    return MatrixInstruction::Mfma16x16;
  if (chip.has(MmaSync16) || (chip.has(MmaSync8) && element.isF16()))
    return MatrixInstruction::MmaSync;
  return std::nullopt;
}

SmallVector<Layout, 0> Product::getAccumulatorLayouts() const {
  std::optional<MatrixInstruction> instruction = findMatrixInstruction(*this);
  if (!instruction)
    return {};
  int64_t warps = threads / chip.warpSize;
  int64_t mostRegisters =
      std::max(kMostPaddedRegisters, 2 * shape[0] * shape[1] / threads);
  SmallVector<Layout, 0> layouts;
  for (int64_t rows = warps; rows >= 1; --rows)
    for (int64_t columns = warps / rows; columns >= 1; --columns) {
      if (warps % (rows * columns) != 0)
        continue;
      Layout layout = getAccumulatorLayout(factorElement.getContext(),
                                           *instruction, shape, {rows, columns})
                          .getValue();
      if (layout.getNumRegisters() <= mostRegisters)
        layouts.push_back(layout);
    }
  return layouts;
}

static Fragments getMatrixFragments(const Product &product,
                                    MatrixInstruction instruction) {
  constexpr Digit::Source reg = Digit::Register, lane = Digit::Thread;
  Layout result = getAccumulatorLayout(product.factorElement.getContext(),
                                       instruction, {1, 1}, {1, 1})
                      .getValue();
  if (instruction == MatrixInstruction::Mfma16x16) {
    Layout factor(2, {{0, lane, 16, 1}, {1, reg, 4, 1}, {1, lane, 4, 16}});
    return {result, {factor, factor}};
  }
  // The factors of `mma.sync` are made of 8x8 matrices.
  Layout matrix(2, {{0, lane, 8, 4}, {1, reg, 2, 1}, {1, lane, 4, 1}});
  int64_t deep = product.chip.has(MmaSync16) ? 2 : 1;
  return {result,
          {matrix.compose(Layout(2, {{0, reg, 2, 1}, {1, reg, deep, 2}})),
           matrix.compose(Layout(2, {{1, reg, deep, 1}}))}};
}

SmallVector<int64_t> tile::getRegisterOffsets(const Layout &layout,
                                              unsigned axis) {
  Layout line = layout.keepAxis(axis);
  SmallVector<int64_t> offsets =
      llvm::map_to_vector(llvm::seq(line.getNumRegisters()), [&](int64_t reg) {
        return line.getOffset(0, Digit::Register, reg);
      });
  llvm::sort(offsets);
  return offsets;
}

/// Whether each warp holds `layout` as whole accumulators of one instruction.
static bool repeatsAccumulator(const Layout &layout, const Layout &accumulator,
                               int64_t threads) {
  int64_t lanes = accumulator.getNumThreads();
  return llvm::all_of(llvm::seq(2U), [&](unsigned axis) {
    int64_t extent = accumulator.getPaddedExtent(axis);
    auto start = [&](const Layout &of, int64_t thread) {
      return of.getOffset(axis, Digit::Thread, thread);
    };
    for (int64_t thread : llvm::seq(threads))
      if (int64_t corner = start(layout, thread - thread % lanes);
          corner % extent != 0 ||
          start(layout, thread) != corner + start(accumulator, thread))
        return false;
    SmallVector<int64_t> inner = getRegisterOffsets(accumulator, axis);
    SmallVector<int64_t> offsets = getRegisterOffsets(layout, axis), expected;
    for (int64_t offset : offsets)
      for (int64_t within : inner)
        if (offset % extent == 0)
          expected.push_back(offset + within);
    return offsets == expected;
  });
}

static Fragments chooseFragments(const Product &product, const Layout &result) {
  if (auto instruction = findMatrixInstruction(product)) {
    Fragments fragments = getMatrixFragments(product, *instruction);
    if (repeatsAccumulator(result, fragments.result, product.threads))
      return fragments;
  }
  Layout run(2, {{1, Digit::Register,
                  std::gcd(product.depth, kLongestScalarStep), 1}});
  return {Layout(2, {}), {run, run}};
}

ProductPlan::ProductPlan(const Product &product, const Layout &result)
    : product(product), result(result),
      fragments(chooseFragments(product, result)) {
  for (unsigned axis : {0, 1})
    for (int64_t offset : getRegisterOffsets(result, axis))
      if (offset % fragments.result.getPaddedExtent(axis) == 0 &&
          offset < product.shape[axis])
        repeats[axis].push_back(offset);
}

/// The most sums that a thread can give to one `wgmma`. They must all be in
/// registers at once, so ptxas refuses a kernel that has too few.
static int64_t getMostWarpgroupSums(int64_t threads) {
  constexpr int64_t kWidestInstruction = 128, kOtherRegisters = 32;
  return std::min(kWidestInstruction,
                  kHopperRegisters / threads / 8 * 8 - kOtherRegisters);
}

bool ProductPlan::suitsWarpgroups() const {
  int64_t sums = static_cast<int64_t>(repeats[1].size()) *
                 fragments.result.getNumRegisters();
  if (!product.chip.has(WarpgroupMma) || !usesMatrixUnit() ||
      product.threads % kWarpgroupThreads != 0 ||
      product.depth % getStep() != 0 ||
      sums > getMostWarpgroupSums(product.threads) ||
      result.getPaddedExtent(0) != product.shape[0] ||
      result.getPaddedExtent(1) != product.shape[1])
    return false;
  for (auto [i, column] : llvm::enumerate(repeats[1]))
    if (i > 1 && column - repeats[1][i - 1] != repeats[1][1])
      return false;
  int64_t lanes = product.chip.warpSize,
          rows = fragments.result.getPaddedExtent(0);
  for (int64_t thread = 0; thread < product.threads; thread += lanes) {
    int64_t within = thread % kWarpgroupThreads;
    auto fromFirstWarp = [&](unsigned axis) {
      return result.getOffset(axis, Digit::Thread, thread) -
             result.getOffset(axis, Digit::Thread, thread - within);
    };
    if (fromFirstWarp(0) != within / lanes * rows || fromFirstWarp(1) != 0)
      return false;
  }
  return true;
}

bool ProductPlan::takesFromRegisters(unsigned side,
                                     const Layout &layout) const {
  if (!usesMatrixUnit())
    return false;
  const Layout &fragment = fragments.factors[side];
  for (int64_t thread : llvm::seq(product.threads)) {
    auto start = [&](const Layout &of, unsigned axis) {
      return of.getOffset(axis, Digit::Thread, thread);
    };
    int64_t corner = start(result, side) - start(fragments.result, side);
    if (start(layout, side) != corner + start(fragment, 0) ||
        start(layout, 1 - side) != start(fragment, 1))
      return false;
  }
  // Every element is somewhere, and no other thread can hold what these need.
  return true;
}

double ProductPlan::getCost(std::array<const Layout *, 2> factors) const {
  double wordsEach = product.factorElement.getIntOrFloatBitWidth() / 32.0;
  double staging = 0;
  bool inWarpgroups = suitsWarpgroups();
  double step = static_cast<double>(repeats[0].size() * repeats[1].size()) *
                (inWarpgroups       ? kWarpgroupInstructionCost
                 : usesMatrixUnit() ? kMatrixInstructionCost
                                    : getStep());
  for (auto [side, layout] : llvm::enumerate(factors)) {
    if (!inWarpgroups && layout && takesFromRegisters(side, *layout))
      continue;
    // Four warps share each read of the right factor, once for each 64 rows.
    double reads = inWarpgroups && side == 1 ? repeats[0].size() / 4.0 : 1;
    step += reads * kFragmentWordCost * wordsEach * repeats[side].size() *
            fragments.factors[side].getNumRegisters();
    if (layout)
      staging += kBarrierCost +
                 kFragmentWordCost * wordsEach * layout->getNumRegisters();
  }
  return staging + step * llvm::divideCeilSigned(product.depth, getStep());
}
