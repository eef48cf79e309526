//===- Inventory.h - The workgroup buffers of a kernel ----------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_WORKGROUP_INVENTORY_H
#define TILE_LIB_TRANSFORMS_WORKGROUP_INVENTORY_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile {

struct Buffer {
  enum class Kind : uint8_t {
    /// A `tile.hw.alloc`, with its copies in one function.
    Allocation,
    Attribution,
    Global,
    /// The memory for all of one function's `tile.hw.scratch` ops.
    Scratch,
  };

  /// Whether an exchange may find the scratch still in use by an earlier one.
  bool isReusedScratch() const;
  /// The sizes of the two halves of scratch, if its exchanges take turns.
  std::array<int64_t, 2> countHalfBytes() const;

  Kind kind;
  /// The memrefs or pointers through which the code names the buffer.
  SmallVector<Value, 1> values;
  /// A multiple of `kScratchAlignment`. For scratch, the largest exchange.
  int64_t bytes = 0;
  int64_t alignment = 1;
  /// The symbol of a `Global`.
  Operation *global = nullptr;
  /// Whether only this kernel runs the code that names the buffer.
  bool isOwned = true;
  /// Whether a view of a larger buffer can replace it.
  bool isMovable = true;
};

/// The workgroup memory that a function and its callees use.
struct Inventory {
  /// `ownCallees` are functions that nothing but `root` reaches.
  explicit Inventory(FunctionOpInterface root,
                     ArrayRef<Operation *> ownCallees = {});

  /// Whether `value` lies in the root or in one of its own callees.
  bool owns(Value value) const;
  /// The size of all buffers but the scratch, with no sharing.
  int64_t countDeclaredBytes() const;

  FunctionOpInterface root;
  /// The root, and the functions and initialisers that it refers to, directly
  /// or not.
  llvm::SetVector<Operation *> reached;
  /// In program order, but with the scratch last.
  SmallVector<Buffer> buffers;
  /// The memrefs and pointers that name the dynamic memory.
  SmallVector<Value> dynamicValues;

private:
  DenseSet<Operation *> owned;
};

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_WORKGROUP_INVENTORY_H
