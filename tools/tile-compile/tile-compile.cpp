//===- tile-compile.cpp - Compiles kernels for one chip -------------------===//

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Compiler/Program.h"
#include "tile/Compiler/Source.h"
#include "tile/IR/ModuleOptions.h"
#include "tile/Target/ModuleTargets.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::tile;
namespace cl = llvm::cl;

namespace {
enum class Format : uint8_t { Assembly, Binary, LLVM, Signatures };

struct Options {
  cl::OptionCategory category{"tile-compile options"};
  cl::opt<std::string> input{cl::Positional, cl::desc("<input file>"),
                             cl::init("-"), cl::cat(category)};
  cl::opt<std::string> target{
      "target",
      cl::desc("The chip, such as sm_90 or gfx942 (default: that of the "
               "gpu.module's targets)"),
      cl::value_desc("chip"), cl::cat(category)};
  cl::opt<Format> format{
      "emit", cl::desc("What to write"), cl::init(Format::Assembly),
      cl::values(
          clEnumValN(Format::Assembly, "asm", "PTX or AMDGCN text (default)"),
          clEnumValN(Format::Binary, "bin", "A cubin or hsaco"),
          clEnumValN(Format::LLVM, "llvm", "Optimised LLVM IR"),
          clEnumValN(Format::Signatures, "signatures",
                     "What a launch of each kernel needs, as JSON")),
      cl::cat(category)};
  cl::opt<std::string> output{"o", cl::desc("Where to write it"), cl::init("-"),
                              cl::value_desc("file"), cl::cat(category)};
  cl::opt<bool> barePointers{"bare-pointers",
                             cl::desc("Pass each memref as one pointer"),
                             cl::cat(category)};
  cl::opt<bool> lineTables{
      "g", cl::desc("Say which source line each instruction is from"),
      cl::cat(category)};
  cl::opt<bool> vendorMath{
      "vendor-math", cl::desc("Take math functions from libdevice or ocml"),
      cl::cat(category)};
  cl::opt<bool> remarks{
      "remarks", cl::desc("Print the compiler's remarks on what it chose"),
      cl::cat(category)};
};
} // namespace

static llvm::json::Value describe(const KernelSignature &kernel) {
  auto size = [](const std::optional<std::array<unsigned, 3>> &known) {
    return known ? llvm::json::Value(llvm::json::Array(*known)) : nullptr;
  };
  llvm::json::Value workspace = nullptr;
  if (kernel.workspace)
    workspace = llvm::json::Object{
        {"fixed_bytes", kernel.workspace->fixedBytes},
        {"bytes_per_block", kernel.workspace->bytesPerBlock}};
  return llvm::json::Object{
      {"name", kernel.name},
      {"block_size", size(kernel.knownBlockSize)},
      {"grid_size", size(kernel.knownGridSize)},
      {"cluster_size", size(kernel.knownClusterSize)},
      {"static_workgroup_bytes", kernel.staticWorkgroupBytes},
      {"dynamic_workgroup_bytes", kernel.dynamicWorkgroupBytes},
      {"own_dynamic_memory", kernel.usesDynamicWorkgroupMemory},
      {"workspace", std::move(workspace)}};
}

static FailureOr<std::string> emit(const Program &program, Format format) {
  if (format == Format::Signatures) {
    llvm::json::Value kernels =
        llvm::json::Array(llvm::map_range(program.kernels(), describe));
    return llvm::formatv("{0:2}\n", kernels).str();
  }
  if (format == Format::LLVM)
    return program.emitLLVM();
  return format == Format::Binary ? program.emitBinary()
                                  : program.emitAssembly();
}

static LogicalResult compile(const Options &options) {
  DialectRegistry registry;
  registerKernelDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler printer(sources, &context);
  ScopedDiagnosticHandler silencer(&context, [&](Diagnostic &diagnostic) {
    return success(!options.remarks &&
                   diagnostic.getSeverity() == DiagnosticSeverity::Remark);
  });
  Location nowhere = UnknownLoc::get(&context);

  if (!options.target.empty() && !findChip(options.target, nowhere))
    return failure();
  OwningOpRef<ModuleOp> source =
      parseKernelFile(options.input, sources, context);
  if (!source)
    return failure();
  const Chip *chip =
      options.target.empty() ? inferChip(*source) : findChip(options.target);
  if (!chip)
    return emitError(
        source->getLoc(),
        "this file's targets do not name one supported chip; give --target");
  source->walk([&](gpu::GPUModuleOp module) {
    if (options.lineTables)
      module->setAttr(kLineTablesAttr, UnitAttr::get(&context));
    if (options.vendorMath)
      module->setAttr(kVendorMathAttr, UnitAttr::get(&context));
  });
  CompileOptions settings;
  settings.barePointers = options.barePointers;
  FailureOr<Program> program = Program::lower(*source, *chip, settings);
  if (failed(program))
    return failure();
  FailureOr<std::string> code = emit(*program, options.format);
  if (failed(code))
    return failure();
  if (llvm::Error error =
          llvm::writeToOutput(options.output, [&](raw_ostream &file) {
            file << *code;
            return llvm::Error::success();
          }))
    return emitError(nowhere, "cannot write ")
           << llvm::toString(std::move(error));
  return success();
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  recoverFromLLVMErrors();
  Options options;
  cl::HideUnrelatedOptions(options.category);
  cl::ParseCommandLineOptions(argc, argv,
                              "Compiles tile kernels to PTX or AMDGCN\n");
  return failed(compile(options)) ? 1 : 0;
}
