"""The best elements along one axis of a whole array, and sorts."""

import math
from typing import Any

import tile_mlir as T

from ._arrays import (
    Shape,
    Strided,
    check_choice,
    copy,
    integer,
    launch,
    make_plan,
    next_power_of_two,
    outside_torch_compile,
    strided,
)
from ._combining import MAX_GRID_Y, THREADS, choose_monoid, count_tiles, locate_line, place
from ._radix_select import radix_select
from ._radix_sort import Order, radix_sort
from ._tiles import BUSY_GRID, MOST_THREADS, SECTOR_BYTES, as_lines, count_threads, group_lines, with_extent

SHARE = 32
"""The most elements of up to 32 bits that a thread holds."""
MOST_KEPT = 2048
"""The most such elements that `T.top_k` finds by radix selection, and so without sorting all."""
SORTED_BY_ONE_BLOCK = 4096
"""Up to this length, or twice it if lines are many, one block sorts a line sooner than a radix sort's launches can."""


@T.kernel
def select(
    x: T.Buffer,
    origins: T.Buffer | None,
    values: T.Buffer,
    indices: T.Buffer,
    *,
    order: Order,
    k: int,
    tile: Shape,
    axis: int,
    is_ragged: bool,
) -> None:
    """Writes the best `k` of each tile along its lines, one tile's after another's.

    If `x` is what an earlier launch wrote, `origins` are its indices.
    """
    width = tile[axis]
    parts = T.ceildiv(x.shape[axis], width)
    origin, part = locate_line(x, tile, axis, T.block_id() // parts), T.block_id() % parts
    chunk = T.load(place(x, origin, axis, part * width), tile)
    length = T.minimum(x.shape[axis] - part * width, width).astype(T.int32)
    mask = T.iota(tile, axis, T.int32) < length if is_ragged else None
    best, at = T.top_k(chunk, k, order.op, axis, mask=mask, nan_propagate=order.nan_propagate)
    if origins is None:
        at = at.astype(indices.dtype) + (part * width).astype(indices.dtype)
    else:
        others = [each for each in range(3) if each != axis]
        lines = [start + T.iota(at.shape, each, T.index) for start, each in zip(origin, others, strict=True)]
        at = T.load(place(origins, tuple(lines), axis, at.astype(T.index) + part * width))
    T.store(place(values, origin, axis, part * k), best)
    T.store(place(indices, origin, axis, part * k), at)


def plan_selection(shape: Shape, axis: int, k: int, element_bytes: int) -> tuple[int, dict[str, Any]] | None:
    """How many of each line remain after a launch of `select`, and its options. None if a block cannot do it."""
    words = T.ceildiv(element_bytes, 4)
    share, extent = SHARE // words, shape[axis]
    lines, widest, width = math.prod(shape) // extent, MOST_THREADS * share, next_power_of_two(extent)
    if k > MOST_KEPT // words:
        if width > SORTED_BY_ONE_BLOCK * (2 if lines >= BUSY_GRID // 2 else 1):
            return None
    elif width > widest or (lines < BUSY_GRID and width > max(widest // 2, 8 * k)):
        # The first launch reads everything, so it gets many blocks, and drops most elements.
        width = min(max(THREADS * share, 16 * next_power_of_two(k)), widest, width // 2)

    columns = min(SECTOR_BYTES // element_bytes, max(THREADS * share // width, 1)) if axis == 1 else 1
    # Few lines are better spread over the GPU than read in whole sectors.
    columns = min(columns, next_power_of_two(lines // BUSY_GRID))
    tile = group_lines(shape, axis, width, columns, THREADS * share // 4)
    groups, parts = count_tiles(shape, tile, axis)
    threads = count_threads(tile, groups * parts, share if 4 * k <= width else share // 2)
    options = {"grid": groups * parts, "threads": min(threads, MOST_THREADS), "tile": tile, "axis": axis}
    remaining = (parts - 1) * k + min(k, extent - (parts - 1) * width)
    return remaining, {**options, "k": k, "is_ragged": extent % width != 0}


def as_matrix(rows: Strided) -> Strided:
    return rows.reshape(rows.shape[1:])


def select_lines(x: Strided, values: Strided, indices: Strided, order: Order, axis: int) -> None:
    """Narrows the lines in stages, to the extent that the results have."""
    k, origins = values.shape[axis], None

    def make_stage(extent: int) -> tuple[Strided, Strided]:
        shape = with_extent(x.shape, axis, extent)
        return x.empty(shape), x.empty(shape, indices.dtype)

    while x is not values:
        if plan := plan_selection(x.shape, axis, k, T.ceildiv(x.dtype.bits, 8)):
            remaining, options = plan
            kept = make_stage(remaining) if remaining > k else (values, indices)
            launch(select, x, origins, *kept, order=order, **options)
        elif axis == 1:
            kept = values, indices
            select_columns(x, values, indices, order)
        elif 2 * k <= x.shape[axis] and x.shape[1] <= MAX_GRID_Y:
            kept = make_stage(k)
            radix_select(as_matrix(x), as_matrix(kept[0]), as_matrix(kept[1]), order)
        else:
            kept = values, indices
            radix_sort(as_matrix(x), origins and as_matrix(origins), as_matrix(values), as_matrix(indices), order)
        x, origins = kept


def select_columns(x: Strided, values: Strided, indices: Strided, order: Order) -> None:
    """Lines along the middle axis go through the radix methods as rows, and are then copied back."""
    (outer, extent, inner), k = x.shape, values.shape[1]
    rows = [x.empty((1, outer * inner, k), each.dtype) for each in (values, indices)]
    select_lines(x.transpose((0, 2, 1)).reshape((1, outer * inner, extent)), rows[0], rows[1], order, 2)
    for dense, result in zip(rows, (values, indices), strict=True):
        copy(dense.reshape((outer, inner, k)).transpose((0, 2, 1)), result)


def select_best(source: Strided, k: int, order: Order, axis: int) -> list[Strided]:
    shape = with_extent(source.shape, axis, k)
    values = source.empty(shape)
    indices = source.empty(shape, T.int32 if source.shape[axis] <= T.int32.highest else T.int64)
    if 0 not in shape:
        lines, along = as_lines(source, axis)
        select_lines(lines, as_lines(values, axis)[0], as_lines(indices, axis)[0], order, along)
    return [values, indices]


def choose_order(op: str, nan_propagate: bool | None, element: T.DType) -> Order:
    check_choice(op, "op", ("min", "max", "absmax"))
    monoid = choose_monoid(op, nan_propagate, element, None)
    return Order(monoid.op, monoid.nan_propagate)


@outside_torch_compile
def top_k(x: Any, k: int, op: str, axis: int = -1, *, nan_propagate: bool | None = None) -> tuple[Any, Any]:
    """The `k` best elements along `axis`, best first, and their indices. Of equals, the first comes first.

    `op` is "max", "min" or "absmax". NaNs are the best if `nan_propagate`, and else the worst.
    """
    source = strided(x, "x")
    axis, k = source.axis(axis), integer(k, "k")
    if not 0 <= k <= source.shape[axis]:
        raise ValueError(f"k must be from 0 to the extent of the axis, {source.shape[axis]}, not {k}")
    order = choose_order(op, nan_propagate, source.dtype)
    values, indices = make_plan("top_k", select_best, (source,), k, order, axis).run(x)
    return values, indices


@outside_torch_compile
def sort(x: Any, axis: int = -1, descending: bool = False, *, nan_propagate: bool | None = None) -> tuple[Any, Any]:
    """`top_k` of the whole extent: a stable sort, and the index that each element came from."""
    source = strided(x, "x")
    axis = source.axis(axis)
    order = choose_order("max" if descending else "min", nan_propagate, source.dtype)
    values, indices = make_plan("sort", select_best, (source,), source.shape[axis], order, axis).run(x)
    return values, indices
