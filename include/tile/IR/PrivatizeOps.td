//===- PrivatizeOps.td - Contended destinations ------------*- tablegen -*-===//

#ifndef TILE_IR_PRIVATIZEOPS_TD
#define TILE_IR_PRIVATIZEOPS_TD

include "tile/IR/TileBase.td"

def Tile_PrivatizeOp : Tile_SharedOp<"privatize",
    [SingleBlockImplicitTerminator<"YieldOp">, NoRegionArguments]> {
  let summary = "Lets the compiler merge a block's atomics to one memref";
  let description = [{
    ```mlir
    tile.privatize %m budget(16384) : memref<?xf32> {
      tile.atomic_rmw add %v, %m[%k] order(relaxed) : f32, memref<?xf32>
    }
    ```

    The whole block enters the region, and its entry and exit are barriers.
    Regions on different memrefs nest.

    Inside, the memref is accessed only by relaxed `tile.atomic_rmw` ops, at
    either level. Only an integer `add` or `sub` may use its result. They share one scope, one NaN policy and one
    kind other than `xchg`, `inc` and `dec`. Any other access is refused if it is
    through the memref or a view that is known to overlap it. If a view of the
    same buffer may overlap it, the updates are performed unmerged. The region
    promises that no other argument that it accesses overlaps the memref, and the
    CPU device checks that.

    The updates may be merged in any grouping (f16 and bf16 sums in f32), and all
    have been performed when the region ends. Elements that nothing updated are
    not written. `budget` caps the bytes of workgroup memory taken.
  }];
  let arguments = (ins AnyMemRef:$memref, OptionalAttr<I64Attr>:$budget);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $memref (`budget` `(` $budget^ `)`)? attr-dict `:` type($memref) $region
  }];
  let extraClassDeclaration = [{
    /// The read-modify-writes in the region whose base satisfies `isAlias`.
    SmallVector<Operation *> getUpdates(function_ref<bool(Value)> isAlias);
    /// Why `op` may not access the memref, in a region whose first update is
    /// `first`. Empty if it may.
    static StringRef findObjection(Operation *op, Operation *first);
    /// Reports the first objection to an op with an operand that `isAlias`.
    LogicalResult verifyAccesses(function_ref<bool(Value)> isAlias);
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

#endif // TILE_IR_PRIVATIZEOPS_TD
