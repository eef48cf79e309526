"""The ways in which a kernel combines `values` into the rows of an array that `index` names."""

import operator
from collections.abc import Callable
from contextlib import nullcontext
from functools import lru_cache, partial
from typing import Any, NamedTuple

import tile_mlir as T

from ._arrays import LAYOUT_CACHE_SIZE, Shape, Strided, next_power_of_two
from ._bincount import PERSISTENT_GRID, group, load_keys

OPS: dict[str, tuple[Callable[..., T.Value], Callable[..., T.Value]]] = {
    "sum": (T.atomic_add, operator.add),
    "prod": (T.atomic_mul, operator.mul),
    "min": (T.atomic_min, T.minimum),
    "max": (T.atomic_max, T.maximum),
    "bitand": (T.atomic_and, operator.and_),
    "bitor": (T.atomic_or, operator.or_),
    "bitxor": (T.atomic_xor, operator.xor),
}

MAX_GRID_Y = 65535
SLAB_WIDTH = 128
"""Blocks take the columns in slabs, each of which the L2 may hold while its rows arrive."""
FEW_VALUES = 1 << 20
CROWDED = 64
"""Few values are merged in workgroup memory only if so many go to each row, on average."""
LEAST_GROUPED_BYTES, LEAST_GROUPED_ROW_BYTES, LEAST_GROUP = 1 << 26, 256, 4
"""Grouping costs each row a few atomics, and the call six launches."""
ENTRIES_A_BLOCK, ENTRIES_A_TURN = 64, 8

Locate = Callable[[T.Buffer], T.Address]
MakeTerms = Callable[[T.Value, Locate], tuple[T.Value, T.Value | None]]
"""Takes a tile of values, and what finds its destination in an array of the target's shape. Gives terms and a mask."""


class Way(NamedTuple):
    """A kernel's constant."""

    tile: Shape
    is_private: bool = False
    is_grouped: bool = False


def scatter(
    way: Way, index: T.Buffer, values: T.Buffer, target: T.Buffer, op: str, make_terms: MakeTerms, **policy: Any
) -> None:
    atomic, combine = (partial(each, **policy) for each in OPS[op])
    atomic = partial(atomic, memory_order="relaxed")
    if way.is_grouped:
        scatter_groups(way.tile[1], index, values, target, atomic, combine, make_terms)
        return

    def update(origin: tuple[T.Value, ...]) -> None:
        keys = load_keys(index, origin[: index.ndim], way.tile[: index.ndim])
        columns = origin[1:] if index.ndim == 1 else (origin[1] + T.iota(way.tile, 1),)
        terms, mask = make_terms(T.load(values.at[*origin], way.tile), lambda array: array.at[keys, *columns])
        atomic(target.at[keys, *columns], terms, mask=mask)

    def sweep(origin: tuple[T.Value, ...]) -> None:
        axis = values.ndim - 1 - len(origin)
        if axis < 0:
            return update(origin)

        @T.loop(T.block_id(axis) * way.tile[axis], values.shape[axis], T.grid_dim(axis) * way.tile[axis])
        def _(first: T.Value) -> None:
            sweep((first, *origin))

    with T.privatize(target) if way.is_private else nullcontext():
        sweep(())


def scatter_groups(
    width: int,
    entries: T.Buffer,
    values: T.Buffer,
    target: T.Buffer,
    atomic: Callable[..., T.Value],
    combine: Callable[..., T.Value],
    make_terms: MakeTerms,
) -> None:
    """A block combines its entries' rows in registers, and takes atomics only where the key changes."""
    slabs = T.ceildiv(values.shape[1], width)
    start, left = T.block_id() // slabs * ENTRIES_A_BLOCK, T.block_id() % slabs * width
    accumulator = T.float32 if target.dtype.kind == "float" and target.dtype.bits < 32 else target.dtype

    def flush(key: T.Value, total: T.Value) -> None:
        atomic(target.at[key, left], total.astype(target.dtype))

    def add_row(held: T.Value, total: T.Value, key: T.Value, row: T.Value) -> T.Value:
        terms, mask = make_terms(row, lambda array: array.at[key, left])
        assert mask is None
        T.when(key != held)(lambda: flush(held, total))
        return T.where(key == held, combine(total, terms.astype(accumulator)), terms.astype(accumulator))

    nothing = T.constant(-1, T.int32), T.full(width, 0, accumulator)

    @T.loop(start, start + ENTRIES_A_BLOCK, ENTRIES_A_TURN, init=nothing)
    def last(first: T.Value, held: T.Value, total: T.Value) -> tuple[T.Value, T.Value]:
        turn = [T.load(entries.at[first + each], ()).item() for each in range(ENTRIES_A_TURN)]
        rows = [T.load(values.at[entry.astype(T.int32), left], width) for entry in turn]
        for entry, row in zip(turn, rows, strict=True):
            key = (entry >> 32).astype(T.int32) - 1
            held, total = key, add_row(held, total, key, row)
        return held, total

    flush(*last)


@lru_cache(maxsize=LAYOUT_CACHE_SIZE)
def plan_scatter(shape: Shape, rows: int, index_rank: int, element_bytes: int) -> tuple[Way, dict[str, Any]]:
    """For values of `shape` and a target of so many `rows`. Gives the way, and the options of its launches."""
    length, width = shape[0], shape[-1] if len(shape) > 1 else 1
    row_bytes = width * element_bytes
    if (
        index_rank == 1
        and row_bytes >= LEAST_GROUPED_ROW_BYTES
        and length * row_bytes >= LEAST_GROUPED_BYTES
        and rows * LEAST_GROUP <= length <= T.int32.highest
    ):
        slab = min(next_power_of_two(width), 4 * SLAB_WIDTH)
        blocks = T.ceildiv(length, ENTRIES_A_BLOCK) * T.ceildiv(width, slab)
        return Way((1, slab), is_grouped=True), {"grid": blocks, "threads": max(slab // 4, 32)}

    is_few = length * width < FEW_VALUES
    is_private = not is_few or length >= CROWDED * rows
    threads, size = (512, 2048) if is_private else (128, 256 if length * width < FEW_VALUES // 8 else 512)
    if len(shape) == 1:
        return Way((size,), is_private), {"grid": min(T.ceildiv(length, size), 2 * PERSISTENT_GRID), "threads": threads}
    slab = min(next_power_of_two(width), SLAB_WIDTH)
    height = (size if is_few else 4 * size) // slab
    slabs = min(T.ceildiv(width, slab), MAX_GRID_Y)
    grid = min(T.ceildiv(length, height), 16 * PERSISTENT_GRID if slab >= 32 else 2 * PERSISTENT_GRID), slabs
    return Way((height, slab), is_private), {"grid": grid, "threads": threads}


class Scatter:
    """Launches kernels that call `scatter`, all for the same index and values."""

    def __init__(self, index: Strided, values: Strided, rows: int) -> None:
        self.way, self.options = plan_scatter(values.shape, rows, index.ndim, values.dtype.bits // 8)
        self.sources = (group(index, rows) if self.way.is_grouped else index).argument, values.argument

    def launch(self, kernel: T.Kernel, *arrays: Strided, **constants: Any) -> None:
        kernel.launch(*self.sources, *(each.argument for each in arrays), way=self.way, **self.options, **constants)
