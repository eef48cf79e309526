"""What two Python objects become where paths of the kernel's control flow meet.

The answer is a *plan*: a nest of tuples, lists and dicts like the objects, whose leaves are what both paths agree on,
or `Passed` where the loop or branch has to pass a value.
"""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from typing import Any

from ._bounds import Bounds
from ._guards import is_same
from ._memory import Buffer
from ._promotion import common_shape, fits_shape
from ._trace import Name
from ._types import Type, dtype_of_literal, is_numpy_scalar
from ._values import Value, as_value, dtype_of_all, stretch

Traced = Value | Buffer

# The dialect's limit. Without it, a loop whose body adds an axis would be traced for ever.
MOST_AXES = 6

UNUSED = object()
"""Stands for an object that nothing will read, if its path is taken."""


@dataclass(frozen=True, eq=False)
class Passed:
    like: Traced
    """Gives the type and the bounds. No op need define it."""


@dataclass(frozen=True)
class Conflict:
    """There is no object that stands for both."""

    reason: str


def is_nest(thing: object) -> bool:
    return type(thing) in (tuple, list, dict) or (isinstance(thing, tuple) and hasattr(thing, "_make"))


def parts_of(nest: Any) -> list[Any]:
    return list(nest.values() if isinstance(nest, dict) else nest)


def with_parts(nest: Any, parts: list[Any]) -> Any:
    if all(new is old for new, old in zip(parts, parts_of(nest), strict=True)):
        return nest
    if isinstance(nest, dict):
        return dict(zip(nest, parts, strict=True))
    return getattr(nest, "_make", type(nest))(parts)


def map_leaves(function: Callable[[Any], object], thing: Any) -> Any:
    if is_nest(thing):
        return with_parts(thing, [map_leaves(function, each) for each in parts_of(thing)])
    return function(thing)


def leaves(thing: object) -> Iterator[Any]:
    if is_nest(thing):
        for each in parts_of(thing):
            yield from leaves(each)
    else:
        yield thing


def passed_in(plan: object) -> list[Traced]:
    return [each.like for each in leaves(plan) if isinstance(each, Passed)]


def conflict_in(plan: object) -> Conflict | None:
    return next((each for each in leaves(plan) if isinstance(each, Conflict)), None)


def as_passed(leaf: Any) -> Any:
    """Leaves alone what cannot be passed."""
    if isinstance(leaf, int | float) or is_numpy_scalar(leaf):
        like = Value(Name(), Type(dtype_of_literal(leaf)))
        if like.dtype.kind != "float":
            like.bounds = Bounds(int(leaf), int(leaf))
        return Passed(like)
    return Passed(leaf) if isinstance(leaf, Traced) else leaf


def passed_if_inner(leaf: object) -> object:
    if not isinstance(leaf, Traced) or leaf.name.is_in_scope:
        return leaf
    return Passed(leaf) if isinstance(leaf, Value) else Conflict("it is an array on one path only")


def describe(thing: object) -> str:
    if isinstance(thing, Passed):
        return f"a {thing.like.type!r}" if isinstance(thing.like, Value) else f"a {thing.like.type}"
    if is_nest(thing):
        return f"a {type(thing).__name__} of {len(parts_of(thing))}"
    return repr(thing) if thing is None or isinstance(thing, str) else f"a {type(thing).__name__}"


def join_values(a: Value, b: Value) -> Value | None:
    """The dtypes meet as in arithmetic, and one shape must broadcast to the other."""
    containers = {a.type.container, b.type.container} - {"scalar"}
    if len(containers) > 1 or not (fits_shape(a.shape, b.shape) or fits_shape(b.shape, a.shape)):
        return None
    if a.ndim != b.ndim and max(a.ndim, b.ndim) > MOST_AXES:
        return None
    try:
        dtype = dtype_of_all(a, b)
    except TypeError:
        return None
    return Value(Name(), common_shape([a.type, b.type]).of(dtype))._within(a.bounds | b.bounds)


def beside(other: object, thing: Any) -> object:
    """As in arithmetic, NumPy's scalars take the dtype of a traced value."""
    like = other.like if isinstance(other, Passed) else other
    return thing.item() if is_numpy_scalar(thing) and isinstance(like, Value) and not like.dtype.is_weak else thing


def join(a: Any, b: Any) -> Any:
    """`a` may itself be a plan. Call this outside the paths' blocks."""
    if a is UNUSED or b is UNUSED:
        return map_leaves(passed_if_inner, b if a is UNUSED else a)
    if is_same(a, b) or isinstance(a, Conflict):
        return a
    if isinstance(b, Conflict):
        return b
    if is_nest(a) and type(a) is type(b) and len(a) == len(b) and (type(a) is not dict or list(a) == list(b)):
        return with_parts(a, list(map(join, parts_of(a), parts_of(b))))
    a, b = as_passed(beside(b, a)), as_passed(beside(a, b))
    if isinstance(a, Passed) and isinstance(b, Passed):
        if isinstance(a.like, Value) and isinstance(b.like, Value):
            if (joined := join_values(a.like, b.like)) is not None:
                return Passed(joined)
        elif a.like.type == b.like.type and a.like.dtype == b.like.dtype:
            return a
    return Conflict(
        f"it is {describe(a)} on one path and {describe(b)} on another; give it one type, as with .astype() or T.full"
    )


def operands_for(plan: object, thing: Any) -> Iterator[Traced]:
    """Converts the parts of `thing` that `plan` passes."""
    if is_nest(plan):
        parts = parts_of(plan)
        for part, own in zip(parts, [UNUSED] * len(parts) if thing is UNUSED else parts_of(thing), strict=True):
            yield from operands_for(part, own)
    elif isinstance(plan, Passed) and isinstance(plan.like, Value):
        yield stretch(as_value(0 if thing is UNUSED else thing, plan.like.dtype), plan.like.type)
    elif isinstance(plan, Passed):
        yield plan.like if thing is UNUSED else thing


def renamed(like: Traced, name: Name, *, keep_bounds: bool) -> Traced:
    if isinstance(like, Buffer):
        buffer = copy(like)
        buffer.name = name
        return buffer
    return Value(name, like.type)._within(like.bounds if keep_bounds else None)


def filled(plan: object, values: Iterable[Traced]) -> Any:
    """Undoes `operands_for`."""
    rest = iter(values)
    return map_leaves(lambda leaf: next(rest) if isinstance(leaf, Passed) else leaf, plan)
