"""Our kernels in Python. They promise nothing: no `align`, `in_bounds` or `T.distinct`.

Each takes a problem's buffers in order. Exponentials, roots and divisions are approximate, as Triton's are.
"""

import math
from collections.abc import Callable
from typing import Literal

from scatter_add import scatter_add
from softmax import softmax as softmax

import tile_mlir as T
from tile_mlir import Buffer, Value

from .problems import EPSILON

Extreme = Literal["min", "max"]
Values = tuple[Value, ...]

scatter_rows = scatter_add


def own(count: int, axis: int = 0) -> slice:
    """This block's part of an axis that the blocks take `count` at a time."""
    first = T.block_id(axis) * count
    return slice(first, first + count)


@T.kernel
def chain(x: Buffer, out: Buffer, *, kind: str, steps: int, unroll: int) -> None:
    value = start = x[T.thread_id()]
    for _ in T.range(steps // unroll):
        for _ in range(unroll):
            every = T.block_reduce(value, "sum") if kind == "add" else T.block_reduce(value, "max", nan_propagate=False)
            value = T.fma(every, 1 / 1024, start)
    out[T.thread_id()] = value


# A block holds a stretch of a vector.


@T.kernel
def copy(x: Buffer, out: Buffer, *, tile: int) -> None:
    out[own(tile)] = x[own(tile)]


@T.kernel
def gelu(x: Buffer, out: Buffer, *, tile: int) -> None:
    values = x[own(tile)].astype(T.float32)
    out[own(tile)] = values * (0.5 + 0.5 * T.erf(values * 0.5**0.5))


@T.kernel
def total(x: Buffer, out: Buffer, *, tile: int) -> None:
    T.atomic_add(out, T.reduce_sum(x[own(tile)]), memory_order="relaxed")


@T.kernel
def argmax(x: Buffer, out: Buffer, peaks: Buffer, places: Buffer, count: Buffer, *, tile: int, blocks: int) -> None:
    """Each block publishes its tile's maximum, and the last to finish searches the best tile again."""
    peaks[T.block_id()] = T.reduce_max(T.load(x.at[own(tile)], pad=-math.inf), nan_propagate=True)
    if T.atomic_add(count, T.full((), 1, T.int32), memory_order="acq_rel") == blocks - 1:
        start = T.arg_reduce(peaks[:blocks], "max", nan_propagate=True)[1] * tile
        out[0] = start + T.arg_reduce(T.load(x.at[start], tile, pad=-math.inf), "max", nan_propagate=True)[1]


@T.kernel
def compact(x: Buffer, out: Buffer, count: Buffer, *, tile: int) -> None:
    values = x[own(tile)]
    odd = values & 1
    first = T.atomic_add(count, T.reduce_sum(odd), memory_order="relaxed")
    T.store(out.at[first + T.cumsum(odd, exclusive=True)], values, mask=odd == 1)


# A block holds whole rows.


@T.kernel
def row_sum(x: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    out[own(rows)] = T.reduce_sum(x[own(rows), :width], dtype=out.dtype)


@T.kernel
def row_max(x: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    out[own(rows)] = T.reduce_max(x[own(rows), :width], nan_propagate=True if x.dtype.kind == "float" else None)


@T.kernel
def row_argmax(x: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    _, out[own(rows)] = T.arg_reduce(x[own(rows), :width], "max", nan_propagate=False)


@T.kernel
def top_k(
    x: Buffer, out: Buffer, places: Buffer, *, rows: int, width: int, k: int, kind: Extreme, nan_propagate: bool
) -> None:
    out[own(rows), :k], places[own(rows), :k] = T.top_k(x[own(rows), :width], k, kind, nan_propagate=nan_propagate)


def over_root_mean_square(values: Value) -> Value:
    return values * T.rsqrt(T.reduce_sum(values * values, keepdims=True) * (1 / values.shape[1]) + EPSILON, fast=True)


@T.kernel
def rms_norm(x: Buffer, weight: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    normal = over_root_mean_square(x[own(rows), :width].astype(T.float32))
    out[own(rows), :width] = normal * weight[:width].astype(T.float32)


@T.kernel
def layer_norm(x: Buffer, weight: Buffer, bias: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    values = x[own(rows), :width].astype(T.float32)
    normal = over_root_mean_square(values - T.reduce_sum(values, keepdims=True) * (1 / width))
    out[own(rows), :width] = normal * weight[:width].astype(T.float32) + bias[:width].astype(T.float32)


def welford(left: Values, right: Values) -> Values:
    """Joins two groups' sizes, means and sums of squared deviations."""
    size, gap = left[0] + right[0], right[1] - left[1]
    pull = gap * T.divide(right[0], size, fast=True)
    return size, left[1] + pull, left[2] + right[2] + gap * pull * left[0]


@T.kernel
def variance(x: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    values = x[own(rows), :width].astype(T.float32)
    singles = T.full(values.shape, 1.0, T.float32), values, T.full(values.shape, 0.0, T.float32)
    out[own(rows)] = T.reduce(singles, welford)[2] * (1 / width)


def add_scaled(left: Values, right: Values) -> Values:
    """Adds two numbers that are each held as a shift and a factor: exp(shift) * factor."""
    shift = T.maximum(left[0], right[0], nan_propagate=False)
    return shift, T.exp(left[0] - shift, fast=True) * left[1] + T.exp(right[0] - shift, fast=True) * right[1]


@T.kernel
def log_sum_exp(x: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    values = x[own(rows), :width].astype(T.float32)
    shift, factor = T.reduce((values, T.full(values.shape, 1.0, T.float32)), add_scaled)
    out[own(rows)] = shift + T.log(factor)


@T.kernel
def row_cumsum(x: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    out[own(rows), :width] = T.cumsum(x[own(rows), :width])


def then(first: Values, second: Values) -> Values:
    """Composes two steps, each `state * decay + input`."""
    return first[0] * second[0], first[1] * second[0] + second[1]


@T.kernel
def recurrence(x: Buffer, decay: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    _, out[own(rows), :width] = T.scan((decay[own(rows), :width], x[own(rows), :width]), then)


# A block walks along one row.


@T.kernel
def long_row_sum(x: Buffer, out: Buffer, *, tile: int) -> None:
    sums = T.full(tile, 0, out.dtype)
    for start in range(0, x.shape[1], tile):
        sums += x[T.block_id(), start : start + tile].astype(out.dtype)
    out[T.block_id()] = T.reduce_sum(sums)


def floats_of_row(x: Buffer, start: Value | int, tile: int) -> Value:
    return T.load(x.at[T.block_id(), start : start + tile], pad=-math.inf).astype(T.float32)


@T.kernel
def long_row_argmax(x: Buffer, out: Buffer, *, tile: int) -> None:
    best, starts = T.full(tile, -math.inf, T.float32), T.full(tile, 0, T.int32)
    for start in range(0, x.shape[1], tile):
        values = floats_of_row(x, start, tile)
        starts = T.where(values > best, T.full((), start, T.int32), starts)
        best = T.maximum(values, best, nan_propagate=False)
    ties = best == T.reduce_max(best, nan_propagate=False)
    out[T.block_id()] = T.reduce_min(starts + T.iota(tile, dtype=T.int32), mask=ties)


@T.function
def log_sum_exp_of_row(x: Buffer, tile: int) -> Value:
    shift, factor = T.full((), -math.inf, T.float32), T.full((), 0.0, T.float32)
    for start in range(0, x.shape[1], tile):
        values = floats_of_row(x, start, tile)
        peak = T.reduce_max(values, init=shift, nan_propagate=False)
        factor = T.exp(shift - peak, fast=True) * factor + T.reduce_sum(T.exp(values - peak, fast=True))
        shift = peak
    return shift + T.log(factor)


@T.kernel
def long_softmax(x: Buffer, out: Buffer, *, tile: int) -> None:
    shift = log_sum_exp_of_row(x, tile)
    # Backwards, since the end of the row is the likeliest to be in the L2 still.
    for start in reversed(range(0, x.shape[1], tile)):
        out[T.block_id(), start : start + tile] = T.exp(floats_of_row(x, start, tile) - shift, fast=True)


@T.kernel
def long_cross_entropy(x: Buffer, keys: Buffer, out: Buffer, *, tile: int) -> None:
    row = T.block_id()
    out[row] = log_sum_exp_of_row(x, tile) - x[row, keys[row]].astype(T.float32)


# A block works down some columns.


@T.kernel
def column_sum(x: Buffer, out: Buffer, *, rows: int, columns: int, span: int) -> None:
    top, sums = T.block_id(1) * span, T.full((rows, columns), 0.0, T.float32)
    for row in range(top, top + span, rows):
        sums += x[row : row + rows, own(columns)].astype(T.float32)
    T.atomic_add(out.at[own(columns)], T.reduce_sum(sums, 0), memory_order="relaxed")


@T.kernel
def middle_sum(x: Buffer, out: Buffer, *, batches: int, rows: int, columns: int) -> None:
    sums = T.full((batches, rows, columns), 0.0, T.float32)
    for row in range(0, x.shape[1], rows):
        sums += x[own(batches), row : row + rows, own(columns, 1)].astype(T.float32)
    out[own(batches), own(columns, 1)] = T.reduce_sum(sums, 1)


@T.kernel
def middle_cumsum(x: Buffer, out: Buffer, *, batches: int, height: int, columns: int) -> None:
    out[own(batches), :height, own(columns, 1)] = T.cumsum(x[own(batches), :height, own(columns, 1)], 1)


# Atomics on places that keys name.


@T.kernel
def scatter_keys(x: Buffer, keys: Buffer, out: Buffer, *, tile: int, atomic: Callable[..., Value]) -> None:
    with T.privatize(out):
        for start in range(T.block_id() * tile, x.shape[0], T.grid_dim() * tile):
            atomic(out.at[T.load(keys.at[start], tile, pad=-1)], x[start : start + tile], memory_order="relaxed")


@T.kernel
def histogram(keys: Buffer, out: Buffer, *, tile: int) -> None:
    with T.privatize(out):
        for start in range(T.block_id() * tile, keys.shape[0], T.grid_dim() * tile):
            T.atomic_add(out.at[T.load(keys.at[start], tile, pad=-1)], 1, memory_order="relaxed")


@T.kernel
def tickets(keys: Buffer, out: Buffer, count: Buffer, *, tile: int) -> None:
    """Numbers the elements of each key from 0, in any order."""
    with T.privatize(count):
        out[own(tile)] = T.atomic_add(count.at[T.load(keys.at[own(tile)], pad=-1)], 1, memory_order="relaxed")
