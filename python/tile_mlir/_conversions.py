"""The conversions between dtypes that `Value.astype` makes."""

import math

from ._math import maximum, minimum
from ._types import DType, bool_, float32, index, int64, overflows, uint64
from ._values import Value, cast, select


def convert(value: Value, new: DType) -> Value:
    old = value.dtype
    if new == bool_ and old != bool_:
        return value != 0
    if old.kind == new.kind == "float":
        if old.bits == new.bits and old != new:
            return value.astype(float32).astype(new)
        return cast("arith.extf" if new.bits > old.bits else "arith.truncf", value, new)
    if "float" in (old.kind, new.kind):
        if index in (old, new):
            return convert(value.astype(int64), new)
        if new.kind == "float":
            return cast("arith.sitofp" if old.kind == "int" else "arith.uitofp", value, new)
        return float_to_integer(value.astype(float32) if old.bits == 8 else value, new)
    if index in (old, new):
        op = "index_cast" if old.kind == "int" else "index_castui"
    else:
        op = "trunci" if new.bits < old.bits else "extsi" if old.kind == "int" else "extui"
    converted = cast(f"arith.{op}", value, new)._within(value.bounds)
    if converted.bounds == value.bounds:
        converted.form = value.form
    return converted


def float_to_integer(number: Value, new: DType) -> Value:
    """The compiler saturates a tile's elements. On scalars and vectors `arith` leaves an overflow undefined."""
    converted = cast("arith.fptosi" if new.kind == "int" else "arith.fptoui", number, new)
    if converted.is_tile:
        return converted
    too_high = math.inf if overflows(new.highest + 1, number.dtype) else new.highest + 1
    too_low = -math.inf if overflows(new.lowest, number.dtype) else new.lowest
    result = select(number >= too_high, new.highest, converted)
    result = select(number > too_low, result, new.lowest)
    return select(number != number, 0, result) if new.lowest else result


def convert_saturating(value: Value, new: DType) -> Value:
    old = value.dtype
    if new.kind != "float":
        if old.kind != "float" and new != bool_:
            value = maximum(value, new.lowest) if value.bounds.low < new.lowest else value
            value = minimum(value, new.highest) if value.bounds.high > new.highest else value
        return convert(value, new)
    if old.kind != "float" and new.largest > uint64.highest:
        return convert(value, new)
    if old.kind == "float" and old.bits > new.bits:
        return cast("tile.truncf_sat", value, new)
    if new.bits < float32.bits:
        # This rounds only once, since an integer that float32 cannot hold is out of range anyway.
        return cast("tile.truncf_sat", convert(value, float32), new)
    return minimum(maximum(convert(value, new), -new.largest, nan_propagate=True), new.largest, nan_propagate=True)
