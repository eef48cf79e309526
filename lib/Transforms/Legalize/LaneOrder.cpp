//===- LaneOrder.cpp - Lanes take their accesses in their own order -------===//

#include "Legalize/LaneOrder.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "tile/Target/AtomicStrategy.h"
#include "tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

SkewedParts::SkewedParts(Emitter &b, AccessRuns &parts, int64_t count)
    : b(b), count(count), skew(b.bitAnd(b.div(emitThreadRank(b, parts.info.op),
                                              kLineBytes / kWidestAccess),
                                        count - 1)) {
  for (auto [position, part] : llvm::enumerate(parts.runs)) {
    int64_t k = position % count;
    Value &step = part.steps[*parts.along];
    step = b.add(b.sub(step, k * parts.length),
                 b.mul(b.bitXor(skew, k), parts.length));
  }
}

void SkewedParts::restore(MutableArrayRef<Value> loaded) const {
  for (int64_t bit = 1; bit < count; bit *= 2) {
    Value swaps = b.ne(b.bitAnd(skew, bit), 0);
    Values before(loaded.begin(), loaded.end());
    for (auto [position, part] : llvm::enumerate(loaded))
      part = b.select(swaps, before[position ^ bit], before[position]);
  }
}

static bool keepsRowsOnLines(Emitter &b, const AccessRuns &access,
                             int64_t lineLength) {
  return llvm::all_of(ArrayRef(access.strides).drop_back(), [&](Value stride) {
    return isTrue(settle(b, b.eq(b.bitAnd(stride, lineLength - 1), 0)));
  });
}

/// Lists the runs of each stretch of a row in which they lie a line apart.
static SmallVector<SmallVector<Run, 0>> findChains(ArrayRef<Run> runs,
                                                   int64_t lineLength) {
  SmallVector<SmallVector<Run, 0>> chains;
  for (const Run &run : runs) {
    auto *chain = llvm::find_if(chains, [&](ArrayRef<Run> earlier) {
      ArrayRef<Value> last = earlier.back().steps;
      return last.drop_back() == ArrayRef(run.steps).drop_back() &&
             *getConstantIntValue(last.back()) + lineLength ==
                 getConstantIntValue(run.steps.back());
    });
    (chain == chains.end() ? chains.emplace_back() : *chain).push_back(run);
  }
  return chains;
}

void tile::alignScalarsToLines(Emitter &b, AccessRuns &access) {
  auto op = dyn_cast<MultiAccessOp>(access.info.op);
  int64_t bytes = b.bytesOf(access.info.getElementType());
  int64_t lineLength = kLineBytes / bytes;
  if (!op || access.length != 1 || access.window.empty() ||
      ShapedType::isDynamic(access.window.back()) ||
      keepsRowsOnLines(b, access, lineLength))
    return;
  SmallVector<SmallVector<Run, 0>> chains = findChains(access.runs, lineLength);
  if (chains.size() == access.runs.size())
    return;

  Value no = b.flag(false), yes = b.flag(true);
  Value ownOffset =
      b.bitAnd(b.mul(op.getStarts().back(), bytes), kLineBytes - 1);
  access.runs.clear();
  for (MutableArrayRef<Run> chain : chains) {
    Value isAnyOn = no;
    for (Run &run : chain) {
      run.condition = b.both(access.isAccessed(run, 0), yes);
      run.masks.clear();
      isAnyOn = b.bitOr(isAnyOn, run.condition);
    }
    if (chain.size() == 1) {
      access.runs.push_back(chain[0]);
      continue;
    }
    Value address = b.toBits(access.getElement(chain[0], 0).address(b));
    Value inLine = b.bitAnd(b.zext(address, b.getI32Type()), kLineBytes - 1);
    Value isLate = b.andThen(isAnyOn, b.lt(inLine, ownOffset));
    Value lag = b.mul(b.zext(isLate, b.getI32Type()), lineLength);
    for (size_t turn = 0; turn <= chain.size(); ++turn) {
      bool isFirst = turn == 0, isLast = turn == chain.size();
      const Run &late = chain[isFirst ? 0 : turn - 1];
      const Run &early = chain[isLast ? turn - 1 : turn];
      Run &run = access.runs.emplace_back(chain[0]);
      Value &step = run.steps.back();
      step = b.sub(b.add(step, int64_t(turn) * lineLength), lag);
      run.condition = b.select(isLate, isFirst ? no : late.condition,
                               isLast ? no : early.condition);
      run.operands = b.select(isLate, late.operands, early.operands);
    }
  }
  access.tested.clear();
}
