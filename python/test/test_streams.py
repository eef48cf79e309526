"""Which device and stream a launch uses, seen by a stand-in for the CUDA driver that logs its calls."""

import ctypes
import gc
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

import tile_mlir as T

driver = ctypes.CDLL("libcuda.so.1")
calls = (ctypes.c_char * 4096).in_dll(driver, "calls")

get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
CUDA, DELETER_OFFSET, DEVICE_OFFSET = 2, 16, 40  # in DLManagedTensorVersioned


class Streamless:
    """Claims to be on a GPU and, like JAX's arrays, names no stream."""

    def __init__(self, ordinal=0):
        self.host, self.ordinal, self.waiters = np.zeros(4, np.float32), ordinal, []

    def __dlpack_device__(self):
        return CUDA, self.ordinal

    def capsule(self):
        capsule = self.host.__dlpack__(max_version=(1, 0))
        tensor = get_pointer(capsule, b"dltensor_versioned")
        (ctypes.c_int32 * 2).from_address(tensor + DEVICE_OFFSET)[:] = self.__dlpack_device__()
        return capsule, tensor

    def __dlpack__(self, *, stream, max_version):
        self.waiters.append(stream)
        return self.capsule()[0]


class Interfaced(Streamless):
    """Names its stream as CuPy's arrays do."""

    def __init__(self, stream):
        super().__init__()
        self.__cuda_array_interface__ = {"data": (self.host.ctypes.data, False), "stream": stream}


class ndarray(Streamless):
    """Like CuPy's array, names the stream of the current device, which here is 80 plus its ordinal."""

    __module__, current = "cupy", 0

    @property
    @contextmanager
    def device(self):
        previous, ndarray.current = ndarray.current, self.ordinal
        yield
        ndarray.current = previous

    @property
    def __cuda_array_interface__(self):
        return {"data": (self.host.ctypes.data, False), "stream": 80 + self.current}

    def __dlpack__(self, **options):
        assert self.current == self.ordinal
        return super().__dlpack__(**options)


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.POINTER(ctypes.c_void_p))
def managed_from_object(array, result):
    array.lent, result[0] = array.capsule()
    ctypes.c_void_p.from_address(result[0] + DELETER_OFFSET).value = None
    return 0


@ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int32, ctypes.c_int32, ctypes.POINTER(ctypes.c_void_p))
def current_stream(device_type, ordinal, result):
    result[0] = 70 + ordinal
    return 0


class Exchanged(Streamless):
    """Has DLPack's C exchange API, as PyTorch's tensors do. Its current stream is 70 plus the ordinal."""

    table = (ctypes.c_void_p * 7)(
        1,
        None,
        None,
        ctypes.cast(managed_from_object, ctypes.c_void_p),
        None,
        None,
        ctypes.cast(current_stream, ctypes.c_void_p),
    )
    name = b"dlpack_exchange_api"
    __dlpack_c_exchange_api__ = new_capsule(table, name, None)


class Subclass(Exchanged):
    pass


def make_kernel():
    @T.kernel(threads=4)
    def copy(x, out):
        out[T.thread_id()] = x[T.thread_id()]

    return copy


@pytest.fixture(scope="module")
def kernel():
    copy = make_kernel()
    for ordinal in (0, 1):
        copy.launch(Exchanged(ordinal), Exchanged(ordinal), grid=(2, 3))
    return copy


def log(kernel, x, out, **options):
    calls.value = b""
    kernel.launch(x, out, grid=(2, 3), **options)
    return calls.value.decode().replace(f" at {x.host.ctypes.data}", "").replace("launch 2x3x1 of 4", "launch")


@pytest.mark.parametrize(
    ("x", "out", "stream", "expected", "waiters"),
    [
        (Exchanged(), Exchanged(), None, "launch on 0 stream 70;", []),
        (Exchanged(1), Exchanged(1), None, "launch on 1 stream 71;", []),
        (Exchanged(), Subclass(), None, "launch on 0 stream 70;", []),
        (Exchanged(), Exchanged(), 0, "launch on 0 stream 0;", []),
        (Exchanged(), Exchanged(), SimpleNamespace(cuda_stream=5), "launch on 0 stream 5;", []),
        (Exchanged(), Exchanged(), SimpleNamespace(ptr=5), "launch on 0 stream 5;", []),
        (Exchanged(), Exchanged(), SimpleNamespace(__cuda_stream__=lambda: (0, 5)), "launch on 0 stream 5;", []),
        (Interfaced(9), Interfaced(9), None, "launch on 0 stream 9;", [9, 9]),
        (Interfaced(1), Interfaced(1), None, "launch on 0 stream 0;", [1, 1]),
        (ndarray(1), ndarray(1), None, "launch on 1 stream 81;", [81, 81]),
        (Interfaced(9), Exchanged(), None, "launch on 0 stream 9;wait 9;", [9, 9]),
        (Streamless(), Exchanged(), None, "launch on 0 stream 70;wait 70;", [70]),
        (Streamless(), Streamless(), None, "launch on 0 stream 0;wait 0;", [1, 1]),
        (Streamless(), Streamless(), 5, "launch on 0 stream 5;", [5, 5]),
    ],
)
def test_stream(kernel, x, out, stream, expected, waiters):
    assert log(kernel, x, out, stream=stream) == expected
    assert x.waiters + out.waiters == waiters


def test_a_bool_is_passed_and_traced_as_one():
    dtypes = []
    kernel = T.kernel(threads=1)(lambda first, second, out: dtypes.append(second.dtype))
    for second in (True, 1, False):
        calls.value = b""
        kernel.launch(7, second, Exchanged(), grid=1)
        assert calls.value.decode().endswith(f"stream 70 at {second:d};")
    assert [each == T.bool_ for each in dtypes] == [True, False]


def test_code_is_loaded_once_and_stays():
    kernel = make_kernel()
    assert log(kernel, Exchanged(), Exchanged()) == "load on 0;launch on 0 stream 70;"
    assert log(kernel, Exchanged(), Exchanged()) == "launch on 0 stream 70;"
    del kernel
    gc.collect()
    assert b"unload" not in calls.value


def test_load_ahead():
    module = make_kernel().compile(Exchanged(), Exchanged(), target=T.target_of(Exchanged()))
    calls.value = b""
    module.load("copy", like=Exchanged(1))
    assert (module.target, calls.value) == ("sm_90", b"load on 1;")


@pytest.mark.parametrize(
    ("x", "out", "options", "message"),
    [
        (Exchanged(0), Exchanged(1), {}, "argument 1 'out' of 'copy' is on cuda:1, but argument 0 is on cuda:0"),
        (Exchanged(), np.zeros(4, np.float32), {}, "argument 1 'out' of 'copy' is on the CPU"),
        (Exchanged(2), Exchanged(2), {}, "cannot open the GPU"),
        (Exchanged(), Exchanged(), {"target": "gfx942"}, "cannot run code for gfx942"),
    ],
)
def test_errors(kernel, x, out, options, message):
    with pytest.raises(T.LaunchError, match=message):
        log(kernel, x, out, **options)
    assert calls.value == b""


def test_a_gpu_cannot_check_races():
    with pytest.raises(T.LaunchError, match="only the CPU device can check races"):
        T.kernel(check_races=True)(lambda x: None).launch(Streamless(), grid=1)


def test_a_workspace_is_shared_only_by_launches_that_cannot_overlap():
    @T.kernel(threads=4)
    def count(x):
        T.grid_reduce(T.full((), 1, T.int32), "sum")

    capture, new_streams = (ctypes.c_long.in_dll(driver, name) for name in ("captureId", "newStreams"))

    def launch(stream, blocks=1):
        """The calls that come between loading and launching."""
        calls.value = b""
        count.launch(Exchanged(), grid=blocks, stream=stream)
        return calls.value.decode().replace("load on 0;", "").partition("launch")[0]

    small, large = (f"allocate;fill {size} with 0 on -1;wait -1;" for size in (1 << 16, 1 << 20))
    assert [launch(16), launch(16), launch(32), launch(16, 100_000), launch(16)] == [small, "", small, large, ""]
    new_streams.value += 1
    assert launch(16) == small
    try:
        capture.value = 7
        assert [launch(16), launch(16), launch(32)] == [small + "give to graph 7;", "", small + "give to graph 7;"]
        capture.value = 8
        assert launch(16) == small + "give to graph 8;"
        driver.destroyGraphs()
        capture.value = 9
        assert [launch(16), launch(32, 100_000)] == ["give to graph 9;", large + "give to graph 9;"]
    finally:
        capture.value = 0
    assert launch(16) == ""
