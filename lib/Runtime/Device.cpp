//===- Device.cpp - The checks that all devices share ---------------------===//

#include "tile/Runtime/Device.h"

using namespace mlir;
using namespace mlir::tile;

char NoGPUError::ID;

static LogicalResult checkSize(const KernelSignature &kernel, StringRef what,
                               const Dim3 &size,
                               const std::optional<Dim3> &known,
                               const Dim3 &limit) {
  if (known && *known != size)
    return emitError(kernel.loc)
           << what << " size (" << ArrayRef(size) << ") differs from known_"
           << what << "_size (" << ArrayRef(*known) << ") of '" << kernel.name
           << "'";
  for (unsigned axis = 0; axis < 3; ++axis)
    if (size[axis] == 0 || size[axis] > limit[axis])
      return emitError(kernel.loc)
             << what << " size " << size[axis] << " along "
             << StringRef("xyz").substr(axis, 1) << " is not between 1 and "
             << limit[axis];
  return success();
}

/// Nothing else takes workspace for each block.
static bool hasGridOps(const KernelSignature &kernel) {
  return kernel.workspace && kernel.workspace->bytesPerBlock != 0;
}

static LogicalResult checkClusters(const KernelSignature &kernel,
                                   const Launch &launch, const Chip &chip) {
  const std::optional<Dim3> &known = kernel.knownClusterSize;
  if (!known && !launch.cluster)
    return success();
  // A grid scan renumbers blocks, and the compiler refuses it in clusters.
  if (!known && hasGridOps(kernel) && *launch.cluster != Dim3{1, 1, 1})
    return emitError(kernel.loc)
           << "'" << kernel.name
           << "' has grid ops, so its clusters need a known_cluster_size";
  // CUDA's portable cluster size.
  constexpr unsigned kMaxClusterBlocks = 8;
  const Dim3 &grid = launch.grid, &cluster = known ? *known : *launch.cluster;
  if (launch.cluster && *launch.cluster != cluster)
    return emitError(kernel.loc)
           << "cluster size (" << ArrayRef(*launch.cluster)
           << ") differs from known_cluster_size (" << ArrayRef(cluster)
           << ") of '" << kernel.name << "'";
  if (!chip.has(Clusters) && cluster != Dim3{1, 1, 1})
    return emitError(kernel.loc)
           << chip.name << " has no clusters, so their size must be 1, not ("
           << ArrayRef(cluster) << ")";
  if (double blocks = double(cluster[0]) * cluster[1] * cluster[2];
      blocks < 1 || blocks > kMaxClusterBlocks)
    return emitError(kernel.loc)
           << "a cluster has 1 to " << kMaxClusterBlocks << " blocks, not ("
           << ArrayRef(cluster) << ")";
  for (unsigned axis = 0; axis < 3; ++axis)
    if (grid[axis] % cluster[axis] != 0)
      return emitError(kernel.loc)
             << "grid size (" << ArrayRef(grid) << ") is not a multiple of "
             << (known ? "known_cluster_size (" : "the cluster size (")
             << ArrayRef(cluster) << ") of '" << kernel.name << "'";
  return success();
}

static LogicalResult checkWorkgroupMemory(const KernelSignature &kernel,
                                          uint64_t dynamicBytes,
                                          const Chip &chip) {
  if (dynamicBytes == 0) {
    if (!kernel.usesDynamicWorkgroupMemory)
      return success();
    return emitError(kernel.loc)
           << "'" << kernel.name
           << "' uses dynamic workgroup memory, but the launch gives it no "
              "bytes";
  }
  uint64_t limit = chip.totalWorkgroupBytes;
  dynamicBytes =
      llvm::SaturatingAdd(dynamicBytes, kernel.dynamicWorkgroupBytes);
  if (llvm::SaturatingAdd(kernel.staticWorkgroupBytes, dynamicBytes) > limit)
    return emitError(kernel.loc)
           << "'" << kernel.name << "' needs " << kernel.staticWorkgroupBytes
           << " static and " << dynamicBytes
           << " dynamic bytes of workgroup memory, but " << chip.name << " has "
           << limit;
  return success();
}

LogicalResult
Kernel::startWithWorkspace(const Launch &launch,
                           const PackedArguments &arguments) const {
  const KernelSignature &kernel = signature();
  if (!kernel.workspace)
    return start(launch, arguments);
  uint64_t blocks = uint64_t(launch.grid[0]) * launch.grid[1] * launch.grid[2];
  if (hasGridOps(kernel) && blocks > kMaxWorkspaceBlocks)
    return emitError(kernel.loc)
           << "'" << kernel.name << "' has grid ops, which take at most "
           << kMaxWorkspaceBlocks << " blocks, not " << blocks;
  uint64_t needed = kernel.workspace->bytesFor(blocks);
  unsigned position = kernel.argumentTypes.size() - 1;
  auto checkAndStart = [&](const PackedArguments &all) -> LogicalResult {
    for (auto [owner, begin, end] : all.extents) {
      if (owner == position && end - begin < needed)
        return parameters.emitArgumentError(position)
               << "needs " << needed << " bytes for " << blocks
               << " blocks, but got " << end - begin;
      if (owner == position && begin % kWorkspaceAlignment != 0)
        return parameters.emitArgumentError(position)
               << "must be aligned to " << kWorkspaceAlignment << " bytes";
    }
    return start(launch, all);
  };
  if (!parameters.lacksWorkspace(arguments))
    return checkAndStart(arguments);

  int64_t stated = parameters.parameters()[position].shape[0];
  uint64_t bytes = ShapedType::isDynamic(stated) ? needed : stated;
  llvm::Expected<std::shared_ptr<void>> workspace =
      borrowWorkspace(launch.stream, bytes);
  if (!workspace)
    return emitError(kernel.loc)
           << "cannot get " << bytes << " bytes of workspace for '"
           << kernel.name << "': " << llvm::toString(workspace.takeError());
  PackedArguments all = arguments;
  if (failed(parameters.packWorkspace(workspace->get(), bytes, all)))
    return failure();
  return checkAndStart(all);
}

LogicalResult Kernel::launch(const Launch &launch,
                             const PackedArguments &arguments) const {
  const KernelSignature &kernel = signature();
  const Dim3 &block = launch.block;
  bool nvidia = target.vendor == Vendor::NVIDIA;
  if (failed(checkSize(kernel, "block", block, kernel.knownBlockSize,
                       {kMaxBlockThreads, kMaxBlockThreads,
                        nvidia ? 64 : kMaxBlockThreads})))
    return failure();
  if (unsigned threads = block[0] * block[1] * block[2];
      threads > kMaxBlockThreads)
    return emitError(kernel.loc) << "a block has at most " << kMaxBlockThreads
                                 << " threads, not " << threads;

  // AMD's dispatch packet counts each axis in threads, in 32 bits.
  Dim3 gridLimit = {INT32_MAX, UINT16_MAX, UINT16_MAX};
  if (!nvidia)
    for (unsigned axis = 0; axis < 3; ++axis)
      gridLimit[axis] = std::min(gridLimit[axis], UINT32_MAX / block[axis]);
  if (failed(checkSize(kernel, "grid", launch.grid, kernel.knownGridSize,
                       gridLimit)) ||
      failed(checkClusters(kernel, launch, target)) ||
      failed(
          checkWorkgroupMemory(kernel, launch.dynamicWorkgroupBytes, target)))
    return failure();
  if (kernel.dynamicWorkgroupBytes == 0)
    return startWithWorkspace(launch, arguments);
  Launch whole = launch;
  whole.dynamicWorkgroupBytes += kernel.dynamicWorkgroupBytes;
  return startWithWorkspace(whole, arguments);
}

std::unique_ptr<Kernel> Executable::loadKernel(const KernelSignature &signature,
                                               ArrayRef<ArgumentUse> uses) {
  FailureOr<CallingConvention> convention =
      CallingConvention::get(signature, options, uses);
  return succeeded(convention) ? makeKernel(std::move(*convention)) : nullptr;
}

std::unique_ptr<Executable> Device::load(const Program &program, Location loc) {
  if (!canRun(program.chip())) {
    emitError(loc) << "this GPU (" << chip().name << ") cannot run code for "
                   << program.chip().name << "; the CPU device can";
    return nullptr;
  }
  if (program.options().simulate != simulates()) {
    emitError(loc) << "this device needs a program lowered "
                   << (simulates() ? "with" : "without") << " 'simulate'";
    return nullptr;
  }
  return makeExecutable(program, loc);
}

llvm::Expected<std::unique_ptr<Device>> tile::openGPUDevice() {
  llvm::Expected<std::unique_ptr<Device>> cuda = openCUDADevice(0);
  if (!cuda.errorIsA<NoGPUError>())
    return cuda;
  std::string noCUDA = llvm::toString(cuda.takeError());
  llvm::Expected<std::unique_ptr<Device>> hip = openHIPDevice(0);
  if (!hip.errorIsA<NoGPUError>())
    return hip;
  return llvm::make_error<NoGPUError>("found no GPU (" + noCUDA + "; " +
                                      llvm::toString(hip.takeError()) + ")");
}
