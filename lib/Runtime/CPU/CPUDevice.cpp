//===- CPUDevice.cpp - Compiling kernels for the host, and launching ------===//

#include "Translator.h"

#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"

#include <mutex>

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;
namespace orc = llvm::orc;

/// Where `instruction` came from, or `fallback`.
static Location locate(const llvm::Instruction *instruction,
                       Location fallback) {
  const llvm::DILocation *debug =
      instruction ? instruction->getDebugLoc().get() : nullptr;
  if (!debug || debug->getLine() == 0)
    return fallback;
  SmallString<128> path;
  if (!llvm::sys::path::is_absolute(debug->getFilename()))
    path = debug->getDirectory();
  llvm::sys::path::append(path, debug->getFilename());
  return FileLineColLoc::get(fallback.getContext(), path, debug->getLine(),
                             debug->getColumn());
}

static LogicalResult report(const cpu::Fault &fault, Location kernel) {
  Location loc = locate(fault.stack.empty() ? nullptr : fault.stack[0], kernel);
  InFlightDiagnostic error = emitError(loc) << fault.message;
  for (size_t depth = 1; depth < std::min<size_t>(fault.stack.size(), 8);
       ++depth)
    error.attachNote(locate(fault.stack[depth], kernel)) << "called from here";
  if (!fault.note.empty())
    error.attachNote(locate(fault.noteAt, loc)) << fault.note;
  return error;
}

namespace {

class CPUKernel : public Kernel {
public:
  CPUKernel(CallingConvention convention, const Chip &chip,
            const CPUOptions &options)
      : Kernel(std::move(convention), chip), options(options) {}

  cpu::KernelCode code;

private:
  LogicalResult start(const Launch &launch,
                      const PackedArguments &arguments) const override {
    // A GPU would give wrong results, or hang.
    if (signature().workspace && !arguments.extents.empty()) {
      auto [position, begin, end] = arguments.extents.back();
      if (StringRef(reinterpret_cast<char *>(begin), end - begin)
              .find_first_not_of('\0') != StringRef::npos)
        return convention().emitArgumentError(position)
               << "must hold only zeros";
    }
    std::optional<cpu::Fault> fault =
        cpu::Machine(*this, code, launch, arguments, options).run();
    return fault ? report(*fault, signature().loc) : success();
  }

  // A launch that fails leaves its workspace dirty, so none is used twice.
  Expected<std::shared_ptr<void>>
  borrowWorkspace(void *, uint64_t bytes) const override {
    if (void *zeros = std::calloc(bytes, 1))
      return std::shared_ptr<void>(zeros, std::free);
    return llvm::createStringError("the host is out of memory");
  }

  CPUOptions options;
};

/// Compiles each kernel only when it is asked for.
class CPUExecutable : public Executable {
public:
  CPUExecutable(const Program &program,
                std::unique_ptr<llvm::LLVMContext> context,
                std::unique_ptr<llvm::Module> source,
                std::unique_ptr<orc::LLJIT> jit, const CPUOptions &options)
      : Executable(program), context(std::move(context)),
        source(std::move(source)), jit(std::move(jit)), options(options) {}

private:
  std::unique_ptr<Kernel> makeKernel(CallingConvention convention) override;

  std::mutex mutex;
  orc::ThreadSafeContext context;
  std::unique_ptr<llvm::Module> source;
  std::unique_ptr<orc::LLJIT> jit;
  cpu::GlobalStorage globals;
  unsigned entries = 0;
  CPUOptions options;
};

class CPUDevice : public Device {
public:
  explicit CPUDevice(const CPUOptions &options) : options(options) {}

  const Chip &chip() const override { return *findChip("sm_90"); }
  bool canRun(const Chip &) const override { return true; }
  bool simulates() const override { return !options.optimize; }

  Expected<DeviceBuffer> allocate(size_t bytes) override {
    // The padding keeps an overrun out of the next buffer, even where its
    // address cannot be traced to an argument.
    constexpr size_t kAlignment = 256;
    constexpr size_t kPadding = 1 << 16;
    void *data =
        bytes > SIZE_MAX / 2
            ? nullptr
            : std::aligned_alloc(kAlignment,
                                 llvm::alignTo(bytes + kPadding, kAlignment));
    if (!data)
      return llvm::createStringError("the host is out of memory");
    return DeviceBuffer(data, std::free);
  }
  Error copyToDevice(void *to, const void *from, size_t bytes) override {
    std::memcpy(to, from, bytes);
    return Error::success();
  }
  Error copyToHost(void *to, const void *from, size_t bytes) override {
    return copyToDevice(to, from, bytes);
  }
  Error synchronize(void *) override { return Error::success(); }

private:
  std::unique_ptr<Executable> makeExecutable(const Program &program,
                                             Location loc) override;

  CPUOptions options;
};

} // namespace

/// Set at load time: LLVM's registry of targets has no lock, and later another
/// thread may be reading it to compile for a GPU.
static const bool kIsHostUnsupported =
    llvm::InitializeNativeTarget() || llvm::InitializeNativeTargetAsmPrinter();

/// Most launches are short, so the time to compile counts for more than the
/// speed of the code. That code refers to no symbol outside itself.
static Expected<std::unique_ptr<orc::LLJIT>> makeJIT() {
  if (kIsHostUnsupported)
    return llvm::createStringError("LLVM has no back end for this host");
  orc::JITTargetMachineBuilder machine{
      llvm::Triple(llvm::sys::getProcessTriple())};
  machine.setCodeGenOptLevel(llvm::CodeGenOptLevel::None);
  return orc::LLJITBuilder()
      .setJITTargetMachineBuilder(std::move(machine))
      .setPlatformSetUp(orc::setUpInactivePlatform)
      .setLinkProcessSymbolsByDefault(false)
      .create();
}

std::unique_ptr<Executable> CPUDevice::makeExecutable(const Program &program,
                                                      Location loc) {
  if (options.optimize && options.checkRaces) {
    emitError(loc)
        << "cannot check optimised code for races, since LLVM may "
           "add loads whose races are harmless; run it once each way";
    return nullptr;
  }
  auto context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> source =
      options.optimize ? program.translateAndOptimize(*context)
                       : program.translate(*context);
  if (!source)
    return nullptr;
  Expected<std::unique_ptr<orc::LLJIT>> jit = makeJIT();
  if (!jit) {
    emitError(loc) << "cannot start the CPU device: "
                   << llvm::toString(jit.takeError());
    return nullptr;
  }
  return std::make_unique<CPUExecutable>(
      program, std::move(context), std::move(source), std::move(*jit), options);
}

std::unique_ptr<Kernel>
CPUExecutable::makeKernel(CallingConvention convention) {
  std::scoped_lock lock(mutex);
  auto kernel =
      std::make_unique<CPUKernel>(std::move(convention), chip(), options);
  const KernelSignature &signature = kernel->signature();
  llvm::Function *function = source->getFunction(signature.name);
  if (!function) {
    emitError(signature.loc)
        << "the program has no kernel '" << signature.name << "'";
    return nullptr;
  }

  std::string entry = "entry" + std::to_string(entries++);
  auto host = std::make_unique<llvm::Module>(entry, source->getContext());
  host->setDataLayout(jit->getDataLayout());
  if (std::optional<cpu::Fault> refusal =
          cpu::Translator(*source, chip(), globals, *host, kernel->code)
              .translateKernel(*function, entry)) {
    (void)report(*refusal, signature.loc);
    return nullptr;
  }

  Error error = jit->addIRModule({std::move(host), context});
  Expected<orc::ExecutorAddr> address =
      error ? std::move(error) : jit->lookup(entry);
  if (!address) {
    emitError(signature.loc)
        << "cannot compile '" << signature.name
        << "' for the host: " << llvm::toString(address.takeError());
    return nullptr;
  }
  kernel->code.entry = address->toPtr<decltype(kernel->code.entry)>();
  return kernel;
}

std::unique_ptr<Device> tile::openCPUDevice(const CPUOptions &options) {
  return std::make_unique<CPUDevice>(options);
}
