//===- HoistLoads.cpp - Starting independent loads together ---------------===//
//
// A norm loads its row, reduces it and then loads its weights. A barrier lies
// between the two loads, so no later compiler overlaps them.
//
//===----------------------------------------------------------------------===//

#include "Support/PassDialects.h"
#include "Traffic/Traffic.h"
#include "tile/Analysis/MemoryEffects.h"
#include "tile/IR/Walks.h"
#include "tile/Utils/Emitter.h"

using namespace mlir;
using namespace mlir::tile;

/// What the loads that move may hold of each thread's registers.
constexpr int64_t kMostHoistedBytes = 128;

/// Group ops and shuffles declare a write only so that they stay in place.
static bool letsLoadsPass(Operation *root) {
  return allOpsOf(root, [](Operation *op) {
    return declaresOnlyReads(op) ||
           isa<GroupReduceOp, GroupScanOp, ShuffleOp>(op);
  });
}

/// Nothing if `op` is no load that can move.
static std::optional<int64_t> countLoadedBytes(Operation *op) {
  auto access = dyn_cast<MultiAccessOp>(op);
  if (access ? access.getAccess() != AccessKind::Load
             : !isa<memref::LoadOp>(op) ||
                   !op->getResult(0).getType().isIntOrIndexOrFloat())
    return std::nullopt;
  return op->getNumResults() * Emitter(op).bytesOf(op->getResult(0).getType());
}

void tile::hoistLoads(gpu::GPUFuncOp kernel) {
  int64_t room = kMostHoistedBytes;
  for (Block &block : kernel.getBody()) {
    // The first op that waits, since the last one that no load may pass.
    Operation *place = nullptr;
    auto isReady = [&](Value value) {
      Operation *source = value.getDefiningOp();
      return !source || source->getBlock() != &block ||
             source->isBeforeInBlock(place);
    };
    for (Operation &op : llvm::make_early_inc_range(block)) {
      if (!letsLoadsPass(&op))
        place = nullptr;
      else if (!place &&
               isa<GroupReduceOp, GroupScanOp, LoopLikeOpInterface>(op))
        place = &op;
      std::optional<int64_t> bytes =
          place ? countLoadedBytes(&op) : std::nullopt;
      if (!bytes || *bytes > room)
        continue;
      if (auto slice = sliceArithmetic(op.getOperands(), isReady)) {
        room -= *bytes;
        for (Operation *needed : *slice)
          needed->moveBefore(place);
        op.moveBefore(place);
      }
    }
  }
}
