//===- BlockTree.cpp - Joining the segments of a group --------------------===//

#include "Legalize/BlockTree.h"

#include "Legalize/WarpTree.h"
#include "Support/Addressing.h"
#include "Support/WorkgroupMemory.h"
#include "tile/IR/TileOps.h"

using namespace mlir;
using namespace mlir::tile;

/// Up to this many totals, reading them all beats a second round of shuffles.
constexpr int64_t kMostTotalsToRead = 8;

/// The offset of each part's slots, and then the end of the last.
static SmallVector<int64_t> layOut(Emitter &b, const Groups &groups,
                                   ArrayRef<Type> partTypes) {
  SmallVector<int64_t> offsets;
  int64_t end = 0;
  for (Type type : partTypes) {
    offsets.push_back(llvm::alignToPowerOf2(end, kScratchAlignment));
    end = offsets.back() + groups.countSlots() * b.bytesOf(type);
  }
  offsets.push_back(end);
  return offsets;
}

int64_t BlockTree::countBytes(Emitter &b, const Groups &groups,
                              const Accumulator &accumulator) {
  return layOut(b, groups, accumulator.getPartTypes()).back();
}

BlockTree::BlockTree(Emitter &b, const Threads &threads, const Groups &groups,
                     const Accumulator &accumulator, Value hostScratch)
    : b(b), threads(threads), groups(groups), accumulator(accumulator),
      partTypes(accumulator.getPartTypes()), slots(b, groups, threads),
      scratchAlignment(kScratchAlignment),
      offsets(layOut(b, groups, partTypes)) {
  if (!hostScratch) {
    scratch =
        HwScratchOp::create(b, b.pointerType(Space::Workgroup), offsets.back());
    return;
  }
  scratch = emitOrigin(b, hostScratch);
  // LLVM raises this where it can see the buffer's declaration.
  scratchAlignment = b.bytesOf(getElementTypeOrSelf(hostScratch));
}

Value BlockTree::addressOf(size_t part, Value segment) {
  Value slot = b.add(slots.first, b.mul(segment, groups.stride));
  return b.offsetBytes(
      scratch, b.add(b.mul(slot, b.bytesOf(partTypes[part])), offsets[part]));
}

void BlockTree::write(const Payload &parts, Value writer) {
  b.ifThen(writer, [&] {
    for (auto [i, part] : llvm::enumerate(parts))
      b.store(part, addressOf(i, slots.own),
              std::min(scratchAlignment, b.bytesOf(part.getType())));
  });
}

Payload BlockTree::read(Value segment) {
  Payload parts;
  for (auto [i, type] : llvm::enumerate(partTypes))
    parts.push_back(b.load(type, addressOf(i, segment),
                           std::min(scratchAlignment, b.bytesOf(type))));
  return parts;
}

Payload BlockTree::reduceUnrolled(int64_t count) {
  SmallVector<Payload> totals(count);
  // A group's slots are adjacent and start at a multiple of their count.
  bool areAdjacent =
      groups.stride == 1 && (groups.isOneSpan() || llvm::isPowerOf2_64(count));
  for (auto [part, type] : llvm::enumerate(partTypes)) {
    int64_t bytes = b.bytesOf(type), length = getLength(type);
    for (int64_t i = 0; i < count;) {
      int64_t run = areAdjacent ? llvm::bit_floor<uint64_t>(std::min(
                                      count - i, kScratchAlignment / bytes))
                                : 1;
      Value loaded =
          b.load(withLength(getElementTypeOrSelf(type), run * length),
                 addressOf(part, b.i32(i)),
                 std::min<unsigned>(scratchAlignment, run * bytes));
      for (int64_t k = 0; k < run; ++k)
        totals[i++].push_back(b.slice(loaded, k * length, length));
    }
  }
  // Integer instructions take three operands.
  int64_t radix = partTypes[0].isInteger() ? 3 : 2;
  for (int64_t step = 1; step < count; step *= radix)
    for (int64_t i = 0; i < count; i += radix * step)
      for (int64_t k = i + step; k < std::min(count, i + radix * step);
           k += step)
        totals[i] = accumulator.combine(totals[i], totals[k]);
  return totals[0];
}

bool BlockTree::canUseLanes() const {
  return groups.isWholeWarp() && accumulator.getPartCombining() &&
         groups.segmentsPerGroup().value_or(INT64_MAX) > kMostTotalsToRead;
}

Payload BlockTree::reduceByLanes(function_ref<Value(Value)> counts) {
  Threads full = threads;
  full.warpsAreFull = true;
  int64_t width = static_cast<int64_t>(llvm::PowerOf2Ceil(
      llvm::divideCeilSigned(groups.size, threads.warpSize)));
  // `redux` takes a whole warp in one step.
  if (partTypes[0].isInteger() && threads.chip.has(IntegerRedux))
    width = threads.warpSize;
  Groups lanes(Level::Warp, width, 1, threads.warpSize, threads.warpSize);
  Value segment = b.rem(threads.lane, width);
  Value isCounted = b.both(b.lt(segment, slots.count), counts(segment));
  Payload parts = read(b.select(isCounted, segment, slots.own));
  return WarpTree(b, full, lanes, accumulator)
      .reduce(b.select(isCounted, parts, accumulator.neutral()));
}

Payload BlockTree::reduce() {
  std::optional<int64_t> count = groups.segmentsPerGroup();
  auto readAll = [&] {
    return count ? reduceUnrolled(*count) : scanInLoop(/*reverse=*/false).total;
  };
  if (!canUseLanes())
    return readAll();
  // A partial warp may have too few lanes, and all warps must round alike.
  return b.ifElse(
      b.eq(b.rem(threads.count, threads.warpSize), 0),
      [&] { return reduceByLanes([](Value) { return Value(); }); }, readAll);
}

Prefix BlockTree::scanInLoop(bool reverse) {
  return scanSerially(
      b, slots.count, slots.own, reverse,
      [&](Value segment) { return read(segment); },
      [&](const Payload &earlier, const Payload &later) {
        return accumulator.combine(earlier, later);
      });
}

Prefix BlockTree::scan(bool reverse, bool withTotal) {
  if (!canUseLanes() || !threads.warpsAreFull)
    return scanInLoop(reverse);
  Payload prefix = reduceByLanes([&](Value segment) {
    return reverse ? b.lt(slots.own, segment) : b.lt(segment, slots.own);
  });
  Value any = b.ne(slots.own, reverse ? b.sub(slots.count, 1) : b.i32(0));
  return {prefix, any, withTotal ? reduce() : Payload()};
}
