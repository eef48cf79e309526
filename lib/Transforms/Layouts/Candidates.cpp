//===- Candidates.cpp - The layouts that are worth pricing ----------------===//

#include "Layouts/Candidates.h"

#include "Support/AccessShape.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::divideCeilSigned;

namespace {
class Factoring {
public:
  Factoring(const Workload &workload, BlockShape block,
            function_ref<void(const Layout &)> visit);

  void run();

private:
  /// Gives each of `axes`, in turn, each factor of the threads that are left.
  void factor(const Layout &partial, ArrayRef<unsigned> axes);
  Layout append(const Layout &partial, unsigned axis, Digit::Source source,
                int64_t extent) const {
    return partial.compose(
        Layout(partial.getRank(), {{axis, source, extent, 1}}));
  }
  int64_t countUncovered(const Layout &partial, unsigned axis) const {
    return divideCeilSigned(workload.tile.getDimSize(axis),
                            partial.getPaddedExtent(axis));
  }

  const Workload &workload;
  BlockShape block;
  function_ref<void(const Layout &)> visit;
  /// The dense axis, and then the others from the last.
  SmallVector<unsigned> order;
};
} // namespace

Factoring::Factoring(const Workload &workload, BlockShape block,
                     function_ref<void(const Layout &)> visit)
    : workload(workload), block(block), visit(visit),
      order(llvm::reverse(llvm::seq<unsigned>(workload.tile.getRank()))) {
  for (const Workload::Access &access : llvm::reverse(workload.accesses))
    if (access.axis) {
      llvm::erase(order, *access.axis);
      order.insert(order.begin(), *access.axis);
    }
}

void Factoring::factor(const Layout &partial, ArrayRef<unsigned> axes) {
  if (axes.empty()) {
    Layout whole = partial;
    for (unsigned axis : order)
      whole = append(whole, axis, Digit::Register, countUncovered(whole, axis));
    return visit(whole);
  }
  unsigned axis = axes.front();
  int64_t used = partial.getNumThreads(), left = block.threads / used;
  bool isScanned = llvm::any_of(workload.folds, [&](Workload::Fold fold) {
    return fold.isScan && fold.axis == axis;
  });
  // Of the factors that cover the axis, larger ones than the least only pad it.
  int64_t most = std::min(left, countUncovered(partial, axis));
  while (left % most != 0)
    ++most;
  for (int64_t threads = most; threads >= 1; --threads) {
    if (left % threads != 0)
      continue;
    Layout next = append(partial, axis, Digit::Thread, threads);
    factor(next, axes.drop_front());

    // A scan down the columns is coalesced whichever rows a thread holds. If
    // they are consecutive, it scans them in registers and passes on one total.
    if (isScanned && axis != order[0] && threads > 1)
      factor(append(append(partial, axis, Digit::Register,
                           countUncovered(next, axis)),
                    axis, Digit::Thread, threads),
             axes.drop_front());

    // A warp that holds one stretch of a scan passes on a single total.
    int64_t lanes = block.warpSize / used;
    if (!isScanned || lanes < 2 || threads <= lanes || threads % lanes != 0)
      continue;
    Layout stretch = append(append(partial, axis, Digit::Thread, lanes), axis,
                            Digit::Register, countUncovered(next, axis));
    factor(append(stretch, axis, Digit::Thread, threads / lanes),
           axes.drop_front());
  }
}

void Factoring::run() {
  Layout empty(order.size(), {});
  if (order.empty())
    return visit(empty);
  for (int64_t run = kWidestAccess; run >= 1; run /= 2) {
    bool isUseful = llvm::any_of(workload.accesses, [&](const auto &access) {
      return access.longestRun >= run;
    });
    // An access whose runs do not divide the row has a tail.
    int64_t extent = workload.tile.getDimSize(order[0]);
    bool fits = extent % run == 0 ||
                llvm::any_of(workload.accesses, [&](const auto &access) {
                  return access.axis == order[0] && access.longestRun == run;
                });
    if (fits && (run == 1 || isUseful || workload.accesses.empty()))
      factor(append(empty, order[0], Digit::Register, run), order);
  }
}

void tile::forEachCandidate(const Workload &workload, BlockShape block,
                            function_ref<void(const Layout &)> visit) {
  Factoring(workload, block, visit).run();
}
