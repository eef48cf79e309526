//===- WorkgroupMemory.h - Counting and taking workgroup memory -*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_WORKGROUPMEMORY_H
#define TILE_LIB_TRANSFORMS_SUPPORT_WORKGROUPMEMORY_H

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "tile/Target/Chip.h"
#include "tile/Utils/Emitter.h"

namespace mlir::tile {

/// Scratch is aligned for the widest access.
constexpr int64_t kScratchAlignment = 16;

/// An exchange of more bytes than this goes in rounds where it can.
constexpr int64_t kScratchRoundBytes = 8192;

/// The bytes of workgroup memory that `function` and its callees declare.
int64_t countWorkgroupBytes(FunctionOpInterface function);

/// What is left on `chip` if both halves of the exchanges' scratch are to fit.
int64_t countSpareWorkgroupBytes(FunctionOpInterface function,
                                 const Chip &chip);

/// Declares a global next to `function`, and returns a memref of it. It is
/// constant if it has `contents`.
Value declareGlobal(Emitter &b, FunctionOpInterface function, StringRef name,
                    MemRefType type, Attribute contents, int64_t alignment);

/// Declares a workgroup buffer next to `function`, and returns a memref of it.
/// It is aligned for the widest access at least. `type` may leave out the
/// space.
Value declareWorkgroupBuffer(Emitter &b, FunctionOpInterface function,
                             StringRef name, MemRefType type,
                             int64_t alignment = 1);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_WORKGROUPMEMORY_H
