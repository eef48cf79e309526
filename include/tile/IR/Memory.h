//===- Memory.h - The memory spaces of types --------------------*- C++ -*-===//

#ifndef TILE_IR_MEMORY_H
#define TILE_IR_MEMORY_H

#include "mlir/IR/Value.h"

#include <optional>

namespace mlir::tile {

/// Numbered as LLVM numbers them on both vendors.
enum class Space : uint8_t { Generic = 0, Global = 1, Workgroup = 3 };
constexpr unsigned kPrivateAddressSpace = 5;

/// The space that a memref or pointer type states. Private, constant and
/// unknown spaces, which threads cannot communicate through, have none.
std::optional<Space> getStatedSpace(Type type);

/// Whether a memref or pointer type states a thread's private memory.
bool statesPrivateSpace(Type type);

} // namespace mlir::tile

#endif // TILE_IR_MEMORY_H
