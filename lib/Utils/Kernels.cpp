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

ArrayRef<int32_t> tile::getKnownBlockSize(Operation *op) {
  Operation *function = getEnclosingBody(op);
  if (!function)
    return {};
  auto size = function->getAttrOfType<DenseI32ArrayAttr>(
      gpu::GPUDialect::KnownBlockSizeAttrHelper::getNameStr());
  if (auto gpuFunction = dyn_cast<gpu::GPUFuncOp>(function);
      gpuFunction && gpuFunction.getKnownBlockSizeAttr())
    size = gpuFunction.getKnownBlockSizeAttr();
  return size ? size.asArrayRef() : ArrayRef<int32_t>();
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
