"""The best elements of a tile and their indices: `arg_reduce`, `top_k` and `sort`."""

import operator
from typing import Literal, get_args

from ._bounds import Bounds
from ._combiners import Combination
from ._lines import Lines
from ._shapes import Dims, as_tile
from ._trace import choice, clauses, commas
from ._types import Type, int32
from ._values import Operand, Value, make_all, normal_axis

Extreme = Literal["min", "max", "absmax"]


def emit_selection(
    name: str, lines: Lines, op: Extreme, result: Type, mask: Operand | None, nan_propagate: bool | None
) -> tuple[Value, Value]:
    choice("op", op, get_args(Extreme))
    parts = Combination.of(lines.merged, op, nan_propagate)
    results = [result, result.of(int32)]
    options = lines.spell_mask(mask) + clauses(axis=lines.axis) + parts.options
    values, indices = make_all(f"tile.{name} {parts.head}{options} : {parts.types[0]} -> {commas(results)}", results)
    return values, indices._within(Bounds(0, lines.length - 1))


def arg_reduce(
    tile: Value,
    op: Extreme,
    dim: Dims = -1,
    *,
    mask: Operand | None = None,
    nan_propagate: bool | None = None,
    keepdims: bool = False,
) -> tuple[Value, Value]:
    """The extreme along `dim`, and as int32 the lowest index that holds it. Several axes count as one, flattened."""
    lines = Lines(tile, dim)
    extreme, position = emit_selection("arg_reduce", lines, op, lines.reduced_type(tile.dtype), mask, nan_propagate)
    return lines.keep_axes(extreme, keepdims), lines.keep_axes(position, keepdims)


def top_k(
    tile: Value,
    k: int,
    op: Extreme,
    dim: int | None = -1,
    *,
    mask: Operand | None = None,
    nan_propagate: bool | None = None,
) -> tuple[Value, Value]:
    """The `k` best elements along `dim`, best first, and their indices as int32. Of equals, the first comes first.

    NaNs are the best if `nan_propagate`, and else the worst. If `mask` leaves fewer than `k`, the remaining places hold
    the identity of `op` and the index 0.
    """
    lines = Lines.along_one_axis(tile, dim)
    if not 1 <= (k := operator.index(k)) <= lines.length:
        raise ValueError(f"k must be from 1 to the extent of the axis, {lines.length}, not {k}")
    return emit_selection("top_k", lines, op, lines.resized_type(tile.dtype, k), mask, nan_propagate)


def sort(
    tile: Value,
    dim: int | None = -1,
    descending: bool = False,
    *,
    mask: Operand | None = None,
    nan_propagate: bool | None = None,
) -> tuple[Value, Value]:
    """`top_k` of the whole extent: a stable sort, and the index that each element came from."""
    rank = as_tile(tile).ndim
    extent = tile.size if dim is None else tile.shape[normal_axis(dim, rank)]
    return top_k(tile, extent, "max" if descending else "min", dim, mask=mask, nan_propagate=nan_propagate)
