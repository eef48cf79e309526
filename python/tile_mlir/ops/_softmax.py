"""Softmax along one axis of a whole array."""

import math
from functools import partial
from typing import Any

import tile_mlir as T

from ._arrays import Shape, Strided, fill_tile, launch, make_plan, next_power_of_two, outside_torch_compile, strided
from ._combining import FULL_GRID, THREADS, count_tiles, locate_line, place
from ._tiles import (
    BUSY_GRID,
    SECTOR_BYTES,
    as_lines,
    count_threads,
    fit_extent,
    group_lines,
    largest_cluster,
    match_rows,
    with_extent,
)

Summary = tuple[T.Value, T.Value]
"""For some of each line's elements: their maximum, and the sum of exp(element - maximum)."""

SHARE = 32
"""The most 32-bit terms that a thread holds."""
HELD_THREADS = 512
"""Two such blocks fit a multiprocessor, so that one computes while the other loads."""
NARROW_ROW, SHORT_ROW = 64, 1024
"""If vectors do not fit such rows, each element takes a load and many shuffles, and a thread does best with few."""


def exponential(exponent: T.Value, element: T.DType) -> T.Value:
    """Rounding to 16 bits hides the error of the fast one."""
    return T.exp(exponent, fast=element.bits < 32)


def widen(tile: T.Value) -> T.Value:
    return tile.astype(T.float64 if tile.dtype.bits == 64 else T.float32)


def load_powers(address: T.Address, tile: Shape, axis: int) -> tuple[T.Value, Summary]:
    chunk = T.load(address, tile, pad=-math.inf)
    peak = widen(T.reduce_max(chunk, axis, nan_propagate=False, keepdims=True))
    # A finite peak gives a chunk of -inf powers of 0. A NaN still reaches the sum.
    peak = T.maximum(peak, -peak.dtype.largest, nan_propagate=False)
    powers = exponential(widen(chunk) - peak, chunk.dtype)
    return powers, (peak, T.reduce_sum(powers, axis, keepdims=True))


def merge(element: T.DType, first: Summary, second: Summary) -> Summary:
    is_higher = first[0] > second[0]
    high, low = (T.where(is_higher, *pair) for pair in ((first[1], second[1]), (second[1], first[1])))
    return T.where(is_higher, first[0], second[0]), high + low * exponential(-abs(first[0] - second[0]), element)


@T.kernel
def softmax_held(x: T.Buffer, out: T.Buffer, *, tile: Shape, axis: int, parts: int) -> None:
    """A cluster of `parts` blocks holds whole lines in registers, and so reads them once."""
    origin, first = locate_line(x, tile, axis, T.block_id() // parts), T.block_id() % parts * tile[axis]
    powers, own = load_powers(place(x, origin, axis, first), tile, axis)
    if parts == 1:
        scale = 1 / own[1]
    else:
        peak, total = T.cluster_reduce(own, partial(merge, x.dtype))
        scale = exponential(own[0] - peak, x.dtype) / total
    T.store(place(out, origin, axis, first), (powers * scale).astype(out.dtype))


class Span:
    """The tiles of a block's lines that fall to it, if `parts` blocks take turns."""

    def __init__(self, x: T.Buffer, tile: Shape, axis: int, parts: int) -> None:
        self.x, self.tile, self.axis = x, tile, axis
        self.origin, self.part = locate_line(x, tile, axis, T.block_id() // parts), T.block_id() % parts
        self.starts = T.range(self.part * tile[axis], x.shape[axis], parts * tile[axis])

    def at(self, array: T.Buffer, position: T.Value | int) -> T.Address:
        return place(array, self.origin, self.axis, position)


@T.function
def summarize(span: Span) -> Summary:
    zeros = widen(T.full(with_extent(span.tile, span.axis, 1), 0, span.x.dtype))
    peak, total = zeros - zeros.dtype.largest, zeros
    for start in span.starts:
        peak, total = merge(span.x.dtype, (peak, total), load_powers(span.at(span.x, start), span.tile, span.axis)[1])
    return peak, total


@T.function
def normalize(span: Span, out: T.Buffer, peak: T.Value, total: T.Value) -> None:
    scale = 1 / total
    # The tiles that were read last are the likeliest to be in the cache.
    for start in reversed(span.starts):
        chunk = widen(T.load(span.at(span.x, start), span.tile))
        T.store(span.at(out, start), (exponential(chunk - peak, out.dtype) * scale).astype(out.dtype))


@T.kernel(threads=2 * THREADS)
def softmax_streamed(x: T.Buffer, out: T.Buffer, *, tile: Shape, axis: int, parts: int) -> None:
    """A cluster of `parts` blocks reads its lines twice."""
    span = Span(x, tile, axis, parts)
    normalize(span, out, *T.cluster_reduce(summarize(span), partial(merge, x.dtype)))


@T.kernel(threads=2 * THREADS)
def summarize_parts(x: T.Buffer, peaks: T.Buffer, totals: T.Buffer, *, tile: Shape, axis: int, parts: int) -> None:
    span = Span(x, tile, axis, parts)
    for array, summary in zip((peaks, totals), summarize(span), strict=True):
        T.store(span.at(array, span.part), summary)


@T.kernel(threads=2 * THREADS)
def normalize_parts(
    x: T.Buffer, out: T.Buffer, peaks: T.Buffer, totals: T.Buffer, *, tile: Shape, axis: int, parts: int
) -> None:
    span, shape = Span(x, tile, axis, parts), with_extent(tile, axis, parts)
    each = T.load(span.at(peaks, 0), shape)
    peak = T.reduce_max(each, axis, nan_propagate=False, keepdims=True)
    total = T.reduce_sum(T.load(span.at(totals, 0), shape) * T.exp(each - peak), axis, keepdims=True)
    normalize(span, out, peak, total)


def plan_softmax(shape: Shape, axis: int, element_bytes: int, most_parts: int) -> tuple[T.Kernel, dict[str, Any]]:
    """The last kernel to launch, and its options."""
    share = SHARE * 4 // max(element_bytes, 4)
    extent, largest = shape[axis], HELD_THREADS * share
    columns = min(next_power_of_two(shape[2]), 2 * SECTOR_BYTES // element_bytes) if axis == 1 else 1
    size = next_power_of_two(extent * columns)

    if size <= most_parts * largest:
        parts, lines = max(size // largest, 1), math.prod(shape) // (extent * columns)
        while 2 * parts <= most_parts and 2 * parts * lines <= BUSY_GRID and size // parts >= largest:
            parts *= 2
        width = fit_extent(T.ceildiv(extent, parts), steps=4 if parts == 1 else 8)
        held = THREADS * share // 2
        is_ragged = extent % 4 != 0 and extent <= SHORT_ROW
        if axis == 2 and (is_ragged or (element_bytes > 4 and extent <= NARROW_ROW)):
            share = max(16 // element_bytes, 4) * (1 if extent <= NARROW_ROW else 2)
            held = THREADS // 2 * share
        tile = group_lines(shape, axis, width, columns, held, FULL_GRID // 4 if axis == 2 else FULL_GRID)
        grid = count_tiles(shape, tile, axis)[0] * parts
        # Smaller blocks leave a multiprocessor more to run while one waits for its peers.
        threads = count_threads(tile, grid, share if parts == 1 or element_bytes > 4 else 2 * share)
        options = {"grid": grid, "threads": threads, "tile": match_rows(tile, shape), "axis": axis, "parts": parts}
        # Even clusters of one block start more slowly than plain blocks.
        return softmax_held, options | ({"cluster": parts} if parts > 1 else {})

    tile = fill_tile(shape, largest, [(2, columns), (axis, largest)])
    lines, chunks = count_tiles(shape, tile, axis)
    if lines * most_parts >= BUSY_GRID // 2:
        parts = most_parts
        return softmax_streamed, {"grid": lines * parts, "cluster": parts, "tile": tile, "axis": axis, "parts": parts}
    parts = min(next_power_of_two(chunks), next_power_of_two(FULL_GRID // 2 // lines), largest // 2 // columns)
    return normalize_parts, {"grid": lines * parts, "tile": tile, "axis": axis, "parts": parts}


def softmax_array(source: Strided, axis: int) -> list[Strided]:
    out = source.empty(source.shape)
    if 0 in source.shape:
        return [out]

    (source, along), target = as_lines(source, axis), as_lines(out, axis)[0]
    kernel, options = plan_softmax(source.shape, along, source.dtype.bits // 8, largest_cluster(source))
    summaries = []
    if kernel is normalize_parts:
        shape = with_extent(source.shape, along, options["parts"])
        dtype = T.float64 if source.dtype.bits == 64 else T.float32
        summaries = [source.empty(shape, dtype) for _ in range(2)]
        launch(summarize_parts, source, *summaries, **options)
    launch(kernel, source, target, *summaries, **options)
    return [out]


@outside_torch_compile
def softmax(x: Any, axis: int = -1) -> Any:
    """exp(x) over its sum along `axis`. A line that holds a NaN or +inf, or only -inf, becomes NaN."""
    source = strided(x, "x")
    axis = source.axis(axis)
    source.require("float")
    if source.dtype.bits == 8:
        raise TypeError(f"x has dtype {source.dtype}, but needs a float of at least 16 bits")
    return make_plan("softmax", softmax_array, (source,), axis).run(x)[0]
