"""Loops and branches that run on the device. Each body is a Python function, traced once."""

from collections.abc import Callable, Sequence
from typing import Any

from ._bounds import Bounds
from ._trace import Block, Name, commas, emit, quoted, region
from ._types import Type, bool_, index, uint64
from ._values import Operand, Value, arithmetic, as_index, as_scalar, make_all, select, solid

Operands = Value | float | Sequence[Value | float]


def flatten(operands: Operands | None) -> list[Value]:
    return (
        []
        if operands is None
        else [solid(each) for each in (operands if isinstance(operands, Sequence) else [operands])]
    )


def regroup(values: Sequence[Value], like: object) -> Any:
    """Undoes `flatten`."""
    return None if like is None else tuple(values) if isinstance(like, Sequence) else values[0]


def names_and_types(values: Sequence[Value]) -> str:
    return f" {commas([each.name for each in values])} : {commas([each.type for each in values])}" if values else ""


def block_arguments(types: Sequence[Type]) -> list[Value]:
    return [Value(Name(), type) for type in types]


def label(block: Block, arguments: Sequence[Value]) -> None:
    block.lines.append(f"^bb0({commas([f'{each.name}: {each.type}' for each in arguments])}):")


def end_with(terminator: str, returned: Operands | None, types: Sequence[Type], body: str) -> None:
    operands = [] if returned is None else list(returned) if isinstance(returned, Sequence) else [returned]
    if len(operands) != len(types):
        raise TypeError(f"{body} must return {len(types)} values, but returned {len(operands)}")
    values = [
        solid(each, None if isinstance(each, Value) else type.dtype) for each, type in zip(operands, types, strict=True)
    ]
    for value, type in zip(values, types, strict=True):
        if value.type != type:
            raise TypeError(f"{body} must return a {type!r}, but returned a {value.type!r}")
    emit(terminator + names_and_types(values))


def refuse_overflow(stop: Value, step: Value) -> None:
    """`scf.for` adds the step before it compares, so a counter that wrapped would carry on."""
    if stop.bounds.high - 1 + step.bounds.high > index.highest:
        device_assert(stop <= index.highest - (step - 1), "a loop's stop plus its step must fit in an index")


def count_turns(start: Value, stop: Value, step: Value) -> Value:
    """`len(range(start, stop, step))`. The distance is unsigned, since it may not fit in an `index`."""
    if step.bounds.allows(0):
        device_assert(step != 0, "a loop's step must not be zero")
    rises = step > 0
    low, high = select(rises, start, stop), select(rises, stop, start)
    turns = arithmetic("ceildiv", (high - low).astype(uint64), abs(step).astype(uint64))
    return select(low < high, turns.astype(index), 0)


def bounds_of_counter(start: Bounds, stop: Bounds, step: Bounds) -> Bounds:
    return Bounds(
        start.low if step.low >= 0 else min(start.low, stop.low + 1),
        start.high if step.high <= 0 else max(start.high, stop.high - 1),
    )


def loop(
    start: Operand, stop: Operand | None = None, step: Operand = 1, *, init: Operands | None = None
) -> Callable[[Callable[..., Operands | None]], Any]:
    """Decorates `body(i, *carried)`, which runs for each `i` of `range(start, stop, step)`.

    The carried values start as `init`, and the body returns the next. The decorated name gets the last.
    """
    if not isinstance(step, Value) and step == 0:
        raise ValueError("a loop's step must not be zero")

    def trace(body: Callable[..., Operands | None]) -> Any:
        first, end, stride = map(as_index, (0, start, step) if stop is None else (start, stop, step))
        if rises := stride.bounds.low > 0:
            refuse_overflow(end, stride)
            low, high, by = first, end, stride
        else:  # `scf.for` only counts upwards.
            low, high, by = as_index(0), count_turns(first, end, stride), as_index(1)
        firsts = flatten(init)
        types = [each.type for each in firsts]
        with region() as block:
            counter, *carried = block_arguments([Type(index), *types])
            header = f"scf.for {counter.name} = {low.name} to {high.name} step {by.name}"
            if carried:
                pairs = [f"{inner.name} = {outer.name}" for inner, outer in zip(carried, firsts, strict=True)]
                header += f" iter_args({commas(pairs)}) -> ({commas(types)})"
            i = counter if rises else first + counter * stride
            i._within(bounds_of_counter(first.bounds, end.bounds, stride.bounds))
            end_with("scf.yield", body(i, *carried), types, "the loop's body")
        return regroup(make_all(f"{header} {block}", types), init)

    return trace


def while_loop(condition: Callable[..., Operand], body: Callable[..., Operands | None], init: Operands = ()) -> Any:
    """Replaces the carried values, which start as `init`, with `body(*carried)` while `condition(*carried)` holds."""
    firsts = flatten(init)
    types = [each.type for each in firsts]
    with region() as before:
        carried = block_arguments(types)
        pairs = [f"{inner.name} = {outer.name}" for inner, outer in zip(carried, firsts, strict=True)]
        emit(f"scf.condition({as_scalar(condition(*carried), bool_).name}){names_and_types(carried)}")
    with region() as after:
        carried = block_arguments(types)
        label(after, carried)
        end_with("scf.yield", body(*carried), types, "the loop's body")
    text = f"scf.while ({commas(pairs)}) : ({commas(types)}) -> ({commas(types)}) {before} do {after}"
    return regroup(make_all(text, types), init)


def cond(condition: Operand, then: Callable[[], Operands | None], otherwise: Callable[[], Operands | None]) -> Any:
    """Runs one of two functions, and returns its results. They have the same types in both."""
    flag = as_scalar(condition, bool_)
    with region() as first:
        returned = then()
        values = flatten(returned)
        emit(f"scf.yield{names_and_types(values)}")
    types = [each.type for each in values]
    with region() as second:
        end_with("scf.yield", otherwise(), types, "the second branch, like the first,")
    results = f" -> ({commas(types)})" if types else ""
    return regroup(make_all(f"scf.if {flag.name}{results} {first} else {second}", types), returned)


def when(condition: Operand) -> Callable[[Callable[[], Operands | None]], None]:
    """Decorates a function that runs if `condition` holds."""

    def trace(body: Callable[[], Operands | None]) -> None:
        flag = as_scalar(condition, bool_)
        with region() as block:
            end_with("scf.yield", body(), [], "the body of T.when, unlike those of T.cond,")
        emit(f"scf.if {flag.name} {block}")

    return trace


def device_assert(condition: Operand, message: str) -> None:
    """Stops the kernel if `condition` is false. The CPU device reports `message`."""
    emit(f"cf.assert {as_scalar(condition, bool_).name}, {quoted(message)}")


def printf(format: str, *scalars: Operand) -> None:
    """C's printf, from each thread that reaches it. NVIDIA only."""
    values = [as_scalar(each) for each in scalars]
    promoted = [
        each.astype("int32") if each.dtype.bits < 32 and each.dtype.kind != "float" else each for each in values
    ]
    emit(f"gpu.printf {quoted(format)}{',' if values else ''}{names_and_types(promoted)}")
