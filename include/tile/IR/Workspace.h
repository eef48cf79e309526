//===- Workspace.h - The memory through which blocks combine ----*- C++ -*-===//
//
// A kernel with grid ops takes a workspace as its last argument: a memref of
// bytes that holds only zeros before and after each launch.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_IR_WORKSPACE_H
#define TILE_IR_WORKSPACE_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"
#include "llvm/Support/MathExtras.h"

namespace mlir::tile {

/// Marks the argument, where the source has it.
constexpr llvm::StringLiteral kWorkspaceAttr = "tile.workspace";

/// Lets the compiler append the argument for speed, although the kernel has no
/// grid op.
constexpr llvm::StringLiteral kMayAddWorkspaceAttr = "tile.may_add_workspace";

/// Marks a kernel to which the compiler has appended the argument.
constexpr llvm::StringLiteral kWorkspaceAddedAttr = "tile.workspace_added";

/// A lowered kernel's `WorkspaceSize`, as an array of its two fields.
constexpr llvm::StringLiteral kWorkspaceBytesAttr = "tile.workspace_bytes";

constexpr uint64_t kWorkspaceAlignment = 16;

/// Grid ops number the blocks in an i32.
constexpr uint64_t kMaxWorkspaceBlocks = INT32_MAX;

struct WorkspaceSize {
  uint64_t bytesFor(uint64_t blocks) const {
    return llvm::SaturatingMultiplyAdd(bytesPerBlock, blocks, fixedBytes);
  }

  uint64_t fixedBytes = 0;
  uint64_t bytesPerBlock = 0;
};

inline std::optional<WorkspaceSize> getWorkspaceSize(Operation *kernel) {
  auto bytes = kernel->getAttrOfType<DenseI64ArrayAttr>(kWorkspaceBytesAttr);
  if (!bytes || bytes.size() != 2)
    return std::nullopt;
  return WorkspaceSize{uint64_t(bytes[0]), uint64_t(bytes[1])};
}

} // namespace mlir::tile

#endif // TILE_IR_WORKSPACE_H
