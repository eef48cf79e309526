//===- DriverDevice.cpp - What CUDA and HIP do alike ----------------------===//

#include "DriverDevice.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;

namespace {
class DriverKernel : public Kernel {
public:
  DriverKernel(CallingConvention convention, const Chip &chip,
               const DriverDevice &device, void *function, bool startsEarly)
      : Kernel(std::move(convention), chip), device(device), function(function),
        startsEarly(startsEarly) {}

private:
  LogicalResult start(const Launch &launch,
                      const PackedArguments &arguments) const override {
    // The driver takes a pointer to each parameter, and only reads through it.
    SmallVector<const void *, 32> addresses;
    for (const uint64_t &slot : arguments.slots)
      addresses.push_back(&slot);
    const Dim3 &grid = launch.grid, &block = launch.block;
    LaunchExtras extras = {std::nullopt, startsEarly};
    // The driver finds a known size in the kernel's code.
    if (launch.cluster != Dim3{1, 1, 1} && !signature().knownClusterSize)
      extras.cluster = launch.cluster;
    if (Driver::Result result =
            extras.cluster || extras.startsEarly
                ? device.launchWithExtras(function, launch, extras,
                                          addresses.data())
                : device.call(device.driver.launch, function, grid[0], grid[1],
                              grid[2], block[0], block[1], block[2],
                              unsigned(launch.dynamicWorkgroupBytes),
                              launch.stream, addresses.data(), nullptr))
      return emitError(signature().loc)
             << "cannot launch '" << signature().name
             << "': " << device.driver.describe(result);
    return success();
  }

  llvm::Expected<std::shared_ptr<void>>
  borrowWorkspace(void *stream, uint64_t bytes) const override {
    return device.workspaces.borrow(stream, bytes);
  }

  const DriverDevice &device;
  void *function;
  bool startsEarly;
};

class DriverExecutable : public Executable {
public:
  DriverExecutable(const Program &program, const DriverDevice &device,
                   LoadedModule module)
      : Executable(program), device(device), module(std::move(module)) {}
  ~DriverExecutable() override {
    device.call(device.driver.unloadModule, module.handle);
  }

private:
  std::unique_ptr<Kernel> makeKernel(CallingConvention convention) override {
    const KernelSignature &kernel = convention.signature();
    void *function = nullptr;
    Driver::Result result = device.call(device.driver.getFunction, &function,
                                        module.handle, kernel.name.c_str());
    if (!result && (kernel.usesDynamicWorkgroupMemory ||
                    kernel.dynamicWorkgroupBytes != 0))
      result = device.allowAllWorkgroupMemory(function);
    if (result) {
      emitError(kernel.loc) << "cannot load '" << kernel.name
                            << "': " << device.driver.describe(result);
      return nullptr;
    }
    return std::make_unique<DriverKernel>(std::move(convention), chip(), device,
                                          function, module.startsEarly);
  }

  const DriverDevice &device;
  LoadedModule module;
};
} // namespace

Error Driver::check(Result result) const {
  return result ? llvm::createStringError(describe(result)) : Error::success();
}

llvm::Expected<DeviceBuffer> DriverDevice::allocate(size_t bytes) {
  void *data = nullptr;
  if (Error error = driver.check(
          call(driver.allocate, &data, std::max<size_t>(bytes, 1))))
    return error;
  return DeviceBuffer(data, [this](void *data) { call(driver.free, data); });
}

Error DriverDevice::copyToDevice(void *to, const void *from, size_t bytes) {
  return driver.check(call(driver.toDevice, to, from, bytes));
}

Error DriverDevice::copyToHost(void *to, const void *from, size_t bytes) {
  return driver.check(call(driver.toHost, to, from, bytes));
}

Error DriverDevice::synchronize(void *stream) {
  return driver.check(call(driver.synchronize, stream));
}

std::unique_ptr<Executable> DriverDevice::adopt(const Program &program,
                                                LoadedModule module) const {
  return std::make_unique<DriverExecutable>(program, *this, std::move(module));
}
