"""Sorts lines that are too long for one block, a byte of the key at a time from the least significant.

Each block has a span of one line. A pass counts each span's digits, scans the counts, and moves the elements.
"""

from typing import Literal, NamedTuple

import tile_mlir as T

from ._arrays import Strided, copy
from ._combining import FULL_GRID, THREADS
from ._scan import scan

DIGIT_BITS = 8
DIGITS = 1 << DIGIT_BITS
TILE = 2048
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
    """The block's line, its place among the line's `parts` blocks, their number, and where its span ends."""
    parts = T.ceildiv(x.shape[1], length)
    part = T.block_id() % parts
    return T.block_id() // parts, part, parts, T.minimum((part + 1) * length, x.shape[1])


def is_before(end: T.Value, start: T.Value) -> T.Value:
    return T.iota(TILE, 0, T.int32) < T.minimum(end - start, TILE).astype(T.int32)


def count_into(bins: T.Buffer, digits: T.Value, mask: T.Value) -> None:
    T.atomic_add(bins.at[digits], T.full(TILE, 1, bins.dtype), mask=mask, memory_order="relaxed", scope="block")


@T.kernel(threads=THREADS)
def count_digits(x: T.Buffer, counts: T.Buffer, length: T.Value, shift: T.Value, *, order: Order) -> None:
    """A line of `counts` has each span's count of digit 0, then of digit 1, and so on."""
    line, part, parts, end = locate_span(x, length)
    bins = T.alloc_shared(DIGITS, T.int32)
    T.store(bins, T.full(DIGITS, 0, T.int32))
    for start in range(part * length, end, TILE):
        count_into(bins, order.digit(T.load(x.at[line, start], TILE), shift), is_before(end, start))
    # Starting one place on makes the scan exclusive.
    places = T.iota(DIGITS, 0, T.index) * parts + part + 1
    total = T.load(bins, DIGITS)
    T.store(
        counts.at[T.full(DIGITS, line, T.index), places % (DIGITS * parts)], T.where(places < DIGITS * parts, total, 0)
    )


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
) -> None:
    """Sorting a tile by its digits ranks the elements, and makes the writes of each digit neighbours."""
    line, part, parts, end = locate_span(x, length)
    bins = T.alloc_shared(DIGITS, T.int32)
    free = T.load(starts.at[T.full(DIGITS, line, T.index), T.iota(DIGITS, 0, T.index) * parts + part])
    for start in range(part * length, end, TILE):
        chunk, is_real = T.load(x.at[line, start], TILE), is_before(end, start)
        digits = order.digit(chunk, shift)
        T.store(bins, T.full(DIGITS, 0, T.int32))
        count_into(bins, digits, is_real)
        digits, at = T.sort(T.where(is_real, digits, DIGITS - 1))
        counts = T.load(bins, DIGITS).astype(free.dtype)
        bases = T.take_along_axis(free - T.cumsum(counts, exclusive=True), digits)
        free += counts

        lines, places = T.full(TILE, line, T.index), bases + T.iota(TILE, 0, free.dtype)
        if origins is None:
            came_from = at.astype(indices.dtype) + start.astype(indices.dtype)
        else:
            came_from = T.take_along_axis(T.load(origins.at[line, start], TILE), at)
        T.store(values.at[lines, places], T.take_along_axis(order.term(chunk), at), mask=is_real)
        T.store(indices.at[lines, places], came_from, mask=is_real)


def sort_rows(x: Strided, values: Strided, indices: Strided, order: Order) -> None:
    """The results' rows may be shorter, and then take the best."""
    rows, extent = x.shape
    length = TILE * T.ceildiv(T.ceildiv(extent, TILE), T.ceildiv(FULL_GRID, rows))
    parts = T.ceildiv(extent, length)
    counts = x.empty((rows, DIGITS * parts), indices.dtype)
    shifts = range(0, x.dtype.bits, DIGIT_BITS)
    spares = [(x.empty(x.shape), x.empty(x.shape, indices.dtype)) for _ in shifts[1:3]]
    elements, origins = x.argument, None
    for turn, shift in enumerate(shifts):
        targets = [each.argument for each in ((values, indices) if shift == shifts[-1] else spares[turn % 2])]
        count_digits.launch(elements, counts.argument, length, shift, grid=rows * parts, order=order)
        starts = scan(counts.array, "sum", dtype=counts.dtype)
        move_by_digit.launch(elements, origins, starts, *targets, length, shift, grid=rows * parts, order=order)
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
