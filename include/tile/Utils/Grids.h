//===- Grids.h - What a kernel declares about its grid ----------*- C++ -*-===//

#ifndef TILE_UTILS_GRIDS_H
#define TILE_UTILS_GRIDS_H

#include "mlir/IR/Operation.h"

#include <optional>

namespace mlir::tile {

/// The number of blocks in the grid that runs `op`, if it is known.
std::optional<int64_t> getKnownBlockCount(Operation *op);

/// Whether the kernel's grid is known to be so small that all of it runs at
/// once even if each thread takes 128 registers.
bool hasRegistersToSpare(Operation *kernel);

} // namespace mlir::tile

#endif // TILE_UTILS_GRIDS_H
