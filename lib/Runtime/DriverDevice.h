//===- DriverDevice.h - What CUDA and HIP do alike --------------*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_DRIVERDEVICE_H
#define TILE_LIB_RUNTIME_DRIVERDEVICE_H

#include "DriverLibrary.h"
#include "WorkspacePool.h"

namespace mlir::tile {

/// The functions that both vendors have, under names of their own. Handles and
/// device addresses are all 64-bit words.
struct Driver : DriverLibrary {
  using DriverLibrary::DriverLibrary;
  /// 0 is success.
  using Result = int;

  virtual ~Driver() = default;
  virtual std::string describe(Result result) const = 0;
  llvm::Error check(Result result) const;

  Result (*init)(unsigned) = nullptr;
  Result (*allocate)(void **, size_t) = nullptr;
  Result (*free)(void *) = nullptr;
  Result (*toDevice)(void *, const void *, size_t) = nullptr;
  Result (*toHost)(void *, const void *, size_t) = nullptr;
  Result (*synchronize)(void *) = nullptr;
  Result (*unloadModule)(void *) = nullptr;
  Result (*getFunction)(void **, void *, const char *) = nullptr;
  Result (*launch)(void *, unsigned, unsigned, unsigned, unsigned, unsigned,
                   unsigned, unsigned, void *, const void **,
                   void **) = nullptr;

  // For workspaces.
  Result (*fillBytes)(void *, unsigned char, size_t, void *) = nullptr;
  Result (*createStream)(void **, unsigned) = nullptr;
  Result (*destroyStream)(void *) = nullptr;
  /// Null for HIP, and before CUDA 12.0.
  Result (*getStreamId)(void *, uint64_t *) = nullptr;
  Result (*getCaptureInfo)(void *, int *, uint64_t *, void **, void *,
                           size_t *) = nullptr;
  Result (*exchangeCaptureMode)(int *) = nullptr;
  Result (*createUserObject)(void **, void *, void (*)(void *), unsigned,
                             unsigned) = nullptr;
  Result (*retainUserObject)(void *, void *, unsigned, unsigned) = nullptr;
};

/// What only CUDA's extended launch can ask for.
struct LaunchExtras {
  std::optional<Dim3> cluster;
  bool startsEarly = false;
};

/// A module that the driver has loaded.
struct LoadedModule {
  void *handle = nullptr;
  /// The code, if the driver may still refer to it.
  std::unique_ptr<std::string> image = nullptr;
  bool startsEarly = false;
};

class DriverDevice : public Device {
public:
  DriverDevice(const Driver &driver, const Chip &chip)
      : driver(driver), ownChip(chip) {}

  /// Calls the driver on this device, and leaves the caller's as it was.
  template <typename Function, typename... Args>
  Driver::Result call(Function function, Args... args) const {
    return whileCurrent([&] { return function(args...); });
  }

  const Chip &chip() const override { return ownChip; }
  llvm::Expected<DeviceBuffer> allocate(size_t bytes) override;
  llvm::Error copyToDevice(void *to, const void *from, size_t bytes) override;
  llvm::Error copyToHost(void *to, const void *from, size_t bytes) override;
  llvm::Error synchronize(void *stream) override;

  /// Lets launches of `function` have all the dynamic workgroup memory that is
  /// left beside its static buffers.
  virtual Driver::Result allowAllWorkgroupMemory(void *function) const {
    return 0;
  }

  virtual Driver::Result launchWithExtras(void *function, const Launch &launch,
                                          const LaunchExtras &extras,
                                          const void **parameters) const {
    llvm_unreachable("the launch was checked against the chip");
  }

  const Driver &driver;
  mutable WorkspacePool workspaces{*this};

protected:
  virtual Driver::Result
  whileCurrent(function_ref<Driver::Result()> work) const = 0;

  std::unique_ptr<Executable> adopt(const Program &program,
                                    LoadedModule module) const;

private:
  const Chip &ownChip;
};

} // namespace mlir::tile

#endif // TILE_LIB_RUNTIME_DRIVERDEVICE_H
