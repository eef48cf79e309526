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
  Payload reduce(Payload parts) { return reduce(std::move(parts), true); }
  /// The segment's total, in its first member at least.
  Payload reduceToFirst(Payload parts) {
    return reduce(std::move(parts), false);
  }

  /// An inclusive scan.
  Payload scan(Payload parts, bool reverse);
  /// The parts of the member before the caller in a scan; junk in the first.
  Payload readPrevious(const Payload &parts, bool reverse);
  /// The parts of the member at which a scan ends.
  Payload readLast(const Payload &parts, bool reverse);
  /// Whether a scan starts at the caller; `!reverse` asks whether it ends
  /// there.
  Value isFirst(bool reverse);

private:
  Payload reduce(Payload parts, bool inEveryLane);
  Value reduceByInstruction(Value part);
  Value countFlags(Value flag, bool reverse);
  Payload reduceByButterfly(Payload parts, bool inEveryLane);
  Payload shuffle(const Payload &parts, ShuffleKind kind, Value offset,
                  int64_t width, bool uniform = false);
  Payload readMember(const Payload &parts, Value position);
  Payload carry(const Payload &parts, int64_t width);
  Payload readEarlier(const Payload &parts, int64_t step);

  Emitter &b;
  const Threads &threads;
  const Groups &groups;
  const Accumulator &accumulator;
  Segment segment;
  Value members;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LEGALIZE_WARPTREE_H
