//===- Accesses.h - Which ops touch each workgroup buffer -------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_WORKGROUP_ACCESSES_H
#define TILE_LIB_TRANSFORMS_WORKGROUP_ACCESSES_H

#include "Workgroup/Inventory.h"

namespace mlir::tile {

/// Buffers are given by their positions in the inventory.
struct BufferAccesses {
  explicit BufferAccesses(const Inventory &inventory);

  /// The buffer that each of the inventory's values names.
  DenseMap<Value, unsigned> named;
  /// The buffers that each op may access. A call accesses those that it passes.
  DenseMap<Operation *, SmallVector<unsigned, 2>> byOp;
  /// For each buffer, a use after which we cannot tell when it is accessed, or
  /// null. Such a buffer never shares its bytes.
  SmallVector<Operation *> escapes;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_WORKGROUP_ACCESSES_H
