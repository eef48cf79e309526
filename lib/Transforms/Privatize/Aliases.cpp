//===- Aliases.cpp - Other names for a privatized memref ------------------===//

#include "Privatize/Aliases.h"

#include "tile/Analysis/Aliasing.h"
#include "tile/Analysis/MemoryEffects.h"
#include "tile/Analysis/Provenance.h"
#include "tile/IR/AccessInfo.h"

using namespace mlir;
using namespace mlir::tile;

static bool isKnownToOverlap(Value value, Value memref) {
  return isa<BaseMemRefType>(value.getType()) &&
         (mayBeViewOf(value, memref) || mayBeViewOf(memref, value) ||
          (shareRoot(value, memref) && alias(value, memref).isPartial()));
}

SmallVector<Operation *> tile::getPrivatizedUpdates(PrivatizeOp op) {
  return op.getUpdates(
      [&](Value value) { return isKnownToOverlap(value, op.getMemref()); });
}

LogicalResult tile::verifyPrivatizedAccesses(PrivatizeOp op) {
  return op.verifyAccesses(
      [&](Value value) { return isKnownToOverlap(value, op.getMemref()); });
}

void tile::forEachRivalAccess(PrivatizeOp op,
                              function_ref<void(Operation *, Value)> visit) {
  SmallVector<Operation *> updates = getPrivatizedUpdates(op);
  if (updates.empty())
    return;
  UserEffectsAnalysis effects;
  op.getRegion().walk([&](Operation *inner) {
    // An update like the region's own commutes with them.
    if (AccessInfo::describes(inner) &&
        PrivatizeOp::findObjection(inner, updates.front()).empty())
      return;
    for (auto [memory, writes] : effects.get(inner).accesses)
      if (memory && !alias(memory, op.getMemref()).isNo())
        visit(inner, memory);
  });
}

Operation *tile::findPossibleOverlap(PrivatizeOp op) {
  Operation *first = nullptr;
  forEachRivalAccess(op, [&](Operation *access, Value memory) {
    if (!first && shareRoot(memory, op.getMemref()))
      first = access;
  });
  return first;
}
