"""What PyTorch and JAX need beyond DLPack. It runs on their arrays in host memory, and with --gpu on the GPU too."""

import numpy as np
import pytest
import torch
import torch.distributed.tensor
import torch.testing._internal.distributed.fake_pg
from torch._subclasses.fake_tensor import FakeTensorMode

import tile_mlir as T
from tile_mlir import ops


@T.kernel(threads=4)
def copy(x, out):
    T.store(out, T.load(x, 4))


@pytest.fixture(autouse=True)
def device(request):
    with torch.device("cuda" if request.config.getoption("--gpu") else "cpu") as device:
        yield device


def launch_compiled(x, out, grid):
    copy.compile(x, out, target=T.target_of(x)).launch("copy", x, out, grid=grid)


@pytest.mark.parametrize("launch", [copy.launch, launch_compiled])
def test_autograd_sees_what_is_written(launch):
    weight, read, written = torch.ones(8, requires_grad=True), torch.ones(8), torch.zeros(8)
    fine, spoilt = (weight * read).sum(), (weight * written).sum()
    launch(written, read, grid=0)
    launch(read, written[2:], grid=1)
    fine.backward()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        spoilt.backward()


@pytest.mark.parametrize(("shape", "expected"), [((4,), 4), ((), 1)])
def test_tuning_leaves_a_tensor_and_its_version(shape, expected):
    @T.autotune([{"threads": 1}, {"threads": 2}])
    @T.kernel
    def count(out):
        T.atomic_add(out, T.full(shape, 1, T.float32), memory_order="relaxed")

    cell = torch.zeros(())
    count.tune(cell.expand(shape), grid=1)
    assert (cell.item(), cell._version) == (0, 0)
    count.launch(cell.expand(shape), grid=1)
    assert (cell.item(), cell._version) == (expected, 1)


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"])
def test_8_bit_floats(name):
    @T.kernel(threads=4)
    def double(x, out):
        T.store(out, (T.load(x, 4).astype(T.float32) * 2).astype(out.dtype))

    x = torch.tensor([0.5, -3, 24, 0]).to(getattr(torch, name))
    double.launch(x, x, grid=1)
    assert x.float().tolist() == [1, -6, 48, 0]


def test_inference_tensors_have_no_version():
    with torch.inference_mode():
        out = torch.zeros(4)
    copy.launch(torch.ones(4), out, grid=1)
    assert out.tolist() == [1] * 4


def fake():
    with FakeTensorMode():
        return torch.ones(8)


def distributed():
    if not torch.distributed.is_initialized():
        torch.distributed.init_process_group("fake", rank=0, world_size=1, store=torch.distributed.HashStore())
    mesh = torch.distributed.tensor.init_device_mesh(torch.get_default_device().type, (1,))
    return torch.distributed.tensor.DTensor.from_local(torch.ones(8), mesh)


@pytest.mark.parametrize("first", [0, 2])
@pytest.mark.parametrize("make", [fake, distributed, lambda: torch.ones(8, device="meta")])
def test_a_tensor_with_no_storage_is_refused(make, first):
    view = make()[first:]
    with pytest.raises(T.LaunchError, match=r"argument 1 'out' of 'copy' cannot be passed: .*(no storage|meta)"):
        copy.launch(torch.ones(4), view, grid=1)


@pytest.mark.parametrize(("first", "size"), [(0, 0), (2, 0), (0, 31), (4, 16)])
def test_a_storage_that_has_shrunk_is_refused(first, size):
    view = torch.ones(8)[first:]
    view.untyped_storage().resize_(size)
    with pytest.raises(T.LaunchError, match=r"argument 0 'x' of 'copy' cannot be passed: .*resized"):
        copy.launch(view, torch.ones(4), grid=1)


def test_empty_and_expanded_tensors_have_enough_storage():
    out = torch.ones(8)
    copy.launch(torch.ones(0), out, grid=1)
    copy.launch(torch.full((1,), 7.0).expand(100), out[5:], grid=1)
    assert out.tolist() == [0, 0, 0, 0, 1, 7, 7, 7]


def test_each_tensor_is_asked_through_its_own_class():
    class Negated(torch.Tensor):
        def is_neg(self):
            return True

    weight, out = torch.nn.Parameter(torch.ones(4)), torch.zeros(4)
    copy.launch(weight, out, grid=1)
    assert out.tolist() == [1] * 4
    with pytest.raises(T.LaunchError, match=r"argument 1 'out' .*resolve_neg"):
        copy.launch(weight, out.as_subclass(Negated), grid=1)


def test_lazy_negation_is_refused():
    with pytest.raises(T.LaunchError, match="resolve_neg"):
        copy.launch(torch.ones(4, dtype=torch.complex64).conj().imag, torch.ones(4), grid=1)


def test_a_modules_attributes_and_parameters_are_never_stale():
    class Layer(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.inner, self.scale = torch.nn.Linear(1, 1), 2

        def fill(self, out):
            out[0] = self.scale * self.inner.bias.item()

    layer, out = Layer(), np.zeros(1)
    kernel = T.kernel(layer.fill)
    for layer.scale, bias in [(2, 1), (3, 1), (3, 5)]:
        layer.inner.bias.data.fill_(bias)
        kernel.launch(out, grid=1, threads=1)
        assert out[0] == layer.scale * bias


@pytest.fixture
def jax(monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return pytest.importorskip("jax")


@pytest.mark.parametrize("transform", ["jit", "vmap", "grad"])
def test_a_tracer_is_refused(jax, transform):
    with pytest.raises(T.LaunchError, match=r"argument 0 'x' of 'copy' .*tracers.*jax\.jit.*jax\.pure_callback"):
        getattr(jax, transform)(lambda x: copy.launch(x, np.zeros(4, np.float32), grid=1))(np.ones(4, np.float32))


def test_a_callback_may_launch(jax):
    def on_host(x):
        out = np.zeros(4, np.float32)
        copy.launch(np.asarray(x), out, grid=1)
        return out

    x = np.arange(4, dtype=np.float32)
    assert jax.jit(lambda x: jax.pure_callback(on_host, x, x + 1))(x).tolist() == [1, 2, 3, 4]


def test_array_functions_give_tensors(device):
    weight = torch.nn.Parameter(torch.arange(12.0).reshape(3, 4))
    sums = ops.scan(weight.T, "sum", 0)
    assert sums.device == weight.device and torch.equal(sums, weight.T.cumsum(0))
    compiled = torch.compile(lambda x: ops.reduce(2 * x, "sum", 1) + 1, backend="eager")
    assert compiled(weight.detach()).tolist() == [13, 45, 77]


def test_array_functions_give_arrays_of_jax(jax):
    x = jax.numpy.arange(12).reshape(3, 4)
    totals = [ops.reduce(each, "sum") for each in (x, x + 1)]
    assert all(isinstance(each, jax.Array) and each.device == x.device for each in totals)
    assert [int(each) for each in totals] == [66, 78]
