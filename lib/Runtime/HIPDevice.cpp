//===- HIPDevice.cpp - AMD GPUs, through the HIP runtime ------------------===//

#include "DriverDevice.h"
#include "llvm/Support/Path.h"

#include <link.h>

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

/// Where to look for HIP. Streams and memory mean nothing to another copy of
/// it, so one that the process has loaded comes first. PyTorch brings its own.
static SmallVector<std::string> listRuntimes() {
  SmallVector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info *library, size_t, void *found) {
        if (llvm::sys::path::filename(library->dlpi_name)
                .starts_with("libamdhip64"))
          static_cast<SmallVector<std::string> *>(found)->emplace_back(
              library->dlpi_name);
        return 0;
      },
      &paths);
  if (paths.empty())
    paths = {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6",
             "/opt/rocm/lib/libamdhip64.so"};
  return paths;
}

namespace {

using Result = Driver::Result;

/// `hipDeviceProp_tR0600` of hip_runtime_api.h, which ROCm 6 and 7 share.
struct alignas(8) Properties {
  std::array<char, 1160> before;
  std::array<char, 256> gcnArchName;
  std::array<char, 56> after;
};

struct HIP : Driver {
  HIP() : Driver(listRuntimes()) {
    init = find("hipInit");
    allocate = find("hipMalloc");
    free = find("hipFree");
    toDevice = find("hipMemcpyHtoD");
    toHost = find("hipMemcpyDtoH");
    synchronize = find("hipStreamSynchronize");
    unloadModule = find("hipModuleUnload");
    getFunction = find("hipModuleGetFunction");
    launch = find("hipModuleLaunchKernel");
    fillBytes = find("hipMemsetD8Async");
    createStream = find("hipStreamCreateWithFlags");
    destroyStream = find("hipStreamDestroy");
    getCaptureInfo = find("hipStreamGetCaptureInfo_v2");
    exchangeCaptureMode = find("hipThreadExchangeStreamCaptureMode");
    createUserObject = find("hipUserObjectCreate");
    retainUserObject = find("hipGraphRetainUserObject");
  }

  const char *(*getErrorString)(Result) = find("hipGetErrorString");
  Result (*getProperties)(Properties *,
                          int) = find("hipGetDevicePropertiesR0600");
  Result (*getDevice)(int *) = find("hipGetDevice");
  Result (*setDevice)(int) = find("hipSetDevice");
  Result (*loadModule)(void **, const void *) = find("hipModuleLoadData");

  std::string describe(Result result) const override {
    return "HIP error " + std::to_string(result) + ": " +
           getErrorString(result);
  }
};

class HIPDevice : public DriverDevice {
public:
  HIPDevice(const HIP &hip, int ordinal, const Chip &chip)
      : DriverDevice(hip, chip), hip(hip), ordinal(ordinal) {}
  ~HIPDevice() override { workspaces.clear(); }

  bool canRun(const Chip &target) const override { return &target == &chip(); }

private:
  Result whileCurrent(function_ref<Result()> work) const override {
    int current = 0;
    if (Result result = hip.getDevice(&current))
      return result;
    if (current == ordinal)
      return work();
    if (Result result = hip.setDevice(ordinal))
      return result;
    Result result = work();
    hip.setDevice(current);
    return result;
  }

  std::unique_ptr<Executable> makeExecutable(const Program &program,
                                             Location loc) override;

  const HIP &hip;
  int ordinal;
};

} // namespace

std::unique_ptr<Executable> HIPDevice::makeExecutable(const Program &program,
                                                      Location loc) {
  FailureOr<std::string> hsaco = program.emitBinary();
  if (failed(hsaco))
    return nullptr;
  // HIP does not promise to copy the image.
  auto image = std::make_unique<std::string>(std::move(*hsaco));
  void *module = nullptr;
  if (Result result = call(hip.loadModule, &module, image->data())) {
    emitError(loc) << "cannot load the program: " << hip.describe(result);
    return nullptr;
  }
  return adopt(program, {module, std::move(image)});
}

Expected<std::unique_ptr<Device>> tile::openHIPDevice(int ordinal) {
  static const HIP runtime;
  if (Error error = runtime.status())
    return error;
  Properties properties = {};
  Result result = runtime.init(0);
  if (!result)
    result = runtime.getProperties(&properties, ordinal);
  if (result)
    return llvm::make_error<NoGPUError>(runtime.describe(result));

  // Features follow the name, as in "gfx942:sramecc+:xnack-".
  StringRef name = StringRef(properties.gcnArchName.data()).split(':').first;
  const Chip *chip = findChip(name);
  if (!chip)
    return llvm::make_error<NoGPUError>("this GPU (" + name +
                                        ") is not a supported chip");
  return std::make_unique<HIPDevice>(runtime, ordinal, *chip);
}
