"""Slices of an array, such as `x[first : first + 8, head, 0:16]`, as the indices and the shape of one access."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ._indexing import Index, broadcast, is_index_tile
from ._math import iota
from ._slices import Subscript, range_from_start, traced_offset
from ._values import Value, as_index, stretch, with_shape


class Window(NamedTuple):
    shape: tuple[int, ...]
    """NumPy's."""
    accessed: tuple[int, ...]
    """The dialect's, which has one axis for each of the array's last ones. The elements are in the same order."""


def constant_coordinates(subscript: slice, from_end: bool) -> range:
    """For an axis whose extent is not known. With `from_end`, negative coordinates count from its end."""
    step = 1 if subscript.step is None else operator.index(subscript.step)
    start, stop = subscript.start, subscript.stop
    if start is None:
        start = 0 if step > 0 else -1 if from_end else None
    if stop is None and start is not None and (from_end and start < 0) == (step > 0):
        return range(start, 0 if step > 0 else -1, step)
    if start is None or stop is None or (from_end and stop < 0 <= start):
        raise IndexError(
            "an array's extents are known only as the kernel runs, and a slice's length must be known while tracing. "
            "Write x[row, 0:width] or x[first : first + width], where `width` is a keyword-only parameter"
        )
    if from_end and start < 0 <= stop:
        raise IndexError(f"{start} counts from the end, and {stop} does not; to start before the array, use x.at[...]")
    return range(start, stop, step)


def slice_axis(
    subscript: slice, axis: int, static: int | None, extent: Callable[[], Index] | None
) -> tuple[Index, int]:
    """The index and the length of one axis. `extent` is given if negative coordinates count from the end."""
    if isinstance(subscript.step, Value):
        raise IndexError("a slice's step must be known while tracing")
    start: Index
    if isinstance(subscript.start, Value) or isinstance(subscript.stop, Value):
        coordinates = range_from_start(subscript, axis)
        higher = subscript.stop if coordinates.step > 0 else subscript.start
        start = traced_offset(subscript.start, higher, extent) if extent else subscript.start
    elif static and (extent or subscript.start is None or subscript.stop is None):
        coordinates = range(static)[subscript]
        start = coordinates.start
    else:
        coordinates = constant_coordinates(subscript, from_end=extent is not None)
        start = extent() + coordinates.start if extent and coordinates.start < 0 else coordinates.start
    if not coordinates:
        raise IndexError("this slice is empty, and a tile cannot be")
    length = len(coordinates)
    return start if coordinates.step == 1 else as_index(start) + coordinates.step * iota(length), length


def refuse_reordering(subscripts: Sequence[Subscript]) -> None:
    picks = [position for position, each in enumerate(subscripts) if not isinstance(each, slice | None)]
    first_tile = next(position for position, each in enumerate(subscripts) if is_index_tile(each))
    if picks[-1] - picks[0] >= len(picks) and picks.index(first_tile) < first_tile:
        raise IndexError(
            "NumPy would move the index tiles' axes to the front, since a slice stands between two indices. "
            "Write a slice such as i : i + 1 for each scalar, or index every axis with a tile"
        )


def open_window(
    subscripts: Sequence[Subscript], slice_of_axis: Callable[[slice, int], tuple[Index, int]]
) -> tuple[tuple[Index, ...], Window]:
    """There is a subscript for each axis. Index tiles broadcast together, and take the place of the first."""
    tiles = list(filter(is_index_tile, subscripts))
    if tiles:
        refuse_reordering(subscripts)
    picked = broadcast(tiles).type if tiles else None
    indices: list[Any] = []
    shape: list[int] = []
    extents: list[int] = []
    tile_axes: list[int] = []
    for each in subscripts:
        if each is None:
            shape.append(1)
            continue
        length = 1
        if isinstance(each, slice):
            each, length = slice_of_axis(each, len(indices))
            shape.append(length)
        elif picked and is_index_tile(each):
            each = with_shape(stretch(each, picked), [picked.size])
            if not tile_axes:
                length = picked.size
                shape += picked.shape
            tile_axes.append(len(indices))
        indices.append(each)
        extents.append(length)
    # Leading scalars need no axis.
    first = next((axis for axis, each in enumerate(indices) if extents[axis] > 1 or is_index_tile(each)), len(indices))
    if len(tile_axes) > 1:
        # Rank-1 tiles would each pick along their own axis, but these vary together.
        for axis in (axis for axis, each in enumerate(indices) if is_index_tile(each)):
            along = tile_axes[0] if axis in tile_axes else axis
            own = [extents[other] if other == along else 1 for other in range(first, len(indices))]
            indices[axis] = with_shape(indices[axis], own)
    assert math.prod(shape) == math.prod(extents)
    return tuple(indices), Window(tuple(shape), tuple(extents[first:]))
