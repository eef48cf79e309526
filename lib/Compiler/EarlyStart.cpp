//===- EarlyStart.cpp - Kernels that wait for their predecessors ----------===//

#include "EarlyStart.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

using namespace mlir;

/// That of CUDA 12.3, the first that can capture such a launch in a graph.
constexpr unsigned kPTXOfFirstDriver = 83;

bool tile::canStartEarly(const Chip &chip, unsigned newestPTX) {
  return chip.has(DependentLaunch) && newestPTX >= kPTXOfFirstDriver;
}

void tile::awaitEarlierKernels(llvm::Module &module) {
  auto *type =
      llvm::FunctionType::get(llvm::Type::getVoidTy(module.getContext()),
                              /*isVarArg=*/false);
  // The intrinsic does not order accesses.
  auto *wait = llvm::InlineAsm::get(type, "griddepcontrol.wait;", "~{memory}",
                                    /*hasSideEffects=*/true);
  for (llvm::Function &kernel : module) {
    if (kernel.isDeclaration() ||
        kernel.getCallingConv() != llvm::CallingConv::PTX_Kernel)
      continue;
    auto first = llvm::find_if(kernel.front(), [](llvm::Instruction &one) {
      return one.mayReadOrWriteMemory() || one.mayHaveSideEffects() ||
             one.isTerminator();
    });
    llvm::IRBuilder<>(&*first).CreateCall(type, wait);
  }
}

// These promise that nothing writes the memory while the kernel runs.
bool tile::mayLoadBeforeWait(StringRef ptx) {
  return ptx.contains(".nc.") || ptx.contains("ldu.");
}
