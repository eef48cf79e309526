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

    Inside, the memref is accessed only by relaxed `tile.atomic_rmw` ops with
    unused results, at either level. They share one scope, one NaN policy and one
    kind other than `xchg`, `inc` and `dec`. Any other access is refused if it is
    through the memref, a view of it, or what it is a view of. Access through any
    other alias, such as a subview that overlaps it, is undefined.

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
    /// The atomics in the region that update the memref or a view of it.
    SmallVector<AtomicRMWOp> getUpdates();
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

#endif // TILE_IR_PRIVATIZEOPS_TD
