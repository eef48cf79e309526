"""`ops.reduce` and `ops.scan` against NumPy, on the CPU device or with --gpu on PyTorch's tensors."""

import ml_dtypes
import numpy as np
import pytest

import tile_mlir as T
from tile_mlir import ops
from tile_mlir.ops import _combining, _scan

UFUNCS = {
    **dict.fromkeys(["sum", "abssum"], np.add),
    **dict.fromkeys(["max", "absmax"], np.maximum),
    "prod": np.multiply,
    "min": np.minimum,
    "bitand": np.bitwise_and,
    "bitor": np.bitwise_or,
    "bitxor": np.bitwise_xor,
}
SKIPPING_NAN = {np.maximum: np.fmax, np.minimum: np.fmin}


def assert_same(got, wanted):
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    np.testing.assert_array_equal(*(x if x.dtype.kind in "biu" else x.astype(np.float64) for x in (got, wanted)))


SHAPES = {
    "short rows": ((300, 7), 1),
    "rows of a few tiles": ((2, 9001), -1),
    "long rows": ((2, 33000), 1),
    "short columns": ((3, 2100), 0),
    "columns of a few tiles": ((300, 40), 0),
    "long columns": ((2, 5000, 3), 1),
    "one element": ((1, 1), 0),
    "an axis of one": ((5, 1, 3), 1),
    "empty lines": ((4, 0), 1),
    "no lines": ((0, 4), 1),
}


@pytest.mark.parametrize(("shape", "axis"), SHAPES.values(), ids=SHAPES)
def test_shapes(call, random, shape, axis):
    x = random.integers(-9, 10, shape).astype(np.float32)
    assert_same(call(ops.reduce, x, "sum", axis), x.sum(axis))
    assert_same(call(ops.scan, x, "sum", axis), x.cumsum(axis))


def test_narrow_columns_that_one_odd_tile_spans(call, random):
    x = random.integers(-9, 10, (23000, 185), np.int16)
    assert_same(call(ops.reduce, x, "sum", 0), x.sum(0))


VIEWS = {
    "transposed": lambda x: x.swapaxes(0, 3),
    "sliced": lambda x: x[1:, ::2, 1:, :5],
}


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_views_and_several_axes(call, random, view):
    x = random.integers(-9, 10, (3, 5, 4, 6)).astype(np.float16)
    for axis in None, 1, (0, 2), ():
        got = call(ops.reduce, x, "abssum", axis, view=view, keepdims=axis == 1)
        assert_same(got, np.abs(view(x)).sum(axis, keepdims=axis == 1))
    assert_same(call(ops.scan, x, "sum", 3, view=view), view(x).cumsum(3))


@pytest.mark.parametrize(
    ("op", "dtype", "nan_propagate"),
    [
        ("sum", np.int8, None),
        ("sum", np.bool_, None),
        ("sum", ml_dtypes.bfloat16, False),
        ("prod", np.int32, None),
        ("abssum", np.uint8, None),
        ("min", np.float16, True),
        ("min", np.uint32, None),
        ("max", np.float64, False),
        ("max", np.bool_, None),
        ("max", ml_dtypes.float8_e4m3fn, True),
        ("absmax", np.float32, False),
        ("absmax", np.int16, None),
        ("bitand", np.int64, None),
        ("bitor", np.bool_, None),
        ("bitxor", np.uint16, None),
    ],
)
@pytest.mark.parametrize("most_parts", [1, 8])
def test_ops_and_dtypes(call, random, monkeypatch, op, dtype, nan_propagate, most_parts):
    monkeypatch.setattr(_scan, "largest_cluster", lambda _: most_parts)
    shape, ufunc = (2, 15000), UFUNCS[op]
    if nan_propagate is None:
        x = (random.integers(-99, 99, shape) | 1).astype(dtype) if dtype != np.bool_ else random.random(shape) < 0.001
        terms = x
    else:
        x = random.integers(-99, 9, shape).astype(dtype)
        x[0, :3] = x[1, 9000] = np.nan
        terms = x.astype(np.float64)
        if not nan_propagate:
            terms, ufunc = np.nan_to_num(terms) if op == "sum" else terms, SKIPPING_NAN.get(ufunc, ufunc)
    wanted = ufunc.accumulate(np.abs(terms) if op.startswith("abs") else terms, 1)
    wanted = wanted if nan_propagate is None else wanted.astype(dtype)
    assert_same(call(ops.scan, x, op, 1, nan_propagate=nan_propagate), wanted)
    assert_same(call(ops.reduce, x, op, 1, nan_propagate=nan_propagate), wanted[:, -1])


def test_a_scan_that_prefetches_and_has_its_tiles_along_x(call, random, monkeypatch):
    """Real arrays take hundreds of megabytes to get there."""
    monkeypatch.setattr(_scan, "PREFETCH_DISTANCE", 1 << 14)
    monkeypatch.setattr(_scan, "CACHED_BYTES", 0)
    monkeypatch.setattr(_combining, "MAX_GRID_Y", 3)
    x = random.integers(-9, 10, (2, 40001)).astype(np.float32)
    assert_same(call(ops.scan, x, "sum"), x.cumsum(1))
    monoid = _combining.choose_monoid("sum", None, T.float32, None)
    plan = _scan.plan_scan((1, *x.shape), (x.size, x.shape[1], 1), 2, 32, monoid, 8)
    assert plan.ahead and plan.tiling.along == 0


def test_corners(call):
    infinities = np.zeros(20000, np.float32)
    infinities[[0, 4096, -1]] = np.inf, -np.inf, np.nan
    assert np.isnan(call(ops.reduce, infinities, "sum", nan_propagate=False))
    assert call(ops.reduce, np.empty(0, np.float32), "max", nan_propagate=True) == -np.inf
    assert_same(call(ops.reduce, np.array(-3, np.int8), "absmax"), np.array(3, np.int8))
    lowest = np.array([-128] + [127] * 20000, np.int8)
    assert (call(ops.scan, lowest, "absmax") == -128).all()
    assert_same(call(ops.scan, lowest[:9], "sum", dtype="int8"), lowest[:9].cumsum(dtype=np.int8))
    assert_same(call(ops.reduce, np.full(9, 6e4, np.float16), "sum", dtype="float32"), np.array(54e4, np.float32))


@pytest.mark.parametrize("function", [ops.reduce, ops.scan])
def test_errors_name_the_argument(function):
    x = np.zeros((2, 3), np.float32)
    for arguments, options, message in [
        ((x, "mean", 0), {}, "op must be one of"),
        ((x, "bitor", 0), {}, "x has dtype float32"),
        ((x, "sum", 2), {}, "axis 2 is out of range for x"),
        ((x, "max", 0), {}, "needs nan_propagate"),
        ((x, "sum", 0), {"dtype": np.float16}, "dtype must hold"),
        ((x, "sum", 0), {"dtype": "text"}, "dtype: text"),
        (([1.0], "sum", 0), {}, "x cannot be passed"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            function(*arguments, **options)
    with pytest.raises(ValueError, match="axis names an axis twice"):
        ops.reduce(x, "sum", (0, -2))


@pytest.mark.parametrize("axis", range(5))
def test_a_view_whose_axes_do_not_merge_is_reduced_in_place(call, random, monkeypatch, axis):
    def view(x):
        return x[1:, ::2, 1:4, :2, 3:9000]

    monkeypatch.delattr("tile_mlir.ops._arrays.copy")
    x = random.integers(-9, 9, (3, 3, 5, 3, 9100 if axis == 4 else 40), np.int32)
    assert_same(call(ops.reduce, x, "sum", axis, view=view), view(x).sum(axis))


def test_an_empty_reduction_gives_the_identity_of_its_result(call):
    assert call(ops.reduce, np.zeros(0, np.int8), "max", dtype=np.int32) == np.iinfo(np.int32).min
    for dtype in np.int8, np.uint8, np.bool_:
        assert call(ops.reduce, np.zeros(0, dtype), "absmax", dtype=np.int32) == 0
    nothing = np.zeros((2, 0), ml_dtypes.float8_e4m3fn)
    assert call(ops.reduce, nothing, "min", 1, dtype=np.float32, nan_propagate=True).tolist() == [np.inf] * 2


@pytest.mark.parametrize("length", [50, 5000, 20000, 50000])
def test_a_scan_keeps_the_sign_of_its_first_zero(call, length):
    assert np.signbit(call(ops.scan, np.full(length, -0.0, np.float32), "sum")[0])
