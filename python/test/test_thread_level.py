"""Kernels in which each thread holds scalars and vectors, against NumPy."""

import math
import operator

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tile_mlir as T

RELAXED = {"memory_order": "relaxed"}


def each_thread(run, function, *inputs, dtype=None):
    """Row i of the result has each thread's i-th result of `function`, given its element of each input."""
    count = []

    def body(out, *arrays):
        i = T.thread_id()
        results = function(*[each[i] for each in arrays])
        count.append(len(results))
        for row, result in enumerate(results):
            out[row, i] = result.astype(out.dtype)

    out = np.zeros((40, len(inputs[0])), dtype or inputs[0].dtype)
    run(T.kernel(body), out, *inputs, threads=len(inputs[0]))
    return out[: count[0]]


COMPARISONS = [operator.lt, operator.le, operator.gt, operator.ge, operator.eq, operator.ne]


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.uint64])
def test_integer_operators(run, random, dtype):
    def formulas(m):
        operators = [operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod, operator.and_]
        operators += [operator.or_, operator.xor, m.minimum, m.maximum, *COMPARISONS]
        return lambda a, b: [
            *(op(a, b) for op in operators),
            *(op(7, b) for op in operators[:8]),
            *(a << 3, a >> 3, 1 << (b & 3), 100 >> (b & 3), -a, ~a, abs(a), ~(a < b) & (a != 0)),
        ]

    a, b = (random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, 64, dtype) for _ in range(2))
    b[b == 0], b[0] = 1, a[0]
    assert_array_equal(each_thread(run, formulas(T), a, b), np.array(formulas(np)(a, b), dtype))


def test_float_operators(run, float_dtype):
    def formulas(a, b):
        operators = [operator.add, operator.sub, operator.mul, operator.truediv, *COMPARISONS]
        return [
            *(op(a, b) for op in operators),
            2 - a,
            1 / b,
            -a,
            abs(a),
            a * -math.inf,
            a + math.nan,
            np.float16(2) * a,
        ]

    def ours(a, b):
        extremes = [op(a, b, nan_propagate=flag) for op in (T.minimum, T.maximum) for flag in (True, False)]
        return [*formulas(a, b), *extremes, T.isnan(a), T.where(a < b, a, 3)]

    a, b = np.array([[1.5, -2, math.nan, 4, 0.25], [0.5, 8, 1, 4, math.nan]]).astype(float_dtype)
    with np.errstate(invalid="ignore"):
        extremes = [op(a, b) for op in (np.minimum, np.fmin, np.maximum, np.fmax)]
        expected = [*formulas(a, b), *extremes, np.isnan(a), np.where(a < b, a, 3)]
    assert_array_equal(each_thread(run, ours, a, b).astype(float), np.array(expected, float))


def test_math(run, random):
    names = ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sqrt", "cbrt", "floor", "ceil", "trunc", "rint"]
    names += ["sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"]
    x = random.uniform(0.1, 1, 32).astype(np.float32)

    def ours(x):
        others = [
            T.rsqrt(x),
            T.erf(x),
            T.erfc(x),
            x**1.5,
            2**x,
            T.atan2(x, 2),
            T.copysign(x, -1),
            T.fma(x, x, 1),
            T.exp(x, fast=True),
        ]
        return [*(getattr(T, name)(x) for name in names), *others]

    others = [
        x**-0.5,
        [*map(math.erf, x)],
        [*map(math.erfc, x)],
        x**1.5,
        2**x,
        np.arctan2(x, 2),
        -x,
        x * x + 1,
        np.exp(x),
    ]
    assert_allclose(each_thread(run, ours, x), [*(getattr(np, name)(x) for name in names), *others], rtol=2e-6)


@pytest.mark.parametrize("old", [np.bool_, np.int8, np.uint8, np.uint32, np.int64, np.float16, ml_dtypes.bfloat16])
def test_astype(run, old):
    x = (
        np.array([0, 1, 2.75, 100, 126 if "float" in np.dtype(old).name else -3])
        .astype(np.int64 if "int" in np.dtype(old).name else float)
        .astype(old)
    )
    dtypes = [np.bool_, np.int8, np.uint8, np.int32, np.uint32, np.int64, np.float32, np.float64, ml_dtypes.bfloat16]
    result = each_thread(run, lambda x: [*map(x.astype, dtypes), x.astype(T.index)], x, dtype=np.float64)
    assert_array_equal(result, [x.astype(dtype).astype(float) for dtype in [*dtypes, np.int64]])


def test_bits(run):
    x = np.array([1, 12, 0x3F800000, 0xFFFFFFFF], np.uint32)
    result = each_thread(run, lambda x: [T.popcount(x), T.clz(x), T.ctz(x), x.view(T.float32) == 1, T.ceildiv(x, 5)], x)
    assert result.tolist() == [[1, 2, 7, 32], [31, 28, 2, 0], [0, 2, 23, 0], [0, 0, 1, 0], [1, 3, 213070644, 858993459]]


def test_scalar_arguments_and_coordinates(run):
    @T.kernel(threads=(2, 3))
    def note(out, whole, real, small, flag):
        assert [each.dtype for each in (whole, real, small, flag)] == [T.index, T.float64, T.uint8, T.bool_]
        sizes = [T.grid_dim(0), T.grid_dim(1), T.block_dim(1), out.shape[0], T.lane_id(), T.warp_size()]

        @T.when((T.block_id(1) == 4) & (T.block_id() == 0) & (T.thread_id(1) == 2) & (T.thread_id() == 1))
        def _():
            for i, value in enumerate([whole, real, small, flag, *sizes]):
                out[i] = value.astype(T.float64)

    out = np.zeros(10)
    run(note, out, -(1 << 40), 0.1, np.uint8(200), True, grid=(2, 5))
    assert out.tolist() == [-(1 << 40), 0.1, 200, 1, 2, 5, 3, 10, 5, 32]


def test_python_numbers_take_a_float_operands_dtype(run, float_dtype):
    @T.kernel(threads=3)
    def affine(x, scale, n):
        x[T.thread_id()] = T.where(x[T.thread_id()] < n, scale * x[T.thread_id()] / n, scale)
        T.atomic_add(x.at[3], n, **RELAXED)

    x = np.array([1, 2, 9, 0], float_dtype)
    run(affine, x, 1.5, 4)
    assert x.tolist() == [0.375, 0.75, 1.5, 12]


@pytest.mark.parametrize("divisor", [3, -3])
def test_signed_division_at_the_extremes(run, divisor):
    x = np.array([-(1 << 31), (1 << 31) - 1, -1, 0, 3, 4], np.int32)
    result = each_thread(run, lambda x, y: [T.ceildiv(x, y), x // y, x % y], x, np.full(6, divisor, np.int32))
    assert result.T.tolist() == [[T.ceildiv(n, divisor), *divmod(n, divisor)] for n in x.tolist()]


def test_control_flow(run):
    def formulas(n):
        @T.loop(n, init=(T.constant(0, T.int32), T.constant(1, T.int32)))
        def fibonacci(i, a, b):
            return b, a + b

        @T.loop(1, n, 2, init=0)
        def odd_sum(i, total):
            return T.loop(i, init=total)(lambda j, total: total + 1)

        def step(x, steps):
            return T.cond(x % 2 == 0, lambda: x // 2, lambda: 3 * x + 1), steps + 1

        return [fibonacci[0], odd_sum, T.while_loop(lambda x, steps: x != 1, step, (n, 0))[1]]

    result = each_thread(run, formulas, np.array([1, 2, 6, 27], np.int32))
    assert result.tolist() == [[1, 1, 8, 196418], [0, 1, 9, 169], [0, 1, 8, 111]]


def test_workgroup_buffers_and_vectors(run):
    @T.kernel(threads=8)
    def reverse(x, out, sums):
        i, staged = T.thread_id(), T.alloc_shared((8, 4), x.dtype)
        a, b, *_ = quad = T.load_vector(x.at[4 * i], 4)
        T.store_vector(staged.at[i, 0], T.vector(quad[-1], quad[np.uint8(2)], b, a) * 2)
        T.sync_threads()
        T.store_vector(out.at[4 * i], T.load_vector(staged.at[staged.shape[0] - 1 - i, 0], 4))
        T.atomic_add(sums, T.atomic_load(x.at[4 * i], length=4, **RELAXED), mask=quad > 3, **RELAXED)

    x, out, sums = np.arange(32, dtype=np.float32), np.zeros(32, np.float32), np.zeros(4, np.float32)
    run(reverse, x, out, sums)
    assert_array_equal(out, 2 * x[::-1])
    assert_array_equal(sums, x.reshape(8, 4)[1:].sum(0))


@pytest.mark.parametrize("dtype", [np.int32, np.uint32])
def test_integer_atomics(run, dtype):
    atomics = [
        T.atomic_add,
        T.atomic_sub,
        T.atomic_mul,
        T.atomic_min,
        T.atomic_max,
        T.atomic_and,
        T.atomic_or,
        T.atomic_xor,
    ]
    ufuncs = [np.add, np.subtract, np.multiply, np.minimum, np.maximum, np.bitwise_and, np.bitwise_or, np.bitwise_xor]

    @T.kernel(threads=5)
    def update(x, out):
        for slot, atomic in enumerate(atomics):
            atomic(out.at[slot], x[T.thread_id()], **RELAXED)
        T.atomic_inc(out.at[8], 9, **RELAXED)
        T.atomic_dec(out.at[9], 9, **RELAXED)
        T.atomic_add(out.at[10], 1, **RELAXED)

    x, whole = np.array([-3, 5, 7, -9, 13]).astype(dtype), np.full(10, 7, dtype)
    run(update, x, whole)
    assert whole.tolist() == [*(ufunc.reduce(x, initial=7, dtype=dtype) for ufunc in ufuncs), 2, 2]


def test_float_atomics_follow_the_nan_policy(run, float_dtype):
    @T.kernel(threads=3)
    def extremes(x, out):
        for slot, (atomic, flag) in enumerate((a, f) for a in (T.atomic_min, T.atomic_max) for f in (True, False)):
            atomic(out.at[slot], x[T.thread_id()], nan_propagate=flag, **RELAXED)

    out = np.zeros(4, float_dtype)
    run(extremes, np.array([-2, math.nan, 3], float_dtype), out)
    assert_array_equal(out.astype(float), [math.nan, -2, math.nan, 3])


def test_lock(run):
    @T.kernel(threads=1)
    def count(lock, counter):
        T.while_loop(lambda: ~T.atomic_cas(lock, 0, 1, memory_order="acquire")[1], lambda: None)
        counter[0] = counter[0] + 1
        T.fence(memory_order="release")
        T.atomic_store(counter.at[1], T.atomic_exch(lock, 0, **RELAXED), **RELAXED)

    counter = np.zeros(2, np.int32)
    run(count, np.zeros((), np.int32), counter, grid=20)
    assert counter.tolist() == [20, 1]


def test_votes_and_shuffles(run):
    def formulas(x):
        odd, lane = x % 2 == 1, T.lane_id()
        half = T.where(lane < 16, T.constant(0xFFFF, T.uint64), 0xFFFF0000)
        T.sync_warp(mask=half)
        return [
            *(T.any_sync(x == 3), T.all_sync(x < 16, mask=half), T.uni_sync(x < 40), T.ballot(odd), T.activemask()),
            *(T.match_any_sync(x // 8), T.match_all_sync(x // 16, mask=half), T.elect(mask=half)),
            *(T.shfl_sync(x, 1, width=8), T.shfl_xor(x, 1), T.shfl_up(x, 2), T.shfl_down(x, lane)),
            *(T.syncthreads_count(odd), T.syncthreads_and(x < 63), T.syncthreads_or(x == 63)),
        ]

    x = np.arange(64)
    lane = x % 32
    expected = [x < 32, x < 16, x < 32, 0xAAAAAAAA, 0xFFFFFFFF, 0xFF << lane // 8 * 8, 0xFFFF << lane // 16 * 16]
    expected += [lane % 16 == 0, x // 8 * 8 + 1, x ^ 1, x - 2 * (lane >= 2), x + lane * (lane < 16), 32, 0, 1]
    assert_array_equal(each_thread(run, formulas, x), np.broadcast_arrays(*expected))


def test_group_reductions_and_scans(run, random):
    def compose(first, then):
        return first[0] * then[0], first[1] * then[0] + then[1]

    def formulas(x):
        sign = 1 - 2 * (x & 1)
        prefix, total = T.block_scan(x, "sum", exclusive=True, total=True)
        return [
            T.block_reduce(x, "sum", scratch=T.alloc_shared(64, T.int32)),
            T.warp_reduce(x.view(T.uint32), "max"),
            T.warp_reduce(x, "bitxor", size=4, stride=8),
            T.block_reduce(x.astype(T.float32), "absmax", nan_propagate=True),
            T.block_reduce((sign, x), compose)[1],
            T.warp_scan((sign, x), compose, exclusive=True, identity=(1, 0))[1],
            T.warp_scan(x, "min", reverse=True),
            *(prefix, total),
        ]

    def composed(terms):
        return 0 if not len(terms) else composed(terms[:-1]) * (1 - 2 * (terms[-1] & 1)) + terms[-1]

    x = random.integers(-50, 50, 64, np.int32)
    warps = x.reshape(2, 32)
    expected = [
        x.sum(),
        warps.view(np.uint32).max(1).view(np.int32).repeat(32),
        np.tile(np.bitwise_xor.reduce(x.reshape(2, 4, 8), 1), 4).ravel(),
        abs(x).max(),
        composed(x),
        [composed(warp[:lane]) for warp in warps for lane in range(32)],
        np.minimum.accumulate(warps[:, ::-1], 1)[:, ::-1].ravel(),
        *(x.cumsum() - x, x.sum()),
    ]
    assert_array_equal(each_thread(run, formulas, x), np.broadcast_arrays(*expected))


def test_printf(capfd):
    T.kernel(lambda: T.printf("%d %ld %.1f\n", T.constant(-3, T.int8), 4, T.constant(0.5, T.float32))).launch(
        grid=1, threads=1
    )
    assert capfd.readouterr().out == "-3 4 0.5\n"
