"""The dtypes and shapes in which operands meet, and those that loops and branches give."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_tile_level import check

import tile_mlir as T

NAMES = ("bool", "int8", "uint8", "int32", "uint32", "int64", "uint64", "float16", "float32")


def evaluate(formula):
    """Its operands are a scalar of each dtype, `n` and `eps` from Python's numbers, and the array `x`."""
    results = []

    def body(x, n, eps):
        scalars = {name: x[0].astype(name) for name in NAMES}
        results.append(eval(formula, {"T": T, "np": np, "x": x, "n": n, "eps": eps, **scalars}))

    T.kernel(body).trace(T.ArrayType(T.float32, 1), 1, 1.0)
    return results[0]


@pytest.mark.parametrize(
    ("formula", "dtype"),
    [
        ("float16 * (1 - eps) / (n + 1) / x.shape[0]", T.float16),
        ("float32 * T.where(bool, 1.0, 0) * T.rsqrt(n) * (1 / n) * eps**n", T.float32),
        ("float16 + T.reduce_sum(T.full((2, 4), 0.5).T)", T.float16),
        ("int8 + T.where(bool, 1, -1)", T.int8),
        ("int8 + T.where(bool, 1000, 0)", T.index),
        ("int8 * (n % 4)", T.index),
        ("uint64 + T.iota(4)", T.index),
        ("int32 + uint8", T.int32),
        ("T.maximum(uint32, int64)", T.int64),
        ("float16 * bool", T.float16),
        ("int8 + (bool + bool)", T.int8),
        ("float16 / T.reduce_sum(T.full(4, bool))", T.float16),
        ("int8 + T.cumsum(T.full(100, bool))", T.index),
        ("T.where(bool, bool, 0) & 1", T.bool_),
        ("float16 * np.float64(2)", T.float16),
        ("T.full(4, float32, T.float16)", T.float16),
        ("T.reduce_sum(T.full(4, float32), dtype=T.float16)", T.float16),
        ("T.loop(n, init=0)(lambda i, total: total + int8)", T.int8),
        ("T.loop(n, init=0)(lambda i, count: count + 1) + int8", T.index),
        ("T.loop(n, init=int32)(lambda i, last: i)", T.index),
        ("T.loop(n, init=(0, 0))(lambda i, a, b: (b, float16 * i))[0]", T.float16),
        ("T.cond(bool, lambda: 0, lambda: float16)", T.float16),
        ("T.cond(bool, lambda: float16, lambda: np.float32(2))", T.float16),
        ("T.loop(n, init=np.sqrt(2))(lambda i, product: product * float16)", T.float16),
        ("T.loop(n, init=np.int8(0))(lambda i, count: count + 1)", T.int8),
        ("T.cond(bool, lambda: -1, lambda: uint8)", T.index),
    ],
)
def test_dtypes(formula, dtype):
    assert evaluate(formula).dtype == dtype


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("float16 + float32", "float16 does not mix with float32"),
        ("float32 * T.iota(4)", "float32 does not mix with index"),
        ("int32 * eps", "a Python float does not mix with int32"),
        ("float32 + eps.astype(eps.dtype)", "float32 does not mix with float64"),
        ("int32 + uint32", "int32 does not mix with uint32"),
        ("uint64 % n", "may not fit the index"),
        ("uint64 < n", "may not fit the index"),
        ("T.store(x, T.iota(4))", "expected float32, but got index"),
        ("T.full(4, float32, T.int32)", "expected int32, but got float32"),
        ("T.where(int32, 1, 2)", "expected bool"),
        ("T.ballot(bool, mask=uint32)", "convert it to uint64"),
        ("T.loop(n, init=0)(lambda i, last: last[None])", "has no one type"),
        ("T.loop(n, init=float32)(lambda i, last: float16)", "float32 on one path and a scalar of float16"),
    ],
)
def test_refusals(formula, message):
    with pytest.raises(TypeError, match=message):
        evaluate(formula)


def test_weak_values_are_computed_as_in_python(run):
    @T.kernel(threads=1)
    def body(out, beta, n):
        out[0] = (1 - beta) * out[0]
        out[1] = (n * n + 1 - n * n) * out[1]

    out = np.ones(2, np.float32)
    run(body, out, 1 - 1e-12, 1 << 20)
    assert_array_equal(out, np.array([1 - (1 - 1e-12), 1], np.float32))


def test_a_carried_integer_never_wraps_by_itself(run):
    @T.kernel(threads=1)
    def body(x, out):
        offset = 0
        for i in range(x.shape[0]):
            out[i] = offset + x[i]
            offset += 100

    out = np.zeros(4, np.int64)
    run(body, np.ones(4, np.int8), out)
    assert out.tolist() == [1, 101, 201, 301]


def test_stores_convert_within_a_kind(run):
    @T.kernel(threads=1)
    def body(x, halves, small):
        T.store(halves, T.load(x, 2))
        halves[2] = x[0]
        T.atomic_add(halves.at[3], x[1], memory_order="relaxed")
        T.store(small, T.iota(2) + 255)
        T.store(small.at[2], x[0] > 0)

    x, halves, small = np.array([1 / 3, 1e6], np.float32), np.zeros(4, np.float16), np.zeros(3, np.uint8)
    run(body, x, halves, small)
    assert_array_equal(halves, np.array([1 / 3, math.inf] * 2, np.float16))
    assert small.tolist() == [255, 0, 1]


def test_booleans_are_counted(run, random):
    def formulas(x):
        first, second = x > 0
        return [
            T.reduce_sum(x > 0),
            T.cumsum(first, exclusive=True),
            T.reduce_sum(second, init=x[0, 0]),
            first + second,
        ]

    x = random.integers(-9, 9, (2, 300))
    first, second = (x > 0).astype(int)
    check(run, formulas, x, [(x > 0).sum(1), first.cumsum() - first, second.sum() + x[0, 0], first + second])


def test_any_axis_of_extent_one_broadcasts(run, random):
    def formulas(x):
        column = T.cumsum(T.reduce_sum(x, keepdims=True), 0)
        carried = T.loop(2, init=column)(lambda _, earlier: earlier + 1)
        chosen = T.cond(x[0, 0] > -99, lambda: x[:1], lambda: 0)
        return [x - column, x - carried, x * chosen, T.iota((3, 1), 0) * T.iota((1, 5)), x + T.full(1, 2)]

    x = random.integers(-9, 9, (3, 5))
    column = x.sum(1, keepdims=True).cumsum(0)
    check(run, formulas, x, [x - column, x - column - 2, x * x[:1], np.outer(range(3), range(5)), x + 2])


def test_a_kept_axis_costs_no_barrier():
    def body(x, ranks, *, keepdims):
        x, ranks = T.distinct(x, ranks)
        tile, best = T.load(x, (8, 160)), T.full((8, 6), 0, x.dtype)
        for j in range(6):
            peak = T.reduce_max(tile, keepdims=keepdims) * 2
            peak = peak if keepdims else peak[:, None]
            best, tile = T.where(T.iota(6) == j, peak, best), tile - peak
        T.store(ranks, best)

    for keepdims in (True, False):
        assert (
            "bar.sync"
            not in T.kernel(body).compile(*[T.ArrayType(T.int32, 2)] * 2, target="sm_90", keepdims=keepdims).asm
        )


def test_every_sum_of_booleans_counts(run):
    @T.kernel(threads=64)
    def body(out):
        me, flags = T.thread_id(), T.iota(8) < 5
        out[0, me], out[1, me] = T.block_reduce(me < 40, "sum"), T.block_scan(me < 40, "sum")
        out[2, 0:64] = T.reduce_abssum(flags) / 2
        out[3, 0:8] = T.grid_reduce(flags, "sum")[0]

    run(body, out := np.zeros((4, 64), np.float32))
    lanes = np.arange(64)
    assert_array_equal(out, [np.full(64, 40), np.cumsum(lanes < 40), np.full(64, 2.5), lanes < 5])


@pytest.mark.parametrize(
    "formula",
    [
        lambda where, keep, p: keep / (1 - p),
        lambda where, keep, p: where(keep, 1.0, 0.0) * p,
        lambda where, keep, p: (2 * keep - 1) * p + where(keep, 3, -1) / p,
    ],
)
def test_a_weak_tile_of_two_values_takes_no_float64_for_each_element(run, random, formula):
    @T.kernel(threads=32)
    def body(x, p, *, size):
        x[0:size] *= formula(T.where, x[0:size] > 0, p)

    x = random.normal(size=256).astype(np.float32)
    expected = x * formula(np.where, x > 0, 0.3).astype(np.float32)
    run(body, x, 0.3, size=len(x))
    assert_array_equal(x, expected)
    small, large = (body.compile(T.ArrayType(T.float32, 1), 0.3, target="sm_90", size=n).asm for n in (256, 512))
    assert small.count(".f64") == large.count(".f64")
