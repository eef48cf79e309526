"""Keeps the best `k` of each row, in their old order, for a `k` that is too large for one block.

It finds the key of the k-th best a byte at a time from the most significant, and then keeps the elements up to it.
"""

from typing import Any

import tile_mlir as T

from ._arrays import Strided, launch
from ._combining import FULL_GRID, THREADS
from ._radix_sort import DIGIT_BITS, DIGITS, Order, Span, choose_tile, count_in_span, is_before, key_type


def find_threshold(
    histograms: T.Buffer, row: T.Value, k: T.Value, digits: int, key: T.DType
) -> tuple[T.Value, T.Value]:
    """The first `digits` of the k-th best key, and how many of the best `k` start with those."""
    prefix, wanted = T.full((), 0, key), T.full((), k.astype(histograms.dtype))
    for known in range(digits):
        counts = T.load(histograms.at[row, known, 0], DIGITS)
        is_better = T.cumsum(counts) < wanted
        prefix = prefix << DIGIT_BITS | T.reduce_sum(is_better.astype(key))
        wanted -= T.reduce_sum(counts, mask=is_better)
    return prefix, wanted


@T.kernel(threads=THREADS)
def count_next_digit(
    x: T.Buffer, histograms: T.Buffer, length: T.Value, k: T.Value, *, order: Order, tile: int, known: int
) -> None:
    span, key = Span.locate(x, length), key_type(x.dtype)
    prefix, _ = find_threshold(histograms, span.row, k, known, key)
    shift = key.bits - (known + 1) * DIGIT_BITS

    def classify(chunk: T.Value) -> tuple[T.Value, T.Value]:
        leading = order.key(chunk) >> shift
        return leading.astype(T.uint8), leading >> DIGIT_BITS == prefix

    counts = count_in_span(x, span, tile, classify).astype(histograms.dtype)
    T.atomic_add(histograms.at[span.row, known, 0], counts, mask=counts != 0, memory_order="relaxed")


@T.kernel(threads=THREADS)
def keep_up_to_threshold(
    x: T.Buffer, histograms: T.Buffer, values: T.Buffer, indices: T.Buffer, k: T.Value, *, order: Order, tile: int
) -> None:
    start, row, key = T.block_id(0) * tile, T.block_id(1), key_type(x.dtype)
    chunk, is_real = T.load(x.at[row, start], tile), is_before(x.shape[1], start, tile)
    threshold, wanted_ties = find_threshold(histograms, row, k, key.bits // DIGIT_BITS, key)
    is_better, is_tie = (each & is_real for each in (order.key(chunk) < threshold, order.key(chunk) == threshold))

    flags = [each.astype(indices.dtype) for each in (is_better, is_tie)]
    before = T.grid_scan(T.stack([T.reduce_sum(each) for each in flags]), "sum", along=0)
    better, ties = (before[kind] + T.cumsum(flags[kind], exclusive=True) for kind in range(2))
    places = T.full(tile, row), better + T.minimum(ties, wanted_ties)
    is_kept = is_better | is_tie & (ties < wanted_ties)
    T.store(values.at[places], chunk, mask=is_kept)
    T.store(indices.at[places], start.astype(indices.dtype) + T.iota(tile, 0, indices.dtype), mask=is_kept)


def radix_select(x: Strided, values: Strided, indices: Strided, order: Order) -> None:
    """The arrays are matrices, with no more rows than a grid has along y. The results' rows have `k` elements."""
    (rows, extent), k = x.shape, values.shape[1]
    tile = choose_tile(x)
    length = tile * T.ceildiv(T.ceildiv(extent, tile), T.ceildiv(2 * FULL_GRID, rows))
    parts = T.ceildiv(extent, length)
    options: dict[str, Any] = {"order": order, "tile": tile}
    digits = key_type(x.dtype).bits // DIGIT_BITS
    histograms = x.zeros((rows, digits, DIGITS), indices.dtype)
    for known in range(digits):
        launch(count_next_digit, x, histograms, length, k, grid=rows * parts, known=known, **options)
    grid = T.ceildiv(extent, tile), rows
    launch(keep_up_to_threshold, x, histograms, values, indices, k, grid=grid, **options)
