//===- GroupOps.td - Reductions and scans across threads ---*- tablegen -*-===//

#ifndef TILE_IR_GROUPOPS_TD
#define TILE_IR_GROUPOPS_TD

include "tile/IR/TileBase.td"

class Tile_GroupOp<string mnemonic, dag extras, string extraClauses, string types>
    : Tile_SharedOp<mnemonic, [AttrSizedOperandSegments]> {
  let arguments = !con(
      (ins OptionalAttr<Tile_KindAttr>:$kind, Variadic<AnyType>:$values,
           Tile_RequiredLevel:$over, OptionalAttr<I64Attr>:$size,
           OptionalAttr<I64Attr>:$stride, OptionalAttr<Tile_NanPolicyAttr>:$nan,
           Optional<AnyMemRef>:$scratch),
      extras);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region MaxSizedRegion<1>:$combiner);
  let assemblyFormat = [{
    `` custom<OptionalKind>($kind) $values
    oilist(`over` `` custom<Keyword>($over) | `size` `(` $size `)` | `stride` `(` $stride `)`
  }] # extraClauses # [{
    | `nan` `` custom<Keyword>($nan)
    | `scratch` `(` custom<UntypedOperand>($scratch, type($scratch)) `)`)
    attr-dict `:`
  }] # types # " ($combiner^)?";
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

// Takes one value and a kind. The other clauses have setters.
class Tile_GroupBuilder<string extras = "">
    : OpBuilder<(ins "Kind":$kind, "Value":$value, "Level":$over,
                     CArg<"std::optional<NanPolicy>", "{}">:$nan), [{
      build($_builder, $_state, value.getType(), $_builder.getAttr<KindAttr>(kind), value,
            $_builder.getAttr<LevelAttr>(over), /*size=*/nullptr, /*stride=*/nullptr,
            nan ? $_builder.getAttr<NanPolicyAttr>(*nan) : nullptr,
            /*scratch=*/nullptr}] # extras # ");">;

def Tile_GroupReduceOp : Tile_GroupOp<"group_reduce",
    (ins UnitAttr:$commutative), "| `commutative` $commutative",
    "custom<SameTypes>(type($values), type($results))"> {
  let summary = "Reduces one value from each thread of a group";
  let description = [{
    ```mlir
    %r = tile.group_reduce max %v over(block) nan(propagate) : f16
    %r = tile.group_reduce add %v over(warp) size(4) stride(8) : vector<2xf32>
    %top, %at = tile.group_reduce %x, %i over(warp) : i32, index {
    ^bb0(%lx: i32, %li: index, %rx: i32, %ri: index):
      %left = arith.cmpi sge, %lx, %rx : i32
      %best = arith.select %left, %lx, %rx : i32
      %where = arith.select %left, %li, %ri : index
      tile.yield %best, %where : i32, index
    }
    ```

    The kinds are `add`, `mul`, `min`, `max`, `abssum` and `absmax`, and for
    integers also `umin`, `umax`, `and`, `or` and `xor`. An integer's magnitude is
    unsigned, so the least integer has the greatest. i1 takes the bitwise kinds and
    the minima and maxima. As in `arith`, true is -1 to `min` and `max`, and 1 to
    `umin` and `umax`.

    Float `min`, `max` and `absmax` require `nan`. The other float kinds propagate
    NaN unless `nan(ignore)` skips it. Sums and products of 8-bit and 16-bit floats
    accumulate in f32, and round once as `arith.truncf` does.

    In place of a kind, a combiner region reduces several values at once. It
    takes the lower ranks' values and then the higher ranks'. It must be
    associative, and need not commute. `commutative` promises that it does, and
    lets it take the values in any order. It may read memory and assert, but not
    write. A combiner that spells out a kind becomes that kind.

    Every thread of a group gets the same bits, and the same on every run. The
    elements of a vector reduce independently.

    `size(n) stride(s)` groups rank `r` (the lane, in a warp) with the ranks that
    share `r % s` and `r / (n * s)`. Without `size` only `r % s` counts. Only
    threads that exist take part. The whole warp reaches `over(warp)`, and the
    whole block `over(block)`.

    `over(cluster)` takes all threads of all the cluster's blocks, which follow each
    other in the order of their ranks. It has no `size`, `stride` or `scratch`, and
    adds at most one cluster barrier to the cost of `over(block)`.

    `over(block)` costs one barrier for each 8 KiB of partial results, and that
    orders no user memory. It uses the kernel's own scratch, or the contiguous
    workgroup buffer that `scratch(%buffer)` names. A second barrier is paid
    outside kernels, and where that buffer has other users or the op can run
    again. A reduction in a loop may instead add one barrier at the kernel's
    start.
  }];
  let builders = [Tile_GroupBuilder<", /*commutative=*/false">];
  let useCustomPropertiesEncoding = 1;
}

def Tile_GroupScanOp : Tile_GroupOp<"group_scan",
    (ins UnitAttr:$exclusive, UnitAttr:$reverse, UnitAttr:$total,
         Variadic<AnyType>:$identity),
    [{| `exclusive` $exclusive | `reverse` $reverse | `total` `` custom<Flag>($total)
      | `identity` `(` $identity `)`}],
    [{custom<ScanTypes>(ref($total), ref($identity), type($values),
                        type($identity), type($results))}]> {
  let summary = "Gives each thread the reduction of the ranks up to its own";
  let description = [{
    ```mlir
    %r = tile.group_scan add %v over(block) exclusive : i32
    %prefix, %sum = tile.group_scan add %v over(warp) total : f32
    ```

    Kinds, combiners and groups are those of `tile.group_reduce`. The scan
    includes the thread's own value unless it is `exclusive`; then the first rank
    gets the kind's identity or, with a combiner, the values of
    `identity(%a, ...)`. `reverse` runs from the last rank, so that a combiner
    takes the higher ranks first. `total` adds results that hold the whole
    group's reduction, at no further barrier.
  }];
  let builders = [Tile_GroupBuilder<
      ", /*exclusive=*/false, /*reverse=*/false, /*total=*/false, /*identity=*/{}">];
}

def Tile_YieldOp : Tile_Op<"yield", [Pure, ReturnLike, Terminator,
    ParentOneOf<["ClusterReduceOp", "ClusterScanOp", "GridReduceOp", "GridScanOp",
                 "GroupReduceOp", "GroupScanOp", "ReduceOp", "ScanOp", "PrivatizeOp"]>]> {
  let summary = "Ends a combiner or a `tile.privatize` region";
  let description = "A combiner yields one scalar for each value that it combines.";
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), "build($_builder, $_state, ::mlir::ValueRange());">];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // TILE_IR_GROUPOPS_TD
