"""Scalars, vectors and tiles give the same, defined results at the edges of their dtypes. So do loops."""

import itertools
import math
import operator

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tile_mlir as T

INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32, np.int64, np.uint64]


@pytest.fixture(params=["scalar", "vector", "tile"])
def apply(request, run):
    """Gives each result of `function`, applied to the elements of `inputs`, as an array of its `dtypes`."""

    def apply(function, inputs, dtypes):
        size = len(inputs[0])
        outs = [np.zeros(size, dtype) for dtype in dtypes]
        load, store, threads = {
            "scalar": (lambda x: x[T.thread_id()], lambda x, value: x.__setitem__(T.thread_id(), value), size),
            "vector": (
                lambda x: T.load_vector(x.at[2 * T.thread_id()], 2),
                lambda x, value: T.store_vector(x.at[2 * T.thread_id()], value),
                size // 2,
            ),
            "tile": (lambda x: T.load(x, size), T.store, size),
        }[request.param]

        def body(*arrays):
            results = function(*map(load, arrays[: len(inputs)]))
            for out, result in zip(arrays[len(inputs) :], results, strict=True):
                store(out, result.astype(out.dtype))

        run(T.kernel(body), *inputs, *outs, threads=threads)
        return outs

    return apply


def edges(dtype):
    limits = np.iinfo(dtype)
    numbers = [limits.min, limits.min + 1, -7, -1, 0, 1, 3, limits.bits - 1, limits.bits, limits.max]
    return [number % (1 << limits.bits) if not limits.min else number for number in numbers]


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.uint32, np.int64, "index"])
def test_integer_operators(apply, dtype):
    stored = np.int64 if dtype == "index" else dtype
    a, b = np.array(list(itertools.product(edges(stored), repeat=2)), stored).T.copy()
    operators = [operator.floordiv, operator.mod, operator.lshift, operator.rshift]
    constants = [0, 3, np.iinfo(stored).bits, *([-1] if np.iinfo(stored).min else [])]

    def formulas(a, b):
        return [op(a, right) for op in operators for right in (b, *constants)] + [abs(a), -a, 5 % b, a % (b & 3)]

    def ours(a, b):
        a, b = a.astype(dtype), b.astype(dtype)
        return [*formulas(a, b), T.ceildiv(a, b)]

    with np.errstate(all="ignore"):
        expected = [*formulas(a, b), a // b + (a % b != 0)]
    assert_array_equal(apply(ours, [a, b], [stored] * len(expected)), expected)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_floats_saturate(apply, dtype):
    def saturated(number, integer):
        limits = np.iinfo(integer)
        return 0 if math.isnan(number) else int(min(max(number, limits.min), limits.max))

    with np.errstate(over="ignore"):
        powers = np.array([2.0**bits for bits in (7, 8, 15, 16, 31, 32, 63, 64)]).astype(dtype)
    x = np.concatenate([powers, np.nextafter(powers, dtype(0)), np.array([0, 0.75, 1.5, math.inf, math.nan], dtype)])
    x = np.concatenate([x, -x])
    results = apply(lambda x: [*map(x.astype, [*INTEGERS, T.index])], [x], [*INTEGERS, np.int64])
    for result in results:
        assert result.tolist() == [saturated(float(number), result.dtype) for number in x], result.dtype


def test_powers(apply):
    numbers = [0, -0.0, 1, -1, 0.5, -2, 3, -3, math.inf, -math.inf, math.nan, 1e30]
    a, b = np.array(list(itertools.product(numbers, repeat=2)), np.float32).T.copy()
    with np.errstate(all="ignore"):
        expected = [a**b, a**2, 2**b]
    assert_allclose(apply(lambda a, b: [a**b, a**2, 2**b], [a, b], [np.float32] * 3), expected, rtol=1e-6)


def test_bounds_of_results_hold():
    """A guard is left out on the word of these bounds, so every result must lie within them."""
    spans = [(-128, 127), (-3, -1), (-2, 2), (0, 0), (0, 9), (1, 4), (7, 8), (100, 127)]
    operators = [operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod, operator.lshift]
    operators += [operator.rshift, operator.and_, operator.or_, operator.xor]

    def body(flag):
        for spans_of_operands, op in itertools.product(itertools.product(spans, repeat=2), operators):
            traced = op(*(T.where(flag, T.constant(low, T.int8), high) for low, high in spans_of_operands))
            with np.errstate(all="ignore"):
                exact = op(*np.meshgrid(*(np.arange(low, high + 1).astype(np.int8) for low, high in spans_of_operands)))
            assert traced.bounds.low <= exact.min() and exact.max() <= traced.bounds.high, (spans_of_operands, op)

    assert "arith.shli" in T.kernel(body).trace(True)


def test_a_safe_operand_needs_no_guard():
    def body(x):
        x[0] = x[0] // 3 + T.ceildiv(x[1], -2) + (x[2] << 31) + (x[3] >> (x[4] & 31))

    assert "arith.select" not in T.kernel(body).trace(T.ArrayType(T.int32, 1))


def test_numpy_scalars_are_numbers():
    assert T.ceildiv(np.uint16(200), 64) == 4
    assert T.ceildiv(np.int8(-128), np.uint8(3)) == -42
    assert T.ceildiv(1000, np.uint8(255)) == 4


def test_a_reduction_compares_in_its_dtype(run):
    def body(x, out):
        T.store(out, T.reduce_max(T.load(x, 3), dtype=T.uint32))

    out = np.zeros(1, np.uint32)
    run(T.kernel(body), np.array([5, -2, 7], np.int8), out)
    assert out[0] == (1 << 32) - 2


def record_range(out, *arguments):
    @T.loop(*arguments, init=0)
    def turns(i, turn):
        out[turn + 1] = i.astype(out.dtype)
        return turn + 1

    out[0] = turns.astype(out.dtype)


TOP = (1 << 63) - 1
RANGES = [(5, 0, -1), (5, -6, -3), (0, 5, -1), (3, 3, -2), (-4, 5, 2), (5, 0, 2), (TOP, -TOP, -TOP), (0, -9, -TOP - 1)]
RANGES += [(TOP - 9, TOP - 3, 4), (-TOP, 1 << 61, 1 << 62)]


@pytest.mark.parametrize("is_constant", [False, True])
def test_loops_are_ranges(run, is_constant):
    traced = T.kernel(lambda out, *arguments: record_range(out, *arguments))
    constant = T.kernel(lambda out, *, arguments: record_range(out, *arguments))
    for arguments in RANGES:
        out, expected = np.zeros(8, np.int64), list(range(*arguments))
        if is_constant:
            run(constant, out, threads=1, arguments=arguments)
        else:
            run(traced, out, *arguments, threads=1)
        assert out[: 1 + out[0]].tolist() == [len(expected), *expected], arguments


def test_a_counter_never_wraps():
    out = np.zeros(8, np.int64)
    T.kernel(record_range).launch(out, TOP - 5, TOP, 4, grid=1, threads=1)
    assert out[:3].tolist() == [2, TOP - 5, TOP - 1]
    with pytest.raises(T.LaunchError, match="must fit in an index"):
        T.kernel(lambda out, start, stop: record_range(out, start, stop, 4)).launch(out, TOP - 5, TOP, grid=1)


def test_a_step_of_zero_raises():
    with pytest.raises(T.LaunchError, match="step must not be zero"):
        T.kernel(record_range).launch(np.zeros(8, np.int64), 0, 5, 0, grid=1, threads=1)
