//===- Move.h - Moving elements between layouts -----------------*- C++ -*-===//
//
// `tile.convert_layout` and every shape op come down to one problem: each
// element of a destination tile is some element of a source tile. There are two
// routes, and `moveElements` takes the cheaper.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_DISTRIBUTE_MOVE_MOVE_H
#define TILE_LIB_TRANSFORMS_DISTRIBUTE_MOVE_MOVE_H

#include "Distribute/Distribute.h"
#include "tile/IR/Movement.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile {

/// Where each element of `to` comes from.
class Move {
public:
  /// `runTime` has an entry for each source axis. Where `map` is empty, it
  /// holds the i32 coordinate for each register of `to`; one outside the source
  /// reads some other element of it.
  Move(Emitter &b, const ThreadShare &from, const ThreadShare &to,
       CoordinateMap map, Tiles runTime = {});

  bool isKnown(unsigned axis) const { return map[axis].has_value(); }
  bool isFullyKnown() const {
    return llvm::all_of(map, [](const auto &axis) { return axis.has_value(); });
  }

  /// The i32 coordinate on the source's `axis` of the element in `reg`. It may
  /// be anything if that element has no source.
  Value emitCoordinate(unsigned axis, int64_t reg) const;

  Emitter &b;
  const ThreadShare &from, &to;
  CoordinateMap map;
  Tiles runTime;
  Movement movement;
};

/// Selects among a thread's own registers, and shuffles within its warp.
class WarpRoute {
public:
  /// No element of `move` may leave its warp.
  WarpRoute(const Move &move, int64_t warpSize);

  double getCost(int64_t elementBytes) const;
  Registers emit(const Registers &source) const;

private:
  /// The destination registers that read one lane, and so share its shuffles.
  struct Group {
    RegisterList destinations;
    llvm::SmallSetVector<int64_t, 8> sources;
    bool readsOwnThread;
  };

  Value emitPlace(int64_t reg, Digit::Source source) const;
  Registers fetch(const Group &group, const Registers &source) const;

  const Move &move;
  int64_t warpSize;
  /// For each destination register, the source registers that it may take.
  SmallVector<RegisterList, 0> candidates;
  SmallVector<Group, 0> groups;
};

/// Where the elements of a source tile lie in workgroup memory, and the
/// accesses that put them there and take them out.
struct Staging {
  /// The plan with the fewest instructions and bank conflicts.
  static Staging choose(const Move &move, int64_t elementBytes);

  /// The place of the element whose coordinates times `pitches` sum to `dense`.
  int64_t pad(int64_t dense) const { return dense + dense / period * padding; }
  /// The place of the element in `reg`, for each thread; -1 for none. A
  /// coordinate that is known only at run time counts as 0.
  SmallVector<int64_t, 0> getWrittenPlaces(const Move &move, int64_t reg) const;
  SmallVector<int64_t, 0> getReadPlaces(const Move &move, int64_t reg) const;

  SmallVector<int64_t> pitches;
  /// `padding` unused elements follow each `period`, to shift the banks.
  int64_t period = 1, padding = 0;
  /// The registers of each access, which are neighbours in memory.
  SmallVector<RegisterList> writes, reads;
  double cost = 0;
};

/// Writes `tiles` from their owners to workgroup memory, and reads them back
/// after a barrier. If `ordersMemory`, that barrier is a `gpu.barrier`.
Tiles emitStaged(const Move &move, const Staging &staging, const Tiles &tiles,
                 Operation *op, const Chip &chip, bool ordersMemory);

/// The registers of the destination of `move`. One whose element has no source
/// holds an unspecified value.
Registers moveElements(const Move &move, const Registers &source, Operation *op,
                       const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_DISTRIBUTE_MOVE_MOVE_H
