//===- MappedLoops.cpp - Loops over a kernel's blocks and threads ---------===//
//
// Upstream's transform ops need a constant number of iterations, and no more of
// them than there are threads. A strided loop needs neither:
//
//   scf.forall (%i) in (%n) {            scf.for %i = %thread_x to %n
//     ...                           ->       step %block_dim_x { ... }
//   } {mapping = [#gpu.thread<x>]}       gpu.barrier
//
//===----------------------------------------------------------------------===//

#include "tile/Conversion/MappedLoops.h"
#include "KernelsToLLVM/Refusals.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Conversion/Passes.h"
#include "tile/Utils/Emitter.h"
#include "tile/Utils/Kernels.h"
#include "tile/Utils/Mapping.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILELOWERMAPPEDLOOPS
#include "tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

SmallVector<Value> tile::countIterations(Emitter &b, scf::ForallOp loop) {
  SmallVector<Value> counts;
  for (auto [first, end, step] : llvm::zip_equal(
           loop.getLowerBound(b), loop.getUpperBound(b), loop.getStep(b)))
    counts.push_back(b.make<arith::CeilDivSIOp>(b.sub(end, first), step));
  return counts;
}

/// The nearest loop around `loop` that is mapped to the same units, or null.
static scf::ForallOp getOuterLoop(scf::ForallOp loop, MappedTo target) {
  do
    loop = loop->getParentOfType<scf::ForallOp>();
  while (loop && getMapping(loop) != target);
  return loop;
}

/// Every block or thread runs what lies outside the innermost loop of a nest,
/// and nothing orders that with the others' iterations.
static LogicalResult verifyAlone(scf::ForallOp loop, Operation *parent) {
  if (loop->getParentOp() != parent)
    return loop.emitOpError("must lie directly in the kernel, or in the loop "
                            "around it that has the same sort of mapping");
  WalkResult result = parent->getRegion(0).walk<WalkOrder::PreOrder>(
      [&](Operation *op) -> WalkResult {
        if (op == loop)
          return WalkResult::skip();
        if (op->hasTrait<OpTrait::HasRecursiveMemoryEffects>() ||
            op->hasTrait<OpTrait::IsTerminator>() ||
            (isa<MemoryEffectOpInterface>(op) &&
             !hasEffect<MemoryEffects::Write>(op)))
          return WalkResult::advance();
        InFlightDiagnostic error = op->emitOpError(
            "may write memory beside a mapped loop, whose blocks or threads "
            "would all run it; apply "
            "transform.structured.fuse_into_containing_op, or give it a launch "
            "of its own");
        error.attachNote(loop.getLoc()) << "this is the loop";
        return error;
      });
  return failure(result.wasInterrupted());
}

namespace {
/// The blocks of the grid, or the threads of the block, that run an op.
struct Units {
  Units(Emitter &b, Operation *op, bool areBlocks);
  /// Numbers them all along x, and leaves 1 along y and z.
  void flatten(Emitter &b);

  std::array<Value, 3> ids, counts;
};
} // namespace

Units::Units(Emitter &b, Operation *op, bool areBlocks) {
  auto launch = dyn_cast_if_present<gpu::LaunchOp>(getEnclosingBody(op));
  ArrayRef<int32_t> known = getKnownBlockSize(op);
  for (unsigned axis = 0; axis < 3; ++axis) {
    auto dimension = static_cast<gpu::Dimension>(axis);
    ids[axis] = areBlocks ? b.make<gpu::BlockIdOp>(dimension)
                          : b.make<gpu::ThreadIdOp>(dimension);
    if (launch) {
      gpu::KernelDim3 size = areBlocks ? launch.getGridSizeOperandValues()
                                       : launch.getBlockSizeOperandValues();
      counts[axis] = std::array{size.x, size.y, size.z}[axis];
    } else if (areBlocks) {
      counts[axis] = b.make<gpu::GridDimOp>(dimension);
    } else {
      counts[axis] = known.empty() ? b.make<gpu::BlockDimOp>(dimension)
                                   : b.index(known[axis]);
    }
  }
}

void Units::flatten(Emitter &b) {
  for (unsigned axis : {1, 2}) {
    ids[0] = b.add(ids[0], b.mul(ids[axis], counts[0]));
    counts[0] = b.mul(counts[0], std::exchange(counts[axis], b.index(1)));
  }
}

/// Starts a loop in which each unit takes its share of `count` iterations, and
/// gives its counter. If each has just one, there is no loop.
static Value enterShare(Emitter &b, scf::ForallOp loop, const Units &units,
                        int64_t axis, Value count) {
  if (isEqualConstantIntOrValue(count, units.counts[axis]))
    return units.ids[axis];
  auto share =
      scf::ForOp::create(b, units.ids[axis], count, units.counts[axis]);
  share->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  b.setInsertionPointToStart(share.getBody());
  return share.getInductionVar();
}

/// `taken` has the axes that the loops around this one have divided.
static LogicalResult lowerNest(scf::ForallOp loop, MappedTo target,
                               std::array<bool, 3> taken) {
  if (loop.getNumResults() != 0)
    return loop.emitOpError("must be bufferized first; run --tile-bufferize");
  SmallVector<scf::ForallOp> inner;
  loop.getRegion().walk([&](scf::ForallOp other) {
    if (getMapping(other) == target && getOuterLoop(other, target) == loop)
      inner.push_back(other);
  });
  if (inner.size() > 1)
    return inner[1].emitOpError("follows another loop with the same sort of "
                                "mapping, inside a third");
  if (!inner.empty() && failed(verifyAlone(inner.front(), loop)))
    return failure();

  Emitter b(loop);
  Units units(b, loop, target == MappedTo::Blocks);
  SmallVector<DeviceMappingAttrInterface> mapping =
      loop.getDeviceMappingAttrs();
  SmallVector<Value> counts = countIterations(b, loop), counters(counts.size());
  bool isLinear = mapping.front().isLinearMapping();
  for (unsigned axis = 0; axis < 3; ++axis) {
    auto hasAxis = [&](DeviceMappingAttrInterface entry) {
      return isLinear || entry.getRelativeIndex() == axis;
    };
    if (llvm::any_of(mapping, hasAxis) && std::exchange(taken[axis], true))
      return loop.emitOpError(
          "is mapped to an axis that a loop around it has divided already");
  }

  // Along an axis that no loop of the nest has, only the first unit works.
  for (unsigned axis = 0; axis < 3 && inner.empty(); ++axis)
    if (!taken[axis] && !isOneInteger(units.counts[axis]))
      b.setInsertionPointToStart(
          scf::IfOp::create(b, b.eq(units.ids[axis], 0)).thenBlock());
  if (isLinear) {
    units.flatten(b);
    auto fastestFirst = llvm::to_vector(llvm::seq(counts.size()));
    llvm::sort(fastestFirst, [&](size_t x, size_t y) {
      return mapping[x].getRelativeIndex() < mapping[y].getRelativeIndex();
    });
    Value total = b.index(1);
    for (Value count : counts)
      total = b.mul(total, b.make<arith::MaxSIOp>(count, b.index(0)));
    Value rest = enterShare(b, loop, units, 0, total);
    for (size_t position : fastestFirst) {
      counters[position] = b.rem(rest, counts[position]);
      rest = b.div(rest, counts[position]);
    }
  } else {
    for (auto [entry, count, counter] :
         llvm::zip_equal(mapping, counts, counters))
      counter = enterShare(b, loop, units, entry.getRelativeIndex(), count);
  }
  for (auto [counter, first, step] :
       llvm::zip_equal(counters, loop.getLowerBound(b), loop.getStep(b)))
    counter = b.add(b.mul(counter, step), first);
  IRRewriter rewriter(loop);
  rewriter.eraseOp(loop.getTerminator());
  rewriter.inlineBlockBefore(loop.getBody(), b.getBlock(),
                             b.getInsertionPoint(), counters);
  loop.erase();
  return inner.empty() ? success() : lowerNest(inner.front(), target, taken);
}

LogicalResult tile::lowerMappedLoops(Operation *kernel) {
  SmallVector<std::pair<scf::ForallOp, MappedTo>> outermost;
  kernel->walk<WalkOrder::PreOrder>([&](scf::ForallOp loop) {
    if (MappedTo target = getMapping(loop);
        (target == MappedTo::Blocks || target == MappedTo::Threads) &&
        !getOuterLoop(loop, target))
      outermost.emplace_back(loop, target);
  });
  for (auto [loop, target] : outermost)
    if (target == MappedTo::Blocks &&
        failed(verifyAlone(loop, getEnclosingBody(loop))))
      return failure();
  for (auto [loop, target] : outermost) {
    if (target != MappedTo::Blocks) {
      OpBuilder b(loop->getNextNode());
      gpu::BarrierOp::create(b, loop.getLoc());
    }
    if (failed(lowerNest(loop, target, {})))
      return failure();
  }
  return verifyNoMappedLoops(kernel);
}

namespace {
struct LowerMappedLoops
    : tile::impl::TileLowerMappedLoopsBase<LowerMappedLoops> {
  void runOnOperation() override {
    if (failed(lowerMappedLoops(getOperation())))
      signalPassFailure();
  }
};
} // namespace
