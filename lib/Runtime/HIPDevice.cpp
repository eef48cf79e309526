//===- HIPDevice.cpp - AMD GPUs, through the HIP runtime ------------------===//

#include "DriverLibrary.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

namespace {

// From hip_runtime_api.h. Handles and device addresses are all pointers.
using Result = int;

/// `hipDeviceProp_tR0600`, which ROCm 6 and 7 share.
struct alignas(8) Properties {
  std::array<char, 1160> before;
  std::array<char, 256> gcnArchName;
  std::array<char, 56> after;
};

struct Runtime : DriverLibrary {
  Runtime()
      : DriverLibrary({"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6",
                       "/opt/rocm/lib/libamdhip64.so"}) {}

  Result (*init)(unsigned) = find("hipInit");
  const char *(*getErrorString)(Result) = find("hipGetErrorString");
  Result (*getProperties)(Properties *,
                          int) = find("hipGetDevicePropertiesR0600");
  Result (*getDevice)(int *) = find("hipGetDevice");
  Result (*setDevice)(int) = find("hipSetDevice");
  Result (*allocate)(void **, size_t) = find("hipMalloc");
  Result (*free)(void *) = find("hipFree");
  Result (*toDevice)(void *, const void *, size_t) = find("hipMemcpyHtoD");
  Result (*toHost)(void *, const void *, size_t) = find("hipMemcpyDtoH");
  Result (*synchronize)(void *) = find("hipStreamSynchronize");
  Result (*loadModule)(void **, const void *) = find("hipModuleLoadData");
  Result (*unloadModule)(void *) = find("hipModuleUnload");
  Result (*getFunction)(void **, void *,
                        const char *) = find("hipModuleGetFunction");
  Result (*launch)(void *, unsigned, unsigned, unsigned, unsigned, unsigned,
                   unsigned, unsigned, void *, const void **,
                   void **) = find("hipModuleLaunchKernel");

  std::string describe(Result result) const {
    return "HIP error " + std::to_string(result) + ": " +
           getErrorString(result);
  }

  Error check(Result result) const {
    return result ? llvm::createStringError(describe(result))
                  : Error::success();
  }
};

class HIPDevice : public Device {
public:
  HIPDevice(const Runtime &runtime, int ordinal, const Chip &chip)
      : runtime(runtime), ordinal(ordinal), ownChip(chip) {}

  /// Calls the runtime on this device, and leaves the caller's as it was.
  template <typename Function, typename... Args>
  Result call(Function function, Args... args) const {
    int current = 0;
    if (Result result = runtime.getDevice(&current))
      return result;
    if (current == ordinal)
      return function(args...);
    if (Result result = runtime.setDevice(ordinal))
      return result;
    Result result = function(args...);
    runtime.setDevice(current);
    return result;
  }

  const Chip &chip() const override { return ownChip; }
  bool canRun(const Chip &target) const override { return &target == &ownChip; }

  Expected<DeviceBuffer> allocate(size_t bytes) override {
    void *data = nullptr;
    if (Error error = runtime.check(
            call(runtime.allocate, &data, std::max<size_t>(bytes, 1))))
      return error;
    return DeviceBuffer(data, [this](void *data) { call(runtime.free, data); });
  }
  Error copyToDevice(void *to, const void *from, size_t bytes) override {
    return runtime.check(call(runtime.toDevice, to, from, bytes));
  }
  Error copyToHost(void *to, const void *from, size_t bytes) override {
    return runtime.check(call(runtime.toHost, to, from, bytes));
  }
  Error synchronize(void *stream) override {
    return runtime.check(call(runtime.synchronize, stream));
  }

  const Runtime &runtime;

private:
  std::unique_ptr<Executable> makeExecutable(const Program &program,
                                             Location loc) override;

  int ordinal;
  const Chip &ownChip;
};

class HIPKernel : public Kernel {
public:
  HIPKernel(CallingConvention convention, const HIPDevice &device,
            void *function)
      : Kernel(std::move(convention), device.chip()), device(device),
        function(function) {}

private:
  LogicalResult start(const Launch &launch,
                      const PackedArguments &arguments) const override {
    const auto &[grid, block, stream] = launch;
    if (Result result =
            device.call(device.runtime.launch, function, grid[0], grid[1],
                        grid[2], block[0], block[1], block[2], 0U, stream,
                        addressesOf(arguments).data(), nullptr))
      return emitError(signature().loc)
             << "cannot launch '" << signature().name
             << "': " << device.runtime.describe(result);
    return success();
  }

  const HIPDevice &device;
  void *function;
};

class HIPExecutable : public Executable {
public:
  HIPExecutable(const Program &program, const HIPDevice &device,
                std::string hsaco)
      : Executable(program), device(device), hsaco(std::move(hsaco)) {}
  ~HIPExecutable() override {
    if (module)
      device.call(device.runtime.unloadModule, module);
  }

  Result load() {
    return device.call(device.runtime.loadModule, &module, hsaco.data());
  }

private:
  std::unique_ptr<Kernel> makeKernel(CallingConvention convention) override {
    const KernelSignature &kernel = convention.signature();
    void *function = nullptr;
    if (Result result = device.call(device.runtime.getFunction, &function,
                                    module, kernel.name.c_str())) {
      emitError(kernel.loc) << "cannot load '" << kernel.name
                            << "': " << device.runtime.describe(result);
      return nullptr;
    }
    return std::make_unique<HIPKernel>(std::move(convention), device, function);
  }

  const HIPDevice &device;
  /// HIP does not promise to copy the image.
  std::string hsaco;
  void *module = nullptr;
};

} // namespace

std::unique_ptr<Executable> HIPDevice::makeExecutable(const Program &program,
                                                      Location loc) {
  FailureOr<std::string> hsaco = program.emitBinary();
  if (failed(hsaco))
    return nullptr;
  auto executable =
      std::make_unique<HIPExecutable>(program, *this, std::move(*hsaco));
  if (Result result = executable->load()) {
    emitError(loc) << "cannot load the program: " << runtime.describe(result);
    return nullptr;
  }
  return executable;
}

Expected<std::unique_ptr<Device>> tile::openHIPDevice(int ordinal) {
  static const Runtime runtime;
  if (Error error = runtime.status())
    return error;
  Properties properties = {};
  Result result = runtime.init(0);
  if (result || (result = runtime.getProperties(&properties, ordinal)))
    return llvm::make_error<NoGPUError>(runtime.describe(result));

  // Features follow the name, as in "gfx942:sramecc+:xnack-".
  StringRef name = StringRef(properties.gcnArchName.data()).split(':').first;
  const Chip *chip = findChip(name);
  if (!chip)
    return llvm::createStringError("this GPU (" + name +
                                   ") is not a supported chip");
  return std::make_unique<HIPDevice>(runtime, ordinal, *chip);
}
