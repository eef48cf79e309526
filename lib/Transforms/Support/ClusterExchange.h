//===- ClusterExchange.h - Combining values across blocks -------*- C++ -*-===//
//
// A small exchange is pushed: each block writes into every peer's memory, and
// after the barrier reads only its own, so it may exit at any time. A large one
// is pulled, which takes one copy of the memory instead of one for each block.
//
// The smallest go to a mailbox, if they run only once. That spares the barrier,
// whose release waits for all of a thread's earlier accesses.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_CLUSTEREXCHANGE_H
#define TILE_LIB_TRANSFORMS_SUPPORT_CLUSTEREXCHANGE_H

#include "Support/SerialScan.h"
#include "tile/Target/Chip.h"
#include "tile/Utils/Kernels.h"

namespace mlir::tile {

/// The number of blocks in the cluster that runs `op`, if it is known.
std::optional<int64_t> getKnownClusterBlocks(Operation *op, const Chip &chip);

/// Every block folds the values of all, in the same order.
class ClusterExchange {
public:
  /// A block has `count` slots. The caller reads number `index` of each block,
  /// and fills its own block's if `isWriter`, which may be null for true.
  struct Slot {
    int64_t count;
    Value index, isWriter;
  };

  /// Publishes `values`, and waits for those of the other blocks.
  ClusterExchange(Emitter &b, Operation *op, const Chip &chip, Slot slot,
                  Values values);

  Values reduce(CombineValues combine);
  Prefix scan(CombineValues combine, bool reverse);

private:
  enum class Route : uint8_t { Mailed, Pushed, Pulled };

  /// Sets `route` and `offsets`, and returns the bytes that they take.
  int64_t layOut(Route chosen);
  int64_t countSlotBytes(Value value) const;
  void exchangeByMail(Operation *kernel, int64_t bytes);
  void exchangeAtBarrier(int64_t bytes);
  void write(Value memory);
  /// The values of the block with rank `block`.
  Values read(Value block);
  Value mapToPeer(Value block);
  Value offsetOf(size_t value, Value block);

  Emitter &b;
  Slot slot;
  Values own;
  std::optional<int64_t> knownBlocks;
  Value rank, blocks, scratch;
  Route route = Route::Pushed;
  /// Where each value's array of slots starts.
  SmallVector<int64_t> offsets;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_CLUSTEREXCHANGE_H
