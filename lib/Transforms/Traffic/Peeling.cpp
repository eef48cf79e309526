//===- Peeling.cpp - Taking the last tile out of a loop -------------------===//
//
// Of the tiles that walk along a row, only the last can reach past its end.
// Once that one stands alone, the others need no bounds test and no narrow
// path, and its own padding is known at compile time.
//
//===----------------------------------------------------------------------===//

#include "Support/PassDialects.h"
#include "Traffic/Traffic.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Analysis/Integers.h"
#include "tile/IR/Walks.h"

using namespace mlir;
using namespace mlir::tile;

/// Up to this many iterations all come out, so that their loads overlap.
constexpr int64_t kMostUnrolled = 3;
/// In a longer body the bounds tests count for little, and a copy takes long to
/// compile.
constexpr int64_t kMostBodyOps = 2048;

static bool isShortWalk(scf::ForOp loop) {
  int64_t ops = 0;
  // An attribute may say how to unroll the loop.
  return loop->getDiscardableAttrs().empty() &&
         !loop.getOps<MultiAccessOp>().empty() &&
         allOpsOf(loop, [&](Operation *op) {
           return ++ops <= kMostBodyOps &&
                  (op == loop || !isa<LoopLikeOpInterface>(op)) &&
                  (letsLoadsPass(op) ||
                   isa<MultiAccessOp, cf::AssertOp, memref::PrefetchOp,
                       gpu::BarrierOp>(op));
         });
}

/// Gives what the iteration at `position` yields.
static Values emitIteration(Emitter &b, scf::ForOp loop, int64_t position,
                            ValueRange carried) {
  IRMapping copies;
  copies.map(loop.getInductionVar(),
             b.constant(loop.getInductionVar().getType(), position));
  copies.map(loop.getRegionIterArgs(), carried);
  for (Operation &op : loop.getBody()->without_terminator())
    b.clone(op, copies);
  return llvm::map_to_vector(loop.getYieldedValues(), [&](Value value) {
    return copies.lookupOrDefault(value);
  });
}

// The header of upstream's `loopUnrollFull` declares a function `mlir::tile`,
// and so cannot be included here.
static void peel(scf::ForOp loop) {
  Emitter b(loop);
  IntegerAnalysis integers(b);
  auto known = [&](Value bound) {
    return integers.of(bound).getConstant().value_or(-1);
  };
  int64_t from = known(loop.getLowerBound()), to = known(loop.getUpperBound()),
          step = known(loop.getStep());
  if (from < 0 || to <= from || step <= 0)
    return;
  int64_t count = llvm::divideCeilSigned(to - from, step);
  if (count <= kMostUnrolled) {
    Values carried = loop.getInitArgs();
    for (int64_t turn : llvm::seq(count))
      carried = emitIteration(b, loop, from + turn * step, carried);
    loop.replaceAllUsesWith(carried);
    return loop.erase();
  }
  if ((to - from) % step == 0)
    return;
  int64_t last = from + (count - 1) * step;
  loop.setUpperBound(b.constant(loop.getStep().getType(), last));
  SmallVector<OpOperand *> uses(llvm::make_pointer_range(loop->getUses()));
  b.setInsertionPointAfter(loop);
  Values results = emitIteration(b, loop, last, loop.getResults());
  for (OpOperand *use : uses)
    use->set(results[cast<OpResult>(use->get()).getResultNumber()]);
}

void tile::peelWalks(gpu::GPUFuncOp kernel) {
  for (scf::ForOp loop :
       llvm::to_vector(kernel.getFunctionBody().getOps<scf::ForOp>()))
    if (isShortWalk(loop))
      peel(loop);
}
