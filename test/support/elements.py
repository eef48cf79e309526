"""MLIR's element types and their NumPy counterparts."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np


@dataclass(frozen=True)
class Element:
    name: str
    dtype: np.dtype

    def __str__(self):
        return self.name

    @property
    def is_float(self):
        return is_float(self.dtype)

    @property
    def size(self):
        return self.dtype.itemsize

    @property
    def limits(self):
        return ml_dtypes.finfo(self.dtype) if self.is_float else np.iinfo(self.dtype)

    @property
    def precision(self):
        """The bits in a float's significand."""
        return self.limits.nmant + 1

    def array(self, values):
        return np.asarray(values).astype(self.dtype)

    def from_bits(self, patterns):
        return np.asarray(patterns, np.uint64).astype(f"u{self.size}").view(self.dtype)

    def vector(self, width):
        """The type of a thread's value: a scalar if `width` is None."""
        return self.name if width is None else f"vector<{width}x{self}>"

    def shaped(self, shape):
        return "x".join([*map(str, shape), self.name])

    def tensor(self, shape, layout=None):
        return f"tensor<{self.shaped(shape)}, {layout}>" if layout else f"tensor<{self.shaped(shape)}>"

    def literal(self, value):
        """Floats are spelt as bits, which is exact and covers NaNs and infinities."""
        if self.is_float:
            return f"0x{int(bits(self.array(value))):0{2 * self.size}X}"
        return str(bool(value)).lower() if self is I1 else str(int(value))


def is_float(dtype):
    return dtype.kind not in "biu"


def bits(array):
    return array.view(f"u{array.dtype.itemsize}")


I1 = Element("i1", np.dtype(np.bool_))
I8 = Element("i8", np.dtype(np.int8))
I16 = Element("i16", np.dtype(np.int16))
I32 = Element("i32", np.dtype(np.int32))
I64 = Element("i64", np.dtype(np.int64))
INDEX = Element("index", np.dtype(np.int64))
F16 = Element("f16", np.dtype(np.float16))
BF16 = Element("bf16", np.dtype(ml_dtypes.bfloat16))
F32 = Element("f32", np.dtype(np.float32))
F64 = Element("f64", np.dtype(np.float64))
F8E4M3FN = Element("f8E4M3FN", np.dtype(ml_dtypes.float8_e4m3fn))
F8E5M2 = Element("f8E5M2", np.dtype(ml_dtypes.float8_e5m2))
F8E4M3FNUZ = Element("f8E4M3FNUZ", np.dtype(ml_dtypes.float8_e4m3fnuz))
F8E5M2FNUZ = Element("f8E5M2FNUZ", np.dtype(ml_dtypes.float8_e5m2fnuz))

FLOAT8S = (F8E4M3FN, F8E5M2, F8E4M3FNUZ, F8E5M2FNUZ)
INTEGERS = (I8, I16, I32, I64, INDEX)
FLOATS = (F16, BF16, F32, F64)
ELEMENTS = INTEGERS + FLOATS
