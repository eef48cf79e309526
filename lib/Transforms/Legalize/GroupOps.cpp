//===- GroupOps.cpp - Expanding group reductions and scans ----------------===//

#include "Legalize/BlockTree.h"
#include "Legalize/Legalize.h"
#include "Legalize/WarpTree.h"
#include "Support/ClusterExchange.h"
#include "Support/WorkgroupMemory.h"
#include "tile/Analysis/Provenance.h"

using namespace mlir;
using namespace mlir::tile;

template <typename GroupOp>
static Groups getGroups(GroupOp op, const Chip &chip) {
  return {*op.getOver(), op.getSize(), op.getStride(), getKnownThreadCount(op),
          chip.warpSize};
}

/// The accumulator for `length` elements of each of the op's values.
template <typename GroupOp>
static Accumulator getAccumulator(Emitter &b, GroupOp op, const Chip &chip,
                                  int64_t length) {
  auto types = llvm::map_to_vector(op.getValues(), [&](Value value) {
    return withLength(getElementTypeOrSelf(value), length);
  });
  auto reduce = dyn_cast<GroupReduceOp>(*op);
  if (!op.getKind())
    return {b, op.getCombiner(), types, reduce && reduce.getCommutative()};
  bool wholeWarp = reduce && getGroups(op, chip).isWholeWarp();
  return {b, chip, {*op.getKind(), op.getNan()}, types[0], wholeWarp};
}

template <typename GroupOp>
static int64_t countBytes(GroupOp op, const Chip &chip, int64_t length) {
  Emitter b(op);
  Groups groups = getGroups(op, chip);
  return groups.crossesWarps()
             ? BlockTree::countBytes(b, groups,
                                     getAccumulator(b, op, chip, length))
             : 0;
}

int64_t tile::countScratchBytes(GroupReduceOp op, const Chip &chip) {
  return countBytes(op, chip, getLength(op.getResult(0).getType()));
}

int64_t tile::countScratchBytes(GroupScanOp op, const Chip &chip) {
  return countBytes(op, chip, getLength(op.getResult(0).getType()));
}

/// Whether something else may write the host's scratch while `op` reads it.
static bool isScratchShared(Operation *op, Value scratch) {
  return canRunAgain(op) || !scratch.hasOneUse() ||
         !isa<BlockArgument>(scratch) ||
         Provenance(scratch).ancestors.size() != 1;
}

namespace {
/// Some of the elements of a group op's values.
struct Round {
  auto combiner() const {
    return [this](const Payload &earlier, const Payload &later) {
      return accumulator.combine(earlier, later);
    };
  }

  const Threads &threads;
  const Groups &groups;
  const Accumulator &accumulator;
  function_ref<Values(ValueRange)> slice;
};
} // namespace

/// Runs `body` on as many elements at a time as fit a round of scratch.
template <typename GroupOp>
static Values expandInRounds(Emitter &b, GroupOp op, const Chip &chip,
                             function_ref<Values(const Round &)> body) {
  Threads threads(b, op, chip);
  Groups groups = getGroups(op, chip);
  int64_t length = getLength(op.getResult(0).getType()), step = length;
  while (!op.getScratch() && step > 1 &&
         countBytes(op, chip, step) > kScratchRoundBytes)
    step = static_cast<int64_t>(llvm::PowerOf2Ceil(step) / 2);

  // Asked first, since the rounds add uses of the buffer.
  bool needsSecondBarrier = op.getScratch() && groups.crossesWarps() &&
                            isScratchShared(op, op.getScratch());
  SmallVector<Values> pieces(op.getNumResults());
  for (int64_t start = 0; start < length; start += step) {
    int64_t count = std::min(step, length - start);
    auto slice = [&](ValueRange values) -> Values {
      return llvm::map_to_vector(
          values, [&](Value value) { return b.slice(value, start, count); });
    };
    Values results =
        body({threads, groups, getAccumulator(b, op, chip, count), slice});
    for (auto [ofResult, piece] : llvm::zip_equal(pieces, results))
      ofResult.push_back(piece);
  }
  if (needsSecondBarrier)
    HwBarrierOp::create(b);

  Values results;
  for (auto [ofResult, type] : llvm::zip_equal(pieces, op.getResultTypes()))
    results.push_back(b.concat(ofResult, type));
  return results;
}

static Payload reduceInBlock(Emitter &b, GroupReduceOp op, const Round &round) {
  WarpTree warp(b, round.threads, round.groups, round.accumulator);
  Payload parts = round.accumulator.enter(round.slice(op.getValues()));
  if (!round.groups.crossesWarps())
    return warp.reduce(parts);
  parts = warp.reduceToFirst(parts);
  BlockTree block(b, round.threads, round.groups, round.accumulator,
                  op.getScratch());
  block.write(parts, warp.isFirst(/*reverse=*/false));
  HwBarrierOp::create(b);
  return block.reduce();
}

/// Publishes the block's `total`, which all its threads hold, to the cluster.
static ClusterExchange exchangeTotals(Emitter &b, Operation *op,
                                      const Round &round,
                                      const Payload &total) {
  return {b,
          op,
          round.threads.chip,
          {1, b.i32(0), b.eq(round.threads.rank, 0)},
          total};
}

Expansion tile::expand(Emitter &b, GroupReduceOp op, const Chip &chip) {
  return expandInRounds(b, op, chip, [&](const Round &round) {
    Payload total = reduceInBlock(b, op, round);
    if (op.getOver() == Level::Cluster)
      total = exchangeTotals(b, op, round, total).reduce(round.combiner());
    return round.accumulator.leave(total);
  });
}

/// Extends a prefix within the block by the cluster's earlier blocks.
static Prefix extendToCluster(Emitter &b, GroupScanOp op, const Round &round,
                              const Prefix &inBlock) {
  Prefix blocks = exchangeTotals(b, op, round, inBlock.total)
                      .scan(round.combiner(), op.getReverse());
  return {round.accumulator.combineIf(
              b.both(blocks.any, inBlock.any), blocks.parts, inBlock.parts,
              b.select(blocks.any, blocks.parts, inBlock.parts)),
          b.bitOr(blocks.any, inBlock.any), blocks.total};
}

/// Takes the caller's own term back out of an integer sum, which is cheaper
/// than reading the previous lane. Null for any other scan.
static std::optional<Payload> subtractOwn(Emitter &b,
                                          const Accumulator &accumulator,
                                          const Payload &inclusive,
                                          const Payload &own) {
  std::optional<Combining> how = accumulator.getPartCombining();
  if (!how || how->kind != Kind::Add ||
      !getElementTypeOrSelf(own[0]).isInteger())
    return std::nullopt;
  Payload parts;
  for (auto [sum, term] : llvm::zip_equal(inclusive, own))
    parts.push_back(b.sub(sum, term));
  return parts;
}

static Values expandScan(Emitter &b, GroupScanOp op, const Round &round) {
  const Accumulator &accumulator = round.accumulator;
  bool reverse = op.getReverse();
  WarpTree warp(b, round.threads, round.groups, accumulator);
  Payload own = accumulator.enter(round.slice(op.getValues()));
  Payload inWarp = warp.scan(own, reverse);

  bool crossesBlocks = op.getOver() == Level::Cluster;
  bool needsTotal = op.getTotal() || crossesBlocks;
  Prefix prefix = {inWarp, b.flag(false), {}};
  if (round.groups.crossesWarps()) {
    BlockTree block(b, round.threads, round.groups, accumulator,
                    op.getScratch());
    block.write(inWarp, warp.isFirst(!reverse));
    HwBarrierOp::create(b);
    prefix = block.scan(reverse, needsTotal);
  } else if (needsTotal) {
    prefix.total = warp.readLast(inWarp, reverse);
  }
  if (crossesBlocks)
    prefix = extendToCluster(b, op, round, prefix);

  Payload inclusive =
      accumulator.combineIf(prefix.any, prefix.parts, inWarp, inWarp);
  Values results;
  if (!op.getExclusive()) {
    results = accumulator.leave(inclusive);
  } else if (auto exclusive = subtractOwn(b, accumulator, inclusive, own)) {
    results = accumulator.leave(*exclusive);
  } else {
    Value isFirst = warp.isFirst(reverse);
    results = accumulator.leave(
        b.select(isFirst, prefix.parts, warp.readPrevious(inclusive, reverse)));
    Values identity = round.slice(op.getIdentity());
    if (op.getKind())
      identity = {b.constant(
          getIdentity({*op.getKind(), op.getNan()}, results[0].getType()))};
    results =
        b.select(b.both(isFirst, b.bitNot(prefix.any)), identity, results);
  }
  if (op.getTotal())
    results.append(accumulator.leave(prefix.total));
  return results;
}

Expansion tile::expand(Emitter &b, GroupScanOp op, const Chip &chip) {
  return expandInRounds(b, op, chip, [&](const Round &round) {
    return expandScan(b, op, round);
  });
}
