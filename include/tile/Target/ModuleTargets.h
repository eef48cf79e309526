//===- ModuleTargets.h - The chip that a gpu.module targets -----*- C++ -*-===//

#ifndef TILE_TARGET_MODULETARGETS_H
#define TILE_TARGET_MODULETARGETS_H

#include "tile/Target/Chip.h"

#include <optional>

namespace mlir::tile {

/// The vendor of a `#nvvm.target` or `#rocdl.target`.
std::optional<Vendor> getTargetVendor(Attribute target);

/// The chip that such a target names. Empty if it leaves MLIR's default, which
/// is older than every supported chip.
StringRef getTargetChipName(Attribute target);

/// The chip that a pass on `op` works for, or null after an error. `option` is
/// the pass's `chip` option. If that is empty, the targets of the `gpu.module`
/// around `op`, or of those in it, decide. One body is compiled for all of a
/// module's targets, so the chip must be portable to each of them.
const Chip *resolveChip(Operation *op, StringRef option);

/// The chip that the targets alone decide on, or null, with no error.
const Chip *inferChip(Operation *op);

} // namespace mlir::tile

#endif // TILE_TARGET_MODULETARGETS_H
