//===- NaNSearch.cpp - A grid learns that an array has no NaN -------------===//

#include "Legalize/NaNSearch.h"

#include "Grid/Grid.h"
#include "Support/Addressing.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

/// A counter's low half counts the reports, and its high half those of no NaN.
constexpr int64_t kHalfBits = 16, kMostSearchers = 1 << (kHalfBits - 1);
/// Every warp reads the counter, which is more than one slice of the L2 can
/// serve. So it has copies, this many words apart.
constexpr int64_t kCopies = 32, kCopyStride = 64;

/// Loads queue behind the other blocks' atomics, so a thread issues these at
/// once.
constexpr int64_t kLoadsInFlight = 8;
/// Beyond either, a search takes too long: for the grid's threads, or because
/// the array is not in the L2.
constexpr int64_t kMostPerThread = 64, kMostElements = 1 << 24;
/// With fewer adds, a launch is nearly over before the search is.
constexpr int64_t kFewestAdds = 1 << 21;

static Value emitElementCount(Emitter &b, Value memref) {
  Value count = b.constant(b.getI64Type(), 1);
  for (int64_t dimension :
       llvm::seq(cast<MemRefType>(memref.getType()).getRank()))
    count =
        b.mul(count, b.zext(emitExtent(b, memref, dimension), b.getI64Type()));
  return count;
}

/// The largest argument, such as the keys, stands for the number of adds.
static Value emitIsWorthSearching(Emitter &b, gpu::GPUFuncOp kernel,
                                  Value elements, Value threads) {
  Value fewestAdds = b.max(b.mul(elements, 2), kFewestAdds);
  Value hasManyAdds = b.flag(false);
  unsigned own = kernel.getNumArguments() - (getWorkspaceSize(kernel) ? 1 : 0);
  for (Value argument : kernel.getArguments().take_front(own))
    if (isa<MemRefType>(argument.getType()))
      hasManyAdds =
          b.bitOr(hasManyAdds,
                  settle(b, b.ge(emitElementCount(b, argument), fewestAdds)));
  Value blocks = emitBlockCount(b, /*width=*/64);
  Value each = b.mul(b.zext(threads, b.getI64Type()), kMostPerThread);
  Value most = b.min(b.mul(blocks, each), kMostElements);
  Value isQuick = b.bitAnd(b.lt(b.sub(elements, 1), most),
                           b.lt(blocks, int64_t(kMaxWorkspaceBlocks)));
  return b.bitAnd(hasManyAdds, settle(b, isQuick));
}

/// Whether any of the elements `first + k * step` of `array` is a NaN. Those
/// numbers and `elements` are i32s.
static Value emitHasNaN(Emitter &b, Value array, Value first, Value step,
                        Value elements) {
  auto load = [&](Value number) {
    Value exists = b.lt(number, elements);
    auto element = AtomicLoadOp::create(b, getElementTypeOrSelf(array), array,
                                        emitIndices(b, array, number),
                                        Order::Relaxed, Scope::Device, exists);
    element.setInBounds(true);
    return element.getValue();
  };
  auto searchFrom = [&](Value number, ValueRange found) -> Values {
    Values loaded;
    for (int64_t k : llvm::seq(kLoadsInFlight))
      loaded.push_back(load(b.add(number, b.mul(step, k))));
    Value hasNaN = found[0];
    for (Value element : loaded)
      hasNaN = b.bitOr(hasNaN, b.isNaN(element));
    return {hasNaN};
  };
  return b.loop(first, elements, b.mul(step, kLoadsInFlight), b.flag(false),
                searchFrom)[0];
}

void NaNSearch::report(Emitter &b, Operation *kernel, Value foundNone) const {
  Value term = b.add(b.shl(b.zext(foundNone, b.getI32Type()), kHalfBits), 1);
  auto reportTo = [&](Value copy, ValueRange) {
    Values indices = addressRow(b, copy);
    Value old = AtomicRMWOp::create(b, Kind::Add, term, counters, indices,
                                    Order::Relaxed);
    AtomicStoreOp::create(b, b.i32(0), counters, indices, Order::Relaxed,
                          Scope::Device,
                          b.eq(b.bitAnd(old, (1 << kHalfBits) - 1), searchers));
    return Values();
  };
  b.loop(emitThreadRank(b, kernel), kCopies, emitThreadCount(b, kernel), {},
         reportTo);
}

bool NaNSearch::isAllowedIn(Operation *kernel) {
  // A workspace that is there already may have been sized by its host.
  return isa<gpu::GPUFuncOp>(kernel) && kernel->hasAttr(kMayAddWorkspaceAttr) &&
         !getWorkspaceSize(kernel);
}

std::optional<NaNSearch> NaNSearch::start(Emitter &b, gpu::GPUFuncOp kernel,
                                          Value array, Value isOnlyAddedTo,
                                          bool barePointers) {
  GridLine grid(b, /*axis=*/std::nullopt);
  Value threads = emitThreadCount(b, kernel);
  Value elements = emitElementCount(b, array);
  NaNSearch search;
  search.isOn = b.bitAnd(isOnlyAddedTo,
                         emitIsWorthSearching(b, kernel, elements, threads));
  if (isFalse(search.isOn) || (!getWorkspaceSize(kernel) &&
                               failed(appendWorkspace(kernel, barePointers))))
    return std::nullopt;
  WorkspaceAllocator workspace(kernel);
  search.counters =
      workspace.allocateFixed(b, b.getI32Type(), {kCopies, kCopyStride});
  workspace.recordSize();

  elements = b.zext(elements, b.getI32Type());
  search.searchers = b.min(
      b.make<arith::CeilDivUIOp>(elements, b.mul(threads, kLoadsInFlight)),
      b.min(grid.count, kMostSearchers));
  search.knows =
      memref::AllocaOp::create(b, MemRefType::get({}, b.getI1Type()));
  memref::StoreOp::create(b, b.flag(false), search.knows);
  search.ownCopy = b.rem(grid.rank, kCopies);
  b.ifThen(b.bitAnd(search.isOn, b.lt(grid.rank, search.searchers)), [&] {
    Value first = b.add(b.mul(grid.rank, threads), emitThreadRank(b, kernel));
    Value hasNaN =
        emitHasNaN(b, array, first, b.mul(search.searchers, threads), elements);
    search.report(b, kernel,
                  b.bitNot(SyncVoteOp::create(b, VoteKind::Any, hasNaN)));
  });

  Value isLast = b.bitAnd(search.isOn, b.eq(b.add(grid.rank, 1), grid.count));
  for (Block &block : kernel.getBody())
    if (isa<gpu::ReturnOp>(block.getTerminator())) {
      Emitter end(block.getTerminator());
      end.ifThen(isLast, [&] { search.report(end, kernel, end.flag(false)); });
    }
  return search;
}

Value NaNSearch::emitFoundNone(Emitter &b, Value isAsked) const {
  Value knew = memref::LoadOp::create(b, knows);
  isAsked = b.bitAnd(b.bitAnd(isAsked, isOn), b.bitNot(knew));
  Value counter =
      AtomicLoadOp::create(b, b.getI32Type(), counters, addressRow(b, ownCopy),
                           Order::Relaxed, Scope::Device, isAsked);
  Value learns =
      b.bitAnd(isAsked, b.eq(counter, b.mul(searchers, (1 << kHalfBits) + 1)));
  Value foundNone = b.bitOr(knew, learns);
  memref::StoreOp::create(b, foundNone, knows);
  return foundNone;
}
