//===- WarpTree.h - Reductions and scans within a warp ----------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_LEGALIZE_WARPTREE_H
#define TILE_LIB_TRANSFORMS_LEGALIZE_WARPTREE_H

#include "Legalize/Accumulator.h"
#include "Legalize/Groups.h"

namespace mlir::tile {

/// Applies `move` to each 32-bit word of `value`.
Value moveWords(Emitter &b, Value value, function_ref<Value(Value)> move);

/// Works on each segment of `groups`. The whole warp takes part.
class WarpTree {
public:
  WarpTree(Emitter &b, const Threads &threads, const Groups &groups,
           const Accumulator &accumulator);

  /// The segment's total, with the same bits in every member.
  Parts reduce(Parts parts) { return reduce(std::move(parts), true); }
  /// The segment's total, in its first member at least.
  Parts reduceToFirst(Parts parts) { return reduce(std::move(parts), false); }

  /// An inclusive scan.
  Parts scan(Parts parts, bool reverse);
  /// The parts of the member before the caller in a scan; junk in the first.
  Parts readPrevious(const Parts &parts, bool reverse);
  /// The parts of the member at which a scan ends.
  Parts readLast(const Parts &parts, bool reverse);
  /// Whether a scan starts at the caller; `!reverse` asks whether it ends
  /// there.
  Value isFirst(bool reverse);

private:
  Parts reduce(Parts parts, bool inEveryLane);
  Value reduceByInstruction(Value part);
  Value countFlags(Value flag, bool reverse);
  Parts reduceByButterfly(Parts parts, bool inEveryLane);
  Parts shuffle(const Parts &parts, ShuffleKind kind, Value offset,
                int64_t width, bool uniform = false);
  Parts readMember(const Parts &parts, Value position);
  Parts carry(const Parts &parts, int64_t width);
  Parts readEarlier(const Parts &parts, int64_t step);

  Emitter &b;
  const Threads &threads;
  const Groups &groups;
  const Accumulator &accumulator;
  Segment segment;
  Value members;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LEGALIZE_WARPTREE_H
