//===- Groups.cpp - How size and stride cut warps and blocks --------------===//

#include "Legalize/Groups.h"

using namespace mlir;
using namespace mlir::tile;
using llvm::divideCeilSigned;

Groups::Groups(Level level, std::optional<int64_t> size,
               std::optional<int64_t> stride,
               std::optional<int64_t> threadCount, int64_t warpSize)
    : level(level), warpSize(warpSize), threadCount(threadCount),
      maxRanks(std::min<int64_t>(threadCount.value_or(kMaxBlockThreads),
                                 level == Level::Warp ? warpSize
                                                      : kMaxBlockThreads)),
      stride(stride.value_or(1)),
      size(std::min(size.value_or(maxRanks),
                    divideCeilSigned(maxRanks, this->stride))) {}

bool Groups::crossesWarps() const {
  return size > 1 && maxRanks > warpSize && warpSize % span() != 0;
}

int64_t Groups::segmentSize() const {
  return std::min(size, divideCeilSigned(warpSize, stride));
}

bool Groups::isAligned() const {
  return warpSize % stride == 0 &&
         (warpSize % span() == 0 || span() % warpSize == 0 || isOneSpan());
}

bool Groups::isFull() const {
  int64_t lanes = segmentSize() * stride;
  return isAligned() && llvm::isPowerOf2_64(lanes) && threadCount &&
         *threadCount % lanes == 0;
}

bool Groups::isWholeWarp() const {
  return stride == 1 && (size % warpSize == 0 || isOneSpan());
}

std::optional<int64_t> Groups::segmentsPerGroup() const {
  if (!threadCount)
    return std::nullopt;
  bool spansAreFull = *threadCount % span() == 0;
  if (stride >= warpSize)
    return spansAreFull ? std::optional(size) : std::nullopt;
  if (spansAreFull && span() % warpSize == 0)
    return span() / warpSize;
  int64_t lastLanes = (*threadCount - 1) % warpSize + 1;
  if (isOneSpan() && lastLanes >= stride)
    return divideCeilSigned(*threadCount, warpSize);
  return std::nullopt;
}

/// Whether a warp can hold the end of one span and the start of the next.
static bool spansShareWarps(const Groups &groups) {
  return !groups.isOneSpan() && groups.span() % groups.warpSize != 0;
}

int64_t Groups::countSlots() const {
  if (stride >= warpSize)
    return maxRanks;
  int64_t rows = divideCeilSigned(maxRanks, warpSize);
  if (spansShareWarps(*this))
    rows += (maxRanks - 1) / span();
  return rows * stride;
}

/// The first rank of the caller's span, and the end of its ranks that exist.
static std::pair<Value, Value> emitSpan(Emitter &b, const Groups &groups,
                                        Value rank, Value ranks) {
  if (groups.isOneSpan())
    return {b.i32(0), ranks};
  Value start = b.sub(rank, b.rem(rank, groups.span()));
  return {start, b.min(b.add(start, groups.span()), ranks)};
}

Segment::Segment(Emitter &b, const Groups &groups, const Threads &threads) {
  if (groups.isFull() || groups.segmentSize() == 1) {
    position = b.rem(b.div(threads.lane, groups.stride), groups.segmentSize());
    members = b.i32(groups.segmentSize());
    return;
  }
  Value start = b.i32(0), end = threads.liveLanes;
  if (groups.level == Level::Warp || !spansShareWarps(groups)) {
    if (groups.span() < groups.warpSize)
      std::tie(start, end) = emitSpan(b, groups, threads.lane, end);
  } else {
    std::tie(start, end) = emitSpan(b, groups, threads.rank, threads.count);
    Value warpStart = b.sub(threads.rank, threads.lane);
    start = b.sub(b.max(start, warpStart), warpStart);
    end = b.min(b.sub(end, warpStart), groups.warpSize);
  }
  position = b.div(b.sub(threads.lane, start), groups.stride);
  Value later = b.div(b.sub(b.sub(end, 1), threads.lane), groups.stride);
  members = b.add(b.add(position, later), 1);
}

Slots::Slots(Emitter &b, const Groups &groups, const Threads &threads) {
  int64_t stride = groups.stride;
  auto [start, end] = emitSpan(b, groups, threads.rank, threads.count);
  Value column = b.rem(threads.rank, stride);
  Value firstRank = b.add(start, column);
  Value laterMembers = b.div(b.sub(b.sub(end, 1), firstRank), stride);
  if (stride >= groups.warpSize) {
    // Each thread is a segment, and its rank is its slot.
    first = firstRank;
    count = b.add(laterMembers, 1);
    own = b.div(b.sub(threads.rank, start), stride);
  } else {
    // Every warp from the group's first to its last holds a segment of it.
    Value firstWarp =
        groups.isOneSpan() ? b.i32(0) : b.div(firstRank, groups.warpSize);
    Value lastWarp =
        b.div(b.add(firstRank, b.mul(laterMembers, stride)), groups.warpSize);
    // Warp and span both grow with the rank, so their sum tells pairs apart.
    Value row = spansShareWarps(groups)
                    ? b.add(firstWarp, b.div(threads.rank, groups.span()))
                    : firstWarp;
    first = b.add(b.mul(row, stride), column);
    count = b.add(b.sub(lastWarp, firstWarp), 1);
    own = b.sub(threads.warp, firstWarp);
  }
  if (std::optional<int64_t> known = groups.segmentsPerGroup())
    count = b.i32(*known);
}
