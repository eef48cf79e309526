//===- GPUToTile.cpp - Upstream's atomics and collectives as tile ops -----===//

#include "GPUToTile/GPUToTile.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tile/Analysis/Uniformity.h"
#include "tile/Conversion/Passes.h"
#include "tile/Target/ModuleTargets.h"
#include "tile/Utils/Kernels.h"

namespace mlir::tile {
#define GEN_PASS_DEF_CONVERTGPUTOTILE
#include "tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

static bool isAtomic(Operation *op) {
  return isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op);
}

static bool isReduction(Operation *op) {
  return isa<gpu::AllReduceOp, gpu::SubgroupReduceOp>(op);
}

static bool isOnDevice(Operation *op) {
  return op->getParentOfType<gpu::GPUModuleOp>() ||
         op->getParentOfType<gpu::LaunchOp>();
}

/// Each shuffle, and whether the whole block is proved to reach it together.
static SmallVector<std::pair<Operation *, bool>>
findShuffles(Operation *root, std::optional<int64_t> warpSize) {
  SmallVector<std::pair<Operation *, bool>> shuffles;
  DenseMap<Operation *, UniformityAnalysis> analyses;
  root->walk([&](Operation *op) {
    if (!isUpstreamShuffle(op))
      return;
    Operation *body = getEnclosingBody(op);
    shuffles.emplace_back(op, body && isKernel(body) &&
                                  isProvedUniformInBlock(
                                      analyses.try_emplace(body, body, warpSize)
                                          .first->second.getControl(op)
                                          .level));
  });
  return shuffles;
}

namespace {
struct ConvertGPUToTile : tile::impl::ConvertGPUToTileBase<ConvertGPUToTile> {
  using Base::Base;

  bool canScheduleOn(RegisteredOperationName name) const override {
    return name.hasTrait<OpTrait::SymbolTable>();
  }

  void runOnOperation() override {
    if (failed(convert(getOperation())))
      signalPassFailure();
  }

  FailureOr<AtomicClauses> getClauses(Location loc) const;
  LogicalResult convert(Operation *root) const;
};
} // namespace

FailureOr<AtomicClauses> ConvertGPUToTile::getClauses(Location loc) const {
  std::optional<Order> knownOrder = symbolizeOrder(order);
  if (!knownOrder)
    return emitError(loc) << "unknown order '" << order.getValue()
                          << "'; the orders are relaxed, acquire, release, "
                             "acq_rel and seq_cst";
  std::optional<Scope> knownScope = symbolizeScope(scope);
  if (!knownScope)
    return emitError(loc) << "unknown scope '" << scope.getValue()
                          << "'; the scopes are block, cluster, device and "
                             "system";
  if (coarseGrained && knownScope == Scope::System)
    return emitError(loc, "coarse-grained memory is coherent only within the "
                          "device, so it needs a scope below system");
  return AtomicClauses{*knownOrder, *knownScope, flushDenormals, coarseGrained};
}

LogicalResult ConvertGPUToTile::convert(Operation *root) const {
  FailureOr<AtomicClauses> clauses = getClauses(root->getLoc());
  const Chip *target = chip.empty() ? inferChip(root) : resolveChip(root, chip);
  if (failed(clauses) || (!chip.empty() && !target))
    return failure();

  SmallVector<Operation *> atomics;
  bool marksDeviceCode = false;
  root->walk([&](Operation *op) {
    marksDeviceCode |= isa<gpu::GPUModuleOp, gpu::LaunchOp>(op);
    if (isAtomic(op) || isLLVMAtomic(op))
      atomics.push_back(op);
  });

  bool isRefused = false, mayDiverge = false;
  CallSites calls(root);
  for (Operation *op : atomics)
    if (!marksDeviceCode || isOnDevice(op))
      isRefused |= failed(isAtomic(op) ? convertAtomic(op, *clauses, calls)
                                       : convertLLVMAtomic(op, target, calls));

  std::optional<int64_t> warpSize;
  if (target)
    warpSize = target->warpSize;
  for (auto [shuffle, isReachedByAll] : findShuffles(root, warpSize))
    isRefused |= failed(convertShuffle(shuffle, target, isReachedByAll));
  root->walk([&](Operation *op) {
    if (isReduction(op) && op->hasAttr("uniform"))
      isRefused |= failed(convertReduction(op, /*active=*/{}));
    else if (isReduction(op))
      mayDiverge = true;
  });
  return failure(
      isRefused ||
      (mayDiverge && failed(convertDivergentReductions(root, warpSize))));
}
