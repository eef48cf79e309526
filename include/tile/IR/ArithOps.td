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

#endif // TILE_IR_ARITHOPS_TD
