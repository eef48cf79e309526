"""Checks arrays of any library, and stands for them while a call is planned."""

import math
import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, wraps
from typing import Any, NamedTuple, ParamSpec

import tile_mlir as T

from .._arguments import BadArgumentError, Place, gather, open_device, place_of
from .._libraries import is_torch_compiling
from .._native import Array
from .._types import as_dtype
from ._plans import Allocation, Launch, Plan, Shape as Shape, View, current_plan

Parameters = ParamSpec("Parameters")

PLAN_CACHE_SIZE = 1024
COPY_TILE, COPY_WIDTH = 2048, 32
"""A block's elements, and the least that it takes along an axis whose neighbours are neighbours in memory."""
MOST_TILE_AXES = 6


class Strided(NamedTuple):
    """A view of an array, which starts at its first element. Strides count elements."""

    name: str
    """The parameter that errors name."""
    place: Place
    dtype: T.DType
    shape: Shape
    strides: Shape
    slot: int = 0
    """Which of the plan's arrays it views."""

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def target(self) -> str:
        chip: str = open_device(*self.place).target
        return chip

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
        return self._replace(shape=shape, strides=strides)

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
        slot = current_plan.get().allocate(Allocation(function, shape, dtype, self.name))
        return Strided(self.name, self.place, dtype, shape, dense_strides(shape), slot)


def launch(kernel: T.Kernel, *operands: Strided | int | None, **options: Any) -> None:
    """Adds `kernel.launch` to the plan."""
    plan = current_plan.get()
    views = [
        View(each.slot, each.shape, each.strides, each.slot >= len(plan.parameters))
        if isinstance(each, Strided)
        else each
        for each in operands
    ]
    plan.launches.append(Launch(kernel, views, options))


@lru_cache(maxsize=PLAN_CACHE_SIZE)
def make_plan(name: str, body: Callable[..., Sequence[Strided]], arrays: tuple[Strided, ...], *options: object) -> Plan:
    """Records what `body(*arrays, *options)` allocates and launches, and the arrays that it returns."""
    plan = Plan(name, [each.name for each in arrays])
    token = current_plan.set(plan)
    try:
        results = body(*(each._replace(slot=slot) for slot, each in enumerate(arrays)), *options)
    finally:
        current_plan.reset(token)
    plan.results = [each.slot for each in results]
    return plan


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
        return Strided(name, place_of(borrowed.device), dtype_of(borrowed.signature), *borrowed.layout)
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


def check_nan_policy(nan_propagate: object) -> None:
    if not isinstance(nan_propagate, bool | None):
        raise TypeError(f"nan_propagate must be True or False, not {nan_propagate!r}")


def next_power_of_two(number: int) -> int:
    return 1 << max(number - 1, 0).bit_length()


def dense_strides(shape: Shape) -> Shape:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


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


def plan_copy(shape: Shape, *strides_of_arrays: Shape) -> dict[str, Any]:
    inner = shape[-MOST_TILE_AXES:]
    long_axes = [axis for axis in reversed(range(len(inner))) if inner[axis] > 1]
    fastest = [sorted(long_axes, key=lambda axis: abs(strides[axis - len(inner)]))[:1] for strides in strides_of_arrays]
    steps = [(axis, COPY_WIDTH) for each in fastest for axis in each] + [(axis, COPY_TILE) for axis in long_axes]
    tile = fill_tile(inner, COPY_TILE, steps)
    return {"grid": math.prod(shape[:-MOST_TILE_AXES]) * math.prod(map(T.ceildiv, inner, tile)), "tile": tile}


def copy(source: Strided, target: Strided) -> None:
    """Between arrays of one shape, with at least one axis, and any strides."""
    launch(copy_tiles, source, target, **plan_copy(source.shape, source.strides, target.strides))
