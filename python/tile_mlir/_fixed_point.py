"""The integers through which a float sum gets the same bits in any order."""

from ._trace import integer
from ._types import as_dtype, float32, int32, int64
from ._values import Operand, Value, as_value, make, make_all, same_shape


def to_fixed(term: Operand, bound: Operand, *, terms: int) -> tuple[Value, Value]:
    """An int64 to add, and an int32 to `or`. No finite term exceeds `bound`, and at most `terms` meet in one sum."""
    value, most = same_shape(as_value(term), as_value(bound, float32))
    if value.dtype.kind != "float" or value.dtype.bits not in (16, 32):
        raise TypeError(f"to_fixed takes float16, bfloat16 or float32, not {value.dtype}")
    text = f"tile.to_fixed {value.name} bound({most.name}) terms({integer(terms)}) : {value.type}"
    fixed, flags = make_all(text, [value.type.of(int64), value.type.of(int32)])
    return fixed, flags


def from_fixed(fixed: Operand, flags: Operand, bound: Operand, *, terms: int, dtype: object = float32) -> Value:
    """The sum, from the totals of what `to_fixed` gave for the same `bound` and `terms`."""
    total, seen, most = same_shape(as_value(fixed, int64), as_value(flags, int32), as_value(bound, float32))
    type = total.type.of(as_dtype(dtype))
    return make(f"tile.from_fixed {total.name}, {seen.name} bound({most.name}) terms({integer(terms)}) : {type}", type)
