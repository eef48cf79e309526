//===- BlockTree.h - Joining the segments of a group ------------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_LEGALIZE_BLOCKTREE_H
#define TILE_LIB_TRANSFORMS_LEGALIZE_BLOCKTREE_H

#include "Legalize/Accumulator.h"
#include "Legalize/Groups.h"
#include "Support/SerialScan.h"

namespace mlir::tile {

/// Each segment writes its total to scratch, and after one barrier every thread
/// folds the totals of its own group, all in the same order.
class BlockTree {
public:
  /// Takes the kernel's scratch unless `hostScratch` is given.
  BlockTree(Emitter &b, const Threads &threads, const Groups &groups,
            const Accumulator &accumulator, Value hostScratch = {});

  static int64_t countBytes(Emitter &b, const Groups &groups,
                            const Accumulator &accumulator);

  /// One member of each segment is its `writer`. A barrier must follow.
  void write(const Payload &parts, Value writer);

  /// The group's total.
  Payload reduce();

  Prefix scan(bool reverse, bool withTotal);

private:
  Value addressOf(size_t part, Value segment);
  /// The parts of the group's segment number `segment`.
  Payload read(Value segment);
  Payload reduceUnrolled(int64_t count);
  bool canUseLanes() const;
  /// Reduces the segments for which `counts` holds, one in each lane.
  Payload reduceByLanes(function_ref<Value(Value)> counts);
  Prefix scanInLoop(bool reverse);

  Emitter &b;
  const Threads &threads;
  const Groups &groups;
  const Accumulator &accumulator;
  SmallVector<Type> partTypes;
  Slots slots;
  Value scratch;
  unsigned scratchAlignment;
  /// Where each part's array of slots starts.
  SmallVector<int64_t> offsets;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LEGALIZE_BLOCKTREE_H
