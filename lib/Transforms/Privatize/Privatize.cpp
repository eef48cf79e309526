//===- Privatize.cpp - Merging a region's updates before memory -----------===//
//
// An update that the table does not take stays the op that it was, so
// everything that the user wrote on it still holds.
//
//===----------------------------------------------------------------------===//

#include "Privatize/Aliases.h"
#include "Privatize/Runs.h"
#include "Privatize/Table.h"
#include "Support/Addressing.h"
#include "Support/PassDialects.h"
#include "Support/WorkgroupMemory.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "tile/Analysis/Provenance.h"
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
  Privatization(PrivatizeOp op, ArrayRef<AtomicRMWOp> updates, const Plan &plan,
                const Chip &chip);

  void run();

private:
  /// Whether element `i` of `update` is unmasked and in bounds. Null is true.
  Value isOn(AtomicRMWOp update, int64_t i);
  /// The key of element `first`, or `kNoKey` unless `on`.
  Value emitKey(AtomicRMWOp update, int64_t first, Value on);
  /// Whether every element of `update` is in the table, if it is on.
  bool isAlwaysHeld(AtomicRMWOp update) const;
  Value toTerm(Value value) {
    return convertTerm(b, plan.how.kind, value, plan.termType);
  }
  void rewriteScalars(ArrayRef<AtomicRMWOp> batch);
  /// For a vector, or scalars at constant distances along one row.
  void rewriteNeighbours(ArrayRef<AtomicRMWOp> batch);
  /// Keeps `update` for where `condition` holds.
  void keepIf(AtomicRMWOp update, Value condition, Value term = {});
  void flush(AtomicRMWOp model);

  PrivatizeOp op;
  ArrayRef<AtomicRMWOp> updates;
  const Plan &plan;
  Emitter b;
  Threads threads;
  Type element;
  std::optional<Table> table;
};
} // namespace

Privatization::Privatization(PrivatizeOp op, ArrayRef<AtomicRMWOp> updates,
                             const Plan &plan, const Chip &chip)
    : op(op), updates(updates), plan(plan), b(op), threads(b, op, chip),
      element(op.getMemref().getType().getElementType()) {}

Value Privatization::isOn(AtomicRMWOp update, int64_t i) {
  Value on;
  if (update.getMask())
    on = b.element(update.getMask(), i);
  if (update.getInBounds())
    return on;
  return b.andThen(on,
                   ElementRef(update.getBase(), update.getIndices(), element)
                       .advance(b, i)
                       .isInBounds(b, 1));
}

bool Privatization::isAlwaysHeld(AtomicRMWOp update) const {
  return plan.storage == Plan::Storage::Copy &&
         update.getBase() == PrivatizeOp(op).getMemref();
}

Value Privatization::emitKey(AtomicRMWOp update, int64_t first, Value on) {
  Value base = update.getBase(), distance = b.index(0);
  for (auto [dimension, index] : llvm::enumerate(update.getIndices())) {
    bool isLast = dimension + 1 == update.getIndices().size();
    distance = b.add(
        b.mul(b.add(index, isLast ? first : 0), emitStride(b, base, dimension)),
        distance);
  }
  if (base != op.getMemref()) {
    Value bytes = b.sub(b.toBits(emitOrigin(b, base)),
                        b.toBits(emitOrigin(b, op.getMemref())));
    distance = b.add(
        distance,
        b.sext(b.make<arith::DivSIOp>(
                   bytes, b.constant(bytes.getType(), b.bytesOf(element))),
               b.getIndexType()));
  }
  if (base != op.getMemref() || !plan.span)
    on = b.andThen(on, b.lt(distance, plan.span.value_or(kKeyLimit)));
  return b.select(on, b.zext(distance, b.getI32Type()), b.i32(kNoKey));
}

void Privatization::keepIf(AtomicRMWOp update, Value condition, Value term) {
  b.ifThen(condition, [&] {
    Value value =
        term ? convertTerm(b, plan.how.kind, term, element) : update.getValue();
    auto kept = cast<AtomicRMWOp>(b.clone(*update));
    kept.getValueMutable().set(value);
  });
}

void Privatization::rewriteScalars(ArrayRef<AtomicRMWOp> batch) {
  SmallVector<Pending> pending;
  for (AtomicRMWOp update : batch)
    pending.push_back({emitKey(update, 0, isOn(update, 0)),
                       toTerm(update.getValue()), b.flag(false)});
  if (plan.mergesRuns)
    mergeRuns(b, threads, plan.how, pending);
  for (auto [update, one] : llvm::zip_equal(batch, pending)) {
    b.setLoc(update->getLoc());
    Value isHeld = b.flag(false);
    if (plan.storage == Plan::Storage::Copy) {
      isHeld = b.ne(one.key, kNoKey);
      table->update(one.key, one.term, isHeld);
    } else if (table) {
      const Pending &own = one;
      isHeld = table->ifHeld(own.key, [&](Value shift) {
        table->update(b.add(own.key, shift), own.term, {});
      });
    }
    if (!isAlwaysHeld(update))
      keepIf(update, b.bitNot(b.bitOr(isHeld, one.isMerged)), one.term);
  }
}

void Privatization::rewriteNeighbours(ArrayRef<AtomicRMWOp> batch) {
  AtomicRMWOp first = batch[0];
  // Runs `use` with each element's op, its number there, and its distance.
  auto forEach = [&](function_ref<void(AtomicRMWOp, int64_t, int64_t)> use) {
    for (AtomicRMWOp update : batch)
      for (int64_t i : llvm::seq(getLength(update.getType())))
        use(update, i, *getDistance(first, update) + i);
  };
  auto merge = [&](AtomicRMWOp update, int64_t i, Value place) {
    table->update(place, toTerm(b.element(update.getValue(), i)),
                  isOn(update, i));
  };
  if (isAlwaysHeld(first))
    return forEach([&](AtomicRMWOp update, int64_t i, int64_t) {
      merge(update, i, emitKey(update, i, {}));
    });

  int64_t reach = 0;
  forEach(
      [&](AtomicRMWOp, int64_t, int64_t to) { reach = std::max(reach, to); });
  if (plan.storage != Plan::Storage::Cache || reach >= plan.lineLength)
    return keepIf(first, {});
  Value isAnyOn = b.flag(false);
  forEach([&](AtomicRMWOp update, int64_t i, int64_t) {
    Value on = isOn(update, i);
    isAnyOn = b.bitOr(isAnyOn, on ? on : b.flag(true));
  });
  Value key = emitKey(first, 0, {});
  Value isInOneLine = b.both(
      b.lt(b.rem(key, plan.lineLength), plan.lineLength - reach),
      ElementRef(first.getBase(), first.getIndices(), element).isContiguous(b));
  key = b.select(b.andThen(isAnyOn, isInOneLine), key, b.i32(kNoKey));
  Value isHeld = table->ifHeld(key, [&](Value shift) {
    forEach([&](AtomicRMWOp update, int64_t i, int64_t distance) {
      merge(update, i, b.add(b.add(key, shift), distance));
    });
  });
  b.ifThen(b.bitNot(isHeld), [&] {
    for (AtomicRMWOp update : batch)
      b.clone(*update);
  });
}

void Privatization::flush(AtomicRMWOp model) {
  // What some updates allow and others do not, merged updates do not.
  bool mayFlush =
      llvm::all_of(updates, [](AtomicRMWOp one) { return one.getDenormal(); });
  bool isCoarse = llvm::all_of(
      updates, [](AtomicRMWOp one) { return one.getCoarseGrained(); });
  Value origin = emitOrigin(b, op.getMemref());
  table->flush([&](Value key, Value terms, Value mask) {
    Value value = convertTerm(b, plan.how.kind, terms,
                              withElement(terms.getType(), element));
    Value address = b.offsetBytes(
        origin, b.mul(b.zext(key, b.getI64Type()), b.bytesOf(element)));
    AtomicRMWOp::create(b, model.getKind(), value, address, ValueRange(), mask,
                        model.getOrderAttr(), model.getScope(),
                        /*align=*/nullptr,
                        /*in_bounds=*/false, isCoarse, model.getNanAttr(),
                        mayFlush ? model.getDenormalAttr() : nullptr);
  });
}

void Privatization::run() {
  if (plan.storage != Plan::Storage::None)
    table.emplace(b, op, plan, threads);
  gpu::BarrierOp::create(b);

  for (ArrayRef<AtomicRMWOp> rest = updates; !rest.empty();) {
    // Updates may wait until the region ends, so a batch sinks to its last.
    ArrayRef<AtomicRMWOp> batch = plan.takeBatch(rest);
    rest = rest.drop_front(batch.size());
    b.setInsertionPoint(batch.back());
    b.setLoc(batch.back()->getLoc());
    AtomicRMWOp first = batch[0];
    if (isa<VectorType>(first.getType()) ||
        (batch.size() > 1 && !plan.mergesRuns))
      rewriteNeighbours(batch);
    else
      rewriteScalars(batch);
  }

  b.setInsertionPointAfter(op);
  b.setLoc(op.getLoc());
  gpu::BarrierOp::create(b);
  if (table) {
    b.setLoc(updates[0]->getLoc());
    flush(updates[0]);
    gpu::BarrierOp::create(b, op.getLoc());
  }
  for (AtomicRMWOp update : updates)
    update.erase();
}

/// Other updates are right as they stand.
static SmallVector<AtomicRMWOp> getMergeableUpdates(PrivatizeOp op) {
  MemRefType memref = op.getMemref().getType();
  return llvm::filter_to_vector(
      getPrivatizedUpdates(op), [&](AtomicRMWOp update) {
        auto type = cast<MemRefType>(update.getBase().getType());
        return memref.isStrided() && type.isStrided() &&
               !mayBeUnshared(update.getBase()) &&
               type.getElementType() == memref.getElementType() &&
               getProvedSpace(update.getBase()) ==
                   getProvedSpace(op.getMemref());
      });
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
  // Updates of one row are recognised by their equal indices.
  IRRewriter rewriter(function);
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, function);
  for (auto [done, op] : llvm::enumerate(regions)) {
    SmallVector<AtomicRMWOp> updates = getMergeableUpdates(op);
    for (AtomicRMWOp update : updates)
      if (isTileLevel(update))
        return update.emitOpError("must be distributed before it is "
                                  "privatized; run --tile-distribute first");
    Operation *overlapping =
        updates.empty() ? nullptr : findPossibleOverlap(op);
    if (overlapping)
      emitRemark(op.getLoc(), "privatized by plain atomics, since another "
                              "access may overlap the memref")
              .attachNote(overlapping->getLoc())
          << "that access is here";
    if (updates.empty() || overlapping) {
      Emitter b(op);
      gpu::BarrierOp::create(b);
      b.setInsertionPointAfter(op);
      gpu::BarrierOp::create(b);
    } else {
      int64_t free =
          countSpareWorkgroupBytes(function, chip, op.getBudget().value_or(0));
      Plan plan(op, updates,
                free / static_cast<int64_t>(regions.size() - done));
      emitRemark(op.getLoc()) << "privatized by " << plan.describe();
      Privatization(op, updates, plan, chip).run();
    }
    rewriter.eraseOp(op.getBody()->getTerminator());
    rewriter.inlineBlockBefore(op.getBody(), op);
    rewriter.eraseOp(op);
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
          if (failed(privatizeAll(function, *target)))
            signalPassFailure();
          return WalkResult::skip();
        });
  }
};
} // namespace
