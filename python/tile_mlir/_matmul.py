"""The matrix product."""

from ._shapes import as_tile, reshape
from ._types import DType, bool_, float16, float32, index, int32, tile_type, uint32
from ._values import Operand, Value, as_value, make, same_dtype, stretch


def sum_dtype(factor: DType) -> DType:
    if factor in (bool_, index):
        raise TypeError(f"@ is not defined on {factor}; convert with .astype()")
    if factor.bits >= 32:
        return factor
    return {"float": float32, "int": int32, "uint": uint32}[factor.kind]


def matmul(a: Value, b: Value, *, init: Operand = 0) -> Value:
    """`init + a @ b`, as one sum. `b` has one or two axes, and `a` any number but 0, as in NumPy.

    Factors narrower than 32 bits give `float32`, `int32` or `uint32`.
    """
    a, b = same_dtype(as_tile(a), as_tile(b))
    if a.ndim == 0 or b.ndim not in (1, 2):
        raise ValueError(
            f"@ needs a tile with axes on its left, and one of 1 or 2 axes on its right, not {a!r} @ {b!r}"
        )
    depth = a.shape[-1]
    if b.shape[0] != depth:
        raise ValueError(f"@ multiplies rows of {depth} elements by columns of {b.shape[0]}, in {a!r} @ {b!r}")
    dtype, shape = sum_dtype(a.dtype), (*a.shape[:-1], *b.shape[1:])
    rows, columns = a.size // depth, b.size // depth
    # The op extends integers by their sign, and takes no 8-bit floats.
    factor = float16 if a.dtype.kind == "float" and a.dtype.bits == 8 else dtype if a.dtype.kind == "uint" else a.dtype
    lhs, rhs = reshape(a.astype(factor), (rows, depth)), reshape(b.astype(factor), (depth, columns))
    start = reshape(stretch(as_value(init, dtype), tile_type(dtype, shape)), (rows, columns))
    text = f"tile.matmul {lhs.name}, {rhs.name}, {start.name} : {lhs.type}, {rhs.type}, {start.type}"
    return reshape(make(text, start.type), shape)
