//===- CUDADevice.cpp - NVIDIA GPUs, through the CUDA driver --------------===//

#include "DriverDevice.h"
#include "tile/Target/ModuleTargets.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

namespace {

using Result = Driver::Result;

// From cuda.h.
constexpr int kComputeCapabilityMajor = 75;
constexpr int kComputeCapabilityMinor = 76;
constexpr int kDeviceSharedBytesWithOptIn = 97;
constexpr int kFunctionStaticSharedBytes = 1;
constexpr int kFunctionMaxDynamicSharedBytes = 8;
constexpr int kJITErrorLogBuffer = 5;
constexpr int kJITErrorLogBufferSize = 6;
constexpr int kLaunchClusterDimension = 4;
constexpr int kLaunchProgrammaticStreamSerialization = 6;

struct LaunchAttribute {
  int id;
  alignas(8) std::array<unsigned, 16> value;
};

struct LaunchConfig {
  Dim3 grid, block;
  unsigned sharedBytes;
  void *stream;
  const LaunchAttribute *attributes;
  unsigned attributeCount;
};

struct CUDA : Driver {
  CUDA() : Driver(std::string("libcuda.so.1")) {
    init = find("cuInit");
    allocate = find("cuMemAlloc_v2");
    free = find("cuMemFree_v2");
    toDevice = find("cuMemcpyHtoD_v2");
    toHost = find("cuMemcpyDtoH_v2");
    synchronize = find("cuStreamSynchronize");
    unloadModule = find("cuModuleUnload");
    getFunction = find("cuModuleGetFunction");
    launch = find("cuLaunchKernel");
    fillBytes = find("cuMemsetD8Async");
    createStream = find("cuStreamCreate");
    destroyStream = find("cuStreamDestroy_v2");
    getStreamId = findOptional("cuStreamGetId");
    getCaptureInfo = find("cuStreamGetCaptureInfo_v2");
    exchangeCaptureMode = find("cuThreadExchangeStreamCaptureMode");
    createUserObject = find("cuUserObjectCreate");
    retainUserObject = find("cuGraphRetainUserObject");
  }

  Result (*getErrorString)(Result, const char **) = find("cuGetErrorString");
  Result (*getVersion)(int *) = find("cuDriverGetVersion");
  Result (*getFunctionAttribute)(int *, int,
                                 void *) = find("cuFuncGetAttribute");
  Result (*setFunctionAttribute)(void *, int, int) = find("cuFuncSetAttribute");
  Result (*getDevice)(int *, int) = find("cuDeviceGet");
  Result (*getAttribute)(int *, int, int) = find("cuDeviceGetAttribute");
  Result (*retainContext)(void **, int) = find("cuDevicePrimaryCtxRetain");
  Result (*releaseContext)(int) = find("cuDevicePrimaryCtxRelease_v2");
  Result (*getContext)(void **) = find("cuCtxGetCurrent");
  Result (*pushContext)(void *) = find("cuCtxPushCurrent_v2");
  Result (*popContext)(void **) = find("cuCtxPopCurrent_v2");
  Result (*loadModule)(void **, const void *, unsigned, int *,
                       void **) = find("cuModuleLoadDataEx");
  /// It came with clusters, in CUDA 11.8.
  Result (*launchWithConfig)(const LaunchConfig *, void *, const void **,
                             void **) = findOptional("cuLaunchKernelEx");

  std::string describe(Result result) const override {
    const char *text = nullptr;
    getErrorString(result, &text);
    return "CUDA error " + std::to_string(result) + ": " +
           (text ? text : "unknown");
  }
};

class CUDADevice : public DriverDevice {
public:
  CUDADevice(const CUDA &cuda, int device, void *context, unsigned capability,
             unsigned newestPTX, const Chip &nearestChip)
      : DriverDevice(cuda, nearestChip), cuda(cuda), device(device),
        context(context), capability(capability), newestPTX(newestPTX) {}
  ~CUDADevice() override {
    workspaces.clear();
    cuda.releaseContext(device);
  }

  bool canRun(const Chip &target) const override;
  Result allowAllWorkgroupMemory(void *function) const override;
  Result launchWithExtras(void *function, const Launch &launch,
                          const LaunchExtras &extras,
                          const void **parameters) const override;

private:
  Result whileCurrent(function_ref<Result()> work) const override {
    void *current = nullptr;
    if (Result result = cuda.getContext(&current))
      return result;
    if (current == context)
      return work();
    if (Result result = cuda.pushContext(context))
      return result;
    Result result = work();
    cuda.popContext(&current);
    return result;
  }

  std::unique_ptr<Executable> makeExecutable(const Program &program,
                                             Location loc) override;

  const CUDA &cuda;
  int device;
  void *context;
  unsigned capability;
  unsigned newestPTX;
};

} // namespace

/// PTX runs on all later GPUs, unless it is for an `a` form.
static bool runsOn(const Chip &chip, unsigned capability) {
  return chip.vendor == Vendor::NVIDIA &&
         (chip.isArchSpecific() ? chip.computeCapability() == capability
                                : chip.computeCapability() <= capability);
}

bool CUDADevice::canRun(const Chip &target) const {
  return runsOn(target, capability);
}

// A kernel gets more than 48 KiB only if it asks.
Result CUDADevice::allowAllWorkgroupMemory(void *function) const {
  int total = 0;
  int taken = 0;
  if (Result result =
          cuda.getAttribute(&total, kDeviceSharedBytesWithOptIn, device))
    return result;
  if (Result result = call(cuda.getFunctionAttribute, &taken,
                           kFunctionStaticSharedBytes, function))
    return result;
  return call(cuda.setFunctionAttribute, function,
              kFunctionMaxDynamicSharedBytes, total - taken);
}

Result CUDADevice::launchWithExtras(void *function, const Launch &launch,
                                    const LaunchExtras &extras,
                                    const void **parameters) const {
  assert(cuda.launchWithConfig && "a driver that loads sm_90's code has this");
  SmallVector<LaunchAttribute, 2> attributes;
  if (const std::optional<Dim3> &size = extras.cluster)
    attributes.push_back(
        {kLaunchClusterDimension, {(*size)[0], (*size)[1], (*size)[2]}});
  if (extras.startsEarly)
    attributes.push_back({kLaunchProgrammaticStreamSerialization, {1}});
  LaunchConfig config = {
      launch.grid,   launch.block,      unsigned(launch.dynamicWorkgroupBytes),
      launch.stream, attributes.data(), unsigned(attributes.size())};
  return call(cuda.launchWithConfig, &config, function, parameters, nullptr);
}

/// The newest PTX version that a driver reads, from the CUDA version that it
/// reports, such as 12020 for 12.2. They go in step, but CUDA 12.6 brought no
/// new PTX.
static unsigned getNewestPTX(int driverVersion) {
  unsigned major = driverVersion / 1000;
  unsigned minor = driverVersion % 1000 / 10;
  if (major == 12 && minor >= 6)
    --minor;
  return (10 * (major - 4)) + std::min(minor, 9U);
}

// The driver assembles the PTX and caches the result. A cubin would need the
// toolkit, and fails to load when that is newer than the driver.
std::unique_ptr<Executable> CUDADevice::makeExecutable(const Program &program,
                                                       Location loc) {
  FailureOr<DriverPTX> ptx = program.emitPTXForDriver(newestPTX);
  if (failed(ptx))
    return nullptr;
  std::array<char, 4096> log = {};
  std::array<int, 2> options = {kJITErrorLogBuffer, kJITErrorLogBufferSize};
  std::array<void *, 2> values = {log.data(),
                                  llvm::bit_cast<void *>(log.size() - 1)};
  void *module = nullptr;
  if (Result result = call(cuda.loadModule, &module, ptx->text.c_str(), 2U,
                           options.data(), values.data())) {
    InFlightDiagnostic error = emitError(loc);
    error << "cannot load the program: " << driver.describe(result);
    if (log[0])
      error.attachNote() << Twine(log.data());
    return nullptr;
  }
  bool startsEarly = ptx->mayStartEarly && cuda.launchWithConfig &&
                     StringRef(std::getenv("TILE_EARLY_START")) != "0";
  return adopt(program, {module, nullptr, startsEarly});
}

Expected<std::unique_ptr<Device>> tile::openCUDADevice(int ordinal) {
  static const CUDA driver;
  if (Error error = driver.status())
    return error;
  int device = 0;
  Result result = driver.init(0);
  if (!result)
    result = driver.getDevice(&device, ordinal);
  if (result)
    return llvm::make_error<NoGPUError>(driver.describe(result));

  int major = 0;
  int minor = 0;
  if (Error error = driver.check(
          driver.getAttribute(&major, kComputeCapabilityMajor, device)))
    return error;
  if (Error error = driver.check(
          driver.getAttribute(&minor, kComputeCapabilityMinor, device)))
    return error;
  int version = 0;
  if (Error error = driver.check(driver.getVersion(&version)))
    return error;
  unsigned newestPTX = getNewestPTX(version);
  unsigned capability = (10 * major) + minor;
  const Chip *nearest = nullptr;
  for (const Chip &chip : allChips())
    if (runsOn(chip, capability) && !chip.isArchSpecific() &&
        chip.oldestPTX <= newestPTX &&
        (!nearest || chip.computeCapability() > nearest->computeCapability()))
      nearest = &chip;
  if (!nearest)
    return llvm::make_error<NoGPUError>(
        "this GPU (sm_" + Twine(capability) + ") or its driver (PTX " +
        formatPTXVersion(newestPTX) + ") is too old for every supported chip");

  void *context = nullptr;
  if (Error error = driver.check(driver.retainContext(&context, device)))
    return error;
  return std::make_unique<CUDADevice>(driver, device, context, capability,
                                      newestPTX, *nearest);
}
