//===- UpdateLaunches.cpp - Hosts supply what a kernel needs --------------===//

#include "Support/PassDialects.h"
#include "tile/Transforms/Launches.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/DynamicMemory.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEUPDATELAUNCHES
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static void supplyDynamicMemory(Emitter &b, gpu::LaunchFuncOp launch,
                                int64_t bytes) {
  int64_t missing = bytes - getReservedBytes(launch);
  if (missing <= 0)
    return;
  Value given = launch.getDynamicSharedMemorySize();
  launch.getDynamicSharedMemorySizeMutable().assign(
      given ? b.add(given, missing) : b.i32(missing));
  launch->setAttr(kReservedBytesAttr, b.getI64IntegerAttr(bytes));
}

static LogicalResult supplyClusterSize(Emitter &b, gpu::LaunchFuncOp launch,
                                       ArrayRef<unsigned> size) {
  if (launch.hasClusterSize()) {
    gpu::KernelDim3 given = launch.getClusterSizeOperandValues();
    for (auto [value, wanted] :
         llvm::zip_equal(std::array{given.x, given.y, given.z}, size))
      if (getConstantIntValue(value).value_or(wanted) != wanted)
        return launch.emitOpError("has other clusters than its kernel's "
                                  "known_cluster_size of (")
               << size << ")";
  } else if (llvm::product_of(size) > 1) {
    Type type = launch.getGridSizeX().getType();
    launch.getClusterSizeXMutable().assign(b.constant(type, size[0]));
    launch.getClusterSizeYMutable().assign(b.constant(type, size[1]));
    launch.getClusterSizeZMutable().assign(b.constant(type, size[2]));
  }
  return success();
}

static void supplyWorkspace(Emitter &b, gpu::LaunchFuncOp launch,
                            WorkspaceSize size) {
  if (launch->hasAttr(kWorkspaceAddedAttr))
    return;
  launch->setAttr(kWorkspaceAddedAttr, b.getUnitAttr());
  Value bytes = b.index(size.bytesPerBlock);
  gpu::KernelDim3 grid = launch.getGridSizeOperandValues();
  for (Value blocks : {grid.x, grid.y, grid.z})
    bytes = b.mul(bytes, b.zext(blocks, b.getIndexType()));
  // Upstream's runtimes set no single bytes.
  Value words = b.div(b.add(bytes, int64_t(size.fixedBytes + 3)), 4);
  auto allocate = gpu::AllocOp::create(
      b, MemRefType::get(ShapedType::kDynamic, b.getI8Type()), Type(),
      ValueRange(), b.mul(words, 4), ValueRange());
  Value workspace = allocate.getMemref();
  Value view = memref::ViewOp::create(
      b, MemRefType::get(ShapedType::kDynamic, b.getI32Type()), workspace,
      b.index(0), words);
  gpu::MemsetOp::create(b, Type(), ValueRange(), view, b.i32(0));
  launch.getKernelOperandsMutable().append(workspace);

  b.setInsertionPointAfter(launch);
  Value launched = launch.getAsyncToken();
  if (!launched) {
    gpu::DeallocOp::create(b, Type(), ValueRange(), workspace);
    return;
  }
  auto free =
      gpu::DeallocOp::create(b, launched.getType(), launched, workspace);
  launched.replaceAllUsesExcept(free.getAsyncToken(), free);
}

LogicalResult tile::supplyLaunch(gpu::LaunchFuncOp launch,
                                 const LaunchNeeds &needs) {
  Emitter b(launch);
  supplyDynamicMemory(b, launch, needs.dynamicWorkgroupBytes);
  if (needs.clusterSize &&
      failed(supplyClusterSize(b, launch, *needs.clusterSize)))
    return failure();
  if (needs.workspace)
    supplyWorkspace(b, launch, *needs.workspace);
  return success();
}

/// A kernel's cluster size needs no telling here: it is part of its code.
static LaunchNeeds readLaunchNeeds(Operation *kernel) {
  LaunchNeeds needs;
  needs.dynamicWorkgroupBytes = getReservedBytes(kernel);
  if (kernel->hasAttr(kWorkspaceAddedAttr))
    needs.workspace = getWorkspaceSize(kernel);
  return needs;
}

void tile::updateLaunches(Operation *root) {
  SymbolTableCollection symbols;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<gpu::GPUModuleOp>(op))
      return WalkResult::skip();
    auto launch = dyn_cast<gpu::LaunchFuncOp>(op);
    // A kernel that is already a binary has no symbol.
    if (Operation *kernel =
            launch ? symbols.lookupNearestSymbolFrom(op, launch.getKernel())
                   : nullptr)
      (void)supplyLaunch(launch, readLaunchNeeds(kernel));
    return WalkResult::advance();
  });
}

namespace {
struct UpdateLaunches : tile::impl::TileUpdateLaunchesBase<UpdateLaunches> {
  void runOnOperation() override { updateLaunches(getOperation()); }
};
} // namespace
