//===- HostRun.cpp - Running a kernel on copies of host arrays ------------===//

#include "tile/Runtime/HostRun.h"

#include "tile/IR/Promises.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cmath>

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

namespace {

/// Where an array's elements lie in its buffer.
struct BufferLayout {
  SmallVector<int64_t, 4> strides;
  size_t originBytes;
  size_t totalBytes;
};

/// A host array's twin on the device.
struct DeviceCopy {
  HostArray *array;
  BufferLayout layout;
  std::unique_ptr<llvm::WritableMemoryBuffer> staging;
  DeviceBuffer buffer;
};

} // namespace

/// Keeps the static strides and offset, and makes the dynamic strides as dense
/// as those and the promises allow. Fails if the buffer would be absurdly
/// large.
static std::optional<BufferLayout> chooseLayout(const HostArray &array,
                                                const Parameter &parameter) {
  BufferLayout layout{parameter.strides, 0, 0};
  layout.strides.resize(array.shape.size(), ShapedType::kDynamic);
  auto axes = llvm::zip_equal(array.shape, layout.strides);
  // Doubles cannot overflow here, and are exact below the limit.
  constexpr double kLimit = 0x1p46;
  double span = 1;
  for (auto [size, stride] : axes)
    if (ShapedType::isStatic(stride))
      span = std::max(span, std::abs(double(stride)) * double(size));
  for (size_t axis = array.shape.size(); axis-- > 0;) {
    if (ShapedType::isStatic(layout.strides[axis]))
      continue;
    int64_t stride =
        parameter.nearestStride(axis, int64_t(std::min(span, kLimit)));
    layout.strides[axis] = stride;
    span = std::max(span, std::abs(double(stride))) * double(array.shape[axis]);
  }

  double offset =
      ShapedType::isDynamic(parameter.offset) ? 0 : double(parameter.offset);
  double lowest = offset;
  double highest = offset;
  if (!array.bytes.empty())
    for (auto [size, stride] : axes)
      (stride < 0 ? lowest : highest) += double(size - 1) * double(stride);
  // The memref's base pointer keeps the allocation's alignment.
  double base = std::ceil(std::max(-lowest, 0.0) / 256) * 256;
  if (base + highest >= kLimit || base >= kLimit)
    return std::nullopt;
  layout.originBytes = size_t(base + offset) * array.dtype.bytes;
  layout.totalBytes = size_t(base + highest + 1) * array.dtype.bytes;
  return layout;
}

static Expected<DeviceCopy> copyToDevice(Device &device, HostArray &array,
                                         const Parameter &parameter) {
  std::optional<BufferLayout> layout = chooseLayout(array, parameter);
  if (!layout)
    return llvm::createStringError("its layout spans too much memory");
  llvm::Align promised(parameter.promises->align);
  layout->totalBytes += promised.value() - 1;
  Expected<DeviceBuffer> buffer = device.allocate(layout->totalBytes);
  if (!buffer)
    return buffer.takeError();
  layout->originBytes += llvm::offsetToAlignedAddr(
      static_cast<char *>(buffer->get()) + layout->originBytes, promised);
  auto staging =
      llvm::WritableMemoryBuffer::getNewMemBuffer(layout->totalBytes);
  if (!staging)
    return llvm::createStringError("the host is out of memory");
  char *image = staging->getBufferStart();
  array.scatter(image + layout->originBytes, layout->strides);
  if (Error error =
          device.copyToDevice(buffer->get(), image, layout->totalBytes))
    return error;
  return DeviceCopy{&array, std::move(*layout), std::move(staging),
                    std::move(*buffer)};
}

static Error finish(Device &device, void *stream, ArrayRef<DeviceCopy> copies) {
  if (Error error = device.synchronize(stream))
    return error;
  for (const DeviceCopy &copy : copies) {
    char *image = copy.staging->getBufferStart();
    if (Error error =
            device.copyToHost(image, copy.buffer.get(), copy.layout.totalBytes))
      return error;
    copy.array->gather(image + copy.layout.originBytes, copy.layout.strides);
  }
  return Error::success();
}

LogicalResult tile::runOnCopies(Device &device, const Kernel &kernel,
                                const Launch &launch,
                                MutableArrayRef<HostArgument> arguments) {
  const CallingConvention &convention = kernel.convention();
  if (failed(convention.checkCount(arguments.size())))
    return failure();

  std::vector<DeviceCopy> copies;
  copies.reserve(arguments.size()); // The views refer to their strides.
  std::vector<Argument> views;
  for (auto [position, argument] : llvm::enumerate(arguments)) {
    auto *array = std::get_if<HostArray>(&argument);
    if (!array) {
      const auto *integer = std::get_if<llvm::APSInt>(&argument);
      views.push_back(integer ? Argument(*integer)
                              : Argument(std::get<APFloat>(argument)));
      continue;
    }
    const Parameter &parameter = convention.parameters()[position];
    DType dtype = array->dtypeFor(parameter);
    if (failed(convention.checkArray(position, dtype, array->shape)))
      return failure();
    Expected<DeviceCopy> made = copyToDevice(device, *array, parameter);
    if (!made)
      return convention.emitArgumentError(position)
             << "cannot be copied to the device: "
             << llvm::toString(made.takeError());
    const DeviceCopy &copy = copies.emplace_back(std::move(*made));
    views.emplace_back(ArrayView{static_cast<char *>(copy.buffer.get()) +
                                     copy.layout.originBytes,
                                 dtype, array->shape, copy.layout.strides});
  }

  FailureOr<PackedArguments> packed = convention.pack(views);
  if (failed(packed) || failed(kernel.launch(launch, *packed)))
    return failure();
  if (Error error = finish(device, launch.stream, copies))
    return emitError(kernel.signature().loc)
           << "'" << kernel.signature().name
           << "' failed: " << llvm::toString(std::move(error));
  return success();
}
