//===- EarlyStart.h - Kernels that wait for their predecessors --*- C++ -*-===//
//
// From sm_90 on, a launch may let a kernel start before the previous one in its
// stream has completed. NVIDIA calls that programmatic dependent launch. The
// kernel must then wait for the other before it touches memory, and what
// overlaps is the GPU's own work between the two.
//
// A kernel could also let its successor start before it ends, which gains half
// as much again. Ours do not, since another library's kernel may read before
// it waits, on the assumption that no running kernel writes its weights.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_LIB_COMPILER_EARLYSTART_H
#define TILE_LIB_COMPILER_EARLYSTART_H

#include "tile/Target/Chip.h"

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::tile {

/// `newestPTX` is the version that the driver reads.
bool canStartEarly(const Chip &chip, unsigned newestPTX);

/// Makes each kernel wait before its first access. Runs after the optimiser.
void awaitEarlierKernels(llvm::Module &module);

/// Whether `ptx` has loads that `ptxas` may move above the wait.
bool mayLoadBeforeWait(StringRef ptx);

} // namespace mlir::tile

#endif // TILE_LIB_COMPILER_EARLYSTART_H
