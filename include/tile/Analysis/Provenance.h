//===- Provenance.h - Where a memref or pointer comes from ------*- C++ -*-===//
//
// A *root* is a memref or pointer that is not derived from another one: an
// argument, a global, an allocation, or a value that we cannot see through.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_ANALYSIS_PROVENANCE_H
#define TILE_ANALYSIS_PROVENANCE_H

#include "tile/Analysis/ControlFlow.h"
#include "tile/IR/Memory.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::tile {

/// Whether `value` is a memref, a pointer, or a vector or tile of pointers.
bool isMemory(Value value);

/// Follows a memref or pointer back through views, casts, selects, control flow
/// and the functions that return it.
struct Provenance {
  /// With `calls`, a function's arguments lead on to what its callers pass. The
  /// results of `stop` count as roots.
  explicit Provenance(Value memory, const CallSites *calls = nullptr,
                      Operation *stop = nullptr);

  /// Every value on the way, the first and the roots included.
  llvm::SmallSetVector<Value, 8> ancestors;
  SmallVector<Value, 2> roots;
  /// Whether the way leads through a branch, a loop or a call.
  bool crossesControlFlow = false;
};

enum class RootKind : uint8_t {
  Argument,
  /// A symbol, or the dynamic workgroup memory.
  Global,
  /// An allocation, or a buffer that its function declares.
  Local,
  /// Such as a pointer that was loaded, or made from an integer.
  Opaque,
};

RootKind classifyRoot(Value root);

/// Whether two roots name one buffer, as two uses of one global do.
bool isSameRoot(Value a, Value b);

/// Whether `a` and `b` have a root in common.
bool shareRoot(Value a, Value b);

/// Whether, on some path, `view` is `source` or a part of it.
bool mayBeViewOf(Value view, Value source);

/// The space that `memory` is proved to lie in.
Space getProvedSpace(Value memory);

/// Whether each thread has a copy of its own of `root`.
bool isThreadPrivate(Value root);

/// Whether `memory` may lie where threads cannot communicate: in a thread's
/// private memory, or in a space such as the constant one.
bool mayBeUnshared(Value memory, const CallSites *calls = nullptr);

/// Whether `use` writes the address itself to memory.
bool storesAddress(OpOperand &use);

/// Whether the address in `use` can come back as an opaque root.
bool exposesAddress(OpOperand &use);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_PROVENANCE_H
