//===- ClusterExchange.cpp - Combining values across blocks ---------------===//

#include "Support/ClusterExchange.h"

#include "Support/Addressing.h"
#include "Support/PassDialects.h"
#include "Support/WorkgroupMemory.h"
#include "tile/Analysis/ControlFlow.h"
#include "tile/Utils/Kernels.h"

using namespace mlir;
using namespace mlir::tile;

/// The largest cluster of any chip. A host may ask the driver for it.
constexpr int64_t kMostClusterBlocks = 16;
/// An exchange is pushed if all the blocks' values fit in this.
constexpr int64_t kMostPushedBytes = 4096;
/// Each exchange by mail has memory of its own, and a message for each word.
constexpr int64_t kMostMailedBytes = 512;
constexpr int64_t kMailboxBytes = 8, kMailedWordBytes = 4;

std::optional<int64_t> tile::getKnownClusterBlocks(Operation *op,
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
      knownBlocks(getKnownClusterBlocks(op, chip)) {
  if (knownBlocks == 1)
    return;
  std::tie(rank, blocks) = emitPlaceInCluster(b, getKnownClusterSize(op));
  if (!slot.isWriter)
    this->slot.isWriter = b.flag(true);
  Operation *function = getEnclosingBody(op);
  if (int64_t bytes = layOut(Route::Mailed);
      knownBlocks && !canRunAgain(op) &&
      bytes <= kMailboxBytes + kMostMailedBytes) {
    exchangeByMail(function, bytes);
    return;
  }
  int64_t bytes = layOut(Route::Pushed);
  // A function may be linked into a kernel that does not wait before its exit.
  if (bytes > kMostPushedBytes && isKernel(function))
    bytes = layOut(Route::Pulled);
  exchangeAtBarrier(bytes);
}

int64_t ClusterExchange::countSlotBytes(Value value) const {
  return llvm::alignTo(b.bytesOf(value.getType()),
                       route == Route::Mailed ? kMailedWordBytes : 1);
}

int64_t ClusterExchange::layOut(Route chosen) {
  route = chosen;
  offsets.clear();
  int64_t copies =
      route == Route::Pulled ? 1 : knownBlocks.value_or(kMostClusterBlocks);
  int64_t end = route == Route::Mailed ? kMailboxBytes : 0;
  for (Value value : own) {
    int64_t bytes = countSlotBytes(value);
    offsets.push_back(llvm::alignTo(end, bytes));
    end = offsets.back() + copies * slot.count * bytes;
  }
  return end;
}

/// Allocates `bytes` that start with a mailbox, and opens it as `kernel`
/// starts.
static Value openMailbox(Operation *kernel, int64_t bytes, int64_t expected) {
  Emitter b(&kernel->getRegion(0).front().front());
  Value mailbox = emitOrigin(
      b, allocateWorkgroupBuffer(b, MemRefType::get(bytes, b.getI8Type())));
  Value ids = b.index(0);
  for (gpu::Dimension axis :
       {gpu::Dimension::x, gpu::Dimension::y, gpu::Dimension::z})
    ids = b.bitOr(ids, gpu::ThreadIdOp::create(b, axis).getResult());
  b.ifThen(b.eq(ids, 0),
           [&] { HwMailboxOpenOp::create(b, mailbox, expected); });
  return mailbox;
}

void ClusterExchange::exchangeByMail(Operation *kernel, int64_t bytes) {
  int64_t slotBytes = 0;
  for (Value value : own)
    slotBytes += countSlotBytes(value);
  scratch = openMailbox(kernel, bytes, *knownBlocks * slot.count * slotBytes);
  b.ifThen(slot.isWriter, [&] {
    for (auto [i, value] : llvm::enumerate(own)) {
      Value offset = offsetOf(i, rank);
      Values words = b.toWords(value);
      assert(kMailedWordBytes * int64_t(words.size()) ==
                 countSlotBytes(value) &&
             "the mailbox expects every word of a slot");
      for (Value word : words) {
        for (int64_t peer = 0; peer < *knownBlocks; ++peer)
          HwMailboxSendOp::create(b, scratch, offset, b.i32(peer), word);
        offset = b.add(offset, kMailedWordBytes);
      }
    }
  });
  b.doWhile({}, [&](ValueRange) {
    return std::pair(b.bitNot(HwMailboxPollOp::create(b, scratch)), Values());
  });
}

void ClusterExchange::exchangeAtBarrier(int64_t bytes) {
  scratch =
      HwClusterScratchOp::create(b, b.pointerType(Space::Workgroup), bytes);
  b.ifThen(slot.isWriter, [&] {
    if (route == Route::Pulled)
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

Value ClusterExchange::offsetOf(size_t value, Value block) {
  Value index = route != Route::Pulled
                    ? b.add(b.mul(block, slot.count), slot.index)
                    : slot.index;
  return b.add(b.mul(index, countSlotBytes(own[value])), offsets[value]);
}

void ClusterExchange::write(Value memory) {
  for (auto [i, value] : llvm::enumerate(own))
    b.store(value, b.offsetBytes(memory, offsetOf(i, rank)),
            b.bytesOf(value.getType()));
}

Values ClusterExchange::read(Value block) {
  Value memory = route != Route::Pulled ? scratch : mapToPeer(block);
  Values values;
  for (auto [i, type] : llvm::enumerate(ValueRange(own).getTypes()))
    values.push_back(b.load(type, b.offsetBytes(memory, offsetOf(i, block)),
                            b.bytesOf(type)));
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
