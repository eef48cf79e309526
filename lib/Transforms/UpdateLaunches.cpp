//===- UpdateLaunches.cpp - Hosts supply a kernel's dynamic memory --------===//

#include "Support/PassDialects.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/DynamicMemory.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEUPDATELAUNCHES
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

void tile::updateLaunches(Operation *root) {
  SymbolTableCollection symbols;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<gpu::GPUModuleOp>(op))
      return WalkResult::skip();
    auto launch = dyn_cast<gpu::LaunchFuncOp>(op);
    // A kernel that is already a binary has no symbol.
    Operation *kernel =
        launch ? symbols.lookupNearestSymbolFrom(op, launch.getKernel())
               : nullptr;
    int64_t missing =
        kernel ? getReservedBytes(kernel) - getReservedBytes(op) : 0;
    if (missing > 0) {
      Emitter b(op);
      Value given = launch.getDynamicSharedMemorySize();
      launch.getDynamicSharedMemorySizeMutable().assign(
          given ? b.add(given, missing) : b.i32(missing));
      op->setAttr(kReservedBytesAttr, kernel->getAttr(kReservedBytesAttr));
    }
    return WalkResult::advance();
  });
}

namespace {
struct UpdateLaunches : tile::impl::TileUpdateLaunchesBase<UpdateLaunches> {
  void runOnOperation() override { updateLaunches(getOperation()); }
};
} // namespace
