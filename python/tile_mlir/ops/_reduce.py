"""Reductions of whole arrays."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import tile_mlir as T

from ._arrays import (
    Shape,
    Strided,
    dense_strides,
    fill_tile,
    launch,
    make_plan,
    next_power_of_two,
    outside_torch_compile,
    strided,
)
from ._combining import (
    FULL_GRID,
    MAX_GRID_Y,
    SMALLEST_TILE,
    THREADS,
    Monoid,
    Tiling,
    choose_monoid,
    count_tiles,
    lay_out_grid,
    locate_line,
    make_tiling,
    place,
)
from ._tiles import BUSY_GRID, MULTIPROCESSORS, SECTOR_BYTES, match_rows, with_extent

# These were measured on an H200.
BYTES_PER_THREAD = 64
MAX_SHARE = 32
ELEMENTS_PER_PARTIAL = 4
"""In a loop, this many elements of a tile fold into each partial result."""
MAX_COLUMNS = 128
"""Of narrow elements a tile takes all, if there are no more than four times as many."""
CACHED_ELEMENTS = 1 << 22
"""Up to this size an array is bound by latency, so more and narrower lines beat wide accesses."""
CHUNKS_PER_BLOCK = 8
"""Of a split line. Fewer would not pay for the grid reduction, and more would leave a long last wave."""
MAX_SERIAL_CHUNKS = {FULL_GRID // 2: 32, BUSY_GRID: 8, 0: 3}
"""If there are at least so many lines, one of up to so many chunks is not split."""


@T.kernel(threads=THREADS)
def reduce_lines(x: T.Buffer, out: T.Buffer, *, tiling: Tiling) -> None:
    monoid, tile, axis, way, along = tiling.monoid, tiling.tile, tiling.axis, tiling.way, tiling.along
    origin = locate_line(x, tile, axis, T.block_id(1 - along))
    pad, merge = monoid.identity(x.dtype), monoid.of_partials
    if way == "tile":
        total = monoid.reduce(T.load(place(x, origin, axis, 0), tile, pad=pad), axis)
    else:
        # Each thread keeps partial results of its own, so the loop has no shuffle or barrier.
        groups = min(ELEMENTS_PER_PARTIAL, tile[axis])
        kept = with_extent(tile, axis, tile[axis] // groups)
        partials = T.full(kept, merge.identity(monoid.accumulator))
        for position in range(T.block_id(along) * tile[axis], x.shape[axis - 3], T.grid_dim(along) * tile[axis]):
            chunk = T.load(place(x, origin, axis, position), tile, pad=pad)
            partials = monoid.reduce(chunk.reshape(*kept[:axis], groups, *kept[axis:]), axis, init=partials)
        total = merge.reduce(partials, axis)
    is_last: T.Value | bool = True
    if way == "split":
        total, is_last = T.grid_reduce(
            total, merge.op, along=along, memory_order="relaxed", nan_propagate=merge.nan_propagate
        )
    if is_last:
        T.store(out.at[origin], total.astype(out.dtype))


class Axis(NamedTuple):
    extent: int
    stride: int
    result_stride: int
    """0 if the axis is reduced."""


class ReducePlan(NamedTuple):
    shape: Shape
    strides: Shape
    result_shape: Shape
    result_strides: Shape
    grid: tuple[int, int]
    tiling: Tiling


def merge_axes(axes: list[Axis]) -> list[Axis]:
    """Sorts them from the largest stride to the smallest, and joins those that can be one."""
    merged: list[Axis] = []
    for axis in sorted((each for each in axes if each.extent != 1), key=lambda each: -abs(each.stride)):
        if merged and merged[-1][1:] == (axis.stride * axis.extent, axis.result_stride * axis.extent):
            axis = axis._replace(extent=merged.pop().extent * axis.extent)
        merged.append(axis)
    return merged


def choose_tile(view: Shape, axis: int, element_bytes: int) -> Shape:
    """For the last three axes."""
    shape, batches = view[-3:], math.prod(view[:-3])
    largest = THREADS * min(BYTES_PER_THREAD // element_bytes, MAX_SHARE)
    least_width = 1 if axis == 2 else min(next_power_of_two(shape[2]), SECTOR_BYTES // element_bytes)
    # A smaller tile gives more blocks, but should not cut a line that would fit.
    size = max(
        next_power_of_two(math.prod(view) // THREADS), SMALLEST_TILE, next_power_of_two(shape[axis]) * least_width
    )
    is_cached = math.prod(view) < CACHED_ELEMENTS
    spans_rows = axis == 1 and element_bytes < 4 and MAX_COLUMNS < shape[2] <= 4 * MAX_COLUMNS and not is_cached
    size, width = min(size, largest), largest if axis == 2 or spans_rows else MAX_COLUMNS
    if axis == 1 and is_cached:
        while width > least_width and T.ceildiv(shape[2], width) * shape[0] * batches < BUSY_GRID:
            width //= 2
    tile = fill_tile(shape, size, [(2, width), (1, size), (2, size), (0, size)])
    return match_rows(tile, shape) if spans_rows and shape[2] % 2 != 0 else tile


def count_splits(lines: int, chunks: int, columns: int) -> int:
    """The blocks that share each line, whose total has so many `columns`."""
    # A wider total costs more to pass on.
    turns = chunks if columns == 1 else T.ceildiv(chunks, 2)
    if any(lines >= least and turns <= most for least, most in MAX_SERIAL_CHUNKS.items()):
        return 1
    if columns > MAX_COLUMNS:
        return min(T.ceildiv(3 * MULTIPROCESSORS, lines), chunks)
    if lines == 1 and 1 < chunks / (CHUNKS_PER_BLOCK * FULL_GRID) < 8:
        return 6 * MULTIPROCESSORS  # One wave, since the last of a few would leave most multiprocessors idle.
    blocks = FULL_GRID * (4 if BUSY_GRID <= lines < FULL_GRID // 2 else 1)
    return min(max(blocks // lines, chunks // CHUNKS_PER_BLOCK), chunks, MAX_GRID_Y)


def plan_reduction(shape: Shape, strides: Shape, axes: Shape, element_bits: int, monoid: Monoid) -> ReducePlan | None:
    """There is none if strides cannot describe the array with one reduced axis."""
    result_strides = dense_strides(reduced_shape(shape, axes, True))
    kept = merge_axes(
        [Axis(*each) for axis, each in enumerate(zip(shape, strides, result_strides, strict=True)) if axis not in axes]
    )
    reduced = merge_axes([Axis(shape[axis], strides[axis], 0) for axis in axes]) or [Axis(1, 1, 0)]
    if 0 in shape:
        kept, reduced = [Axis(math.prod(each.extent for each in kept), 1, 1)], [Axis(0, 1, 0)]
    if len(reduced) > 1:
        return None
    axis = 1 if kept and (reduced[0].extent == 1 or abs(kept[-1].stride) < abs(reduced[0].stride)) else 2
    kept = [Axis(1, 1, 1)] * (2 - len(kept)) + kept
    view, view_strides, _ = zip(*kept[: len(kept) - 2 + axis], *reduced, *kept[len(kept) - 2 + axis :], strict=True)
    tile = choose_tile(view, axis, T.ceildiv(element_bits, 8))
    lines, chunks = count_tiles(view, tile, axis)
    splits = count_splits(lines, chunks, tile[2] if axis == 1 else 1)
    grid, along = lay_out_grid(lines, splits)
    tiling = make_tiling(monoid, tile, axis, "split" if splits > 1 else "loop" if chunks > 1 else "tile", along)
    result_shape, _, result_strides = zip(*kept, strict=True)
    return ReducePlan(view, view_strides, result_shape, result_strides, grid, tiling)


def reduce_into(out: Strided, x: Strided, axes: Shape, monoid: Monoid) -> None:
    if plan := plan_reduction(x.shape, x.strides, axes, x.dtype.bits, monoid):
        source, target = x.restrided(plan.shape, plan.strides), out.restrided(plan.result_shape, plan.result_strides)
        launch(reduce_lines, source, target, grid=plan.grid, tiling=plan.tiling)
    else:
        first = max(axes, key=x.shape.__getitem__)
        partials = x.empty(reduced_shape(x.shape, (first,), True), monoid.accumulator)
        reduce_into(partials, x, (first,), monoid)
        reduce_into(out, partials, axes, monoid.of_partials)


def reduced_shape(shape: Shape, axes: Shape, keepdims: bool) -> Shape:
    return tuple(1 if axis in axes else extent for axis, extent in enumerate(shape) if keepdims or axis not in axes)


def reduce_array(source: Strided, axes: Shape, keepdims: bool, monoid: Monoid) -> list[Strided]:
    out = source.empty(reduced_shape(source.shape, axes, keepdims), monoid.result)
    if 0 in source.shape:
        # An empty reduction sees only padding, which is the identity of the source's dtype.
        source = source.empty(source.shape, monoid.result)
    if 0 not in out.shape:
        reduce_into(out, source, axes, monoid)
    return [out]


@outside_torch_compile
def reduce(
    x: Any,
    op: str,
    axis: int | Sequence[int] | None = None,
    *,
    nan_propagate: bool | None = None,
    dtype: object = None,
    keepdims: bool = False,
) -> Any:
    """Reduces along one axis, a tuple of them, or with None all. It gives the same bits on every run."""
    source = strided(x, "x")
    monoid = choose_monoid(op, nan_propagate, source.dtype, dtype)
    if axis is None:
        axes = tuple(range(source.ndim))
    elif not isinstance(axis, tuple | list):
        axes = (source.axis(axis),)
    elif len(set(axes := tuple(map(source.axis, axis)))) < len(axes):
        raise ValueError(f"axis names an axis twice: {axis}")
    if 0 in source.shape:
        monoid = choose_monoid(op, nan_propagate, monoid.result, monoid.result)
    plan = make_plan("reduce", reduce_array, (source,), axes, bool(keepdims), monoid)
    return plan.run(x)[0]
