//===- MemoryOps.td - Loads and stores of tiles ------------*- tablegen -*-===//

#ifndef TILE_IR_MEMORYOPS_TD
#define TILE_IR_MEMORYOPS_TD

include "tile/IR/TileBase.td"

def Tile_LoadOp : Tile_Op<"load", Tile_AccessTraits # [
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
  let arguments = (ins Arg<AnyMemRef, "", [MemRead]>:$base, Variadic<Tile_Index>:$indices,
                       Optional<Tile_Mask>:$mask, Optional<AnyType>:$pad,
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

def Tile_StoreOp : Tile_Op<"store", Tile_AccessTraits> {
  let summary = "Writes a tile to memory";
  let description = [{
    ```mlir
    tile.store %t, %m[%i, %j] if %mask : tensor<8x128xf16>, memref<?x?xf16>
    ```

    Elements are named as in `tile.load`, and each is written once. If a scatter
    names one address twice, either value may land.
  }];
  let arguments = (ins AnyRankedTensor:$value, Arg<AnyMemRef, "", [MemWrite]>:$base,
                       Variadic<Tile_Index>:$indices, Optional<Tile_Mask>:$mask,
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

#endif // TILE_IR_MEMORYOPS_TD
