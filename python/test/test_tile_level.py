"""Kernels in which the block holds tiles, against NumPy."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scatter_add import scatter_add
from softmax import softmax

import tile_mlir as T

RELAXED = {"memory_order": "relaxed"}


def check(run, function, x, expected):
    """`function` of the tile `x` gives the tiles `expected`."""

    def body(array, *outs):
        for out, tile in zip(outs, function(T.load(array, x.shape)), strict=True):
            T.store(out, tile.astype(out.dtype))

    outs = [np.zeros(np.shape(each)) for each in expected]
    run(T.kernel(body), x, *outs, threads=64)
    for number, (out, each) in enumerate(zip(outs, expected, strict=True)):
        assert_array_equal(out, each, f"result {number}")


def test_softmax(run, random, float_dtype):
    x = random.normal(0, 3, (5, 300)).astype(float_dtype)
    out = np.zeros_like(x)
    run(softmax, x, out, grid=5, width=320)
    powers = np.exp(x.astype(float))
    tolerance = {"float16": 1e-3, "bfloat16": 8e-3}.get(x.dtype.name, 1e-5)
    assert_allclose(out.astype(float), powers / powers.sum(1, keepdims=True), rtol=tolerance, atol=1e-7)


def test_softmax_of_a_transposed_view_on_amd(random):
    x, out = random.normal(0, 3, (70, 3)).astype(np.float32).T, np.zeros((3, 70), np.float32)
    softmax.launch(x, out, grid=3, width=70, target="gfx942")
    assert_allclose(out, np.exp(x) / np.exp(x).sum(1, keepdims=True), rtol=1e-5)


def test_scatter_add(run, random):
    x, keys = random.integers(-9, 9, (301, 12)).astype(np.float32), random.integers(-1, 8, 301)
    out, expected, inside = np.ones((7, 12), np.float32), np.ones((7, 12)), (keys >= 0) & (keys < 7)
    np.add.at(expected, keys[inside], x[inside])
    run(scatter_add, x, keys, out, grid=3, width=12)
    assert_array_equal(out, expected)


def test_broadcasting(run, random):
    def formulas(x):
        rows, columns = T.iota(6, dtype=T.int32), T.iota(20, dtype=T.int32)
        return [
            x + columns,
            (rows[:, None] + 1) * columns[None, :],
            T.where(rows[:, None] >= columns, x, -1),
            x - T.reduce_max(x, keepdims=True),
            x - T.reduce_min(x, 0, keepdims=True),
            x * T.reduce_sum(T.reduce_sum(x)),
            x + T.reduce_sum(rows).item(),
            rows[:, None],
            T.full((2, 6, 20), x) + T.iota((2, 6, 20), 0, T.int32),
        ]

    x = random.integers(-9, 9, (6, 20), np.int32)
    rows, columns = np.arange(6)[:, None], np.arange(20)
    expected = [x + columns, (rows + 1) * columns, np.where(rows >= columns, x, -1), x - x.max(1, keepdims=True)]
    check(run, formulas, x, [*expected, x - x.min(0), x * x.sum(), x + 15, rows, [x, x + 1]])


def test_float_reductions(run, random):
    def formulas(x):
        return [
            *(T.reduce_max(x, nan_propagate=flag) for flag in (True, False)),
            T.reduce_min(x, 0, nan_propagate=False, init=-7),
            T.reduce_absmax(x, nan_propagate=False),
            T.reduce_abssum(x, nan_propagate=False, dtype=T.float32),
            T.reduce_sum(x, mask=x > 0),
            T.reduce_sum(x, mask=x > 0, init=T.reduce_sum(x, mask=x < 0, keepdims=True), keepdims=True),
            *T.arg_reduce(x, "max", nan_propagate=False),
        ]

    x = random.integers(-9, 9, (3, 40)).astype(np.float16)
    x[1, 17] = math.nan
    expected = [x.max(1), np.nanmax(x, 1), np.minimum(np.nanmin(x, 0), -7), np.nanmax(abs(x), 1), np.nansum(abs(x), 1)]
    expected += [np.where(x > 0, x, 0).sum(1), np.nansum(x, 1, keepdims=True), np.nanmax(x, 1), np.nanargmax(x, 1)]
    check(run, formulas, x, expected)


def test_unsigned_reductions_and_scans(run, random):
    def formulas(x):
        return [
            *(
                T.reduce_max(x),
                T.reduce_sum(x, dtype=T.int32),
                T.reduce_sum(x > 99, dtype=T.int32),
                T.reduce_prod(x | 1),
            ),
            *(T.reduce_bitand(x, 0), T.reduce_bitor(x, 0), T.reduce_bitxor(x), T.arg_reduce(x, "min")[1]),
            *(T.cumsum(x, 0, exclusive=True), T.scan(x, "max", reverse=True)),
            T.scan(x, lambda earlier, later: T.where(later > 200, later, earlier)),
            T.reduce((x, T.iota(x.shape)), lambda earlier, later: later)[1],
        ]

    x = random.integers(0, 256, (3, 40), np.uint8)
    expected = [x.max(1), x.sum(1), (x > 99).sum(1), (x | 1).prod(1, np.uint8)]
    expected += [np.bitwise_and.reduce(x), np.bitwise_or.reduce(x), np.bitwise_xor.reduce(x, 1), x.argmin(1)]
    expected += [x.cumsum(0, np.uint8) - x, np.maximum.accumulate(x[:, ::-1], 1)[:, ::-1]]
    expected += [np.take_along_axis(x, np.maximum.accumulate(np.where(x > 200, np.arange(40), 0), 1), 1), [39] * 3]
    check(run, formulas, x, expected)


def test_layouts(run, random):
    layout = "mma_sync 16x16 warps 1x2"

    def formulas(x):
        fragment = T.to_fragment(x, 4, layout) + T.thread_id().astype(x.dtype)
        return [T.convert_layout(x, layout) * 2, T.from_fragment(fragment, (16, 16), layout)]

    x = random.integers(-9, 9, (16, 16), np.int32)
    row, column = np.indices(x.shape)
    check(run, formulas, x, [2 * x, x + column // 8 * 32 + row % 8 * 4 + column % 8 // 2])


def test_histogram_of_bytes_in_workgroup_memory(run, random):
    @T.kernel(threads=64)
    def histogram(keys, out, *, tile=128):
        keys, out = T.distinct(keys, out)
        bins, first = T.alloc_shared(256, T.int32), T.block_id() * tile
        T.store(bins, T.full(256, 0, T.int32))
        T.atomic_add(bins.at[T.load(keys.at[first], tile)], 1, mask=first + T.iota(tile) < keys.shape[0], **RELAXED)
        T.atomic_add(out, T.load(bins, 256), **RELAXED)

    keys, out = random.integers(0, 256, 300, np.uint8), np.zeros(256, np.int32)
    run(histogram, keys, out, grid=T.ceildiv(300, 128))
    assert_array_equal(out, np.bincount(keys, minlength=256))


def test_workgroup_memory_past_the_static_limit(run):
    @T.kernel(threads=64)
    def flip(out, *, words):
        shared, me = T.alloc_shared(words, T.int32), T.thread_id()
        shared[words - 1 - me] = me.astype(T.int32)
        T.sync_threads()
        out[me] = shared[words - 64 + me]

    out = np.zeros(64, np.int32)
    run(flip, out, words=16_000)
    assert_array_equal(out, np.arange(64)[::-1])
    assert flip.compile(out, target="sm_90", words=64).workgroup_memory == {"flip": (256, 0)}
    assert flip.compile(out, target="sm_90", words=16_000).workgroup_memory["flip"].dynamic_bytes == 64_000


def test_gathers_tickets_and_carried_tiles(run):
    @T.kernel(threads=32)
    def mixed(x, out, sums, tickets):
        rows, columns = T.iota(4), T.iota(3)
        T.store(out, x[columns[None, :], rows[:, None]])

        @T.loop(x.shape[0], init=T.full(4, 0, x.dtype))
        def total(row, earlier):
            return earlier + T.atomic_load(x.at[row, 0], 4, **RELAXED)

        ticket = T.atomic_add(tickets, T.full((), 1, T.int32), memory_order="acq_rel")

        @T.when(ticket == 2)
        def _():
            T.atomic_store(sums, total, **RELAXED)

    x, out = np.arange(12, dtype=np.float32).reshape(3, 4), np.zeros((4, 3), np.float32)
    sums, tickets = np.zeros(4, np.float32), np.zeros(1, np.int32)
    run(mixed, x, out, sums, tickets, grid=3)
    assert (out.tolist(), sums.tolist(), tickets[0]) == (x.T.tolist(), x.sum(0).tolist(), 3)


@pytest.mark.parametrize("example", [softmax, scatter_add])
def test_examples_compile_ahead_for_both_vendors(example):
    arrays = [
        T.ArrayType("bfloat16", 2),
        *[T.ArrayType("int32", 1)] * (example is scatter_add),
        T.ArrayType("bfloat16", 2, "last"),
    ]
    assert f".entry {example.name}(" in example.compile(*arrays, target="sm_80", width=64).asm
    assert f".amdhsa_kernel {example.name}" in example.compile(*arrays, target="gfx1100", width=64).asm


@pytest.mark.parametrize(
    ("dtype", "op", "nan_propagate"),
    [(np.float16, "max", True), (np.float32, "min", False), (np.float64, "max", True), (np.int8, "min", None)],
)
@pytest.mark.parametrize("masked", [False, True])
def test_arg_reduce_of_a_row_in_which_few_threads_search(run, target, random, dtype, op, nan_propagate, masked):
    @T.kernel
    def k(x, best, at):
        row = x[T.block_id(), :4000]
        mask = T.iota(4000) % 5 != 0 if masked else None
        best[T.block_id()], at[T.block_id()] = T.arg_reduce(row, op, mask=mask, nan_propagate=nan_propagate)

    x = random.integers(-50, 50, (4, 4000)).astype(dtype)
    x[1], x[2, -1] = 7, 99 if op == "max" else -99
    if nan_propagate is not None:
        x[3, [1000, 2503, 3001]] = np.nan
    best, at = np.zeros(4, dtype), np.zeros(4, np.int32)
    run(k, x, best, at, grid=4, target=target)
    counted = np.flatnonzero((np.arange(4000) % 5 != 0) | (not masked))
    wanted = counted[getattr(np, ("arg" if nan_propagate else "nanarg") + op)(x[:, counted], 1)]
    np.testing.assert_array_equal(at, wanted)
    np.testing.assert_array_equal(best, x[range(4), wanted])
