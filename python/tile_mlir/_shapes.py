"""Rearranging a tile's elements: reshape, transpose, concatenate and gather, each as in NumPy."""

import math
from collections.abc import Sequence

from ._bounds import Bounds
from ._indexing import counts_from_end, from_start
from ._trace import commas
from ._types import as_integers, as_shape, int32, tile_type
from ._values import Operand, Value, as_integer, as_value, make, normal_axis, same_dtype, stretch, with_shape

Dims = int | Sequence[int] | None
"""One axis, several, or None for all."""


def as_tile(operand: object) -> Value:
    """A scalar counts as a tile of rank 0, so it must be the same in all threads."""
    if not isinstance(operand, Value) or operand.type.container == "vector":
        raise TypeError(f"expected a tile, but got {operand!r}")
    return stretch(operand, tile_type(operand.dtype, operand.shape))


def normal_axes(dims: Dims, rank: int) -> tuple[int, ...]:
    if dims is None:
        return tuple(range(rank))
    axes = tuple(normal_axis(dim, rank) for dim in as_integers(dims))
    if len(set(axes)) < len(axes):
        raise ValueError(f"{dims} names an axis twice")
    return axes


def with_extent(shape: Sequence[int], axis: int, extent: int) -> tuple[int, ...]:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def resolve_shape(tile: Value, shape: int | Sequence[int]) -> tuple[int, ...]:
    """Works out the extent that is given as -1."""
    given = as_integers(shape)
    if given.count(-1) > 1:
        raise ValueError(f"only one extent can be -1, unlike in {given}")
    known = math.prod(as_shape([extent for extent in given if extent != -1]))
    extents = tuple(tile.size // known if extent == -1 else extent for extent in given)
    if math.prod(extents) != tile.size:
        raise ValueError(f"cannot reshape the {tile.size} elements of a {tile.shape} tile into {given}")
    return extents


def reshape(tile: Value, shape: int | Sequence[int]) -> Value:
    """The same elements in row-major order."""
    return with_shape(as_tile(tile), resolve_shape(tile, shape))


def broadcast_to(tile: Value, shape: Sequence[int]) -> Value:
    return stretch(tile, tile_type(tile.dtype, shape))


def transpose(tile: Value, axes: Sequence[int] | None = None) -> Value:
    """Axis i of the result is axis `axes[i]` of the tile. By default they are reversed."""
    rank = as_tile(tile).ndim
    order = tuple(reversed(range(rank))) if axes is None else normal_axes(axes, rank)
    if len(order) != rank:
        raise ValueError(f"{axes} does not name each of the {rank} axes of {tile!r}")
    if list(order) == sorted(order):
        return tile
    type = tile_type(tile.dtype, [tile.shape[axis] for axis in order])
    return make(f"tile.transpose {tile.name} {list(order)} : {tile.type} -> {type}", type)._within(tile.bounds)


def concatenate(tiles: Sequence[Value], dim: int | None = 0) -> Value:
    """Joins tiles along `dim`, or with None their flattened elements."""
    if isinstance(tiles, Value):
        raise TypeError("concatenate takes a list of tiles; write T.concatenate([a, b], dim)")
    parts = [reshape(each, -1) if dim is None else as_tile(each) for each in tiles]
    if not parts:
        raise ValueError("there is no tile to concatenate")
    first, *others = parts = same_dtype(*parts)
    axis = normal_axis(dim or 0, first.ndim)
    for each in others:
        if each.ndim != first.ndim or with_extent(each.shape, axis, first.shape[axis]) != first.shape:
            raise ValueError(f"tiles that are joined along axis {axis} must agree on the others, unlike {parts}")
    type = tile_type(first.dtype, with_extent(first.shape, axis, sum(each.shape[axis] for each in parts)))
    names, types = commas([each.name for each in parts]), commas([each.type for each in parts])
    return make(f"tensor.concat dim({axis}) {names} : ({types}) -> {type}", type)


def stack(tiles: Sequence[Operand], dim: int = 0) -> Value:
    """Joins tiles of one shape along a new axis."""
    parts = [as_tile(as_value(each)) for each in tiles]
    if len({each.shape for each in parts}) != 1:
        raise ValueError(f"stack takes tiles of one shape, unlike {parts}")
    axis = normal_axis(dim, parts[0].ndim + 1)
    return concatenate([each[(*[slice(None)] * axis, None)] for each in parts], axis)


def take_along_axis(tile: Value, indices: Value, dim: int | None = -1) -> Value:
    """Picks elements along `dim`. A negative index counts from the end, and one that is out of range gives 0."""
    source, picks = reshape(tile, -1) if dim is None else as_tile(tile), as_integer(as_tile(indices))
    axis = normal_axis(dim or 0, source.ndim)
    if picks.ndim != source.ndim:
        raise ValueError(f"the indices need as many axes as the tile, but {picks!r} picks from {source!r}")
    extent, count = source.shape[axis], picks.shape[axis]
    pairs = list(zip(source.shape, with_extent(picks.shape, axis, extent), strict=True))
    if any(mine != theirs and 1 not in (mine, theirs) for mine, theirs in pairs):
        raise ValueError(f"{picks!r} does not broadcast with {source!r} on the axes other than {axis}")
    shape = tuple(map(max, pairs))
    if picks.dtype.bits < 32:  # The dialect reads indices as signed, and adding the extent must not wrap.
        picks = picks.astype(int32)
    if counts_from_end(indices, picks):
        picks = from_start(picks, extent)
    source, picks = broadcast_to(source, shape), broadcast_to(picks, with_extent(shape, axis, count))
    text = f"tile.gather {source.name}[{picks.name}] axis({axis}) : {source.type}, {picks.type}"
    bounds = tile.bounds | Bounds(0, 0)
    return make(text, picks.type.of(source.dtype))._within(bounds)
