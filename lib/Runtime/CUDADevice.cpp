//===- CUDADevice.cpp - NVIDIA GPUs, through the CUDA driver --------------===//

#include "DriverLibrary.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

namespace {

// From cuda.h. Handles and device addresses are all 64-bit words.
using Result = int;
constexpr int kComputeCapabilityMajor = 75;
constexpr int kComputeCapabilityMinor = 76;
constexpr int kJITErrorLogBuffer = 5;
constexpr int kJITErrorLogBufferSize = 6;

struct Driver : DriverLibrary {
  Driver() : DriverLibrary("libcuda.so.1") {}

  Result (*init)(unsigned) = find("cuInit");
  Result (*getErrorString)(Result, const char **) = find("cuGetErrorString");
  Result (*getDevice)(int *, int) = find("cuDeviceGet");
  Result (*getAttribute)(int *, int, int) = find("cuDeviceGetAttribute");
  Result (*retainContext)(void **, int) = find("cuDevicePrimaryCtxRetain");
  Result (*releaseContext)(int) = find("cuDevicePrimaryCtxRelease_v2");
  Result (*getContext)(void **) = find("cuCtxGetCurrent");
  Result (*pushContext)(void *) = find("cuCtxPushCurrent_v2");
  Result (*popContext)(void **) = find("cuCtxPopCurrent_v2");
  Result (*allocate)(void **, size_t) = find("cuMemAlloc_v2");
  Result (*free)(void *) = find("cuMemFree_v2");
  Result (*toDevice)(void *, const void *, size_t) = find("cuMemcpyHtoD_v2");
  Result (*toHost)(void *, const void *, size_t) = find("cuMemcpyDtoH_v2");
  Result (*synchronize)(void *) = find("cuStreamSynchronize");
  Result (*loadModule)(void **, const void *, unsigned, int *,
                       void **) = find("cuModuleLoadDataEx");
  Result (*unloadModule)(void *) = find("cuModuleUnload");
  Result (*getFunction)(void **, void *,
                        const char *) = find("cuModuleGetFunction");
  Result (*launch)(void *, unsigned, unsigned, unsigned, unsigned, unsigned,
                   unsigned, unsigned, void *, const void **,
                   void **) = find("cuLaunchKernel");

  std::string describe(Result result) const {
    const char *text = nullptr;
    getErrorString(result, &text);
    return "CUDA error " + std::to_string(result) + ": " +
           (text ? text : "unknown");
  }

  Error check(Result result) const {
    return result ? llvm::createStringError(describe(result))
                  : Error::success();
  }
};

class CUDADevice : public Device {
public:
  CUDADevice(const Driver &driver, int device, void *context,
             unsigned capability, const Chip &chip)
      : driver(driver), device(device), context(context),
        capability(capability), nearestChip(chip) {}
  ~CUDADevice() override { driver.releaseContext(device); }

  /// Calls the driver in this device's context, and leaves the caller's as it
  /// was.
  template <typename Function, typename... Args>
  Result call(Function function, Args... args) const {
    void *current = nullptr;
    if (Result result = driver.getContext(&current))
      return result;
    if (current == context)
      return function(args...);
    if (Result result = driver.pushContext(context))
      return result;
    Result result = function(args...);
    driver.popContext(&current);
    return result;
  }

  const Chip &chip() const override { return nearestChip; }
  bool canRun(const Chip &target) const override;

  Expected<DeviceBuffer> allocate(size_t bytes) override {
    void *data = nullptr;
    if (Error error = driver.check(
            call(driver.allocate, &data, std::max<size_t>(bytes, 1))))
      return error;
    return DeviceBuffer(data, [this](void *data) { call(driver.free, data); });
  }
  Error copyToDevice(void *to, const void *from, size_t bytes) override {
    return driver.check(call(driver.toDevice, to, from, bytes));
  }
  Error copyToHost(void *to, const void *from, size_t bytes) override {
    return driver.check(call(driver.toHost, to, from, bytes));
  }
  Error synchronize(void *stream) override {
    return driver.check(call(driver.synchronize, stream));
  }

  const Driver &driver;

private:
  std::unique_ptr<Executable> makeExecutable(const Program &program,
                                             Location loc) override;

  int device;
  void *context;
  unsigned capability;
  const Chip &nearestChip;
};

class CUDAKernel : public Kernel {
public:
  CUDAKernel(CallingConvention convention, const Chip &chip,
             const CUDADevice &device, void *function)
      : Kernel(std::move(convention), chip), device(device),
        function(function) {}

private:
  LogicalResult start(const Launch &launch,
                      const PackedArguments &arguments) const override {
    const auto &[grid, block, stream] = launch;
    if (Result result =
            device.call(device.driver.launch, function, grid[0], grid[1],
                        grid[2], block[0], block[1], block[2], 0U, stream,
                        addressesOf(arguments).data(), nullptr))
      return emitError(signature().loc)
             << "cannot launch '" << signature().name
             << "': " << device.driver.describe(result);
    return success();
  }

  const CUDADevice &device;
  void *function;
};

class CUDAExecutable : public Executable {
public:
  CUDAExecutable(const Program &program, const CUDADevice &device, void *module)
      : Executable(program), device(device), module(module) {}
  ~CUDAExecutable() override {
    device.call(device.driver.unloadModule, module);
  }

private:
  std::unique_ptr<Kernel> makeKernel(CallingConvention convention) override {
    const KernelSignature &kernel = convention.signature();
    void *function = nullptr;
    if (Result result = device.call(device.driver.getFunction, &function,
                                    module, kernel.name.c_str())) {
      emitError(kernel.loc) << "cannot load '" << kernel.name
                            << "': " << device.driver.describe(result);
      return nullptr;
    }
    return std::make_unique<CUDAKernel>(std::move(convention), chip(), device,
                                        function);
  }

  const CUDADevice &device;
  void *module;
};

} // namespace

/// 90 for sm_90 and sm_90a.
static unsigned capabilityOf(const Chip &chip) {
  unsigned capability = 0;
  chip.name.drop_front(3).rtrim('a').getAsInteger(10, capability);
  return capability;
}

/// PTX runs on all later GPUs, unless it is for an `a` form.
static bool runsOn(const Chip &chip, unsigned capability) {
  return chip.vendor == Vendor::NVIDIA &&
         (chip.name.ends_with("a") ? capabilityOf(chip) == capability
                                   : capabilityOf(chip) <= capability);
}

bool CUDADevice::canRun(const Chip &target) const {
  return runsOn(target, capability);
}

// The driver assembles the PTX and caches the result. A cubin would need the
// toolkit, and fails to load when that is newer than the driver.
std::unique_ptr<Executable> CUDADevice::makeExecutable(const Program &program,
                                                       Location loc) {
  FailureOr<std::string> ptx = program.emitAssembly();
  if (failed(ptx))
    return nullptr;
  std::array<char, 4096> log = {};
  std::array<int, 2> options = {kJITErrorLogBuffer, kJITErrorLogBufferSize};
  std::array<void *, 2> values = {log.data(),
                                  llvm::bit_cast<void *>(log.size() - 1)};
  void *module = nullptr;
  if (Result result = call(driver.loadModule, &module, ptx->c_str(), 2U,
                           options.data(), values.data())) {
    InFlightDiagnostic error = emitError(loc);
    error << "cannot load the program: " << driver.describe(result);
    if (log[0])
      error.attachNote() << Twine(log.data());
    return nullptr;
  }
  return std::make_unique<CUDAExecutable>(program, *this, module);
}

Expected<std::unique_ptr<Device>> tile::openCUDADevice(int ordinal) {
  static const Driver driver;
  if (Error error = driver.status())
    return error;
  int device = 0;
  Result result = driver.init(0);
  if (result || (result = driver.getDevice(&device, ordinal)))
    return llvm::make_error<NoGPUError>(driver.describe(result));

  int major = 0;
  int minor = 0;
  if (Error error = driver.check(
          driver.getAttribute(&major, kComputeCapabilityMajor, device)))
    return error;
  if (Error error = driver.check(
          driver.getAttribute(&minor, kComputeCapabilityMinor, device)))
    return error;
  unsigned capability = (10 * major) + minor;
  const Chip *nearest = nullptr;
  for (const Chip &chip : allChips())
    if (runsOn(chip, capability) && !chip.name.ends_with("a") &&
        (!nearest || capabilityOf(chip) > capabilityOf(*nearest)))
      nearest = &chip;
  if (!nearest)
    return llvm::createStringError("this GPU (sm_" + Twine(capability) +
                                   ") is older than every supported chip");

  void *context = nullptr;
  if (Error error = driver.check(driver.retainContext(&context, device)))
    return error;
  return std::make_unique<CUDADevice>(driver, device, context, capability,
                                      *nearest);
}
