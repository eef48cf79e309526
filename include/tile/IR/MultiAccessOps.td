//===- MultiAccessOps.td - A thread's share of an access ---*- tablegen -*-===//

#ifndef TILE_IR_MULTIACCESSOPS_TD
#define TILE_IR_MULTIACCESSOPS_TD

include "tile/IR/TileBase.td"

def Tile_MultiAccessOp : Tile_Op<"multi_access",
    [AttrSizedOperandSegments, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "One thread's loads, stores or relaxed atomics at many addresses";
  let description = [{
    ```mlir
    %a, %b = tile.multi_access load %m[%i, %j] window [8x128] start(%y, %x) runs [[0, 0], [4, 0]] along(1) : vector<8xf16>, memref<?x?xf16>
    tile.multi_access atomic_rmw(%u, %v) %m[%i, %j] window [?x64] start(%y, %x) runs [[0, 0], [0, 32]] picks(%row, %row : i32, i32) kind(add) : f16, memref<?x?xf16>
    ```

    `tile-distribute` turns each access of a tile into one of these, so that later
    passes see all of a thread's addresses at once. The op is cut into *runs*. A
    run is a scalar, or a vector of neighbours along dimension `along`. Each run
    acts as the op named first would: `load`, `store`, `atomic_load`,
    `atomic_store`, `atomic_rmw` or `atomic_cas`. The runs take effect in any order.

    In each dimension, a run's first index is the sum of these. A pointer has one
    dimension, whose origin is 0.

    | Part | Meaning |
    | --- | --- |
    | `%m[...]` | The origin of the tile |
    | `start` | The thread's unsigned offset from it |
    | `runs` | Each run's constant offset |
    | `picks` | For each run, a signed index for each dimension that is `?` in `window` |

    `window` is the extent of the whole tile, which lets one test serve all runs.
    It promises that start plus offset stays inside it for every element that `if`
    leaves on. Along `along`, the window, start and offsets are multiples of the
    run's length, which is a power of two. Atomics run along the last dimension.

    `abreast(n)` promises that all lanes of a whole warp execute a store together,
    with the same origin, and that in each group of n consecutive threads each one's
    runs lie just before the next one's. Lanes may then store each other's elements.

    `if` has one i1 for each run, and `mask` one vector of i1. The values and the
    results are listed run by run; `atomic_cas` has two of each for a run. The other
    clauses are those of `tile.load` and `tile.atomic_rmw`.
  }];
  let arguments = (ins Tile_AccessKindAttr:$access, Variadic<AnyType>:$values,
      Tile_Memory:$base, Variadic<Index>:$indices, DenseI64ArrayAttr:$window,
      Variadic<I32>:$starts, TypedArrayAttrBase<I64ArrayAttr, "lists of offsets">:$offsets,
      Variadic<AnySignlessIntegerOrIndex>:$picks, Variadic<I1>:$conditions,
      Variadic<FixedVectorOfNonZeroRankOf<[I1]>>:$masks, Optional<AnyType>:$pad,
      TypeAttr:$run_type, OptionalAttr<I64Attr>:$along,
      OptionalAttr<ConfinedAttr<I64Attr, [IntMinValue<2>]>>:$abreast, OptionalAttr<I64Attr>:$align,
      UnitAttr:$in_bounds, UnitAttr:$nontemporal, OptionalAttr<Tile_KindAttr>:$kind,
      OptionalAttr<Tile_ScopeAttr>:$scope, OptionalAttr<Tile_NanPolicyAttr>:$nan,
      OptionalAttr<Tile_DenormalAttr>:$denormal, UnitAttr:$coarse_grained,
      UnitAttr:$observed);
  let results = (outs Variadic<AnyType>:$results);
  let assemblyFormat = [{
    $access (`(` $values^ `)`)? custom<Address>($base, $indices, type($indices))
    `window` ` ` `[` custom<Window>($window) `]` `start` `(` $starts `)` `runs` $offsets
    oilist(`along` `(` $along `)` | `abreast` `(` $abreast `)`
      | `picks` `(` $picks `:` type($picks) `)`
      | `if` `(` $conditions `)` | `mask` `(` $masks `)` | `pad` `(` $pad `)`
      | `kind` `` custom<Keyword>($kind) | `scope` `` custom<Keyword>($scope)
      | `nan` `` custom<Keyword>($nan) | `denormal` `` custom<Keyword>($denormal)
      | `align` `(` $align `)` | `in_bounds` $in_bounds | `nontemporal` $nontemporal
      | `coarse_grained` $coarse_grained | `observed` $observed)
    attr-dict `:` custom<RunType>($run_type, ref($access), ref($offsets), ref($values),
                                  ref($masks), ref($pad), type($values), type($masks),
                                  type($pad), type($results))
    `,` type($base)
  }];
  let extraClassDeclaration = [{
    size_t getNumRuns() { return getOffsets().size(); }
    int64_t getOffset(size_t run, size_t dimension);
    /// The picks of one run, in the order of their dimensions.
    OperandRange getRunPicks(size_t run);
    /// The value operands of one run.
    OperandRange getRunValues(size_t run);
    static SmallVector<Type> inferResults(AccessKind access, Type runType, size_t runs);
  }];
  let hasVerifier = 1;
}

#endif // TILE_IR_MULTIACCESSOPS_TD
