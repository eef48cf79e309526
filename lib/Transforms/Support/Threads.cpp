//===- Threads.cpp - A thread's place in its warp and block ---------------===//

#include "Support/Threads.h"

#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::tile;

/// Empty if the size is not known.
static ArrayRef<int32_t> getKnownBlockSize(Operation *op) {
  Operation *function = isa<FunctionOpInterface>(op)
                            ? op
                            : op->getParentOfType<FunctionOpInterface>();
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
  // Clamped so that the product of a senseless size stays senseless.
  for (int32_t extent : size)
    count *= std::clamp(extent, 0, 1 << 20);
  return count;
}

std::optional<int64_t> tile::getKnownBlockExtent(Operation *op,
                                                 gpu::Dimension dimension) {
  ArrayRef<int32_t> size = getKnownBlockSize(op);
  if (size.empty())
    return std::nullopt;
  return size[static_cast<unsigned>(dimension)];
}

bool tile::isKernel(Operation *function) {
  return function &&
         function->hasAttr(gpu::GPUDialect::getKernelFuncAttrName());
}

bool tile::canRunAgain(Operation *op) {
  for (; !isa<FunctionOpInterface>(op); op = op->getParentOp()) {
    Block *block = op->getBlock();
    if (!block || block->isReachable(block))
      return true;
    Operation *parent = op->getParentOp();
    auto branch = dyn_cast<RegionBranchOpInterface>(parent);
    if (!isa<FunctionOpInterface>(parent) &&
        (!branch ||
         branch.isRepetitiveRegion(block->getParent()->getRegionNumber())))
      return true;
  }
  return !isKernel(op);
}

static Value emitBlockExtent(Emitter &b, ArrayRef<int32_t> known,
                             gpu::Dimension dimension) {
  if (!known.empty())
    return b.i32(known[static_cast<unsigned>(dimension)]);
  return b.zext(gpu::BlockDimOp::create(b, dimension), b.getI32Type());
}

constexpr gpu::Dimension kSlowestFirst[] = {
    gpu::Dimension::z, gpu::Dimension::y, gpu::Dimension::x};

Value tile::emitThreadRank(Emitter &b, Operation *op) {
  ArrayRef<int32_t> known = getKnownBlockSize(op);
  Value rank = b.i32(0);
  for (gpu::Dimension dimension : kSlowestFirst) {
    if (!known.empty() && known[static_cast<unsigned>(dimension)] == 1)
      continue;
    Value id = b.zext(gpu::ThreadIdOp::create(b, dimension), b.getI32Type());
    rank = b.add(id, b.mul(emitBlockExtent(b, known, dimension), rank));
  }
  return rank;
}

Threads::Threads(Emitter &b, Operation *op, const Chip &chip)
    : chip(chip), warpSize(chip.warpSize), knownCount(getKnownThreadCount(op)),
      warpsAreFull(knownCount && *knownCount % warpSize == 0),
      rank(emitThreadRank(b, op)), count(b.i32(1)) {
  for (gpu::Dimension dimension : kSlowestFirst)
    count = b.mul(count, emitBlockExtent(b, getKnownBlockSize(op), dimension));
  bool isOneWarp = knownCount && *knownCount <= warpSize;
  lane = isOneWarp ? rank : b.bitAnd(rank, warpSize - 1);
  warp = isOneWarp ? b.i32(0) : b.div(rank, warpSize);
  liveLanes = warpsAreFull
                  ? b.i32(warpSize)
                  : b.min(b.sub(count, b.mul(warp, warpSize)), warpSize);
}

Value Threads::liveMask(Emitter &b) const {
  Type bits = b.getIntegerType(warpSize);
  Value absent = b.zext(b.sub(b.i32(warpSize), liveLanes), bits);
  return b.zext(b.shr(b.constant(bits, -1), absent), b.getI64Type());
}

Value Threads::memberMask(Emitter &b) const {
  return warpsAreFull || !chip.has(MemberMasks) ? Value() : liveMask(b);
}
