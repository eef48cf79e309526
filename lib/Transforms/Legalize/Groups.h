//===- Groups.h - How size and stride cut warps and blocks ------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_LEGALIZE_GROUPS_H
#define TILE_LIB_TRANSFORMS_LEGALIZE_GROUPS_H

#include "tile/IR/TileDialect.h"
#include "tile/Utils/Threads.h"

namespace mlir::tile {

/// What is known of the groups at compile time. The ranks fall into spans of
/// `size * stride`, and each span holds `stride` interleaved groups. A segment
/// is the part of a group that lies in one warp.
struct Groups {
  Groups(Level level, std::optional<int64_t> size,
         std::optional<int64_t> stride, std::optional<int64_t> threadCount,
         int64_t warpSize);

  int64_t span() const { return size * stride; }
  bool isOneSpan() const { return span() >= maxRanks; }
  bool crossesWarps() const;
  /// The most members that a segment can have.
  int64_t segmentSize() const;
  /// Whether a lane's place in its segment is a run of the lane's bits.
  bool isAligned() const;
  /// Whether, in addition, every value of those bits is a member.
  bool isFull() const;
  /// Whether each segment is all that exists of a warp.
  bool isWholeWarp() const;
  /// How many segments every group has, if they all have the same.
  std::optional<int64_t> segmentsPerGroup() const;
  /// How many slots of scratch give every segment its own.
  int64_t countSlots() const;

  Level level;
  int64_t warpSize;
  std::optional<int64_t> threadCount;
  /// A bound on the ranks, which are lanes at the warp level.
  int64_t maxRanks;
  int64_t stride, size;
};

/// The caller's segment.
struct Segment {
  Segment(Emitter &b, const Groups &groups, const Threads &threads);

  /// The caller's place in it, and how many members it has.
  Value position, members;
};

/// The scratch slots of the caller's group: `count` of them, `stride` apart.
struct Slots {
  Slots(Emitter &b, const Groups &groups, const Threads &threads);

  Value first, count;
  /// Which of them, from 0, belongs to the caller's segment.
  Value own;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LEGALIZE_GROUPS_H
