"""`ops.softmax`, `ops.top_k` and `ops.sort` against NumPy, on the CPU device or with --gpu on PyTorch's tensors."""

from functools import partial

import ml_dtypes
import numpy as np
import pytest

import tile_mlir as T
from tile_mlir import ops
from tile_mlir.ops import _radix_select, _radix_sort, _selection, _softmax


@pytest.fixture(autouse=True, scope="module")
def check_races(request):
    with pytest.MonkeyPatch.context() as patch:
        for module in () if request.config.getoption("--gpu") else (_radix_select, _radix_sort, _selection, _softmax):
            for name, each in list(vars(module).items()):
                if isinstance(each, T.Kernel):
                    patch.setattr(module, name, T.Kernel(each.function, each.threads, check_races=True))
        yield


def check_softmax(call, x, axis, view=lambda x: x):
    got, wide = call(ops.softmax, x, axis, view=view), view(x).astype(np.float64)
    with np.errstate(invalid="ignore"):
        powers = np.exp(wide - wide.max(axis, keepdims=True, initial=-np.inf))
        wanted = powers / powers.sum(axis, keepdims=True)
    limits = ml_dtypes.finfo(x.dtype)
    tolerance = float(limits.eps) * (1 if x.itemsize == 2 else 32)
    assert (got.dtype, got.shape) == (x.dtype, wide.shape)
    np.testing.assert_allclose(got.astype(np.float64), wanted, tolerance, float(limits.smallest_subnormal))


SOFTMAXES = {
    "short rows": ((300, 7), 1, np.float16, 8, "softmax_held"),
    "a row in a cluster": ((2, 40001), -1, ml_dtypes.bfloat16, 8, "softmax_held"),
    "columns in a cluster": ((1500, 20), 0, np.float32, 8, "softmax_held"),
    "a middle axis": ((3, 50, 5), 1, np.float64, 8, "softmax_held"),
    "columns that are read twice": ((1100, 520), 0, np.float64, 1, "softmax_streamed"),
    "a row of many blocks": ((1, 50001), 1, np.float32, 1, "normalize_parts"),
    "columns of many blocks": ((9000, 3), 0, np.float64, 1, "normalize_parts"),
}


@pytest.mark.parametrize(("shape", "axis", "dtype", "cluster", "kernel"), SOFTMAXES.values(), ids=SOFTMAXES)
def test_softmax(call, random, monkeypatch, shape, axis, dtype, cluster, kernel):
    plans = []
    plan = _softmax.plan_softmax
    monkeypatch.setattr(_softmax, "plan_softmax", lambda *given: plans.append(plan(*given[:-1], cluster)) or plans[-1])
    check_softmax(call, random.normal(-50, 3, shape).astype(dtype), axis)
    assert plans[0][0].name == kernel


@pytest.mark.parametrize("width", [10, 20000])
def test_softmax_of_what_is_not_finite(call, random, width):
    x = random.normal(size=(5, width)).astype(np.float32)
    x[0, 2:], x[1], x[2, -1], x[3, -1], x[4] = -np.inf, -np.inf, np.inf, np.nan, np.finfo(np.float32).min
    check_softmax(call, x, 1)


def find_best(x, k, op, axis, nan_propagate):
    with np.errstate(invalid="ignore"):
        terms = np.abs(x) if op == "absmax" else x
        if x.dtype.kind in "biu":
            rank = terms.view(f"u{x.itemsize}") if op == "absmax" else terms
            keys = [rank if op == "min" else ~rank]
        else:
            wide = terms.astype(np.float64) * (1 if op == "min" else -1)
            is_nan = np.isnan(wide)
            keys = [np.signbit(wide) == is_nan, np.where(is_nan, 0, wide), is_nan != nan_propagate]
            keys[0] &= ~is_nan
    order = np.lexsort(keys, axis).take(range(k), axis)
    return np.take_along_axis(terms, order, axis), order


def draw_with_ties(random, shape, dtype):
    """Half the elements repeat a few values, among them the extremes."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return random.random(shape) < 0.5
    anything = random.integers(0, 256, (*shape, dtype.itemsize), np.uint8).view(dtype)[..., 0]
    few = [0, 1, np.iinfo(dtype).min, np.iinfo(dtype).max] if dtype.kind in "iu" else [0, -0.0, np.inf, -np.inf, np.nan]
    return np.where(random.random(shape) < 0.5, anything, random.choice(np.array(few, dtype), shape))


def assert_best(got, wanted):
    assert (got[0].dtype, got[1].dtype) == (wanted[0].dtype, np.int32)
    np.testing.assert_array_equal(got[1], wanted[1])
    with np.errstate(invalid="ignore"):
        assert np.all(
            (got[0].view(f"u{got[0].itemsize}") == wanted[0].view(f"u{got[0].itemsize}")) | (got[0] != got[0])
        )
        np.testing.assert_array_equal(got[0] != got[0], wanted[0] != wanted[0])


SELECTIONS = {
    "short rows": ((300, 9), 1, 3, "max", ml_dtypes.bfloat16, True),
    "columns": ((2, 70, 5), 1, 6, "min", np.uint8, None),
    "long rows": ((2, 40001), -1, 5, "absmax", np.float32, False),
    "a last part shorter than k": ((1, 32770), 1, 20, "min", np.int16, None),
    "long columns": ((17000, 2), 0, 2, "max", np.float64, False),
    "flags": ((4, 40), 1, 30, "max", np.bool_, None),
    "a large k": ((1, 4200), 1, 2500, "absmax", np.int16, None),
    "a large k of many": ((2, 9000), 1, 2100, "min", np.float32, True),
    "a large k of columns": ((8500, 2), 0, 4200, "max", np.int8, None),
    "none": ((3, 4), 1, 0, "max", np.int32, None),
    "no lines": ((0, 4), 1, 3, "max", np.int32, None),
}


@pytest.mark.parametrize(("shape", "axis", "k", "op", "dtype", "nan_propagate"), SELECTIONS.values(), ids=SELECTIONS)
def test_top_k(call, random, shape, axis, k, op, dtype, nan_propagate):
    x = draw_with_ties(random, shape, dtype)
    assert_best(call(ops.top_k, x, k, op, axis, nan_propagate=nan_propagate), find_best(x, k, op, axis, nan_propagate))


def test_top_k_takes_no_subnormal_for_a_nan(call, random):
    """A positive subnormal's key has the bits of a NaN."""
    x = random.integers(1, 1024, (1, 40001), np.int16).view(np.float16)
    assert_best(call(ops.top_k, x, 7, "max", 1, nan_propagate=True), find_best(x, 7, "max", 1, True))


SORTS = {
    "short rows": ((70, 33), 1, False, np.float32, False),
    "columns": ((20, 6), 0, True, np.int64, None),
    "long rows": ((2, 4500), 1, True, np.float16, True),
    "a long row": ((4100,), 0, False, np.float32, False),
    "long columns": ((4100, 2), 0, False, np.int8, None),
    "empty lines": ((4, 0), 1, False, np.uint16, None),
}


@pytest.mark.parametrize(("shape", "axis", "descending", "dtype", "nan_propagate"), SORTS.values(), ids=SORTS)
def test_sort(call, random, shape, axis, descending, dtype, nan_propagate):
    x = draw_with_ties(random, shape, dtype)
    wanted = find_best(x, shape[axis], "max" if descending else "min", axis, nan_propagate)
    assert_best(call(ops.sort, x, axis, descending, nan_propagate=nan_propagate), wanted)


@pytest.mark.parametrize("view", [lambda x: x.swapaxes(0, 2), lambda x: x[1:, ::2, :5]], ids=["transposed", "sliced"])
def test_views(call, random, view):
    x = random.normal(size=(3, 8, 6)).astype(np.float32)
    check_softmax(call, x, 1, view)
    assert_best(
        call(ops.sort, x, 2, view=view, nan_propagate=True), find_best(view(x), view(x).shape[2], "min", 2, True)
    )


def test_waves_of_64_lanes(request, random, monkeypatch):
    if request.config.getoption("--gpu"):
        pytest.skip("a GPU runs only its own chip's code")
    monkeypatch.setattr(_radix_sort, "launch", partial(_radix_sort.launch, target="gfx942"))
    x = draw_with_ties(random, (4100,), ml_dtypes.float8_e4m3fnuz)
    assert_best(ops.sort(x, nan_propagate=True), find_best(x, len(x), "min", 0, True))


def test_more_than_2_to_the_31_elements(request):
    if not request.config.getoption("--gpu"):
        pytest.skip("it takes a GPU")
    import torch

    x = torch.zeros(2**31 + 2**20, dtype=torch.bfloat16, device="cuda")
    x[-5], x[7] = 40, 20
    assert ops.softmax(x)[-5] == ops.softmax(x.view(-1, 64))[-1, -5] == 1
    assert ops.top_k(x, 3, "max", nan_propagate=True)[1].tolist() == [len(x) - 5, 7, 0]
    assert ops.top_k(x, 5000, "max", nan_propagate=True)[1][:3].tolist() == [len(x) - 5, 7, 0]
    assert ops.sort(x.view(-1, 64), nan_propagate=True)[1][-1, -1] == 59
    assert ops.sort(x.to(torch.int8))[1][-3:].tolist() == [len(x) - 1, 7, len(x) - 5]


def test_empty_softmax(call):
    assert call(ops.softmax, np.zeros((0, 4), np.float32), 1).shape == (0, 4)


def test_errors_name_the_argument():
    x = np.zeros((2, 3), np.float32)
    for error, words, function, arguments in [
        (ValueError, "axis 2 is out of range for x", ops.softmax, (x, 2)),
        (TypeError, "x has dtype int32", ops.softmax, (x.astype(np.int32), 1)),
        (TypeError, "x has dtype float8_e5m2", ops.softmax, (x.astype(ml_dtypes.float8_e5m2), 1)),
        (ValueError, "k must be from 0 to the extent of the axis, 3, not 4", ops.top_k, (x, 4, "max", 1)),
        (TypeError, "k must be an integer", ops.top_k, (x, 1.5, "max", 1)),
        (ValueError, "op must be one of", ops.top_k, (x, 1, "sum", 1)),
        (TypeError, "needs nan_propagate", ops.sort, (x, 1)),
    ]:
        with pytest.raises(error, match=words):
            function(*arguments)
