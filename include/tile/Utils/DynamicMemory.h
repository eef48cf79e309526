//===- DynamicMemory.h - Workgroup memory that a launch gives ---*- C++ -*-===//
//
// If a kernel's buffers exceed the static limit, the compiler reserves the
// start of the dynamic memory for them. The kernel's own
// `gpu.dynamic_shared_memory` follows that part. These attributes of the kernel
// tell its launchers so.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_UTILS_DYNAMICMEMORY_H
#define TILE_UTILS_DYNAMICMEMORY_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// The reserved bytes, which every launch must supply. Absent if there are
/// none. On a `gpu.launch_func`, the bytes that it already includes.
constexpr StringLiteral kReservedBytesAttr = "tile.dynamic_workgroup_bytes";

/// Marks a kernel that has dynamic memory of its own after the reserved bytes.
constexpr StringLiteral kOwnDynamicMemoryAttr = "tile.own_dynamic_memory";

/// The static bytes that the kernel has on a GPU, where its buffers were kept
/// separate for the CPU device.
constexpr StringLiteral kStaticBytesAttr = "tile.static_workgroup_bytes";

inline int64_t getReservedBytes(Operation *op) {
  auto bytes = op->getAttrOfType<IntegerAttr>(kReservedBytesAttr);
  return bytes ? bytes.getValue().getLimitedValue(INT32_MAX) : 0;
}

/// Static buffers come first, and must not spoil the alignment that NVIDIA's
/// swizzled copies need.
inline int64_t getDynamicAlignment(const Chip &chip) {
  return chip.vendor == Vendor::NVIDIA ? 1024 : 16;
}

} // namespace mlir::tile

#endif // TILE_UTILS_DYNAMICMEMORY_H
