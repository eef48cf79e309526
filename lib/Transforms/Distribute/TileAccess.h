//===- TileAccess.h - The addresses, bounds and masks of a tile -*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_DISTRIBUTE_TILEACCESS_H
#define TILE_LIB_TRANSFORMS_DISTRIBUTE_TILEACCESS_H

#include "Distribute/Distribute.h"
#include "Support/AccessShape.h"

namespace mlir::tile {

/// Cuts a thread's part of an access into runs. One test decides whether every
/// run is aligned and wholly on or off; if not, a narrower path takes them all.
class TileAccess {
public:
  struct Run {
    /// For each dimension, an integer to add to the thread's first index.
    Values steps;
    /// Whether the run is this thread's to access, bounds and `masks` apart.
    Value on;
    /// One flag for each element, or none.
    Values masks;
    /// The run's elements of each value operand.
    Tiles operands;
  };
  /// Accesses a run, and returns its elements of each result.
  using Perform = function_ref<Tiles(const Run &)>;

  TileAccess(Emitter &b, AccessOpInterface op, const Distribution &all);

  /// `resultTypes` are the element types that `whole` and `narrow` return. The
  /// narrow path is a loop unless there are at most `mostUnrolled` runs.
  Tiles emit(TypeRange resultTypes, Perform whole, Perform narrow,
             size_t mostUnrolled);

  /// Whether to access an element of `run`. On the whole path, the first stands
  /// for all.
  Value isAccessed(const Run &run, int64_t element) const;
  Values getIndices(const Run &run, int64_t element) const;
  Value getAddress(const Run &run, int64_t element, bool isWhole) const;

  ThreadShare share;
  AccessShape shape;
  int64_t runLength;

private:
  Run makeRun(ArrayRef<int64_t> registers, const Tiles &indices,
              const Registers &masks, const Tiles &operands);
  Value isInBounds(const Run &run, int64_t element) const;
  Value canTakeWholeRuns() const;
  Values performEach(Perform perform) const;
  Values performInLoop(TypeRange resultTypes, Perform perform) const;
  void checkPromises() const;
  void explainScalars() const;

  Emitter &b;
  AccessOpInterface op;
  /// For each dimension. A pointer has no extents.
  Values origins, firstIndices, extents, strides;
  Value firstAddress;
  SmallVector<RegisterList> registerRuns;
  SmallVector<Run, 0> runs;
  DenseMap<int64_t, Value> offsets;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_DISTRIBUTE_TILEACCESS_H
