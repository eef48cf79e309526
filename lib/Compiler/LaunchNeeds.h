//===- LaunchNeeds.h - What a lowered kernel asks of a launch ---*- C++ -*-===//

#ifndef TILE_LIB_COMPILER_LAUNCHNEEDS_H
#define TILE_LIB_COMPILER_LAUNCHNEEDS_H

#include "tile/Compiler/Program.h"

namespace mlir::tile {

/// Fills in the parts of each signature that are known only after lowering: the
/// cluster size and the workgroup memory.
void findLaunchNeeds(ModuleOp lowered,
                     MutableArrayRef<KernelSignature> signatures);

} // namespace mlir::tile

#endif // TILE_LIB_COMPILER_LAUNCHNEEDS_H
