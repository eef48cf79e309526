//===- ExpandMath.cpp - Math functions from the chip's instructions -------===//

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "tile/Conversion/Passes.h"
#include "tile/Target/Chip.h"

namespace mlir::tile {
#define GEN_PASS_DEF_TILEEXPANDMATH
#include "tile/Conversion/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {
struct ExpandMath : tile::impl::TileExpandMathBase<ExpandMath> {
  using Base::Base;

  void runOnOperation() override {
    const Chip *target = findChip(chip, getOperation()->getLoc());
    if (!target)
      return signalPassFailure();
    if (target->vendor != Vendor::AMD)
      return;
    getOperation()->walk([](math::ExpOp op) {
      if (getElementTypeOrSelf(op.getType()).isF64())
        return;
      IRRewriter(op).replaceOpWithNewOp<LLVM::ExpOp>(op, op.getOperand());
    });
  }
};
} // namespace
