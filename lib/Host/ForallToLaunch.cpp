//===- ForallToLaunch.cpp - The host's loops over blocks as launches ------===//

#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"
#include "tile/Conversion/MappedLoops.h"
#include "tile/Host/Passes.h"
#include "tile/Target/Chip.h"
#include "tile/Utils/Emitter.h"
#include "tile/Utils/Mapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEFORALLTOLAUNCH
#include "tile/Host/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t kDefaultThreads = 256;

/// `loop` and the loops over blocks that lie directly in it. What they can
/// compute outside `loop`, they now do.
static SmallVector<scf::ForallOp> prepareNest(scf::ForallOp loop) {
  for (scf::ForallOp inner : loop.getBody()->getOps<scf::ForallOp>())
    if (getMapping(inner) == MappedTo::Blocks) {
      SmallVector<scf::ForallOp> nest = prepareNest(inner);
      moveLoopInvariantCode(loop);
      nest.insert(nest.begin(), loop);
      return nest;
    }
  return {loop};
}

FailureOr<gpu::LaunchOp>
tile::convertForallToLaunch(scf::ForallOp loop, ArrayRef<int64_t> threads) {
  if (loop.getNumResults() != 0)
    return loop.emitOpError("must be bufferized first; run --tile-bufferize");
  SmallVector<int64_t> block(threads.empty() ? kDefaultThreads : threads);
  auto isOutOfRange = [](int64_t count) {
    return count < 1 || count > kMaxBlockThreads;
  };
  if (block.size() > 3 || llvm::any_of(block, isOutOfRange) ||
      isOutOfRange(llvm::product_of(block)))
    return loop.emitOpError("needs a block of up to three axes and 1 to ")
           << kMaxBlockThreads << " threads, not [" << block << "]";
  block.resize(3, 1);

  SmallVector<scf::ForallOp> nest = prepareNest(loop);
  for (scf::ForallOp inner : nest)
    if (!llvm::all_of(inner->getOperands(), [&](Value bound) {
          return loop.isDefinedOutsideOfLoop(bound);
        }))
      return inner.emitOpError("has bounds that depend on the loop around it, "
                               "so no grid fits it");
  Emitter b(loop);
  // The blocks stride over whatever iterations the grid has no room for.
  SmallVector<Value> grid(3, b.index(1));
  Value hasWork = b.flag(true);
  for (scf::ForallOp each : nest)
    for (auto [entry, count] : llvm::zip_equal(each.getDeviceMappingAttrs(),
                                               countIterations(b, each))) {
      int64_t axis = entry.isLinearMapping() ? 0 : entry.getRelativeIndex();
      grid[axis] = b.mul(count, grid[axis]);
      hasWork = b.both(hasWork, b.compare(arith::CmpIPredicate::sgt, count, 0));
    }
  for (Value &count : MutableArrayRef(grid).drop_front())
    count = b.min(count, UINT16_MAX);
  // A launch of no blocks is an error.
  if (!isTrue(hasWork))
    b.setInsertionPointToStart(scf::IfOp::create(b, hasWork).thenBlock());

  auto launch =
      gpu::LaunchOp::create(b, grid[0], grid[1], grid[2], b.index(block[0]),
                            b.index(block[1]), b.index(block[2]));
  b.setInsertionPointToStart(&launch.getBody().front());
  loop->moveBefore(gpu::TerminatorOp::create(b));
  if (failed(lowerMappedLoops(launch)))
    return failure();
  return launch;
}

namespace {
struct ForallToLaunch : tile::impl::TileForallToLaunchBase<ForallToLaunch> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<scf::ForallOp> loops;
    getOperation()->walk<WalkOrder::PreOrder>([&](Operation *op) {
      if (isa<gpu::GPUModuleOp, gpu::LaunchOp>(op))
        return WalkResult::skip();
      if (getMapping(op) != MappedTo::Blocks)
        return WalkResult::advance();
      loops.push_back(cast<scf::ForallOp>(op));
      return WalkResult::skip();
    });
    for (scf::ForallOp loop : loops)
      if (failed(convertForallToLaunch(loop, threads)))
        return signalPassFailure();
  }
};
} // namespace
