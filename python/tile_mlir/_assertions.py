"""Assertions that are checked as the kernel runs."""

from ._trace import emit, quoted
from ._types import bool_, tile_type
from ._values import Operand, as_value, make


def device_assert(condition: Operand, message: str = "an assertion failed") -> None:
    """Stops the kernel if `condition`, or any element of it, is false. The CPU device reports `message`."""
    holds = as_value(condition, bool_)
    while holds.is_tile and holds.shape:
        rest = tile_type(bool_, holds.shape[:-1])
        holds = make(f"tile.reduce and {holds.name} axis({len(rest.shape)}) : {holds.type} -> {rest}", rest)
    emit(f"cf.assert {holds.item().name}, {quoted(message)}")
