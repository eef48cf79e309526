//===- Process.h - Working without the GIL ----------------------*- C++ -*-===//
//
// Native work runs without the GIL, so meanwhile the process may fork, exit or
// get a signal.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PYTHON_NATIVE_PROCESS_H
#define TILE_PYTHON_NATIVE_PROCESS_H

#include <nanobind/nanobind.h>

#include <atomic>
#include <cxxabi.h>
#include <functional>

namespace tile::python {

/// Makes a fork wait for all native work, whose locks would stay held in the
/// child. So does the exit, which destroys LLVM's global objects.
void waitForWorkAtForkAndExit();

[[noreturn]] void parkThread();

/// Calls `function`, which may take the GIL. If the interpreter is exiting,
/// Python before 3.14 then ends the thread by unwinding it, which aborts in
/// nanobind's `catch (...)`. Like 3.14, this parks the thread instead.
template <typename Function>
void parkIfExiting(Function function) {
  try {
    function();
  } catch (const abi::__forced_unwind &) {
    parkThread();
  }
}

/// Runs `work` on this thread, without the GIL.
void runReleased(const std::function<void()> &work);

/// Tells interruptible work when to give up.
class StopRequest {
public:
  void request() { requested = true; }
  /// Is also true once the interpreter has exited.
  bool isRequested() const;

private:
  std::atomic<bool> requested = false;
};

/// Runs `work` on another thread, while this one runs Python's signal handlers.
/// If one raises, this requests `stop`, waits, and passes the exception on.
/// `work` cannot run them itself, since it holds locks that they may need.
void runInterruptibly(const std::function<void()> &work, StopRequest &stop);

} // namespace tile::python

#endif // TILE_PYTHON_NATIVE_PROCESS_H
