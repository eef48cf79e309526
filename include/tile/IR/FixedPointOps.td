//===- FixedPointOps.td - Sums that no order changes -------*- tablegen -*-===//

#ifndef TILE_IR_FIXEDPOINTOPS_TD
#define TILE_IR_FIXEDPOINTOPS_TD

include "tile/IR/TileBase.td"

class Tile_ElementsOf<list<Type> types, string name>
    : TypeOrValueSemanticsContainer<AnyTypeOf<types>, name>;
defvar Tile_Summand = Tile_ElementsOf<[F16, BF16, F32], "f16, bf16 or f32 elements">;
defvar Tile_Bound = Tile_ElementsOf<[F32], "f32 elements">;
defvar Tile_Fixed = Tile_ElementsOf<[I64], "i64 elements">;
defvar Tile_Flags = Tile_ElementsOf<[I32], "i32 elements">;
defvar Tile_Terms = ConfinedAttr<I64Attr, [IntMinValue<1>, IntMaxValue<0x10000000000>]>;

class Tile_SameShapeAs<string float, string name, string element>
    : TypesMatchWith<name # " has the shape of the floats", float, name,
        "::llvm::isa<::mlir::ShapedType>($_self) ? ::mlir::Type(::llvm::cast<::mlir::ShapedType>($_self).clone(" #
        element # ")) : " # element>;

class Tile_FixedPointOp<string mnemonic, string float>
    : Tile_Op<mnemonic, ElementwiseMappable.traits # [Pure,
        Tile_SameShapeAs<float, "bound", "::mlir::Float32Type::get($_self.getContext())">,
        Tile_SameShapeAs<float, "fixed", "::mlir::IntegerType::get($_self.getContext(), 64)">,
        Tile_SameShapeAs<float, "flags", "::mlir::IntegerType::get($_self.getContext(), 32)">]>;

def Tile_ToFixedOp : Tile_FixedPointOp<"to_fixed", "value"> {
  let summary = "Turns a term of a float sum into integers, which add up in any order";
  let description = [{
    ```mlir
    %fixed, %flags = tile.to_fixed %x bound(%peak) terms(65536) : tensor<1024xf32>
    ```

    Add the terms' `fixed` and `or` their `flags`, by any atomics or reductions, and
    give the totals to `tile.from_fixed`. Its result then has the same bits for any
    order and grouping, on every chip. All ops of one sum take the same `bound`,
    which is the greatest magnitude of a finite term or more, and the same `terms`,
    which is their number or more.

    `fixed` is the term in units of u, rounded to nearest even, where u is
    2^-62 times `terms` rounded up to a power of two, times the least power of two
    from 2^-126 on that is above `bound`. So a sum that keeps to both cannot wrap.

    `flags` is 0 for a finite term within the bound. Otherwise `fixed` is 0, and
    `flags` is 1 for +inf, 2 for -inf, and 3 for a NaN or a term past the bound.
  }];
  let arguments = (ins Tile_Summand:$value, Tile_Bound:$bound, Tile_Terms:$terms);
  let results = (outs Tile_Fixed:$fixed, Tile_Flags:$flags);
  let assemblyFormat = "$value `bound` `(` $bound `)` `terms` `(` $terms `)` attr-dict `:` type($value)";
}

def Tile_FromFixedOp : Tile_FixedPointOp<"from_fixed", "result"> {
  let summary = "Turns the totals of `tile.to_fixed` into a float";
  let description = [{
    ```mlir
    %sum = tile.from_fixed %fixed, %flags bound(%peak) terms(65536) : tensor<1024xf32>
    ```

    The result is `fixed` times the unit, rounded once to nearest even. So the sum
    of n terms is within n / 2 units of the exact one before that rounding. A sum
    of zero is +0.

    `flags` of 1 give +inf, and of 2 give -inf. Any others give the positive quiet
    NaN with no payload, and so does a `fixed` above 2^62 in magnitude, which shows
    that there were more terms than stated.
  }];
  let arguments = (ins Tile_Fixed:$fixed, Tile_Flags:$flags, Tile_Bound:$bound,
                       Tile_Terms:$terms);
  let results = (outs Tile_ElementsOf<[F16, BF16, F32, F64], "f16, bf16, f32 or f64 elements">:$result);
  let assemblyFormat = [{
    $fixed `,` $flags `bound` `(` $bound `)` `terms` `(` $terms `)` attr-dict `:` type($result)
  }];
}

#endif // TILE_IR_FIXEDPOINTOPS_TD
