//===- Device.h - Where kernels run -----------------------------*- C++ -*-===//
//
// A device loads a program as an executable, which gives kernels. Each must
// outlive what it made. A failure that concerns a kernel is a diagnostic at
// that kernel; any other is an `llvm::Error`.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_RUNTIME_DEVICE_H
#define TILE_RUNTIME_DEVICE_H

#include "tile/Runtime/Arguments.h"
#include "llvm/Support/Error.h"

#include <functional>

namespace mlir::tile {

using Dim3 = std::array<unsigned, 3>;

struct Launch {
  Dim3 grid = {1, 1, 1};
  Dim3 block = {1, 1, 1};
  /// A `CUstream` or `hipStream_t`; null is the default stream.
  void *stream = nullptr;
  /// The size of `gpu.dynamic_shared_memory` in each block.
  uint64_t dynamicWorkgroupBytes = 0;
  /// The CPU device calls this on the launching thread, about 50 times a
  /// second. If it returns true the launch fails, and leaves its arrays partly
  /// written. A GPU never calls it.
  std::function<bool()> shouldStop = nullptr;
  /// The blocks in a cluster. By default the kernel's known size, or else 1.
  std::optional<Dim3> cluster = std::nullopt;
};

class Kernel {
public:
  virtual ~Kernel() = default;

  const CallingConvention &convention() const { return parameters; }
  const KernelSignature &signature() const { return parameters.signature(); }
  const Chip &chip() const { return target; }

  /// On a GPU this only enqueues, so a stream capture can record it. The CPU
  /// device runs the kernel to its end. `arguments` come from `convention()`.
  LogicalResult launch(const Launch &launch,
                       const PackedArguments &arguments) const;

protected:
  Kernel(CallingConvention convention, const Chip &chip)
      : parameters(std::move(convention)), target(chip) {}

private:
  virtual LogicalResult start(const Launch &launch,
                              const PackedArguments &arguments) const = 0;
  /// Zeros that no launch uses while the next one on `stream` runs.
  virtual llvm::Expected<std::shared_ptr<void>>
  borrowWorkspace(void *stream, uint64_t bytes) const = 0;
  LogicalResult startWithWorkspace(const Launch &launch,
                                   const PackedArguments &arguments) const;

  CallingConvention parameters;
  const Chip &target;
};

/// A program's code and global variables on a device.
class Executable {
public:
  virtual ~Executable() = default;

  /// `signature` is one of the program's. Null on failure.
  std::unique_ptr<Kernel> loadKernel(const KernelSignature &signature,
                                     ArrayRef<ArgumentUse> uses = {});

  const Chip &chip() const { return target; }

protected:
  explicit Executable(const Program &program)
      : target(program.chip()), options(program.options()) {}

private:
  virtual std::unique_ptr<Kernel> makeKernel(CallingConvention convention) = 0;

  const Chip &target;
  CompileOptions options;
};

/// Device memory, aligned to 256 bytes.
using DeviceBuffer = std::unique_ptr<void, std::function<void(void *)>>;

class Device {
public:
  virtual ~Device() = default;

  /// The chip to compile for, unless the user names another.
  virtual const Chip &chip() const = 0;
  virtual bool canRun(const Chip &target) const = 0;
  /// The `CompileOptions::simulate` that its programs need.
  virtual bool simulates() const { return false; }

  virtual llvm::Expected<DeviceBuffer> allocate(size_t bytes) = 0;
  virtual llvm::Error copyToDevice(void *to, const void *from,
                                   size_t bytes) = 0;
  virtual llvm::Error copyToHost(void *to, const void *from, size_t bytes) = 0;
  /// Waits for `stream`. A fault in a GPU kernel shows here.
  virtual llvm::Error synchronize(void *stream) = 0;

  /// The program may be destroyed afterwards, but not its context. Null after
  /// an error at `loc`.
  std::unique_ptr<Executable> load(const Program &program, Location loc);

private:
  virtual std::unique_ptr<Executable> makeExecutable(const Program &program,
                                                     Location loc) = 0;
};

/// The error of opening a GPU where there is no driver or no such card.
class NoGPUError : public llvm::ErrorInfo<NoGPUError, llvm::StringError> {
public:
  static char ID; // NOLINT(readability-identifier-naming): LLVM looks it up.
  explicit NoGPUError(const Twine &reason)
      : ErrorInfo(reason, llvm::inconvertibleErrorCode()) {}
};

/// Works in the GPU's primary context, as the CUDA runtime and PyTorch do.
llvm::Expected<std::unique_ptr<Device>> openCUDADevice(int ordinal);
llvm::Expected<std::unique_ptr<Device>> openHIPDevice(int ordinal);
/// The first NVIDIA GPU, or else the first AMD GPU.
llvm::Expected<std::unique_ptr<Device>> openGPUDevice();

struct CPUOptions {
  /// Fixes the order in which threads run, and the values that the hardware
  /// leaves undefined.
  uint64_t seed = 0;
  /// Run the code that a GPU would get, after LLVM's optimiser. Programs are
  /// then lowered without `simulate`, so their promises are not tested.
  bool optimize = false;
  /// Fail a launch at its first data race. It excludes `optimize`, since LLVM
  /// may add loads whose races are harmless.
  bool checkRaces = false;
};

/// Simulates any chip in host memory.
std::unique_ptr<Device> openCPUDevice(const CPUOptions &options);
inline std::unique_ptr<Device> openCPUDevice(uint64_t seed = 0) {
  return openCPUDevice(CPUOptions{seed});
}

} // namespace mlir::tile

#endif // TILE_RUNTIME_DEVICE_H
