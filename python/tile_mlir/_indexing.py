"""The two meanings of an array's indices: NumPy's in `x[...]`, and origins in `x.at[...]`."""

from collections.abc import Sequence
from typing import TypeGuard

from ._assertions import device_assert
from ._types import Type, index, uint64
from ._values import Value, as_index, as_integer, same_shape, select, stretch

Index = Value | int

NEGATIVE_ORIGIN = "a negative index of x.at[...] does not count from the end; write x.shape[axis] - n"


def is_index_tile(operand: object) -> TypeGuard[Value]:
    return isinstance(operand, Value) and operand.is_tile and bool(operand.shape)


def as_position(operand: Index) -> Value:
    """A scalar or a tile of `index`."""
    return as_integer(operand).astype(index) if is_index_tile(operand) else as_index(operand)


def counts_from_end(operand: Index, position: Value) -> bool:
    """Whether the index may be negative. A uint64 that is too large for an `index` only seems so."""
    return position.bounds.low < 0 and not (isinstance(operand, Value) and operand.dtype.kind == "uint")


def from_start(position: Value, extent: Value | int) -> Value:
    return position + extent if position.bounds.high < 0 else select(position < 0, position + extent, position)


def assert_within(position: Value, extent: Value | int, axis: int) -> None:
    inside = position.astype(uint64) < (extent.astype(uint64) if isinstance(extent, Value) else extent)
    device_assert(inside, f"an index is out of bounds for axis {axis}; x.at[...] skips such elements")


def broadcast(positions: Sequence[Value]) -> Value:
    """One of the index tiles, with the shape that they all broadcast to."""
    return same_shape(*filter(is_index_tile, positions))[0]


def as_gather(positions: Sequence[Value], like: Value) -> tuple[Value, ...]:
    """Indices that name in the dialect what `positions` name in NumPy, for a tile of the shape of `like`.

    The dialect lines a tile up with the array's last axes, where a scalar is an origin, so scalars there are repeated.
    """
    first_aligned = len(positions) - len(like.type.shape)
    return tuple(
        stretch(each, like.type) if is_index_tile(each) or axis >= first_aligned else each
        for axis, each in enumerate(positions)
    )


def varying_axes(tile: Value, own_axis: int, accessed: Type) -> set[int]:
    """The axes of the accessed tile along which an index tile's elements may differ."""
    rank = len(accessed.shape)
    if tile.ndim == 1:
        extents = {own_axis if rank > 1 else 0: tile.shape[0]}
    else:
        extents = dict(enumerate(tile.shape, rank - len(tile.shape)))
    return {axis for axis, extent in extents.items() if extent > 1}


def refuse_ambiguity(indices: Sequence[Index], accessed: Type) -> None:
    """Refuses an address that is valid in NumPy too, where it names other elements."""
    shape = accessed.shape
    aligned = dict(enumerate(indices, len(shape) - len(indices)))
    tiles = {axis: each for axis, each in aligned.items() if is_index_tile(each)}
    varying = {varies for axis, tile in tiles.items() for varies in varying_axes(tile, axis, accessed)}
    for number, (axis, each) in enumerate(aligned.items()):
        # A tile may start before the array, as a halo does, but one that also ends there was meant as in NumPy.
        if not isinstance(each, Value) and int(each) + (shape[axis] if axis >= 0 else 1) <= 0:
            raise IndexError(NEGATIVE_ORIGIN)
        if axis not in tiles and axis >= 0 and axis in varying:
            raise IndexError(
                f"index {number} is a scalar, and so an origin, which beside these index tiles would walk a diagonal. "
                f"For the same `i` in every element, as in NumPy, write T.full({shape}, i); "
                f"for the diagonal, write i + T.iota({shape}, {axis})"
            )
        is_row_pick = axis in tiles and tiles[axis].ndim == 1 and 0 <= axis < len(shape) - 1
        if is_row_pick and 1 < shape[axis] == shape[-1] and any(tile.ndim > 1 for tile in tiles.values()):
            along = ", ".join(":" if other == axis else "None" for other in range(len(shape)))
            raise IndexError(
                f"index {number} has fewer axes than another index tile, and fits two of the tile's. To broadcast it "
                f"as NumPy does, write i[None, :]; to pick along axis {axis}, write i[{along}]"
            )
