//===- Pipelines.h - From tile ops to a vendor's dialects -------*- C++ -*-===//

#ifndef TILE_COMPILER_PIPELINES_H
#define TILE_COMPILER_PIPELINES_H

#include "tile/Compiler/Program.h"

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace mlir::tile {

/// Adds the passes that lower each `gpu.module` in a module to the LLVM dialect
/// and NVVM or ROCDL, ready for `gpu-module-to-binary`.
void buildTilePipeline(OpPassManager &manager, const Chip &chip,
                       const CompileOptions &options = {});

/// Registers every pass, and the pipelines `tile-to-nvvm` and `tile-to-rocdl`.
void registerTilePasses();

} // namespace mlir::tile

#endif // TILE_COMPILER_PIPELINES_H
