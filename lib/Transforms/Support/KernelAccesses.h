//===- KernelAccesses.h - All that a kernel does to memory ------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_KERNELACCESSES_H
#define TILE_LIB_TRANSFORMS_SUPPORT_KERNELACCESSES_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tile/IR/AccessInfo.h"

namespace mlir::tile {

/// For rewrites of an atomic that some other accesses to its memory could tell
/// from the original.
class KernelAccesses {
public:
  explicit KernelAccesses(FunctionOpInterface kernel);

  /// The memrefs and pointers that may overlap `memory`, and through which an
  /// op that is not `isHarmless` accesses it. Null stands for unknown memory.
  SmallVector<Value>
  findRivals(Value memory, function_ref<bool(Operation *)> isHarmless) const;

  /// Whether any op acquires or releases.
  bool ordersMemory = false;

private:
  SmallVector<std::pair<Operation *, Value>> accesses;
};

/// What an index is computed from.
enum class IndexSource : uint8_t {
  /// Neither of the others, such as an argument or a loop's counter.
  Other,
  /// The thread's id, and no data.
  Thread,
  /// A value that was loaded or exchanged.
  Data,
};

/// For one run of a `tile.multi_access`, or for a thread's atomic.
IndexSource classifyLastIndex(Operation *access, size_t run = 0);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_KERNELACCESSES_H
