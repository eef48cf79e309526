//===- AtomicOps.td - Atomics and fences -------------------*- tablegen -*-===//

#ifndef TILE_IR_ATOMICOPS_TD
#define TILE_IR_ATOMICOPS_TD

include "tile/IR/TileBase.td"

class Tile_AtomicOp<string mnemonic, dag values, string valueSyntax,
                    list<Trait> traits = [], dag extras = (ins),
                    string extraClauses = "", string lastClauses = "">
    : Tile_SharedOp<mnemonic,
                    traits # Tile_AccessTraits # [Tile_AtomicOpInterface]> {
  let arguments = !con(values,
      (ins Tile_Memory:$base, Variadic<Tile_Index>:$indices, Optional<Tile_Mask>:$mask,
           Tile_RequiredOrder:$order, Tile_DeviceScope:$scope,
           OptionalAttr<I64Attr>:$align, UnitAttr:$in_bounds,
           UnitAttr:$coarse_grained),
      extras);
  let assemblyFormat = valueSyntax # [{
    custom<Address>($base, $indices, type($indices))
    oilist(`if` custom<Mask>($mask, type($mask))
      | `order` `` custom<Keyword>($order) | `scope` `` custom<Keyword>($scope)
  }] # extraClauses # [{
      | `align` `(` $align `)` | `in_bounds` $in_bounds
      | `coarse_grained` $coarse_grained
  }] # lastClauses # ") attr-dict `:` type($value) `,` type($base)";
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

// Takes what every atomic needs. The other clauses have setters.
class Tile_AtomicBuilder<dag values, string names, string extras = "">
    : OpBuilder<!con(values,
          (ins "Value":$base, "ValueRange":$indices, "Order":$order,
               CArg<"Scope", "Scope::Device">:$scope, CArg<"Value", "{}">:$mask)),
      "build($_builder, $_state, " # names # [{, base, indices, mask,
             $_builder.getAttr<OrderAttr>(order), scope, /*align=*/nullptr,
             /*in_bounds=*/false, /*coarse_grained=*/false}] # extras # ");">;

def Tile_AtomicRMWOp : Tile_AtomicOp<"atomic_rmw",
    (ins Tile_KindAttr:$kind, AnyType:$value), "$kind $value `,` ",
    [AllTypesMatch<["value", "result"]>],
    (ins OptionalAttr<Tile_NanPolicyAttr>:$nan,
         OptionalAttr<Tile_DenormalAttr>:$denormal, UnitAttr:$observed),
    "| `nan` `` custom<Keyword>($nan) | `denormal` `` custom<Keyword>($denormal)",
    "| `observed` $observed"> {
  let summary = "Combines a value into memory atomically, and returns the old one";
  let description = [{
    ```mlir
    %old = tile.atomic_rmw add %v, %m[%i, %j] order(acq_rel) scope(block) : f16, memref<?x?xf16>
    %old = tile.atomic_rmw max %v, %m[%i] if %mask order(relaxed) nan(propagate) : vector<8xf16>, memref<?xf16>
    %old = tile.atomic_rmw add %v, %ptr order(release) scope(system) : i32, !llvm.ptr<1>
    tile.atomic_rmw add %t, %m[%rows : tensor<8xi32>, %j] order(relaxed) : tensor<8x128xf16>, memref<?x?xf16>
    ```

    | Part | Meaning |
    | --- | --- |
    | kind | `add`, `sub`, `mul`, `min`, `max` or `xchg`. Integers also take `umin`, `umax`, `and`, `or`, `xor`, `inc` and `dec`. i1 takes only `and`, `or`, `xor` and `xchg`, and fills a byte. `min` and `max` are signed. `inc` stores `old >= v ? 0 : old + 1`, and `dec` stores `old == 0 or old > v ? v : old - 1`, unsigned |
    | destination | A memref of any layout with indices, or an `!llvm.ptr`, in global, workgroup or generic memory |
    | `order` | Required: `relaxed`, `acquire`, `release`, `acq_rel` or `seq_cst` |
    | `scope` | `block`, `cluster`, `device` (if left out) or `system` |
    | `nan` | Required on float `min` and `max`: `propagate` or `ignore`. Both rank -0 below +0 |
    | `if` | One i1, or i1 in the value's shape. A masked-off element touches no memory and yields 0 |
    | `in_bounds` | Promises that every unmasked element is inside the memref. Without it, one outside counts as masked off |
    | `align` | Promises the alignment of the first address, or of each row of a tile. Without it, alignment is proved or tested |
    | `denormal(flush)` | Allows an `add` or `sub` to flush subnormals. Without it the result is IEEE, save for the sign of a zero sum |
    | `coarse_grained` | Promises ordinary device memory, which unlocks AMD instructions. Refused with `scope(system)` |
    | `observed` | Treats the result as used, so that a later fence can acquire through the op |

    A vector names consecutive elements along the last dimension. Each is atomic
    by itself, and they are ordered as one op. A tile names elements as
    `tile.load` does, and each counts once however the layout repeats it. A tile
    atomic that releases or acquires does so for the whole block.

    A relaxed op whose result is unused may be left out when it would change
    nothing. Every other one writes. An element narrower than 4 bytes may
    rewrite the rest of its aligned word, unchanged. Beside a 16-bit float add, a
    NaN of the same memref may be another NaN for a moment, if nothing else in the
    kernel can see that.
  }];
  let results = (outs AnyType:$result);
  let builders = [Tile_AtomicBuilder<(ins "Kind":$kind, "Value":$value), "kind, value",
                                     ", /*nan=*/nullptr, /*denormal=*/nullptr">];
  let extraClassDeclaration = [{
    /// Whether only the op's effect on the value in memory can be seen.
    bool isUpdateOnly();
  }];
}

def Tile_AtomicCASOp : Tile_AtomicOp<"atomic_cas",
    (ins AnyType:$expected, AnyType:$value), "$expected `,` $value `,` ",
    [AllTypesMatch<["value", "expected", "result"]>,
     TypesMatchWith<"success is i1 in the value's shape", "value", "success",
                    "::mlir::tile::getI1SameShape($_self)">]> {
  let summary = "Replaces a value in memory if it has the expected bits";
  let description = [{
    ```mlir
    %old, %ok = tile.atomic_cas %expected, %new, %m[%i] order(acq_rel) : i32, memref<?xi32>
    ```

    Compares bits, so a NaN can match and -0 differs from +0, and never fails
    spuriously. A failure has the strongest order that C++ allows with `order`.
    Each element of a vector or tile succeeds or fails by itself; a masked-off
    one yields 0 and false. The clauses are those of `tile.atomic_rmw`.
  }];
  let results = (outs AnyType:$result, AnyType:$success);
  let builders = [Tile_AtomicBuilder<(ins "Value":$expected, "Value":$value), "expected, value">];
}

def Tile_AtomicLoadOp : Tile_AtomicOp<"atomic_load", (ins), ""> {
  let summary = "Reads memory atomically";
  let description = [{
    ```mlir
    %x = tile.atomic_load %m[%i] order(acquire) : i32, memref<?xi32>
    ```

    The order is `relaxed`, `acquire` or `seq_cst`. A masked-off element yields
    0. The clauses are those of `tile.atomic_rmw`.
  }];
  let results = (outs AnyType:$value);
  let builders = [Tile_AtomicBuilder<(ins "Type":$type), "type">];
}

def Tile_AtomicStoreOp
    : Tile_AtomicOp<"atomic_store", (ins AnyType:$value), "$value `,` "> {
  let summary = "Writes memory atomically";
  let description = [{
    ```mlir
    tile.atomic_store %v, %m[%i] order(release) : i32, memref<?xi32>
    ```

    The order is `relaxed`, `release` or `seq_cst`. The clauses are those of
    `tile.atomic_rmw`.
  }];
  let builders = [Tile_AtomicBuilder<(ins "Value":$value), "value">];
}

def Tile_FenceOp : Tile_SharedOp<"fence"> {
  let summary = "Orders this thread's memory accesses";
  let description = [{
    ```mlir
    tile.fence order(seq_cst) scope(system)
    ```

    C++'s `atomic_thread_fence`, for the threads of `scope`. A `relaxed` fence
    would order nothing, and is refused.
  }];
  let arguments = (ins Tile_RequiredOrder:$order, Tile_DeviceScope:$scope);
  let assemblyFormat = "oilist(`order` `` custom<Keyword>($order) | `scope` `` custom<Keyword>($scope)) attr-dict";
  let builders = [OpBuilder<(ins "Order":$order, "Scope":$scope), [{
    build($_builder, $_state, OrderAttr::get($_builder.getContext(), order), scope);
  }]>];
  let hasVerifier = 1;
}

#endif // TILE_IR_ATOMICOPS_TD
