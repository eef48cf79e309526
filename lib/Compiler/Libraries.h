//===- Libraries.h - Linking bitcode libraries ------------------*- C++ -*-===//

#ifndef TILE_LIB_COMPILER_LIBRARIES_H
#define TILE_LIB_COMPILER_LIBRARIES_H

#include "Backend.h"

namespace mlir::tile {

/// The CPU device has models of libdevice's and ocml's functions, so it leaves
/// them declared.
enum class Libdevice : uint8_t { Link, Leave };

/// Links what `module` needs of the libraries that `target` names, and then of
/// the CUDA Toolkit's libdevice or ROCm's ocml. The target's flags configure
/// them.
LogicalResult linkLibraries(llvm::Module &module, const Chip &chip,
                            const ModuleTarget &target, Libdevice libdevice,
                            Locator locate);

} // namespace mlir::tile

#endif // TILE_LIB_COMPILER_LIBRARIES_H
