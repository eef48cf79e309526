//===- Process.h - Working without the GIL ----------------------*- C++ -*-===//
//
// Native work runs without the GIL, so meanwhile the process may fork, exit or
// get a signal.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_PYTHON_NATIVE_PROCESS_H
#define TILE_PYTHON_NATIVE_PROCESS_H

#include <nanobind/nanobind.h>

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

/// Runs `work` without the GIL.
void runReleased(const std::function<void()> &work);

/// Called from such work, while it holds no lock: runs Python's signal
/// handlers, and lets a fork or the exit go ahead. Says whether a handler
/// raised, which leaves Python's error set.
bool yieldToPython();

} // namespace tile::python

#endif // TILE_PYTHON_NATIVE_PROCESS_H
