"""Our kernels in Python. They promise nothing: no `align`, `in_bounds` or `T.distinct`.

Each takes a problem's buffers in order. Exponentials and roots are approximate, as Triton's are.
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


@T.kernel
def chain(x: Buffer, out: Buffer, *, kind: str, steps: int) -> None:
    own = x[T.thread_id()]

    @T.loop(steps, init=own)
    def last(step: Value, value: Value) -> Value:
        every = T.block_reduce(value, "sum") if kind == "add" else T.block_reduce(value, "max", nan_propagate=False)
        return T.fma(every, 1 / 1024, own)

    out[T.thread_id()] = last


# A block holds a stretch of a vector.


@T.kernel
def copy(x: Buffer, out: Buffer, *, tile: int) -> None:
    start = T.block_id() * tile
    T.store(out.at[start], T.load(x.at[start], tile))


@T.kernel
def gelu(x: Buffer, out: Buffer, *, tile: int) -> None:
    start = T.block_id() * tile
    values = T.load(x.at[start], tile).astype(T.float32)
    T.store(out.at[start], (values * (0.5 + 0.5 * T.erf(values * 0.5**0.5))).astype(out.dtype))


@T.kernel
def total(x: Buffer, out: Buffer, *, tile: int) -> None:
    T.atomic_add(out, T.reduce_sum(T.load(x.at[T.block_id() * tile], tile)), memory_order="relaxed")


@T.kernel
def argmax(x: Buffer, out: Buffer, peaks: Buffer, places: Buffer, count: Buffer, *, tile: int, blocks: int) -> None:
    """Each block publishes its tile's maximum, and the last to finish searches the best tile again."""

    def tile_of(block: Value) -> Value:
        return T.load(x.at[block * tile], tile, pad=-math.inf)

    T.store(peaks.at[T.block_id()], T.reduce_max(tile_of(T.block_id()), nan_propagate=True))
    ticket = T.atomic_add(count, T.full((), 1, T.int32), memory_order="acq_rel")

    @T.when(ticket.item() == blocks - 1)
    def _() -> None:
        _, winner = T.arg_reduce(T.load(peaks, blocks), "max", nan_propagate=True)
        _, place = T.arg_reduce(tile_of(winner.item().astype(T.index)), "max", nan_propagate=True)
        T.store(out, winner * tile + place)


@T.kernel
def compact(x: Buffer, out: Buffer, count: Buffer, *, tile: int) -> None:
    values = T.load(x.at[T.block_id() * tile], tile)
    odd = values & 1
    first = T.atomic_add(count, T.reduce_sum(odd), memory_order="relaxed")
    T.store(out.at[first + T.cumsum(odd, exclusive=True)], values, mask=odd == 1)


# A block holds whole rows.


def own_rows(array: Buffer, rows: int) -> T.Address:
    first = T.block_id() * rows
    return array.at[first, 0] if len(array.shape) == 2 else array.at[first]


def load_floats(source: T.Address | Buffer, *shape: int) -> Value:
    return T.load(source, shape).astype(T.float32)


@T.kernel
def row_sum(x: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    T.store(own_rows(out, rows), T.reduce_sum(T.load(own_rows(x, rows), (rows, width)), dtype=out.dtype))


@T.kernel
def row_max(x: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    values = T.load(own_rows(x, rows), (rows, width))
    T.store(own_rows(out, rows), T.reduce_max(values, nan_propagate=True if x.dtype.kind == "float" else None))


@T.kernel
def row_argmax(x: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    _, places = T.arg_reduce(T.load(own_rows(x, rows), (rows, width)), "max", nan_propagate=False)
    T.store(own_rows(out, rows), places)


@T.kernel
def top_k(
    x: Buffer,
    out: Buffer,
    places: Buffer,
    *,
    rows: int,
    width: int,
    k: int,
    kind: Extreme,
    nan_propagate: bool,
) -> None:
    best, at = T.top_k(T.load(own_rows(x, rows), (rows, width)), k, kind, nan_propagate=nan_propagate)
    T.store(own_rows(out, rows), best)
    T.store(own_rows(places, rows), at)


def over_root_mean_square(values: Value) -> Value:
    return values * T.rsqrt(T.reduce_sum(values * values, keepdims=True) * (1 / values.shape[1]) + EPSILON, fast=True)


@T.kernel
def rms_norm(x: Buffer, weight: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    normal = over_root_mean_square(load_floats(own_rows(x, rows), rows, width))
    T.store(own_rows(out, rows), (normal * load_floats(weight, width)).astype(out.dtype))


@T.kernel
def layer_norm(x: Buffer, weight: Buffer, bias: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    values = load_floats(own_rows(x, rows), rows, width)
    normal = over_root_mean_square(values - T.reduce_sum(values, keepdims=True) * (1 / width))
    T.store(own_rows(out, rows), (normal * load_floats(weight, width) + load_floats(bias, width)).astype(out.dtype))


def welford(left: Values, right: Values) -> Values:
    """Joins two groups' sizes, means and sums of squared deviations."""
    size, gap = left[0] + right[0], right[1] - left[1]
    pull = gap * (right[0] / size)
    return size, left[1] + pull, left[2] + right[2] + gap * pull * left[0]


@T.kernel
def variance(x: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    values = load_floats(own_rows(x, rows), rows, width)
    singles = T.full(values.shape, 1.0, T.float32), values, T.full(values.shape, 0.0, T.float32)
    T.store(own_rows(out, rows), T.reduce(singles, welford)[2] * (1 / width))


def add_scaled(left: Values, right: Values) -> Values:
    """Adds two numbers that are each held as a shift and a factor: exp(shift) * factor."""
    shift = T.maximum(left[0], right[0], nan_propagate=False)
    return shift, T.exp(left[0] - shift, fast=True) * left[1] + T.exp(right[0] - shift, fast=True) * right[1]


@T.kernel
def log_sum_exp(x: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    values = load_floats(own_rows(x, rows), rows, width)
    shift, factor = T.reduce((values, T.full(values.shape, 1.0, T.float32)), add_scaled)
    T.store(own_rows(out, rows), shift + T.log(factor))


@T.kernel
def row_cumsum(x: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    T.store(own_rows(out, rows), T.cumsum(T.load(own_rows(x, rows), (rows, width))))


def then(first: Values, second: Values) -> Values:
    """Composes two steps, each `state * decay + input`."""
    return first[0] * second[0], first[1] * second[0] + second[1]


@T.kernel
def recurrence(x: Buffer, decay: Buffer, out: Buffer, *, rows: int, width: int) -> None:
    steps = T.load(own_rows(decay, rows), (rows, width)), T.load(own_rows(x, rows), (rows, width))
    T.store(own_rows(out, rows), T.scan(steps, then)[1])


# A block walks along one row.


@T.kernel
def long_row_sum(x: Buffer, out: Buffer, *, tile: int) -> None:
    @T.loop(0, x.shape[1], tile, init=T.full(tile, 0, out.dtype))
    def sums(start: Value, sums: Value) -> Value:
        return sums + T.load(x.at[T.block_id(), start], tile).astype(out.dtype)

    T.store(out.at[T.block_id()], T.reduce_sum(sums))


def floats_of_row(x: Buffer, start: Value, tile: int) -> Value:
    return T.load(x.at[T.block_id(), start], tile, pad=-math.inf).astype(T.float32)


@T.kernel
def long_row_argmax(x: Buffer, out: Buffer, *, tile: int) -> None:
    @T.loop(0, x.shape[1], tile, init=(T.full(tile, -math.inf, T.float32), T.full(tile, 0, T.int32)))
    def leaders(start: Value, best: Value, starts: Value) -> Values:
        values = floats_of_row(x, start, tile)
        return T.maximum(values, best, nan_propagate=False), T.where(values > best, start.astype(T.int32), starts)

    best, starts = leaders
    ties = best == T.reduce_max(best, nan_propagate=False)
    T.store(out.at[T.block_id()], T.reduce_min(starts + T.iota(tile, dtype=T.int32), mask=ties))


def log_sum_exp_of_row(x: Buffer, tile: int) -> Value:
    @T.loop(0, x.shape[1], tile, init=(T.full((), -math.inf, T.float32), T.full((), 0.0, T.float32)))
    def running(start: Value, shift: Value, factor: Value) -> Values:
        values = floats_of_row(x, start, tile)
        peak = T.reduce_max(values, init=shift, nan_propagate=False)
        return peak, T.exp(shift - peak, fast=True) * factor + T.reduce_sum(T.exp(values - peak, fast=True))

    shift: Value = running[0]
    return shift + T.log(running[1])


@T.kernel
def long_softmax(x: Buffer, out: Buffer, *, tile: int) -> None:
    shift = log_sum_exp_of_row(x, tile)

    # Backwards, since the end of the row is the likeliest to be in the L2 still.
    @T.loop(T.ceildiv(x.shape[1], tile) - 1, -1, -1)
    def _(step: Value) -> None:
        shares = T.exp(floats_of_row(x, step * tile, tile) - shift, fast=True)
        T.store(out.at[T.block_id(), step * tile], shares.astype(out.dtype))


@T.kernel
def long_cross_entropy(x: Buffer, keys: Buffer, out: Buffer, *, tile: int) -> None:
    row = T.block_id()
    T.store(out.at[row], log_sum_exp_of_row(x, tile) - x[row, keys[row]].astype(T.float32))


# A block works down some columns.


def sum_down(at: Callable[[Value], T.Address], height: Value | int, rows: int, columns: int) -> Value:
    @T.loop(0, height, rows, init=T.full((rows, columns), 0.0, T.float32))
    def sums(row: Value, sums: Value) -> Value:
        return sums + load_floats(at(row), rows, columns)

    return T.reduce_sum(sums, 0)


@T.kernel
def column_sum(x: Buffer, out: Buffer, *, rows: int, columns: int, span: int) -> None:
    left, top = T.block_id(0) * columns, T.block_id(1) * span
    T.atomic_add(out.at[left], sum_down(lambda row: x.at[top + row, left], span, rows, columns), memory_order="relaxed")


@T.kernel
def middle_sum(x: Buffer, out: Buffer, *, rows: int, columns: int) -> None:
    batch, left = T.block_id(0), T.block_id(1) * columns
    T.store(out.at[batch, left], sum_down(lambda row: x.at[batch, row, left], x.shape[1], rows, columns))


@T.kernel
def middle_cumsum(x: Buffer, out: Buffer, *, height: int, columns: int) -> None:
    batch, left = T.block_id(0), T.block_id(1) * columns
    T.store(out.at[batch, 0, left], T.cumsum(T.load(x.at[batch, 0, left], (height, columns)), 0))


# Atomics on places that keys name.


@T.kernel
def scatter_keys(x: Buffer, keys: Buffer, out: Buffer, *, tile: int, atomic: Callable[..., Value]) -> None:
    with T.privatize(out):

        @T.loop(T.block_id() * tile, x.shape[0], T.grid_dim() * tile)
        def _(start: Value) -> None:
            atomic(out.at[T.load(keys.at[start], tile, pad=-1)], T.load(x.at[start], tile), memory_order="relaxed")


@T.kernel
def histogram(keys: Buffer, out: Buffer, *, tile: int) -> None:
    with T.privatize(out):

        @T.loop(T.block_id() * tile, keys.shape[0], T.grid_dim() * tile)
        def _(start: Value) -> None:
            T.atomic_add(out.at[T.load(keys.at[start], tile, pad=-1)], 1, memory_order="relaxed")


@T.kernel
def tickets(keys: Buffer, out: Buffer, count: Buffer, *, tile: int) -> None:
    """Numbers the elements of each key from 0, in any order."""
    start = T.block_id() * tile
    with T.privatize(count):
        queues = count.at[T.load(keys.at[start], tile, pad=-1)]
        T.store(out.at[start], T.atomic_add(queues, 1, memory_order="relaxed"))
