//===- ModuleOptions.h - What a gpu.module asks of its code -----*- C++ -*-===//
//
// These are unit attributes, so they reach every way to compile a module.
//
//===----------------------------------------------------------------------===//

#ifndef TILE_IR_MODULEOPTIONS_H
#define TILE_IR_MODULEOPTIONS_H

#include "llvm/ADT/StringRef.h"

namespace mlir::tile {

/// The code says which source line each instruction is from.
constexpr llvm::StringLiteral kLineTablesAttr = "tile.line_tables";

/// Math functions are those of libdevice or ocml.
constexpr llvm::StringLiteral kVendorMathAttr = "tile.vendor_math";

} // namespace mlir::tile

#endif // TILE_IR_MODULEOPTIONS_H
