"""NumPy's basic indexing of a tile: `tile[key]` takes a part, and `tile.at[key].set(value)` replaces one."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import EllipsisType
from typing import SupportsIndex

from ._indexing import as_position, counts_from_end, from_start, is_index_tile
from ._promotion import fits_shape
from ._trace import commas
from ._types import tile_type
from ._values import Operand, Value, as_index, as_value, dtype_of_all, make, select, stretch, with_shape

Subscript = int | Value | slice | EllipsisType | None
Key = Subscript | tuple[Subscript, ...]


@dataclass(frozen=True, eq=False)
class AxisPart:
    """The coordinates `offset + step * i` for `i` below `size`."""

    offset: Value | int
    size: int = 1
    step: int = 1

    @property
    def is_in_place(self) -> bool:
        return not isinstance(self.offset, Value) and self.offset == 0 and self.step == 1


def expand_key(key: Key, rank: int) -> list[int | Value | slice | None]:
    """One subscript for each axis, and the Nones between them."""
    given = list(key) if isinstance(key, tuple) else [key]
    ellipses = [position for position, each in enumerate(given) if each is Ellipsis]
    if len(ellipses) > 1:
        raise IndexError("an index can have only one `...`")
    subscripts = [each for each in given if not isinstance(each, EllipsisType)]
    count = sum(each is not None for each in subscripts)
    if count > rank:
        raise IndexError(f"{count} indices are too many for {rank} axes")
    position = ellipses[0] if ellipses else len(subscripts)
    return [*subscripts[:position], *[slice(None)] * (rank - count), *subscripts[position:]]


def part_of_index(subscript: object, extent: int, axis: int) -> AxisPart:
    if is_index_tile(subscript):
        raise IndexError("a tile is not indexed by another tile; write T.take_along_axis, or T.where for a mask")
    if isinstance(subscript, Value):
        position = as_position(subscript)
        return AxisPart(from_start(position, extent) if counts_from_end(subscript, position) else position)
    if isinstance(subscript, bool) or not isinstance(subscript, SupportsIndex):
        raise IndexError(f"a tile is indexed by integers, slices, None and `...`, not by {subscript!r}")
    if not -extent <= (number := operator.index(subscript)) < extent:
        raise IndexError(f"index {number} is out of bounds for axis {axis}, whose extent is {extent}")
    return AxisPart(number % extent)


def range_from_start(subscript: slice, axis: int) -> range:
    """The coordinates of a slice with a traced end, less its start."""
    start, stop = subscript.start, subscript.stop
    if not isinstance(start, Value) or not isinstance(stop, Value) or (length := stop.form - start.form).factors:
        raise IndexError(
            f"a slice's length must be known while tracing, and that of axis {axis} is not. Compute its start once, "
            "and write [start : start + length] with a constant length. What lies outside an array is skipped; for a "
            "shorter end, give T.load or T.store a mask"
        )
    return range(0, length.constant, 1 if subscript.step is None else subscript.step)


def traced_offset(start: Value, stop: Value, extent: Callable[[], Value | int]) -> Value:
    """Counts from the end if `stop` is negative.

    Where only one end is negative, NumPy's slice has another length. This puts it outside the tile, which is reported.
    """
    first, end = as_index(start), as_index(stop)
    return select(end < 0, first + extent(), first) if counts_from_end(stop, end) else first


def part_of_slice(subscript: slice, extent: int, axis: int) -> AxisPart:
    if isinstance(subscript.step, Value):
        raise IndexError("a slice's step must be known while tracing")
    if subscript.step == 0:
        raise ValueError("a slice's step must not be zero")
    is_traced = isinstance(subscript.start, Value) or isinstance(subscript.stop, Value)
    coordinates = range_from_start(subscript, axis) if is_traced else range(extent)[subscript]
    if not coordinates:
        raise IndexError(f"the slice of axis {axis}, whose extent is {extent}, is empty, and a tile cannot be")
    if (span := abs(coordinates[-1] - coordinates[0]) + 1) > extent:
        raise IndexError(f"a slice that spans {span} elements does not fit axis {axis}, whose extent is {extent}")
    offset = traced_offset(subscript.start, subscript.stop, lambda: extent) if is_traced else coordinates.start
    return AxisPart(offset, len(coordinates), coordinates.step if span > 1 else 1)


class Part:
    """What a key names in a tile. Its `shape` is NumPy's, while its `type` has one axis for each of the tile's."""

    def __init__(self, tile: Value, key: Key) -> None:
        self.axes: list[AxisPart] = []
        self.shape: tuple[int, ...] = ()
        for subscript in expand_key(key, tile.ndim):
            axis = len(self.axes)
            if subscript is None:
                self.shape += (1,)
            elif isinstance(subscript, slice):
                self.axes.append(part_of_slice(subscript, tile.shape[axis], axis))
                self.shape += (self.axes[-1].size,)
            else:
                self.axes.append(part_of_index(subscript, tile.shape[axis], axis))
        self.tile, self.type = tile, tile_type(tile.dtype, [each.size for each in self.axes])

    def _spell(self, tile: Value) -> str:
        offsets = commas([as_index(each.offset).name for each in self.axes])
        return f"{tile.name}[{offsets}] steps {[each.step for each in self.axes]}"

    def get(self) -> Value:
        if self.type == self.tile.type and all(each.is_in_place for each in self.axes):
            return with_shape(self.tile, self.shape)
        part = make(f"tile.slice {self._spell(self.tile)} : {self.tile.type} -> {self.type}", self.type)
        return with_shape(part._within(self.tile.bounds), self.shape)

    def set(self, value: Operand) -> Value:
        """A tile like the whole, but with `value` broadcast over this part."""
        dtype = dtype_of_all(self.tile, value) if self.tile.dtype.is_weak else self.tile.dtype
        whole, part = as_value(self.tile, dtype), fit_part(as_value(value, dtype), self.shape, self.type.shape)
        return make(f"tile.insert {part.name} into {self._spell(whole)} : {part.type} into {whole.type}", whole.type)


def fit_part(value: Value, shape: Sequence[int], unreduced: Sequence[int]) -> Value:
    """Broadcasts as NumPy does in an assignment to a part of `shape`, which is `unreduced` but for axes of extent 1."""
    if not value.shape:
        return stretch(value, tile_type(value.dtype, unreduced))
    own = value.shape
    while len(own) > len(shape) and own[0] == 1:
        own = own[1:]
    if not value.is_tile or not fits_shape(own, shape):
        raise ValueError(f"{value!r} does not broadcast to a part of the shape {tuple(shape)}")
    if value.size < math.prod(shape):
        value = stretch(with_shape(value, own), tile_type(value.dtype, shape))
    return with_shape(value, unreduced)


@dataclass(frozen=True, eq=False)
class Parts:
    tile: Value

    def __getitem__(self, key: Key) -> Part:
        return Part(self.tile, key)
