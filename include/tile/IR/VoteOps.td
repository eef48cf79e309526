//===- VoteOps.td - Votes, shuffles and their barriers -----*- tablegen -*-===//

#ifndef TILE_IR_VOTEOPS_TD
#define TILE_IR_VOTEOPS_TD

include "tile/IR/TileBase.td"

def Tile_VoteOp : Tile_SharedOp<"vote"> {
  let summary = "Asks whether a predicate holds in any or all lanes";
  let description = [{
    ```mlir
    %b = tile.vote any %p
    %b = tile.vote all %p mask(%lanes)
    ```

    `uniform` is true if all lanes agree.

    Here and on the other warp ops, bit i of the i64 `mask` names lane i. The
    lanes of one mask, which include the caller, reach the op together and see
    only each other. Disjoint masks may run at once. Without a mask every lane
    that exists takes part.
  }];
  let arguments = (ins Tile_VoteKindAttr:$kind, I1:$predicate, Optional<I64>:$lanes);
  let results = (outs I1:$result);
  let assemblyFormat = "$kind $predicate (`mask` `(` $lanes^ `)`)? attr-dict";
  let hasFolder = 1;
}

def Tile_BallotOp : Tile_SharedOp<"ballot"> {
  let summary = "Gathers a predicate from every lane";
  let description = [{
    ```mlir
    %bits = tile.ballot %p
    ```

    The result is an i64 on every chip. Bit i is lane i's predicate, and 0 if that
    lane is absent or not in the mask.
  }];
  let arguments = (ins I1:$predicate, Optional<I64>:$lanes);
  let results = (outs I64:$result);
  let assemblyFormat = "$predicate (`mask` `(` $lanes^ `)`)? attr-dict";
  let hasFolder = 1;
}

def Tile_ActiveMaskOp : Tile_SharedOp<"active_mask"> {
  let summary = "The lanes that run together with the caller";
  let description = [{
    In uniform control flow this is every lane that exists. In divergent code
    only the caller's own bit is promised.
  }];
  let results = (outs I64:$result);
  let assemblyFormat = "attr-dict";
}

def Tile_MatchOp : Tile_SharedOp<"match"> {
  let summary = "Finds the lanes that hold the same bits";
  let description = [{
    ```mlir
    %bits = tile.match any %v : i32
    ```

    `any` gives the lanes whose value has the caller's bits. `all` gives the
    lanes that take part if they all agree, and otherwise 0. A vector is compared
    as a whole.
  }];
  let arguments = (ins Tile_VoteKindAttr:$kind, AnyType:$value, Optional<I64>:$lanes);
  let results = (outs I64:$result);
  let assemblyFormat = "$kind $value (`mask` `(` $lanes^ `)`)? attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Tile_ElectOp : Tile_SharedOp<"elect"> {
  let summary = "True in the lowest lane that takes part";
  let description = [{
    ```mlir
    %one = tile.elect mask(%lanes)
    ```
  }];
  let arguments = (ins Optional<I64>:$lanes);
  let results = (outs I1:$result);
  let assemblyFormat = "(`mask` `(` $lanes^ `)`)? attr-dict";
}

def Tile_ShuffleOp : Tile_SharedOp<"shuffle", [AllTypesMatch<["value", "result"]>]> {
  let summary = "Reads another lane's value";
  let description = [{
    ```mlir
    %w = tile.shuffle xor %v, %offset width(16) : f16
    ```

    `width`, a power of two, cuts the warp into segments. With `p` the caller's
    place in its segment, `xor` reads place `p ^ offset`, `up` reads
    `p - offset`, `down` reads `p + offset` and `idx` reads `offset`. If that
    place is outside the segment, absent or not in the mask, the result is the
    caller's own value.
  }];
  let arguments = (ins Tile_ShuffleKindAttr:$kind, AnyType:$value, I32:$offset,
                       OptionalAttr<I64Attr>:$width, Optional<I64>:$lanes);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $kind $value `,` $offset oilist(`width` `(` $width `)` | `mask` `(` $lanes `)`)
    attr-dict `:` type($value)
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Tile_SyncCountOp : Tile_SharedOp<"sync_count"> {
  let summary = "A block barrier that counts the threads with a predicate";
  let description = [{
    ```mlir
    %n = tile.sync_count %p
    ```

    Orders memory as `gpu.barrier` does.
  }];
  let arguments = (ins I1:$predicate);
  let results = (outs I32:$result);
  let assemblyFormat = "$predicate attr-dict";
}

def Tile_SyncVoteOp : Tile_SharedOp<"sync_vote"> {
  let summary = "A block barrier that asks whether any or all threads have a predicate";
  let description = [{
    ```mlir
    %b = tile.sync_vote all %p
    ```

    Orders memory as `gpu.barrier` does.
  }];
  let arguments = (ins Tile_VoteKindAttr:$kind, I1:$predicate);
  let results = (outs I1:$result);
  let assemblyFormat = "$kind $predicate attr-dict";
  let hasVerifier = 1;
}

def Tile_SyncWarpOp : Tile_SharedOp<"sync_warp"> {
  let summary = "A barrier for the lanes of a warp";
  let description = "Orders memory among those lanes as `gpu.barrier` does in a block.";
  let arguments = (ins Optional<I64>:$lanes);
  let assemblyFormat = "(`mask` `(` $lanes^ `)`)? attr-dict";
}

#endif // TILE_IR_VOTEOPS_TD
