//===- KernelAccesses.cpp - All that a kernel does to memory --------------===//

#include "Support/KernelAccesses.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Analysis/Aliasing.h"
#include "tile/Analysis/MemoryEffects.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::tile;

KernelAccesses::KernelAccesses(FunctionOpInterface kernel) {
  UserEffectsAnalysis analysis;
  kernel.getFunctionBody().walk([&](Operation *op) {
    UserEffects effects = analysis.get(op);
    ordersMemory |= effects.acquires || effects.releases;
    for (Value memory : llvm::make_first_range(effects.accesses))
      accesses.emplace_back(op, memory);
  });
}

SmallVector<Value>
KernelAccesses::findRivals(Value memory,
                           function_ref<bool(Operation *)> isHarmless) const {
  llvm::SetVector<Value> others;
  for (auto [op, accessed] : accesses)
    if (!isHarmless(op))
      others.insert(accessed);
  return llvm::filter_to_vector(others, [&](Value other) {
    return !other || !alias(other, memory).isNo();
  });
}

static IndexSource classifyIndex(Value index) {
  llvm::SetVector<Value> sources;
  sources.insert(index);
  IndexSource found = IndexSource::Other;
  for (size_t i = 0; i < sources.size(); ++i) {
    Operation *op = sources[i].getDefiningOp();
    if (!op)
      continue;
    if (!isMemoryEffectFree(op))
      return IndexSource::Data;
    if (isa<gpu::ThreadIdOp, gpu::LaneIdOp, gpu::GlobalIdOp>(op))
      found = IndexSource::Thread;
    sources.insert_range(op->getOperands());
  }
  return found;
}

IndexSource tile::classifyLastIndex(Operation *access, size_t run) {
  auto multi = dyn_cast<MultiAccessOp>(access);
  if (!multi) {
    OperandRange indices = cast<AccessOpInterface>(access).getIndices();
    return indices.empty() ? IndexSource::Other : classifyIndex(indices.back());
  }
  if (multi.getWindow().empty())
    return IndexSource::Other;
  return classifyIndex(ShapedType::isDynamic(multi.getWindow().back())
                           ? multi.getRunPicks(run).back()
                           : multi.getStarts().back());
}
