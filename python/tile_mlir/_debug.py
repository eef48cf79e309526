"""Assertions and printing, as the kernel runs."""

from ._trace import commas, emit, quoted
from ._types import bool_, tile_type
from ._values import Operand, as_scalar, as_value, make


def device_assert(condition: Operand, message: str) -> None:
    """Stops the kernel if `condition`, or any element of it, is false. The CPU device reports `message`."""
    holds = as_value(condition, bool_)
    while holds.is_tile and holds.shape:
        rest = tile_type(bool_, holds.shape[:-1])
        holds = make(f"tile.reduce and {holds.name} axis({len(rest.shape)}) : {holds.type} -> {rest}", rest)
    emit(f"cf.assert {holds.item().name}, {quoted(message)}")


def printf(format: str, *scalars: Operand) -> None:
    """C's printf, from each thread that reaches it. NVIDIA only."""
    values = [as_scalar(each) for each in scalars]
    values = [each.astype("int32") if each.dtype.bits < 32 and each.dtype.kind != "float" else each for each in values]
    operands = f", {commas([each.name for each in values])} : {commas([each.type for each in values])}"
    emit(f"gpu.printf {quoted(format)}{operands if values else ''}")
