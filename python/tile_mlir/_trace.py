"""Collects the MLIR text of the kernel that is being traced. Each op is located at the user's line."""

import itertools
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache
from types import FrameType


@dataclass(eq=False)
class Block:
    numbers: Iterator[int]
    final_checks: list[Callable[[], None]]
    """They run when the kernel has been traced. All of its blocks share this list, as they do `numbers`."""
    parent: "Block | None" = None
    lines: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        return "{\n" + "".join(f"  {line}\n" for text in self.lines for line in text.split("\n")) + "}"


_current: ContextVar[Block | None] = ContextVar("block", default=None)


def current_block() -> Block:
    block = _current.get()
    if block is None:
        raise RuntimeError("this works only inside a function decorated with @tile_mlir.kernel, while it is traced")
    return block


def enter(block: Block) -> Block:
    """Ops go into `block` from now on."""
    _current.set(block)
    return block


def nested_block() -> Block:
    parent = current_block()
    return Block(parent.numbers, parent.final_checks, parent)


@contextmanager
def inside(block: Block) -> Iterator[Block]:
    token = _current.set(block)
    try:
        yield block
    finally:
        _current.reset(token)


@contextmanager
def region(*, outermost: bool = False) -> Iterator[Block]:
    """Ops go into the new block, which the caller then makes part of an op."""
    with inside(Block(itertools.count(), []) if outermost else nested_block()) as block:
        yield block
    for check in block.final_checks if outermost else ():
        check()


class Name:
    """An SSA value. It can be spelled only where it is in scope."""

    def __init__(self) -> None:
        self.block = current_block()
        self.number = next(self.block.numbers)

    @property
    def is_in_scope(self) -> bool:
        block: Block | None = current_block()
        while block is not None and block is not self.block:
            block = block.parent
        return block is not None

    def __str__(self) -> str:
        if not self.is_in_scope:
            raise ValueError(
                "this value was made inside a loop, branch, privatize or kernel that has ended. It leaves `for`, "
                "`while` and `if` in a variable, and T.loop and T.cond as a result. Nothing leaves T.privatize"
            )
        return f"%{self.number}"


@lru_cache(maxsize=256)
def quoted(text: str) -> str:
    data = text.encode(errors="surrogateescape")
    return (
        '"' + "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}" for byte in data) + '"'
    )


def spell_location(file: str, line: int, column: int) -> str:
    return f"{quoted(file)}:{line}:{column}"


def user_frame() -> FrameType:
    frame: FrameType = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in (__package__, "contextlib"):
        frame = frame.f_back
    return frame


def user_location() -> str:
    frame = user_frame()
    line, _, column, _ = next(itertools.islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
    return spell_location(frame.f_code.co_filename, line or frame.f_lineno, (column or 0) + 1)


def emit(text: str, results: int = 0) -> list[Name]:
    names = [Name() for _ in range(results)]
    current_block().lines.append(f"{commas(names)}{' = ' if names else ''}{text} loc({user_location()})")
    return names


def commas(items: Sequence[object]) -> str:
    return ", ".join(map(str, items))


def choice(parameter: str, value: object, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{parameter} must be one of {', '.join(map(repr, choices))}, not {value!r}")
    return value


def clauses(**given: object) -> str:
    """`name` for True, nothing for None or False, and otherwise `name(value)`."""
    present = {name: value for name, value in given.items() if value is not None and value is not False}
    return "".join(f" {name}" if value is True else f" {name}({value})" for name, value in present.items())


def integer(value: int | None) -> int | None:
    """An optional attribute, which must be known while tracing."""
    if value is not None and not 0 <= operator.index(value) < 1 << 63:
        raise ValueError(f"expected a size or a count, but got {value}")
    return None if value is None else int(operator.index(value))
