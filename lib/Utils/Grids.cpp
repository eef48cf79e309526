//===- Grids.cpp - What a kernel declares about its grid ------------------===//

#include "tile/Utils/Grids.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;

std::optional<int64_t> tile::getKnownBlockCount(Operation *op) {
  Operation *function = getEnclosingBody(op);
  if (!function)
    return std::nullopt;
  auto size = function->getAttrOfType<DenseI32ArrayAttr>(
      gpu::GPUDialect::KnownGridSizeAttrHelper::getNameStr());
  if (auto kernel = dyn_cast<gpu::GPUFuncOp>(function);
      kernel && kernel.getKnownGridSizeAttr())
    size = kernel.getKnownGridSizeAttr();
  if (!size)
    return std::nullopt;
  uint64_t count = 1;
  for (int32_t extent : size.asArrayRef())
    count = llvm::SaturatingMultiply<uint64_t>(count, std::max(extent, 0));
  return std::min<uint64_t>(count, INT64_MAX);
}

bool tile::hasRegistersToSpare(Operation *kernel) {
  // An H100 has 132 multiprocessors, with 65,536 registers each.
  constexpr int64_t kThreadsAtOnce = int64_t{132} * 512;
  std::optional<int64_t> blocks = getKnownBlockCount(kernel),
                         threads = getKnownThreadCount(kernel);
  return blocks && threads && *threads > 0 &&
         *blocks <= kThreadsAtOnce / *threads;
}
