//===- WorkspacePool.h - The workspaces of a GPU's launches -----*- C++ -*-===//
//
// Each launch leaves its workspace as zeros, so launches can share one if they
// cannot overlap. Those of one stream cannot. A graph may be replayed on any
// stream, so each stream of each capture has its own, for as long as the graph
// or an instance of it lives.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_RUNTIME_WORKSPACEPOOL_H
#define TILE_LIB_RUNTIME_WORKSPACEPOOL_H

#include "tile/Runtime/Device.h"

#include <atomic>
#include <mutex>

namespace mlir::tile {

class DriverDevice;

class WorkspacePool {
public:
  explicit WorkspacePool(DriverDevice &device) : device(device) {}

  /// At least `bytes` of zeros for the next launch on `stream`. Hold the result
  /// until that launch is enqueued.
  llvm::Expected<std::shared_ptr<void>> borrow(void *stream, uint64_t bytes);

  /// Frees them all, which the device must do before it closes.
  void clear();

private:
  struct Buffer {
    std::shared_ptr<void> memory;
    uint64_t bytes;
  };
  struct CapturedBuffer : Buffer {
    uint64_t captureId, streamId;
    /// The driver sets it once the graph is gone, perhaps after the pool.
    std::shared_ptr<std::atomic<bool>> isSpare;
  };

  llvm::Expected<uint64_t> identify(void *stream) const;
  llvm::Expected<Buffer> allocateZeros(uint64_t bytes) const;
  llvm::Expected<std::shared_ptr<void>> borrowForStream(uint64_t streamId,
                                                        uint64_t bytes);
  llvm::Expected<std::shared_ptr<void>> borrowForGraph(void *graph,
                                                       uint64_t captureId,
                                                       uint64_t streamId,
                                                       uint64_t bytes);

  DriverDevice &device;
  std::mutex mutex;
  /// Each list ends in its largest buffer. Launches in flight may still use the
  /// others, which together are smaller.
  DenseMap<uint64_t, SmallVector<Buffer, 1>> streams;
  std::vector<CapturedBuffer> graphs;
};

} // namespace mlir::tile

#endif // TILE_LIB_RUNTIME_WORKSPACEPOOL_H
