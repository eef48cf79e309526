//===- Workload.cpp - What is known of a region's updates -----------------===//

#include "Privatize/Workload.h"

#include "Support/KernelAccesses.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/Analysis/Integers.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

constexpr int64_t kGuessedThreads = 256;

static void measureSpan(Workload &work, TypedValue<MemRefType> memref,
                        IntegerAnalysis &integers) {
  auto extend = [](int64_t span, int64_t size, int64_t stride) {
    auto limit = [](int64_t number) {
      return std::clamp<int64_t>(number, 0, kKeyLimit);
    };
    return limit(span + limit(limit(size) - 1) * limit(stride));
  };
  int64_t most = 1;
  for (int64_t dimension : llvm::seq(memref.getType().getRank())) {
    KnownInteger size = integers.ofSize(memref, dimension);
    KnownInteger stride = integers.ofStride(memref, dimension);
    work.rowLength = size.getConstant().value_or(0);
    work.leastSpan = extend(work.leastSpan, size.getLowest(),
                            std::max<int64_t>(stride.getLowest(), 1));
    bool isBounded = stride.getLowest() >= 0 && stride.getHighest() < kKeyLimit;
    most = isBounded ? extend(most, size.getHighest(), stride.getHighest())
                     : kKeyLimit;
  }
  if (most < kKeyLimit)
    work.mostSpan = most;
}

static uint64_t countMostTurns(Operation *op, IntegerAnalysis &integers) {
  auto loop = dyn_cast<scf::ForOp>(op);
  if (!loop)
    return runsOneRegionOnce(op) ? 1 : UINT64_MAX;
  int64_t first = integers.of(loop.getLowerBound()).getLowest();
  int64_t end = integers.of(loop.getUpperBound()).getHighest();
  int64_t step = integers.of(loop.getStep()).getLowest();
  if (first < 0 || end < first)
    return UINT64_MAX;
  return llvm::divideCeilSigned(end - first, std::max<int64_t>(step, 1));
}

Workload::Workload(PrivatizeOp op, ArrayRef<Update> updates)
    : threads(getKnownThreadCount(op).value_or(kGuessedThreads)),
      updatesRows(llvm::all_of(updates, [](Update update) {
        return classifyLastIndex(update.op, update.run) == IndexSource::Thread;
      })) {
  Emitter b(op);
  IntegerAnalysis integers(b);
  measureSpan(*this, op.getMemref(), integers);

  for (Update update : updates) {
    uint64_t count = threads * update.getLength();
    auto loop = update.op->getParentOfType<LoopLikeOpInterface>();
    if (loop && op->isAncestor(loop))
      updatesInFlight += count;
    for (Operation *around = update.op->getParentOp(); around != op;
         around = around->getParentOp())
      count = llvm::SaturatingMultiply(count, countMostTurns(around, integers));
    mostInBlock = llvm::SaturatingAdd(mostInBlock, count);
  }

  if (std::optional<int64_t> blocks = getKnownBlockCount(op);
      blocks && isKernel(getEnclosingBody(op)) && !canRunAgain(op))
    mostInLaunch = llvm::SaturatingMultiply<uint64_t>(mostInBlock, *blocks);
}
