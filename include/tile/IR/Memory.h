//===- Memory.h - Where a memref or pointer points --------------*- C++ -*-===//

#ifndef TILE_IR_MEMORY_H
#define TILE_IR_MEMORY_H

#include "mlir/IR/Value.h"

#include <optional>

namespace mlir::tile {

/// Numbered as LLVM numbers them on both vendors.
enum class Space : uint8_t { Generic = 0, Global = 1, Workgroup = 3 };

/// The space that a memref or pointer type states. Private, constant and
/// unknown spaces, which threads cannot communicate through, have none.
std::optional<Space> getStatedSpace(Type type);

/// The allocations and arguments that `memory` may be a view of, seen through
/// casts, selects and control flow.
SmallVector<Value> getMemoryRoots(Value memory);

/// The space that `memory` is proved to lie in.
Space getProvedSpace(Value memory);

/// Whether `memory` may visibly be a thread's own stack.
bool mayBeThreadPrivate(Value memory);

} // namespace mlir::tile

#endif // TILE_IR_MEMORY_H
