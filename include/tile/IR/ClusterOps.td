//===- ClusterOps.td - Work across a cluster's blocks ------*- tablegen -*-===//

#ifndef TILE_IR_CLUSTEROPS_TD
#define TILE_IR_CLUSTEROPS_TD

include "tile/IR/TileBase.td"

class Tile_ClusterOp<string mnemonic, dag extras, string extraClauses, string types,
                     list<Trait> traits = []> : Tile_SharedOp<mnemonic, traits> {
  let arguments = !con(
      (ins OptionalAttr<Tile_KindAttr>:$kind, Variadic<AnyRankedTensor>:$values,
           OptionalAttr<Tile_NanPolicyAttr>:$nan),
      extras);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let regions = (region MaxSizedRegion<1>:$combiner);
  let assemblyFormat = "`` custom<OptionalKind>($kind) $values oilist(" # extraClauses #
      "| `nan` `` custom<Keyword>($nan)) attr-dict `:`" # types # " ($combiner^)?";
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Tile_ClusterReduceOp : Tile_ClusterOp<"cluster_reduce",
    (ins UnitAttr:$commutative), "`commutative` $commutative",
    "custom<SameTypes>(type($values), type($results))"> {
  let summary = "Combines the tiles of a cluster's blocks, element by element";
  let description = [{
    ```mlir
    %peak = tile.cluster_reduce max %t nan(propagate) : tensor<8x128xf16>
    ```

    Kinds, combiners and `commutative` are those of `tile.group_reduce`. A combiner
    takes the blocks of lower rank first, with x fastest, and all of its tiles
    travel in one exchange. Every block gets the same bits, and the same on every run.

    Every block of the cluster reaches the op, and equally often. It costs at most one
    cluster barrier for each 8 KiB of a block's tiles, and that orders no user memory.
  }];
}

def Tile_ClusterScanOp : Tile_ClusterOp<"cluster_scan",
    (ins UnitAttr:$exclusive, UnitAttr:$reverse, UnitAttr:$total,
         Variadic<AnyRankedTensor>:$identity),
    [{`exclusive` $exclusive | `reverse` $reverse | `total` `` custom<Flag>($total)
      | `identity` `(` $identity `)`}],
    [{custom<ScanTypes>(ref($total), ref($identity), type($values),
                        type($identity), type($results))}], [AttrSizedOperandSegments]> {
  let summary = "Gives each block the tiles of the blocks up to its own, combined";
  let description = [{
    ```mlir
    %before, %all = tile.cluster_scan add %t exclusive total : tensor<8x128xf16>
    ```

    It works element by element, as `tile.cluster_reduce` does. `exclusive`, `reverse`,
    `total` and `identity` are those of `tile.group_scan`.
  }];
}

def Tile_PeerOp : Tile_Op<"peer", [Pure]> {
  let summary = "A workgroup buffer of another block of the cluster";
  let description = [{
    ```mlir
    %bins = tile.hw.alloc align(16) : memref<256xi32, 3>
    %theirs = tile.peer %bins[%i] : memref<256xi32, 3> -> memref<256xi32>
    ```

    The operand in brackets is the block's rank in the cluster, with x fastest. It may
    be the caller's own, and must be below the cluster's size. The result has the
    buffer's type in the generic address space, so every load, store and atomic takes it.
    An atomic needs `scope(cluster)` or wider.

    The compiler keeps each block from reaching a peer that has not started, and from
    exiting while a peer may still reach it. All other order is up to
    `tile.sync_cluster` and atomics.
  }];
  let arguments = (ins Tile_Memory:$buffer, Index:$rank);
  let results = (outs Tile_Memory:$result);
  let assemblyFormat = "$buffer `[` $rank `]` attr-dict `:` type($buffer) `->` type($result)";
  let hasVerifier = 1;
}

def Tile_SyncClusterOp : Tile_SharedOp<"sync_cluster"> {
  let summary = "A barrier for all threads of the cluster";
  let description = "It orders all memory between them, as `gpu.barrier` does in a block.";
  let assemblyFormat = "attr-dict";
}

#endif // TILE_IR_CLUSTEROPS_TD
