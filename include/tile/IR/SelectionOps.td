//===- SelectionOps.td - The best elements of a tile -------*- tablegen -*-===//

#ifndef TILE_IR_SELECTIONOPS_TD
#define TILE_IR_SELECTIONOPS_TD

include "tile/IR/TileBase.td"

def Tile_TopKOp : Tile_SharedOp<"top_k",
    [DeclareOpInterfaceMethods<Tile_LayoutOpInterface, ["getPrimaryType", "isPrimary"]>]> {
  let summary = "Finds the k best elements along an axis, in order, and where they are";
  let description = [{
    ```mlir
    %v, %at = tile.top_k max %t axis(1) nan(propagate) : tensor<8x256xbf16> -> tensor<8x8xbf16>, tensor<8x8xi32>
    ```

    k is the results' extent on that axis, and the kinds are those of
    `tile.arg_reduce`. The best comes first, and of equals the one with the lowest
    index. -0 ranks below +0. NaNs of either sign come first under `propagate`, and
    last under `ignore`. With k = 1 it is `tile.arg_reduce`, and with the whole
    extent a stable sort.

    Masked-off elements do not count. If fewer than k count, the remaining places
    hold the kind's identity and the index 0. Under `ignore` a NaN still counts, so
    its index is given where `tile.arg_reduce` would give 0.

    The values are the elements' own bits, or their magnitudes for `absmax`, except
    that a NaN may come back as another NaN.
  }];
  let arguments = (ins Tile_KindAttr:$kind, AnyRankedTensor:$value, Optional<Tile_Mask>:$mask,
                       Tile_RequiredAxis:$axis, OptionalAttr<Tile_NanPolicyAttr>:$nan);
  let results = (outs AnyRankedTensor:$result, Tile_IntegerTile:$position);
  let assemblyFormat = [{
    $kind $value
    oilist(`if` custom<Mask>($mask, type($mask)) | `axis` `(` $axis `)` | `nan` `` custom<Keyword>($nan))
    attr-dict `:` type($value) `->` type($result) `,` type($position)
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

#endif // TILE_IR_SELECTIONOPS_TD
