//===- OrderedFolds.cpp - Reducing by a combiner, in order ----------------===//

#include "Layouts/OrderedFolds.h"

#include "Layouts/Costs.h"

using namespace mlir;
using namespace mlir::tile;

/// One step across threads, for one value: a shuffle, and the two selects that
/// put the pair in order.
constexpr double kOrderedStepCost = kShuffleCost + 2;

static int64_t getFirstRun(const Layout &layout, unsigned axis) {
  ArrayRef<Digit> along = layout.getDigits(axis);
  return along.empty() || along[0].isThread() ? 1 : along[0].extent;
}

/// Drops the least significant digit of `axis` if it counts registers.
static Layout dropFirstRun(const Layout &layout, unsigned axis) {
  if (getFirstRun(layout, axis) == 1)
    return layout;
  Digit run = layout.getDigits(axis)[0];
  SmallVector<Digit> digits(layout.getDigits());
  llvm::erase(digits, run);
  for (Digit &digit : digits)
    if (!digit.isThread() && digit.stride > run.stride)
      digit.stride /= run.extent;
  return {layout.getRank(), digits};
}

static Layout putRegistersFirst(const Layout &layout, unsigned axis) {
  SmallVector<Digit> digits, others;
  for (Digit digit : layout.getDigits())
    (digit.axis == axis && !digit.isThread() ? digits : others)
        .push_back(digit);
  digits.append(others);
  return {layout.getRank(), digits};
}

/// The steps across threads that all of a thread's partial results take.
static int64_t countSteps(const Layout &layout, unsigned axis) {
  int64_t partials = layout.getNumRegisters(), steps = 0;
  for (Digit digit : layout.getDigits(axis)) {
    if (digit.isThread())
      steps += partials * llvm::Log2_64_Ceil(digit.extent);
    else
      partials /= digit.extent;
  }
  return steps;
}

OrderedFold::OrderedFold(const Layout &layout, ReduceOp op)
    : run(getFirstRun(layout, *op.getAxis())),
      scattered(dropFirstRun(layout, *op.getAxis())),
      gathered(putRegistersFirst(scattered, *op.getAxis())) {
  double values = op.getNumResults(), step = kOrderedStepCost * values;
  for (Operation &inner : op.getCombiner().front().without_terminator())
    step += getArithmeticCost(&inner);
  double inPlace = step * countSteps(scattered, *op.getAxis());
  double regrouped = step * countSteps(gathered, *op.getAxis()) +
                     2 * kBarrierCost +
                     kAccessCost * values * scattered.getNumRegisters();
  regroups = regrouped < inPlace;
  extraCost = std::min(regrouped, inPlace);
}
