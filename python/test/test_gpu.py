"""Launches on a real GPU: beside PyTorch, on its streams and in its graphs, and with CuPy and JAX."""

import gc
import os
import subprocess
import sys
import threading

import numpy as np
import pytest
import torch
from scatter_add import scatter_add
from softmax import softmax

import tile_mlir as T

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
LONG_ENOUGH_TO_RACE = 200_000_000  # cycles


def make_axpy():
    @T.kernel(threads=256)
    def axpy(x, out, factor):
        i = T.block_id() * 256 + T.thread_id()

        @T.when(i < x.shape[0])
        def _():
            out[i] = out[i] + x[i] * factor.astype(x.dtype)

    return axpy


axpy = make_axpy()


def pair():
    x, out = torch.ones(1000, device="cuda"), torch.zeros(1000, device="cuda")
    axpy.launch(x, out, 0.0, grid=4)
    torch.cuda.synchronize()
    return x, out


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("width", [1000, 4096])
def test_softmax(dtype, width):
    x = 4 * torch.randn(513, width, device="cuda", dtype=dtype)
    out = torch.empty_like(x)
    softmax.launch(x, out, grid=len(x), width=width)
    torch.testing.assert_close(out, torch.softmax(x.float(), -1).to(dtype))


@pytest.mark.parametrize("slots", [3, 5000])
def test_scatter_add(slots):
    x = torch.randint(-8, 9, (100_003, 128), device="cuda").float()
    keys = torch.randint(slots, (len(x),), device="cuda")
    out = torch.ones(slots, 128, device="cuda")
    expected = out.index_add(0, keys, x)
    scatter_add.launch(x, keys, out, grid=264, width=128)
    assert torch.equal(out, expected)


def test_views_and_parameters():
    x, whole = torch.nn.Parameter(torch.arange(500.0, device="cuda")), torch.zeros(1001, device="cuda")
    axpy.launch(x, whole[1::2], 2.0, grid=2)
    assert torch.equal(whole[1::2], 2 * x) and not whole[::2].any()


def test_tensors_on_the_cpu():
    out = torch.zeros(10, dtype=torch.bfloat16)
    axpy.launch(torch.ones(10, dtype=torch.bfloat16), out, 3.0, grid=1)
    assert (out == 3).all()


@pytest.mark.parametrize("explicit", [False, True])
def test_stream(explicit):
    (x, out), stream = pair(), torch.cuda.Stream()
    x.fill_(1)  # Loading a kernel of PyTorch's would wait for the GPU.
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(LONG_ENOUGH_TO_RACE)
        x.fill_(5)
        if not explicit:
            axpy.launch(x, out, 2.0, grid=4)
    if explicit:
        axpy.launch(x, out, 2.0, grid=4, stream=stream)
    stream.synchronize()
    assert (out == 10).all()


@pytest.mark.parametrize("warm", [True, False])
def test_graph(warm):
    (x, out), kernel, graph = pair(), make_axpy(), torch.cuda.CUDAGraph()
    if warm:
        kernel.launch(x, out, 0.0, grid=4)
    with torch.cuda.graph(graph):
        kernel.launch(x, out, 1.0, grid=4)
        kernel.launch(x, out, 2.0, grid=4)
    assert not out.any()
    del kernel
    gc.collect()
    graph.replay()
    x.fill_(10)
    graph.replay()
    assert (out == 33).all()


def test_thread_with_no_context():
    x, out = pair()
    thread = threading.Thread(target=lambda: axpy.launch(x, out, 2.0, grid=4))
    thread.start()
    thread.join()
    assert (out == 2).all()


def test_errors_name_the_argument():
    x, out = pair()
    module = axpy.compile(x, out, 1.0, target=T.target_of(x))
    for bad, message in [
        (out.half(), "dtype float16"),
        (out.view(10, 100), "shape"),
        (out[::2], "stride"),
        (out.cpu(), "is on the CPU, but argument 0 is on cuda:0"),
        (np.zeros(1000, np.float32), "is on the CPU"),
        (out.to_sparse(), "cannot be passed"),
    ]:
        with pytest.raises(T.LaunchError, match=f"argument 1 'out' of 'axpy' .*{message}"):
            module.launch("axpy", x, bad, 1.0, grid=4)
    module.launch("axpy", x, out, 1.0, grid=4)
    assert (out == 1).all()


def test_cupy():
    cupy = pytest.importorskip("cupy")
    x, out = cupy.ones(1000, cupy.float32), cupy.zeros(1000, cupy.float32)
    axpy.launch(x, out, 1.0, grid=4)
    cupy.cuda.runtime.deviceSynchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        axpy.launch(x, out, 2.0, grid=4)
        graph = stream.end_capture()
        assert (out.get() == 1).all()
        graph.launch(stream)
        assert (out.get() == 3).all()


def test_jax_arrays_are_inputs_only():
    jnp = pytest.importorskip("jax.numpy")
    x, out = pair()
    axpy.launch(jnp.arange(1000, dtype=jnp.float32), out, 1.0, grid=4)
    assert torch.equal(out, torch.arange(1000.0, device="cuda"))
    with pytest.raises(T.LaunchError, match=r"argument 1 'out' .* read-only"):
        axpy.launch(x, jnp.zeros(1000), 1.0, grid=4)


def test_process_ends_cleanly():
    script = "from test_gpu import pair; assert not pair()[1].any()"
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert result.returncode == 0 and "leaked" not in result.stderr, result.stderr


@pytest.mark.parametrize("length", [256, 1 << 22])
@pytest.mark.parametrize("in_graph", [False, True])
def test_a_kernel_that_starts_early_sees_all_that_its_predecessor_wrote(length, in_graph):
    @T.kernel(threads=256)
    def mirror_and_count(x, out):
        i = T.block_id() * 256 + T.thread_id()
        out[i] = x[x.shape[0] - 1 - i] + 1

    def bounce():
        for _ in range(50):
            mirror_and_count.launch(first, second, grid=length // 256)
            mirror_and_count.launch(second, first, grid=length // 256)
            first.mul_(-1).add_(1)
            mirror_and_count.launch(first, second, grid=length // 256)
            mirror_and_count.launch(second, first, grid=length // 256)

    first, second = torch.arange(length, device="cuda"), torch.zeros(length, dtype=torch.int64, device="cuda")
    bounce()
    if in_graph:
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            bounce()
        graph.replay()
    assert torch.equal(first, torch.arange(length, device="cuda"))
