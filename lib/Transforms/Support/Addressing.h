//===- Addressing.h - Addresses, bounds and alignment -----------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_ADDRESSING_H
#define TILE_LIB_TRANSFORMS_SUPPORT_ADDRESSING_H

#include "tile/Target/Chip.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {

constexpr StringLiteral kFalseBoundsPromise =
    "in_bounds is promised, but an element is out of bounds";
constexpr StringLiteral kFalseAlignPromise =
    "align is promised, but the address is misaligned";

/// An element of a memref, which may lie outside it, or of the endless array
/// behind a pointer. Conditions are null where they always hold.
class ElementRef {
public:
  ElementRef(Value base, ValueRange indices, Type element)
      : base(base), indices(indices), element(element) {}

  /// The same element, with its offset computed in 32 bits if that is exact and
  /// `chip` gains by it. The element must be in bounds, or never accessed.
  ElementRef assumeInBounds(Emitter &b, const Chip &chip) const;

  Value isAligned(Emitter &b, int64_t bytes) const;

  /// The address, in the space that the base's type states.
  Value address(Emitter &b) const;
  /// The address in `space`, which the base is proved to lie in.
  Value address(Emitter &b, Space space) const;

private:
  Value base;
  /// For a pointer: nothing, or the element's number.
  Values indices;
  Type element;
};

/// The elements from a strided memref's first to its last, if the type tells,
/// they lie in rising order, and they number no more than `limit`.
std::optional<int64_t> getSpan(MemRefType type, uint32_t limit);

/// The same at run time, as an i32. It is 0 where that would give nothing.
Value emitElementSpan(Emitter &b, Value memref, uint32_t limit);

/// The address of a memref's first element, in the space proved for it.
Value emitOrigin(Emitter &b, Value memref);

/// The extent and the stride of one of a memref's dimensions. They are
/// constants if the type or a promise tells them.
Value emitExtent(Emitter &b, Value memref, int64_t dimension);
Value emitStride(Emitter &b, Value memref, int64_t dimension);

/// The indices of a memref's element with that `number`, an i32, in row-major
/// order.
Values emitIndices(Emitter &b, Value memref, Value number);

/// `condition`, or a constant if ranges and alignments decide it.
Value settle(Emitter &b, Value condition);

/// Whether `length` indices from `first` are all in [0, extent).
Value emitRangeCheck(Emitter &b, Value first, int64_t length, Value extent);

/// Converts a value to and from another type of the same size in memory, where
/// an i1 fills a byte.
Value toStored(Emitter &b, Value value, Type stored);
Value fromStored(Emitter &b, Value stored, Type type);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_ADDRESSING_H
