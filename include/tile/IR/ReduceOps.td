//===- ReduceOps.td - Reductions and scans of tiles --------*- tablegen -*-===//

#ifndef TILE_IR_REDUCEOPS_TD
#define TILE_IR_REDUCEOPS_TD

include "tile/IR/TileBase.td"

def Tile_ReduceOp : Tile_SharedOp<"reduce", [AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<Tile_LayoutOpInterface, ["getPrimaryType"]>]> {
  let summary = "Reduces a tile along an axis";
  let description = [{
    ```mlir
    %r = tile.reduce max %t axis(1) init(%acc) nan(propagate) : tensor<8x128xf16> -> tensor<8xf16>
    %s = tile.reduce add %t if %mask axis(0) : tensor<8x128xf16> -> tensor<128xf32>
    %last = tile.reduce %t if %mask axis(1) init(%acc) : tensor<8x128xf16> -> tensor<8xf16> {
    ^bb0(%earlier: f16, %later: f16):
      tile.yield %later : f16
    }
    ```

    Kinds, combiners and `commutative` are those of `tile.group_reduce`. A
    combiner takes the lower coordinates first, and sees only elements that count.
    Its reads are in program order with the block's other accesses.

    With a kind, the result's element type may be wider. Integers are then
    sign-extended, but zero-extended for `umin` and `umax`, as are magnitudes and
    the i1s of `and`, `or` and `xor`.

    `init` has an earlier result for each value. It is combined once, first, and as
    it stands. Masked-off elements do not count. If none counts, the result is
    `init` or else the kind's identity. A combiner has no identity, so it takes a
    mask only with `init`.

    A rank-1 tile reduces to a rank-0 one, which every thread holds and
    `tensor.extract` reads.
  }];
  let arguments = (ins OptionalAttr<Tile_KindAttr>:$kind,
                       Variadic<AnyRankedTensor>:$values, Optional<Tile_Mask>:$mask,
                       Tile_RequiredAxis:$axis, Variadic<AnyRankedTensor>:$init,
                       OptionalAttr<Tile_NanPolicyAttr>:$nan, UnitAttr:$commutative);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region MaxSizedRegion<1>:$combiner);
  let assemblyFormat = [{
    `` custom<OptionalKind>($kind) $values
    oilist(`if` custom<Mask>($mask, type($mask)) | `axis` `(` $axis `)`
      | `init` `(` custom<UntypedOperands>($init, type($init)) `)`
      | `nan` `` custom<Keyword>($nan) | `commutative` $commutative)
    attr-dict `:` type($values) `->` type($results) ($combiner^)?
  }];
  let useCustomPropertiesEncoding = 1;
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Tile_ArgReduceOp : Tile_SharedOp<"arg_reduce",
    [DeclareOpInterfaceMethods<Tile_LayoutOpInterface, ["getPrimaryType"]>]> {
  let summary = "Finds the extreme along an axis, and where it is";
  let description = [{
    ```mlir
    %x, %at = tile.arg_reduce max %t axis(1) nan(propagate) : tensor<8x128xf16> -> tensor<8xf16>, tensor<8xi32>
    ```

    The kind is `min`, `max`, `umin`, `umax` or `absmax`. The first result is that
    of `tile.reduce`. The second is the lowest index that holds it: under
    `propagate` the first NaN, and 0 if no element counts.
  }];
  let arguments = (ins Tile_KindAttr:$kind, AnyRankedTensor:$value, Optional<Tile_Mask>:$mask,
                       Tile_RequiredAxis:$axis, OptionalAttr<Tile_NanPolicyAttr>:$nan);
  let results = (outs AnyRankedTensor:$result, AnyRankedTensor:$position);
  let assemblyFormat = [{
    $kind $value
    oilist(`if` custom<Mask>($mask, type($mask)) | `axis` `(` $axis `)` | `nan` `` custom<Keyword>($nan))
    attr-dict `:` type($value) `->` type($result) `,` type($position)
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Tile_ScanOp : Tile_SharedOp<"scan"> {
  let summary = "Scans a tile along an axis";
  let description = [{
    ```mlir
    %c = tile.scan add %t axis(1) exclusive reverse : tensor<8x128xf16>
    ```

    Kinds, combiners, `exclusive` and `reverse` are those of `tile.group_scan`. A
    scan with a combiner is inclusive.
  }];
  let arguments = (ins OptionalAttr<Tile_KindAttr>:$kind, Variadic<AnyRankedTensor>:$values,
                       Tile_RequiredAxis:$axis, UnitAttr:$exclusive, UnitAttr:$reverse,
                       OptionalAttr<Tile_NanPolicyAttr>:$nan);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region MaxSizedRegion<1>:$combiner);
  let assemblyFormat = [{
    `` custom<OptionalKind>($kind) $values
    oilist(`axis` `(` $axis `)` | `exclusive` $exclusive | `reverse` $reverse
      | `nan` `` custom<Keyword>($nan))
    attr-dict `:` custom<SameTypes>(type($values), type($results)) ($combiner^)?
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

#endif // TILE_IR_REDUCEOPS_TD
