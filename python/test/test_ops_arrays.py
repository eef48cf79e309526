"""The views and the allocation that the functions of tile_mlir.ops share."""

import gc
import itertools
import math
import weakref

import numpy as np
import pytest

import tile_mlir as T
from tile_mlir import ops
from tile_mlir.ops import _scan
from tile_mlir.ops._arrays import copy, make_plan, strided

BASE = np.arange(4 * 6 * 4, dtype=np.int32).reshape(4, 6, 4)
VIEWS = {
    "dense": BASE,
    "transposed": BASE.transpose(2, 0, 1),
    "every other": BASE[:, :, ::2],
    "part of a row": BASE[:, :, :3],
    "reversed": BASE[::-1, ::-1, ::-1],
    "broadcast": np.broadcast_to(BASE[0, 0], (2, 3, 4)),
    "unit axes": BASE[:, 2:3, None],
}


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize("x", VIEWS.values(), ids=VIEWS)
def test_a_view_exists_where_numpy_has_one(x):
    divisors = [each for each in range(1, x.size + 1) if x.size % each == 0]
    for shape in (each for each in itertools.product(divisors, repeat=3) if math.prod(each) == x.size):
        view, wanted = strided(x, "x").view(shape), x.reshape(shape)
        assert (view is not None) == np.shares_memory(x, wanted), shape
        if view:
            strides = [stride * x.itemsize for stride in view.strides]
            assert np.array_equal(np.lib.stride_tricks.as_strided(x, shape, strides), wanted)


@pytest.mark.parametrize("wrap", [np.asarray, OnlyDLPack])
@pytest.mark.parametrize("name", ["transposed", "reversed"])
def test_a_kernel_sees_a_reshaped_array(name, wrap):
    x = wrap(VIEWS[name])
    plan = make_plan("reshape", lambda source: [source.reshape((8, 12)).dense_copy()], (strided(x, "x"),))
    assert np.array_equal(plan.run(x)[0], VIEWS[name].reshape(8, 12))


def test_a_plan_serves_other_arrays_of_its_layout_at_any_address():
    memory, results = np.arange(200, dtype=np.int32), []
    for offset in (0, 1, 2, 4):
        results.append(ops.scan(memory[offset : offset + 128], "max"))
    assert make_plan.cache_info().misses == 1
    assert [each.tolist() for each in results] == [list(range(offset, offset + 128)) for offset in (0, 1, 2, 4)]


def test_a_plan_outlives_the_code_that_its_kernel_drops(monkeypatch):
    kernel = T.Kernel(_scan.scan_lines.function, _scan.scan_lines.threads, cache_size=1)
    monkeypatch.setattr(_scan, "scan_lines", kernel)
    x = np.array([1, 3, 2])
    assert ops.scan(x, "max").tolist() == [1, 3, 3]
    (dropped,) = (weakref.ref(trace.variants) for trace in kernel._cache.traces.values())
    assert ops.scan(x, "min").tolist() == [1, 1, 1]
    gc.collect()
    assert dropped() is None
    assert ops.scan(x, "max").tolist() == [1, 3, 3]


def test_errors_name_the_argument():
    for wrong in [1, 2], 3, np.zeros(2, np.complex64):
        with pytest.raises(TypeError, match=r"^keys cannot be passed"):
            strided(wrong, "keys")
    keys = strided(BASE, "keys")
    with pytest.raises(ValueError, match="axis -4 is out of range for keys, which has 3 axes"):
        keys.axis(-4)
    with pytest.raises(TypeError, match="axis must be an integer"):
        keys.axis(1.0)
    with pytest.raises(TypeError, match="keys has dtype int32"):
        keys.require("float")


@pytest.mark.parametrize("shape", [(5000,), (70, 45), (3, 2, 3, 2, 2, 3, 2, 5)])
def test_a_copy_takes_any_rank_and_strides(shape):
    source = np.arange(math.prod(shape), dtype=np.int16).reshape(shape[::-1]).T[::-1]
    memory = np.zeros((*shape[:-1], shape[-1] + 1), np.int16)
    layouts = strided(source, "source"), strided(memory[..., 1:], "target")
    make_plan("copy", lambda *arrays: copy(*arrays) or [], layouts).run(source, memory[..., 1:])
    assert np.array_equal(memory[..., 1:], source) and not memory[..., 0].any()
