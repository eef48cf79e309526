//===- Privatize.cpp - Merging a region's updates before memory -----------===//
//
// What the table does not take stays in a copy of the op that it came from, so
// everything that the user wrote on that op still holds.
//
//===----------------------------------------------------------------------===//

#include "Privatize/Aliases.h"
#include "Privatize/Peers.h"
#include "Privatize/Runs.h"
#include "Privatize/Streams.h"
#include "Privatize/Table.h"
#include "Support/AccessRuns.h"
#include "Support/Addressing.h"
#include "Support/PassDialects.h"
#include "Support/WorkgroupMemory.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/PatternMatch.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Target/AtomicStrategy.h"
#include "tile/Target/ModuleTargets.h"
#include "tile/Transforms/Passes.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEPRIVATIZE
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
class Privatization {
public:
  Privatization(PrivatizeOp op, ArrayRef<Update> updates, const Plan &plan,
                const Chip &chip);

  /// `buffer` has the plan's bytes, if it has any.
  void run(Value buffer);

private:
  /// An op that updates the memref, and what is left of it for memory.
  struct Source {
    Source(Emitter &b, Operation *op)
        : access(b, op), isWhole(isTrue(access.areRunsWhole(access.length))) {}
    AccessRuns access;
    /// Whether each run is known to be aligned, and wholly on or off.
    bool isWhole;
    /// For each run so far, whether memory must still get it.
    Values isKept;
  };

  Source &getSource(Update update) { return *sources.find(update.op)->second; }
  /// Whether element `i` of `update` is unmasked and in bounds. Null is true.
  Value isOn(Update update, int64_t i);
  Value getTerm(Update update, int64_t i);
  /// The key of element `i`, or `kNoKey` unless `on`.
  Value emitKey(Update update, int64_t i, Value on);
  /// Whether every element of `update` is in the table, if it is on.
  bool isAlwaysHeld(Update update);
  void rewriteScalars(ArrayRef<Update> batch);
  /// For a vector, or scalars at constant distances along one row.
  void rewriteNeighbours(ArrayRef<Update> batch);
  /// Leaves runs of one op to memory where `condition` holds. A lone scalar may
  /// have a new `term` for its value.
  void keepIf(ArrayRef<Update> batch, Value condition, Value term = {});
  void flush(Table &table);

  PrivatizeOp op;
  ArrayRef<Update> updates;
  const Plan &plan;
  Emitter b;
  Threads threads;
  Type element;
  /// The memref's, as an i32, if the plan has a bound on it.
  Value span;
  llvm::MapVector<Operation *, std::unique_ptr<Source>> sources;
  std::optional<Table> copy, cache;
};
} // namespace

Privatization::Privatization(PrivatizeOp op, ArrayRef<Update> updates,
                             const Plan &plan, const Chip &chip)
    : op(op), updates(updates), plan(plan), b(op), threads(b, op, chip),
      element(op.getMemref().getType().getElementType()) {
  if (!plan.mostSpan)
    return;
  // An axis of extent 1 may have any stride, and then only the bound is known.
  span = emitElementSpan(b, op.getMemref(), kKeyLimit);
  span = b.select(b.eq(span, 0), b.i32(*plan.mostSpan), span);
}

Value Privatization::isOn(Update update, int64_t i) {
  const Source &source = getSource(update);
  return source.access.isAccessed(source.access.runs[update.run],
                                  source.isWhole ? 0 : i);
}

Value Privatization::getTerm(Update update, int64_t i) {
  Value value = getSource(update).access.runs[update.run].operands[0];
  return convertTerm(b, plan.how.kind, b.element(value, i), plan.termType);
}

bool Privatization::isAlwaysHeld(Update update) {
  return copy && !cache && getSource(update).access.info.base == op.getMemref();
}

Value Privatization::emitKey(Update update, int64_t i, Value on) {
  const AccessRuns &access = getSource(update).access;
  Value base = access.info.base, distance = b.index(0);
  for (auto [index, stride] : llvm::zip_equal(
           access.getIndices(access.runs[update.run], i), access.strides))
    distance = b.add(b.mul(index, stride), distance);
  if (base != op.getMemref()) {
    Value bytes = b.sub(b.toBits(emitOrigin(b, base)),
                        b.toBits(emitOrigin(b, op.getMemref())));
    distance = b.add(
        distance,
        b.sext(b.make<arith::DivSIOp>(
                   bytes, b.constant(bytes.getType(), b.bytesOf(element))),
               b.getIndexType()));
  }
  if (base != op.getMemref() || !span)
    on = b.andThen(on, b.lt(distance, span ? b.zext(span, b.getIndexType())
                                           : b.index(kKeyLimit)));
  return b.select(on, b.zext(distance, b.getI32Type()), b.i32(kNoKey));
}

void Privatization::keepIf(ArrayRef<Update> batch, Value condition,
                           Value term) {
  Update first = batch.front();
  Source &source = getSource(first);
  auto multi = dyn_cast<MultiAccessOp>(first.op);
  const AccessInfo &info = source.access.info;
  AtomicStrategy strategy(threads.chip, info, getProvedSpace(info.base));
  bool gainsTogether =
      !source.isWhole || strategy.countPiecesInFlight(source.access.length) > 1;
  if (!multi || term || !gainsTogether)
    return b.ifThen(condition, [&] {
      Value value;
      if (term)
        value =
            b.concat(convertTerm(b, plan.how.kind, term, element), info.type);
      Operation *kept = multi ? cloneRuns(b, multi, first.run, batch.size())
                              : b.clone(*first.op);
      if (value)
        kept->setOperand(0, value);
    });

  // These runs stay in one op, to share a narrow path or to be issued together.
  assert(source.isKept.size() == first.run && "runs are left in order");
  for (Update update : batch)
    source.isKept.push_back(
        b.andThen(source.access.runs[update.run].condition, condition));
  if (source.isKept.size() == multi.getNumRuns()) {
    auto kept = cast<MultiAccessOp>(b.clone(*multi));
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(kept);
    setConditions(b, kept, source.isKept);
  }
}

void Privatization::rewriteScalars(ArrayRef<Update> batch) {
  SmallVector<Pending> pending;
  for (Update update : batch)
    pending.push_back({emitKey(update, 0, isOn(update, 0)), getTerm(update, 0),
                       b.flag(false)});
  if (plan.mergesRuns)
    mergeRuns(b, threads, plan.how, pending);
  for (auto [update, one] : llvm::zip_equal(batch, pending)) {
    b.setLoc(update.op->getLoc());
    Value isHeld = b.flag(false);
    if (copy) {
      isHeld =
          cache ? b.lt(one.key, plan.copy->getLength()) : b.ne(one.key, kNoKey);
      copy->update(one.key, one.term, isHeld);
    }
    if (cache) {
      Value key = b.select(isHeld, b.i32(kNoKey), one.key), term = one.term;
      isHeld = b.bitOr(isHeld, cache->ifHeld(key, [&](Value shift) {
        cache->update(b.add(key, shift), term, {});
      }));
    }
    if (!isAlwaysHeld(update))
      keepIf(update, b.bitNot(b.bitOr(isHeld, one.isMerged)),
             plan.mergesRuns ? one.term : Value());
  }
}

void Privatization::rewriteNeighbours(ArrayRef<Update> batch) {
  Update first = batch[0];
  const AccessRuns &access = getSource(first).access;
  // Runs `use` with each element's run, its number there, and its distance.
  auto forEach = [&](function_ref<void(Update, int64_t, int64_t)> use) {
    for (Update update : batch)
      for (int64_t i : llvm::seq(access.length))
        use(update, i, *getDistance(first, update) + i);
  };
  auto merge = [&](Update update, int64_t i, Value place) {
    (cache ? cache : copy)->update(place, getTerm(update, i), isOn(update, i));
  };
  if (isAlwaysHeld(first))
    return forEach([&](Update update, int64_t i, int64_t) {
      merge(update, i, emitKey(update, i, {}));
    });

  int64_t reach = 0;
  forEach([&](Update, int64_t, int64_t to) { reach = std::max(reach, to); });
  Value isHeld = b.flag(false);
  if (cache && reach < plan.cache->lineLength) {
    int64_t lineLength = plan.cache->lineLength;
    Value isAnyOn = b.flag(false);
    forEach([&](Update update, int64_t i, int64_t) {
      Value on = isOn(update, i);
      isAnyOn = b.bitOr(isAnyOn, on ? on : b.flag(true));
    });
    Value key = emitKey(first, 0, {});
    Value isInOneLine =
        b.both(b.lt(b.rem(key, lineLength), lineLength - reach),
               reach == 0 ? Value() : b.eq(access.strides.back(), 1));
    key = b.select(b.andThen(isAnyOn, isInOneLine), key, b.i32(kNoKey));
    isHeld = cache->ifHeld(key, [&](Value shift) {
      forEach([&](Update update, int64_t i, int64_t distance) {
        merge(update, i, b.add(b.add(key, shift), distance));
      });
    });
  }
  keepIf(batch, b.bitNot(isHeld));
}

void Privatization::flush(Table &table) {
  // What some updates allow and others do not, merged updates do not.
  bool mayFlush = true, isCoarse = true;
  for (const auto &[_, source] : sources) {
    mayFlush &= source->access.info.mayFlush;
    isCoarse &= source->access.info.coarseGrained;
  }
  AccessInfo model(updates.front().op);
  Value memref = op.getMemref(), origin = emitOrigin(b, memref);
  // Legalisation knows more about an element of a memref than about a pointer.
  MemRefType type = op.getMemref().getType();
  bool isFlattened = type.getRank() > 1 && type.getLayout().isIdentity();
  bool keysAreIndices =
      isFlattened ||
      (type.getRank() == 1 && isTrue(b.eq(emitStride(b, memref, 0), 1)));
  if (isFlattened)
    memref = memref::CollapseShapeOp::create(
        b, memref,
        ArrayRef<ReassociationIndices>(
            ReassociationIndices(llvm::to_vector(llvm::seq(type.getRank())))));
  table.flush([&](Value key, Value terms, Value mask) {
    Value value = convertTerm(b, plan.how.kind, terms,
                              withElement(terms.getType(), element));
    Value index = b.zext(key, b.getIndexType());
    Value base = keysAreIndices
                     ? memref
                     : b.offsetBytes(origin, b.mul(index, b.bytesOf(element)));
    auto merged = AtomicRMWOp::create(b, model.kind, value, base,
                                      keysAreIndices ? Values{index} : Values(),
                                      Order::Relaxed, model.scope, mask);
    merged.setInBounds(keysAreIndices);
    merged.setCoarseGrained(isCoarse);
    merged.setNan(model.nan);
    if (mayFlush)
      merged.setDenormal(Denormal::Flush);
  });
}

void Privatization::run(Value buffer) {
  if (plan.copy)
    copy.emplace(b, buffer, plan, threads,
                 plan.cache ? b.min(span, plan.copy->getLength()) : span);
  if (plan.cache)
    cache.emplace(b, buffer, plan, threads);
  gpu::BarrierOp::create(b);

  // A plan with no means leaves the updates as they are.
  ArrayRef<Update> rest =
      copy || cache || plan.mergesRuns ? updates : ArrayRef<Update>();
  while (!rest.empty()) {
    // Updates may wait until the region ends, so a batch sinks to its last.
    ArrayRef<Update> batch = plan.takeBatch(rest);
    rest = rest.drop_front(batch.size());
    b.setInsertionPoint(batch.back().op);
    b.setLoc(batch.back().op->getLoc());
    for (Update update : batch)
      if (update.run == 0)
        sources[update.op] = std::make_unique<Source>(b, update.op);
    if (getSource(batch[0]).access.length > 1 ||
        (batch.size() > 1 && !plan.mergesRuns))
      rewriteNeighbours(batch);
    else
      rewriteScalars(batch);
  }

  b.setInsertionPointAfter(op);
  b.setLoc(op.getLoc());
  gpu::BarrierOp::create(b);
  if (copy || cache) {
    b.setLoc(updates.front().op->getLoc());
    if (copy)
      flush(*copy);
    if (cache)
      flush(*cache);
    gpu::BarrierOp::create(b, op.getLoc());
  }
  for (const auto &[update, _] : sources)
    update->erase();
}

/// The runs of the updates that can be merged. Others are right as they stand.
static FailureOr<SmallVector<Update>> getMergeableUpdates(PrivatizeOp op) {
  MemRefType memref = op.getMemref().getType();
  SmallVector<Update> updates;
  for (Operation *update : getPrivatizedUpdates(op)) {
    Value base = AccessInfo(update).base;
    auto type = cast<MemRefType>(base.getType());
    if (!memref.isStrided() || !type.isStrided() || mayBeUnshared(base) ||
        type.getElementType() != memref.getElementType() ||
        getProvedSpace(base) != getProvedSpace(op.getMemref()))
      continue;
    if (isTileLevel(update))
      return update->emitOpError("must be distributed before it is "
                                 "privatized; run --tile-distribute first");
    auto multi = dyn_cast<MultiAccessOp>(update);
    for (size_t run : llvm::seq<size_t>(multi ? multi.getNumRuns() : 1))
      updates.push_back({update, run});
  }
  return updates;
}

static void dissolve(PrivatizeOp op) {
  IRRewriter rewriter(op);
  rewriter.eraseOp(op.getBody()->getTerminator());
  rewriter.inlineBlockBefore(op.getBody(), op);
  rewriter.eraseOp(op);
}

static void leaveUnmerged(PrivatizeOp op) {
  Emitter b(op);
  gpu::BarrierOp::create(b);
  b.setInsertionPointAfter(op);
  gpu::BarrierOp::create(b);
  dissolve(op);
}

/// Merges `updates`. If the plan depends on the memref's size at run time, the
/// region is compiled once for each plan, so that no update has to ask.
static void merge(PrivatizeOp op, ArrayRef<Update> updates, const Plans &plans,
                  const Chip &chip) {
  const std::optional<Plan> &small = plans.ifSmall;
  const Plan &plan = plans.general;
  emitRemark(op.getLoc()) << "privatized by "
                          << (small ? small->describe() +
                                          " if the memref fits it, and else by "
                                    : "")
                          << plan.describe();

  if (plan.cache)
    markStreamingLoads(op, chip);
  Emitter b(op);
  Value buffer;
  if (int64_t bytes = std::max(plan.getBytes(), small ? small->getBytes() : 0))
    buffer = allocateWorkgroupBuffer(b, MemRefType::get(bytes, b.getI8Type()));
  if (small) {
    Value span = emitElementSpan(b, op.getMemref(), *small->mostSpan);
    auto choice = scf::IfOp::create(b, b.ne(span, 0), /*withElseRegion=*/true);
    op->moveBefore(choice.elseYield());
    b.setInsertionPoint(choice.thenYield());
    IRMapping copies;
    auto twin = cast<PrivatizeOp>(b.clone(*op, copies));
    auto twinUpdates = llvm::map_to_vector(updates, [&](Update update) {
      return Update{copies.lookup(update.op), update.run};
    });
    Privatization(twin, twinUpdates, *small, chip).run(buffer);
    dissolve(twin);
  }
  Privatization(op, updates, plan, chip).run(buffer);
  dissolve(op);
}

static LogicalResult privatizeAll(FunctionOpInterface function,
                                  const Chip &chip) {
  SmallVector<PrivatizeOp> regions;
  function.walk([&](PrivatizeOp op) { regions.push_back(op); });
  if (regions.empty())
    return success();
  if (llvm::any_of(regions, [](PrivatizeOp op) {
        return failed(verifyPrivatizedAccesses(op));
      }))
    return failure();
  for (auto [done, op] : llvm::enumerate(regions)) {
    FailureOr<SmallVector<Update>> found = getMergeableUpdates(op);
    if (failed(found))
      return failure();
    ArrayRef<Update> updates = *found;
    Operation *overlapping =
        updates.empty() ? nullptr : findPossibleOverlap(op);
    if (overlapping)
      emitRemark(op.getLoc(), "privatized by plain atomics, since another "
                              "access may overlap the memref")
              .attachNote(overlapping->getLoc())
          << "that access is here";
    // A result must count all of the block's earlier updates, so none may wait.
    bool usesResults =
        llvm::any_of(getPrivatizedUpdates(op),
                     [](Operation *update) { return !update->use_empty(); });
    if (updates.empty() || overlapping || usesResults) {
      leaveUnmerged(op);
      continue;
    }
    merge(op, updates, choosePlans(op, updates, regions.size() - done, chip),
          chip);
  }
  return success();
}

namespace {
struct Privatize : tile::impl::TilePrivatizeBase<Privatize> {
  using Base::Base;

  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    // Distribution has checked that the whole block enters each region. That
    // no longer shows: threads now hold copies of a tile in their registers.
    const Chip *target = resolveChip(getOperation(), chip);
    if (!target)
      return signalPassFailure();
    getOperation()->walk<WalkOrder::PreOrder>(
        [&](FunctionOpInterface function) {
          SmallVector<Operation *> scattered =
              findAtomicsWithPeers(function, *target);
          if (failed(privatizeAll(function, *target)))
            signalPassFailure();
          for (Operation *atomic : scattered)
            mergeAmongPeers(atomic, *target);
          return WalkResult::skip();
        });
  }
};
} // namespace
