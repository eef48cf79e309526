"""Finds in a function's bytecode the chains of look-ups that it may make, such as `CONFIG.sizes["block"]`."""

import dis
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any, Literal, NamedTuple

GLOBAL_LOADS = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"}
CELL_LOADS = {"LOAD_DEREF", "LOAD_CLASSDEREF", "LOAD_FROM_DICT_OR_DEREF"}
ATTRIBUTE_LOADS = {"LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM"}
CONSTANT_LOADS = {"LOAD_CONST", "LOAD_SMALL_INT"}


class Step(NamedTuple):
    kind: Literal["attribute", "item", "len"]
    key: Any = None


class Chain(NamedTuple):
    """An "unknown" root is a local variable or the result of an expression."""

    root: Literal["global", "cell", "import", "unknown"]
    name: str
    steps: tuple[Step, ...] = ()


def straight_runs(code: CodeType) -> Iterator[list[dis.Instruction]]:
    """Splits the code where jumps land. A chain ends there: in `(a if c else b).x`, `.x` is not only of `b`."""
    run: list[dis.Instruction] = []
    for each in dis.get_instructions(code):
        if each.is_jump_target:
            yield run
            run = []
        if each.opname != "EXTENDED_ARG":
            run.append(each)
    yield run


def is_subscript(each: dis.Instruction) -> bool:
    return each.opname == "BINARY_SUBSCR" or (each.opname == "BINARY_OP" and each.argrepr == "[]")


def is_argument_of_len(run: list[dis.Instruction], start: int, end: int) -> bool:
    if start == 0 or end == len(run):
        return False
    callee, call = run[start - 1], run[end]
    is_len = callee.opname == "LOAD_GLOBAL" and callee.argval == "len" and "NULL" in callee.argrepr
    return is_len and call.opname in ("PRECALL", "CALL") and call.arg == 1


def steps_from(run: list[dis.Instruction], position: int) -> tuple[tuple[Step, ...], int]:
    """The look-ups that start at `position`, and the position after them."""
    steps = []
    while position < len(run):
        each = run[position]
        if each.opname in ATTRIBUTE_LOADS:
            steps.append(Step("attribute", each.argval))
            position += 1
        elif each.opname in CONSTANT_LOADS and position + 1 < len(run) and is_subscript(run[position + 1]):
            steps.append(Step("item", each.argval))
            position += 2
        else:
            break
    return tuple(steps), position


def chains_in_run(run: list[dis.Instruction]) -> Iterator[Chain]:
    position = 0
    while position < len(run):
        start, each = position, run[position]
        position += 1
        if each.opname in GLOBAL_LOADS | CELL_LOADS:
            steps, position = steps_from(run, position)
            if is_argument_of_len(run, start, position):
                steps += (Step("len"),)
            yield Chain("global" if each.opname in GLOBAL_LOADS else "cell", each.argval, steps)
        elif each.opname in ATTRIBUTE_LOADS:
            steps, position = steps_from(run, start)
            yield Chain("unknown", "", steps)
        elif each.opname == "IMPORT_NAME":
            level = run[start - 2].argval
            yield Chain("import", "." * level + each.argval)
        elif each.opname == "MATCH_CLASS":
            yield Chain("unknown", "", (Step("attribute", "__match_args__"),))


@lru_cache(maxsize=1024)
def chains_in(code: CodeType) -> tuple[Chain, ...]:
    """Those of the functions and classes that `code` defines are included."""
    chains = [chain for run in straight_runs(code) for chain in chains_in_run(run)]
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            chains += chains_in(inner)
    # A cell that is not one of the closure's is a local variable.
    return tuple(
        Chain("unknown", "", chain.steps) if chain.root == "cell" and chain.name not in code.co_freevars else chain
        for chain in chains
    )
