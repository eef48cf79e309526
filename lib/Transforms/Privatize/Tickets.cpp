//===- Tickets.cpp - Merging integer adds whose results are used ----------===//
//
// The block first adds into zeroed counters in workgroup memory, which ranks
// the updates of each element. One atomic then adds a counter's total to
// memory, and an update's result is that atomic's plus its own rank. That is
// the serial history in which the block's updates of an element are adjacent.
//
// This is written in ops on tiles, so later passes place the barriers.
//
//===----------------------------------------------------------------------===//

#include "Support/Addressing.h"
#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "Support/WorkgroupMemory.h"
#include "tile/Analysis/Integers.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Threads.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEMERGETICKETS
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t kMostCounters = 2048;

namespace {
/// Workgroup memory in the shape of the privatized memref.
struct Counters {
  Value totals;
  /// A total may be 0 although it was updated.
  Value isTouched;
};
} // namespace

static Value viewInShapeOf(Emitter &b, Value buffer, int64_t start,
                           Value memref, Type element) {
  ArrayRef<int64_t> shape = cast<MemRefType>(memref.getType()).getShape();
  Values sizes;
  for (auto [dimension, extent] : llvm::enumerate(shape))
    if (ShapedType::isDynamic(extent))
      sizes.push_back(emitExtent(b, memref, dimension));
  return viewBytes(b, buffer, start, MemRefType::get(shape, element), sizes);
}

/// Deals the `count` elements of `memref` out to the block's threads.
static void forEachElement(Emitter &b, const Threads &threads, Value memref,
                           Value count, function_ref<void(ValueRange)> body) {
  b.loop(threads.rank, count, threads.count, {}, [&](Value number, ValueRange) {
    body(emitIndices(b, memref, number));
    return Values();
  });
}

static Value emitMerged(Emitter &b, AtomicRMWOp op, const Threads &threads,
                        Counters counters, Value count) {
  auto tile = cast<RankedTensorType>(op.getType());
  Value zero = b.zero(tile.getElementType());
  forEachElement(b, threads, op.getBase(), count, [&](ValueRange at) {
    memref::StoreOp::create(b, zero, counters.totals, at);
    memref::StoreOp::create(b, b.flag(false), counters.isTouched, at);
  });

  Value touches =
      tensor::SplatOp::create(b, tile.clone(b.getI1Type()), b.flag(true));
  StoreOp::create(b, touches, counters.isTouched, op.getIndices(), op.getMask(),
                  /*align=*/nullptr, op.getInBounds());
  auto ranks = AtomicRMWOp::create(b, op.getKind(), op.getValue(),
                                   counters.totals, op.getIndices(),
                                   Order::Relaxed, Scope::Block, op.getMask());
  ranks.setInBounds(op.getInBounds());

  forEachElement(b, threads, op.getBase(), count, [&](ValueRange at) {
    b.ifThen(memref::LoadOp::create(b, counters.isTouched, at), [&] {
      Value total = memref::LoadOp::create(b, counters.totals, at);
      if (op.getKind() == Kind::Sub)
        total = b.sub(zero, total);
      auto first = AtomicRMWOp::create(b, op.getKind(), total, op.getBase(), at,
                                       Order::Relaxed, op.getScope());
      first.setInBounds(true);
      first.setCoarseGrained(op.getCoarseGrained());
      memref::StoreOp::create(b, first, counters.totals, at);
    });
  });

  Value firsts = LoadOp::create(
      b, tile, counters.totals, op.getIndices(), op.getMask(), /*pad=*/nullptr,
      /*align=*/nullptr, op.getInBounds(), /*nontemporal=*/false);
  return arith::AddIOp::create(b, firsts, ranks);
}

/// How many counters pay for `op`, and fit in `available` bytes. 0 if none do.
static int64_t countCounters(Emitter &b, AtomicRMWOp op, int64_t available) {
  auto tile = dyn_cast<RankedTensorType>(op.getType());
  // Narrower adds are loops in workgroup memory.
  if (!tile || b.widthOf(tile) < 32 ||
      !cast<MemRefType>(op.getBase().getType()).isStrided() ||
      llvm::none_of(op.getIndices(), [](Value index) { return isTile(index); }))
    return 0;
  // With more counters than updates, few updates would meet.
  int64_t count = std::min({kMostCounters, tile.getNumElements(),
                            available / (b.bytesOf(tile) + 1)});
  MemRefType memref = IntegerAnalysis(b).getKnownType(op.getBase());
  if (memref.hasStaticShape())
    return memref.getNumElements() <= count ? memref.getNumElements() : 0;
  return std::max<int64_t>(count, 0);
}

static void mergeTickets(AtomicRMWOp op, int64_t available, const Chip &chip) {
  Emitter b(op);
  int64_t capacity = countCounters(b, op, available);
  if (capacity == 0)
    return;
  emitRemark(op.getLoc()) << "merged through up to " << capacity
                          << " counters in workgroup memory";
  Value memref = op.getBase();
  Type element = getElementTypeOrSelf(op.getType());
  int64_t totalsBytes = capacity * b.bytesOf(element);
  b.setInsertionPointToStart(
      &op->getParentOfType<FunctionOpInterface>().front());
  Value buffer = allocateWorkgroupBuffer(
      b, MemRefType::get(totalsBytes + capacity, b.getI8Type()));

  b.setInsertionPoint(op);
  Threads threads(b, op, chip);
  // The count saturates just past the capacity.
  Value count = b.index(1);
  for (int64_t dimension :
       llvm::seq(cast<MemRefType>(memref.getType()).getRank()))
    count = b.min(
        b.mul(count, b.min(emitExtent(b, memref, dimension), capacity + 1)),
        capacity + 1);
  auto merged = [&]() -> Values {
    Counters counters = {
        viewInShapeOf(b, buffer, 0, memref, element),
        viewInShapeOf(b, buffer, totalsBytes, memref, b.getI1Type())};
    return {
        emitMerged(b, op, threads, counters, b.zext(count, b.getI32Type()))};
  };
  op->replaceAllUsesWith(
      b.ifElse(b.lt(count, capacity + 1), merged,
               [&]() -> Values { return {b.clone(*op)->getResult(0)}; }));
  op.erase();
}

/// The privatized updates under `root` whose results are used, with their
/// regions.
static llvm::MapVector<AtomicRMWOp, PrivatizeOp> findTickets(Operation *root) {
  llvm::MapVector<AtomicRMWOp, PrivatizeOp> updates;
  root->walk([&](PrivatizeOp region) {
    if (getProvedSpace(region.getMemref()) != Space::Workgroup)
      region.walk([&](AtomicRMWOp op) {
        if (op.getBase() == region.getMemref() && !op->use_empty())
          updates.try_emplace(op, region);
      });
  });
  return updates;
}

static LogicalResult mergeAllTickets(FunctionOpInterface function,
                                     const Chip &chip) {
  for (auto [op, region] : findTickets(function)) {
    int64_t spare =
        countRoomForScratch(function, chip) - 2 * kScratchRoundBytes;
    mergeTickets(
        op, std::min<int64_t>(spare, region.getBudget().value_or(spare)), chip);
  }
  return success();
}

namespace {
struct MergeTickets : tile::impl::TileMergeTicketsBase<MergeTickets> {
  using Base::Base;

  void runOnOperation() override {
    // Most kernels take no tickets, and need not pay for the checks of tiles.
    if (!findTickets(getOperation()).empty() &&
        failed(transformTileFunctions(getOperation(), chip, mergeAllTickets,
                                      /*checksSize=*/false)))
      signalPassFailure();
  }
};
} // namespace
