//===- Context.h - An MLIR context whose errors are exceptions --*- C++ -*-===//

#ifndef TILE_PYTHON_NATIVE_CONTEXT_H
#define TILE_PYTHON_NATIVE_CONTEXT_H

#include "Process.h"
#include "mlir-c/Diagnostics.h"

#include <nanobind/nanobind.h>

#include <mutex>
#include <string>
#include <vector>

namespace tile::python {

inline std::string toString(MlirStringRef text) {
  return {text.data, text.length};
}

/// An `MlirStringCallback` for a `std::string`.
inline void appendTo(MlirStringRef text, void *string) {
  static_cast<std::string *>(string)->append(text.data, text.length);
}

enum class Phase : uint8_t { Compile, Launch };

class Context {
public:
  /// `report(diagnostics, launching)` must raise if one of them is an error.
  explicit Context(nanobind::callable report);
  Context(const Context &) = delete;
  ~Context() { mlirContextDestroy(context); }

  MlirContext get() const { return context; }

  /// Calls `work`, which says whether it succeeded, without the GIL and as the
  /// context's only user. Then reports its diagnostics.
  template <typename Work>
  void run(Phase phase, Work work) {
    std::vector<Diagnostic> emitted;
    bool succeeded = false;
    auto locked = [&] {
      std::scoped_lock lock(mutex);
      succeeded = work();
      emitted.swap(diagnostics);
    };
    runReleased(std::ref(locked));
    if (!succeeded || !emitted.empty())
      finish(phase, succeeded, emitted);
  }

  /// Long work calls this now and then, and fails if it gives true: a signal
  /// handler has raised. Meanwhile others, the handler among them, may use the
  /// context.
  bool isInterrupted();

  /// Guards the context and the IR in it. Its holder never waits for the GIL.
  std::mutex mutex;

private:
  struct Diagnostic {
    MlirDiagnosticSeverity severity;
    std::string file;
    int line, column;
    std::string message;
  };

  void record(MlirDiagnostic diagnostic);
  void finish(Phase phase, bool succeeded,
              const std::vector<Diagnostic> &emitted) const;

  MlirContext context;
  nanobind::callable report;
  std::vector<Diagnostic> diagnostics;
};

} // namespace tile::python

#endif // TILE_PYTHON_NATIVE_CONTEXT_H
