//===- Plan.h - The means that a privatize region uses ----------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PRIVATIZE_PLAN_H
#define TILE_LIB_TRANSFORMS_PRIVATIZE_PLAN_H

#include "tile/IR/AccessInfo.h"
#include "tile/Target/Chip.h"
#include "tile/Utils/Combine.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {

/// A key is an element's distance from the memref's first one. Keys are i32s,
/// and all ones stands for an update that is off or too far away.
constexpr int64_t kKeyLimit = INT32_MAX;
constexpr int64_t kNoKey = -1;

/// One run of an op that updates the privatized memref.
struct Update {
  int64_t getLength() const { return tile::getLength(AccessInfo(op).type); }

  Operation *op;
  size_t run;
};

/// The shape of a table, which comes in lines of neighbouring elements.
struct Storage {
  /// A cache has a power of two of lines.
  int64_t lineLength, lines;
  int64_t bytes;

  int64_t getLength() const { return lines * lineLength; }
};

/// Chosen from the IR alone, so it must serve any distribution of the keys.
struct Plan {
  int64_t getBytes() const {
    return (copy ? copy->bytes : 0) + (cache ? cache->bytes : 0);
  }
  std::string describe() const;

  /// The first of `updates`, and those after it that are handled with it: to
  /// merge runs, or else to share one look-up in the cache.
  ArrayRef<Update> takeBatch(ArrayRef<Update> updates) const;

  /// With both, the copy holds the lowest keys and the cache serves the others.
  std::optional<Storage> copy, cache;
  /// How many times a copy repeats a memref that is small enough, so that
  /// threads contend less. It is a power of two, and all replicas together have
  /// at most `replicatedLength` elements.
  int64_t mostReplicas = 1, replicatedLength = 0;
  /// How many neighbours a thread updates at once.
  int64_t runLength = 1;
  bool mergesRuns = false;
  /// The most elements that the memref spans, if that is below the limit.
  std::optional<int64_t> mostSpan;

  /// How updates merge, and in what type.
  Combining how;
  Type termType;
  /// The type in storage: one that workgroup memory has instructions for.
  Type storedType;
  /// Whether a 64-bit add in storage takes two 32-bit adds in place of a loop.
  bool addsHalves = false;
};

struct Plans {
  /// Taken instead of `general` if the memref turns out to span no more than
  /// this plan's `mostSpan`.
  std::optional<Plan> ifSmall;
  Plan general;
};

/// `sharers` regions, this one included, have yet to take workgroup memory.
Plans choosePlans(PrivatizeOp op, ArrayRef<Update> updates, int64_t sharers,
                  const Chip &chip);

/// How far `next` starts after `first`, if they are runs of one op in one row.
std::optional<int64_t> getDistance(Update first, Update next);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PRIVATIZE_PLAN_H
