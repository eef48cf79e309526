//===- ThreadShare.h - The elements that a thread holds ---------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_DISTRIBUTE_THREADSHARE_H
#define TILE_LIB_TRANSFORMS_DISTRIBUTE_THREADSHARE_H

#include "tile/IR/TileDialect.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {

using RegisterList = SmallVector<int64_t, 8>;

/// A coordinate is the thread's start plus the register's offset. Values are
/// i32s, and conditions are null where they always hold.
class ThreadShare {
public:
  /// `op` tells the block's size.
  ThreadShare(Emitter &b, Operation *op, Type tile);

  int64_t size() const { return layout.getNumRegisters(); }
  int64_t offset(unsigned axis, int64_t reg) const;
  Value start(unsigned axis) const { return starts[axis]; }
  /// The start of the thread with `rank`.
  int64_t start(unsigned axis, int64_t rank) const;
  /// The greatest start of any thread.
  int64_t lastStart(unsigned axis) const;
  Value coordinate(unsigned axis, int64_t reg) const;
  /// The thread's value of one of the layout's thread digits.
  Value valueOf(Digit digit) const;

  /// Whether the register holds an element, and not padding.
  Value isReal(int64_t reg) const;
  Value isReal(unsigned axis, int64_t reg) const;

  bool hasCopies() const;
  /// Whether this is the first of the threads that hold the same elements.
  Value isOwner() const;
  Value getThreadRank() const { return rank; }
  /// The rank of the first thread that holds the same elements as this one.
  Value getOwnerRank() const;
  /// Whether the thread with `rank` is an owner, with an element in `reg`.
  bool owns(int64_t rank, int64_t reg) const;

  /// For each register of the tile without `axis`, those along `axis` in order.
  SmallVector<RegisterList> getLines(unsigned axis) const;
  /// Cuts the registers into runs of neighbours along `axis`, all of one length
  /// that divides `limit`. A run is all padding or none, unless it `mayBeCut`.
  SmallVector<RegisterList> getRuns(std::optional<unsigned> axis, int64_t limit,
                                    bool mayBeCut = false) const;

  RankedTensorType type;
  const Layout &layout;
  int64_t threads;

private:
  Emitter &b;
  Value rank;
  Values starts;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_DISTRIBUTE_THREADSHARE_H
