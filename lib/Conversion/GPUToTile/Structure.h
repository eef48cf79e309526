//===- Structure.h - Any control flow as scf.if and scf.while ---*- C++ -*-===//

#ifndef TILE_LIB_CONVERSION_GPUTOTILE_STRUCTURE_H
#define TILE_LIB_CONVERSION_GPUTOTILE_STRUCTURE_H

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tile {

/// Lowers the `affine` ops under `root`.
LogicalResult lowerAffineOps(Operation *root);

/// Leaves `region` with one block.
LogicalResult liftBranches(Region &region);

/// Each of these replaces its first argument with an op of the same meaning.
scf::WhileOp rewriteAsWhile(scf::ForOp loop);
scf::ExecuteRegionOp rewriteAsIfs(scf::IndexSwitchOp choice);

} // namespace mlir::tile

#endif // TILE_LIB_CONVERSION_GPUTOTILE_STRUCTURE_H
