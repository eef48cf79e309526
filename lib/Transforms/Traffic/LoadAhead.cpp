//===- LoadAhead.cpp - Software pipelining of a loop's loads --------------===//
//
// A block that walks along a row loads a tile, reduces it, and only then asks
// for the next. If no other block shares its multiprocessor, memory idles while
// it computes, and it idles while memory answers.
//
//===----------------------------------------------------------------------===//

#include "Support/PassDialects.h"
#include "Traffic/Traffic.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/IRMapping.h"
#include "tile/Analysis/Aliasing.h"
#include "tile/Analysis/Integers.h"
#include "tile/Analysis/Provenance.h"
#include "tile/IR/Walks.h"
#include "tile/Target/Chip.h"
#include "tile/Utils/Emitter.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// The early loads may hold a quarter of a multiprocessor's registers, and this
/// many bytes of each thread's.
constexpr int64_t kMostBytesOfBlock = kHopperRegisters;
constexpr int64_t kMostBytesOfThread = 128;

static bool mayCrossIterations(MultiAccessOp load, scf::ForOp loop) {
  return allOpsOf(loop, [&](Operation *op) {
    // An assertion may be what makes `in_bounds` or `align` true.
    if (isa<cf::AssertOp>(op))
      return !load.getInBounds() && !load.getAlign();
    auto store = dyn_cast<MultiAccessOp>(op);
    return letsLoadsPass(op) ||
           (store && store.getAccess() == AccessKind::Store &&
            alias(store.getBase(), load.getBase(), loop).isNo());
  });
}

/// The induction variable's next value. Clamping it keeps its known range, from
/// which bounds are proved.
static Value emitClamped(Emitter &b, scf::ForOp loop, Value next) {
  IntegerAnalysis integers(b);
  for (Value bound :
       {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()})
    if (!integers.of(bound).getConstant())
      return next;
  int64_t last = integers.of(loop.getInductionVar()).getHighest();
  return b.make<arith::MinSIOp>(next, b.constant(next.getType(), last));
}

/// `slice` computes the operands of `loads` from the induction variable.
static void startEarly(scf::ForOp loop, ArrayRef<Operation *> loads,
                       ArrayRef<Operation *> slice) {
  Values current;
  for (Operation *load : loads)
    llvm::append_range(current, load->getResults());
  Emitter b(loop);
  // The loads of the iteration at `position`, if `exists`.
  auto loadAt = [&](Value position, Value exists) {
    auto load = [&] {
      IRMapping copies;
      copies.map(loop.getInductionVar(), position);
      for (Operation *op : llvm::concat<Operation *const>(slice, loads))
        b.clone(*op, copies);
      return llvm::map_to_vector(
          current, [&](Value value) { return copies.lookup(value); });
    };
    return b.ifElse(exists, load, [&] {
      return llvm::map_to_vector(
          current, [&](Value value) { return b.zero(value.getType()); });
    });
  };
  auto isBeforeEnd = [&](Value position) {
    return b.compare(arith::CmpIPredicate::slt, position, loop.getUpperBound());
  };
  Values first =
      loadAt(loop.getLowerBound(), isBeforeEnd(loop.getLowerBound()));
  b.setInsertionPointToStart(loop.getBody());
  Value next = b.add(loop.getInductionVar(), loop.getStep());
  Values ahead = loadAt(emitClamped(b, loop, next), isBeforeEnd(next));

  IRRewriter rewriter(loop.getContext());
  LoopLikeOpInterface longer = *loop.replaceWithAdditionalYields(
      rewriter, first, /*replaceInitOperandUsesInLoop=*/false,
      [&](OpBuilder &, Location, ArrayRef<BlockArgument>) { return ahead; });
  rewriter.replaceAllUsesWith(
      current, ValueRange(longer.getRegionIterArgs().take_back(first.size())));
  for (Operation *load : loads)
    load->erase();
}

static bool holdsUpLoads(Operation *op) {
  auto access = dyn_cast<MultiAccessOp>(op);
  return access ? access.getAccess() == AccessKind::Store
                : isa<GroupReduceOp, GroupScanOp>(op);
}

void tile::loadAhead(gpu::GPUFuncOp kernel) {
  int64_t most = std::min(kMostBytesOfThread,
                          kMostBytesOfBlock / *getKnownThreadCount(kernel));
  for (scf::ForOp loop :
       llvm::to_vector(kernel.getFunctionBody().getOps<scf::ForOp>())) {
    // LLVM unrolls the other loops, and so overlaps their loads.
    if (loop.getUnsignedCmp() || !anyOpOf(loop, holdsUpLoads))
      continue;
    auto isGiven = [&](Value value) {
      return value == loop.getInductionVar() ||
             loop.isDefinedOutsideOfLoop(value);
    };
    SmallVector<Operation *> loads;
    Values operands;
    int64_t bytes = 0;
    for (auto access : loop.getOps<MultiAccessOp>())
      if (std::optional<int64_t> loaded = countLoadedBytes(access);
          loaded && getProvedSpace(access.getBase()) == Space::Global &&
          sliceArithmetic(access->getOperands(), isGiven) &&
          mayCrossIterations(access, loop)) {
        loads.push_back(access);
        llvm::append_range(operands, access->getOperands());
        bytes += *loaded;
      }
    if (auto slice = sliceArithmetic(operands, isGiven);
        slice && bytes > 0 && bytes <= most)
      startEarly(loop, loads, *slice);
  }
}
