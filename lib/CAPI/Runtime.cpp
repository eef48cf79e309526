//===- Runtime.cpp - C API for loading and launching kernels --------------===//

#include "tile-c/Runtime.h"

#include "ProgramHandle.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "tile/Runtime/Device.h"

using namespace mlir;
using namespace mlir::tile;

namespace {
/// Keeps what loading a kernel needs of the program.
struct ExecutableHandle {
  std::unique_ptr<Executable> executable;
  Location loc;
  std::vector<KernelSignature> kernels;
  llvm::StringMap<SmallVector<ArgumentUse, 0>> uses;
};
} // namespace

DEFINE_C_API_PTR_METHODS(MlirTileDevice, Device)
DEFINE_C_API_PTR_METHODS(MlirTileExecutable, ExecutableHandle)
DEFINE_C_API_PTR_METHODS(MlirTileKernel, Kernel)

static MlirTileDevice report(llvm::Expected<std::unique_ptr<Device>> device,
                             MlirLocation loc) {
  if (device)
    return wrap(device->release());
  emitError(unwrap(loc)) << "cannot open the GPU: "
                         << llvm::toString(device.takeError());
  return {nullptr};
}

MlirTileDevice mlirTileDeviceCreateCUDA(int ordinal, MlirLocation loc) {
  return report(openCUDADevice(ordinal), loc);
}

MlirTileDevice mlirTileDeviceCreateHIP(int ordinal, MlirLocation loc) {
  return report(openHIPDevice(ordinal), loc);
}

MlirTileDevice mlirTileDeviceCreateCPU(uint64_t seed) {
  return wrap(openCPUDevice(seed).release());
}

MlirTileDevice mlirTileDeviceCreateCPUWithOptions(MlirTileCPUOptions options) {
  return wrap(
      openCPUDevice({options.seed, options.optimize, options.checkRaces})
          .release());
}

void mlirTileDeviceDestroy(MlirTileDevice device) { delete unwrap(device); }

MlirTileCompileOptions mlirTileDeviceGetCompileOptions(MlirTileDevice device) {
  return {wrap(unwrap(device)->chip().name), false,
          unwrap(device)->simulates()};
}

MlirLogicalResult mlirTileDeviceSynchronize(MlirTileDevice device, void *stream,
                                            MlirLocation loc) {
  if (llvm::Error error = unwrap(device)->synchronize(stream))
    return wrap(emitError(unwrap(loc)) << llvm::toString(std::move(error)));
  return mlirLogicalResultSuccess();
}

MlirTileExecutable mlirTileExecutableCreate(MlirTileDevice device,
                                            MlirTileProgram program) {
  const auto &[lowered, loc, uses] = *unwrap(program);
  std::unique_ptr<Executable> executable = unwrap(device)->load(lowered, loc);
  if (!executable)
    return {nullptr};
  return wrap(new ExecutableHandle{std::move(executable), loc,
                                   lowered.kernels().vec(), uses});
}

void mlirTileExecutableDestroy(MlirTileExecutable executable) {
  delete unwrap(executable);
}

MlirTileKernel mlirTileKernelCreate(MlirTileExecutable executable,
                                    MlirStringRef name) {
  const ExecutableHandle &handle = *unwrap(executable);
  SmallVector<StringRef> names;
  for (const KernelSignature &kernel : handle.kernels) {
    if (kernel.name == unwrap(name))
      return wrap(
          handle.executable->loadKernel(kernel, handle.uses.at(kernel.name))
              .release());
    names.push_back(kernel.name);
  }
  emitError(UnknownLoc::get(handle.loc.getContext()))
      << "no kernel is called '" << unwrap(name) << "'; the program has "
      << (names.empty() ? "none" : llvm::join(names, ", "));
  return {nullptr};
}

void mlirTileKernelDestroy(MlirTileKernel kernel) { delete unwrap(kernel); }

static_assert(MlirTileElementKindFloat8E5M2FNUZ ==
              static_cast<int>(DType::Float8E5M2FNUZ));

static bool hasKnownKind(const MlirTileArgument &argument) {
  return argument.kind == MlirTileArgumentKindArray
             ? argument.array.elementKind <= MlirTileElementKindFloat8E5M2FNUZ
             : argument.kind <= MlirTileArgumentKindFloat;
}

static Argument unwrap(const MlirTileArgument &argument) {
  if (argument.kind == MlirTileArgumentKindSigned)
    return llvm::APSInt::get(argument.signedValue);
  if (argument.kind == MlirTileArgumentKindUnsigned)
    return llvm::APSInt::getUnsigned(argument.unsignedValue);
  if (argument.kind == MlirTileArgumentKindFloat)
    return APFloat(argument.floatValue);
  const MlirTileArray &array = argument.array;
  return ArrayView{
      array.data,
      {static_cast<DType::Kind>(array.elementKind), array.elementBytes},
      ArrayRef(array.shape, array.rank),
      ArrayRef(array.strides, array.strides ? array.rank : 0),
      array.readOnly};
}

static Dim3 chooseSize(const unsigned *size, const std::optional<Dim3> &known) {
  return size ? Dim3{size[0], size[1], size[2]} : known.value_or(Dim3{1, 1, 1});
}

MlirLogicalResult mlirTileKernelLaunch(MlirTileKernel kernel,
                                       const unsigned *grid,
                                       const unsigned *block, void *stream,
                                       intptr_t numArguments,
                                       const MlirTileArgument *arguments) {
  return mlirTileKernelLaunchWithOptions(
      kernel, {grid, block, stream, 0, nullptr, nullptr, nullptr}, numArguments,
      arguments);
}

MlirLogicalResult mlirTileKernelLaunchWithOptions(
    MlirTileKernel kernel, MlirTileLaunchOptions options, intptr_t numArguments,
    const MlirTileArgument *arguments) {
  const Kernel &code = *unwrap(kernel);
  const KernelSignature &signature = code.signature();
  SmallVector<Argument, 8> values;
  for (const MlirTileArgument &argument : ArrayRef(arguments, numArguments)) {
    if (!hasKnownKind(argument))
      return wrap(emitError(signature.loc)
                  << "argument " << values.size() << " of '" << signature.name
                  << "' has an unknown kind");
    values.push_back(unwrap(argument));
  }
  FailureOr<PackedArguments> packed = code.convention().pack(values);
  if (failed(packed))
    return mlirLogicalResultFailure();
  Launch launch = {chooseSize(options.grid, signature.knownGridSize),
                   chooseSize(options.block, signature.knownBlockSize),
                   options.stream, options.dynamicWorkgroupBytes};
  if (options.cluster)
    launch.cluster = chooseSize(options.cluster, std::nullopt);
  if (options.shouldStop)
    launch.shouldStop = [&] { return options.shouldStop(options.userData); };
  return wrap(code.launch(launch, *packed));
}
