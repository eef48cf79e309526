//===- TensorOps.td - Making tiles, and their layouts ------*- tablegen -*-===//

#ifndef TILE_IR_TENSOROPS_TD
#define TILE_IR_TENSOROPS_TD

include "tile/IR/TileBase.td"

def Tile_BroadcastOp : Tile_Op<"broadcast",
    [Pure, DeclareOpInterfaceMethods<Tile_LayoutOpInterface>]> {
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
    no element changes thread the op is free. Otherwise it takes shuffles within a
    warp, or a pass through workgroup memory, whichever costs less.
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
