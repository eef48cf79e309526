"""NumPy's basic indexing of a tile: `tile[key]` takes a part, and `tile.at[key].set(value)` replaces one."""

import operator
from dataclasses import dataclass
from types import EllipsisType
from typing import SupportsIndex

from ._indexing import as_position, counts_from_end, from_start, is_index_tile
from ._shapes import as_tile, broadcast_to, reshape, stretchable
from ._trace import commas
from ._types import Type, tile_type
from ._values import Operand, Value, as_index, as_value, make, select, solid, stretch

Subscript = int | Value | slice | EllipsisType | None
Key = Subscript | tuple[Subscript, ...]


@dataclass(frozen=True, eq=False)
class AxisPart:
    """The coordinates `offset + step * i` for `i` below `size`."""

    offset: Value | int
    size: int = 1
    step: int = 1


def expand_key(tile: Value, key: Key) -> list[int | Value | slice | None]:
    """One subscript for each of the tile's axes, and the Nones between them."""
    given = list(key) if isinstance(key, tuple) else [key]
    ellipses = [position for position, each in enumerate(given) if each is Ellipsis]
    if len(ellipses) > 1:
        raise IndexError("an index can have only one `...`")
    subscripts = [each for each in given if not isinstance(each, EllipsisType)]
    count = sum(each is not None for each in subscripts)
    if count > tile.ndim:
        raise IndexError(f"{count} indices are too many for {tile!r}")
    position = ellipses[0] if ellipses else len(subscripts)
    return [*subscripts[:position], *[slice(None)] * (tile.ndim - count), *subscripts[position:]]


def is_whole(subscript: object) -> bool:
    return isinstance(subscript, slice) and subscript.start is subscript.stop is subscript.step is None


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


def range_from_start(subscript: slice) -> range:
    """The coordinates of a slice with a traced end, less its start."""
    start, stop = subscript.start, subscript.stop
    if not isinstance(start, Value) or not isinstance(stop, Value) or (length := stop.form - start.form).factors:
        raise IndexError(
            "a slice's length must be known while tracing. Compute its start once, and write tile[start : start + 8]"
        )
    return range(0, length.constant, 1 if subscript.step is None else subscript.step)


def traced_offset(start: Value, stop: Value, extent: int) -> Value:
    """Counts from the end if `stop` is negative.

    Where only one end is negative, NumPy's slice has another length. This puts it outside the tile, which is reported.
    """
    first, end = as_index(start), as_index(stop)
    return select(end < 0, first + extent, first) if counts_from_end(stop, end) else first


def part_of_slice(subscript: slice, extent: int, axis: int) -> AxisPart:
    if isinstance(subscript.step, Value):
        raise IndexError("a slice's step must be known while tracing")
    if subscript.step == 0:
        raise ValueError("a slice's step must not be zero")
    is_traced = isinstance(subscript.start, Value) or isinstance(subscript.stop, Value)
    coordinates = range_from_start(subscript) if is_traced else range(extent)[subscript]
    if not coordinates:
        raise IndexError(f"the slice of axis {axis}, whose extent is {extent}, is empty, and a tile cannot be")
    if (span := abs(coordinates[-1] - coordinates[0]) + 1) > extent:
        raise IndexError(f"a slice that spans {span} elements does not fit axis {axis}, whose extent is {extent}")
    offset = traced_offset(subscript.start, subscript.stop, extent) if is_traced else coordinates.start
    return AxisPart(offset, len(coordinates), coordinates.step if span > 1 else 1)


class Part:
    """What a key names in a tile. Its `shape` is NumPy's, while its `type` has one axis for each of the tile's."""

    def __init__(self, tile: Value, key: Key) -> None:
        self.axes: list[AxisPart] = []
        self.shape: tuple[int, ...] = ()
        for subscript in expand_key(tile, key):
            axis = len(self.axes)
            if subscript is None:
                self.shape += (1,)
            elif isinstance(subscript, slice):
                self.axes.append(part_of_slice(subscript, tile.shape[axis], axis))
                self.shape += (self.axes[-1].size,)
            else:
                self.axes.append(part_of_index(subscript, tile.shape[axis], axis))
        self.tile, self.type = solid(tile), tile_type(tile.dtype, [each.size for each in self.axes])

    def _spell(self) -> str:
        offsets = commas([as_index(each.offset).name for each in self.axes])
        return f"{self.tile.name}[{offsets}] steps {[each.step for each in self.axes]}"

    def get(self) -> Value:
        part = make(f"tile.slice {self._spell()} : {self.tile.type} -> {self.type}", self.type)
        return reshape(part._within(self.tile.bounds), self.shape)

    def set(self, value: Operand) -> Value:
        """A tile like the whole, but with `value` broadcast over this part."""
        part = self._fit(as_value(value, self.type.dtype))
        whole = self.tile.type
        return stretchable(make(f"tile.insert {part.name} into {self._spell()} : {self.type} into {whole}", whole))

    def _fit(self, value: Value) -> Value:
        if value.type == Type(value.dtype):
            return stretch(value, self.type)
        shape = as_tile(value).shape
        while len(shape) > len(self.shape) and shape[0] == 1:
            shape = shape[1:]
        pairs = zip(reversed(shape), reversed(self.shape), strict=False)
        if len(shape) > len(self.shape) or any(mine not in (1, wanted) for mine, wanted in pairs):
            raise ValueError(f"{value!r} does not broadcast to a part of the shape {self.shape}")
        part = reshape(value, shape)
        if part.size < self.type.size:
            part = broadcast_to(part, self.shape)
        return solid(reshape(part, self.type.shape))


@dataclass(frozen=True, eq=False)
class Parts:
    tile: Value

    def __getitem__(self, key: Key) -> Part:
        return Part(self.tile, key)


def take_part(tile: Value, key: Key) -> Value:
    subscripts = expand_key(tile, key)
    if not all(each is None or is_whole(each) for each in subscripts):
        return Part(tile, key).get()
    old = iter(tile.axes)
    axes = tuple(None if each is None else next(old) for each in subscripts)
    return Value(tile.name, tile.type, axes)._within(tile.bounds)
