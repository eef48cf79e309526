//===- Recovery.h - Surviving LLVM's fatal errors ---------------*- C++ -*-===//

#ifndef TILE_LIB_COMPILER_RECOVERY_H
#define TILE_LIB_COMPILER_RECOVERY_H

#include "mlir/Support/LLVM.h"

#include <optional>
#include <string>

namespace mlir::tile {

/// Runs `work`, and returns why LLVM gave up, if it did. What `work` had
/// allocated is then lost. Needs `recoverFromLLVMErrors`.
std::optional<std::string> catchFatalError(function_ref<void()> work);

} // namespace mlir::tile

#endif // TILE_LIB_COMPILER_RECOVERY_H
