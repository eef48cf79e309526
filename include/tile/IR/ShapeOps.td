//===- ShapeOps.td - Rearranging a tile's elements ---------*- tablegen -*-===//

#ifndef TILE_IR_SHAPEOPS_TD
#define TILE_IR_SHAPEOPS_TD

include "tile/IR/TileBase.td"

// Takes any layouts, and moves elements between threads where they require it.
class Tile_ShapeOp<string mnemonic, list<Trait> traits = []>
    : Tile_SharedOp<mnemonic, traits # [DeclareOpInterfaceMethods<Tile_LayoutOpInterface, ["isPrimary"]>]> {
  let results = (outs AnyRankedTensor:$result);
  let extraClassDeclaration = [{
    bool acceptsAnyLayouts() { return true; }
  }];
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Tile_ReshapeOp : Tile_ShapeOp<"reshape"> {
  let summary = "Gives a tile another shape, in row-major order";
  let description = [{
    ```mlir
    %g = tile.reshape %t : tensor<8x128xf16> -> tensor<8x4x32xf16>
    ```

    `tensor.expand_shape` and `tensor.collapse_shape` become this op. Like the other
    shape ops, it costs no instruction if the layouts leave each element in its
    thread, which layout inference aims for. Otherwise the elements move as in
    `tile.convert_layout`.
  }];
  let arguments = (ins AnyRankedTensor:$value);
  let assemblyFormat = "$value attr-dict `:` type($value) `->` type($result)";
  let hasFolder = 1;
}

def Tile_TransposeOp : Tile_ShapeOp<"transpose"> {
  let summary = "Permutes a tile's axes";
  let description = [{
    ```mlir
    %u = tile.transpose %t [1, 0] : tensor<8x128xf16> -> tensor<128x8xf16>
    ```

    Axis i of the result is axis `permutation[i]` of the operand, as in
    `linalg.transpose`, which becomes this op.
  }];
  let arguments = (ins AnyRankedTensor:$value, DenseI64ArrayAttr:$permutation);
  let assemblyFormat = "$value $permutation attr-dict `:` type($value) `->` type($result)";
}

def Tile_SliceOp : Tile_ShapeOp<"slice"> {
  let summary = "Takes a regular part of a tile";
  let description = [{
    ```mlir
    %odd = tile.slice %t[%c0, %c1] steps [1, 2] : tensor<8x128xf16> -> tensor<8x64xf16>
    ```

    Element i of an axis is the operand's element `offset + step * i`. A step may
    be negative, and an offset may be any value that is the same in all threads.
    `tensor.extract_slice` and `tensor.extract` become this op.

    The part must lie inside the tile. If that fails at run time, the CPU device
    reports it, and a GPU moves the part back inside.
  }];
  let arguments = (ins AnyRankedTensor:$value, Variadic<Index>:$offsets,
                       DenseI64ArrayAttr:$steps);
  let assemblyFormat = [{
    $value `[` $offsets `]` `steps` $steps attr-dict `:` type($value) `->` type($result)
  }];
}

def Tile_InsertOp : Tile_ShapeOp<"insert", [AllTypesMatch<["dest", "result"]>]> {
  let summary = "Replaces a regular part of a tile";
  let description = [{
    ```mlir
    %u = tile.insert %odd into %t[%c0, %c1] steps [1, 2] : tensor<8x64xf16> into tensor<8x128xf16>
    ```

    Names its part as `tile.slice` does, but no step is 0. `tensor.insert_slice`,
    `tensor.insert` and `tensor.concat` become this op.
  }];
  let arguments = (ins AnyRankedTensor:$value, AnyRankedTensor:$dest,
                       Variadic<Index>:$offsets, DenseI64ArrayAttr:$steps);
  let assemblyFormat = [{
    $value `into` $dest `[` $offsets `]` `steps` $steps attr-dict `:` type($value) `into` type($dest)
  }];
}

def Tile_GatherOp : Tile_ShapeOp<"gather"> {
  let summary = "Picks elements along an axis, by a tile of indices";
  let description = [{
    ```mlir
    %g = tile.gather %t[%at] axis(1) : tensor<8x128xf16>, tensor<8x4xi32>
    ```

    NumPy's `take_along_axis`. The indices are signed, and have the value's shape
    on every other axis. The result has their shape and layout. An index out of
    range gives 0.
  }];
  let arguments = (ins AnyRankedTensor:$value, Tile_IntegerTile:$indices, I64Attr:$axis);
  let assemblyFormat = [{
    $value `[` $indices `]` `axis` `(` $axis `)` attr-dict `:` type($value) `,` type($indices)
    `` custom<GatheredType>(ref(type($value)), ref(type($indices)), type($result))
  }];
}

#endif // TILE_IR_SHAPEOPS_TD
