//===- Recovery.cpp - Surviving LLVM's fatal errors -----------------------===//

#include "Recovery.h"

#include "tile/Compiler/Program.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/WithColor.h"

#include <atomic>
#include <csignal>
#include <mutex>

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

static std::atomic<bool> isRecoveryWanted = false;

void tile::recoverFromLLVMErrors() {
  if (!isRecoveryWanted.exchange(true))
    llvm::install_fatal_error_handler(handleFatalError);
}

namespace {
/// Holds the signals of a crash while any thread has one of these. At all other
/// times they are the host's, such as Python's `faulthandler`.
class CrashHandlers {
public:
  CrashHandlers() {
    std::scoped_lock lock(mutex);
    if (users++ > 0)
      return;
    llvm::CrashRecoveryContext::Enable();
    // Without this flag a stack overflow, in any thread, would reach neither
    // LLVM's handler nor the host's, to which LLVM passes it on.
    struct sigaction action;
    sigaction(SIGSEGV, nullptr, &action);
    action.sa_flags |= SA_ONSTACK;
    sigaction(SIGSEGV, &action, nullptr);
  }
  CrashHandlers(const CrashHandlers &) = delete;
  ~CrashHandlers() {
    std::scoped_lock lock(mutex);
    if (--users == 0)
      llvm::CrashRecoveryContext::Disable();
  }

private:
  static inline std::mutex mutex;
  static inline unsigned users = 0;
};
} // namespace

std::optional<std::string> tile::catchFatalError(function_ref<void()> work) {
  std::optional<CrashHandlers> handlers;
  if (isRecoveryWanted)
    handlers.emplace();
  std::string reason = "its code generator crashed";
  caught = &reason;
  bool isDone = llvm::CrashRecoveryContext().RunSafely(work);
  caught = nullptr;
  return isDone ? std::nullopt : std::optional(reason);
}
