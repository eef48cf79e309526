//===- Uniformity.cpp - Control flow that a whole block follows -----------===//

#include "GPUToTile/GPUToTile.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tile;

static bool isKernel(Operation *op) {
  return isa<gpu::LaunchOp>(op) ||
         op->hasAttr(gpu::GPUDialect::getKernelFuncAttrName());
}

static SmallVector<Value> getBounds(scf::ForOp loop) {
  return {loop.getLowerBound(), loop.getUpperBound(), loop.getStep()};
}

/// The values that make `value` the same in all threads if they are, or nothing
/// if it may differ regardless.
static std::optional<SmallVector<Value>> getDeciders(Value value) {
  Operation *owner = value.getParentRegion()->getParentOp();
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    if (auto loop = dyn_cast<scf::ForOp>(owner);
        loop && value == loop.getInductionVar())
      return getBounds(loop);
    auto function = dyn_cast<FunctionOpInterface>(owner);
    if (function && isKernel(function) && argument.getOwner()->isEntryBlock() &&
        argument.getArgNumber() < function.getNumArguments())
      return SmallVector<Value>();
    return std::nullopt;
  }
  Operation *op = value.getDefiningOp();
  if (isa<gpu::BlockIdOp, gpu::BlockDimOp, gpu::GridDimOp, gpu::ClusterIdOp,
          gpu::SubgroupSizeOp, gpu::NumSubgroupsOp>(op))
    return SmallVector<Value>();
  // Being pure is not enough: `gpu.thread_id` is.
  bool isArithmetic = isa<memref::DimOp>(op) ||
                      llvm::is_contained({"affine", "arith", "index", "math"},
                                         op->getName().getDialectNamespace());
  if (isArithmetic && op->getNumRegions() == 0 && isMemoryEffectFree(op))
    return SmallVector<Value>(op->getOperands());
  return std::nullopt;
}

static bool areUniform(ValueRange values) {
  llvm::SetVector<Value> seen(values.begin(), values.end());
  for (size_t i = 0; i < seen.size(); ++i) {
    std::optional<SmallVector<Value>> deciders = getDeciders(seen[i]);
    if (!deciders)
      return false;
    seen.insert_range(*deciders);
  }
  return true;
}

bool tile::hasUniformControl(Operation *op) {
  if (auto loop = dyn_cast<scf::ForOp>(op))
    return areUniform(getBounds(loop));
  if (isa<scf::IfOp, scf::IndexSwitchOp>(op))
    return areUniform(op->getOperands());
  return isa<memref::AllocaScopeOp, PrivatizeOp>(op);
}

bool tile::isReachedByAll(Operation *op) {
  for (; op->getBlock() && op->getBlock()->isEntryBlock();
       op = op->getParentOp()) {
    if (isKernel(op->getParentOp()))
      return true;
    if (!hasUniformControl(op->getParentOp()))
      return false;
  }
  return false;
}
