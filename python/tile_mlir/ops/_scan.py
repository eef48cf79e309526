"""Scans of whole arrays."""

import math
from functools import lru_cache
from typing import Any

import tile_mlir as T

from ._arrays import LAYOUT_CACHE_SIZE, Shape, next_power_of_two, outside_torch_compile, strided
from ._combining import (
    FULL_GRID,
    MAX_GRID_Y,
    THREADS,
    Monoid,
    Tiling,
    choose_monoid,
    count_tiles,
    fill_tile,
    locate_line,
    make_tiling,
    place,
)
from ._tiles import as_lines

BYTES_PER_THREAD = 128
LINE_WIDTH = 32
MAX_SERIAL_CHUNKS = 2


@T.kernel(threads=THREADS)
def scan_lines(x: T.Buffer, out: T.Buffer, *, tiling: Tiling) -> None:
    """The grid has the lines of tiles along x. If they are split, it has them along y, and their tiles along x."""
    monoid, tile, axis, way = tiling.monoid, tiling.tile, tiling.axis, tiling.way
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
def plan_scan(shape: Shape, strides: Shape, axis: int, monoid: Monoid) -> tuple[Shape, Tiling]:
    """The grid and the constants. The result is dense, and `strides` are those of the source."""
    largest = THREADS * BYTES_PER_THREAD // max(monoid.accumulator.bits // 8, 4)
    size = min(max(next_power_of_two(math.prod(shape) // THREADS), 4 * THREADS), largest)
    fastest = min((each for each in range(3) if shape[each] > 1), key=lambda each: abs(strides[each]), default=2)
    steps = [(fastest, LINE_WIDTH), (2, LINE_WIDTH), (axis, largest), (2, largest), (1, largest), (0, largest)]
    # A small array is spread over more blocks, unless that would split its lines.
    size = max(size, min(math.prod(fill_tile(shape, largest, steps[:3])), largest))
    tile = fill_tile(shape, size, steps)
    lines, chunks = count_tiles(shape, tile, axis)
    if chunks > MAX_SERIAL_CHUNKS and lines < min(4 * FULL_GRID, MAX_GRID_Y):
        return (chunks, lines), make_tiling(monoid, tile, axis, "split")
    return (lines,), make_tiling(monoid, tile, axis, "loop" if chunks > 1 else "tile")


@outside_torch_compile
def scan(x: Any, op: str, axis: int = -1, *, nan_propagate: bool | None = None, dtype: object = None) -> Any:
    """Gives each element the reduction of those up to it along `axis`. It gives the same bits on every run."""
    source = strided(x, "x")
    monoid = choose_monoid(op, nan_propagate, source.dtype, dtype)
    axis = source.axis(axis)
    out = source.empty(source.shape, monoid.result)
    if 0 not in source.shape:
        lines, axis = as_lines(source, axis)
        grid, tiling = plan_scan(lines.shape, lines.strides, axis, monoid)
        scan_lines.launch(lines.argument, out.reshape(lines.shape).argument, grid=grid, tiling=tiling)
    return out.array
