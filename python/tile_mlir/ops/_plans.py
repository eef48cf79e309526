"""What a call allocates and launches. That depends only on its arrays' layouts, so it is worked out once for each."""

import importlib
import sys
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

import tile_mlir as T

from .._arguments import CPU, Arguments, BadArgumentError, Lender, gather, open_device
from .._libraries import library_of
from .._module import three_sizes
from .._native import Array
from .._variants import Variants

Shape = tuple[int, ...]


class View(NamedTuple):
    """One of a plan's arrays, from its first element on. Strides count elements."""

    slot: int
    shape: Shape
    strides: Shape
    is_new: bool
    """Nothing else holds the array yet, so it may be written even if its library's arrays are immutable."""


class Allocation(NamedTuple):
    function: str
    shape: Shape
    dtype: T.DType
    like: str
    """The parameter whose library and device it takes."""

    def make(self, like: Any) -> Any:
        function, shape, dtype, name = self
        library = library_of(like)
        if library == "torch":
            # PyTorch takes a microsecond to parse a tuple, and another for a keyword.
            make, wanted = getattr(like, "new_" + function), getattr(sys.modules["torch"], dtype.name)
            extents = shape or [()]
            return make(*extents) if wanted is like.dtype else make(*extents, dtype=wanted)
        if library == "cupy":
            with like.device:
                return getattr(sys.modules["cupy"], function)(shape, dtype.name)
        if library == "jax":
            jax = sys.modules["jax"]
            with jax.enable_x64(True):  # It would narrow a 64-bit dtype.
                return getattr(jax.numpy, function)(shape, dtype.name, device=like.device)
        if library is None and hasattr(like, "__array_namespace__"):
            namespace = like.__array_namespace__()
            return getattr(namespace, function)(shape, dtype=getattr(namespace, dtype.name), device=like.device)
        if library == "numpy" or Lender(like).place == CPU:
            return getattr(importlib.import_module("numpy"), function)(shape, dtype.name)
        raise TypeError(f"{name} has no __array_namespace__, so there is no way to make an array on its GPU")


class Launch:
    def __init__(self, kernel: T.Kernel, operands: list[View | int | None], options: dict[str, Any]) -> None:
        self.kernel, self.operands, self.constants = kernel, operands, dict(options)
        self.grid = three_sizes("grid", self.constants.pop("grid"))
        self.threads, self.target = (self.constants.pop(name, None) for name in ("threads", "target"))
        # Weak, so that the kernel's cache still bounds the code that is kept.
        self._variants: Callable[[], Variants | None] = lambda: None

    def start(self, arrays: Arguments) -> None:
        borrowed: list[Any] = arrays.values
        given: list[object] = []
        operands: list[Array | int | None] = []
        for each in self.operands:
            if isinstance(each, View):
                slot, shape, strides, is_new = each
                operands.append(borrowed[slot].restrided(shape, strides, is_new))
                given.append(None if is_new else arrays.given[slot])
            else:
                operands.append(each)
                if each is not None:
                    given.append(each)
        values: Any = [each for each in operands if each is not None]
        arguments = Arguments(tuple(given), values, arrays.place, arrays.stream, False)
        if (variants := self._variants()) is None:
            variants = self.kernel._find_variants(tuple(operands), arguments, self.threads, self.target, self.constants)
            self._variants = weakref.ref(variants)
        variants.choose(values, self.grid)._start(self.kernel.name, arguments, self.grid, None, 0)


class Plan:
    """Its arrays are the call's, and then those that it allocates."""

    def __init__(self, name: str, parameters: list[str]) -> None:
        self.name, self.parameters = name, parameters
        self.allocations: list[Allocation] = []
        self.launches: list[Launch] = []
        self.results: list[int] = []

    def allocate(self, allocation: Allocation) -> int:
        """Gives the array's slot."""
        self.allocations.append(allocation)
        return len(self.parameters) + len(self.allocations) - 1

    def run(self, *inputs: object) -> list[Any]:
        arrays = inputs
        for allocation in self.allocations:
            arrays += (allocation.make(inputs[self.parameters.index(allocation.like)]),)
        if self.launches:
            try:
                gathered = gather(arrays, None)
            except BadArgumentError as error:
                raise error.named(self.name, self.parameters) from error.__cause__
            for launch in self.launches:
                launch.start(gathered)
            if gathered.must_wait:
                open_device(*gathered.place).synchronize(gathered.stream)
        return [arrays[slot] for slot in self.results]


current_plan: ContextVar[Plan] = ContextVar("current_plan")
"""The one that is being made."""
