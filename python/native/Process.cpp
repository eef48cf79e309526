//===- Process.cpp - Working without the GIL ------------------------------===//

#include "Process.h"

#include <chrono>
#include <future>
#include <pthread.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace nb = nanobind;
using namespace std::chrono_literals;
using namespace tile::python;

/// Grows only under the GIL, so it cannot while Python forks or after it exits.
static std::atomic<int> running = 0;
static std::atomic<bool> hasExited = false;
/// Work may itself fork, to start a tool, and must not wait for its own end.
static thread_local bool isWorking = false;

namespace {
/// Counts as running from its construction, under the GIL, until it has run.
class Job {
public:
  explicit Job(const std::function<void()> &work) : work(work) { ++running; }
  Job(const Job &) = delete;
  ~Job() { finish(); }

  void run() {
    isWorking = true;
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    isWorking = false;
    finish();
  }

  void rethrowFailure() const {
    if (failure)
      std::rethrow_exception(failure);
  }

private:
  void finish() {
    if (!std::exchange(isFinished, true))
      --running;
  }

  const std::function<void()> &work;
  std::exception_ptr failure;
  bool isFinished = false;
};
} // namespace

static void waitForWork() {
  while (!isWorking && running > 0)
    std::this_thread::sleep_for(1ms);
}

void tile::python::waitForWorkAtForkAndExit() {
  pthread_atfork(waitForWork, /*parent=*/nullptr, /*child=*/nullptr);
  Py_AtExit([] {
    hasExited = true;
    waitForWork();
  });
}

void tile::python::parkThread() {
  for (;;)
    pause();
}

/// `nb::gil_scoped_release` takes the GIL back in a destructor, where Python's
/// unwinding cannot be caught. `function` must not throw.
template <typename Function>
static void withoutGIL(Function function) {
  PyThreadState *state = PyEval_SaveThread();
  function();
  parkIfExiting([&] { PyEval_RestoreThread(state); });
}

void tile::python::runReleased(const std::function<void()> &work) {
  Job job(work);
  withoutGIL([&] { job.run(); });
  job.rethrowFailure();
}

bool StopRequest::isRequested() const { return requested || hasExited; }

void tile::python::runInterruptibly(const std::function<void()> &work,
                                    StopRequest &stop) {
  constexpr auto kSignalInterval = 20ms;
  Job job(work);
  std::future<void> end = std::async(std::launch::async, [&] { job.run(); });
  auto status = std::future_status::timeout;
  for (;;) {
    withoutGIL([&] { status = end.wait_for(kSignalInterval); });
    if (status == std::future_status::ready)
      return job.rethrowFailure();
    if (PyErr_CheckSignals() != 0) {
      stop.request();
      withoutGIL([&] { end.wait(); });
      throw nb::python_error();
    }
  }
}
