"""Scans of whole arrays."""

import math
from functools import lru_cache
from typing import Any

import tile_mlir as T

from ._arrays import LAYOUT_CACHE_SIZE, Shape, next_power_of_two, strided
from ._combining import (
    FULL_GRID,
    MAX_GRID_Y,
    THREADS,
    Monoid,
    choose_monoid,
    count_tiles,
    fill_tile,
    locate_line,
    place,
)

BYTES_PER_THREAD = 128
LINE_WIDTH = 32
MAX_SERIAL_CHUNKS = 2


@T.kernel(threads=THREADS)
def scan_lines(x: T.Buffer, out: T.Buffer, *, monoid: Monoid, tile: Shape, axis: int, way: str) -> None:
    """`way` says whether a line is one tile, a loop over tiles, or split among the blocks along x."""
    origin = locate_line(x, tile, axis, T.block_id(1 if way == "split" else 0))
    merge = monoid.of_partials

    def load(position: T.Value | int) -> T.Value:
        # Padding comes last in its line, so its value does not matter.
        return T.load(place(x, origin, axis, position), tile).astype(monoid.accumulator)

    def finish(position: T.Value | int, chunk: T.Value, before: T.Value | None) -> None:
        scanned = T.scan(chunk, monoid.op, axis, nan_propagate=monoid.nan_propagate)
        if before is not None:
            scanned = monoid.combine(before, scanned)
        T.store(place(out, origin, axis, position), scanned.astype(out.dtype))

    if way == "tile":
        finish(0, load(0), None)
    elif way == "split":
        first = T.block_id(0) * tile[axis]
        chunk = load(first)
        total = monoid.reduce(chunk, axis, keepdims=True)
        finish(first, chunk, T.grid_scan(total, merge.op, along=0, nan_propagate=merge.nan_propagate))
    else:
        before = T.full((*tile[:axis], 1, *tile[axis + 1 :]), merge.identity(monoid.accumulator))
        for position in range(0, x.shape[axis], tile[axis]):
            chunk = load(position)
            finish(position, chunk, before)
            before = monoid.reduce(chunk, axis, init=before, keepdims=True)


@lru_cache(maxsize=LAYOUT_CACHE_SIZE)
def plan_scan(shape: Shape, strides: Shape, axis: int, term_bytes: int) -> tuple[Shape, dict[str, Any]]:
    """The grid and the constants. The result is dense, and `strides` are those of the source."""
    largest = THREADS * BYTES_PER_THREAD // max(term_bytes, 4)
    size = min(max(next_power_of_two(math.prod(shape) // THREADS), 4 * THREADS), largest)
    fastest = min((each for each in range(3) if shape[each] > 1), key=lambda each: abs(strides[each]), default=2)
    steps = [(fastest, LINE_WIDTH), (2, LINE_WIDTH), (axis, largest), (2, largest), (1, largest), (0, largest)]
    # A small array is spread over more blocks, unless that would split its lines.
    size = max(size, min(math.prod(fill_tile(shape, largest, steps[:3])), largest))
    tile = fill_tile(shape, size, steps)
    lines, chunks = count_tiles(shape, tile, axis)
    is_split = chunks > MAX_SERIAL_CHUNKS and lines < min(4 * FULL_GRID, MAX_GRID_Y)
    way = "split" if is_split else "loop" if chunks > 1 else "tile"
    return (chunks, lines) if is_split else (lines,), {"tile": tile, "axis": axis, "way": way}


def scan(x: Any, op: str, axis: int = -1, *, nan_propagate: bool | None = None, dtype: object = None) -> Any:
    """Gives each element the reduction of those up to it along `axis`. It gives the same bits on every run."""
    source = strided(x, "x")
    monoid = choose_monoid(op, nan_propagate, source.dtype, dtype)
    outer, extent, inner = source.around(source.axis(axis))
    out = source.empty(source.shape, monoid.result)
    if 0 not in source.shape:
        shape, axis = ((1, outer, extent), 2) if inner == 1 else ((outer, extent, inner), 1)
        source = source.reshape(shape)
        grid, constants = plan_scan(shape, source.strides, axis, monoid.accumulator.bits // 8)
        scan_lines.launch(source.argument, out.reshape(shape).argument, grid=grid, monoid=monoid, **constants)
    return out.array
