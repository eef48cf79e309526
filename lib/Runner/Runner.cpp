//===- Runner.cpp - Upstream's GPU runtime functions, on the CPU device ---===//
//
// Host code from `tile-program-to-llvm{format=source}` calls these in place of
// libmlir_cuda_runtime or libmlir_rocm_runtime. Each object is the bytecode
// of a module that is named after its chip. A launch gets nothing here that a
// driver would not give it, so it fails if the host has left something out.
//
// Every call runs to its end, so streams and events need no state. The
// functions return no status, so an error ends the process.
//
//===----------------------------------------------------------------------===//

#include "tile/Compiler/Source.h"
#include "tile/Runtime/Device.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"

#include <cstdlib>
#include <deque>
#include <mutex>

using namespace mlir;
using namespace mlir::tile;

/// The diagnostic has been printed. The program's destructors are not run, as
/// they would call back into this library.
static void require(bool isRight) {
  if (isRight)
    return;
  std::fflush(nullptr);
  std::_Exit(1);
}

static void require(bool isRight, const Twine &problem) {
  if (!isRight)
    llvm::WithColor::error() << problem << "\n";
  require(isRight);
}

static Device &getDevice() {
  static Device *device =
      openCPUDevice({/*seed=*/0, /*optimize=*/false,
                     /*checkRaces=*/std::getenv("TILE_CHECK_RACES") != nullptr})
          .release();
  return *device;
}

namespace {
class LoadedModule {
public:
  explicit LoadedModule(StringRef object);
  Kernel *getKernel(StringRef name) {
    auto found = kernels.find(name);
    require(found != kernels.end(), "the object has no kernel '" + name + "'");
    return found->second.get();
  }

private:
  MLIRContext context{MLIRContext::Threading::DISABLED};
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler printer{sources, &context};
  ScopedDiagnosticHandler silencer{&context, [](Diagnostic &diagnostic) {
                                     return success(diagnostic.getSeverity() ==
                                                    DiagnosticSeverity::Remark);
                                   }};
  std::unique_ptr<Executable> executable;
  llvm::StringMap<std::unique_ptr<Kernel>> kernels;
};

/// The lowered parameters of a launch, in order.
class ParameterReader {
public:
  ParameterReader(void **parameters, unsigned indexWidth)
      : next(parameters), indexWidth(indexWidth) {}

  Argument read(const Parameter &parameter);

private:
  APInt readBits(unsigned width) {
    APInt bits(width, 0);
    llvm::LoadIntFromMemory(bits, static_cast<const uint8_t *>(*next++),
                            llvm::divideCeil(width, 8));
    return bits;
  }
  char *readPointer() { return *static_cast<char **>(*next++); }
  ArrayRef<int64_t> readIndices(size_t count) {
    SmallVector<int64_t, 0> &indices = storage.emplace_back();
    for (size_t each = 0; each < count; ++each)
      indices.push_back(readBits(indexWidth).getSExtValue());
    return indices;
  }

  void **next;
  unsigned indexWidth;
  std::deque<SmallVector<int64_t, 0>> storage;
};
} // namespace

constexpr StringLiteral kNeedsSource =
    "libTileRunner runs only objects from tile-program-to-llvm{format=source}";

LoadedModule::LoadedModule(StringRef object) {
  require(object.starts_with("ML\xefR"), kNeedsSource);
  DialectRegistry registry;
  registerKernelDialects(registry);
  context.appendDialectRegistry(registry);
  context.printOpOnDiagnostic(false);
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(object),
                             SMLoc());
  OwningOpRef<ModuleOp> source = parseKernels(sources, context);
  require(bool(source));
  const Chip *chip = findChip(source->getName().value_or(""));
  require(chip, kNeedsSource);
  CompileOptions options;
  options.simulate = true;
  FailureOr<Program> program = Program::lower(*source, *chip, options);
  require(succeeded(program));
  executable = getDevice().load(*program, source->getLoc());
  require(bool(executable));
  for (const KernelSignature &signature : program->kernels())
    require(bool(kernels[signature.name] = executable->loadKernel(signature)));
}

static DType getDType(Type element) {
  unsigned bytes = llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
  if (element.isInteger())
    return {element.isInteger(1) ? DType::Bool : DType::Int, bytes};
  return {element.isBF16() ? DType::BFloat : DType::Float, bytes};
}

Argument ParameterReader::read(const Parameter &parameter) {
  if (parameter.kind == Parameter::Scalar) {
    APInt bits = readBits(parameter.element.getIntOrFloatBitWidth());
    if (auto type = dyn_cast<FloatType>(parameter.element))
      return APFloat(type.getFloatSemantics(), bits);
    return llvm::APSInt(bits, /*isUnsigned=*/false);
  }
  char *data = readPointer();
  if (parameter.kind == Parameter::Pointer) {
    // How far the memory reaches is not known.
    static constexpr int64_t kFar = int64_t{1} << 40;
    return ArrayView{data, {DType::Opaque, 1}, kFar, {}};
  }
  DType dtype = getDType(parameter.element);
  data = readPointer();
  data += readIndices(1)[0] * dtype.bytes;
  ArrayRef<int64_t> shape = readIndices(parameter.shape.size());
  return ArrayView{data, dtype, shape, readIndices(shape.size())};
}

static Dim3 toDim3(intptr_t x, intptr_t y, intptr_t z) {
  auto narrow = [](intptr_t size) {
    return unsigned(std::min<uint64_t>(size, UINT32_MAX));
  };
  return {narrow(x), narrow(y), narrow(z)};
}

static void launchKernel(const Kernel &kernel, const Dim3 &cluster,
                         Launch launch, void **parameters) {
  const KernelSignature &signature = kernel.signature();
  require(cluster == signature.knownClusterSize.value_or(Dim3{1, 1, 1}),
          "the launch of '" + signature.name +
              "' has other clusters than its known_cluster_size");
  require(launch.dynamicWorkgroupBytes >= signature.dynamicWorkgroupBytes,
          "the launch of '" + signature.name +
              "' lacks its dynamic workgroup memory");
  // `Kernel::launch` adds these again.
  launch.dynamicWorkgroupBytes -= signature.dynamicWorkgroupBytes;

  ParameterReader reader(parameters, signature.indexWidth);
  SmallVector<Argument> arguments;
  for (const Parameter &parameter : kernel.convention().parameters())
    arguments.push_back(reader.read(parameter));
  FailureOr<PackedArguments> packed = kernel.convention().pack(arguments);
  require(succeeded(packed) && succeeded(kernel.launch(launch, *packed)));
}

namespace {
struct Allocations {
  static Allocations &get() {
    static Allocations all;
    return all;
  }

  std::mutex mutex;
  DenseMap<void *, DeviceBuffer> buffers;
};
} // namespace

extern "C" {

void *mgpuModuleLoad(const char *data, size_t bytes) {
  return new LoadedModule(StringRef(data, bytes));
}
void *mgpuModuleLoadJIT(const char *text, int) {
  return new LoadedModule(text);
}
void mgpuModuleUnload(void *module) {
  delete static_cast<LoadedModule *>(module);
}
void *mgpuModuleGetFunction(void *module, const char *name) {
  return static_cast<LoadedModule *>(module)->getKernel(name);
}

void mgpuLaunchClusterKernel(void *kernel, intptr_t clusterX, intptr_t clusterY,
                             intptr_t clusterZ, intptr_t gridX, intptr_t gridY,
                             intptr_t gridZ, intptr_t blockX, intptr_t blockY,
                             intptr_t blockZ, uint32_t dynamicBytes, void *,
                             void **parameters, void **) {
  launchKernel(*static_cast<Kernel *>(kernel),
               toDim3(clusterX, clusterY, clusterZ),
               {toDim3(gridX, gridY, gridZ), toDim3(blockX, blockY, blockZ),
                nullptr, dynamicBytes},
               parameters);
}
void mgpuLaunchKernel(void *kernel, intptr_t gridX, intptr_t gridY,
                      intptr_t gridZ, intptr_t blockX, intptr_t blockY,
                      intptr_t blockZ, uint32_t dynamicBytes, void *stream,
                      void **parameters, void **extra, size_t) {
  mgpuLaunchClusterKernel(kernel, 1, 1, 1, gridX, gridY, gridZ, blockX, blockY,
                          blockZ, dynamicBytes, stream, parameters, extra);
}

void *mgpuMemAlloc(uint64_t bytes, void *, bool) {
  llvm::Expected<DeviceBuffer> buffer = getDevice().allocate(bytes);
  if (!buffer)
    require(false, llvm::toString(buffer.takeError()));
  // A GPU does not clear its memory either.
  void *data = std::memset(buffer->get(), 0xA5, bytes);
  std::scoped_lock lock(Allocations::get().mutex);
  Allocations::get().buffers[data] = std::move(*buffer);
  return data;
}
void mgpuMemFree(void *data, void *) {
  std::scoped_lock lock(Allocations::get().mutex);
  require(Allocations::get().buffers.erase(data),
          "gpu.dealloc got memory that is not from gpu.alloc");
}
void mgpuMemcpy(void *to, const void *from, size_t bytes, void *) {
  std::memmove(to, from, bytes);
}
void mgpuMemset16(uint16_t *to, uint16_t value, size_t count, void *) {
  std::fill_n(to, count, value);
}
void mgpuMemset32(uint32_t *to, uint32_t value, size_t count, void *) {
  std::fill_n(to, count, value);
}
void mgpuMemHostRegisterMemRef(int64_t, void *, int64_t) {}
void mgpuMemHostUnregisterMemRef(int64_t, void *, int64_t) {}
void mgpuSetDefaultDevice(int32_t ordinal) {
  require(ordinal == 0, "there is only one device");
}

void *mgpuStreamCreate() { return nullptr; }
void mgpuStreamDestroy(void *) {}
void mgpuStreamSynchronize(void *) {}
void mgpuStreamWaitEvent(void *, void *) {}
void *mgpuEventCreate() { return nullptr; }
void mgpuEventDestroy(void *) {}
void mgpuEventRecord(void *, void *) {}
void mgpuEventSynchronize(void *) {}

} // extern "C"
