//===- MemoryOps.cpp - Loads, stores and atomics of tiles -----------------===//

#include "Distribute/TileAccess.h"
#include "Support/PassDialects.h"
#include "Support/TileRules.h"

using namespace mlir;
using namespace mlir::tile;

Tiles tile::distribute(Emitter &b, LoadOp op, const Distribution &all) {
  return TileAccess(b, op, all).emit();
}

Tiles tile::distribute(Emitter &b, StoreOp op, const Distribution &all) {
  TileAccess access(b, op, all);
  b.ifThen(access.share.isOwner(), [&] { access.emit(); });
  return {};
}

/// Whether a thread may have touched memory since the last barrier.
static bool followsAccesses(Operation *op) {
  for (op = op->getPrevNode(); op; op = op->getPrevNode())
    if (!isMemoryEffectFree(op))
      return !isa<gpu::BarrierOp, SyncCountOp, SyncVoteOp, PrivatizeOp>(op);
  return true;
}

/// Only an element's owner stores it, so its copies then need no value.
static bool areResultsOnlyStored(Operation *op) {
  return llvm::all_of(op->getUses(), [](OpOperand &use) {
    auto store = dyn_cast<StoreOp>(use.getOwner());
    return store && &use == &store.getValueMutable();
  });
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
    Tiles results = access.emit();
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

  if (share.hasCopies() && !areResultsOnlyStored(op))
    return exchange(b, op, all.chip, results, share, share, isBlockAcquire(op));
  if (isBlockAcquire(op))
    gpu::BarrierOp::create(b);
  return results;
}
