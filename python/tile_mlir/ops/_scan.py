"""Scans of whole arrays."""

import math
from typing import Any, NamedTuple

import tile_mlir as T

from ._arrays import Shape, Strided, fill_tile, launch, make_plan, next_power_of_two, outside_torch_compile, strided
from ._combining import (
    FULL_GRID,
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
from ._tiles import BUSY_GRID, as_lines, largest_cluster, with_extent

# These were measured on an H200.
BYTES_PER_THREAD = 64
"""Of partial results."""
LONG_ROW = 1 << 22
LINE_WIDTH = 32
"""The least that a tile takes along an axis whose neighbours are neighbours in memory."""
MAX_SERIAL_CHUNKS = 2
"""A grid scan takes longer than a loop over this many tiles."""
PREFETCH_DISTANCE = 4 << 20
PREFETCH_STEP = 64
"""Both are in bytes. Without a prefetch, blocks fall into step, and memory idles while all of them wait."""
CACHED_BYTES = 24 << 20
"""A smaller array is likely to be in the L2."""
CHIPS_WITH_SMALL_CACHES = ("sm_75", "sm_86", "sm_87")


@T.kernel(threads=THREADS)
def scan_lines(x: T.Buffer, out: T.Buffer, ahead: T.Value, *, tiling: Tiling) -> None:
    monoid, tile, axis, way, along = tiling.monoid, tiling.tile, tiling.axis, tiling.way, tiling.along
    origin, merge = locate_line(x, tile, axis, T.block_id(1 - along)), monoid.of_partials
    # The identity of a float sum is +0, which would turn a first term of -0 into +0.
    is_float_sum = monoid.op == "sum" and monoid.accumulator.kind == "float"
    neutral = T.constant(-0.0, monoid.accumulator) if is_float_sum else merge.identity(monoid.accumulator)

    def load(position: T.Value | int) -> T.Value:
        # Padding comes last in its line, so its value does not matter.
        return T.load(place(x, origin, axis, position), tile).astype(monoid.accumulator)

    def scan_tile(chunk: T.Value) -> T.Value:
        return T.scan(chunk, monoid.op, axis, nan_propagate=monoid.nan_propagate)

    def last_of(scanned: T.Value) -> T.Value:
        return scanned[:, -1:] if axis == 1 else scanned[:, :, -1:]

    if way == "tile":
        T.store(place(out, origin, axis, 0), scan_tile(load(0)))
    elif way == "loop":
        before = T.full(with_extent(tile, axis, 1), neutral)
        for position in T.range(0, x.shape[axis], tile[axis]):
            scanned = monoid.combine(before, scan_tile(load(position)))
            T.store(place(out, origin, axis, position), scanned)
            before = last_of(scanned)
    else:
        first = T.block_id(along) * tile[axis]
        # After the load, this would be scheduled behind its first uses, and so wait for it.
        if axis == 2 and ahead > 0 and first + ahead + tile[axis] <= x.shape[axis]:
            step = PREFETCH_STEP // T.ceildiv(x.dtype.bits, 8)
            for offset in T.range(T.thread_id() * step, tile[axis], THREADS * step):
                T.prefetch(place(x, origin, axis, first + ahead + offset))
        chunk = load(first)
        scanned = scan_tile(chunk)
        # The last row of a tile would reach the other threads through more workgroup memory than a reduction does.
        total = last_of(scanned) if axis == 2 else monoid.reduce(chunk, axis, keepdims=True)
        if way == "cluster":
            before = T.cluster_scan(total, merge.op, exclusive=True, nan_propagate=merge.nan_propagate)
        else:
            before = T.grid_scan(total, merge.op, along=along, nan_propagate=merge.nan_propagate)
        before = T.where(first == 0, neutral, before)
        T.store(place(out, origin, axis, first), monoid.combine(before, scanned))


class ScanPlan(NamedTuple):
    grid: tuple[int, int]
    tiling: Tiling
    ahead: int = 0
    """How many elements further along its row a block prefetches, if any."""
    cluster: int | None = None


def choose_tile(shape: Shape, strides: Shape, axis: int, largest: int) -> Shape:
    """The result is dense, and `strides` are those of the source."""
    fastest = min((each for each in range(3) if shape[each] > 1), key=lambda each: abs(strides[each]), default=2)
    steps = [(fastest, LINE_WIDTH), (2, LINE_WIDTH), (axis, largest), (2, largest), (1, largest), (0, largest)]
    # Short rows take scalar accesses, which coalesce only if a thread has few.
    is_narrow = shape[2] < LINE_WIDTH // 2 and shape[2] % 4 != 0
    size = SMALLEST_TILE if is_narrow else max(next_power_of_two(math.prod(shape) // THREADS), SMALLEST_TILE)
    # A smaller tile gives more blocks, but should not cut a line that would fit.
    size = max(size, math.prod(fill_tile(shape, largest, steps[:3])))
    return fill_tile(shape, min(size, largest), steps)


def choose_growth(extent: int, element_bits: int, monoid: Monoid) -> int:
    """How many times more a block holds if it must wait for many others. Long rows of 64 bits gain by the most."""
    if monoid.accumulator.bits < 64 or extent < LONG_ROW // 8:
        return 2
    return 8 if element_bits == 64 and extent >= LONG_ROW else 4


def plan_scan(shape: Shape, strides: Shape, axis: int, element_bits: int, monoid: Monoid, most_parts: int) -> ScanPlan:
    largest = THREADS * BYTES_PER_THREAD // max(monoid.accumulator.bits // 8, 4)
    tile = choose_tile(shape, strides, axis, largest)
    lines, chunks = count_tiles(shape, tile, axis)
    if chunks <= MAX_SERIAL_CHUNKS or lines >= FULL_GRID:
        return ScanPlan((lines, 1), make_tiling(monoid, tile, axis, "loop" if chunks > 1 else "tile", 1))
    if chunks <= most_parts and lines * chunks <= BUSY_GRID:
        return ScanPlan((chunks, lines), make_tiling(monoid, tile, axis, "cluster", 0), cluster=chunks)
    if axis == 2 and lines * chunks > FULL_GRID // 3:
        tile = choose_tile(shape, strides, axis, largest * choose_growth(shape[2], element_bits, monoid))
        lines, chunks = count_tiles(shape, tile, axis)
    grid, along = lay_out_grid(lines, chunks)
    ahead = PREFETCH_DISTANCE // T.ceildiv(element_bits, 8) // (lines if along == 1 else 1)
    streams = math.prod(shape) * element_bits // 8 >= CACHED_BYTES and monoid.accumulator.bits < 64
    prefetches = streams and axis == 2 and strides[2] == tile[1] == 1 and tile[2] <= ahead < shape[2] // 2
    return ScanPlan(grid, make_tiling(monoid, tile, axis, "split", along), ahead if prefetches else 0)


def scan_into(out: Strided, source: Strided, axis: int, monoid: Monoid) -> None:
    lines, axis = as_lines(source, axis)
    plan = plan_scan(lines.shape, lines.strides, axis, source.dtype.bits, monoid, largest_cluster(source))
    ahead = 0 if source.target in CHIPS_WITH_SMALL_CACHES else plan.ahead
    launch(scan_lines, lines, out.reshape(lines.shape), ahead, grid=plan.grid, cluster=plan.cluster, tiling=plan.tiling)


def scan_array(source: Strided, axis: int, monoid: Monoid) -> list[Strided]:
    out = source.empty(source.shape, monoid.result)
    if 0 not in source.shape:
        scan_into(out, source, axis, monoid)
    return [out]


@outside_torch_compile
def scan(x: Any, op: str, axis: int = -1, *, nan_propagate: bool | None = None, dtype: object = None) -> Any:
    """Gives each element the reduction of those up to it along `axis`. It gives the same bits on every run."""
    source = strided(x, "x")
    monoid = choose_monoid(op, nan_propagate, source.dtype, dtype)
    return make_plan("scan", scan_array, (source,), source.axis(axis), monoid).run(x)[0]
