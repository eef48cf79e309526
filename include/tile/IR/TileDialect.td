//===- TileDialect.td - The tile dialect -------------------*- tablegen -*-===//

#ifndef TILE_IR_TILEDIALECT_TD
#define TILE_IR_TILEDIALECT_TD

include "mlir/IR/DialectBase.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::mlir::tile";
  let summary = "GPU atomics, reductions and votes that keep their meaning";
  let description = [{
    Every op states its memory order, scope and NaN policy, and means the same
    on every chip. Ops work at one of two levels:

    - At the **thread level** each thread holds a scalar or a 1-D vector. These
      ops are legal in any function and for any block size. Threads are ranked
      with x fastest.
    - At the **tile level** the block holds one statically shaped tensor, spread
      over its threads' registers. These ops need `known_block_size`, and the
      control flow around them and their scalar operands are the same in all
      threads.

    No op on tiles is undefined on data, since padding and masked-off elements
    flow through all arithmetic. Integer division and remainder by zero give 0, a
    quotient that overflows wraps, a shift by the width or more shifts everything
    out, and a float that does not fit an integer saturates, with 0 for NaN.

    Arithmetic takes i8, i16, i32, i64, index, f16, bf16, f32 and f64. Reductions
    and scans also take i1, f8E4M3FN, f8E5M2, f8E4M3FNUZ and f8E5M2FNUZ. Ops that
    only move bits take any integer, float or pointer of 8 to 64 bits. An op's
    clauses parse in any order.

    The `tile.hw` ops are what legalisation leaves for instruction selection.
    They are not part of the stable surface.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
  let extraClassDeclaration = [{
    void registerAttributes();
  }];
}

#endif // TILE_IR_TILEDIALECT_TD
