"""Checks, views and allocates arrays of any library in one way."""

import importlib
import math
import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, wraps
from typing import Any, ParamSpec

import tile_mlir as T

from .._arguments import CPU, BadArgumentError, Lender, View, gather
from .._libraries import is_torch_compiling, library_of
from .._native import Array
from .._types import as_dtype

Shape = tuple[int, ...]
Parameters = ParamSpec("Parameters")

LAYOUT_CACHE_SIZE = 1024
COPY_TILE, COPY_WIDTH = 2048, 32
"""A block's elements, and the least that it takes along an axis whose neighbours are neighbours in memory."""
MOST_TILE_AXES = 6


@dataclass(slots=True)
class Strided:
    """A view of an array, which starts at its first element. Strides count elements."""

    array: Any
    name: str
    """The parameter that errors name."""
    dtype: T.DType
    shape: Shape
    strides: Shape
    is_whole: bool = True
    """`array` itself has this shape and these strides."""
    is_new: bool = False
    """Nothing else holds `array` yet, so it may be written even if its library's arrays are immutable."""

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def argument(self) -> object:
        """What to pass to a launch."""
        if library_of(self.array) == "torch":  # Plain tensors take a launch's quickest path.
            return self.array if self.is_whole else self.array.as_strided(self.shape, self.strides)
        return View(self.array, self.shape, self.strides, self.is_new)

    def axis(self, axis: Any, name: str = "axis") -> int:
        """Checks an axis, and counts it from the start."""
        position, rank = integer(axis, name), len(self.shape)
        if not -rank <= position < rank:
            raise ValueError(f"{name} {position} is out of range for {self.name}, which has {rank} axes")
        return position % rank

    def require(self, *kinds: str) -> None:
        """Checks the `kind` of the dtype."""
        if self.dtype.kind not in kinds:
            raise TypeError(f"{self.name} has dtype {self.dtype}, but needs one of kind {' or '.join(kinds)}")

    def around(self, axis: int) -> tuple[int, int, int]:
        """The shape (outer, extent, inner), in which the axes before `axis` are one, and so are those after it."""
        return math.prod(self.shape[:axis]), self.shape[axis], math.prod(self.shape[axis + 1 :])

    def restrided(self, shape: Shape, strides: Shape) -> "Strided":
        if shape == self.shape and strides == self.strides:
            return self
        return Strided(self.array, self.name, self.dtype, shape, strides, False, self.is_new)

    def transpose(self, order: Sequence[int]) -> "Strided":
        return self.restrided(tuple(self.shape[axis] for axis in order), tuple(self.strides[axis] for axis in order))

    def view(self, shape: Shape) -> "Strided | None":
        """The same memory in another shape, if strides can describe that."""
        strides = reshaped_strides(self.shape, self.strides, shape)
        return None if strides is None else self.restrided(shape, strides)

    def reshape(self, shape: Shape) -> "Strided":
        """As in NumPy: a view if there is one, as there always is of a dense array, and else a copy."""
        return self.view(shape) or self.dense_copy().reshape(shape)

    def dense_copy(self) -> "Strided":
        dense = self.empty(self.shape)
        copy(self, dense)
        return dense

    def empty(self, shape: Shape, dtype: T.DType | None = None) -> "Strided":
        """A dense array of this one's library, on its device."""
        return self._allocate("empty", shape, dtype or self.dtype)

    def zeros(self, shape: Shape, dtype: T.DType | None = None) -> "Strided":
        return self._allocate("zeros", shape, dtype or self.dtype)

    def _allocate(self, function: str, shape: Shape, dtype: T.DType) -> "Strided":
        like, library = self.array, library_of(self.array)
        if library == "torch":
            array = getattr(like, "new_" + function)(shape, dtype=getattr(sys.modules["torch"], dtype.name))
        elif library == "cupy":
            with like.device:
                array = getattr(sys.modules["cupy"], function)(shape, dtype.name)
        elif library == "jax":
            jax = sys.modules["jax"]
            with jax.enable_x64(True):  # It would narrow a 64-bit dtype.
                array = getattr(jax.numpy, function)(shape, dtype.name, device=like.device)
        elif library is None and hasattr(like, "__array_namespace__"):
            namespace = like.__array_namespace__()
            array = getattr(namespace, function)(shape, dtype=getattr(namespace, dtype.name), device=like.device)
        elif library == "numpy" or Lender(like).place == CPU:
            array = getattr(importlib.import_module("numpy"), function)(shape, dtype.name)
        else:
            raise TypeError(f"{self.name} has no __array_namespace__, so there is no way to make an array on its GPU")
        return Strided(array, self.name, dtype, shape, dense_strides(shape), True, True)


def outside_torch_compile(function: Callable[Parameters, Any]) -> Callable[Parameters, Any]:
    """Makes `torch.compile` call it between two graphs, since the tensors in a graph have no memory to look at."""

    @wraps(function)
    def call(*arguments: Parameters.args, **options: Parameters.kwargs) -> Any:
        chosen = sys.modules["torch"].compiler.disable(function) if is_torch_compiling() else function
        return chosen(*arguments, **options)

    return call


def strided(array: object, name: str) -> Strided:
    """Checks that the parameter `name` is an array that a kernel can take."""
    try:
        borrowed = Array.exchange(array) or gather((array,), None).values[0]
        if not isinstance(borrowed, Array):
            raise TypeError("it is a number, not an array")
        return Strided(array, name, dtype_of(borrowed.signature), *borrowed.layout)
    except BadArgumentError as error:
        raise TypeError(f"{name} {error.reason}") from error.__cause__
    except (BufferError, RuntimeError, TypeError) as error:
        raise TypeError(f"{name} cannot be passed: {str(error).partition(chr(10))[0]}") from None


@cache
def dtype_of(signature: tuple[int, int, int, int]) -> T.DType:
    return as_dtype(T.ArrayType.of(signature).dtype)


def integer(number: Any, name: str) -> int:
    try:
        return operator.index(number)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {number!r}") from None


def check_choice(choice: object, name: str, choices: Iterable[str]) -> None:
    if not isinstance(choice, str) or choice not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {choice!r}")


def next_power_of_two(number: int) -> int:
    return 1 << max(number - 1, 0).bit_length()


@lru_cache(maxsize=LAYOUT_CACHE_SIZE)
def dense_strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


@lru_cache(maxsize=LAYOUT_CACHE_SIZE)
def reshaped_strides(shape: Shape, strides: Shape, new_shape: Shape) -> Shape | None:
    """The strides that visit the same elements in row-major order, if there are any."""
    assert math.prod(shape) == math.prod(new_shape)
    if 0 in shape:
        return dense_strides(new_shape)
    axes = [(extent, stride) for extent, stride in zip(shape, strides, strict=True) if extent != 1]
    new_strides = []
    # From the last axis on, `left` elements remain that are `step` apart.
    left, step = 1, 1
    for wanted in reversed(new_shape):
        while left % wanted:
            extent, stride = axes.pop()
            if left == 1:
                step = stride
            elif stride != step * left:
                return None
            left *= extent
        new_strides.append(step)
        left, step = left // wanted, step * wanted
    return tuple(reversed(new_strides))


def fill_tile(shape: Shape, size: int, steps: Iterable[tuple[int, int]]) -> Shape:
    """A tile of at most `size` elements for an array of `shape`. Each step widens one axis, up to a limit."""
    tile = [1] * len(shape)
    for axis, limit in steps:
        room = size * tile[axis]
        tile[axis] = max(tile[axis], min(next_power_of_two(shape[axis]), limit, room))
        size = room // tile[axis]
    return tuple(tile)


def locate_tile(shape: Sequence[T.Value | int], tile: Shape, number: T.Value) -> tuple[T.Value, ...]:
    """Where that tile starts, counting in row-major order. Leading axes that `tile` lacks go one by one."""
    steps, origin = (1,) * (len(shape) - len(tile)) + tile, []
    for extent, step in zip(shape[:0:-1], steps[:0:-1], strict=True):
        count = T.ceildiv(extent, step)
        origin.append(number % count * step)
        number //= count
    return number * steps[0], *reversed(origin)


@T.kernel(threads=256)
def copy_tiles(source: T.Buffer, target: T.Buffer, *, tile: Shape) -> None:
    origin = locate_tile(source.shape, tile, T.block_id())
    T.store(target.at[origin], T.load(source.at[origin], tile).astype(target.dtype))


@lru_cache(maxsize=LAYOUT_CACHE_SIZE)
def plan_copy(shape: Shape, *strides_of_arrays: Shape) -> dict[str, Any]:
    inner = shape[-MOST_TILE_AXES:]
    long_axes = [axis for axis in reversed(range(len(inner))) if inner[axis] > 1]
    fastest = [sorted(long_axes, key=lambda axis: abs(strides[axis - len(inner)]))[:1] for strides in strides_of_arrays]
    steps = [(axis, COPY_WIDTH) for each in fastest for axis in each] + [(axis, COPY_TILE) for axis in long_axes]
    tile = fill_tile(inner, COPY_TILE, steps)
    return {"grid": math.prod(shape[:-MOST_TILE_AXES]) * math.prod(map(T.ceildiv, inner, tile)), "tile": tile}


def copy(source: Strided, target: Strided) -> None:
    """Between arrays of one shape, with at least one axis, and any strides."""
    copy_tiles.launch(source.argument, target.argument, **plan_copy(source.shape, source.strides, target.strides))
