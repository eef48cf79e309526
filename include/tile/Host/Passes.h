//===- Passes.h - Passes on a whole program ---------------------*- C++ -*-===//

#ifndef TILE_HOST_PASSES_H
#define TILE_HOST_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class ModuleOp;
namespace gpu {
class LaunchOp;
} // namespace gpu
namespace scf {
class ForallOp;
} // namespace scf
} // namespace mlir

namespace mlir::tile {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Host/Passes.h.inc"

/// What `tile-forall-to-launch` does to one loop.
FailureOr<gpu::LaunchOp> convertForallToLaunch(scf::ForallOp loop,
                                               ArrayRef<int64_t> threads = {});

/// Adds the passes that take a module with `gpu.launch` or `gpu.launch_func` to
/// `gpu.binary` objects, and host code in the LLVM dialect that calls
/// upstream's `mgpu` functions. It is `tile-program-to-llvm`.
void buildProgramPipeline(OpPassManager &manager,
                          const TileEmbedKernelsOptions &options = {});

/// Registers what `registerKernelDialects` does, and what lowering host code
/// needs.
void registerProgramDialects(DialectRegistry &registry);

/// Registers what `registerTilePasses` does, the passes above and their
/// pipeline.
void registerProgramPasses();

/// Registers the ops of `tile/Host/TransformOps.td`.
void registerTransformDialectExtension(DialectRegistry &registry);

} // namespace mlir::tile

#endif // TILE_HOST_PASSES_H
