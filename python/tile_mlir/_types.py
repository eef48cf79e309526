"""The types of traced values and of array arguments, and how MLIR spells them."""

import math
import operator
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self


@dataclass(frozen=True)
class DType:
    """An element type. MLIR's integers have no sign, so `kind` picks between its signed and unsigned ops."""

    name: str
    mlir: str
    kind: Literal["bool", "int", "uint", "float"]
    bits: int
    is_weak: bool = field(default=False, compare=False)
    """Of a value that stands for a Python number, and so takes the dtype of what it meets."""

    def __repr__(self) -> str:
        return self.name

    @property
    def lowest(self) -> int:
        """Of an integer dtype, as is `highest`."""
        return -(1 << (self.bits - 1)) if self.kind == "int" else 0

    @property
    def highest(self) -> int:
        return self.lowest + (1 << self.bits) - 1

    @property
    def largest(self) -> float:
        """The largest finite value."""
        return FLOAT_FORMATS[self].largest if self.kind == "float" else self.highest


bool_ = DType("bool", "i1", "bool", 1)
int8, int16, int32, int64 = (DType(f"int{bits}", f"i{bits}", "int", bits) for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (DType(f"uint{bits}", f"i{bits}", "uint", bits) for bits in (8, 16, 32, 64))
float16, float32, float64 = (DType(f"float{bits}", f"f{bits}", "float", bits) for bits in (16, 32, 64))
bfloat16 = DType("bfloat16", "bf16", "float", 16)
float8_e4m3fn, float8_e5m2, float8_e4m3fnuz, float8_e5m2fnuz = (
    DType(f"float8_{format}", f"f8{format.upper()}", "float", 8)
    for format in ("e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz")
)
index = DType("index", "index", "int", 64)

DTYPES = {dtype.name: dtype for dtype in list(globals().values()) if isinstance(dtype, DType)}

# These equal the dtypes that hold them, so they are told apart by identity.
weak_float = replace(float64, is_weak=True)
weak_int = replace(index, is_weak=True)
"""Of what is computed from Python's ints alone. It takes any dtype that is known to hold it."""
weak_index = replace(index, is_weak=True)
"""Of an `int` argument, an extent, a counter or a count, which may be of any size. It takes only a float's dtype."""

ELEMENT_KINDS = (
    *("bool", "int{}", "uint{}", "float{}", "bfloat{}", "void{}"),
    *("float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"),
)
"""For each `MlirTileElementKind`, the name of its dtype, given the width in bits."""


class FloatFormat(NamedTuple):
    fraction_bits: int
    largest: float
    nan_bits: int
    infinity_bits: int | None


FLOAT_FORMATS = {
    float8_e4m3fn: FloatFormat(3, 448.0, 0x7F, None),
    float8_e5m2: FloatFormat(2, 57344.0, 0x7E, 0x7C),
    float8_e4m3fnuz: FloatFormat(3, 240.0, 0x80, None),
    float8_e5m2fnuz: FloatFormat(2, 57344.0, 0x80, None),
    float16: FloatFormat(10, 65504.0, 0x7E00, 0x7C00),
    bfloat16: FloatFormat(7, float.fromhex("0x1.FEp127"), 0x7FC0, 0x7F80),
    float32: FloatFormat(23, float.fromhex("0x1.FFFFFEp127"), 0x7FC0_0000, 0x7F80_0000),
    float64: FloatFormat(52, sys.float_info.max, 0x7FF8 << 48, 0x7FF0 << 48),
}


def as_dtype(dtype: object) -> DType:
    """Takes ours, NumPy's, PyTorch's, or a name. The result is never weak."""
    name = str(getattr(dtype, "__name__", dtype)).removeprefix("torch.")
    if name not in DTYPES:
        raise TypeError(f"{name} is not a supported dtype; they are {', '.join(DTYPES)}")
    return DTYPES[name]


def element_kind(dtype: DType) -> int:
    return [name.format(dtype.bits) for name in ELEMENT_KINDS].index(dtype.name)


def is_numpy_scalar(number: object) -> bool:
    numpy = sys.modules.get("numpy")
    return bool(numpy and isinstance(number, numpy.generic))


def dtype_of_number(number: Any) -> DType:
    """A Python number's dtype holds it exactly. A NumPy scalar has its own."""
    if is_numpy_scalar(number):
        return as_dtype(number.dtype)
    for kind, dtype in ((bool, bool_), (int, index), (float, float64)):
        if isinstance(number, kind):
            return dtype
    advice = "; T.constant(numbers, dtype) makes a tile of it" * (type(number).__name__ in ("list", "ndarray"))
    raise TypeError(f"expected a traced value or a number, but got a {type(number).__name__}{advice}")


def dtype_of_literal(number: Any) -> DType:
    dtype = dtype_of_number(number)
    return {index: weak_int, float64: weak_float}.get(dtype, dtype)


def dtype_of_parameter(dtype: DType) -> DType:
    return {index: weak_index, float64: weak_float}.get(dtype, dtype)


def overflows(number: float, dtype: DType) -> bool:
    """Whether a finite number is half a step or more beyond the largest value of a float dtype."""
    format = FLOAT_FORMATS[dtype]
    half_step = math.ldexp(1, math.frexp(format.largest)[1] - format.fraction_bits - 2)
    return abs(number) >= format.largest + half_step


def spell_float(number: float, dtype: DType) -> str:
    if math.isfinite(number) and not overflows(number, dtype):
        return f"{number:.17e}"
    format = FLOAT_FORMATS[dtype]
    bits = format.nan_bits if math.isnan(number) else format.infinity_bits if math.isinf(number) else None
    if bits is None:
        raise OverflowError(f"{number} is out of the range of {dtype}")
    return f"0x{(number < 0) << (dtype.bits - 1) | bits:X}"


def spell_number(number: Any, dtype: DType) -> str:
    """Refuses a number that `dtype` would change by more than rounding."""
    own = dtype_of_number(number)
    if dtype.kind == "float":
        return spell_float(float(number), dtype)
    if own.kind == "float":
        raise TypeError(f"the float {number} does not mix with {dtype}; convert the other operand with .astype()")
    integer = int(number)
    if not dtype.lowest <= integer <= dtype.highest:
        raise OverflowError(f"{integer} is out of the range of {dtype}")
    return str(integer)


def spell_table(numbers: Any, dtype: DType) -> tuple[tuple[int, ...], str]:
    """The shape of nested lists, and their elements for `dense<>`."""
    if hasattr(numbers, "tolist"):
        numbers = numbers.tolist()
    if not isinstance(numbers, list | tuple | range):
        return (), spell_number(numbers, dtype)
    parts = [spell_table(each, dtype) for each in numbers]
    if len({shape for shape, _ in parts}) != 1:
        raise ValueError("a tile's rows must be of one length, and not empty")
    return (len(parts), *parts[0][0]), f"[{', '.join(text for _, text in parts)}]"


def as_integers(given: Any) -> tuple[int, ...]:
    """Takes one, or a sequence or NumPy array of them."""
    numpy = sys.modules.get("numpy")
    is_array = numpy and isinstance(given, numpy.ndarray) and given.ndim
    return tuple(map(operator.index, given if isinstance(given, Sequence) or is_array else [given]))


def as_shape(shape: int | Sequence[int]) -> tuple[int, ...]:
    extents = as_integers(shape)
    if any(not 0 < extent < 1 << 63 for extent in extents):
        raise ValueError(f"a shape has positive extents, unlike {extents}")
    return extents


def spell_shaped(container: str, shape: Sequence[object], dtype: DType, suffix: str = "") -> str:
    return f"{container}<{''.join(f'{extent}x' for extent in shape)}{dtype.mlir}{suffix and ', '}{suffix}>"


@dataclass(frozen=True)
class Type:
    """Each thread holds a scalar or a vector of its own. The block holds a tile, which MLIR calls a tensor."""

    dtype: DType
    container: Literal["scalar", "vector", "tensor"] = "scalar"
    shape: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def of(self, dtype: DType) -> Self:
        return replace(self, dtype=dtype)

    def __str__(self) -> str:
        return self.dtype.mlir if self.container == "scalar" else spell_shaped(self.container, self.shape, self.dtype)

    def __repr__(self) -> str:
        if self.container == "scalar":
            return f"scalar of {self.dtype}"
        return f"{self.shape} {'tile' if self.container == 'tensor' else 'vector'} of {self.dtype}"


def tile_type(dtype: DType, shape: Sequence[int]) -> Type:
    return Type(dtype, "tensor", tuple(shape))


@dataclass(frozen=True)
class ArrayType:
    """Stands for an array in `Kernel.compile`. `contiguous` says which of its axes are dense."""

    dtype: object
    rank: int
    contiguous: Literal["all", "last", "none"] = "all"

    @classmethod
    def of(cls, signature: tuple[int, int, int, int]) -> Self:
        kind, size, rank, dense_axes = signature
        name = ELEMENT_KINDS[kind].format(8 * size)
        return cls(as_dtype(name), rank, "all" if dense_axes == rank else "last" if dense_axes else "none")

    def __str__(self) -> str:
        last_stride = {"all": "", "last": "1", "none": "?"}[self.contiguous]
        layout = f"strided<[{'?, ' * (self.rank - 1)}{last_stride}]>" if last_stride and self.rank else ""
        return spell_shaped("memref", "?" * self.rank, as_dtype(self.dtype), layout)
