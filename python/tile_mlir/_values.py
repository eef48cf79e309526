"""Traced scalars, vectors and tiles, and their operators."""

import operator
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NoReturn, SupportsIndex, TypeAlias, Union

from ._bounds import Bounds, bounds_of_result
from ._linear import LinearForm, form_of_result
from ._trace import Name, commas, emit
from ._types import (
    DType,
    Type,
    as_dtype,
    as_integers,
    bool_,
    dtype_of_number,
    index,
    int64,
    spell_number,
    tile_type,
)

if TYPE_CHECKING:  # Some methods of Value are written in modules that import this one, so they import late.
    from ._slices import Key, Parts

Operand: TypeAlias = Union["Value", float]
Axes = tuple[int | None, ...]
"""A tile's extents, with None where indexing by None added an axis that stretches."""

ARITHMETIC = {
    "+": {"int": "arith.addi", "uint": "arith.addi", "float": "arith.addf"},
    "-": {"int": "arith.subi", "uint": "arith.subi", "float": "arith.subf"},
    "*": {"int": "arith.muli", "uint": "arith.muli", "float": "arith.mulf"},
    "/": {"float": "arith.divf"},
    "//": {"int": "arith.floordivsi", "uint": "arith.divui"},
    "%": {"int": "arith.remsi", "uint": "arith.remui"},
    "ceildiv": {"int": "arith.ceildivsi", "uint": "arith.ceildivui"},
    "**": {"float": "math.powf"},
    "&": dict.fromkeys(("bool", "int", "uint"), "arith.andi"),
    "|": dict.fromkeys(("bool", "int", "uint"), "arith.ori"),
    "^": dict.fromkeys(("bool", "int", "uint"), "arith.xori"),
    "<<": {"int": "arith.shli", "uint": "arith.shli"},
    ">>": {"int": "arith.shrsi", "uint": "arith.shrui"},
}


class Value:
    """What a kernel computes with. Operands have one dtype, and a Python number takes the other operand's."""

    __array_ufunc__ = None  # so that NumPy's scalars defer to the operators below

    def __init__(self, name: Name, type: Type, axes: Axes | None = None, *, is_number: bool = False) -> None:
        """`is_number` marks an argument that was a Python number, and so takes a float operand's dtype too."""
        self.name, self.type, self.is_number = name, type, is_number
        self.axes: Axes = type.shape if axes is None else axes
        self.bounds = Bounds(type.dtype.lowest, type.dtype.highest)
        self.form = LinearForm(0, {name: 1})

    def _within(self, bounds: Bounds | None) -> "Value":
        """Notes the bounds of a new integer's exact value. They say nothing if it may have wrapped."""
        if bounds and bounds.is_within(self.bounds):
            self.bounds = bounds
        return self

    @property
    def dtype(self) -> DType:
        return self.type.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(extent or 1 for extent in self.axes)

    @property
    def ndim(self) -> int:
        return len(self.axes)

    @property
    def size(self) -> int:
        return self.type.size

    @property
    def is_tile(self) -> bool:
        return self.type.container == "tensor"

    def __repr__(self) -> str:
        return f"<traced {Type(self.dtype, self.type.container, self.shape)!r}>"

    def astype(self, dtype: object, *, saturate: bool = False) -> "Value":
        """Integers wrap, and floats round to nearest. A float that becomes an integer is truncated and saturates.

        With `saturate`, every value beyond the range of `dtype` becomes the nearest finite one. NaN stays NaN.
        """
        from ._conversions import convert, convert_saturating

        return (convert_saturating if saturate else convert)(self, as_dtype(dtype))

    def view(self, dtype: object) -> "Value":
        """The same bits as another dtype of the same width."""
        new = as_dtype(dtype)
        if new.bits != self.dtype.bits or index in (new, self.dtype):
            raise TypeError(f"{self.dtype} cannot be viewed as {new}")
        return cast("arith.bitcast", self, new)

    def item(self) -> "Value":
        """The scalar in a rank-0 tile."""
        if self.type == Type(self.dtype):
            return self
        if not self.is_tile or self.type.shape:
            raise TypeError(f"expected a scalar or a rank-0 tile, but got a {self.type!r}")
        return make(f"tensor.extract {self.name}[] : {self.type}", Type(self.dtype))

    def reshape(self, shape: int | Sequence[int], *more: int) -> "Value":
        """`T.reshape`. The extents may also be separate arguments."""
        from ._shapes import reshape

        return reshape(self, as_integers(shape) + more)

    def transpose(self, axes: int | Sequence[int] | None = None, *more: int) -> "Value":
        """`T.transpose`. The axes may also be separate arguments."""
        from ._shapes import transpose

        return transpose(self, None if axes is None else as_integers(axes) + more)

    @property
    def T(self) -> "Value":
        return self.transpose()

    @property
    def at(self) -> "Parts":
        """`tile.at[key].set(value)` is a copy of the tile in which `tile[key]` is `value`."""
        from ._shapes import as_tile
        from ._slices import Parts

        return Parts(as_tile(self))

    def __getitem__(self, key: "Key") -> "Value":
        """NumPy's basic indexing of a tile, or one element of a vector."""
        from ._slices import take_part

        if self.is_tile:
            return take_part(self, key)
        if self.type.container != "vector" or not isinstance(key, SupportsIndex) or isinstance(key, bool | Value):
            raise IndexError(f"a scalar takes no index, and a vector only a Python int; this is {self!r}")
        lane = range(self.shape[0])[key]
        return make(f"vector.extract {self.name}[{lane}] : {self.dtype.mlir} from {self.type}", Type(self.dtype))

    def __setitem__(self, key: object, value: object) -> NoReturn:
        raise TypeError("a traced value cannot change; for a new tile, write `tile = tile.at[key].set(value)`")

    def __iter__(self) -> Iterator["Value"]:
        if self.type.container != "vector":
            raise TypeError(f"only a vector can be unpacked, and this is {self!r}")
        return (self[lane] for lane in range(self.shape[0]))

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "Python cannot branch on a traced value, which is known only as the kernel runs. For `if`, write "
            "`@T.when(condition)` over a function, T.cond or T.where; for `while`, T.while_loop; for `and`, `or` and "
            "`not`, the operators &, | and ~; for min and max, T.minimum and T.maximum"
        )

    def __index__(self) -> NoReturn:
        raise TypeError(
            "a Python number is needed here, but a traced value is known only as the kernel runs. For `range`, write "
            "`@T.loop(start, stop, step)` over a function; for a tile's shape, use a keyword-only parameter of the "
            "kernel; for `float` and `math`, use .astype() and functions such as T.exp"
        )

    def __matmul__(self, other: "Value") -> "Value":
        from ._matmul import matmul

        return matmul(self, other)

    def __neg__(self) -> "Value":
        if self.dtype.kind == "float":
            return elementwise("arith.negf", self)
        return 0 - self

    def __pos__(self) -> "Value":
        return self

    def __abs__(self) -> "Value":
        op = {"float": "math.absf", "int": "math.absi"}.get(self.dtype.kind)
        if self.dtype == index:
            return abs(self.astype(int64)).astype(index)
        return elementwise(op, self) if op else self

    def __invert__(self) -> "Value":
        return self ^ (-1 if self.dtype.kind == "int" else (1 << self.dtype.bits) - 1)

    # fmt: off
    def __add__(self, other: Operand) -> "Value": return arithmetic("+", self, other)
    def __radd__(self, other: float) -> "Value": return arithmetic("+", other, self)
    def __sub__(self, other: Operand) -> "Value": return arithmetic("-", self, other)
    def __rsub__(self, other: float) -> "Value": return arithmetic("-", other, self)
    def __mul__(self, other: Operand) -> "Value": return arithmetic("*", self, other)
    def __rmul__(self, other: float) -> "Value": return arithmetic("*", other, self)
    def __truediv__(self, other: Operand) -> "Value": return arithmetic("/", self, other)
    def __rtruediv__(self, other: float) -> "Value": return arithmetic("/", other, self)
    def __floordiv__(self, other: Operand) -> "Value": return arithmetic("//", self, other)
    def __rfloordiv__(self, other: float) -> "Value": return arithmetic("//", other, self)
    def __mod__(self, other: Operand) -> "Value": return arithmetic("%", self, other)
    def __rmod__(self, other: float) -> "Value": return arithmetic("%", other, self)
    def __pow__(self, other: Operand) -> "Value": return arithmetic("**", self, other)
    def __rpow__(self, other: float) -> "Value": return arithmetic("**", other, self)
    def __and__(self, other: Operand) -> "Value": return arithmetic("&", self, other)
    def __rand__(self, other: int) -> "Value": return arithmetic("&", other, self)
    def __or__(self, other: Operand) -> "Value": return arithmetic("|", self, other)
    def __ror__(self, other: int) -> "Value": return arithmetic("|", other, self)
    def __xor__(self, other: Operand) -> "Value": return arithmetic("^", self, other)
    def __rxor__(self, other: int) -> "Value": return arithmetic("^", other, self)
    def __lshift__(self, other: Operand) -> "Value": return arithmetic("<<", self, other)
    def __rlshift__(self, other: int) -> "Value": return arithmetic("<<", other, self)
    def __rshift__(self, other: Operand) -> "Value": return arithmetic(">>", self, other)
    def __rrshift__(self, other: int) -> "Value": return arithmetic(">>", other, self)
    def __lt__(self, other: Operand) -> "Value": return compare("lt", self, other)
    def __le__(self, other: Operand) -> "Value": return compare("le", self, other)
    def __gt__(self, other: Operand) -> "Value": return compare("gt", self, other)
    def __ge__(self, other: Operand) -> "Value": return compare("ge", self, other)
    def __eq__(self, other: Operand) -> "Value": return compare("eq", self, other)  # type: ignore[override]
    def __ne__(self, other: Operand) -> "Value": return compare("ne", self, other)  # type: ignore[override]
    # fmt: on


def make(text: str, type: Type, axes: Axes | None = None) -> Value:
    return Value(emit(text, 1)[0], type, axes)


def make_all(text: str, types: Sequence[Type]) -> list[Value]:
    return [Value(name, type) for name, type in zip(emit(text, len(types)), types, strict=True)]


def cast(op: str, value: Value, dtype: DType) -> Value:
    type = value.type.of(dtype)
    if dtype.mlir == value.dtype.mlir:
        return Value(value.name, type, value.axes)
    return make(f"{op} {value.name} : {value.type} to {type}", type, value.axes)


def constant(number: float, dtype: object) -> Value:
    """A scalar of `dtype`."""
    type = Type(as_dtype(dtype))
    value = make(f"arith.constant {spell_number(number, type.dtype)} : {type}", type)
    if type.dtype.kind == "float":
        return value
    value.form = LinearForm(int(number), {})
    return value._within(Bounds(int(number), int(number)))


def as_value(operand: Operand, dtype: DType | None = None) -> Value:
    """A number becomes a constant. A traced value must already have `dtype`."""
    if not isinstance(operand, Value):
        return constant(operand, dtype or dtype_of_number(operand))
    if dtype and dtype.kind == "float" and operand.is_number:
        return operand.astype(dtype)
    if dtype and operand.dtype != dtype:
        raise TypeError(f"expected {dtype}, but got {operand.dtype}; convert it with .astype()")
    return operand


def as_scalar(operand: Operand, dtype: DType | None = None) -> Value:
    return as_value(operand, dtype).item()


def as_integer(operand: Operand) -> Value:
    """A number becomes an `index`, whatever dtype NumPy gave it."""
    dtype = operand.dtype if isinstance(operand, Value) else dtype_of_number(operand)
    if dtype.kind not in ("int", "uint"):
        raise TypeError(f"expected an integer, but got {dtype}")
    return operand if isinstance(operand, Value) else constant(operand, index)


def as_index(operand: Operand) -> Value:
    return as_integer(operand).item().astype(index)


def stretch(value: Value, like: Type, axes: Axes | None = None) -> Value:
    """Repeats `value` to the shape of `like`, by NumPy's rules, but only along axes that it lacks or got from None."""
    axes = like.shape if axes is None else axes
    type = like.of(value.dtype)
    if value.type.container == "scalar" and like.container != "scalar":
        op = (
            f"tensor.splat {value.name} :"
            if like.container == "tensor"
            else f"vector.broadcast {value.name} : {value.type} to"
        )
        return make(f"{op} {type}", type, axes)._within(value.bounds)
    own = (None,) * (len(axes) - len(value.axes)) + value.axes
    fits = len(own) == len(axes) and all(mine in (None, wanted) for mine, wanted in zip(own, axes, strict=True))
    if value.type.container != like.container or not fits:
        raise TypeError(f"{value!r} does not fit a {like!r}; an axis stretches if it comes from x[:, None] or keepdims")
    bounds, present = value.bounds, [mine for mine, wanted in zip(own, axes, strict=True) if wanted]
    for axis, mine in enumerate(present):
        if mine is None:
            wider = tile_type(value.dtype, (*like.shape[: axis + 1], *value.type.shape[axis:]))
            value = make(f"tile.broadcast {value.name} axis({axis}) : {value.type} -> {wider}", wider)
    return Value(value.name, type, axes)._within(bounds)


def solid(operand: Operand, dtype: DType | None = None) -> Value:
    """A value whose type has all of its axes, for an op that is not elementwise."""
    value = as_value(operand, dtype)
    return stretch(value, Type(value.dtype, value.type.container, value.shape))


def same_shape(*values: Value) -> list[Value]:
    shaped = [value for value in values if value.type.container != "scalar"] or [values[0]]
    rank = max(len(value.axes) for value in shaped)
    padded = [(None,) * (rank - len(value.axes)) + value.axes for value in shaped]
    axes = tuple(max(filter(None, extents), default=None) for extents in zip(*padded, strict=True))
    like = Type(shaped[0].dtype, shaped[0].type.container, tuple(filter(None, axes)))
    return [stretch(value, like, axes) for value in values]


def same_dtype(*operands: Operand) -> list[Value]:
    dtypes = list(dict.fromkeys(each.dtype for each in operands if isinstance(each, Value) and not each.is_number))
    if len(dtypes) > 1:
        raise TypeError(f"{dtypes[0]} does not mix with {dtypes[1]}; convert one with .astype()")
    owns = [each.dtype if isinstance(each, Value) else dtype_of_number(each) for each in operands]
    dtype = dtypes[0] if dtypes else max(owns, key=lambda each: (each.kind == "float", each.bits, each == index))
    return [as_value(each, dtype) for each in operands]


def elementwise(op: str, *values: Value, flags: str = "", result: DType | None = None) -> Value:
    *_, last = values = tuple(same_shape(*values))
    names = ", ".join(str(value.name) for value in values)
    return make(f"{op} {names}{flags} : {last.type}", last.type.of(result or last.dtype), last.axes)


def select(condition: Operand, chosen: Operand, otherwise: Operand) -> Value:
    flags, a, b = same_shape(as_value(condition, bool_), *same_dtype(chosen, otherwise))
    types = commas([a.type] if a.type.container == "scalar" else [flags.type, a.type])
    either = Bounds(min(a.bounds.low, b.bounds.low), max(a.bounds.high, b.bounds.high))
    return make(f"arith.select {flags.name}, {a.name}, {b.name} : {types}", a.type, a.axes)._within(either)


# The compiler defines every op on tiles for all data. On scalars and vectors `arith` leaves some results undefined, so
# the next two functions give those the results that tiles get.


def divide(op: str, a: Value, b: Value) -> Value:
    """Dividing by 1 in place of -1 gives the overflowing quotient, wrapped, and its remainder."""
    if a.is_tile or b.is_tile:
        return elementwise(op, a, b)
    divisor = b
    if b.bounds.allows(-1) and a.bounds.allows(a.dtype.lowest):
        divisor = select((a == a.dtype.lowest) & (b == -1), 1, b)
    if not b.bounds.allows(0):
        return elementwise(op, a, divisor)
    is_zero = b == 0
    return select(is_zero, 0, elementwise(op, a, select(is_zero, 1, divisor)))


def shift(op: str, a: Value, b: Value) -> Value:
    last = a.dtype.bits - 1
    if a.is_tile or b.is_tile or b.bounds.is_within(Bounds(0, last)):
        return elementwise(op, a, b)
    fits = elementwise("arith.cmpi ule,", b, constant(last, b.dtype), result=bool_)
    if op == "arith.shrsi":
        return elementwise(op, a, select(fits, b, last))
    return select(fits, elementwise(op, a, b), 0)


def arithmetic(symbol: str, left: Operand, right: Operand) -> Value:
    a, b = same_dtype(left, right)
    if a.dtype.kind not in ARITHMETIC[symbol]:
        raise TypeError(f"{symbol} is not defined on {a.dtype}; convert with .astype()")
    op = ARITHMETIC[symbol][a.dtype.kind]
    if symbol in ("//", "%", "ceildiv"):
        result = divide(op, a, b)
    else:
        result = shift(op, a, b) if symbol in ("<<", ">>") else elementwise(op, a, b)
    if symbol == "%" and min(a.bounds.low, b.bounds.low) < 0:
        # Python's remainder has the divisor's sign, and `arith`'s has the dividend's.
        result = select(result < 0 if b.bounds.low >= 0 else (result != 0) & ((result ^ b) < 0), result + b, result)
    if a.dtype.kind == "float":
        return result
    if not result.axes:
        result.form = form_of_result(symbol, a.form, b.form) or result.form
    return result._within(bounds_of_result(symbol, a.bounds, b.bounds))


def compare(relation: str, left: Operand, right: Operand) -> Value:
    a, b = same_dtype(left, right)
    if a.dtype.kind == "float":
        return elementwise(f"arith.cmpf {'u' if relation == 'ne' else 'o'}{relation},", a, b, result=bool_)
    sign = "" if relation in ("eq", "ne") else "s" if a.dtype.kind == "int" else "u"
    return elementwise(f"arith.cmpi {sign}{relation},", a, b, result=bool_)


def nan_policy(nan_propagate: bool | None, dtype: DType, *, required: bool) -> str | None:
    if nan_propagate is None:
        if required and dtype.kind == "float":
            raise TypeError(
                f"min and max of {dtype} need nan_propagate: True if any NaN gives NaN, False if NaNs are ignored"
            )
        return None
    if not isinstance(nan_propagate, bool):
        raise TypeError(f"nan_propagate must be True or False, not {nan_propagate!r}")
    if dtype.kind != "float":
        raise TypeError(f"{dtype} has no NaN, and takes no nan_propagate")
    return "propagate" if nan_propagate else "ignore"


def kind_for(kind: str, dtype: DType) -> str:
    """The dialect's integers have no sign, so its kinds carry one. To `min` and `max`, true is -1."""
    unsigned = {"min": "umin", "max": "umax", "absmax": "umax", "abssum": "add"}
    return unsigned.get(kind, kind) if dtype.kind in ("uint", "bool") else kind


def normal_axis(dim: int, rank: int) -> int:
    if not -rank <= operator.index(dim) < rank:
        raise IndexError(f"dim={dim} is out of range for {rank} axes")
    return operator.index(dim) % rank
