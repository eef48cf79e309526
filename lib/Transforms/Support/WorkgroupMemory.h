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

/// The workgroup memory that the buffers of `function` and its callees leave
/// for scratch. It is static memory, unless they already need dynamic memory.
int64_t countRoomForScratch(FunctionOpInterface function, const Chip &chip);

/// The most scratch that one round of `op` should take, so that both halves fit
/// beside the kernel's own buffers, if any do.
int64_t getRoundBytes(Operation *op, const Chip &chip);

/// The workgroup memory that an optimisation may take in `function`, after its
/// buffers and both halves of its scratch. Taking it makes a kernel need
/// dynamic memory only if the user has given a `budget` above the static limit.
int64_t countSpareWorkgroupBytes(FunctionOpInterface function, const Chip &chip,
                                 int64_t budget = 0);

/// Declares a global next to `function`, and returns a memref of it. It is
/// constant if it has `contents`.
Value declareGlobal(Emitter &b, FunctionOpInterface function, StringRef name,
                    MemRefType type, Attribute contents, int64_t alignment);

/// Emits a `tile.hw.alloc`, aligned for the widest access at least. `type` may
/// leave out the space.
Value allocateWorkgroupBuffer(Emitter &b, MemRefType type,
                              int64_t alignment = 1, Attribute id = {});

/// A view of `bytes` from `offset` on, which has `type` but for the space.
Value viewBytes(Emitter &b, Value bytes, int64_t offset, MemRefType type,
                ValueRange dynamicExtents = {});

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_SUPPORT_WORKGROUPMEMORY_H
