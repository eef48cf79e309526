"""Borrows a launch's arrays, and finds the device and the stream that they call for."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from . import _native
from ._errors import LaunchError, Reporter
from ._libraries import library_of, library_of_type, on_own_device, refuse_tracer
from ._native import Array
from ._types import as_dtype, element_kind, is_numpy_scalar

Place = tuple[str, int]
"""The kind of a device, and its ordinal."""

Values = list[Array | float]

CPU: Place = ("cpu", 0)
# DLPack's device types. Pinned host memory counts as the CPU's, and managed memory as its GPU's.
DEVICE_KINDS = {1: "cpu", 2: "cuda", 3: "cpu", 10: "hip", 11: "cpu", 13: "cuda"}
CUDA_LEGACY_STREAM = 1
USER_DEFINED_DTYPE = 2  # of `numpy.dtype.isbuiltin`
INTEGERS = range(-(1 << 63), 1 << 64)


@dataclass(slots=True)
class Arguments:
    given: tuple[object, ...]
    values: Values
    place: Place
    stream: int
    must_wait: bool
    """Some array's library does not work on `stream`, so it could use or free the array too early."""


class BadArgumentError(Exception):
    """Its catcher knows what the argument is called."""

    def __init__(self, position: int, reason: str) -> None:
        self.position, self.reason = position, reason

    def named(self, kernel: str, names: Sequence[str]) -> LaunchError:
        name = "".join(f" '{name}'" for name in names[self.position : self.position + 1] if name)
        return LaunchError(f"argument {self.position}{name} of '{kernel}' {self.reason}")


@cache
def open_device(kind: str, number: int, check_races: bool = False) -> _native.Device:
    return _native.Device(_native.Context(Reporter()), kind, number, check_races)


@cache
def place_of(device: tuple[int, int]) -> Place:
    kind = DEVICE_KINDS.get(device[0])
    if kind is None:
        raise BufferError(f"it is on a device of DLPack type {int(device[0])}, which is not a CPU, CUDA or ROCm")
    return CPU if kind == "cpu" else (kind, device[1])


def spell(place: Place) -> str:
    return "the CPU" if place == CPU else f"{place[0]}:{place[1]}"


def stream_handle(stream: Any) -> int:
    """Takes a handle, or a stream of PyTorch, CuPy or cuda.core."""
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if type(handle) is not int or not 0 <= handle < 1 << 64:
        raise TypeError(f"stream must be a stream or its handle, not {stream!r}")
    return handle


def as_number(argument: Any) -> float | None:
    if is_numpy_scalar(argument):
        argument = argument.item()
    if isinstance(argument, int) and int(argument) not in INTEGERS:
        raise BufferError("it is an integer of more than 64 bits")
    if isinstance(argument, int):
        return int(argument)
    return float(argument) if isinstance(argument, float) else None


class Lender:
    """One array, and what its library says of it."""

    def __init__(self, array: Any) -> None:
        refuse_tracer(array)
        self.array, self.borrowed = array, Array.exchange(array)
        if not self.borrowed and not hasattr(array, "__dlpack__"):
            raise BufferError(f"a {type(array).__name__} is neither a number nor an array with DLPack")
        self.place = place_of(self.borrowed.device if self.borrowed else tuple(array.__dlpack_device__()))
        self.interface: dict[str, Any] = {}
        self.stream: int | None = None
        if self.borrowed:
            self.stream = None if self.place == CPU else self.borrowed.current_stream()
        else:
            name = "__array_interface__" if self.place == CPU else "__cuda_array_interface__"
            with on_own_device(array):
                self.interface = getattr(array, name, {})
            self.stream = self.interface.get("stream")
        if self.stream == CUDA_LEGACY_STREAM:
            self.stream = 0

    def export(self, stream: int) -> Array:
        """Through `__dlpack__`, which makes `stream` wait for the library's work on the array."""
        array, numpy = self.array, sys.modules.get("numpy")
        kind = None
        if numpy and isinstance(array, numpy.ndarray) and array.dtype.isbuiltin == USER_DEFINED_DTYPE:
            # NumPy cannot export those of ml_dtypes.
            kind = element_kind(as_dtype(array.dtype))
            array = array.view(f"u{array.itemsize}")
        waiter = {"cpu": None, "cuda": stream or CUDA_LEGACY_STREAM, "hip": stream}[self.place[0]]
        with on_own_device(array):
            try:
                capsule = array.__dlpack__(stream=waiter, max_version=(1, 0))
            except TypeError:
                capsule = array.__dlpack__(stream=waiter)
        # DLPack before 1.0 has no flag for this, and is how immutable arrays such as JAX's come.
        data = self.interface.get("data")
        read_only = data[1] if isinstance(data, tuple) else "dltensor_versioned" not in repr(capsule)
        return Array(capsule, bool(read_only), kind)


def gather_any(arguments: tuple[object, ...], chosen: object) -> Arguments:
    handle = None if chosen is None else stream_handle(chosen)
    values: Values = [0] * len(arguments)
    lenders: dict[int, Lender] = {}
    position = 0
    try:
        for position, argument in enumerate(arguments):
            if (number := as_number(argument)) is None:
                lenders[position] = Lender(argument)
            else:
                values[position] = number

        first = min(lenders, default=None)
        place = CPU if first is None else lenders[first].place
        streams = [lender.stream for lender in lenders.values()]
        stream = next((each for each in (handle, *streams) if each is not None), 0)
        for position, lender in lenders.items():
            if lender.place != place:
                raise BadArgumentError(
                    position, f"is on {spell(lender.place)}, but argument {first} is on {spell(place)}"
                )
            is_ordered = place == CPU or handle is not None or lender.stream == stream
            values[position] = array = lender.borrowed if lender.borrowed and is_ordered else lender.export(stream)
            if library_of(lender.array) == "torch":
                _native.check_tensors((lender.array,), [array])
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise BadArgumentError(position, f"cannot be passed: {str(error).partition(chr(10))[0]}") from error
    if place == CPU and handle is not None:
        raise LaunchError("a stream was given, but no argument is on a GPU")
    must_wait = place != CPU and handle is None and any(each != stream for each in streams)
    return Arguments(arguments, values, place, stream, must_wait)


def gather(arguments: tuple[object, ...], stream: object) -> Arguments:
    """Is quick for plain numbers and the arrays of one GPU and one library that has DLPack's C exchange API."""
    try:
        if exchanged := _native.exchange_all(arguments):
            values, kind, device, current = exchanged
            if (place := place_of(device)) is not CPU:
                if library_of_type(kind) == "torch":
                    _native.check_tensors(arguments, values)
                return Arguments(arguments, values, place, current if stream is None else stream_handle(stream), False)
    except (BufferError, RuntimeError, TypeError, ValueError):
        pass  # It happens again below, where it is explained.
    return gather_any(arguments, stream)


def target_of(array: object) -> str:
    """The chip of the GPU that holds `array`; for an array on the CPU, the chip that is simulated by default."""
    return open_device(*Lender(array).place).target
