"""Sorts rows that are too long for one block, a byte of the key at a time from the least significant.

Each block has a tile of one row. A pass counts each tile's digits, scans the counts, and moves the elements.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import tile_mlir as T

from ._arrays import Strided, launch, next_power_of_two
from ._combining import FULL_GRID, THREADS, choose_monoid
from ._scan import scan_into

DIGIT_BITS = 8
DIGITS = 1 << DIGIT_BITS
SHARE = 16
"""The most elements of up to 32 bits that a thread moves at once."""
WARPS = THREADS // 32
"""The most that a block has."""
UNSIGNED = {8: T.uint8, 16: T.uint16, 32: T.uint32, 64: T.uint64}


def key_type(element: T.DType) -> T.DType:
    """Some 8-bit floats leave no key free for NaN at either end, so they take those of float16."""
    return UNSIGNED[max(element.bits, 16 if element.kind == "float" else 8)]


class Order(NamedTuple):
    """Which elements come first, as in `T.top_k`. It is a kernel's constant."""

    op: Literal["min", "max", "absmax"]
    nan_propagate: bool | None

    def term(self, elements: T.Value) -> T.Value:
        return abs(elements) if self.op == "absmax" else elements

    def key(self, elements: T.Value) -> T.Value:
        """An unsigned number that is least for the best element."""
        dtype, unsigned = elements.dtype, key_type(elements.dtype)
        if dtype.bits < unsigned.bits:
            elements = elements.astype(T.float16 if dtype.kind == "float" else unsigned)
        key = self.term(elements).view(unsigned)
        sign = 1 << (unsigned.bits - 1)
        if dtype.kind == "float":
            key = T.where(key >= sign, ~key, key | sign)
        elif dtype.kind == "int" and self.op != "absmax":
            key ^= sign
        if self.op != "min":
            key = ~key
        if dtype.kind == "float":
            key = T.where(T.isnan(elements), 0 if self.nan_propagate else unsigned.highest, key)
        return key

    def digit(self, elements: T.Value, shift: T.Value) -> T.Value:
        return (self.key(elements) >> shift.astype(key_type(elements.dtype))).astype(T.uint8)


class Span(NamedTuple):
    """The elements of a row that fall to a block, which is number `part` of the row's `parts`."""

    row: T.Value
    part: T.Value
    parts: T.Value
    start: T.Value
    end: T.Value

    @staticmethod
    def locate(x: T.Buffer, length: T.Value) -> "Span":
        parts = T.ceildiv(x.shape[1], length)
        part = T.block_id() % parts
        return Span(T.block_id() // parts, part, parts, part * length, T.minimum((part + 1) * length, x.shape[1]))

    def slots(self, table: T.Buffer, offset: int) -> T.Address:
        """A row of `table` has each span's number for digit 0, then for digit 1, and so on."""
        return table.at[T.full(DIGITS, self.row), T.iota(DIGITS, 0, T.index) * self.parts + self.part + offset]


def choose_tile(x: Strided) -> int:
    largest = SHARE * THREADS // T.ceildiv(x.dtype.bits, 32)
    return min(max(next_power_of_two(x.size // FULL_GRID * 2), 4 * THREADS), largest)


def is_before(end: T.Value | int, start: T.Value, tile: int) -> T.Value:
    return T.iota(tile, 0, T.int32) < T.minimum(end - start, tile).astype(T.int32)


@T.function
def count_in_span(
    x: T.Buffer, span: Span, tile: int, classify: Callable[[T.Value], tuple[T.Value, T.Value | bool]]
) -> T.Value:
    """How often each digit occurs. `classify` gives the elements' digits, and which of them count."""
    bins = T.alloc_shared(DIGITS, T.int32)
    T.store(bins, T.full(DIGITS, 0, T.int32))
    for start in T.range(span.start, span.end, tile):
        digits, counts = classify(T.load(x.at[span.row, start], tile))
        mask = is_before(span.end, start, tile) & counts
        T.atomic_add(bins.at[digits], T.full(tile, 1, T.int32), mask=mask, memory_order="relaxed", scope="block")
    return T.load(bins, DIGITS)


@T.kernel(threads=THREADS)
def count_digits(x: T.Buffer, counts: T.Buffer, shift: T.Value, *, order: Order, tile: int) -> None:
    """Writes the counts one place on, so that their inclusive scan gives where each digit starts."""
    span = Span.locate(x, T.constant(tile, T.index))
    T.store(span.slots(counts, 1), count_in_span(x, span, tile, lambda chunk: (order.digit(chunk, shift), True)))
    T.store(counts.at[span.row, 0], T.full((), 0, counts.dtype), mask=span.part == 0)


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
    shift: T.Value,
    *,
    order: Order,
    tile: int,
) -> None:
    """Sorts its tile by its digits in workgroup memory first, so that neighbours write neighbours."""
    span = Span.locate(x, T.constant(tile, T.index))
    counts, bases = T.alloc_shared((WARPS, DIGITS), T.int32), T.alloc_shared(DIGITS, starts.dtype)
    sorted_values, sorted_origins = T.alloc_shared(tile, x.dtype), T.alloc_shared(tile, indices.dtype)
    free = T.load(span.slots(starts, 0))
    warp, share = T.thread_id() // T.warp_size(), tile // THREADS
    offsets = [((warp * share + turn) * T.warp_size() + T.lane_id()).astype(T.uint32) for turn in range(share)]

    last = T.minimum(span.end - span.start, tile).astype(T.uint32) - 1
    places = [span.start + T.minimum(offset, last).astype(T.index) for offset in offsets]
    elements = [x[span.row, place] for place in places]
    came_from = [place if origins is None else origins[span.row, place] for place in places]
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
    for element, origin, digit, rank in zip(elements, came_from, digits, ranks, strict=True):
        position = (counts[warp, digit] + rank).astype(T.uint32)
        sorted_values[position], sorted_origins[position] = order.term(element), origin

    chunk, rows, positions = T.load(sorted_values, tile), T.full(tile, span.row), T.iota(tile, 0, T.uint32)
    targets = T.load(bases.at[order.digit(chunk, shift)], in_bounds=True) + positions.astype(bases.dtype)
    T.store(values.at[rows, targets], chunk, mask=positions <= last)
    T.store(indices.at[rows, targets], T.load(sorted_origins, tile), mask=positions <= last)


def radix_sort(x: Strided, origins: Strided | None, values: Strided, indices: Strided, order: Order) -> None:
    """The arrays are matrices. The results' rows may be shorter, and then take the best."""
    tile = choose_tile(x)
    parts = T.ceildiv(x.shape[1], tile)
    options: dict[str, Any] = {"grid": x.shape[0] * parts, "order": order, "tile": tile}
    counts = x.empty((x.shape[0], DIGITS * parts), indices.dtype)
    shifts = range(0, key_type(x.dtype).bits, DIGIT_BITS)
    spares = [(x.empty(x.shape), x.empty(x.shape, indices.dtype)) for _ in shifts[1:3]]
    starts, monoid = counts.empty(counts.shape), choose_monoid("sum", None, counts.dtype, counts.dtype)
    sources: tuple[Strided, Strided | None] = x, origins
    for turn, shift in enumerate(shifts):
        targets = (values, indices) if shift == shifts[-1] else spares[turn % 2]
        launch(count_digits, sources[0], counts, shift, **options)
        scan_into(starts, counts, 1, monoid)
        launch(move_by_digit, *sources, starts, *targets, shift, **options)
        sources = targets
