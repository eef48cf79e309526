"""`printf`, of threads' scalars or of a block's tiles."""

from ._control import loop, names_and_types, when
from ._memory import alloc_shared, store
from ._threads import thread_id
from ._trace import emit, quoted
from ._types import float32, int32
from ._values import Operand, Value, as_value, same_shape, with_shape


def promoted(operand: Operand) -> Value:
    value = as_value(operand)
    return value.astype(float32 if value.dtype.kind == "float" else int32) if value.dtype.bits < 32 else value


def printf(format: str, *operands: Operand) -> None:
    """C's printf, on NVIDIA only. Of scalars, each thread that reaches it prints a line.

    With a tile, the operands broadcast together, and the block prints a line for each element, in row-major order.
    """
    values = list(map(promoted, operands))
    if not any(each.is_tile for each in values):
        scalars = names_and_types([each.item() for each in values])
        emit(f"gpu.printf {quoted(format)}{scalars and ','}{scalars}")
        return
    # One thread prints all, since a GPU keeps the order of one thread's lines only.
    tiles = [with_shape(each, [each.size]) for each in same_shape(*values)]
    copies = [
        alloc_shared(each.size, each.dtype) if value.is_tile else None
        for each, value in zip(tiles, values, strict=True)
    ]
    for copy, tile in zip(copies, tiles, strict=True):
        if copy:
            store(copy, tile)

    def print_element(i: Value) -> None:
        printf(format, *(copy[i] if copy else value for copy, value in zip(copies, values, strict=True)))

    when(thread_id(0) | thread_id(1) | thread_id(2) == 0)(lambda: loop(tiles[0].size)(print_element))
