//===- Disjointness.cpp - Asserting that arrays do not overlap ------------===//

#include "Support/Disjointness.h"

#include "Support/Addressing.h"
#include "Support/PassDialects.h"
#include "tile/Analysis/Footprint.h"
#include "tile/Analysis/Provenance.h"
#include "tile/Utils/Threads.h"

using namespace mlir;
using namespace mlir::tile;

static bool hasFootprint(Value array) {
  auto type = dyn_cast<MemRefType>(array.getType());
  return type && type.isStrided() && !mayBeUnshared(array) &&
         (type.getElementType().isIntOrIndexOrFloat() ||
          isa<VectorType>(type.getElementType()));
}

/// Writes the words that describe `array` to the stack, and points to them.
static Value emitFootprint(Emitter &b, FunctionOpInterface function,
                           Value array) {
  auto type = cast<MemRefType>(array.getType());
  Type word = b.getI64Type();
  int64_t elementBytes = b.bytesOf(type.getElementType());
  ElementRef first(array, Values(type.getRank(), b.index(0)),
                   type.getElementType());
  Values words = {b.constant(word, type.getRank()),
                  b.toBits(first.address(b, Space::Generic)),
                  b.constant(word, elementBytes)};
  for (int64_t axis : llvm::seq(type.getRank()))
    words.append(
        {b.sext(emitExtent(b, array, axis), word),
         b.mul(b.sext(emitStride(b, array, axis), word), elementBytes)});

  Emitter entry(&function.front().front());
  Value buffer = LLVM::AllocaOp::create(
      entry, b.pointerType(Space::Generic), word,
      entry.i32(static_cast<int64_t>(words.size())), sizeof(int64_t));
  for (auto [position, value] : llvm::enumerate(words))
    b.store(
        value,
        b.offsetBytes(buffer, static_cast<int64_t>(position * sizeof(int64_t))),
        sizeof(int64_t));
  return buffer;
}

static LLVM::LLVMFuncOp declareIntersect(Emitter &b,
                                         FunctionOpInterface function) {
  if (auto known =
          dyn_cast_if_present<LLVM::LLVMFuncOp>(SymbolTable::lookupSymbolIn(
              function->getParentOp(), kIntersectFunction)))
    return known;
  OpBuilder outside(function);
  Type pointer = b.pointerType(Space::Generic);
  return LLVM::LLVMFuncOp::create(
      outside, function.getLoc(), kIntersectFunction,
      LLVM::LLVMFunctionType::get(b.getI1Type(), {pointer, pointer}));
}

bool DisjointnessChecks::isUniform(Emitter &b, ValueRange arrays) {
  Operation *here = &*b.getInsertionPoint(), *body = getEnclosingBody(here);
  const UniformityAnalysis &uniformity =
      analyses.try_emplace(body, body, chip.warpSize).first->second;
  return isKernel(body) &&
         isProvedUniformInBlock(uniformity.getControl(here).level) &&
         llvm::all_of(arrays, [&](Value array) {
           return isProvedUniformInBlock(uniformity.get(array));
         });
}

void DisjointnessChecks::check(Emitter &b, ValueRange arrays,
                               StringRef message) {
  Operation *here = &*b.getInsertionPoint();
  auto function = here->getParentOfType<FunctionOpInterface>();
  Values checked = llvm::filter_to_vector(arrays, hasFootprint);
  if (!function || checked.size() < 2)
    return;
  // A check is slow, so one thread does it for the block where it can.
  Value checks =
      isUniform(b, checked) ? b.eq(emitThreadRank(b, here), 0) : Value();
  b.ifThen(checks, [&] {
    LLVM::LLVMFuncOp intersect = declareIntersect(b, function);
    Values earlier;
    for (Value array : checked) {
      Value footprint = emitFootprint(b, function, array);
      for (Value other : earlier)
        b.check(b.bitNot(LLVM::CallOp::create(b, intersect,
                                              ValueRange{other, footprint})
                             .getResult()),
                message);
      earlier.push_back(footprint);
    }
  });
}
