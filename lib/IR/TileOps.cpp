//===- TileOps.cpp - Generated op definitions -----------------------------===//

#include "tile/IR/TileOps.h"

#include "Syntax.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::tile;

#include "tile/IR/TileInterfaces.cpp.inc"

#define GET_OP_CLASSES
#include "tile/IR/TileOps.cpp.inc"
