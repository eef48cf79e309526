//===- ArgumentUses.cpp - Which arguments a kernel may write --------------===//

#include "tile/Analysis/MemoryEffects.h"
#include "tile/Runtime/Arguments.h"

using namespace mlir;
using namespace mlir::tile;

SmallVector<ArgumentUse, 0> tile::findArgumentUses(Operation *kernel) {
  auto function = cast<FunctionOpInterface>(kernel);
  SmallVector<ArgumentUse, 0> uses;
  for (auto [argument, isWritten] :
       llvm::zip(function.getArguments(), findWrittenArguments(function))) {
    auto named = dyn_cast<NameLoc>(argument.getLoc());
    uses.push_back({named ? named.getName().str() : "", isWritten});
  }
  return uses;
}

void tile::describeWorkspace(const KernelSignature &kernel,
                             SmallVectorImpl<ArgumentUse> &uses) {
  if (!kernel.workspace)
    return;
  uses.resize(kernel.argumentTypes.size());
  uses.back() = {"workspace", /*written=*/true};
}
