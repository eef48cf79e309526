//===- Aliasing.h - Whether two memrefs or pointers overlap -----*- C++ -*-===//

#ifndef TILE_ANALYSIS_ALIASING_H
#define TILE_ANALYSIS_ALIASING_H

#include "mlir/Analysis/AliasAnalysis.h"

namespace mlir::tile {

/// Compares the memory that `a` and `b` name. `PartialAlias` means that they
/// are known to share an element.
///
/// An SSA value in a loop may name other memory in each iteration. By default
/// both are taken from one iteration. With `loop`, they may come from different
/// executions of that op's regions or blocks.
AliasResult alias(Value a, Value b, Operation *loop = nullptr);

} // namespace mlir::tile

#endif // TILE_ANALYSIS_ALIASING_H
