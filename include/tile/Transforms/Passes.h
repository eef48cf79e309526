//===- Passes.h - Vendor-neutral passes and patterns ------------*- C++ -*-===//

#ifndef TILE_TRANSFORMS_PASSES_H
#define TILE_TRANSFORMS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir {
class RewritePatternSet;
} // namespace mlir

namespace mlir::tile {

struct Chip;

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "tile/Transforms/Passes.h.inc"

/// Reports each thread-level op under `root` that makes no sense on `chip`.
LogicalResult verifyForChip(Operation *root, const Chip &chip);

/// Patterns that rewrite thread-level ops, and only those, into ops that `chip`
/// has. They leave alone an op that `verifyForChip` refuses. They may add a
/// function to the enclosing module, so do not apply them to several of its
/// functions in parallel. Follow them with `allocateScratch`. They lack the
/// pass's two optimisations of whole kernels: rings, and paired 16-bit adds.
void populateTileLegalizePatterns(RewritePatternSet &patterns,
                                  const Chip &chip);

/// Gives every workgroup buffer under `root`, a module, its address. That
/// replaces `tile.hw.alloc` and `tile.hw.scratch`. If the host's launches lie
/// outside `root`, follow it with `updateLaunches`.
LogicalResult allocateScratch(Operation *root, const Chip &chip);

/// Gives each `gpu.launch_func` under `root` the dynamic workgroup memory that
/// `allocateScratch` has reserved in its kernel.
void updateLaunches(Operation *root);

} // namespace mlir::tile

#endif // TILE_TRANSFORMS_PASSES_H
