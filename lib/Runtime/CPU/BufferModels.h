//===- BufferModels.h - AMD's buffer resources ------------------*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_CPU_BUFFERMODELS_H
#define TILE_LIB_RUNTIME_CPU_BUFFERMODELS_H

namespace llvm {
class Function;
} // namespace llvm

namespace mlir::tile::cpu {

/// Rewrites each access through a raw buffer or a fat pointer as a range check
/// and an access to global memory.
void expandBufferAccesses(llvm::Function &function);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_BUFFERMODELS_H
