//===- Interfaces.h - Upstream's interfaces on tile -------------*- C++ -*-===//

#ifndef TILE_LIB_IR_INTERFACES_H
#define TILE_LIB_IR_INTERFACES_H

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "tile/IR/TileDialect.h"

namespace mlir::tile {

void addBytecodeVersion(TileDialect &dialect);
/// The version of the dialect that wrote the file being read.
uint64_t getStoredVersion(DialectBytecodeReader &reader);

void attachIntegerRanges(MLIRContext &context);

} // namespace mlir::tile

#endif // TILE_LIB_IR_INTERFACES_H
