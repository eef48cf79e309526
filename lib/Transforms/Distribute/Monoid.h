//===- Monoid.h - A kind or a combiner, in and across threads ---*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_DISTRIBUTE_MONOID_H
#define TILE_LIB_TRANSFORMS_DISTRIBUTE_MONOID_H

#include "Distribute/Distribute.h"
#include "tile/Utils/Combine.h"

namespace mlir::tile {

/// One partial result: a term for a kind, and for a combiner one value of each
/// type and then a flag that says whether they count. Empty if there is none.
using PartialResult = Values;
using PartialResults = SmallVector<PartialResult, 0>;

class Monoid {
public:
  /// `terms` says how terms combine.
  Monoid(Emitter &b, Combining terms) : b(b), terms(terms) {}
  Monoid(Emitter &b, Region &combiner, bool commutative = false);

  /// Promises that whatever follows a partial that does not count does not
  /// count either, as with the padding at the end of a line.
  void assumeNoGaps() { hasGaps = false; }
  /// Whether the combiner may run on junk, if its result is then ignored.
  bool isSpeculatable() const { return speculatable; }

  PartialResult combine(const PartialResult &earlier,
                        const PartialResult &later) const;
  /// Pairs neighbours, then pairs of pairs, which keeps rounding errors small.
  PartialResult fold(ArrayRef<PartialResult> partials) const;

  /// Reduces each of `partials` over the threads that differ only in `digit`.
  PartialResults reduceAcross(Digit digit,
                              const PartialResults &partials) const;

  struct Scanned {
    PartialResults prefixes, totals;
  };
  /// A combiner's exclusive prefix is junk in the first thread, which must
  /// clear its flag.
  Scanned scanAcross(Digit digit, const PartialResults &partials,
                     bool exclusive, bool reverse, bool withTotals) const;

private:
  template <typename GroupOp>
  PartialResults emitGroupOp(Digit digit, const PartialResults &partials,
                             bool withTotals,
                             function_ref<void(GroupOp)> configure) const;

  Emitter &b;
  Combining terms = {};
  Region *combiner = nullptr;
  bool commutative = false;
  bool speculatable = false;
  bool hasGaps = true;
};

/// The registers of a share, one line along `axis` after another.
RegisterList listByLine(const ThreadShare &share, unsigned axis);

/// The terms of a reduction or scan, one for each register. `mask` may be
/// empty.
PartialResults makeTerms(Emitter &b, const ThreadShare &share, unsigned axis,
                         Combining how, const Registers &values,
                         const Registers &mask, Type accumulator);
/// For each register, whether it counts in a fold along `axis`. Registers that
/// count in the same threads get the same value, which `Monoid::fold` exploits.
Registers makePaddingFlags(Emitter &b, const ThreadShare &share, unsigned axis,
                           const Monoid &monoid);
/// The partials of a combiner, one for each register.
PartialResults makeFlaggedTuples(const Tiles &values, const Registers &flags);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_DISTRIBUTE_MONOID_H
