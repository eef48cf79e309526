"""Launches inside torch.compile. It runs on tensors in host memory, and with --gpu on the GPU."""

import re
from pathlib import Path

import numpy as np
import pytest
import torch

import tile_mlir as T


@T.kernel(threads=8)
def axpy(x, bias, out, scale, first, *, block=16, dtype=T.float32, finish=None):
    at = T.block_id() * block + first
    values = T.load(x.at[at], block).astype(dtype).astype(x.dtype) * scale
    if bias is not None:
        values += T.load(bias.at[at], block)
    T.atomic_add(out.at[at], finish(values) if finish else values, memory_order="relaxed")


def blocks_of(x):
    return lambda constants: T.ceildiv(x.shape[0], constants["block"])


@pytest.fixture
def numbers(request):
    torch._dynamo.reset()
    device = "cuda" if request.config.getoption("--gpu") else "cpu"
    return lambda count: torch.arange(count, dtype=torch.float32, device=device)


def compiled(function, backend="aot_eager", **options):
    return torch.compile(function, fullgraph=True, backend=backend, **options)


def test_a_kernel_may_need_a_workspace(numbers):
    @T.kernel(threads=8)
    def add_up(x, total):
        whole, has_it = T.grid_reduce(T.reduce_sum(T.load(x.at[T.block_id() * 8], 8), keepdims=True), "sum")
        if has_it:
            T.store(total, whole)

    total = numbers(1)
    compiled(lambda x, total: add_up.launch(x, total, grid=5))(numbers(40), total)
    assert total.item() == 780


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_mutations_are_declared(numbers, backend):
    def function(x, out):
        before, scratch = out * 2, torch.zeros_like(x)
        axpy.launch(x, None, scratch, 2.0, 0, grid=blocks_of(x))
        axpy.launch(scratch, x, out[4:], 1, 0, grid=(5, 1), block=8)
        return before + out

    x, out, expected = numbers(36), numbers(40), numbers(40)
    assert torch.equal(compiled(function, backend)(x, out), function(x, expected))
    assert torch.equal(out, expected) and torch.equal(out[4:], numbers(40)[4:] + 3 * x)


def test_what_is_only_read_may_be_needed_by_autograd(numbers):
    @compiled
    def function(weight, x):
        product, out = weight * x, torch.zeros_like(x)
        axpy.launch(x, None, out, 1.0, 0, grid=1)
        return (product + out).sum()

    weight, x = numbers(16).requires_grad_(), numbers(16)
    function(weight, x).backward()
    assert torch.equal(weight.grad, x) and x._version == 0


def test_sizes_and_integers_stay_symbolic(numbers):
    graphs = []

    def function(x, first):
        out = torch.zeros_like(x)
        axpy.launch(x, None, out, 3.0, first, grid=blocks_of(x))
        return out

    function = compiled(function, lambda graph, _: graphs.append(graph) or graph, dynamic=True)
    for count, first in (20, 2), (50, 7), (33, 3):
        x = numbers(count)
        assert torch.equal(function(x, first), 3 * x * (x >= first))
    assert len(graphs) == 1


def times(factor):
    return lambda values: values * factor


@pytest.mark.parametrize(
    ("name", "values"),
    [("block", [4, 8, 16]), ("dtype", [T.float32, T.bfloat16, torch.float16]), ("finish", [times(2), times(3), None])],
)
def test_another_constant_gets_other_code(numbers, name, values):
    def function(x, value):
        out = torch.zeros_like(x)
        axpy.launch(x, None, out, 1.0, 0, grid=1, **{name: value})
        return out

    x, fits_graph = numbers(16) / 7, name != "finish" or torch.__version__ >= "2.16"
    graph = torch.compile(function, fullgraph=fits_graph, backend="aot_eager")
    for value in values:
        assert torch.equal(graph(x, value), function(x, value))


def test_another_kernel_or_float_gets_other_code(numbers):
    def function(kernel, out, value):
        kernel.launch(out, grid=1, value=value)

    kernels = [T.kernel(lambda out, *, value, n=n: T.store(out, T.full(1, value * n, out.dtype))) for n in (1, 2)]
    out, graph = numbers(1), compiled(function)
    for n, value in (1, 0.5), (2, 0.5), (2, 1.5), (2, 2.5):
        graph(kernels[n - 1], out, value)
        assert out.item() == n * value


def test_a_tuned_kernel(numbers):
    tuned = T.autotune([{"block": 8}, {"block": 32, "threads": 16}])(axpy)

    def function(x, out):
        tuned.launch(x, None, out, 1.0, 0, grid=blocks_of(x))

    x, out = numbers(70), numbers(70)
    compiled(function)(x, out)
    assert torch.equal(out, 2 * x)


def test_a_write_that_was_not_declared_is_refused(numbers):
    settings = {"position": 0}

    @T.kernel(threads=1)
    def mark(*arrays):
        arrays[settings["position"]][0] = 1

    function, a, b = compiled(lambda a, b: mark.launch(a, b, grid=1)), numbers(1), numbers(1)
    function(a, b)
    settings["position"] = 1
    with pytest.raises(T.LaunchError, match="now writes an array that it only read"):
        function(a, b)
    assert (a.item(), b.item()) == (1, 0)


def test_what_the_graph_cannot_hold_runs_outside_it():
    def function(x, out):
        axpy.launch(x, None, out, 2.0, 0, grid=1)

    x, out = np.ones(4, np.float32), np.zeros(4, np.float32)
    with pytest.raises(Exception, match="takes only tensors"):
        compiled(function)(x, out)
    torch.compile(function, backend="eager")(x, out)
    assert out.tolist() == [2] * 4


def test_the_manual():
    page = Path(__file__).resolve().parents[2] / "docs/pytorch.md"
    text, names = page.read_text(), {"__name__": __name__}
    snippets = list(re.finditer(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    assert snippets
    for snippet in snippets:
        exec(compile("\n" * text.count("\n", 0, snippet.start(1)) + snippet[1], page, "exec"), names)
