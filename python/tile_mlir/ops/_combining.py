"""What `reduce` and `scan` share: their options, and the shapes of their tiles."""

import math
import operator
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import tile_mlir as T

from .._combiners import KINDS
from .._types import as_dtype
from ._arrays import Shape, check_choice, check_nan_policy, locate_tile

THREADS = 256
SMALLEST_TILE = 4 * THREADS
FULL_GRID = 1024
"""About the blocks of that size that a large GPU runs at once."""
MAX_GRID_Y = 65535
ACCUMULATING = ("sum", "prod", "abssum")
WIDER_KINDS = {"bool": ("int", "uint"), "uint": ("int",)}
OPERATORS = {
    "sum": operator.add,
    "prod": operator.mul,
    "bitand": operator.and_,
    "bitor": operator.or_,
    "bitxor": operator.xor,
}


@dataclass(frozen=True, eq=False)
class Monoid:
    """How the elements of an array combine. `make_monoid` gives one object for equal options, which hashes quickly."""

    op: Any
    nan_propagate: bool | None
    result: T.DType

    @property
    def accumulator(self) -> T.DType:
        is_narrow_float = self.result.kind == "float" and self.result.bits < 32
        return T.float32 if is_narrow_float and self.op in ACCUMULATING else self.result

    @property
    def of_partials(self) -> "Monoid":
        """A partial sum may be negative after it wraps, and a NaN after it meets both infinities."""
        if self.op not in ACCUMULATING:
            return self
        return make_monoid("sum" if self.op == "abssum" else self.op, None, self.result, self.result)

    def reduce(self, tile: T.Value, dim: int, **options: Any) -> T.Value:
        return T.reduce(tile, self.op, dim, nan_propagate=self.nan_propagate, dtype=self.accumulator, **options)

    def combine(self, earlier: T.Value, later: T.Value) -> T.Value:
        """Of two partial results."""
        if function := OPERATORS.get(self.of_partials.op):
            combined: T.Value = function(earlier, later)
            return combined
        if self.op == "absmax" and self.result.kind == "int":
            return T.maximum(earlier - 1, later - 1) + 1  # The lowest integer is its own magnitude, and the greatest.
        return (T.minimum if self.op == "min" else T.maximum)(earlier, later, nan_propagate=self.nan_propagate)

    def identity(self, dtype: T.DType) -> T.Value:
        if self.op in ACCUMULATING:  # The dialect has no sum of bools to ask.
            return T.constant(int(self.op == "prod"), dtype)
        return T.reduce(T.full(1, 0, dtype), self.op, mask=False, nan_propagate=self.nan_propagate).item()


@cache
def make_monoid(op: str, nan_propagate: bool | None, element: T.DType, wanted: object) -> Monoid:
    is_float = element.kind == "float"
    if is_float and op.startswith("bit"):
        raise TypeError(f"op {op!r} needs integers, but x has dtype {element}")
    if is_float and op in ("min", "max", "absmax") and nan_propagate is None:
        raise TypeError(f"op {op!r} on {element} needs nan_propagate=True or False")

    result = element
    if wanted is not None:
        try:
            result = as_dtype(wanted)
        except TypeError as error:
            raise TypeError(f"dtype: {error}") from None
        is_wider = result.bits > element.bits and result.kind in (element.kind, *WIDER_KINDS.get(element.kind, ()))
        if result != element and not is_wider:
            raise TypeError(f"dtype must hold all values of x, which has dtype {element}, but it is {result}")
    elif not is_float and op in ACCUMULATING:
        result = T.uint64 if element.kind == "uint" else T.int64
    if result.kind == "bool" and op in ACCUMULATING:
        raise TypeError(f"op {op!r} needs a dtype wider than bool")
    if element.kind in ("uint", "bool"):
        op = op.removeprefix("abs")
    return Monoid(op, nan_propagate if is_float else None, result)


def choose_monoid(op: Any, nan_propagate: bool | None, element: T.DType, wanted: object) -> Monoid:
    """As in NumPy, sums and products of integers have 64 bits unless a dtype is `wanted`."""
    check_choice(op, "op", KINDS)
    check_nan_policy(nan_propagate)
    return make_monoid(op, nan_propagate, element, wanted)


@dataclass(frozen=True, eq=False)
class Tiling:
    """All the constants of a kernel. `make_tiling` gives one object for equal ones, which a launch finds quickly."""

    monoid: Monoid
    tile: Shape
    axis: int
    way: Literal["tile", "loop", "cluster", "split"]
    """Whether a line is one tile, a loop over tiles in one block, or split among the blocks of a cluster or a grid."""
    along: int
    """The axis of the grid, x or y, that has the blocks of one line. The other has the lines."""


make_tiling = cache(Tiling)


def lay_out_grid(lines: int, splits: int) -> tuple[tuple[int, int], int]:
    """The grid, and its `along`. Several lines take turns if they can, so that a scan's blocks seldom wait."""
    return ((splits, lines), 0) if lines == 1 or splits > MAX_GRID_Y else ((lines, splits), 1)


def count_tiles(shape: Shape, tile: Shape, axis: int) -> tuple[int, int]:
    """The lines of tiles along `axis`, and the tiles in each."""
    counts = [T.ceildiv(extent, each) for extent, each in zip(shape[-3:], tile, strict=True)]
    chunks = counts.pop(axis)
    return math.prod((*shape[:-3], *counts)), chunks


def locate_line(x: T.Buffer, tile: Shape, axis: int, line: T.Value) -> tuple[T.Value, ...]:
    """Where a line of tiles starts, on all but their `axis`. The tiles span the last three axes of `x`."""
    along = x.ndim - len(tile) + axis
    return locate_tile(x.shape[:along] + x.shape[along + 1 :], tile[:axis] + tile[axis + 1 :], line)


def place(x: T.Buffer, origin: tuple[T.Value, ...], axis: int, position: T.Value | int) -> T.Address:
    along = len(origin) - 2 + axis  # The tile spans the last three axes, and `origin` lacks one of them.
    return x.at[*origin[:along], position, *origin[along:]]
