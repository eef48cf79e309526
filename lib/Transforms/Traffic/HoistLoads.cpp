//===- HoistLoads.cpp - Starting independent loads together ---------------===//
//
// A norm loads its row, reduces it and then loads its weights. A barrier lies
// between the two loads, so no later compiler overlaps them.
//
//===----------------------------------------------------------------------===//

#include "Support/PassDialects.h"
#include "Traffic/Traffic.h"
#include "tile/IR/Walks.h"

using namespace mlir;
using namespace mlir::tile;

/// What the loads that move may hold of each thread's registers.
constexpr int64_t kMostHoistedBytes = 128;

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
      if (!allOpsOf(&op, letsLoadsPass))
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
