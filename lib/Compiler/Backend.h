//===- Backend.h - LLVM's optimiser and code generators ---------*- C++ -*-===//

#ifndef TILE_LIB_COMPILER_BACKEND_H
#define TILE_LIB_COMPILER_BACKEND_H

#include "tile/Target/ModuleTargets.h"

#include <memory>
#include <string>

namespace llvm {
struct DiagnosticHandler;
class LLVMContext;
class Module;
class TargetMachine;
} // namespace llvm

namespace mlir::tile {

enum class Output : uint8_t {
  LLVM,
  Assembly,
  Object,
  /// PTX whose kernels wait for their predecessors; see EarlyStart.h.
  WaitingPTX
};

/// Null, after an error at `loc`, if LLVM was built without the target's back
/// end.
std::unique_ptr<llvm::TargetMachine>
createTargetMachine(const ModuleTarget &target, Location loc);

/// 500 or 600, for a target that the pipeline has accepted.
inline unsigned getCodeObjectVersion(const ModuleTarget &target) {
  return target.abi == "500" ? 500 : 600;
}

/// Runs LLVM's optimiser at the level of `target`, with the passes that
/// `machine` adds to it.
void optimize(llvm::Module &module, llvm::TargetMachine &machine,
              const ModuleTarget &target);

/// Where the source defines or first uses a symbol. Any other name gives the
/// whole program's place.
using Locator = function_ref<Location(StringRef symbol)>;

/// Turns LLVM's errors into diagnostics while it lives. Without a handler, LLVM
/// ends the process on one.
class ScopedErrorForwarder {
public:
  ScopedErrorForwarder(llvm::LLVMContext &context, Locator locate);
  ~ScopedErrorForwarder();

private:
  llvm::LLVMContext &context;
  std::unique_ptr<llvm::DiagnosticHandler> previous;
};

/// Optimises, and generates code. Refuses a symbol that is undefined.
FailureOr<std::string> runBackend(llvm::Module &module, const Chip &chip,
                                  const ModuleTarget &target, Output output,
                                  Locator locate);

} // namespace mlir::tile

#endif // TILE_LIB_COMPILER_BACKEND_H
