//===- Context.cpp - An MLIR context whose errors are exceptions ----------===//

#include "Context.h"

#include "tile-c/Dialect.h"

#include <array>
#include <stdexcept>

namespace nb = nanobind;
using namespace tile::python;

Context::Context(nb::callable report) : report(std::move(report)) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirTileRegisterKernelDialects(registry);
  context = mlirContextCreateWithRegistry(registry, /*threadingEnabled=*/false);
  mlirDialectRegistryDestroy(registry);
  auto handle = [](MlirDiagnostic diagnostic, void *self) {
    static_cast<Context *>(self)->record(diagnostic);
    return mlirLogicalResultSuccess();
  };
  mlirContextAttachDiagnosticHandler(context, handle, this, nullptr);
}

/// The innermost place in a file that `loc` names, or null.
static MlirLocation findPlace(MlirLocation loc) {
  if (mlirLocationIsAFileLineColRange(loc))
    return loc;
  if (mlirLocationIsAName(loc))
    return findPlace(mlirLocationNameGetChildLoc(loc));
  if (mlirLocationIsACallSite(loc))
    return findPlace(mlirLocationCallSiteGetCallee(loc));
  if (mlirLocationIsAFused(loc)) {
    std::vector<MlirLocation> parts(mlirLocationFusedGetNumLocations(loc));
    mlirLocationFusedGetLocations(loc, parts.data());
    for (MlirLocation part : parts)
      if (MlirLocation place = findPlace(part); !mlirLocationIsNull(place))
        return place;
  }
  return {nullptr};
}

void Context::record(MlirDiagnostic diagnostic) {
  Diagnostic entry = {mlirDiagnosticGetSeverity(diagnostic), "", 0, 0, ""};
  mlirDiagnosticPrint(diagnostic, appendTo, &entry.message);
  MlirLocation place = findPlace(mlirDiagnosticGetLocation(diagnostic));
  if (!mlirLocationIsNull(place)) {
    entry.file = toString(
        mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(place)));
    entry.line = mlirLocationFileLineColRangeGetStartLine(place);
    entry.column = mlirLocationFileLineColRangeGetStartColumn(place);
  }
  diagnostics.push_back(std::move(entry));
  for (intptr_t i = 0; i < mlirDiagnosticGetNumNotes(diagnostic); ++i)
    record(mlirDiagnosticGetNote(diagnostic, i));
}

bool Context::isInterrupted() {
  mutex.unlock();
  bool hasRaised = yieldToPython();
  mutex.lock();
  return hasRaised;
}

/// A message may quote bytes that are not UTF-8.
static nb::object decode(const std::string &text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace"));
}

void Context::finish(Phase phase, bool succeeded,
                     const std::vector<Diagnostic> &emitted) const {
  if (PyErr_Occurred())
    throw nb::python_error();
  static constexpr std::array kSeverities = {"error", "warning", "note",
                                             "remark"};
  nb::list entries;
  for (const auto &[severity, file, line, column, message] : emitted)
    entries.append(nb::make_tuple(kSeverities[severity], decode(file), line,
                                  column, decode(message)));
  parkIfExiting([&] { report(entries, phase == Phase::Launch); });
  if (!succeeded)
    throw std::runtime_error("tile failed and gave no reason");
}
