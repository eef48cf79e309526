//===- ProgramHandle.h - What an MlirTileProgram points to ------*- C++ -*-===//

#ifndef TILE_LIB_CAPI_PROGRAMHANDLE_H
#define TILE_LIB_CAPI_PROGRAMHANDLE_H

#include "mlir/CAPI/Wrap.h"
#include "tile-c/Compiler.h"
#include "tile/Runtime/Arguments.h"

namespace mlir::tile {

struct ProgramHandle {
  Program program;
  /// Where errors that concern no one kernel go.
  Location loc;
  /// By kernel name.
  llvm::StringMap<SmallVector<ArgumentUse, 0>> uses;
};

} // namespace mlir::tile

DEFINE_C_API_PTR_METHODS(MlirTileProgram, mlir::tile::ProgramHandle)

#endif // TILE_LIB_CAPI_PROGRAMHANDLE_H
