//===- PlaceBarriers.cpp - Program order between a block's tile ops -------===//
//
// Each piece of code is summed up by the accesses that no barrier parts from
// its start, and those that none parts from its end. A barrier goes before the
// first piece that clashes with what came earlier, so outside a loop where it
// can.
//
//===----------------------------------------------------------------------===//

#include "Support/PassDialects.h"
#include "Support/Threads.h"
#include "Support/TileRules.h"
#include "mlir/Analysis/AliasAnalysis.h"
#include "tile/Transforms/Passes.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEPLACEBARRIERS
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// The flag says that the access is from an earlier pass through a loop, when
/// its operands may have had other values.
using Access = llvm::PointerIntPair<Operation *, 1, bool>;
using Accesses = llvm::SmallSetVector<Access, 4>;

struct Summary {
  Accesses first, last;
  /// Whether every path passes a barrier.
  bool synchronizes = false;
};

class Barriers {
public:
  explicit Barriers(FunctionOpInterface function)
      : aliases(function), threads(getKnownThreadCount(function).value_or(1)) {}

  Summary place(Operation *op);

private:
  Summary place(Block &block, Accesses earlier);
  Summary placeInRegions(Operation *op);
  bool mayOverlap(Value a, Value b);
  bool staysInThread(AccessOpInterface a, AccessOpInterface b) const;
  bool clash(Access earlier, Access later);

  AliasAnalysis aliases;
  int64_t threads;
  DenseMap<Operation *, Summary> summaries;
  DenseMap<std::pair<Value, Value>, bool> overlaps;
};
} // namespace

/// Whether `a` and `b` are allocations that MLIR's analysis does not know.
static bool areSeparateBuffers(Value a, Value b) {
  auto isAttribution = [](Value root) {
    auto function =
        dyn_cast<gpu::GPUFuncOp>(root.getParentRegion()->getParentOp());
    return function &&
           llvm::is_contained(function.getWorkgroupAttributions(), root);
  };
  if (isAttribution(a) || isAttribution(b))
    return a != b && llvm::all_of(ValueRange{a, b}, [&](Value root) {
             return isAttribution(root) ||
                    root.getDefiningOp<memref::GetGlobalOp>();
           });
  auto first = a.getDefiningOp<memref::GetGlobalOp>();
  auto second = b.getDefiningOp<memref::GetGlobalOp>();
  return first && second && first.getName() != second.getName();
}

bool Barriers::mayOverlap(Value a, Value b) {
  auto [known, isNew] = overlaps.try_emplace({a, b}, false);
  if (!isNew)
    return known->second;
  Space first = getProvedSpace(a), second = getProvedSpace(b);
  if ((first != second && first != Space::Generic &&
       second != Space::Generic) ||
      aliases.alias(a, b).isNo())
    return false;
  for (Value one : getMemoryRoots(a))
    for (Value other : getMemoryRoots(b))
      known->second |= !areSeparateBuffers(one, other);
  return known->second;
}

static bool commute(Operation *a, Operation *b) {
  if (isa<LoadOp, AtomicLoadOp>(a) && isa<LoadOp, AtomicLoadOp>(b))
    return true;
  auto first = dyn_cast<AtomicRMWOp>(a), second = dyn_cast<AtomicRMWOp>(b);
  return first && second && first.getKind() == second.getKind() &&
         first.getNan() == second.getNan() && first.isUpdateOnly() &&
         second.isUpdateOnly() &&
         !llvm::is_contained({Kind::Xchg, Kind::Inc, Kind::Dec},
                             first.getKind());
}

/// Whether each address is touched by one thread, the same in both accesses.
bool Barriers::staysInThread(AccessOpInterface a, AccessOpInterface b) const {
  auto memref = dyn_cast<MemRefType>(a.getBase().getType());
  LayoutAttr layout = getLayout(a.getAccessType());
  if (!layout || !memref || !memref.getLayout().isIdentity() ||
      a.getBase() != b.getBase() || a.getAccessType() != b.getAccessType() ||
      !llvm::equal(a.getIndices(), b.getIndices()) ||
      llvm::any_of(a.getIndices(), isTile))
    return false;
  // Copies load, but only owners do anything else.
  return countOwners(layout) == threads ||
         (!isa<LoadOp>(*a) && !isa<LoadOp>(*b));
}

bool Barriers::clash(Access earlier, Access later) {
  auto a = cast<AccessOpInterface>(earlier.getPointer());
  auto b = cast<AccessOpInterface>(later.getPointer());
  return !commute(a, b) && mayOverlap(a.getBase(), b.getBase()) &&
         (earlier.getInt() || !staysInThread(a, b));
}

Summary Barriers::place(Block &block, Accesses earlier) {
  Summary whole;
  for (Operation &op : block) {
    Summary next = place(&op);
    auto clashes = [&](Access before) {
      return llvm::any_of(next.first,
                          [&](Access after) { return clash(before, after); });
    };
    bool isParted =
        llvm::any_of(whole.last, clashes) || llvm::any_of(earlier, clashes);
    if (isParted) {
      OpBuilder builder(&op);
      gpu::BarrierOp::create(builder, op.getLoc());
    }
    if (!isParted && !whole.synchronizes)
      whole.first.insert_range(next.first);
    if (isParted || next.synchronizes) {
      whole.synchronizes = true;
      whole.last.clear();
      earlier.clear();
    }
    whole.last.insert_range(next.last);
  }
  return whole;
}

static bool mayFollow(Block *earlier, Block *later) {
  auto repeats = [](Block *block) {
    auto branch = dyn_cast<RegionBranchOpInterface>(block->getParentOp());
    return branch ? branch.isRepetitiveRegion(
                        block->getParent()->getRegionNumber())
                  : isa<LoopLikeOpInterface>(block->getParentOp());
  };
  return (repeats(earlier) && repeats(later)) ||
         (earlier->getParent() == later->getParent() &&
          earlier->isReachable(later));
}

Summary Barriers::placeInRegions(Operation *op) {
  SmallVector<std::pair<Block *, Summary>> blocks;
  for (Region &region : op->getRegions())
    for (Block &block : region)
      blocks.emplace_back(&block, place(block, {}));
  for (auto &[block, summary] : blocks) {
    Accesses earlier;
    for (auto &[other, before] : blocks)
      if (!summary.first.empty() && !before.last.empty() &&
          mayFollow(other, block))
        for (Access access : before.last)
          earlier.insert({access.getPointer(), true});
    if (!earlier.empty())
      summary = place(*block, earlier);
  }

  Summary whole;
  whole.synchronizes = isa<scf::IfOp>(op) && blocks.size() == 2;
  for (auto &[block, summary] : blocks) {
    whole.first.insert_range(summary.first);
    whole.last.insert_range(summary.last);
    whole.synchronizes &= summary.synchronizes;
  }
  return whole;
}

Summary Barriers::place(Operation *op) {
  if (op->getNumRegions() != 0) {
    if (!summaries.contains(op)) {
      Summary inside = placeInRegions(op);
      summaries[op] = isa<PrivatizeOp>(op) ? Summary{{}, {}, true} : inside;
    }
    return summaries[op];
  }
  if (!isa<AccessOpInterface>(op) || !isTileLevel(op))
    return {{}, {}, isa<gpu::BarrierOp, SyncCountOp, SyncVoteOp>(op)};
  // Distribution puts a barrier before a release and after an acquire.
  auto atomic = dyn_cast<AtomicOpInterface>(op);
  bool opens = atomic && isBlockRelease(atomic);
  bool closes = atomic && isBlockAcquire(atomic);
  Summary summary = {{}, {}, opens || closes};
  if (!opens)
    summary.first.insert({op, false});
  if (!closes)
    summary.last.insert({op, false});
  return summary;
}

namespace {
struct PlaceBarriers : tile::impl::TilePlaceBarriersBase<PlaceBarriers> {
  using Base::Base;

  void runOnOperation() override {
    auto place = [](FunctionOpInterface function, const Chip &) {
      Barriers(function).place(function);
      return success();
    };
    if (failed(transformTileFunctions(getOperation(), chip, place)))
      signalPassFailure();
  }
};
} // namespace
