//===- UniformityRules.h - The uniformity of each op's results --*- C++ -*-===//

#ifndef TILE_LIB_ANALYSIS_UNIFORMITYRULES_H
#define TILE_LIB_ANALYSIS_UNIFORMITYRULES_H

#include "tile/Analysis/Uniformity.h"

namespace mlir::tile {

/// The level of `result` if its op's operands have the levels that `analysis`
/// gives them, of which `operands` is the worst. The op is neither control flow
/// nor a call of a visible function.
Uniformity inferUniformity(OpResult result, Uniformity operands,
                           const UniformityAnalysis &analysis,
                           const UniformityAnalysis::BlockShape &shape);

} // namespace mlir::tile

#endif // TILE_LIB_ANALYSIS_UNIFORMITYRULES_H
