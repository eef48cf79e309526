//===- MemoryOps.cpp - Loads, stores and atomics of tiles -----------------===//

#include "Distribute/TileAccess.h"
#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "tile/Analysis/Provenance.h"

using namespace mlir;
using namespace mlir::tile;

using Run = TileAccess::Run;

/// Unaligned rows are common, and unrolled loads wait for memory together.
constexpr size_t kMostUnrolledRuns = 8;

static Value loadOnce(Emitter &b, LoadOp op, Type type, Value address) {
  Type pointer = b.pointerType(getProvedSpace(op.getBase()));
  if (address.getType() != pointer)
    address = LLVM::AddrSpaceCastOp::create(b, pointer, address);
  unsigned bytes = b.bytesOf(type);
  Type bits = bytes < 4 ? b.getIntegerType(8 * bytes)
                        : withLength(b.getI32Type(), bytes / 4);
  Value loaded = HwNontemporalLoadOp::create(b, bits, address);
  if (!getElementTypeOrSelf(type).isInteger(1))
    return b.bitcast(loaded, type);
  return b.zext(b.bitcast(loaded, withElement(type, b.getI8Type())), type);
}

Tiles tile::distribute(Emitter &b, LoadOp op, const Distribution &all) {
  TileAccess access(b, op, all);
  Type element = op.getType().getElementType();
  Value pad = op.getPad() ? op.getPad() : b.zero(element);
  auto load = [&](const Run &run, int64_t first, int64_t length) {
    Type type = withLength(element, length);
    return b.elements(b.ifElse(
        access.isAccessed(run, first),
        [&]() -> Values {
          Value address = access.getAddress(run, first, length > 1);
          return {op.getNontemporal() ? loadOnce(b, op, type, address)
                                      : b.load(type, address, b.bytesOf(type))};
        },
        [&]() -> Values { return {b.splat(pad, type)}; })[0]);
  };
  return access.emit(
      element,
      [&](const Run &run) -> Tiles { return {load(run, 0, access.runLength)}; },
      [&](const Run &run) -> Tiles {
        return {
            llvm::map_to_vector(llvm::seq(access.runLength),
                                [&](int64_t i) { return load(run, i, 1)[0]; })};
      },
      kMostUnrolledRuns);
}

Tiles tile::distribute(Emitter &b, StoreOp op, const Distribution &all) {
  TileAccess access(b, op, all);
  auto store = [&](const Run &run, int64_t first, int64_t length) {
    b.ifThen(access.isAccessed(run, first), [&] {
      Value value = b.concat(ArrayRef(run.operands[0]).slice(first, length));
      b.store(value, access.getAddress(run, first, length > 1),
              b.bytesOf(value.getType()));
    });
    return Tiles();
  };
  b.ifThen(access.share.isOwner(), [&] {
    access.emit(
        {}, [&](const Run &run) { return store(run, 0, access.runLength); },
        [&](const Run &run) {
          for (int64_t i = 0; i < access.runLength; ++i)
            store(run, i, 1);
          return Tiles();
        },
        kMostUnrolledRuns);
  });
  return {};
}

/// A relaxed thread-level copy of `op` for one run. A whole run keeps its
/// promises; legalisation tests any other.
static Tiles emitAtomic(Emitter &b, AtomicOpInterface op,
                        const TileAccess &access, const Run &run,
                        bool isWhole) {
  Values operands =
      llvm::map_to_vector(run.operands, [&](const Registers &elements) {
        return b.concat(elements);
      });
  bool isMemref = !isPointer(op.getBase().getType());
  operands.push_back(isMemref ? op.getBase()
                              : access.getAddress(run, 0, isWhole));
  Values indices = isMemref ? access.getIndices(run, 0) : Values();
  Value mask = isWhole ? access.isAccessed(run, 0) : run.on;
  if (!isWhole && !run.masks.empty())
    mask = b.concat(llvm::map_to_vector(run.masks, [&](Value one) {
      Value on = b.andThen(run.on, one);
      return on ? on : b.flag(true);
    }));

  auto copy = cast<AtomicOpInterface>(b.clone(*op));
  llvm::append_range(operands, indices);
  for (auto [position, operand] : llvm::enumerate(operands))
    copy->setOperand(position, operand);
  copy.getMaskMutable().assign(isTrue(mask) ? ValueRange() : ValueRange(mask));
  copy->setAttr("order", OrderAttr::get(b.getContext(), Order::Relaxed));
  copy->removeAttr("align");
  if (isWhole && access.runLength > 1)
    copy->setAttr("align", b.getI64IntegerAttr(access.runLength *
                                               access.shape.elementBytes));
  if (isWhole)
    copy->setAttr("in_bounds", b.getUnitAttr());
  // The fences work through it, so it must read and write.
  if (auto update = dyn_cast<AtomicRMWOp>(*copy);
      update && op.getMemoryOrder() != Order::Relaxed)
    update.setObserved(true);
  Tiles results;
  for (Value result : copy->getResults()) {
    result.setType(withLength(getElementTypeOrSelf(result), access.runLength));
    if (!op->use_empty())
      results.push_back(b.elements(result));
  }
  return results;
}

/// Whether a thread may have touched memory since the last barrier.
static bool followsAccesses(Operation *op) {
  for (op = op->getPrevNode(); op; op = op->getPrevNode())
    if (!isMemoryEffectFree(op))
      return !isa<gpu::BarrierOp, SyncCountOp, SyncVoteOp, PrivatizeOp>(op);
  return true;
}

Tiles tile::distribute(Emitter &b, AtomicOpInterface op,
                       const Distribution &all) {
  Order order = op.getMemoryOrder();
  if (isBlockRelease(op) && followsAccesses(op))
    gpu::BarrierOp::create(b);
  TileAccess access(b, op, all);
  const ThreadShare &share = access.share;
  SmallVector<Type> resultTypes;
  if (!op->use_empty())
    for (Type type : op->getResultTypes())
      resultTypes.push_back(getElementTypeOrSelf(type));

  auto issue = [&] {
    if (isBlockRelease(op))
      FenceOp::create(b, order == Order::SeqCst ? order : Order::Release,
                      op.getScope());
    Tiles results = access.emit(
        resultTypes,
        [&](const Run &run) { return emitAtomic(b, op, access, run, true); },
        [&](const Run &run) { return emitAtomic(b, op, access, run, false); },
        /*mostUnrolled=*/1);
    if (isBlockAcquire(op))
      FenceOp::create(b, Order::Acquire, op.getScope());
    return flatten(results);
  };
  // A thread's first register has its lowest coordinates.
  Values flat = b.ifElse(b.both(share.isOwner(), share.isReal(0)), issue, [&] {
    Values zeros;
    for (Type type : resultTypes)
      zeros.append(share.size(), b.zero(type));
    return zeros;
  });
  Tiles results;
  for (size_t i = 0; i < flat.size(); i += share.size())
    results.emplace_back(ArrayRef(flat).slice(i, share.size()));

  if (!results.empty() && share.hasCopies())
    return exchange(b, op, all.chip, results, share, share, isBlockAcquire(op));
  if (isBlockAcquire(op))
    gpu::BarrierOp::create(b);
  return results;
}
