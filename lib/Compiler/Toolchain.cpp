//===- Toolchain.cpp - The programs and libraries outside LLVM ------------===//

#include "Toolchain.h"

#include "mlir/Target/LLVM/NVVM/Utils.h"
#include "mlir/Target/LLVM/ROCDL/Utils.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

#include <unistd.h>

using namespace mlir;
namespace sys = llvm::sys;

static std::optional<std::string> findInCudaToolkit(StringRef relativePath) {
  SmallString<128> root = NVVM::getCUDAToolkitPath();
  if (root.empty()) {
    llvm::ErrorOr<std::string> ptxas = sys::findProgramByName("ptxas");
    if (ptxas && !sys::fs::real_path(*ptxas, root))
      root = sys::path::parent_path(sys::path::parent_path(root)).str();
    else
      root = "/usr/local/cuda";
  }
  sys::path::append(root, relativePath);
  return sys::fs::exists(root) ? std::optional(root.str().str()) : std::nullopt;
}

std::optional<std::string> tile::findLibdevice() {
  return findInCudaToolkit("nvvm/libdevice/libdevice.10.bc");
}

std::optional<std::string> tile::findOcml() {
  StringRef root = ROCDL::getROCMPath();
  std::string path =
      ((root.empty() ? "/opt/rocm" : root) + "/amdgcn/bitcode/ocml.bc").str();
  return sys::fs::exists(path) ? std::optional(path) : std::nullopt;
}

namespace {
enum class Wanted : uint8_t { OutputFile, Log };
} // namespace

/// Page faults take half of a short run of ptxas, so its heap asks for huge
/// pages. The process's own settings follow, and glibc lets the later one win.
static SmallVector<StringRef> getChildEnvironment() {
  SmallVector<StringRef> variables = {
      "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x1000000"};
  for (char **variable = environ; variable && *variable; ++variable)
    variables.push_back(*variable);
  return variables;
}

/// Runs `program options... INPUT -o OUTPUT`.
static FailureOr<std::string> runOnFile(StringRef program,
                                        ArrayRef<StringRef> options,
                                        StringRef input, Wanted wanted,
                                        Location loc) {
  SmallString<128> folder;
  if (std::error_code error = sys::fs::createUniqueDirectory("tile", folder))
    return emitError(loc, "cannot make a temporary folder: ")
           << error.message();
  llvm::scope_exit cleanUp(
      [&] { std::ignore = sys::fs::remove_directories(folder); });
  std::string inputPath = (folder + "/input").str();
  std::string outputPath = (folder + "/output").str();
  std::string logPath = (folder + "/log").str();
  if (llvm::Error error =
          llvm::writeToOutput(inputPath, [&](raw_ostream &file) {
            file << input;
            return llvm::Error::success();
          }))
    return emitError(loc, llvm::toString(std::move(error)));

  SmallVector<StringRef> command = {program};
  llvm::append_range(command, options);
  command.append({inputPath, "-o", outputPath});
  std::string problem;
  int status =
      sys::ExecuteAndWait(program, command, getChildEnvironment(),
                          {StringRef(), logPath, logPath}, 0, 0, &problem);
  auto written = llvm::MemoryBuffer::getFile(
      status == 0 && wanted == Wanted::OutputFile ? outputPath : logPath);
  std::string contents = written ? (*written)->getBuffer().str() : "";
  if (status != 0 || !written)
    return emitError(loc) << program << " failed: " << problem << contents;
  return contents;
}

static FailureOr<std::string> runPtxas(StringRef ptx, const tile::Chip &chip,
                                       ArrayRef<StringRef> options,
                                       Wanted wanted, Location loc) {
  std::optional<std::string> ptxas = findInCudaToolkit("bin/ptxas");
  if (!ptxas)
    return emitError(loc) << (wanted == Wanted::Log ? "counting registers"
                                                    : "a cubin")
                          << " needs ptxas from the CUDA Toolkit, which was "
                             "not found; set CUDA_HOME"
                          << (wanted == Wanted::Log ? "" : ", or emit PTX");
  SmallVector<StringRef> words = {"--gpu-name", chip.name};
  llvm::append_range(words, options);
  if (wanted == Wanted::Log)
    words.push_back("--verbose");
  return runOnFile(*ptxas, words, ptx, wanted, loc);
}

FailureOr<std::string> tile::makeCubin(StringRef ptx, const Chip &chip,
                                       ArrayRef<StringRef> options,
                                       Location loc) {
  return runPtxas(ptx, chip, options, Wanted::OutputFile, loc);
}

FailureOr<std::string> tile::reportOnPTX(StringRef ptx, const Chip &chip,
                                         ArrayRef<StringRef> options,
                                         Location loc) {
  return runPtxas(ptx, chip, options, Wanted::Log, loc);
}

FailureOr<std::string> tile::makeHsaco(StringRef object, Location loc) {
  // Older linkers, which may be first on PATH, refuse this code object version.
  for (llvm::ErrorOr<std::string> linker :
       {sys::findProgramByName("ld.lld", {TILE_LLVM_TOOLS_DIR}),
        sys::findProgramByName("ld.lld-22"), sys::findProgramByName("ld.lld")})
    if (linker)
      return runOnFile(*linker, {"-shared"}, object, Wanted::OutputFile, loc);
  return emitError(loc,
                   "an hsaco needs ld.lld from LLVM 22, which was not found; "
                   "install lld-22, or emit assembly");
}
