//===- TensorOps.td - Ops on a block's tiles ---------------*- tablegen -*-===//

#ifndef TILE_IR_TENSOROPS_TD
#define TILE_IR_TENSOROPS_TD

include "tile/IR/TileBase.td"

def Tile_LoadOp : Tile_Op<"load", [AttrSizedOperandSegments, Tile_AccessOpInterface,
    OptionalTypesMatchWith<"pad has the element type", "value", "pad",
                           "::mlir::getElementTypeOrSelf($_self)">]> {
  let summary = "Reads a tile from memory";
  let description = [{
    ```mlir
    %t = tile.load %m[%i, %j] pad(%neg_inf) : tensor<8x128xf16>, memref<?x?xf16>
    %t = tile.load %m[%rows : tensor<8xi32>, %j] : tensor<8x128xf16>, memref<?x?xf16>
    ```

    The tile's axes line up with the memref's trailing dimensions, and a scalar
    index is the origin. An index may instead be a tile of signed integers: of
    rank 1 with that axis's extent, to pick rows, or of the whole shape, to
    gather. A gather may have more axes than the memref.

    An element that is masked off or outside the memref touches no memory and
    yields `pad`, or 0. `in_bounds` promises that no unmasked element is outside,
    and `align` promises the address of each row's start. `nontemporal` says that
    the data is read once, so it need not take room in the nearest cache.

    A tile op takes effect in program order with all of its block's accesses,
    thread-level ones too. The compiler places the barriers.
  }];
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$base, Variadic<AnyType>:$indices,
                       Optional<AnyType>:$mask, Optional<AnyType>:$pad,
                       OptionalAttr<I64Attr>:$align, UnitAttr:$in_bounds,
                       UnitAttr:$nontemporal);
  let results = (outs AnyRankedTensor:$value);
  let assemblyFormat = [{
    custom<Address>($base, $indices, type($indices))
    oilist(`if` custom<Mask>($mask, type($mask)) | `pad` `(` $pad `)`
      | `align` `(` $align `)` | `in_bounds` $in_bounds | `nontemporal` $nontemporal)
    attr-dict `:` type($value) `,` type($base)
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Tile_StoreOp : Tile_Op<"store", [AttrSizedOperandSegments, Tile_AccessOpInterface]> {
  let summary = "Writes a tile to memory";
  let description = [{
    ```mlir
    tile.store %t, %m[%i, %j] if %mask : tensor<8x128xf16>, memref<?x?xf16>
    ```

    Elements are named as in `tile.load`, and each is written once. If a scatter
    names one address twice, either value may land.
  }];
  let arguments = (ins AnyRankedTensor:$value, Arg<AnyMemRef, "", [MemWrite]>:$base,
                       Variadic<AnyType>:$indices, Optional<AnyType>:$mask,
                       OptionalAttr<I64Attr>:$align, UnitAttr:$in_bounds);
  let assemblyFormat = [{
    $value `,` custom<Address>($base, $indices, type($indices))
    oilist(`if` custom<Mask>($mask, type($mask))
      | `align` `(` $align `)` | `in_bounds` $in_bounds)
    attr-dict `:` type($value) `,` type($base)
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Tile_ReduceOp : Tile_SharedOp<"reduce", [AttrSizedOperandSegments]> {
  let summary = "Reduces a tile along an axis";
  let description = [{
    ```mlir
    %r = tile.reduce max %t axis(1) init(%acc) nan(propagate) : tensor<8x128xf16> -> tensor<8xf16>
    %s = tile.reduce add %t if %mask axis(0) : tensor<8x128xf16> -> tensor<128xf32>
    ```

    Kinds and combiners are those of `tile.group_reduce`; a combiner sees the
    lower coordinates first. With a kind, the result's element type may be wider,
    and integers are then sign-extended, or zero-extended for `umin` and `umax`.
    Masked-off elements do not count, and if none counts the result is the kind's
    identity. `init` is an earlier result, combined once and as it stands. A
    combiner takes neither a mask nor `init`.

    A rank-1 tile reduces to a rank-0 one, which every thread holds and
    `tensor.extract` reads.
  }];
  let arguments = (ins OptionalAttr<Tile_KindAttr>:$kind,
                       Variadic<AnyRankedTensor>:$values, Optional<AnyType>:$mask,
                       Tile_RequiredAxis:$axis, Optional<AnyRankedTensor>:$init,
                       OptionalAttr<Tile_NanPolicyAttr>:$nan);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region MaxSizedRegion<1>:$combiner);
  let assemblyFormat = [{
    `` custom<OptionalKind>($kind) $values
    oilist(`if` custom<Mask>($mask, type($mask)) | `axis` `(` $axis `)`
      | `init` `(` custom<UntypedOperand>($init, type($init)) `)` | `nan` `` custom<Keyword>($nan))
    attr-dict `:` type($values) `->` type($results) ($combiner^)?
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Tile_ArgReduceOp : Tile_SharedOp<"arg_reduce"> {
  let summary = "Finds the extreme along an axis, and where it is";
  let description = [{
    ```mlir
    %x, %at = tile.arg_reduce max %t axis(1) nan(propagate) : tensor<8x128xf16> -> tensor<8xf16>, tensor<8xi32>
    ```

    The kind is `min`, `max`, `umin`, `umax` or `absmax`. The first result is that
    of `tile.reduce`. The second is the lowest index that holds it: under
    `propagate` the first NaN, and 0 if no element counts.
  }];
  let arguments = (ins Tile_KindAttr:$kind, AnyRankedTensor:$value, Optional<AnyType>:$mask,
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

def Tile_BroadcastOp : Tile_Op<"broadcast", [Pure]> {
  let summary = "Repeats a tile along a new axis";
  let description = [{
    ```mlir
    %b = tile.broadcast %r axis(1) : tensor<8xf16> -> tensor<8x128xf16>
    ```
  }];
  let arguments = (ins AnyRankedTensor:$value, I64Attr:$axis);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$value `axis` `(` $axis `)` attr-dict `:` type($value) `->` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_IotaOp : Tile_Op<"iota", [Pure]> {
  let summary = "A tile of each element's coordinate along an axis";
  let description = [{
    ```mlir
    %n = tile.iota axis(0) : tensor<8xi32>
    ```

    Coordinates wrap in a type too narrow for them.
  }];
  let arguments = (ins I64Attr:$axis);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "`axis` `(` $axis `)` attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Tile_ConvertLayoutOp : Tile_SharedOp<"convert_layout"> {
  let summary = "Changes, adds or drops a tile's layout";
  let description = [{
    ```mlir
    %y = tile.convert_layout %x : tensor<16x8xf32> -> tensor<16x8xf32, #tile.layout<mma_sync 16x8 warps 1x1>>
    ```

    A side with no layout gets one inferred, by preference the other side's. If
    the two differ only in the numbering of registers the op is free, and
    otherwise the elements pass through workgroup memory.
  }];
  let arguments = (ins AnyRankedTensor:$value);
  let results = (outs AnyRankedTensor:$result);
  let assemblyFormat = "$value attr-dict `:` type($value) `->` type($result)";
  let hasVerifier = 1;
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

def Tile_FromFragmentOp : Tile_Op<"from_fragment", [Pure]> {
  let summary = "Views each thread's registers as a tile";
  let description = [{
    ```mlir
    %t = tile.from_fragment %v : vector<2x2xf32> -> tensor<16x8xf32, #tile.layout<mma_sync 16x8 warps 1x1>>
    ```

    The vector's elements, in row-major order, are the layout's registers. Threads
    that hold copies of an element must pass the same bits. It costs nothing.
  }];
  let arguments = (ins AnyFixedVectorOfNonZeroRank:$fragment);
  let results = (outs AnyRankedTensor:$tile);
  let assemblyFormat = "$fragment attr-dict `:` type($fragment) `->` type($tile)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_ToFragmentOp : Tile_Op<"to_fragment", [Pure]> {
  let summary = "Gives each thread its registers of a tile";
  let description = [{
    ```mlir
    %v = tile.to_fragment %t : tensor<16x8xf32, #tile.layout<mma_sync 16x8 warps 1x1>> -> vector<4xf32>
    ```

    The inverse of `tile.from_fragment`. Registers that only pad the layout hold
    unspecified values.
  }];
  let arguments = (ins AnyRankedTensor:$tile);
  let results = (outs AnyFixedVectorOfNonZeroRank:$fragment);
  let assemblyFormat = "$tile attr-dict `:` type($tile) `->` type($fragment)";
  let hasVerifier = 1;
  let hasFolder = 1;
}

#endif // TILE_IR_TENSOROPS_TD
