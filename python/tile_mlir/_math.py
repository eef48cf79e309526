"""Elementwise functions, and the ways to make a tile or a vector."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import overload

from ._bounds import Bounds
from ._trace import commas
from ._types import Type, as_dtype, as_shape, float32, index, overflows, spell_shaped, tile_type
from ._values import (
    Operand,
    Value,
    arithmetic,
    as_value,
    dtype_of_all,
    elementwise,
    make,
    nan_policy,
    normal_axis,
    refuse_wrapping,
    same_dtype,
    same_floats,
    select,
    stretch,
)


@dataclass(frozen=True)
class FloatFunction:
    op: str

    def __call__(self, *operands: Operand, fast: bool = False) -> Value:
        """`fast` allows the hardware's approximation."""
        values = same_floats(*operands) if operands else []
        arity = {"atan2": 2, "copysign": 2, "fma": 3}.get(self.op, 1)
        if len(values) != arity or values[0].dtype.kind != "float":
            raise TypeError(f"{self.op} takes {arity} of a float dtype, but got {values}")
        return elementwise(f"math.{self.op}", *values, flags=" fastmath<afn>" if fast else "")


exp, exp2, expm1, log, log2, log10, log1p = map(
    FloatFunction, ("exp", "exp2", "expm1", "log", "log2", "log10", "log1p")
)
sqrt, rsqrt, cbrt, erf, erfc = map(FloatFunction, ("sqrt", "rsqrt", "cbrt", "erf", "erfc"))
sin, cos, tan, asin, acos, atan = map(FloatFunction, ("sin", "cos", "tan", "asin", "acos", "atan"))
sinh, cosh, tanh = map(FloatFunction, ("sinh", "cosh", "tanh"))
floor, ceil, trunc, rint = map(FloatFunction, ("floor", "ceil", "trunc", "roundeven"))
atan2, copysign, fma = map(FloatFunction, ("atan2", "copysign", "fma"))


def divide(dividend: Operand, divisor: Operand, *, fast: bool = False) -> Value:
    """`dividend / divisor`. `fast` allows a product with the hardware's approximate reciprocal."""
    a, b = same_floats(dividend, divisor)
    if a.dtype.kind != "float":
        raise TypeError(f"divide takes floats, but got {a.dtype}; convert with .astype()")
    return elementwise("arith.divf", a, b, flags=" fastmath<arcp,afn>" if fast else "")


@dataclass(frozen=True)
class BitCount:
    op: str

    def __call__(self, operand: Operand) -> Value:
        value = as_value(operand)
        if value.dtype.kind not in ("int", "uint") or value.dtype == index:
            raise TypeError(f"bits are counted in an integer of a stated width, not in {value.dtype}")
        return elementwise(f"math.{self.op}", value)


popcount, clz, ctz = map(BitCount, ("ctpop", "ctlz", "cttz"))


@dataclass(frozen=True)
class Extremum:
    which: str

    def __call__(self, left: Operand, right: Operand, *, nan_propagate: bool | None = None) -> Value:
        """Floats need `nan_propagate`, and rank -0 below +0."""
        refuse_wrapping(left, right)
        a, b = same_dtype(left, right)
        policy = nan_policy(nan_propagate, a.dtype, required=True)
        if policy:
            return elementwise(f"arith.{self.which}imumf" if nan_propagate else f"tile.{self.which}imumnum", a, b)
        result = elementwise(f"arith.{self.which}{'si' if a.dtype.kind == 'int' else 'ui'}", a, b)
        return result._within(Bounds(*map(min if self.which == "min" else max, a.bounds, b.bounds)))


minimum, maximum = Extremum("min"), Extremum("max")


def widened(value: Value) -> Value:
    """A float of at least 32 bits."""
    if value.dtype.kind != "float":
        raise TypeError(f"expected a float, but got {value.dtype}; convert it with .astype()")
    return value.astype(float32) if value.dtype.bits < float32.bits else value


def isnan(operand: Operand) -> Value:
    value = as_value(operand)
    return value != value


def isinf(operand: Operand) -> Value:
    return abs(widened(as_value(operand))) == math.inf


def isfinite(operand: Operand) -> Value:
    return abs(widened(as_value(operand))) < math.inf


def clip(operand: Operand, low: Operand | None, high: Operand | None) -> Value:
    """As in NumPy: a NaN in any operand gives NaN, and `high` wins if it is below `low`."""
    result = as_value(operand)
    for limit, bound in (maximum, low), (minimum, high):
        if bound is not None:
            result = limit(result, bound, nan_propagate=dtype_of_all(result, bound).kind == "float" or None)
    return result


def relu(operand: Operand) -> Value:
    return clip(operand, 0, None)


def sigmoid(operand: Operand, *, fast: bool = False) -> Value:
    """Narrow floats are computed in float32, where the exponential overflows only once the result is next to 0."""
    (value,) = same_floats(operand)
    return as_value(divide(1, 1 + exp(-widened(value), fast=fast), fast=fast), value.dtype)


def where(condition: Operand, chosen: Operand, otherwise: Operand) -> Value:
    """Picks elementwise. Both operands are computed."""
    return select(condition, chosen, otherwise)


@overload
def ceildiv(dividend: int, divisor: int) -> int: ...
@overload
def ceildiv(dividend: Value, divisor: Value | int) -> Value: ...
@overload
def ceildiv(dividend: int, divisor: Value) -> Value: ...
def ceildiv(dividend: Value | int, divisor: Value | int) -> Value | int:
    """Rounds up. It takes Python's integers too, for the size of a grid."""
    if not isinstance(dividend, Value) and not isinstance(divisor, Value):
        # In torch.compile an int may be symbolic, and `operator.index` would fix its value.
        whole, part = [each if type(each) is int else operator.index(each) for each in (dividend, divisor)]
        return -(-whole // part)
    return arithmetic("ceildiv", dividend, divisor)


def full(shape: int | Sequence[int], value: Operand, dtype: object = None) -> Value:
    """A tile of one number or scalar, or of a smaller tile repeated."""
    filler = as_value(value, None if dtype is None else as_dtype(dtype))
    return stretch(filler, tile_type(filler.dtype, as_shape(shape)))


def zeros(shape: int | Sequence[int], dtype: object) -> Value:
    return full(shape, 0, dtype)


def iota(shape: int | Sequence[int], dim: int = -1, dtype: object = index) -> Value:
    """A tile of each element's coordinate along `dim`."""
    type = tile_type(as_dtype(dtype), as_shape(shape))
    axis = normal_axis(dim, len(type.shape))
    last = type.shape[axis] - 1
    if overflows(last, type.dtype) if type.dtype.kind == "float" else last > type.dtype.highest:
        raise OverflowError(f"the last coordinate, {last}, is out of the range of {type.dtype}")
    if type.dtype.kind == "float":
        return iota(shape, dim, "int32").astype(type.dtype)
    return make(f"tile.iota axis({axis}) : {type}", type)._within(Bounds(0, last))


def vector(*elements: Operand) -> Value:
    """One thread's vector of these scalars."""
    if not elements:
        raise ValueError("a vector has at least one element")
    scalars = [value.item() for value in same_dtype(*elements)]
    type = Type(scalars[0].dtype, "vector", (len(scalars),))
    return make(f"vector.from_elements {commas([each.name for each in scalars])} : {type}", type)


def laid_out(type: Type, layout: str) -> str:
    if type.container != "tensor":
        raise TypeError(f"only a tile has a layout, and this is a {type!r}")
    return spell_shaped("tensor", type.shape, type.dtype, f"#tile.layout<{layout}>")


def convert_layout(tile: Value, layout: str) -> Value:
    """Spreads a tile over the threads as `#tile.layout<layout>` says."""
    value = as_value(tile)
    stated = laid_out(value.type, layout)
    moved = make(f"tile.convert_layout {value.name} : {value.type} -> {stated}", value.type)
    return make(f"tile.convert_layout {moved.name} : {stated} -> {value.type}", value.type)


def from_fragment(fragment: Value, shape: int | Sequence[int], layout: str) -> Value:
    """The tile whose registers under `layout` are each thread's vector."""
    type = tile_type(fragment.dtype, as_shape(shape))
    stated = laid_out(type, layout)
    tile = make(f"tile.from_fragment {fragment.name} : {fragment.type} -> {stated}", type)
    return make(f"tile.convert_layout {tile.name} : {stated} -> {type}", type)


def to_fragment(tile: Value, registers: int, layout: str) -> Value:
    """Each thread's vector of its `registers` elements of the tile under `layout`."""
    value = as_value(tile)
    stated, type = laid_out(value.type, layout), Type(value.dtype, "vector", as_shape(registers))
    moved = make(f"tile.convert_layout {value.name} : {value.type} -> {stated}", value.type)
    return make(f"tile.to_fragment {moved.name} : {stated} -> {type}", type)
