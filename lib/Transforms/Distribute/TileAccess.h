//===- TileAccess.h - A thread's share of a tile's access -------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_DISTRIBUTE_TILEACCESS_H
#define TILE_LIB_TRANSFORMS_DISTRIBUTE_TILEACCESS_H

#include "Distribute/Distribute.h"
#include "Support/AccessShape.h"

namespace mlir::tile {

/// Cuts a thread's registers into runs of neighbours in memory, and accesses
/// them all with one `tile.multi_access`. Another takes the elements that are
/// left at the end of each row, if any are.
class TileAccess {
public:
  TileAccess(Emitter &b, AccessOpInterface op, const Distribution &all);

  /// Builds the op, with relaxed order. Returns the registers of each result,
  /// or nothing if the results are unused.
  Tiles emit();

  ThreadShare share;

private:
  void chooseRuns();
  void chooseTail();
  /// Accesses `runs`, and where they are on puts their results in `results`.
  void emitRuns(Tiles &results);
  void explainScalars() const;
  void setAddresses(MultiAccessOp multi);
  void setMasks(MultiAccessOp multi);
  void copyClauses(MultiAccessOp multi);

  Emitter &b;
  AccessOpInterface op;
  const Distribution &all;
  AccessShape shape;
  /// For each dimension whose index is a tile, the index of each register.
  Tiles picks;
  /// Runs that are all padding in every thread are left out.
  SmallVector<RegisterList> runs;
  /// For each of them, whether this thread accesses it, masks aside.
  Values areHeld;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_DISTRIBUTE_TILEACCESS_H
