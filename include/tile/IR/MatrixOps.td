//===- MatrixOps.td - The matrix product, at each level ----*- tablegen -*-===//

#ifndef TILE_IR_MATRIXOPS_TD
#define TILE_IR_MATRIXOPS_TD

include "tile/IR/TileBase.td"

def Tile_Matrix : RankedTensorOf<[AnyType], [HasAnyRankOfPred<[2]>], "tile of rank 2">;

// Works in the layout of its accumulator, and takes any for the two factors.
class Tile_ProductOp<string mnemonic>
    : Tile_SharedOp<mnemonic, [AllTypesMatch<["init", "result"]>, Tile_LayoutOpInterface]> {
  let results = (outs Tile_Matrix:$result);
  let extraClassDeclaration = [{
    /// Side 0 gives the result its rows, and side 1 its columns.
    Value getFactor(unsigned side) { return getOperand(side); }

    bool isPrimary(unsigned position) { return position >= 2; }
    bool acceptsAnyLayouts() { return true; }
    std::optional<Layout> deriveLayout(unsigned, const Layout &) { return std::nullopt; }
    SmallVector<Layout, 0> derivePrimaryLayouts(unsigned, const Layout &, int64_t) { return {}; }
  }];
  let hasVerifier = 1;
}

def Tile_MatmulOp : Tile_ProductOp<"matmul"> {
  let summary = "Adds the product of two matrices to a third";
  let description = [{
    ```mlir
    %d = tile.matmul %a, %b, %c : tensor<64x48xf16>, tensor<48x24xf16>, tensor<64x24xf32>
    ```

    `linalg.matmul` becomes this op. The two factors have one element type, and are
    extended to that of the sum: f16, bf16, f32 or f64 to f32 or f64, and integers
    by their sign. Integers wrap.

    The terms of a float sum are grouped in any way, which is the same on every
    run, and a sum of zero may have either sign. Subnormals, infinities and NaNs
    count as in IEEE arithmetic. A matrix instruction may truncate where that would
    round to nearest.
  }];
  let arguments = (ins Tile_Matrix:$lhs, Tile_Matrix:$rhs, Tile_Matrix:$init);
  let assemblyFormat = "operands attr-dict `:` type($lhs) `,` type($rhs) `,` type($init)";
  let hasCanonicalizeMethod = 1;
}

def Tile_Factor : AnyTypeOf<[Tile_Matrix, MemRefRankOf<[AnyType], [2, 3]>]>;

def Tile_StagedMatmulOp : Tile_ProductOp<"staged_matmul"> {
  let summary = "A matrix product whose factors are ready for its instructions";
  let description = [{
    ```mlir
    %d = tile.staged_matmul %a, %b, %c depth(48) transpose_rhs
        : memref<64x56xf16, 3>, memref<24x56xf16, 3>, tensor<64x24xf32>
    ```

    What `tile-stage-factors` makes of `tile.matmul`. Each sum has `depth` terms. A
    factor is either a tile whose layout is that of the chip's matrix instruction, or
    a buffer in workgroup memory that holds it, or its transpose, from its first
    element on. Every row of a buffer starts at a multiple of 16 bytes.

    For `wgmma`, both factors are buffers of rank 3, whose element `[p, r, c]` is
    column `8 * p + c` of row r.
  }];
  let arguments = (ins Tile_Factor:$lhs, Tile_Factor:$rhs, Tile_Matrix:$init,
                       ConfinedAttr<I64Attr, [IntPositive]>:$depth,
                       UnitAttr:$transpose_lhs, UnitAttr:$transpose_rhs);
  let assemblyFormat = [{
    operands `depth` `(` $depth `)` oilist(`transpose_lhs` $transpose_lhs | `transpose_rhs` $transpose_rhs)
    attr-dict `:` type($lhs) `,` type($rhs) `,` type($init)
  }];
}

def Tile_HalfPair : FixedVectorOfLengthAndType<[2], [F16, BF16]>;

def Tile_HwMmaOp : Tile_SharedOp<"hw.mma",
    [AttrSizedOperandSegments, AllTypesMatch<["init", "result"]>]> {
  let summary = "The chip's matrix instruction";
  let description = [{
    The whole warp takes part, and each lane passes its fragments as the vendor's
    manual orders them. Four pairs and two are `mma.sync.m16n8k16`, two and one are
    `m16n8k8`, and two and two are the 16x16x16 MFMA.
  }];
  let arguments = (ins FixedVectorOfLengthAndType<[4], [F32]>:$init,
                       Variadic<Tile_HalfPair>:$lhs, Variadic<Tile_HalfPair>:$rhs);
  let results = (outs FixedVectorOfLengthAndType<[4], [F32]>:$result);
  let assemblyFormat = [{
    ` ` `(` $lhs `:` type($lhs) `)` `,` `(` $rhs `:` type($rhs) `)` `,` $init attr-dict `:` type($init)
  }];
}

def Tile_HwWarpgroupMmaOp : Tile_SharedOp<"hw.warpgroup_mma",
    [AllTypesMatch<["init", "result"]>, AllTypesMatch<["lhs", "rhs"]>]> {
  let summary = "NVIDIA's `wgmma` on factors in workgroup memory, awaited";
  let description = [{
    ```mlir
    %d = tile.hw.warpgroup_mma %a strides([128, 1040]), %b strides([1040, 128]), %c
        depth(64) of f16 transpose_rhs : !llvm.ptr<3>, vector<32xf32>
    ```

    Four neighbouring warps, from a multiple of four, pass the same addresses. They add
    a product of 64 rows, with two columns for each of a thread's sums. A factor is made
    of 8x8 matrices of 128 bytes, whose rows run along the depth unless it is transposed.
    Its strides are the bytes from one to the next across the depth, and then along it.
  }];
  let arguments = (ins FixedVectorOfRankAndType<[1], [F32]>:$init,
                       Tile_Pointer:$lhs, Tile_Pointer:$rhs,
                       TypeAttrOf<AnyTypeOf<[F16, BF16]>>:$element,
                       ConfinedAttr<I64Attr, [IntPositive]>:$depth,
                       ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>:$lhs_strides,
                       ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>:$rhs_strides,
                       UnitAttr:$transpose_lhs, UnitAttr:$transpose_rhs);
  let results = (outs FixedVectorOfRankAndType<[1], [F32]>:$result);
  let assemblyFormat = [{
    $lhs `strides` `(` $lhs_strides `)` `,` $rhs `strides` `(` $rhs_strides `)` `,` $init
    `depth` `(` $depth `)` `of` $element
    oilist(`transpose_lhs` $transpose_lhs | `transpose_rhs` $transpose_rhs)
    attr-dict `:` type($lhs) `,` type($init)
  }];
  let hasVerifier = 1;
}

def Tile_HwFactorFenceOp : Tile_SharedOp<"hw.factor_fence"> {
  let summary = "Lets `tile.hw.warpgroup_mma` see what this thread has stored";
  let description = [{
    That op reads workgroup memory by another path than loads do. Each thread that wrote
    a factor runs this before the barrier that precedes the product.
  }];
  let assemblyFormat = "attr-dict";
}

def Tile_HwLoadMatricesOp : Tile_SharedOp<"hw.load_matrices"> {
  let summary = "Loads 8x8 matrices of 16-bit elements, as NVIDIA's `ldmatrix` does";
  let description = [{
    The whole warp takes part. Lane `8 * i + r` passes the address of row r of matrix
    i, in workgroup memory and aligned to 16 bytes. In word i, lanes `4 * r` to
    `4 * r + 3` get that row, or with `transposed` that column.
  }];
  let arguments = (ins Tile_Pointer:$address, UnitAttr:$transposed);
  let results = (outs AnyTypeOf<[I32, FixedVectorOfLengthAndType<[2, 4], [I32]>]>:$words);
  let assemblyFormat = [{
    $address (`transposed` $transposed^)? attr-dict `:` type($words) `,` type($address)
  }];
}

#endif // TILE_IR_MATRIXOPS_TD
