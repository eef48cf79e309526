"""Launches a peer's cubin on PyTorch's tensors and stream, through the CUDA driver."""

import ctypes
from functools import cache

import torch

from ..kernel import Binary

MAX_DYNAMIC_SHARED_SIZE_BYTES = 8  # of CUfunction_attribute


@cache
def driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def call(function: str, *arguments: object) -> None:
    if status := driver()[function](*arguments):
        name = ctypes.c_char_p()
        driver().cuGetErrorName(status, ctypes.byref(name))
        raise RuntimeError(f"{function}: {(name.value or b'unknown error').decode()}")


@cache
def load(cubin: bytes, entry: str, shared_bytes: int) -> ctypes.c_void_p:
    module, function = ctypes.c_void_p(), ctypes.c_void_p()
    call("cuModuleLoadData", ctypes.byref(module), cubin)
    call("cuModuleGetFunction", ctypes.byref(function), module, entry.encode())
    call("cuFuncSetAttribute", function, MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes)
    return function


def launch(binary: Binary, buffers: dict[str, torch.Tensor]) -> None:
    function = load(binary.cubin, binary.entry, binary.shared_bytes)
    values = [ctypes.c_int64(buffers[name].data_ptr() if name else 0) for name in binary.pointers]
    parameters = (ctypes.c_void_p * len(values))(*map(ctypes.addressof, values))
    stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
    shape = (*binary.grid, 1, binary.threads, 1, 1)
    call("cuLaunchKernel", function, *shape, binary.shared_bytes, stream, parameters, None)
