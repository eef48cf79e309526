//===- Peers.cpp - Merging a warp's atomics on one integer ----------------===//
//
// Integer kinds are associative, so this needs no region: the last peer issues
// the peers' total, and each gets its result from that and the peers before it.
// That is the serial history in which their updates are adjacent.
//
//===----------------------------------------------------------------------===//

#include "Privatize/Peers.h"

#include "Legalize/WarpTree.h"
#include "Support/AccessRuns.h"
#include "Support/KernelAccesses.h"
#include "Support/PassDialects.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

/// Each turn of the merging loop picks its run by selects, so it takes time
/// quadratic in their number.
constexpr size_t kMostMergedRuns = 32;

static bool isScatteredIntegerUpdate(Operation *op) {
  if (!isa<AtomicRMWOp, MultiAccessOp>(op))
    return false;
  AccessInfo info(op);
  // An extremum that is only an update reads first, and so rarely contends.
  return info.type.isSignlessIntOrIndex() && !info.type.isInteger(1) &&
         !llvm::is_contained({Kind::Xchg, Kind::Inc, Kind::Dec}, info.kind) &&
         !(isExtremum(info.kind) && info.isUpdateOnly()) &&
         op->getNumResults() <= kMostMergedRuns &&
         isa<MemRefType>(info.base.getType()) &&
         cast<MemRefType>(info.base.getType()).isStrided() &&
         getProvedSpace(info.base) == Space::Global &&
         classifyLastIndex(op) == IndexSource::Data;
}

/// Whether `other` could not tell that a peer performed `update` for its
/// thread. A plain access that could would race with that peer's own update.
static bool isBlindToPeers(Operation *other, const AccessInfo &update) {
  if (!AccessInfo::describes(other))
    return !isa<CallOpInterface, LLVM::InlineAsmOp>(other);
  AccessInfo info(other);
  return !info.isAtomic() || (info.kind == update.kind &&
                              other->use_empty() == update.op->use_empty());
}

SmallVector<Operation *>
tile::findAtomicsWithPeers(FunctionOpInterface function, const Chip &chip) {
  SmallVector<Operation *> atomics;
  if (!chip.has(Match) || !isKernel(function))
    return atomics;
  function.walk([&](Operation *op) {
    if (isScatteredIntegerUpdate(op) &&
        !(op->use_empty() && op->getParentOfType<PrivatizeOp>()))
      atomics.push_back(op);
  });
  if (atomics.empty())
    return atomics;
  KernelAccesses accesses(function);
  // A fence synchronises only through the atomics of its own thread.
  if (accesses.ordersMemory)
    return {};
  llvm::erase_if(atomics, [&](Operation *op) {
    AccessInfo update(op);
    auto isBlind = [&](Operation *other) {
      return isBlindToPeers(other, update);
    };
    return !accesses.findRivals(update.base, isBlind).empty();
  });
  return atomics;
}

namespace {
/// Works among the lanes that are together at the op.
class PeerMerger {
public:
  PeerMerger(Operation *op, const Chip &chip)
      : b(op), threads(b, op, chip), access(b, op), info(access.info),
        lanes(ActiveMaskOp::create(b)),
        terms{info.kind == Kind::Sub ? Kind::Add : info.kind, {}} {}

  void run();

private:
  Value emitAddressBits(ValueRange indices) {
    return b.toBits(ElementRef(info.base, indices, info.type).address(b));
  }
  Value readLane(Value value, Value lane);
  /// The highest of the `set` of lanes, or `otherwise` if it is empty.
  Value getHighest(Value set, Value otherwise);
  Value emitLooksContended();
  Values emitAllMerged();
  Value emitMerged(ValueRange indices, Value term, Value on);

  Emitter b;
  Threads threads;
  AccessRuns access;
  const AccessInfo &info;
  Value lanes;
  Combining terms;
};
} // namespace

Value PeerMerger::readLane(Value value, Value lane) {
  return moveWords(b, value, [&](Value word) -> Value {
    return HwShuffleOp::create(b, ShuffleKind::Idx, word, lane,
                               threads.warpSize, lanes, /*uniform=*/false);
  });
}

Value PeerMerger::getHighest(Value set, Value otherwise) {
  return b.select(b.eq(set, 0), otherwise,
                  b.sub(b.i32(31), b.make<math::CountLeadingZerosOp>(set)));
}

/// Finding all peers is slow where there are none, so each lane first compares
/// the address of its first run with those of two other lanes.
Value PeerMerger::emitLooksContended() {
  const Run &run = access.runs.front();
  Value low =
      b.zext(emitAddressBits(access.getIndices(run, 0)), b.getI32Type());
  Value meets = b.flag(false);
  for (int64_t distance : {1, 2}) {
    Value other = HwShuffleOp::create(b, ShuffleKind::Xor, low, b.i32(distance),
                                      threads.warpSize, lanes, true);
    meets = b.bitOr(meets, b.eq(other, low));
  }
  return VoteOp::create(b, VoteKind::Any,
                        b.andThen(access.isAccessed(run, 0), meets), lanes);
}

Value PeerMerger::emitMerged(ValueRange indices, Value term, Value on) {
  Value self = threads.lane;
  Value peers = b.bitAnd(
      MatchOp::create(b, VoteKind::Any, emitAddressBits(indices), lanes),
      BallotOp::create(b, on, lanes).getResult());
  peers = b.zext(peers, b.getI32Type());
  Value last = getHighest(peers, self);
  Value previous =
      getHighest(b.bitAnd(peers, b.sub(b.shl(b.i32(1), self), 1)), self);

  // A scan by pointer jumping. `next` is the nearest earlier peer that is not
  // yet in `before`, or the lane itself if none is left.
  Value identity = b.constant(getIdentity(terms, info.type));
  Value before = b.doWhile({identity, previous}, [&](ValueRange state) {
    Value sum = state[0], next = state[1], isDone = b.eq(next, self);
    Value earlier = readLane(combine(b, terms, sum, term), next);
    Value beyond = readLane(next, next);
    sum = b.select(isDone, sum, combine(b, terms, earlier, sum));
    next = b.select(b.eq(beyond, next), self, beyond);
    Value again = VoteOp::create(b, VoteKind::Any, b.ne(next, self), lanes);
    return std::pair(again, Values{sum, next});
  })[0];

  auto merged = AtomicRMWOp::create(
      b, info.kind, combine(b, terms, before, term), info.base, indices,
      Order::Relaxed, info.scope, b.both(on, b.eq(last, self)));
  merged.setInBounds(true);
  merged.setCoarseGrained(info.coarseGrained);
  merged.setObserved(info.observed);
  if (info.op->use_empty())
    return {};
  return b.select(on,
                  combine(b, {info.kind, {}}, readLane(merged, last), before),
                  b.zero(info.type));
}

Values PeerMerger::emitAllMerged() {
  // For each run: its term, whether it is on, and its indices.
  SmallVector<Values> fields(2 + access.extents.size());
  for (const Run &run : access.runs) {
    Value on = access.isAccessed(run, 0);
    Values all = {run.operands[0], on ? on : b.flag(true)};
    all.append(access.getIndices(run, 0));
    for (auto [field, value] : llvm::zip_equal(fields, all))
      field.push_back(value);
  }
  Values results(info.op->use_empty() ? 0 : access.runs.size(),
                 b.zero(info.type));
  return b.rolledLoop(
      access.runs.size(), results, [&](Value turn, ValueRange earlier) {
        Values run = llvm::map_to_vector(
            fields, [&](const Values &field) { return b.pick(turn, field); });
        Value old = emitMerged(ArrayRef(run).drop_front(2), run[0], run[1]);
        if (!old)
          return Values();
        // The results queue up, so the last turn leaves each in its place.
        Values next = earlier.drop_front();
        next.push_back(old);
        return next;
      });
}

void PeerMerger::run() {
  Operation *op = info.op;
  bool isUsed = !op->use_empty();
  Values results = b.ifElse(
      emitLooksContended(), [&] { return emitAllMerged(); },
      [&] {
        Operation *plain = b.clone(*op);
        return isUsed ? Values(plain->getResults()) : Values();
      });
  if (isUsed)
    op->replaceAllUsesWith(results);
  op->erase();
}

void tile::mergeAmongPeers(Operation *atomic, const Chip &chip) {
  assert(chip.warpSize == 32 && "sets of lanes are i32s");
  PeerMerger(atomic, chip).run();
}
