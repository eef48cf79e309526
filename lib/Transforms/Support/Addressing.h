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

  /// The place `steps` elements further along the last dimension.
  ElementRef advance(Emitter &b, Emitter::Operand steps) const;

  /// This place by its address alone, worked out in 32 bits where that is exact
  /// and `chip` gains by it. Only for a place that is in bounds, or never used.
  ElementRef assumeInBounds(Emitter &b, const Chip &chip) const;

  /// Whether `length` consecutive elements from here are inside the memref.
  Value isInBounds(Emitter &b, int64_t length = 1) const;
  /// Whether consecutive elements are adjacent in memory.
  Value isContiguous(Emitter &b) const;
  /// A test that LLVM folds wherever it can prove the alignment.
  Value isAligned(Emitter &b, int64_t bytes) const;

  /// The address, in the space that the base's type states.
  Value address(Emitter &b) const;
  /// The address in `space`, which the base is proved to lie in.
  Value address(Emitter &b, Space space) const;

private:
  Value base;
  /// For a pointer: nothing, or the number of elements advanced.
  Values indices;
  Type element;
};

/// The elements from a strided memref's first to its last, if the type tells,
/// they lie in rising order, and they number no more than `limit`.
std::optional<int64_t> getSpan(MemRefType type, uint32_t limit);

/// The address of a memref's first element, in the space proved for it.
Value emitOrigin(Emitter &b, Value memref);

/// The extent and the stride of one of a memref's dimensions.
Value emitExtent(Emitter &b, Value memref, int64_t dimension);
Value emitStride(Emitter &b, Value memref, int64_t dimension);

/// Whether `length` indices from `first` are all in [0, extent).
Value emitRangeCheck(Emitter &b, Value first, int64_t length, Value extent);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_ADDRESSING_H
