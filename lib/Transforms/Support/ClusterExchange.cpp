//===- ClusterExchange.cpp - Combining values across blocks ---------------===//

#include "Support/ClusterExchange.h"

#include "Support/PassDialects.h"
#include "Support/WorkgroupMemory.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// The largest cluster of any chip. A host may ask the driver for it.
constexpr int64_t kMostClusterBlocks = 16;
/// An exchange is pushed if all the blocks' values fit in this.
constexpr int64_t kMostPushedBytes = 4096;

ArrayRef<int32_t> tile::getKnownClusterSize(Operation *op) {
  Operation *function = getEnclosingBody(op);
  if (!function)
    return {};
  auto size = function->getAttrOfType<DenseI32ArrayAttr>(
      gpu::GPUDialect::KnownClusterSizeAttrHelper::getNameStr());
  if (auto gpuFunction = dyn_cast<gpu::GPUFuncOp>(function);
      gpuFunction && gpuFunction.getKnownClusterSizeAttr())
    size = gpuFunction.getKnownClusterSizeAttr();
  return size ? size.asArrayRef() : ArrayRef<int32_t>();
}

std::optional<int64_t> tile::getKnownBlockCount(Operation *op,
                                                const Chip &chip) {
  if (!chip.has(Clusters))
    return 1;
  ArrayRef<int32_t> size = getKnownClusterSize(op);
  int64_t count = 1;
  for (int32_t extent : size)
    count *= std::clamp<int64_t>(extent, 0, kMostClusterBlocks + 1);
  // No launch can have a size outside this range.
  if (size.empty() || count < 1 || count > kMostClusterBlocks)
    return std::nullopt;
  return count;
}

/// The block's rank in its cluster, with x fastest, and the number of blocks.
static std::pair<Value, Value> emitPlaceInCluster(Emitter &b,
                                                  ArrayRef<int32_t> known) {
  Value rank = b.i32(0), count = b.i32(1);
  for (gpu::Dimension axis :
       {gpu::Dimension::x, gpu::Dimension::y, gpu::Dimension::z}) {
    if (!known.empty() && known[static_cast<unsigned>(axis)] == 1)
      continue;
    Value id = b.zext(gpu::ClusterBlockIdOp::create(b, axis), b.getI32Type());
    rank = b.add(rank, b.mul(id, count));
    count = b.mul(count, known.empty()
                             ? b.zext(gpu::ClusterDimBlocksOp::create(b, axis),
                                      b.getI32Type())
                             : b.i32(known[static_cast<unsigned>(axis)]));
  }
  return {rank, count};
}

ClusterExchange::ClusterExchange(Emitter &b, Operation *op, const Chip &chip,
                                 Slot slot, Values values)
    : b(b), slot(slot), own(std::move(values)),
      knownBlocks(getKnownBlockCount(op, chip)) {
  if (knownBlocks == 1)
    return;
  std::tie(rank, blocks) = emitPlaceInCluster(b, getKnownClusterSize(op));
  auto layOut = [&](int64_t copies) {
    offsets.clear();
    int64_t end = 0;
    for (Value value : own) {
      int64_t bytes = b.bytesOf(value.getType());
      offsets.push_back(llvm::alignTo(end, bytes));
      end = offsets.back() + copies * slot.count * bytes;
    }
    return end;
  };
  int64_t bytes = layOut(knownBlocks.value_or(kMostClusterBlocks));
  // A function may be linked into a kernel that does not wait before its exit.
  isPushed = bytes <= kMostPushedBytes || !isKernel(getEnclosingBody(op));
  scratch = HwClusterScratchOp::create(b, b.pointerType(Space::Workgroup),
                                       isPushed ? bytes : layOut(1));
  b.ifThen(slot.isWriter ? slot.isWriter : b.flag(true), [&] {
    if (!isPushed)
      return write(scratch);
    b.loop(b.i32(0), blocks, 1, {}, [&](Value peer, ValueRange) {
      write(mapToPeer(peer));
      return Values();
    });
  });
  SyncClusterOp::create(b);
}

Value ClusterExchange::mapToPeer(Value block) {
  return PeerOp::create(b, b.pointerType(Space::Generic), scratch,
                        b.zext(block, b.getIndexType()));
}

Value ClusterExchange::addressOf(Value memory, size_t value, Value block) {
  Value index =
      isPushed ? b.add(b.mul(block, slot.count), slot.index) : slot.index;
  return b.offsetBytes(
      memory,
      b.add(b.mul(index, b.bytesOf(own[value].getType())), offsets[value]));
}

void ClusterExchange::write(Value memory) {
  for (auto [i, value] : llvm::enumerate(own))
    b.store(value, addressOf(memory, i, rank), b.bytesOf(value.getType()));
}

Values ClusterExchange::read(Value block) {
  Value memory = isPushed ? scratch : mapToPeer(block);
  Values values;
  for (auto [i, type] : llvm::enumerate(ValueRange(own).getTypes()))
    values.push_back(
        b.load(type, addressOf(memory, i, block), b.bytesOf(type)));
  return values;
}

Values ClusterExchange::reduce(CombineValues combine) {
  if (knownBlocks.value_or(1) == 1)
    return scan(combine, /*reverse=*/false).total;
  SmallVector<Values> totals;
  for (int64_t block = 0; block < *knownBlocks; ++block)
    totals.push_back(read(b.i32(block)));
  for (size_t step = 1; step < totals.size(); step *= 2)
    for (size_t i = 0; i + step < totals.size(); i += 2 * step)
      totals[i] = combine(totals[i], totals[i + step]);
  return totals[0];
}

Prefix ClusterExchange::scan(CombineValues combine, bool reverse) {
  if (knownBlocks == 1)
    return {own, b.flag(false), own};
  return scanSerially(
      b, blocks, rank, reverse, [&](Value block) { return read(block); },
      combine);
}
