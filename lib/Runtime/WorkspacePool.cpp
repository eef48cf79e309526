//===- WorkspacePool.cpp - The workspaces of a GPU's launches -------------===//

#include "WorkspacePool.h"

#include "DriverDevice.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Threading.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::Error;
using llvm::Expected;

// CUDA and HIP give these the same values.
constexpr int kCaptureIsActive = 1;
constexpr int kRelaxedCaptureMode = 2;
constexpr unsigned kNonBlockingStream = 1;
constexpr unsigned kNoDestructorSync = 1;
constexpr unsigned kMoveUserObject = 1;
constexpr uintptr_t kPerThreadStream = 2;

/// Enough for most launches, so that a stream allocates once.
constexpr uint64_t kSmallestWorkspace = 64 << 10;
/// The driver does not say when a stream is destroyed. Past this many, the pool
/// starts afresh.
constexpr size_t kMaxPooledStreams = 1024;

/// Lets this thread allocate and free while any stream is being captured.
static auto allowAllocation(const DriverDevice &device) {
  int mode = kRelaxedCaptureMode;
  device.call(device.driver.exchangeCaptureMode, &mode);
  return llvm::scope_exit([&device, mode]() mutable {
    device.call(device.driver.exchangeCaptureMode, &mode);
  });
}

/// One handle stands for a different stream in each thread. The others are
/// aligned addresses.
static uint64_t getHandleKey(void *stream) {
  auto handle = reinterpret_cast<uintptr_t>(stream);
  return handle == kPerThreadStream ? llvm::get_threadid() << 2 | handle
                                    : handle;
}

// A new stream may get the handle of a destroyed one whose work still runs, but
// never its id.
Expected<uint64_t> WorkspacePool::identify(void *stream) const {
  if (!device.driver.getStreamId)
    return getHandleKey(stream);
  uint64_t id = 0;
  if (Error error = device.driver.check(
          device.call(device.driver.getStreamId, stream, &id)))
    return error;
  return id;
}

// The launch's stream may be recording a graph, so another one writes the
// zeros.
Expected<WorkspacePool::Buffer>
WorkspacePool::allocateZeros(uint64_t bytes) const {
  const Driver &driver = device.driver;
  bytes = std::max({bytes, llvm::PowerOf2Ceil(bytes), kSmallestWorkspace});
  auto restoreMode = allowAllocation(device);
  Expected<DeviceBuffer> memory = device.allocate(bytes);
  if (!memory)
    return memory.takeError();
  void *stream = nullptr;
  if (Error error = driver.check(
          device.call(driver.createStream, &stream, kNonBlockingStream)))
    return error;
  llvm::scope_exit destroy([&] { device.call(driver.destroyStream, stream); });
  if (Error error = driver.check(
          device.call(driver.fillBytes, memory->get(), 0, bytes, stream)))
    return error;
  if (Error error = device.synchronize(stream))
    return error;
  return Buffer{std::move(*memory), bytes};
}

Expected<std::shared_ptr<void>>
WorkspacePool::borrowForStream(uint64_t streamId, uint64_t bytes) {
  if (streams.size() >= kMaxPooledStreams && !streams.contains(streamId)) {
    // Freeing waits for the launches in flight.
    auto restoreMode = allowAllocation(device);
    streams.clear();
  }
  SmallVector<Buffer, 1> &buffers = streams[streamId];
  if (buffers.empty() || buffers.back().bytes < bytes) {
    Expected<Buffer> larger = allocateZeros(bytes);
    if (!larger)
      return larger.takeError();
    buffers.push_back(std::move(*larger));
  }
  return buffers.back().memory;
}

Expected<std::shared_ptr<void>>
WorkspacePool::borrowForGraph(void *graph, uint64_t captureId,
                              uint64_t streamId, uint64_t bytes) {
  CapturedBuffer *chosen = nullptr;
  for (CapturedBuffer &buffer : graphs) {
    if (buffer.bytes < bytes)
      continue;
    if (*buffer.isSpare)
      chosen = chosen && chosen->bytes <= buffer.bytes ? chosen : &buffer;
    else if (buffer.captureId == captureId && buffer.streamId == streamId)
      return buffer.memory;
  }
  if (!chosen) {
    Expected<Buffer> fresh = allocateZeros(bytes);
    if (!fresh)
      return fresh.takeError();
    graphs.push_back({std::move(*fresh), captureId, streamId,
                      std::make_shared<std::atomic<bool>>(true)});
    chosen = &graphs.back();
  }

  // This runs on a thread of the driver, which it must not call.
  using Flag = std::shared_ptr<std::atomic<bool>>;
  auto release = [](void *data) {
    std::unique_ptr<Flag> flag(static_cast<Flag *>(data));
    **flag = true;
  };
  const Driver &driver = device.driver;
  auto *flag = new Flag(chosen->isSpare);
  void *object = nullptr;
  if (Error error = driver.check(device.call(
          driver.createUserObject, &object, static_cast<void *>(flag), +release,
          1U, kNoDestructorSync))) {
    delete flag;
    return error;
  }
  chosen->captureId = captureId;
  chosen->streamId = streamId;
  *chosen->isSpare = false;
  if (Error error = driver.check(device.call(driver.retainUserObject, graph,
                                             object, 1U, kMoveUserObject)))
    return error;
  return chosen->memory;
}

Expected<std::shared_ptr<void>> WorkspacePool::borrow(void *stream,
                                                      uint64_t bytes) {
  int status = 0;
  uint64_t captureId = 0;
  void *graph = nullptr;
  // The null stream cannot be captured, and some versions of HIP refuse to say.
  if (stream)
    if (Error error = device.driver.check(
            device.call(device.driver.getCaptureInfo, stream, &status,
                        &captureId, &graph, nullptr, nullptr)))
      return error;
  // Within a capture a handle is enough, since a stream stays in it to its end.
  if (status == kCaptureIsActive) {
    std::scoped_lock lock(mutex);
    return borrowForGraph(graph, captureId, getHandleKey(stream), bytes);
  }
  Expected<uint64_t> streamId = identify(stream);
  if (!streamId)
    return streamId.takeError();
  std::scoped_lock lock(mutex);
  return borrowForStream(*streamId, bytes);
}

void WorkspacePool::clear() {
  streams.clear();
  graphs.clear();
}
