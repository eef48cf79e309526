//===- IdleWarps.cpp - Warps that would only repeat the first -------------===//

#include "Support/IdleWarps.h"

#include "Support/PassDialects.h"
#include "Support/TileRules.h"
#include "tile/Analysis/MemoryEffects.h"
#include "tile/Analysis/Provenance.h"
#include "tile/IR/Walks.h"
#include "tile/Utils/Threads.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;

static bool holdsForAllOps(FunctionOpInterface function,
                           function_ref<bool(Operation *)> test) {
  return allOpsOf(function,
                  [&](Operation *op) { return op == function || test(op); });
}

/// Barriers guard the reuse of workgroup memory, so they must stay the block's.
static bool isInWorkgroupMemory(Value value) {
  return isMemory(value) && getProvedSpace(value) == Space::Workgroup;
}

bool tile::mayRetireWarps(FunctionOpInterface function, const Chip &chip) {
  return chip.vendor == Vendor::NVIDIA && isa<gpu::GPUFuncOp>(*function) &&
         isKernel(function) && holdsForAllOps(function, [](Operation *op) {
           return !isa<PrivatizeOp>(op) &&
                  llvm::none_of(op->getOperands(), isInWorkgroupMemory) &&
                  (isTileLevel(op) || isa<gpu::BarrierOp>(op) ||
                   declaresOnlyReads(op));
         });
}

bool tile::fitsFirstWarp(FunctionOpInterface function, const Chip &chip) {
  auto fits = [&](Type type) {
    return !hasLayout(type) || getLayout(type).getNumThreads() <= chip.warpSize;
  };
  auto allFit = [&](Operation *op) {
    return llvm::all_of(op->getOperandTypes(), fits) &&
           llvm::all_of(op->getResultTypes(), fits);
  };
  return getKnownThreadCount(function).value_or(1) > chip.warpSize &&
         holdsForAllOps(function, allFit) && mayRetireWarps(function, chip);
}

static bool staysInOneWarp(Operation *op, const Chip &chip) {
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<GroupReduceOp, GroupScanOp>([&](auto group) {
        return group.getOver() != Level::Cluster && group.getSize() &&
               chip.warpSize %
                       (*group.getSize() * group.getStride().value_or(1)) ==
                   0;
      })
      .Case<FenceOp, MultiAccessOp, ShuffleOp, SyncWarpOp, cf::AssertOp,
            gpu::BarrierOp>([](auto) { return true; })
      .Default([](Operation *other) {
        return declaresOnlyReads(other) &&
               llvm::none_of(other->getResults(), isInWorkgroupMemory);
      });
}

void tile::retireIdleWarps(FunctionOpInterface kernel, const Chip &chip) {
  if (!holdsForAllOps(kernel,
                      [&](Operation *op) { return staysInOneWarp(op, chip); }))
    return;
  kernel.walk([](gpu::BarrierOp barrier) {
    Emitter b(barrier);
    SyncWarpOp::create(b, Value());
    barrier.erase();
  });
  Block *entry = &kernel.front();
  Emitter b(&entry->front());
  Block *work = entry->splitBlock(entry->begin());
  Block *leave = b.createBlock(work);
  gpu::ReturnOp::create(b);
  b.setInsertionPointToEnd(entry);
  cf::CondBranchOp::create(b, b.lt(emitThreadRank(b, kernel), chip.warpSize),
                           work, leave);
}
