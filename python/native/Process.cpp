//===- Process.cpp - Working without the GIL ------------------------------===//

#include "Process.h"

#include <atomic>
#include <chrono>
#include <pthread.h>
#include <thread>
#include <unistd.h>
#include <utility>

using namespace std::chrono_literals;
using namespace tile::python;

/// How many threads are at work. It grows only under the GIL, so it cannot
/// while Python forks or after it exits.
static std::atomic<int> working = 0;
/// Set while this thread is at work.
static thread_local PyThreadState *savedState = nullptr;

static void startWork() {
  ++working;
  savedState = PyEval_SaveThread();
}

/// `nb::gil_scoped_release` takes the GIL back in a destructor, where Python's
/// unwinding could not be caught.
static void endWork() {
  --working;
  parkIfExiting(
      [] { PyEval_RestoreThread(std::exchange(savedState, nullptr)); });
}

static void waitForWork() {
  // Work may itself fork, to start a tool, and must not wait for its own end.
  while (!savedState && working > 0)
    std::this_thread::sleep_for(1ms);
}

void tile::python::waitForWorkAtForkAndExit() {
  pthread_atfork(waitForWork, /*parent=*/nullptr, /*child=*/nullptr);
  Py_AtExit(waitForWork);
}

void tile::python::parkThread() {
  for (;;)
    pause();
}

void tile::python::runReleased(const std::function<void()> &work) {
  std::exception_ptr failure;
  startWork();
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  endWork();
  if (failure)
    std::rethrow_exception(failure);
}

bool tile::python::yieldToPython() {
  endWork();
  bool hasRaised = PyErr_CheckSignals() != 0;
  startWork();
  return hasRaised;
}
