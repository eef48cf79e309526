//===- PromisedArguments.cpp - Passing promises on to LLVM ----------------===//

#include "KernelsToLLVM/PromisedArguments.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "tile/Analysis/Integers.h"
#include "tile/IR/Promises.h"
#include "tile/Target/AtomicStrategy.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// A constant, or `value` itself after assumptions about it.
static Value restateInteger(Emitter &b, Value value,
                            const KnownInteger &known) {
  if (std::optional<int64_t> constant = known.getConstant())
    return b.constant(value.getType(), *constant);
  if (b.widthOf(value.getType()) > 64)
    return value;
  auto assume = [&](Value condition) { LLVM::AssumeOp::create(b, condition); };
  if (!known.range.getSignedMin().isMinSignedValue())
    assume(b.compare(arith::CmpIPredicate::sge, value, known.getLowest()));
  if (!known.range.getSignedMax().isMaxSignedValue())
    assume(b.compare(arith::CmpIPredicate::sle, value, known.getHighest()));
  if (unsigned zeros = known.bits.countMinTrailingZeros())
    assume(b.eq(b.bitAnd(value, static_cast<int64_t>(
                                    llvm::maskTrailingOnes<uint64_t>(zeros))),
                0));
  return value;
}

/// The same memref, from a descriptor in which what is known is constant.
static Value restateMemRef(Emitter &b, Value memref,
                           IntegerAnalysis &integers) {
  auto type = cast<MemRefType>(memref.getType());
  auto [statedStrides, statedOffset] = type.getStridesAndOffset();
  auto parts = memref::ExtractStridedMetadataOp::create(b, memref);
  auto restate = [&](int64_t stated, Value part) -> OpFoldResult {
    if (ShapedType::isStatic(stated))
      return b.getIndexAttr(stated);
    return restateInteger(b, part, integers.of(part));
  };
  SmallVector<OpFoldResult> sizes, strides;
  for (int64_t dimension : llvm::seq(type.getRank())) {
    sizes.push_back(
        restate(type.getDimSize(dimension), parts.getSizes()[dimension]));
    strides.push_back(
        restate(statedStrides[dimension], parts.getStrides()[dimension]));
  }
  return memref::ReinterpretCastOp::create(
      b, type, memref, restate(statedOffset, parts.getOffset()), sizes,
      strides);
}

static void applyToArgument(Emitter &b, Value argument) {
  Promises promises = Promises::of(argument);
  auto uses = llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
  IntegerAnalysis integers(b);
  Value restated = argument;
  if (promises.range)
    restated = restateInteger(b, argument, integers.of(argument));
  if (!promises.sizes.empty() || !promises.strides.empty())
    restated = restateMemRef(b, argument, integers);
  if (promises.align > 1)
    restated = memref::AssumeAlignmentOp::create(
        b, restated, std::min<int64_t>(promises.align, kWidestAccess));
  for (OpOperand *use : uses)
    use->set(restated);
}

void tile::applyPromises(gpu::GPUModuleOp module) {
  for (auto kernel : module.getOps<FunctionOpInterface>()) {
    if (!isKernel(kernel) || kernel.isExternal())
      continue;
    // Upstream gives LLVM only an upper bound on the grid's size.
    kernel.walk([](gpu::GridDimOp size) {
      Emitter b(size);
      if (std::optional<int64_t> known =
              IntegerAnalysis(b).of(size).getConstant()) {
        size.replaceAllUsesWith(b.index(*known));
        size.erase();
      }
    });
    Emitter b(&kernel.front().front());
    for (unsigned position : llvm::seq(kernel.getNumArguments())) {
      if (Value argument = kernel.getArgument(position); !argument.use_empty())
        applyToArgument(b, argument);
      for (StringRef name : Promises::kNames)
        kernel.removeArgAttr(position, name);
    }
  }
}
