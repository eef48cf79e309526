"""What a rewritten function's `and`, `or`, `not`, conditional expressions and built-in calls do. See `_rewrite`."""

import builtins
from collections.abc import Callable, Iterable
from functools import partial, reduce
from operator import or_
from typing import Any

from ._assertions import device_assert
from ._liveness import Live
from ._math import Extremum, maximum, minimum
from ._memory import Buffer
from ._ranges import Range
from ._statements import RESULT, Frame as Frame, invert, truth as truth
from ._types import DType, bool_, weak_float, weak_index
from ._values import Value, as_value, dtype_of_all

Later = Callable[[], Any]


def is_shaped(thing: object) -> bool:
    return isinstance(thing, Value) and bool(thing.shape)


def has_traced(things: Iterable[object]) -> bool:
    return any(isinstance(each, Value | Buffer) for each in things)


def choose(test: object, then: Later, otherwise: Later) -> Any:
    if not isinstance(test, Value):
        return then() if test else otherwise()
    with Frame(then, otherwise) as frame:
        branch = frame.branch(test, Live(frozenset()))
        for start, arm in (branch.first, then), (branch.second, otherwise):
            start()
            frame.state[RESULT] = arm()
        branch.end()
        return frame.result()


def both(left: Any, right: Later) -> Any:
    """On a tile of booleans, `&`."""
    if is_shaped(left):
        return as_value(left, bool_) & as_value(right(), bool_)
    return choose(left, right, lambda: left)


def either(left: Any, right: Later) -> Any:
    if is_shaped(left):
        return as_value(left, bool_) | as_value(right(), bool_)
    return choose(left, lambda: left, right)


def negate(operand: Any) -> Any:
    return ~as_value(operand, bool_) if is_shaped(operand) else invert(truth(operand))


def chain(first: object, rest: Later) -> Any:
    """NumPy refuses it on arrays too, since `i < m & j < n` is a chain, and is never meant as one."""
    if is_shaped(first):
        raise TypeError("comparisons of tiles cannot be chained; write (a < b) & (b < c), with the parentheses")
    return both(first, rest)


def contains(item: Any, container: Any) -> object:
    if isinstance(item, Value) and isinstance(container, range):
        container = Range(container.start, container.stop, container.step)
    if isinstance(container, Range):
        return container.contains(item)
    if isinstance(container, tuple | list | set | frozenset) and has_traced([item, *container]):
        return reduce(or_, [item == each for each in container], False)
    return item in container


def holds(test: object, message: Later) -> object:
    if not isinstance(test, Value):
        return test
    device_assert(test.astype(bool_), str(message()))
    return True


def extreme(pick: Extremum, *operands: Any) -> Any:
    if len(operands) == 1 or dtype_of_all(*operands).kind == "float":
        raise TypeError(
            f"Python's {pick.which} takes two or more traced integers. For floats write T.{pick.which}imum(a, b, "
            f"nan_propagate=...), and for a tile's elements T.reduce_{pick.which}"
        )
    return reduce(pick, operands)


def as_number(dtype: DType, value: Value) -> Value:
    return as_value(value.item().astype(dtype), dtype)


BUILTINS: dict[str, Callable[..., object]] = {
    "range": Range,
    "min": partial(extreme, minimum),
    "max": partial(extreme, maximum),
    "int": partial(as_number, weak_index),
    "float": partial(as_number, weak_float),
    "bool": truth,
    "len": lambda traced: traced.shape[0],
}
"""What each does with traced arguments."""


def builtin(name: str, function: Any) -> Any:
    """`function` is what `name` means to the caller."""

    def call(*arguments: Any, **options: object) -> object:
        if name in ("min", "max") and len(arguments) == 1 and not options and not has_traced(arguments):
            items = list(arguments[0])
            arguments = tuple(items) if len(items) > 1 else (items,)
        return (BUILTINS[name] if has_traced(arguments) and not options else function)(*arguments, **options)

    return call if function is getattr(builtins, name) else function
