//===- ExpandGridOps.cpp - Checks grid ops, and gives them a workspace ----===//

#include "Grid/Grid.h"
#include "Support/TileRules.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/Analysis/Uniformity.h"
#include "tile/IR/Walks.h"
#include "tile/Transforms/Passes.h"
#include "tile/Utils/Inlining.h"
#include "tile/Utils/Threads.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEEXPANDGRIDOPS
#include "tile/Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool hasClusters(Operation *kernel) {
  auto stated = kernel->getAttrOfType<DenseI32ArrayAttr>("nvvm.cluster_dim");
  return llvm::product_of(getKnownClusterSize(kernel)) > 1 ||
         (stated && llvm::product_of(stated.asArrayRef()) > 1);
}

static LogicalResult verifyGridKernel(Operation *op) {
  auto kernel = dyn_cast_or_null<gpu::GPUFuncOp>(getEnclosingBody(op));
  if (!kernel || !kernel.isKernel())
    return op->emitOpError("needs to be in a gpu.func kernel, or in a function "
                           "that one calls");
  if (getKnownThreadCount(op).value_or(0) < 1)
    return op->emitOpError(
        "works on tiles, so its kernel needs a known_block_size");
  if (isa<GridScanOp>(op) && hasClusters(kernel))
    return op->emitOpError("cannot be in a kernel with clusters, since it "
                           "renumbers the blocks");
  return success();
}

/// Whether some term of the condition of `branch`, such as the block's id, is
/// known to depend on the block.
static bool testsBlock(Operation *branch,
                       const UniformityAnalysis &uniformity) {
  return isa<scf::IfOp, cf::CondBranchOp>(branch) &&
         llvm::any_of(traceElementwise(branch->getOperand(0)), [&](Value term) {
           return uniformity.get(term) == Uniformity::Block;
         });
}

/// An inner branch that is `Unknown` hides an outer one that is `Block`, so
/// this also asks about the ops around `op`.
static LogicalResult verifyReachedOnce(Operation *op,
                                       const UniformityAnalysis &uniformity) {
  if (isInLoop(op))
    return op->emitOpError(
        "needs every block to reach it exactly once, but is in a loop");
  for (Operation *at = op; !isKernel(at); at = at->getParentOp()) {
    auto [level, cause] = uniformity.getControl(at);
    if (level == Uniformity::Grid ||
        (level == Uniformity::Unknown && !testsBlock(cause, uniformity)))
      continue;
    InFlightDiagnostic error =
        op->emitOpError("needs every block to reach it exactly once, but is "
                        "under control flow that depends on the ");
    error << (variesInBlock(level) ? describeDependence(level) : "block");
    error.attachNote(cause->getLoc()) << "they diverge here";
    return error;
  }
  return success();
}

/// Asserts that all blocks reach `op`, or none. The low half of a cell counts
/// those that do, and the high half those that end without. The last clears it.
static void checkReachedByAll(Operation *op, gpu::GPUFuncOp kernel,
                              WorkspaceAllocator &workspace, bool emitsCheck) {
  Emitter b(&kernel.getBody().front().front());
  b.setLoc(op->getLoc());
  // The size of the workspace must not depend on `emitsCheck`.
  Value cell = workspace.allocateFixed(b, b.getI64Type());
  if (!emitsCheck)
    return;
  Value counted =
      memref::AllocaOp::create(b, MemRefType::get({}, b.getI32Type()));
  memref::StoreOp::create(b, b.i32(0), counted);

  auto count = [&](bool reaches) {
    Value isCounted = b.ne(memref::LoadOp::create(b, counted), 0);
    Value isFirstThread = b.eq(emitThreadRank(b, op), 0);
    b.ifThen(b.bitAnd(isFirstThread, b.bitNot(isCounted)), [&] {
      memref::StoreOp::create(b, b.i32(1), counted);
      Value one = b.constant(b.getI64Type(), int64_t(1) << (reaches ? 0 : 32));
      Value old = AtomicRMWOp::create(b, Kind::Add, one, cell, ValueRange(),
                                      Order::Relaxed);
      Value alike = b.zext(old, b.getI32Type());
      Value unlike = b.zext(b.shr(old, 32), b.getI32Type());
      if (!reaches)
        std::swap(alike, unlike);
      b.check(b.eq(unlike, 0), "some blocks reach this " +
                                   op->getName().stripDialect() +
                                   ", and others skip it");
      b.ifThen(b.eq(b.add(alike, 1), emitBlockCount(b)), [&] {
        AtomicStoreOp::create(b, b.zero(b.getI64Type()), cell, ValueRange(),
                              Order::Relaxed);
      });
    });
  };
  b.setInsertionPoint(op);
  count(/*reaches=*/true);
  for (Block &block : kernel.getBody())
    if (isa<gpu::ReturnOp>(block.getTerminator())) {
      b.setInsertionPoint(block.getTerminator());
      count(/*reaches=*/false);
    }
}

static bool declaresWorkspace(gpu::GPUFuncOp kernel) {
  unsigned count = kernel.getNumArguments();
  return count != 0 && kernel.getArgAttr(count - 1, kWorkspaceAttr);
}

/// For a host that launches the kernel by its own means.
static void checkWorkspaceSize(gpu::GPUFuncOp kernel, Value bytes,
                               WorkspaceSize size) {
  Emitter b(&kernel.getBody().front().front());
  b.setLoc(bytes.getLoc());
  Value blocks = b.zext(emitBlockCount(b), b.getIndexType());
  b.check(b.ge(b.make<memref::DimOp>(bytes, 0),
               b.add(b.mul(blocks, int64_t(size.bytesPerBlock)),
                     int64_t(size.fixedBytes))),
          "the workspace needs " + Twine(size.fixedBytes) + " bytes, and " +
              Twine(size.bytesPerBlock) + " for each block");
}

namespace {
struct ExpandGridOps : tile::impl::TileExpandGridOpsBase<ExpandGridOps> {
  using Base::Base;

  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    if (failed(expandAll(getOperation())))
      signalPassFailure();
  }

  LogicalResult expandAll(Operation *module) const;
  LogicalResult expandKernel(gpu::GPUFuncOp kernel,
                             ArrayRef<Operation *> ops) const;
};
} // namespace

LogicalResult ExpandGridOps::expandKernel(gpu::GPUFuncOp kernel,
                                          ArrayRef<Operation *> ops) const {
  UniformityAnalysis uniformity(kernel, /*warpSize=*/std::nullopt);
  SmallVector<Operation *> unproved;
  for (Operation *op : ops) {
    if (failed(verifyReachedOnce(op, uniformity)))
      return failure();
    if (uniformity.getControl(op).level != Uniformity::Grid)
      unproved.push_back(op);
  }

  bool isDeclared = declaresWorkspace(kernel);
  if (!isDeclared && failed(appendWorkspace(kernel, barePointers)))
    return kernel.emitOpError("cannot take a workspace");
  unsigned position = kernel.getNumArguments() - 1;
  if (Value bytes = kernel.getArgument(position); !bytes.use_empty())
    return bytes.user_begin()->emitOpError(
        "uses the workspace, which only the kernel's grid ops may");
  kernel.removeArgAttr(position, kWorkspaceAttr);
  WorkspaceAllocator workspace(kernel);

  for (Operation *op : unproved)
    checkReachedByAll(op, kernel, workspace, checkPromises);
  bool scans = llvm::any_of(ops, llvm::IsaPred<GridScanOp>);
  for (Operation *op : ops) {
    Emitter b(op);
    auto scan = dyn_cast<GridScanOp>(op);
    op->replaceAllUsesWith(
        scan ? expandGridOp(b, scan, workspace)
             : expandGridOp(b, cast<GridReduceOp>(op), workspace));
    op->erase();
  }
  if (scans && failed(numberBlocksByArrival(kernel, workspace)))
    return failure();

  WorkspaceSize size = workspace.recordSize();
  if (isDeclared)
    checkWorkspaceSize(kernel, kernel.getArgument(position), size);
  return success();
}

LogicalResult ExpandGridOps::expandAll(Operation *module) const {
  auto holdsBlockId = [](FunctionOpInterface function) {
    return anyOpOf(function, readsBlockId);
  };
  if (anyOpOf(module, llvm::IsaPred<GridScanOp>) &&
      failed(inlineCalls(module, holdsBlockId,
                         "block ids, which a grid scan renumbers")))
    return failure();

  llvm::MapVector<gpu::GPUFuncOp, SmallVector<Operation *>> kernels;
  WalkResult result = module->walk([&](Operation *op) -> WalkResult {
    if (auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
        kernel && declaresWorkspace(kernel))
      kernels.try_emplace(kernel);
    if (!isa<GridReduceOp, GridScanOp>(op))
      return success();
    if (failed(verifyGridKernel(op)))
      return failure();
    kernels[op->getParentOfType<gpu::GPUFuncOp>()].push_back(op);
    return success();
  });
  return success(!result.wasInterrupted() &&
                 llvm::all_of(kernels, [&](const auto &entry) {
                   return succeeded(expandKernel(entry.first, entry.second));
                 }));
}
