//===- Recovery.cpp - Surviving LLVM's fatal errors -----------------------===//

#include "Recovery.h"

#include "tile/Compiler/Program.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;

/// Set while this thread is in `catchFatalError`.
static thread_local std::string *caught = nullptr;

static void handleFatalError(void *, const char *reason, bool) {
  if (caught) {
    *caught = reason;
  } else {
    llvm::WithColor::error() << "LLVM gave up: " << reason << "\n";
    llvm::sys::RunInterruptHandlers();
  }
  // Inside a recovery context this only leaves that.
  llvm::sys::Process::Exit(1, /*NoCleanup=*/true);
}

void tile::recoverFromLLVMErrors() {
  static const bool kOnce = [] {
    llvm::CrashRecoveryContext::Enable();
    llvm::install_fatal_error_handler(handleFatalError);
    return true;
  }();
  (void)kOnce;
}

std::optional<std::string> tile::catchFatalError(function_ref<void()> work) {
  std::string reason = "its code generator crashed";
  caught = &reason;
  bool isDone = llvm::CrashRecoveryContext().RunSafely(work);
  caught = nullptr;
  return isDone ? std::nullopt : std::optional(reason);
}
