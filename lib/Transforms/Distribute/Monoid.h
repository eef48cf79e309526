//===- Monoid.h - A kind or a combiner, in and across threads ---*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_DISTRIBUTE_MONOID_H
#define TILE_LIB_TRANSFORMS_DISTRIBUTE_MONOID_H

#include "Distribute/Distribute.h"
#include "tile/Utils/Combine.h"

namespace mlir::tile {

/// One partial result: a term for a kind, and for a combiner one value of each
/// type and then a flag that says whether they count. Empty if there is none.
using Partial = Values;
using Partials = SmallVector<Partial, 0>;

class Monoid {
public:
  /// `terms` says how terms combine.
  Monoid(Emitter &b, Combining terms) : b(b), terms(terms) {}
  Monoid(Emitter &b, Region &combiner) : b(b), combiner(&combiner) {}

  Partial combine(const Partial &earlier, const Partial &later) const;
  /// Pairs neighbours, then pairs of pairs, which keeps rounding errors small.
  Partial fold(ArrayRef<Partial> partials) const;

  /// Reduces each of `partials` over the threads that differ only in `digit`.
  Partials reduceAcross(Digit digit, const Partials &partials) const;

  struct Scanned {
    Partials prefixes, totals;
  };
  Scanned scanAcross(Digit digit, const Partials &partials, bool exclusive,
                     bool reverse, bool withTotals) const;

private:
  template <typename GroupOp>
  Partials emitGroupOp(Digit digit, const Partials &partials, bool withTotals,
                       function_ref<void(GroupOp)> configure) const;

  Emitter &b;
  Combining terms = {};
  Region *combiner = nullptr;
};

/// The terms of a reduction or scan, one for each register. `mask` may be null.
Partials makeTerms(Emitter &b, const Placement &placement, unsigned axis,
                   Combining how, const Registers &values,
                   const Registers &mask, Type accumulator);
/// The same for a combiner.
Partials makeFlaggedTuples(Emitter &b, const Placement &placement,
                           const Tiles &values);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_DISTRIBUTE_MONOID_H
