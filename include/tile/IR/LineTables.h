//===- LineTables.h - Asking for source lines in the code -------*- C++ -*-===//

#ifndef TILE_IR_LINETABLES_H
#define TILE_IR_LINETABLES_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tile {

/// On a `gpu.module`: its code says which source line each instruction is from.
constexpr llvm::StringLiteral kLineTablesAttr = "tile.line_tables";

} // namespace mlir::tile

#endif // TILE_IR_LINETABLES_H
