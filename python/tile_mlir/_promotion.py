"""The dtype and the shape in which operands meet."""

from collections.abc import Sequence
from functools import reduce
from itertools import zip_longest
from typing import NamedTuple

from ._bounds import Bounds
from ._types import DType, Type, bool_, index, weak_index, weak_int


class Promotable(NamedTuple):
    """What promotion needs to know of an operand. A number that is known while tracing has no `bounds`."""

    dtype: DType
    bounds: Bounds | None

    def fits(self, dtype: DType) -> bool:
        return self.bounds is None or self.bounds.is_within(Bounds(dtype.lowest, dtype.highest))


def mismatch(a: DType, b: DType) -> TypeError:
    first, second = (f"a Python {each.kind}" if each.is_weak else each for each in (a, b))
    advice = "convert one with .astype()"
    if (a.kind == "float") != (b.kind == "float"):
        advice = "convert the integer, as in i.astype(T.float32) or T.iota(n, dtype=T.float32)"
    return TypeError(f"{first} does not mix with {second}; {advice}")


def promote(a: DType, b: DType) -> DType:
    """Integers meet in the one that holds the other, or in `index`. Floats must agree."""
    if a == b:
        return a
    if "float" not in (a.kind, b.kind):
        if index in (a, b):
            return index
        for wide, narrow in ((a, b), (b, a)):
            if wide.lowest <= narrow.lowest and narrow.highest <= wide.highest:
                return wide
    raise mismatch(a, b)


def common_dtype(operands: Sequence[Promotable]) -> DType:
    """Numbers, weak values and booleans take the dtype of the others."""
    typed = [each.dtype for each in operands if each.bounds and not each.dtype.is_weak and each.dtype != bool_]
    if not typed:
        dtypes = [each.dtype for each in operands]
        return max(dtypes, key=lambda each: (each.kind == "float", each.bits, each == index, each is weak_index))
    dtype = reduce(promote, typed)
    if dtype.kind == "float":
        return dtype
    for each in operands:
        if each.dtype.kind == "float":
            raise mismatch(each.dtype, dtype)
        if each.dtype is weak_index or (each.dtype is weak_int and not each.fits(dtype)):
            dtype = index
    return dtype


def fits_shape(shape: Sequence[int], wanted: Sequence[int]) -> bool:
    pairs = zip(reversed(shape), reversed(wanted), strict=False)
    return len(shape) <= len(wanted) and all(mine in (1, theirs) for mine, theirs in pairs)


def common_shape(types: Sequence[Type]) -> Type:
    """The container and the shape that these broadcast to, if they do."""
    shaped = [each for each in types if each.container != "scalar"] or types
    extents = zip_longest(*(reversed(each.shape) for each in shaped), fillvalue=1)
    return Type(shaped[0].dtype, shaped[0].container, tuple(map(max, extents))[::-1])
