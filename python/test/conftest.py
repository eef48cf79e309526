"""The fixture `run`, which launches on NumPy arrays: on the CPU device with its race check, or with --gpu on copies."""

import os
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import tile_mlir as T
from tile_mlir.ops._arrays import make_plan

sys.path.append(str(Path(__file__).resolve().parents[2] / "examples"))
os.environ["TILE_CACHE_BYTES"] = "0"  # Tests of the disk cache set one of their own.


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="run the kernels on the first GPU")


def launch_on_copies(kernel, *arguments, **options):
    import torch

    def to_gpu(array):
        dtype = getattr(torch, array.dtype.name)
        return torch.from_numpy(array.reshape(-1).view(np.uint8).copy()).cuda().view(dtype).reshape(array.shape)

    copies = [to_gpu(each) if isinstance(each, np.ndarray) else each for each in arguments]
    kernel.launch(*copies, **options)
    for array, copy in zip(arguments, copies, strict=True):
        if isinstance(array, np.ndarray):
            array[...] = copy.reshape(-1).view(torch.uint8).cpu().numpy().view(array.dtype).reshape(array.shape)


@pytest.fixture
def run(request):
    def run(kernel, *arguments, grid=1, check_races=True, **options):
        if request.config.getoption("--gpu"):
            launch_on_copies(kernel, *arguments, grid=grid, **options)
        else:
            checked = T.Kernel(kernel.function, kernel.threads, check_races=check_races, cluster=kernel.cluster)
            checked.launch(*arguments, grid=grid, **options)

    return run


@pytest.fixture(autouse=True)
def fresh_plans():
    """Tests change the limits that `ops` plans by."""
    make_plan.cache_clear()


@pytest.fixture
def call(request):
    """Calls a function of `ops` on a view of a NumPy array, and gives NumPy arrays."""

    def call(function, x, *arguments, view=lambda x: x, **options):
        if not request.config.getoption("--gpu"):
            return function(view(x), *arguments, **options)
        import torch

        def to_numpy(result):
            bits = result.reshape(-1).view(torch.uint8).cpu().numpy() if result.numel() else np.empty(0, np.uint8)
            return bits.view(np.dtype(str(result.dtype).removeprefix("torch."))).reshape(result.shape)

        flat = torch.from_numpy(x.reshape(-1).view(np.uint8).copy()).cuda() if x.size else torch.empty(0, device="cuda")
        results = function(view(flat.view(getattr(torch, x.dtype.name)).reshape(x.shape)), *arguments, **options)
        return tuple(map(to_numpy, results)) if isinstance(results, tuple) else to_numpy(results)

    return call


@pytest.fixture(params=["sm_90", "gfx942"])
def target(request):
    """A chip of each vendor for the CPU device to model. A GPU runs the test once, as its own chip."""
    if request.config.getoption("--gpu") and request.param != "sm_90":
        pytest.skip("the GPU has run this test")
    return None if request.config.getoption("--gpu") else request.param


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture(params=[np.float32, np.float16, ml_dtypes.bfloat16, np.float64], ids=lambda dtype: dtype.__name__)
def float_dtype(request):
    return request.param
