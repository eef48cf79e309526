//===- ArithOps.td - Arithmetic that `arith` lacks ---------*- tablegen -*-===//

#ifndef TILE_IR_ARITHOPS_TD
#define TILE_IR_ARITHOPS_TD

include "tile/IR/TileBase.td"

class Tile_ExtremumOp<string mnemonic, string which, string zero>
    : Tile_Op<mnemonic, [Pure, Commutative, SameOperandsAndResultType] #
                        ElementwiseMappable.traits> {
  let summary = "The " # which # " of two floats, ignoring NaN";
  let description = [{
    The elementwise form of `nan(ignore)`, from IEEE 754-2019: the result is NaN
    only if both operands are, quiet or signalling. Of two zeros it gives }] #
    zero # [{,
    which `arith` leaves open.

    ```mlir
    %r = tile.}] # mnemonic # [{ %a, %b : tensor<8xf32>
    ```
  }];
  let arguments = (ins FloatLike:$lhs, FloatLike:$rhs);
  let results = (outs FloatLike:$result);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` type($result)";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def Tile_MaximumNumOp : Tile_ExtremumOp<"maximumnum", "greater", "+0">;
def Tile_MinimumNumOp : Tile_ExtremumOp<"minimumnum", "lesser", "-0">;

def Tile_TruncFSatOp
    : Tile_Op<"truncf_sat", [Pure, SameOperandsAndResultShape] # ElementwiseMappable.traits> {
  let summary = "Rounds to a narrower float, saturating at its greatest finite value";
  let description = [{
    ```mlir
    %r = tile.truncf_sat %x : tensor<8x128xf32> to tensor<8x128xf8E4M3FN>
    ```

    It rounds to nearest even, as `arith.truncf` does. But whatever lies beyond the
    result's finite values, infinities too, becomes the nearest of them. A NaN stays
    a NaN. The types are f64, f32, f16, bf16, f8E4M3FN, f8E5M2, f8E4M3FNUZ and
    f8E5M2FNUZ. `tile-expand-math` lowers it.
  }];
  let arguments = (ins FloatLike:$in);
  let results = (outs FloatLike:$out);
  let assemblyFormat = "$in attr-dict `:` type($in) `to` type($out)";
  let hasFolder = 1;
  let hasVerifier = 1;
}

#endif // TILE_IR_ARITHOPS_TD
