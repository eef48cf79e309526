//===- tile-run.cpp - Runs a kernel on a GPU or on the CPU ----------------===//

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Compiler/Source.h"
#include "tile/Runtime/HostRun.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::tile;
namespace cl = llvm::cl;

namespace {

enum class DeviceKind : uint8_t { Any, GPU, CPU };

struct Options {
  cl::OptionCategory category{"tile-run options"};
  cl::opt<std::string> input{cl::Positional, cl::Required, cl::desc("FILE"),
                             cl::cat(category)};
  cl::opt<std::string> kernel{"kernel", cl::value_desc("name"),
                              cl::desc("The kernel (default: the only one)"),
                              cl::cat(category)};
  cl::opt<std::string> target{
      "target", cl::value_desc("chip"),
      cl::desc("The chip to compile for (default: the GPU's, or sm_90)"),
      cl::cat(category)};
  cl::opt<DeviceKind> device{
      "device", cl::init(DeviceKind::Any),
      cl::desc("Where to run (default: the GPU if there is one)"),
      cl::values(clEnumValN(DeviceKind::GPU, "gpu", "The first GPU"),
                 clEnumValN(DeviceKind::CPU, "cpu", "A model of the target")),
      cl::cat(category)};
  cl::list<unsigned> grid{"grid", cl::CommaSeparated, cl::value_desc("X,Y,Z"),
                          cl::desc("Blocks (default: known_grid_size, or 1)"),
                          cl::cat(category)};
  cl::list<unsigned> block{
      "block", cl::CommaSeparated, cl::value_desc("X,Y,Z"),
      cl::desc("Threads in a block (default: known_block_size, or 1)"),
      cl::cat(category)};
  cl::list<unsigned> cluster{
      "cluster", cl::CommaSeparated, cl::value_desc("X,Y,Z"),
      cl::desc("Blocks in a cluster (default: known_cluster_size, or 1)"),
      cl::cat(category)};
  cl::opt<uint64_t> dynamicWorkgroupBytes{
      "dynamic-workgroup-bytes", cl::value_desc("N"),
      cl::desc("The size of gpu.dynamic_shared_memory in each block"),
      cl::cat(category)};
  cl::list<std::string> arguments{"arg", cl::value_desc("file.npy|number"),
                                  cl::desc("The kernel's next argument"),
                                  cl::cat(category)};
  cl::opt<std::string> save{
      "save", cl::value_desc("dir"),
      cl::desc("Write array argument N to dir/argN.npy, and print nothing"),
      cl::cat(category)};
  cl::opt<uint64_t> seed{"seed",
                         cl::desc("Picks the CPU device's order of threads and "
                                  "blocks, and its junk values"),
                         cl::cat(category)};
  cl::opt<bool> optimize{
      "optimize",
      cl::desc("Run on the CPU device, after LLVM's optimiser for the target"),
      cl::cat(category)};
  cl::opt<bool> checkRaces{
      "check-races",
      cl::desc("Run on the CPU device, and report the first data race"),
      cl::cat(category)};
  cl::opt<bool> remarks{
      "remarks", cl::desc("Print the compiler's remarks on what it chose"),
      cl::cat(category)};
};

} // namespace

static llvm::Expected<std::unique_ptr<Device>>
openDevice(const Options &options) {
  CPUOptions cpu = {options.seed, options.optimize, options.checkRaces};
  bool needsCPU = cpu.optimize || cpu.checkRaces;
  if (options.device == DeviceKind::GPU && needsCPU)
    return llvm::createStringError(
        "--optimize and --check-races need the CPU device");
  if (options.device == DeviceKind::CPU || needsCPU)
    return openCPUDevice(cpu);
  llvm::Expected<std::unique_ptr<Device>> gpu = openGPUDevice();
  if (options.device == DeviceKind::GPU || !gpu.errorIsA<NoGPUError>())
    return gpu;
  llvm::consumeError(gpu.takeError());
  return openCPUDevice(cpu);
}

/// Erases all kernels but the chosen one, so that only it is compiled.
static LogicalResult keepKernel(ModuleOp source, StringRef name) {
  SmallVector<Operation *> chosen;
  SmallVector<Operation *> others;
  SmallVector<std::string> names;
  for (auto &[kernel, itsName] : getKernelNames(source)) {
    names.push_back(itsName);
    (name.empty() || itsName == name ? chosen : others).push_back(kernel);
  }
  if (names.empty())
    return emitError(source.getLoc()) << "the file has no kernel";
  if (chosen.empty())
    return emitError(source.getLoc())
           << "no kernel is called '" << name << "'; the file has " << names;
  if (chosen.size() > 1)
    return emitError(chosen[1]->getLoc())
           << "--kernel must name exactly one of " << names;
  for (Operation *function : others)
    function->erase();
  return success();
}

static FailureOr<Dim3> chooseSize(const cl::list<unsigned> &option,
                                  const std::optional<Dim3> &known,
                                  Location loc) {
  if (option.size() > 3)
    return emitError(loc) << "--" << option.ArgStr << " takes at most 3 sizes";
  Dim3 size = {1, 1, 1};
  llvm::copy(option, size.begin());
  return option.empty() ? known.value_or(size) : size;
}

static LogicalResult run(const Options &options, llvm::SourceMgr &sources,
                         MLIRContext &context) {
  Location nowhere = UnknownLoc::get(&context);
  OwningOpRef<ModuleOp> source =
      parseKernelFile(options.input, sources, context);
  if (!source || failed(keepKernel(*source, options.kernel)))
    return failure();
  llvm::Expected<std::unique_ptr<Device>> opened = openDevice(options);
  if (!opened)
    return emitError(nowhere) << llvm::toString(opened.takeError());
  Device &device = **opened;
  const Chip *chip = options.target.empty()
                         ? &device.chip()
                         : findChip(options.target, source->getLoc());
  if (!chip)
    return failure();

  CompileOptions compileOptions;
  compileOptions.simulate = device.simulates();
  FailureOr<Program> program = Program::lower(*source, *chip, compileOptions);
  if (failed(program))
    return failure();
  const KernelSignature &signature = program->kernels().front();
  std::unique_ptr<Executable> executable = device.load(*program, signature.loc);
  std::unique_ptr<Kernel> kernel =
      executable ? executable->loadKernel(signature) : nullptr;
  if (!kernel)
    return failure();

  auto grid = chooseSize(options.grid, signature.knownGridSize, nowhere);
  auto block = chooseSize(options.block, signature.knownBlockSize, nowhere);
  auto cluster =
      chooseSize(options.cluster, signature.knownClusterSize, nowhere);
  auto arguments = readArguments(kernel->convention(), options.arguments);
  if (failed(grid) || failed(block) || failed(cluster) || failed(arguments))
    return failure();
  Launch launch = {*grid, *block, nullptr, options.dynamicWorkgroupBytes};
  launch.cluster.emplace(*cluster);
  if (failed(runOnCopies(device, *kernel, launch, *arguments)))
    return failure();

  if (options.save.empty())
    printArrays(kernel->convention(), *arguments, llvm::outs());
  else if (llvm::Error error = saveArrays(*arguments, options.save))
    return emitError(nowhere)
           << "cannot save " << llvm::toString(std::move(error));
  return success();
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  recoverFromLLVMErrors();
  Options options;
  cl::HideUnrelatedOptions(options.category);
  cl::ParseCommandLineOptions(argc, argv,
                              "Runs a kernel on a GPU or on the CPU\n");

  DialectRegistry registry;
  registerKernelDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler handler(sources, &context);
  ScopedDiagnosticHandler silencer(&context, [&](Diagnostic &diagnostic) {
    return success(!options.remarks &&
                   diagnostic.getSeverity() == DiagnosticSeverity::Remark);
  });
  return failed(run(options, sources, context));
}
