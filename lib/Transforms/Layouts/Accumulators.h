//===- Accumulators.h - The layouts of matrix products ----------*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_LAYOUTS_ACCUMULATORS_H
#define TILE_LIB_TRANSFORMS_LAYOUTS_ACCUMULATORS_H

#include "Layouts/ChooseLayouts.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {

/// Whether `op` can take a matrix instruction, but not with its result in
/// `layout`.
bool losesMatrixUnit(MatmulOp op, const Layout &layout, const Chip &chip);

/// Adds the cost of each product to its cohort. Those that can take a matrix
/// instruction then get their layouts, before any other cohort: no other choice
/// is worth as much. `cohortOfTile` gives null for a tile that has none.
void chooseAccumulators(ArrayRef<MatmulOp> products,
                        function_ref<Cohort &(Operation *)> cohortOfOp,
                        function_ref<Cohort *(Value)> cohortOfTile,
                        const Chip &chip);

} // namespace mlir::tile

#endif // TILE_LIB_TRANSFORMS_LAYOUTS_ACCUMULATORS_H
