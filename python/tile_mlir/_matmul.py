"""The matrix product."""

from itertools import zip_longest

from ._shapes import as_tile, reshape, stack
from ._types import DType, bool_, float16, float32, index, int32, tile_type, uint32
from ._values import Operand, Value, as_value, make, same_dtype, stretch


def sum_dtype(factor: DType) -> DType:
    if factor in (bool_, index):
        raise TypeError(f"@ is not defined on {factor}; convert with .astype()")
    if factor.bits >= 32:
        return factor
    return {"float": float32, "int": int32, "uint": uint32}[factor.kind]


def product_shape(a: Value, b: Value) -> tuple[int, ...]:
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError(f"@ needs tiles with axes, unlike {a!r} @ {b!r}")
    if a.shape[-1] != (depth := b.shape[-2:][0]):
        raise ValueError(f"@ multiplies rows of {a.shape[-1]} elements by columns of {depth}, in {a!r} @ {b!r}")
    batch = []
    for extents in zip_longest(reversed(a.shape[:-2]), reversed(b.shape[:-2]), fillvalue=1):
        if min(extents) not in (1, max(extents)):
            raise ValueError(f"the leading axes of {a!r} @ {b!r} do not broadcast")
        batch.append(max(extents))
    return (*reversed(batch), *a.shape[-2:-1], *b.shape[-2:][1:])


def matmul(a: Value, b: Value, *, init: Operand = 0) -> Value:
    """`init + a @ b`, as one sum. Shapes are as in NumPy.

    Factors narrower than 32 bits give `float32`, `int32` or `uint32`.
    """
    a, b = same_dtype(as_tile(a), as_tile(b))
    dtype, shape, depth = sum_dtype(a.dtype), product_shape(a, b), a.shape[-1]
    start = stretch(as_value(init, dtype), tile_type(dtype, shape))
    if b.ndim > 2:

        def member(x: Value, i: int) -> Value:
            return x[i % x.shape[0]] if x.ndim == max(a.ndim, b.ndim) else x

        return stack([matmul(member(a, i), member(b, i), init=start[i]) for i in range(shape[0])])
    rows, columns = a.size // depth, b.size // depth
    # The op extends integers by their sign, and takes no 8-bit floats.
    factor = float16 if a.dtype.kind == "float" and a.dtype.bits == 8 else dtype if a.dtype.kind == "uint" else a.dtype
    lhs, rhs = reshape(a.astype(factor), (rows, depth)), reshape(b.astype(factor), (depth, columns))
    start = reshape(start, (rows, columns))
    text = f"tile.matmul {lhs.name}, {rhs.name}, {start.name} : {lhs.type}, {rhs.type}, {start.type}"
    return reshape(make(text, start.type), shape)
