//===- Accumulator.h - The form in which values cross threads ---*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_LEGALIZE_ACCUMULATOR_H
#define TILE_LIB_TRANSFORMS_LEGALIZE_ACCUMULATOR_H

#include "tile/Target/Chip.h"
#include "tile/Utils/Combine.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {

/// Scalars, and pairs of 16-bit elements, that hold a partial result.
using Payload = Values;

/// Turns a group op's values into the parts that are cheapest to move and
/// combine on a chip, and the parts back into results.
class Accumulator {
public:
  /// `wholeWarp` says that a warp-wide reduction will run on the parts.
  Accumulator(Emitter &b, const Chip &chip, Combining how, Type type,
              bool wholeWarp);
  Accumulator(Emitter &b, Region &combiner, TypeRange types, bool commutative);

  SmallVector<Type> getPartTypes() const;
  Payload enter(ValueRange values) const;
  Values leave(const Payload &parts) const;
  /// `earlier` comes first in the order of the reduction or scan.
  Payload combine(const Payload &earlier, const Payload &later) const;
  /// The same where `condition` holds, and else `otherwise`. Where it does not,
  /// the operands may be junk.
  Payload combineIf(Value condition, const Payload &earlier,
                    const Payload &later, const Payload &otherwise) const;

  /// How each part combines; none for a combiner region.
  std::optional<Combining> getPartCombining() const { return partCombining; }
  /// Whether `combine` may take its operands in either order.
  bool commutes() const { return commutative; }
  /// Whether `combine` may get them in the wrong order, if nothing uses its
  /// result.
  bool isSafeOutOfOrder() const {
    return commutative || isSpeculatableCombiner(*combiner);
  }
  /// Parts that change nothing when combined. Not for a combiner region.
  Payload neutral() const;

private:
  Value toKey(Value term) const;

  Emitter &b;
  SmallVector<Type> types;
  Region *combiner = nullptr;
  bool commutative = true;
  Combining how = {};
  std::optional<Combining> partCombining;
  /// The element type of a term, and of a part, which may be its order key.
  Type termElement, partElement;
  int64_t partLength = 1;
  /// Whether the order key takes two steps and no predicate.
  bool hasShortKey = false;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LEGALIZE_ACCUMULATOR_H
