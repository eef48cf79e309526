//===- GridOps.td - Reductions and scans across a grid -----*- tablegen -*-===//

#ifndef TILE_IR_GRIDOPS_TD
#define TILE_IR_GRIDOPS_TD

include "tile/IR/TileBase.td"

class Tile_GridOp<string mnemonic, dag extras, string extraClause,
                  list<Trait> traits = []> : Tile_SharedOp<mnemonic, traits> {
  let arguments = !con(
      (ins OptionalAttr<Tile_KindAttr>:$kind, Variadic<AnyRankedTensor>:$values,
           OptionalAttr<ConfinedAttr<I64Attr, [IntNonNegative, IntMaxValue<2>]>>:$along,
           OptionalAttr<Tile_NanPolicyAttr>:$nan),
      extras);
  let regions = (region MaxSizedRegion<1>:$combiner);
  let assemblyFormat = [{
    `` custom<OptionalKind>($kind) $values
    oilist(`along` `` custom<GridAxis>($along) | `nan` `` custom<Keyword>($nan)
  }] # extraClause # [{)
    attr-dict `:` custom<SameTypes>(type($values), type($combined)) ($combiner^)?
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Tile_GridReduceOp : Tile_GridOp<"grid_reduce",
    (ins UnitAttr:$commutative, OptionalAttr<Tile_OrderAttr>:$order),
    "| `commutative` $commutative | `order` `` custom<Keyword>($order)"> {
  let summary = "Combines a tile from each block of the grid, and gives one block the total";
  let description = [{
    ```mlir
    %total, %is_last = tile.grid_reduce max %t nan(propagate) : tensor<8x128xf16>
    %row, %is_last = tile.grid_reduce add %t along(x) order(relaxed) : tensor<8x128xf16>
    ```

    The blocks' tiles combine element by element, in the order of their ids with x
    fastest. Kinds, combiners and `commutative` are those of `tile.group_reduce`. The
    grouping is fixed, so the total has the same bits on every run.

    The last result is true in exactly one block. There the others hold the total, and
    elsewhere they are unspecified. No block waits for another to arrive.

    What follows the op in that block is ordered after what came before it in every block.
    That is `order(acq_rel)`. With `order(relaxed)` it orders none of your memory, which
    can save a fence.

    With `along`, each line of blocks along that axis is combined by itself, and has a
    last block of its own.

    Every block of the launch reaches the op once, or none does. Its kernel takes a
    workspace.
  }];
  let results = (outs Variadic<AnyRankedTensor>:$combined, I1:$is_last);
}

def Tile_GridScanOp : Tile_GridOp<"grid_scan", (ins Variadic<AnyRankedTensor>:$identity),
    "| `identity` `(` custom<UntypedOperands>($identity, type($identity)) `)`",
    [AttrSizedOperandSegments]> {
  let summary = "Gives each block the combined tiles of all earlier blocks";
  let description = [{
    ```mlir
    %before = tile.grid_scan add %t : tensor<8x128xf16>
    %previous = tile.grid_scan %t along(y) identity(%t) : tensor<8x128xf16> {
    ^bb0(%earlier: f16, %later: f16):
      tile.yield %later : f16
    }
    ```

    The order, the clauses and the rules are those of `tile.grid_reduce`. The first block
    gets the kind's identity. With a combiner it gets the tiles of `identity`, which are
    combined with nothing. The op orders none of your memory.

    A block waits for the earlier ones. So in a kernel with this op, blocks take their ids
    in the order in which they start, and the kernel cannot have clusters.
  }];
  let results = (outs Variadic<AnyRankedTensor>:$combined);
}

#endif // TILE_IR_GRIDOPS_TD
