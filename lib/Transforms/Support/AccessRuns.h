//===- AccessRuns.h - The elements that a thread accesses -------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_ACCESSRUNS_H
#define TILE_LIB_TRANSFORMS_SUPPORT_ACCESSRUNS_H

#include "Support/Addressing.h"
#include "tile/IR/AccessInfo.h"

namespace mlir::tile {

/// Neighbouring elements that one thread accesses.
struct Run {
  /// For each dimension, a signed integer to add to the thread's first index.
  Values steps;
  /// Whether the run is accessed at all, or null if it always is.
  Value condition;
  /// One flag for each element, or none.
  Values masks;
  /// The run's scalar or vector of each value operand.
  Values operands;
};

/// The indices, bounds and masks of a thread-level access: the runs of a
/// `tile.multi_access`, or the one run of an atomic on a scalar or vector.
/// Conditions are null where they always hold.
class AccessRuns {
public:
  /// Builds what all runs share at the insertion point of `b`.
  AccessRuns(Emitter &b, Operation *op);

  /// Builds what makes later bounds tests cheaper on `chip`, if anything does.
  void prepareBoundsTests(const Chip &chip);

  /// The same load, in runs of `partLength`.
  AccessRuns cutRuns(int64_t partLength) const;

  Values getIndices(const Run &run, int64_t element) const;
  ElementRef getElement(const Run &run, int64_t element) const;

  Value isUnmasked(const Run &run, int64_t element) const;
  /// Whether `count` elements from `element` on are in bounds, whatever the op
  /// promises.
  Value isInBounds(const Run &run, int64_t element, int64_t count = 1) const;
  /// Whether the op's promise, or ranges, show that nothing is out of bounds.
  bool staysInBounds() const;
  /// Whether an element is unmasked and in bounds.
  Value isAccessed(const Run &run, int64_t element) const;

  /// Whether `align` covers the first element of every run.
  bool isAligned() const;
  /// Whether every run starts at a multiple of `pieceLength` elements.
  Value areRunsAligned(int64_t pieceLength) const;
  /// Whether every run is wholly on or off, and can be cut into aligned pieces
  /// of `pieceLength` neighbours in memory.
  Value areRunsWhole(int64_t pieceLength) const;
  /// Whether the elements of each run lie side by side, and are masked alike.
  Value areRunsContiguous() const;
  /// Whether the whole tile is in bounds in the dimension of its runs.
  Value isWindowInside() const;
  /// Whether no row's end cuts a run of this thread, whatever others hold.
  Value areOwnRunsUncut() const;
  /// Whether ranges show that `run` is neither padding nor past a row's end.
  bool isProvedWithinRow(const Run &run) const;
  /// Whether one run is wholly on, and lies side by side in memory.
  Value isWhole(const Run &run) const;

  /// Asserts what `in_bounds` and `align` promise.
  void checkPromises() const;

  AccessInfo info;
  SmallVector<Run, 1> runs;
  int64_t length;
  /// The dimension along which a run's elements lie. There is none for a scalar
  /// of a `tile.multi_access`.
  std::optional<int64_t> along;
  /// These have an entry for each dimension, and a pointer has one dimension.
  /// `window` is as in `tile.multi_access`.
  SmallVector<int64_t> window;
  Values origins, firstIndices, strides;
  /// Empty for a pointer.
  Values extents;
  /// The dimensions in which an index may be out of bounds.
  SmallVector<int64_t> tested;

private:
  void readRuns(MultiAccessOp op);
  void readRun(AccessOpInterface op);
  bool isProvedInside(int64_t dimension) const;
  Value isInside(const Run &run, int64_t dimension, int64_t element,
                 int64_t count) const;
  /// Whether the bounds, or the masks, treat all elements of each run alike.
  Value doBoundsKeepRuns() const;
  Value doMasksKeepRuns() const;

  /// The part of the window that lies inside the memref, along one dimension.
  /// All are i32s.
  struct Overlap {
    /// The thread's start, counted from the first index that is inside.
    Value start;
    Value length;
    /// `length - start`, if the origin is known not to be negative.
    Value room;
  };

  Emitter &b;
  /// For each dimension, unless its indices are compared with the extent.
  SmallVector<std::optional<Overlap>> overlaps;
};

/// Whether a thread's first two runs touch. Two instructions then read each
/// sector, and the second needs it in the L1.
bool hasAdjacentRuns(MultiAccessOp load);

/// A copy of `op` with only `count` of its runs, from `first` on.
MultiAccessOp cloneRuns(Emitter &b, MultiAccessOp op, size_t first,
                        size_t count);

/// Gives each run of `op` its condition, of which any may be null.
void setConditions(Emitter &b, MultiAccessOp op, ArrayRef<Value> conditions);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_ACCESSRUNS_H
