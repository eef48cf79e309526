//===- MatrixModels.h - The matrix instructions -----------------*- C++ -*-===//

#ifndef TILE_LIB_RUNTIME_CPU_MATRIXMODELS_H
#define TILE_LIB_RUNTIME_CPU_MATRIXMODELS_H

#include "Models.h"

namespace mlir::tile::cpu {

/// For `mma.sync` and `ldmatrix`. Takes its operands as `findNVIDIAModel` does.
Model findMmaModel(const llvm::CallInst &call, const Chip &chip);

/// Takes each element of the first three operands in a slot of its own, and
/// gives each element of the result in one.
Model findMfmaModel(const llvm::CallInst &call, const Chip &chip);

} // namespace mlir::tile::cpu

#endif // TILE_LIB_RUNTIME_CPU_MATRIXMODELS_H
