"""Loops and branches that run on the device."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ._joins import (
    Conflict,
    Passed,
    Traced,
    as_passed,
    conflict_in,
    filled,
    join,
    leaves,
    map_leaves,
    operands_for,
    passed_in,
    renamed,
)
from ._ranges import Range
from ._trace import Block, Name, commas, current_block, emit, enter, inside, nested_block, region
from ._types import Type, bool_, index, weak_index, weak_int
from ._values import Operand, Value, as_scalar, as_value

Operands = Value | float | Sequence[Value | float]


def as_list(operands: Operands | None, count: int | None = None, body: str = "") -> list[Any]:
    """With `count`, these are what `body` has returned."""
    listed = [] if operands is None else list(operands) if isinstance(operands, Sequence) else [operands]
    if count is not None and len(listed) != count:
        raise TypeError(f"{body} must return {count} values, but returned {len(listed)}")
    return listed


def flatten(operands: Operands | None) -> list[Value]:
    return list(map(as_value, as_list(operands)))


def regroup(values: Sequence[Value], like: object) -> Any:
    """Undoes `flatten`."""
    return None if like is None else tuple(values) if isinstance(like, Sequence) else values[0]


def types_of(values: Sequence[Traced]) -> str:
    return commas([each.type for each in values])


def names_and_types(values: Sequence[Traced]) -> str:
    return f" {commas([each.name for each in values])} : {types_of(values)}" if values else ""


def label(block: Block, arguments: Sequence[Traced]) -> None:
    block.lines.insert(0, f"^bb0({commas([f'{each.name}: {each.type}' for each in arguments])}):")


def bindings(arguments: Sequence[Traced], firsts: Sequence[Traced]) -> str:
    return commas([f"{inner.name} = {outer.name}" for inner, outer in zip(arguments, firsts, strict=True)])


def emit_if(flag: Value, plan: object, arms: Sequence[tuple[Block, object]]) -> Any:
    """Each of the two arms is a block, and what it gives. Returns `plan`, filled with the results."""
    for block, given in arms:
        with inside(block):
            emit(f"scf.yield{names_and_types(list(operands_for(plan, given)))}")
    (first, _), (second, _), passed = *arms, passed_in(plan)
    types = f" -> ({types_of(passed)})" if passed else ""
    otherwise = f" else {second}" if passed or len(second.lines) > 1 else ""
    names = emit(f"scf.if {flag.name}{types} {first}{otherwise}", len(passed))
    return filled(plan, (renamed(like, name, keep_bounds=True) for like, name in zip(passed, names, strict=True)))


def outline(plan: object) -> list[object]:
    """Is equal for plans that a loop's body cannot tell apart."""

    def of_leaf(leaf: object) -> object:
        if isinstance(leaf, Passed):
            return leaf.like.type, id(leaf.like.dtype)
        return Conflict if isinstance(leaf, Conflict) else id(leaf)

    return list(map(of_leaf, leaves(plan)))


def without_weak_int(leaf: object) -> object:
    """An integer that the body never gave a dtype may grow to any size."""
    if isinstance(leaf, Passed) and isinstance(leaf.like, Value) and leaf.like.dtype is weak_int:
        return Passed(Value(Name(), leaf.like.type.of(weak_index)))
    return leaf


class Loop:
    """A loop's body and what it carries. The body is traced again until that has the types that the body gives it."""

    def __init__(self, firsts: Sequence[object]) -> None:
        self.firsts = list(firsts)
        self.plan = [map_leaves(as_passed, each) for each in firsts]
        self.returned: list[object] = []

    def carry_too(self, first: object) -> None:
        """For something that the body turns out to change."""
        self.firsts.append(first)
        self.plan.append(first)

    def _arguments(self) -> list[Traced]:
        # A weak int keeps its first bounds, to take a dtype that holds it. No trace that has one is the last.
        return [renamed(like, Name(), keep_bounds=like.dtype is weak_int) for like in passed_in(self.plan)]

    def traces(self) -> Iterator[list[Any]]:
        """Gives the carried objects inside the body. The caller then sets `returned` to the next ones."""
        outer = current_block()
        while True:
            self.block = enter(nested_block())
            self.counter, self.arguments = Value(Name(), Type(index)), self._arguments()
            yield list(filled(self.plan, self.arguments))
            enter(outer)
            traced, self.plan = outline(self.plan), list(map(join, self.plan, self.returned))
            if outline(self.plan) == traced:
                self.plan = map_leaves(without_weak_int, self.plan)
            if outline(self.plan) == traced:
                return

    def _results(self, names: Sequence[Name]) -> list[Any]:
        pairs = zip(passed_in(self.plan), names, strict=True)
        return list(filled(self.plan, (renamed(like, name, keep_bounds=False) for like, name in pairs)))

    def emit_for(self, span: Range) -> list[Any]:
        firsts = list(operands_for(self.plan, self.firsts))
        with inside(self.block):
            emit(f"scf.yield{names_and_types(list(operands_for(self.plan, self.returned)))}")
            header = f"scf.for {self.counter.name} = {span.low.name} to {span.high.name} step {span.by.name}"
            if firsts:
                header += f" iter_args({bindings(self.arguments, firsts)}) -> ({types_of(firsts)})"
        return self._results(emit(f"{header} {self.block}", len(firsts)))

    def emit_while(self, condition: Callable[[list[Any]], Operand]) -> list[Any]:
        firsts = list(operands_for(self.plan, self.firsts))
        with region() as before:
            arguments = self._arguments()
            header = f"scf.while ({bindings(arguments, firsts)})"
            flag = as_scalar(condition(list(filled(self.plan, arguments))), bool_)
            emit(f"scf.condition({flag.name}){names_and_types(arguments)}")
        with inside(self.block):
            label(self.block, self.arguments)
            emit(f"scf.yield{names_and_types(list(operands_for(self.plan, self.returned)))}")
        types = types_of(firsts)
        return self._results(emit(f"{header} : ({types}) -> ({types}) {before} do {self.block}", len(firsts)))

    def emit_for_while(self, span: Range, condition: Callable[[list[Any]], Operand]) -> list[Any]:
        """A loop over `span` that ends early unless `condition` holds."""
        with inside(self.block):
            self.returned.append(self.counter + span.by)
        self.firsts.append(span.low)
        self.plan.append(Passed(self.counter))
        self.arguments.append(self.counter)
        return self.emit_while(lambda carried: (carried[-1] < span.high) & condition(carried[:-1]))[:-1]


def refuse_conflicts(plan: Sequence[object], what: str) -> None:
    for number, each in enumerate(plan):
        if conflict := conflict_in(each):
            raise TypeError(f"value {number} of {what} has no one type: {conflict.reason}")


def trace_body(init: Operands | None, body: Callable[[Value, list[Any]], Operands | None]) -> Loop:
    traced = Loop(as_list(init))
    with inside(current_block()):
        for carried in traced.traces():
            refuse_conflicts(carried, "those that the loop carries")
            traced.returned = as_list(body(traced.counter, carried), len(carried), "the loop's body")
    return traced


def loop(
    start: Operand, stop: Operand | None = None, step: Operand = 1, *, init: Operands | None = None
) -> Callable[[Callable[..., Operands | None]], Any]:
    """Decorates `body(i, *carried)`, which runs for each `i` of `range(start, stop, step)`.

    The carried values start as `init`, and the body returns the next. The decorated name gets the last.
    """
    span = Range(start, stop, step)

    def trace(body: Callable[..., Operands | None]) -> Any:
        traced = trace_body(init, lambda counter, carried: body(span.at(counter), *carried))
        return regroup(traced.emit_for(span), init)

    return trace


def while_loop(condition: Callable[..., Operand], body: Callable[..., Operands | None], init: Operands = ()) -> Any:
    """Replaces the carried values, which start as `init`, with `body(*carried)` while `condition(*carried)` holds."""
    traced = trace_body(init, lambda _, carried: body(*carried))
    return regroup(traced.emit_while(lambda carried: condition(*carried)), init)


def cond(condition: Operand, then: Callable[[], Operands | None], otherwise: Callable[[], Operands | None]) -> Any:
    """Runs one of two functions, and returns its results."""
    flag = as_scalar(condition, bool_)
    with region() as first:
        returned = then()
    firsts = as_list(returned)
    with region() as second:
        seconds = as_list(otherwise(), len(firsts), "the second branch, like the first,")
    plan = join(map_leaves(as_passed, firsts), seconds)
    refuse_conflicts(plan, "those that the branches return")
    return regroup(emit_if(flag, plan, [(first, firsts), (second, seconds)]), returned)


def when(condition: Operand) -> Callable[[Callable[[], Operands | None]], None]:
    """Decorates a function that runs if `condition` holds."""

    def trace(body: Callable[[], Operands | None]) -> None:
        cond(condition, lambda: as_list(body(), 0, "the body of T.when, unlike those of T.cond,"), lambda: None)

    return trace
