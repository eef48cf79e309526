//===- Methods.h - The ways to find a line's least keys ---------*- C++ -*-===//
//
// Each method leaves the same number n of keys in every member, in order:
// member m holds those that rank from `m * n`. Past the first k they are junk.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_METHODS_H
#define TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_METHODS_H

#include "Distribute/Selection/Plan.h"

namespace mlir::tile {

/// What all methods work with.
struct Selection {
  const SelectionPlan &plan;
  const KeyFormat &format;
  const TeamMember &member;
  /// What the thread adds to its entries' offsets.
  Value start;
};

/// A bound on the keys of one thread.
struct LastKey {
  Value score;
  /// Entries with that score are within the bound up to this signed offset.
  Value offset;
  /// If not, all entries with that score are within it.
  Value splitsTies;
};

/// Finds a bound on at least k of the team's entries. At most `slack` more are
/// within it, unless they equal the k-th.
LastKey searchByRadix(Emitter &b, const Selection &selection,
                      const RadixShape &shape, ArrayRef<Entry> entries,
                      int64_t slack);

Keys selectByRadix(Emitter &b, const Selection &selection,
                   ArrayRef<Entry> entries);
KeyLines selectByExtraction(Emitter &b, const Selection &selection,
                            KeyLines lines);
KeyLines sortInLoops(Emitter &b, const Selection &selection, KeyLines lines);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_DISTRIBUTE_SELECTION_METHODS_H
