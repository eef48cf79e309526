//===- PlaceBarriers.cpp - Program order between tile ops and accesses ----===//
//
// Each op and block is summarised by the accesses that can run before its first
// barrier, and those that can run after its last. A barrier goes before the
// first op that conflicts with an earlier access, which keeps it outside loops
// where possible.
//
// At least one of two conflicting accesses is a tile op, and the whole block
// reaches a tile op. So every barrier lands in code that all threads run.
//
//===----------------------------------------------------------------------===//

#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "Support/Walking.h"
#include "tile/Analysis/Aliasing.h"
#include "tile/Analysis/MemoryEffects.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Kernels.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEPLACEBARRIERS
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
/// What an access does, as far as its order against others matters.
struct Use {
  static Use of(Operation *op, bool writes);

  bool commutesWith(Use other) const {
    return (!writes && !other.writes) || (update && update == other.update);
  }

  bool writes = false;
  /// For a relaxed update that commutes with others of its kind.
  std::optional<std::pair<Kind, std::optional<NanPolicy>>> update;
};

struct Accesses {
  bool empty() const { return tiles.empty() && threads.empty(); }
  void add(Value memory, Use use);
  void add(const Accesses &others);

  llvm::SmallSetVector<AccessOpInterface, 4> tiles;
  /// All thread-level uses of each memref or pointer. Null is all memory.
  llvm::SmallMapVector<Value, Use, 4> threads;
  /// Those of them that a tile op's combiner reads. As part of a tile op, they
  /// are also ordered against thread-level writes.
  llvm::SmallSetVector<Value, 2> combiners;
};

struct Summary {
  Accesses first, last;
  /// Whether every path passes a barrier.
  bool synchronizes = false;
};

class Barriers {
public:
  explicit Barriers(FunctionOpInterface function)
      : threads(getKnownThreadCount(function).value_or(1)) {}

  Summary place(Operation *op);

private:
  /// `earlier` may have run before, in another block or iteration of the
  /// parent.
  Summary place(Block &block, Accesses earlier);
  Summary placeInRegions(Operation *op);
  Summary summarizeThreadOp(Operation *op);
  /// `loop` is the op that control may have gone round between the two.
  bool conflict(const Accesses &earlier, const Accesses &later,
                Operation *loop = nullptr);
  bool conflict(AccessOpInterface tile, const Accesses &others,
                Operation *loop);
  bool overwritesCombinerReads(const Accesses &writers, const Accesses &readers,
                               Operation *loop);
  bool mayOverlap(Value a, Value b, Operation *loop);
  bool staysInThread(AccessOpInterface a, AccessOpInterface b) const;
  /// Whether no two threads touch one address, although the memrefs overlap.
  bool areIndependent(AccessOpInterface a, AccessOpInterface b,
                      Operation *loop) const;

  int64_t threads;
  UserEffectsAnalysis effects;
  /// The memrefs of the enclosing `tile.privatize` regions.
  SmallVector<Value> privatized;
  DenseMap<Operation *, Summary> summaries;
  DenseMap<std::tuple<Value, Value, Operation *>, bool> overlaps;
};
} // namespace

Use Use::of(Operation *op, bool writes) {
  auto update = dyn_cast<AtomicRMWOp>(op);
  if (update && update.isUpdateOnly() &&
      !llvm::is_contained({Kind::Xchg, Kind::Inc, Kind::Dec}, update.getKind()))
    return {true, std::pair(update.getKind(), update.getNan())};
  return {writes, std::nullopt};
}

static Use getUse(AccessOpInterface tile) {
  return Use::of(tile, !isa<LoadOp, AtomicLoadOp>(*tile));
}

void Accesses::add(Value memory, Use use) {
  auto [known, isNew] = threads.try_emplace(memory, use);
  if (!isNew && !known->second.commutesWith(use))
    known->second = {true, std::nullopt};
}

void Accesses::add(const Accesses &others) {
  tiles.insert_range(others.tiles);
  combiners.insert_range(others.combiners);
  for (auto [memory, use] : others.threads)
    add(memory, use);
}

bool Barriers::mayOverlap(Value a, Value b, Operation *loop) {
  if (!a || !b)
    return true;
  // A region promises that no other buffer overlaps its memref.
  if ((llvm::is_contained(privatized, a) ||
       llvm::is_contained(privatized, b)) &&
      !shareRoot(a, b))
    return false;
  auto [known, isNew] = overlaps.try_emplace({a, b, loop});
  if (isNew)
    known->second = !alias(a, b, loop).isNo();
  return known->second;
}

/// Whether each address is touched by one thread, the same in both accesses.
bool Barriers::staysInThread(AccessOpInterface a, AccessOpInterface b) const {
  auto memref = dyn_cast<MemRefType>(a.getBase().getType());
  auto first = cast<ShapedType>(a.getAccessType()),
       second = cast<ShapedType>(b.getAccessType());
  if (!memref || !memref.getLayout().isIdentity() ||
      a.getBase() != b.getBase() ||
      !llvm::equal(a.getIndices(), b.getIndices()) ||
      llvm::any_of(a.getIndices(), isTile) ||
      first.getShape() != second.getShape() || !hasLayout(first) ||
      !hasLayout(second) ||
      !getLayout(first).isRenumberingOf(getLayout(second)))
    return false;
  // Copies load, but only owners do anything else.
  return getLayout(a.getAccessType()).getNumOwners() == threads ||
         (!isa<LoadOp>(*a) && !isa<LoadOp>(*b));
}

bool Barriers::areIndependent(AccessOpInterface a, AccessOpInterface b,
                              Operation *loop) const {
  if (!loop)
    return staysInThread(a, b);
  auto counted = dyn_cast<scf::ForOp>(loop);
  return counted && areIterationsDisjoint(a, b, counted);
}

bool Barriers::conflict(AccessOpInterface tile, const Accesses &others,
                        Operation *loop) {
  Use use = getUse(tile);
  return llvm::any_of(others.threads, [&](const auto &other) {
    return !use.commutesWith(other.second) &&
           mayOverlap(tile.getBase(), other.first, loop);
  });
}

bool Barriers::overwritesCombinerReads(const Accesses &writers,
                                       const Accesses &readers,
                                       Operation *loop) {
  for (Value read : readers.combiners)
    for (auto [memory, use] : writers.threads)
      if (use.writes && mayOverlap(read, memory, loop))
        return true;
  return false;
}

bool Barriers::conflict(const Accesses &earlier, const Accesses &later,
                        Operation *loop) {
  if (overwritesCombinerReads(earlier, later, loop) ||
      overwritesCombinerReads(later, earlier, loop))
    return true;
  for (AccessOpInterface b : later.tiles) {
    if (conflict(b, earlier, loop))
      return true;
    for (AccessOpInterface a : earlier.tiles)
      if (!getUse(a).commutesWith(getUse(b)) &&
          mayOverlap(a.getBase(), b.getBase(), loop) &&
          !areIndependent(a, b, loop))
        return true;
  }
  return !later.threads.empty() &&
         llvm::any_of(earlier.tiles, [&](AccessOpInterface a) {
           return conflict(a, later, loop);
         });
}

static void insertBarrierBefore(Operation *op) {
  OpBuilder builder(op);
  gpu::BarrierOp::create(builder, op->getLoc());
}

Summary Barriers::place(Block &block, Accesses earlier) {
  Summary whole;
  for (Operation &op : block) {
    Summary next = place(&op);
    bool needsBarrier = conflict(whole.last, next.first) ||
                        conflict(earlier, next.first, block.getParentOp());
    if (needsBarrier)
      insertBarrierBefore(&op);
    if (!needsBarrier && !whole.synchronizes)
      whole.first.add(next.first);
    if (needsBarrier || next.synchronizes) {
      whole.synchronizes = true;
      whole.last = earlier = {};
    }
    whole.last.add(next.last);
  }
  return whole;
}

static bool mayFollow(Block *earlier, Block *later) {
  Operation *parent = later->getParentOp();
  if (!isa<FunctionOpInterface>(parent) && !runsOneRegionOnce(parent))
    return true;
  return earlier->getParent() == later->getParent() &&
         earlier->isReachable(later);
}

Summary Barriers::placeInRegions(Operation *op) {
  SmallVector<std::pair<Block *, Summary>, 2> blocks;
  for (Region &region : op->getRegions())
    for (Block &block : region)
      blocks.emplace_back(&block, place(block, {}));
  for (auto &[block, summary] : blocks) {
    if (summary.first.empty())
      continue;
    // Unless it starts with a tile op, only some threads may run a block of a
    // CFG. Its barrier then goes at the end of the earlier block.
    bool isUniform = !summary.first.tiles.empty() ||
                     !summary.first.combiners.empty() ||
                     block->getParent()->hasOneBlock();
    Accesses earlier;
    for (auto &[other, before] : blocks) {
      if (before.last.empty() || !mayFollow(other, block))
        continue;
      if (isUniform) {
        earlier.add(before.last);
      } else if (conflict(before.last, summary.first, op)) {
        insertBarrierBefore(other->getTerminator());
        before.last = {};
      }
    }
    if (!earlier.empty())
      summary = place(*block, earlier);
  }

  Summary whole;
  whole.synchronizes = isa<scf::IfOp>(op) && blocks.size() == 2;
  for (auto &[block, summary] : blocks) {
    whole.first.add(summary.first);
    whole.last.add(summary.last);
    whole.synchronizes &= summary.synchronizes;
  }
  return whole;
}

Summary Barriers::summarizeThreadOp(Operation *op) {
  UserEffects own = effects.get(op);
  Summary summary;
  for (auto [memory, writes] : own.accesses)
    if (!memory || !llvm::all_of(Provenance(memory).roots, isThreadPrivate))
      summary.first.add(memory, Use::of(op, writes));
  summary.last = summary.first;
  // One thread's release must cover what all threads did in earlier tile ops,
  // and what it acquires must reach later ones.
  if (own.releases)
    summary.first.add(nullptr, {true, std::nullopt});
  if (own.acquires)
    summary.last.add(nullptr, {true, std::nullopt});
  return summary;
}

static Summary summarizeTileAccess(AccessOpInterface op) {
  // Distribution puts a barrier before a release and after an acquire.
  auto atomic = dyn_cast<AtomicOpInterface>(*op);
  bool opens = atomic && isBlockRelease(atomic);
  bool closes = atomic && isBlockAcquire(atomic);
  Summary summary = {{}, {}, opens || closes};
  if (!opens)
    summary.first.tiles.insert(op);
  if (!closes)
    summary.last.tiles.insert(op);
  return summary;
}

Summary Barriers::place(Operation *op) {
  if (isa<gpu::BarrierOp, SyncClusterOp, SyncCountOp, SyncVoteOp>(op))
    return {{}, {}, true};
  if (auto access = dyn_cast<AccessOpInterface>(op); access && isTileLevel(op))
    return summarizeTileAccess(access);
  if (op->getNumRegions() == 0)
    return summarizeThreadOp(op);
  if (auto known = summaries.find(op); known != summaries.end())
    return known->second;

  Summary summary;
  if (auto region = dyn_cast<PrivatizeOp>(op)) {
    privatized.push_back(region.getMemref());
    placeInRegions(op);
    privatized.pop_back();
    summary.synchronizes = true;
  } else {
    summary = placeInRegions(op);
    Summary own = summarizeThreadOp(op);
    summary.first.add(own.first);
    summary.last.add(own.last);
    if (isa<ReduceOp, ScanOp, ClusterReduceOp, ClusterScanOp>(op))
      for (Accesses *side : {&summary.first, &summary.last})
        side->combiners.insert_range(llvm::make_first_range(side->threads));
  }
  return summaries[op] = summary;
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
