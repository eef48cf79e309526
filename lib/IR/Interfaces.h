//===- Interfaces.h - Upstream's interfaces on tile -------------*- C++ -*-===//

#ifndef TILE_LIB_IR_INTERFACES_H
#define TILE_LIB_IR_INTERFACES_H

#include "tile/IR/TileDialect.h"

namespace mlir::tile {

void addBytecodeVersion(TileDialect &dialect);
void attachIntegerRanges(MLIRContext &context);

} // namespace mlir::tile

#endif // TILE_LIB_IR_INTERFACES_H
