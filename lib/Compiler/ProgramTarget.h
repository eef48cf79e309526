//===- ProgramTarget.h - The target options of a program --------*- C++ -*-===//

#ifndef TILE_LIB_COMPILER_PROGRAMTARGET_H
#define TILE_LIB_COMPILER_PROGRAMTARGET_H

#include "mlir/IR/BuiltinOps.h"
#include "tile/Target/ModuleTargets.h"

namespace mlir::tile {

/// The options with which the `gpu.module`s in `program` are compiled together
/// for `chip`. Each has those of its target for `chip`, or else of its targets
/// for that vendor. Fails if they disagree, or have a flag with no known
/// meaning.
FailureOr<ModuleTarget> chooseTarget(ModuleOp program, const Chip &chip);

/// Replaces the targets of each `gpu.module` in `program`.
void setTarget(ModuleOp program, const ModuleTarget &target);

/// The newest PTX version among the targets in `program`, or 0.
unsigned getPTXVersion(ModuleOp program);

/// The words of the flag `ptxas-cmd-options`.
SmallVector<StringRef> getPtxasOptions(const ModuleTarget &target);

} // namespace mlir::tile

#endif // TILE_LIB_COMPILER_PROGRAMTARGET_H
