//===- Simplify.cpp - Fewer forms of IR for the translator ----------------===//

#include "Translator.h"

#include "BufferModels.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/CycleAnalysis.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Transforms/Scalar/ScalarizeMaskedMemIntrin.h"
#include "llvm/Transforms/Utils/FixIrreducible.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/LowerSwitch.h"

using namespace llvm;

/// Folds the elements in order, from the starting value if there is one.
static void expandReduction(CallInst &call) {
  IRBuilder<> builder(&call);
  Value *vector = call.getArgOperand(call.arg_size() - 1);
  Value *result = call.arg_size() == 2 ? call.getArgOperand(0) : nullptr;
  unsigned opcode = getArithmeticReductionInstruction(call.getIntrinsicID());
  unsigned count = cast<FixedVectorType>(vector->getType())->getNumElements();
  for (unsigned i = 0; i < count; ++i) {
    Value *element = builder.CreateExtractElement(vector, i);
    if (!result)
      result = element;
    else if (Instruction::isBinaryOp(opcode))
      result =
          builder.CreateBinOp(Instruction::BinaryOps(opcode), result, element);
    else
      result = builder.CreateBinaryIntrinsic(
          getMinMaxReductionIntrinsicOp(call.getIntrinsicID()), result,
          element);
  }
  call.replaceAllUsesWith(result);
  call.eraseFromParent();
}

void mlir::tile::cpu::simplifyForTranslation(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (auto *call = dyn_cast<CallInst>(&instruction))
      if (call->getIntrinsicID() &&
          call->getCalledFunction()->getName().starts_with(
              "llvm.vector.reduce."))
        expandReduction(*call);

  FunctionAnalysisManager analyses;
  analyses.registerPass([] { return PassInstrumentationAnalysis(); });
  analyses.registerPass([] { return TargetIRAnalysis(); });
  analyses.registerPass([] { return DominatorTreeAnalysis(); });
  analyses.registerPass([] { return LoopAnalysis(); });
  analyses.registerPass([] { return CycleAnalysis(); });
  analyses.registerPass([] { return AssumptionAnalysis(); });
  analyses.registerPass([] { return LazyValueAnalysis(); });
  analyses.registerPass([] { return TargetLibraryAnalysis(); });
  FunctionPassManager passes;
  passes.addPass(ScalarizeMaskedMemIntrinPass());
  // As AMD's back end does, before it decides where lanes reconverge.
  passes.addPass(LowerSwitchPass());
  passes.addPass(FixIrreduciblePass());
  passes.run(function, analyses);
  expandBufferAccesses(function);
}
