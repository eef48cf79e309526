"""Traced scalars, vectors and tiles, and their operators."""

import operator
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex, TypeAlias, Union

from ._bounds import Bounds, bounds_of_result
from ._linear import LinearForm, form_of_result
from ._promotion import Promotable, common_dtype, common_shape, fits_shape
from ._trace import Name, commas, emit
from ._types import (
    DType,
    Type,
    as_dtype,
    as_integers,
    bool_,
    dtype_of_literal,
    dtype_of_number,
    index,
    int64,
    spell_number,
    spell_table,
    tile_type,
    uint64,
    weak_float,
    weak_int,
)

if TYPE_CHECKING:  # Some methods of Value are written in modules that import this one, so they import late.
    from ._slices import Key, Parts

Operand: TypeAlias = Union["Value", float]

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


class UnknownWhileTracingError(TypeError):
    """Python asked for the truth or the number of a traced value."""


class Value:
    """What a kernel computes with: a scalar, a vector or a tile."""

    __array_ufunc__ = None  # so that NumPy's scalars defer to the operators below

    def __init__(self, name: Name, type: Type) -> None:
        self.name, self.type = name, type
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
        return self.type.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return self.type.size

    @property
    def is_tile(self) -> bool:
        return self.type.container == "tensor"

    def __repr__(self) -> str:
        return f"<traced {self.type!r}>"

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
        """The scalar in a tile of one element."""
        if self.type.container == "scalar":
            return self
        if not self.is_tile or self.size > 1:
            raise TypeError(f"expected a scalar or a rank-0 tile, but got a {self.type!r}")
        tile = with_shape(self, ())
        return make(f"tensor.extract {tile.name}[] : {tile.type}", Type(self.dtype))._within(self.bounds)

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
        from ._shapes import as_tile
        from ._slices import Part

        if self.type.container != "vector":
            return Part(as_tile(self), key).get()
        if not isinstance(key, SupportsIndex) or isinstance(key, bool | Value):
            raise IndexError(f"a vector is indexed only by a Python int, not by {key!r}")
        lane = range(self.shape[0])[key]
        return make(f"vector.extract {self.name}[{lane}] : {self.dtype.mlir} from {self.type}", Type(self.dtype))

    def __setitem__(self, key: object, value: object) -> NoReturn:
        raise TypeError("a traced value cannot change; for a new tile, write `tile = tile.at[key].set(value)`")

    def __iter__(self) -> Iterator["Value"]:
        if not self.shape:
            raise TypeError(f"{self!r} has no axis to unpack or to loop over")
        return (self[position] for position in range(self.shape[0]))

    def __bool__(self) -> NoReturn:
        raise UnknownWhileTracingError(
            "Python cannot branch on a traced value here, since it is known only as the kernel runs. `if`, `while`, "
            "`and`, `or` and `not` take one in a kernel, and in a helper that is marked with @T.function. Elsewhere "
            "write T.where, T.cond, T.while_loop or the operators &, | and ~; for min and max, T.minimum and T.maximum"
        )

    def __index__(self) -> NoReturn:
        raise UnknownWhileTracingError(
            "a Python number is needed here, but a traced value is known only as the kernel runs. `range` takes one in "
            "a kernel, and in a helper that is marked with @T.function; elsewhere write @T.loop. For a tile's shape, "
            "use a keyword-only parameter of the kernel; for `math`, functions such as T.exp; for a list, a tile"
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
            return as_value(abs(self.astype(int64)), self.dtype)
        return elementwise(op, self) if op else self

    def __invert__(self) -> "Value":
        return self ^ (-1 if self.dtype.kind == "int" else (1 << self.dtype.bits) - 1)

    def __divmod__(self, other: Operand) -> tuple["Value", "Value"]:
        return self // other, self % other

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


def make(text: str, type: Type) -> Value:
    return Value(emit(text, 1)[0], type)


def make_all(text: str, types: Sequence[Type]) -> list[Value]:
    return [Value(name, type) for name, type in zip(emit(text, len(types)), types, strict=True)]


def cast(op: str, value: Value, dtype: DType) -> Value:
    type = value.type.of(dtype)
    if dtype.mlir == value.dtype.mlir:
        return Value(value.name, type)
    return make(f"{op} {value.name} : {value.type} to {type}", type)


def constant(numbers: Any, dtype: object) -> Value:
    """A scalar of `dtype`, or a tile if `numbers` is a NumPy array or nested lists."""
    element = as_dtype(dtype)
    if not isinstance(numbers, Sequence) and (isinstance(numbers, Value) or not getattr(numbers, "ndim", 0)):
        return as_value(numbers, element)
    shape, elements = spell_table(numbers, element)
    return make(f"arith.constant dense<{elements}> : {tile_type(element, shape)}", tile_type(element, shape))


def make_constant(number: float, dtype: DType) -> Value:
    value = make(f"arith.constant {spell_number(number, dtype)} : {dtype.mlir}", Type(dtype))
    if dtype.kind == "float":
        return value
    value.form = LinearForm(int(number), {})
    return value._within(Bounds(int(number), int(number)))


def as_value(operand: Operand, dtype: DType | None = None) -> Value:
    """Converts as a store does: within a kind, from a boolean, and from a weak integer to a float."""
    from ._conversions import convert

    if not isinstance(operand, Value):
        return make_constant(operand, dtype or dtype_of_literal(operand))
    own = operand.dtype
    if dtype is None or own is dtype:
        return operand
    if dtype == bool_:
        is_allowed = own == bool_ or is_flag(operand)
    elif dtype.kind == "float":
        is_allowed = own.kind in ("float", "bool") or own.is_weak
    else:
        is_allowed = own.kind != "float"
    if not is_allowed:
        raise TypeError(f"expected {dtype}, but got {own}; convert it with .astype()")
    return convert(operand, dtype)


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


def with_shape(tile: Value, shape: Sequence[int]) -> Value:
    """The same elements in row-major order."""
    type = tile_type(tile.dtype, shape)
    if type == tile.type:
        return tile
    return make(f"tile.reshape {tile.name} : {tile.type} -> {type}", type)._within(tile.bounds)


def stretch(value: Value, like: Type) -> Value:
    """Broadcasts `value` to the shape of `like`, by NumPy's rules."""
    type, bounds = like.of(value.dtype), value.bounds
    if value.type == type:
        return value
    if value.type.container == "scalar":
        if like.container == "tensor":
            return make(f"tensor.splat {value.name} : {type}", type)._within(bounds)
        return make(f"vector.broadcast {value.name} : {value.type} to {type}", type)._within(bounds)
    if value.type.container == like.container == "vector" and value.size == 1:
        return stretch(value[0], like)
    if not value.is_tile or like.container != "tensor" or not fits_shape(value.shape, like.shape):
        raise TypeError(f"{value!r} does not broadcast to a {type!r}")
    own = (None,) * (len(like.shape) - value.ndim) + value.shape
    new_axes = [axis for axis, extent in enumerate(like.shape) if own[axis] != extent]
    value = with_shape(value, [extent for axis, extent in enumerate(like.shape) if axis not in new_axes])
    for axis in new_axes:
        wider = tile_type(value.dtype, (*like.shape[: axis + 1], *value.shape[axis:]))
        value = make(f"tile.broadcast {value.name} axis({axis}) : {value.type} -> {wider}", wider)
    return value._within(bounds)


def same_shape(*values: Value) -> list[Value]:
    like = common_shape([each.type for each in values])
    if not all(fits_shape(each.shape, like.shape) for each in values):
        raise TypeError(f"the shapes {commas([each.shape for each in values])} do not broadcast together")
    return [stretch(each, like) for each in values]


def is_flag(operand: Operand) -> bool:
    """Whether it is a boolean, or a Python int that may stand for one."""
    if not isinstance(operand, Value):
        return dtype_of_number(operand).kind != "float" and operand in (0, 1)
    return operand.dtype == bool_ or (operand.dtype is weak_int and operand.bounds.is_within(Bounds(0, 1)))


def dtype_of_all(*operands: Operand) -> DType:
    kinds = [
        Promotable(each.dtype, each.bounds) if isinstance(each, Value) else Promotable(dtype_of_literal(each), None)
        for each in operands
    ]
    has_boolean = any(each.dtype == bool_ and each.bounds for each in kinds)
    return bool_ if has_boolean and all(map(is_flag, operands)) else common_dtype(kinds)


def same_dtype(*operands: Operand) -> list[Value]:
    dtype = dtype_of_all(*operands)
    return [as_value(each, dtype) for each in operands]


def same_floats(*operands: Operand) -> list[Value]:
    """For an op on floats, which takes Python's ints too."""
    dtype = dtype_of_all(*operands)
    return [as_value(each, weak_float if dtype.is_weak else dtype) for each in operands]


def refuse_wrapping(*operands: Operand) -> None:
    """For an op whose result depends on the order of integers, and not only on their bits."""
    for each in operands:
        is_large = isinstance(each, Value) and each.dtype == uint64 and each.bounds.high > index.highest
        if is_large and dtype_of_all(*operands) == index:
            raise TypeError("a uint64 may not fit the index that it meets here; convert one with .astype()")


def elementwise(op: str, *values: Value, flags: str = "", result: DType | None = None) -> Value:
    *_, last = values = tuple(same_shape(*values))
    names = ", ".join(str(value.name) for value in values)
    return make(f"{op} {names}{flags} : {last.type}", last.type.of(result or last.dtype))


def select(condition: Operand, chosen: Operand, otherwise: Operand) -> Value:
    flags, a, b = same_shape(as_value(condition, bool_), *same_dtype(chosen, otherwise))
    types = commas([a.type] if a.type.container == "scalar" else [flags.type, a.type])
    return make(f"arith.select {flags.name}, {a.name}, {b.name} : {types}", a.type)._within(a.bounds | b.bounds)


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
    if symbol in ("//", "%", "ceildiv", ">>"):
        refuse_wrapping(left, right)
    if "bool" not in ARITHMETIC[symbol] and dtype_of_all(left, right) == bool_:
        left, right = as_value(left, weak_int), as_value(right, weak_int)
    a, b = same_floats(left, right) if symbol == "/" else same_dtype(left, right)
    if a.dtype.kind not in ARITHMETIC[symbol]:
        advice = {"/": "write //, or convert", "**": "write << or *, or convert"}.get(symbol, "convert")
        raise TypeError(f"{symbol} is not defined on {a.dtype}; {advice} with .astype()")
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
    if not result.shape:
        result.form = form_of_result(symbol, a.form, b.form) or result.form
    return result._within(bounds_of_result(symbol, a.bounds, b.bounds))


def compare(relation: str, left: Operand, right: Operand) -> Value:
    refuse_wrapping(left, right)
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
