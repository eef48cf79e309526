"""Turns NumPy's `dim` into the one axis that the dialect's reductions, scans and selections take."""

import math
import operator

from ._control import Operands, flatten, regroup
from ._memory import spell_mask
from ._shapes import Dims, normal_axes, transpose
from ._types import DType, Type, bool_, tile_type
from ._values import Operand, Value, as_value, stretch, with_shape


class Lines:
    """Tiles of one shape, with the axes that `dim` names merged into `axis` in row-major order.

    One reduction of a merged axis exchanges between warps once, rounds once, and applies its mask and NaN policy to
    the elements themselves. One reduction for each axis would do none of these.
    """

    def __init__(self, operands: Operands, dim: Dims) -> None:
        tiles = flatten(operands)
        if not tiles:
            raise ValueError("there is no value to combine")
        if not all(each.is_tile for each in tiles):
            raise TypeError(f"expected tiles, but got {tiles}; threads' values take warp_ and block_ functions")
        if len({each.shape for each in tiles}) > 1:
            raise ValueError(f"tiles that are combined together have one shape, unlike {tiles}")
        self._type = tiles[0].type
        shape = self._type.shape
        self._named = sorted(normal_axes(dim, len(shape)))
        self._others = [axis for axis in range(len(shape)) if axis not in self._named]
        self._other_extents = [shape[axis] for axis in self._others]
        self.axis = sum(other < max(self._named, default=0) for other in self._others)
        self.length = math.prod(shape[axis] for axis in self._named)
        self.merged = regroup(list(map(self._merge, tiles)), operands)

    @classmethod
    def along_one_axis(cls, operands: Operands, dim: int | None) -> "Lines":
        """For an op whose result keeps the axis, which NumPy gives no meaning for several."""
        return cls(operands, None if dim is None else operator.index(dim))

    def resized_type(self, dtype: DType, length: int) -> Type:
        return tile_type(dtype, (*self._other_extents[: self.axis], length, *self._other_extents[self.axis :]))

    def reduced_type(self, dtype: DType) -> Type:
        return tile_type(dtype, self._other_extents)

    def _merge(self, tile: Value) -> Value:
        if len(self._named) == 1:
            return tile
        adjacent = transpose(tile, [*self._others[: self.axis], *self._named, *self._others[self.axis :]])
        return with_shape(adjacent, self.resized_type(tile.dtype, self.length).shape)

    def spell_mask(self, mask: Operand | None) -> str:
        if mask is not None and (flags := as_value(mask, bool_)).shape:
            mask = self._merge(stretch(flags, self._type))
        return spell_mask(mask, self.resized_type(bool_, self.length))

    def _kept_type(self, dtype: DType) -> Type:
        return tile_type(dtype, [1 if axis in self._named else extent for axis, extent in enumerate(self._type.shape)])

    def keep_axes(self, reduced: Value, keepdims: bool) -> Value:
        return with_shape(reduced, self._kept_type(reduced.dtype).shape) if keepdims else reduced

    def fit_result(self, value: Value, keepdims: bool) -> Value:
        """Broadcasts `value` to the shape of the reduction, and undoes `keep_axes` if it has those axes."""
        if keepdims and value.ndim > len(self._others):
            return with_shape(stretch(value, self._kept_type(value.dtype)), self._other_extents)
        return stretch(value, self.reduced_type(value.dtype))
