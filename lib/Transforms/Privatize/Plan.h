//===- Plan.h - The means that a privatize region uses ----------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_PRIVATIZE_PLAN_H
#define TILE_LIB_TRANSFORMS_PRIVATIZE_PLAN_H

#include "tile/IR/AccessInfo.h"
#include "tile/Utils/Combine.h"

namespace mlir::tile {

/// A key is an element's distance from the memref's first one. Keys are i32s,
/// and all ones stands for an update that is off or too far away.
constexpr int64_t kKeyLimit = INT32_MAX;
constexpr int64_t kNoKey = -1;

/// One run of an op that updates the privatized memref.
struct Update {
  Operation *op;
  size_t run;
};

/// Chosen from the IR alone, so it must serve any distribution of the keys.
struct Plan {
  /// `available` is the most workgroup memory that the region may take.
  Plan(PrivatizeOp op, ArrayRef<Update> updates, int64_t available);

  /// For a memref whose size shows only at run time: the plan to take in place
  /// of this one if it spans no more than that plan's `span`.
  std::optional<Plan> getCopyIfSmall(PrivatizeOp op, int64_t available) const;

  std::string describe() const;

  /// The first of `updates`, and those after it that are handled with it: to
  /// merge runs, or else to share one look-up in the cache.
  ArrayRef<Update> takeBatch(ArrayRef<Update> updates) const;

  enum class Storage : uint8_t { None, Copy, Cache } storage = Storage::None;
  /// Storage comes in lines of neighbouring elements. A cache has a power of
  /// two of them.
  int64_t lineLength = 1, lines = 0;
  /// How many neighbours a thread updates at once.
  int64_t runLength = 1;
  /// Whether a warp's lanes update one row, and not keys of their own.
  bool updatesRows = false;
  bool mergesRuns = false;
  /// How many elements the memref spans, if that is known and below the limit.
  std::optional<int64_t> span;

  /// How updates merge, and in what type.
  Combining how;
  Type termType;
  /// The type in storage: one that workgroup memory has instructions for.
  Type storedType;
  int64_t bytes = 0;

private:
  /// Takes a copy of `span` elements, unless it needs more than `available`.
  bool tryCopy(int64_t available);
};

/// How far `next` starts after `first`, if they are runs of one op in one row.
std::optional<int64_t> getDistance(Update first, Update next);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_PRIVATIZE_PLAN_H
