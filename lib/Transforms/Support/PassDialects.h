//===- PassDialects.h - The dialects whose ops the passes make --*- C++ -*-===//

#ifndef TILE_LIB_TRANSFORMS_SUPPORT_PASSDIALECTS_H
#define TILE_LIB_TRANSFORMS_SUPPORT_PASSDIALECTS_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tile/IR/TileOps.h"

#endif // TILE_LIB_TRANSFORMS_SUPPORT_PASSDIALECTS_H
