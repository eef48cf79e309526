//===- Threads.cpp - A thread's place in its warp and block ---------------===//

#include "tile/Utils/Threads.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

using namespace mlir;
using namespace mlir::tile;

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

Value tile::emitThreadCount(Emitter &b, Operation *op) {
  Value count = b.i32(1);
  for (gpu::Dimension dimension : kSlowestFirst)
    count = b.mul(count, emitBlockExtent(b, getKnownBlockSize(op), dimension));
  return count;
}

Threads::Threads(Emitter &b, Operation *op, const Chip &chip)
    : chip(chip), warpSize(chip.warpSize), knownCount(getKnownThreadCount(op)),
      warpsAreFull(knownCount && *knownCount % warpSize == 0),
      rank(emitThreadRank(b, op)), count(emitThreadCount(b, op)) {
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
