//===- Kernels.cpp - What a kernel declares about its launch --------------===//

#include "tile/Utils/Kernels.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;

bool tile::isKernel(Operation *op) {
  return isa<gpu::LaunchOp>(op) ||
         op->hasAttr(gpu::GPUDialect::getKernelFuncAttrName()) ||
         op->hasAttr("nvvm.kernel") || op->hasAttr("rocdl.kernel");
}

Operation *tile::getEnclosingBody(Operation *op) {
  while (op && !isa<FunctionOpInterface, gpu::LaunchOp>(op))
    op = op->getParentOp();
  return op;
}

/// `Helper` names the `gpu` dialect's attribute. A `gpu.func` may have its own
/// instead, whose name lacks the prefix.
template <typename Helper>
static ArrayRef<int32_t> getKnownSize(Operation *op) {
  Operation *function = tile::getEnclosingBody(op);
  if (!function)
    return {};
  StringRef name = Helper::getNameStr();
  for (StringRef spelling : {name.split('.').second, name})
    if (auto size = function->getAttrOfType<DenseI32ArrayAttr>(spelling))
      return size;
  return {};
}

ArrayRef<int32_t> tile::getKnownBlockSize(Operation *op) {
  return getKnownSize<gpu::GPUDialect::KnownBlockSizeAttrHelper>(op);
}

ArrayRef<int32_t> tile::getKnownClusterSize(Operation *op) {
  return getKnownSize<gpu::GPUDialect::KnownClusterSizeAttrHelper>(op);
}

ArrayRef<int32_t> tile::getKnownGridSize(Operation *op) {
  return getKnownSize<gpu::GPUDialect::KnownGridSizeAttrHelper>(op);
}

std::optional<int64_t> tile::getKnownThreadCount(Operation *op) {
  ArrayRef<int32_t> size = getKnownBlockSize(op);
  if (size.empty())
    return std::nullopt;
  int64_t count = 1;
  // Clamping keeps an invalid size from overflowing into a valid product.
  for (int32_t extent : size)
    count *= std::clamp(extent, 0, 1 << 20);
  return count;
}

std::optional<int64_t> tile::getKnownBlockCount(Operation *op) {
  ArrayRef<int32_t> size = getKnownGridSize(op);
  if (size.empty())
    return std::nullopt;
  uint64_t count = 1;
  for (int32_t extent : size)
    count = llvm::SaturatingMultiply<uint64_t>(count, std::max(extent, 0));
  return std::min<uint64_t>(count, INT64_MAX);
}
