"""`ops.scatter_reduce` and `ops.bincount`, in each of their ways."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest

import tile_mlir as T
from tile_mlir import ops
from tile_mlir.ops import _bincount, _reproducible, _scattering

UFUNCS = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.fmax, "bitxor": np.bitwise_xor}


@pytest.fixture
def call(request):
    """Calls a function on NumPy's arrays, or with --gpu on copies of them, and gives its result as NumPy's."""
    if not request.config.getoption("--gpu"):
        return lambda function, *arguments, **options: function(*arguments, **options)
    import torch

    def on_gpu(function, *arguments, **options):
        def move(array):
            return torch.from_numpy(array.copy().view(np.uint8)).cuda().view(getattr(torch, array.dtype.name))

        result = function(*(move(each) if isinstance(each, np.ndarray) else each for each in arguments), **options)
        return result.view(torch.uint8).cpu().numpy().view(str(result.dtype).removeprefix("torch."))

    return on_gpu


@pytest.fixture(params=["small", "large"])
def way(request, monkeypatch):
    """The ways for large arrays run on small ones too."""
    if request.param == "large":
        monkeypatch.setattr(_scattering, "LEAST_GROUPED_BYTES", 0)
        monkeypatch.setattr(_scattering, "FEW_VALUES", 0)
        monkeypatch.setattr(_scattering, "FEW_KEYS", 0)
        monkeypatch.setattr(_scattering, "MANY_KEYS", 0)
        monkeypatch.setattr(_reproducible, "LEAST_SPLIT_TERMS", 0)
        monkeypatch.setattr(_bincount, "LONG_INPUT", 0)
        monkeypatch.setattr(_bincount, "KEYS_A_BLOCK", 0)


@pytest.mark.parametrize(
    ("op", "dtype", "rest", "key_dtype"),
    [
        ("sum", np.float16, (), np.int32),
        ("sum", ml_dtypes.bfloat16, (2, 70), np.uint8),
        ("prod", np.float64, (3,), np.int64),
        ("min", np.int8, (), np.int16),
        ("max", np.float32, (65,), np.int64),
        ("bitxor", np.int64, (600,), np.int32),
    ],
)
def test_scatter_reduce(call, way, random, op, dtype, rest, key_dtype):
    keys = random.integers(-1, 11, 150).astype(key_dtype)
    values, out = (random.choice([-2, -1, 1, 2], (length, *rest)).astype(dtype) for length in (150, 9))
    if op == "max":
        values[::3] = np.nan
    wanted, is_inside = out.copy(), (keys >= 0) & (keys < 9)
    UFUNCS[op].at(wanted, keys[is_inside], values[is_inside])
    got = call(ops.scatter_reduce, out, keys, values, op, nan_propagate=False if op == "max" else None)
    np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("reproducible", [False, True])
def test_a_key_for_each_element_of_a_view_that_cannot_be_flattened(random, reproducible):
    whole = np.ones((5, 4, 6), np.float32)
    out, wanted = whole[::-1, :3, 1:5], whole.copy()
    keys, values = random.integers(0, 5, (20, 3, 4)), random.integers(-9, 9, (4, 3, 20)).astype(np.float32).T
    np.add.at(wanted[::-1, :3, 1:5], (keys, *np.indices((3, 4))), values)
    assert ops.scatter_reduce(out, keys, values, "sum", reproducible) is out
    np.testing.assert_array_equal(whole, wanted)


@pytest.mark.parametrize(
    ("dtype", "count", "rest"),
    [(np.float32, 1200, ()), (np.float16, 1200, ()), (ml_dtypes.bfloat16, 96, (130,)), (np.float32, 47, (40,))],
)
def test_reproducible_sums(call, way, random, dtype, count, rest):
    """Rows lie far apart in magnitude, down to subnormals, and each keeps its own precision."""
    limits, rows = ml_dtypes.finfo(dtype), 12
    keys = np.arange(count) % (rows - 1)
    tops = np.linspace(limits.minexp - 3, limits.maxexp - 8, rows - 1).astype(int)[keys].reshape(-1, *[1] * len(rest))
    values = np.ldexp(random.uniform(-1, 1, (count, *rest)), tops - random.integers(0, 30, (count, *rest))).astype(
        dtype
    )
    values[[1, 2, 3, 14, 4]] = np.array([np.inf, -np.inf, np.inf, -np.inf, np.nan]).reshape(5, *[1] * len(rest))
    values[16] = -values[5]
    start = np.zeros((rows, *rest), dtype)
    start[6], start[-1] = values[6], -np.nan

    first, *others = (
        call(ops.scatter_reduce, start.copy(), keys[order], values[order], "sum", reproducible=True)
        for order in (np.arange(count), random.permutation(count))
    )
    assert all(each.tobytes() == first.tobytes() for each in others)
    assert first[-1].tobytes() == start[-1].tobytes()
    got = first.astype(float).reshape(rows, -1)
    np.testing.assert_array_equal(got[1:5, -1], [np.inf, -np.inf, np.nan, np.nan])
    for row in 0, *range(5, rows - 1):
        terms = np.concatenate([start[None, row], values[keys == row]]).astype(float).reshape(-1, got.shape[1])[:, -1]
        ulp = max(2.0 ** (math.frexp(got[row, -1])[1] - 1), float(limits.tiny)) * float(limits.eps)
        allowed = ulp + len(terms) * np.abs(terms).max() * 2.0**-44
        assert abs(Fraction(got[row, -1]) - sum(map(Fraction, terms))) <= allowed


@pytest.mark.parametrize("rest", [(), (50,)])
@pytest.mark.parametrize("count", [300, 1000])
def test_a_reproducible_sum_skips_keys_out_of_range(call, way, random, count, rest):
    keys = random.integers(0, 256, count).astype(np.uint8)
    values = np.multiply.outer(np.where(keys == 0, 2.0**60, keys), np.ones(rest)).astype(np.float32)
    wanted = np.zeros((256, *rest), np.float32)
    np.add.at(wanted, keys, values)
    got = call(ops.scatter_reduce, np.zeros_like(wanted[:200]), keys, values, "sum", reproducible=True)
    np.testing.assert_array_equal(got, wanted[:200])


def test_terms_of_one_sign_at_the_top_of_the_range_overflow_and_do_not_wrap(call):
    values = np.full(1 << 16, np.finfo(np.float32).max)
    got = call(ops.scatter_reduce, np.zeros(1, np.float32), np.zeros(1 << 16, np.int8), values, "sum", True)
    assert got[0] == np.inf


@pytest.mark.parametrize(
    ("dtype", "bins"), [(np.int32, 5000), (np.int32, 9000), (np.uint8, 256), (np.int64, 3), (np.int16, 1000)]
)
def test_bincount(call, way, random, dtype, bins):
    keys = random.integers(-2, bins + 2, (3, 3001)).astype(dtype)[:, ::-1]
    got = call(ops.bincount, keys, bins)
    assert got.dtype == np.int64
    np.testing.assert_array_equal(got, np.bincount(keys[(keys >= 0) & (keys < bins)], minlength=bins))


def test_rows_of_several_slabs(call, way, random):
    values, keys = random.integers(-9, 9, (9, 1040)).astype(np.float32), random.integers(0, 12, 9)
    wanted = np.zeros((12, 1040), np.float32)
    np.add.at(wanted, keys, values)
    np.testing.assert_array_equal(call(ops.scatter_reduce, np.zeros_like(wanted), keys, values, "sum"), wanted)


def test_empty_arrays():
    keys, out = np.zeros(0, np.int32), np.ones((2, 3), np.float32)
    assert ops.bincount(keys, 2).tolist() == [0, 0] and ops.bincount(np.arange(3), 0).shape == (0,)
    assert (ops.scatter_reduce(out, keys, out[:0], "sum", reproducible=True) == 1).all()
    assert ops.scatter_reduce(out[:0], np.arange(2), out, "sum").shape == (0, 3)


FLOATS, KEYS = np.zeros((4, 2), np.float32), np.zeros(4, np.int32)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((FLOATS, FLOATS, FLOATS, "sum"), TypeError, "index has dtype float32"),
        ((FLOATS, KEYS[:3], FLOATS, "sum"), ValueError, "index has shape"),
        ((FLOATS, KEYS, FLOATS[:, :1], "sum"), ValueError, "values has shape"),
        ((FLOATS, KEYS, FLOATS.astype(float), "sum"), TypeError, "values has dtype float64"),
        ((FLOATS, KEYS, FLOATS, "mean"), ValueError, "op must be one of"),
        ((FLOATS, KEYS, FLOATS, "max"), TypeError, "needs nan_propagate"),
        ((FLOATS, KEYS, FLOATS, "bitor"), TypeError, "needs integers"),
        ((FLOATS, KEYS, FLOATS, "prod", True), ValueError, "reproducible"),
        ((FLOATS.astype(float), KEYS, FLOATS.astype(float), "sum", True), ValueError, "reproducible"),
    ],
)
def test_errors_name_their_argument(arguments, error, message):
    with pytest.raises(error, match=message):
        ops.scatter_reduce(*arguments)


@pytest.mark.parametrize("wrong", [np.True_, 1, np.array(True)])
def test_a_refused_nan_policy_spoils_no_later_call(wrong):
    with pytest.raises(TypeError, match="nan_propagate must be True or False"):
        ops.scatter_reduce(FLOATS.copy(), KEYS, FLOATS, "max", nan_propagate=wrong)
    with pytest.raises(TypeError, match="nan_propagate must be True or False"):
        ops.reduce(FLOATS, "max", nan_propagate=wrong)
    assert not ops.scatter_reduce(FLOATS.copy(), KEYS, FLOATS, "max", nan_propagate=True).any()
    assert ops.reduce(FLOATS, "max", nan_propagate=True) == 0


def test_bincount_errors():
    with pytest.raises(TypeError, match="keys has dtype float32"):
        ops.bincount(FLOATS, 3)
    with pytest.raises(ValueError, match="bins must be"):
        ops.bincount(KEYS, -1)


def test_fast_division(run):
    @T.kernel(threads=32)
    def quotients(x, out):
        T.store(out, T.divide(T.load(x, 128), x[5], fast=True))

    x = np.arange(1, 129, dtype=np.float32)
    out = np.zeros_like(x)
    run(quotients, x, out)
    np.testing.assert_allclose(out, x / 6, rtol=3 * 2.0**-23)
    assert "rcp.approx" in quotients.compile(x, out, target="sm_90").asm
