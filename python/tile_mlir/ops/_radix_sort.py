"""Sorts lines that are too long for one block, a byte of the key at a time from the least significant.

Each block has a span of one line. A pass counts each span's digits, scans the counts, and moves the elements.
"""

from typing import Literal, NamedTuple

import tile_mlir as T

from ._arrays import Strided, copy, next_power_of_two
from ._combining import FULL_GRID, THREADS
from ._scan import scan

DIGIT_BITS = 8
DIGITS = 1 << DIGIT_BITS
SHARE = 16
"""The most elements of up to 32 bits that a thread moves at once."""
WARPS = THREADS // 32
"""The most that a block has."""
UNSIGNED = {8: T.uint8, 16: T.uint16, 32: T.uint32, 64: T.uint64}


class Order(NamedTuple):
    """Which elements come first, as in `T.top_k`. It is a kernel's constant."""

    op: Literal["min", "max", "absmax"]
    nan_propagate: bool | None

    def term(self, elements: T.Value) -> T.Value:
        return abs(elements) if self.op == "absmax" else elements

    def digit(self, elements: T.Value, shift: T.Value) -> T.Value:
        """Of an unsigned key that is least for the best element."""
        dtype = elements.dtype
        unsigned = UNSIGNED[max(dtype.bits, 8)]
        key = elements.astype(unsigned) if dtype.kind == "bool" else self.term(elements).view(unsigned)
        sign = 1 << (unsigned.bits - 1)
        if dtype.kind == "float":
            key = T.where(key >= sign, ~key, key | sign)
        elif dtype.kind == "int" and self.op != "absmax":
            key ^= sign
        if self.op != "min":
            key = ~key
        if dtype.kind == "float":
            key = T.where(T.isnan(elements), 0 if self.nan_propagate else unsigned.highest, key)
        return (key >> shift.astype(unsigned)).astype(T.uint8)


def locate_span(x: T.Buffer, length: T.Value) -> tuple[T.Value, T.Value, T.Value, T.Value]:
    """The block's line, its place among the line's blocks, their number, and where its span ends."""
    parts = T.ceildiv(x.shape[1], length)
    part = T.block_id() % parts
    return T.block_id() // parts, part, parts, T.minimum((part + 1) * length, x.shape[1])


@T.kernel(threads=THREADS)
def count_digits(x: T.Buffer, counts: T.Buffer, length: T.Value, shift: T.Value, *, order: Order, tile: int) -> None:
    """A line of `counts` has a zero, and then each span's count of digit 0, of digit 1, and so on."""
    line, part, parts, end = locate_span(x, length)
    bins = T.alloc_shared(DIGITS, T.int32)
    T.store(bins, T.full(DIGITS, 0, T.int32))
    for start in range(part * length, end, tile):
        digits = order.digit(T.load(x.at[line, start], tile), shift)
        is_real = T.iota(tile, 0, T.int32) < T.minimum(end - start, tile).astype(T.int32)
        T.atomic_add(bins.at[digits], T.full(tile, 1, T.int32), mask=is_real, memory_order="relaxed", scope="block")
    T.store(counts.at[T.full(DIGITS, line), T.iota(DIGITS, 0, T.index) * parts + part + 1], T.load(bins, DIGITS))
    T.store(counts.at[line, 0], T.full((), 0, counts.dtype), mask=part == 0)


@T.function
def rank_in_warp(counts: T.Buffer, warp: T.Value, digit: T.Value) -> T.Value:
    """How often the warp has met `digit` before, in earlier calls and in lower lanes."""
    # NVIDIA's match instruction takes a step for each different value, so a vote for each bit is faster.
    alike = T.ballot(True)
    for bit in range(DIGIT_BITS):
        is_set = digit & 1 << bit != 0
        alike &= T.ballot(is_set) ^ T.where(is_set, T.constant(0, T.uint64), T.uint64.highest)
    lower = T.popcount(alike & (1 << T.lane_id().astype(T.uint64)) - 1).astype(T.int32)
    earlier = counts[warp, digit]
    T.sync_warp()
    if lower == 0:
        counts[warp, digit] = earlier + T.popcount(alike).astype(T.int32)
    T.sync_warp()
    return earlier + lower


@T.kernel(threads=THREADS)
def move_by_digit(
    x: T.Buffer,
    origins: T.Buffer | None,
    starts: T.Buffer,
    values: T.Buffer,
    indices: T.Buffer,
    length: T.Value,
    shift: T.Value,
    *,
    order: Order,
    tile: int,
) -> None:
    """Sorts each tile by its digits in workgroup memory first, so that neighbours write neighbours."""
    line, part, parts, end = locate_span(x, length)
    counts, bases = T.alloc_shared((WARPS, DIGITS), T.int32), T.alloc_shared(DIGITS, starts.dtype)
    sorted_values, sorted_origins = T.alloc_shared(tile, x.dtype), T.alloc_shared(tile, indices.dtype)
    free = T.load(starts.at[T.full(DIGITS, line), T.iota(DIGITS, 0, T.index) * parts + part])
    warp, share = T.thread_id() // T.warp_size(), tile // THREADS
    offsets = [((warp * share + turn) * T.warp_size() + T.lane_id()).astype(T.uint32) for turn in range(share)]

    for start in range(part * length, end, tile):
        last = T.minimum(end - start, tile).astype(T.uint32) - 1
        places = [start + T.minimum(offset, last).astype(T.index) for offset in offsets]
        elements = [x[line, place] for place in places]
        came_from = [place if origins is None else origins[line, place] for place in places]
        # What lies past the end takes the last digit, and so stays last.
        pairs = zip(offsets, elements, strict=True)
        digits = [T.where(offset <= last, order.digit(element, shift), DIGITS - 1) for offset, element in pairs]
        T.store(counts, T.full((WARPS, DIGITS), 0, T.int32))
        ranks = [rank_in_warp(counts, warp, digit) for digit in digits]

        in_warps = T.load(counts, (WARPS, DIGITS))
        totals = T.reduce_sum(in_warps, 0)
        firsts = T.cumsum(totals, exclusive=True)
        T.store(counts, firsts + T.cumsum(in_warps, 0, exclusive=True))
        T.store(bases, free - firsts.astype(free.dtype))
        free += totals.astype(free.dtype)
        for element, origin, digit, rank in zip(elements, came_from, digits, ranks, strict=True):
            position = (counts[warp, digit] + rank).astype(T.uint32)
            sorted_values[position], sorted_origins[position] = order.term(element), origin

        chunk, lines, positions = T.load(sorted_values, tile), T.full(tile, line), T.iota(tile, 0, T.uint32)
        targets = T.load(bases.at[order.digit(chunk, shift)], in_bounds=True) + positions.astype(bases.dtype)
        T.store(values.at[lines, targets], chunk, mask=positions <= last)
        T.store(indices.at[lines, targets], T.load(sorted_origins, tile), mask=positions <= last)


def sort_rows(x: Strided, values: Strided, indices: Strided, order: Order) -> None:
    """The results' rows may be shorter, and then take the best."""
    rows, extent = x.shape
    largest = SHARE * THREADS // T.ceildiv(x.dtype.bits, 32)
    tile = min(max(next_power_of_two(x.size // FULL_GRID * 2), 4 * THREADS), largest)
    length = tile * T.ceildiv(T.ceildiv(extent, tile), T.ceildiv(2 * FULL_GRID, rows))
    parts = T.ceildiv(extent, length)
    options = {"grid": rows * parts, "order": order, "tile": tile}
    counts = x.empty((rows, DIGITS * parts), indices.dtype)
    shifts = range(0, x.dtype.bits, DIGIT_BITS)
    spares = [(x.empty(x.shape), x.empty(x.shape, indices.dtype)) for _ in shifts[1:3]]
    elements, origins = x.argument, None
    for turn, shift in enumerate(shifts):
        targets = [each.argument for each in ((values, indices) if shift == shifts[-1] else spares[turn % 2])]
        count_digits.launch(elements, counts.argument, length, shift, **options)
        starts = scan(counts.array, "sum", dtype=counts.dtype)
        move_by_digit.launch(elements, origins, starts, *targets, length, shift, **options)
        elements, origins = targets


def radix_sort(x: Strided, values: Strided, indices: Strided, order: Order, axis: int) -> None:
    """The arrays have three axes. Lines along the middle one are sorted as rows, and then copied back."""
    if axis == 2:
        sort_rows(*(each.reshape(each.shape[1:]) for each in (x, values, indices)), order)
        return
    outer, extent, inner = x.shape
    rows = [x.empty((outer * inner, each.shape[1]), each.dtype) for each in (values, indices)]
    sort_rows(x.transpose((0, 2, 1)).reshape((outer * inner, extent)), rows[0], rows[1], order)
    for dense, result in zip(rows, (values, indices), strict=True):
        copy(dense.reshape((outer, inner, result.shape[1])).transpose((0, 2, 1)), result)
