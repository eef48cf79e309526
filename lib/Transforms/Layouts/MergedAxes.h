//===- MergedAxes.h - Reductions over several axes --------------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_LAYOUTS_MERGEDAXES_H
#define TILE_LIB_TRANSFORMS_LAYOUTS_MERGEDAXES_H

#include "mlir/IR/Operation.h"

namespace mlir::tile {

/// A reduction over several axes is written as a reshape that merges them, and
/// a reduction of the merged axis. If a layout must pad an inner axis, that
/// reshape moves the whole tile. So where the extents make padding likely, this
/// reduces the axes one after another instead:
///
///   reduce(reshape(t : 3x1000 -> 3000))   becomes   reduce(reduce(t, 1), 0)
void reduceMergedAxesInTurn(Operation *root);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LAYOUTS_MERGEDAXES_H
