//===- Clusters.h - The types of a peer block's memory ----------*- C++ -*-===//
//
// `tile` reaches a peer's workgroup memory by generic addresses. That loses
// nothing, since ptxas makes a generic access of each one to `shared::cluster`.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_IR_CLUSTERS_H
#define TILE_IR_CLUSTERS_H

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// Whether a memref or pointer type states address space 7, which on NVIDIA is
/// `shared::cluster`.
bool statesClusterSpace(Type type);

/// A memref or pointer type, in the generic address space.
Type withGenericSpace(Type type);

/// Whether `root`, or an op in it, gives the generic address of a peer's
/// memory.
bool namesPeer(Operation *root);

} // namespace mlir::tile

#endif // TILE_IR_CLUSTERS_H
