"""The variables, items and attributes that a traced loop or branch may assign.

Tracing runs each arm of a branch, and a loop's body only once. So whatever they assign is found by comparing before and
after, is put back, and then gets what the kernel's loop or branch gives.
"""

import inspect
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from operator import length_hint
from types import BuiltinMethodType, FunctionType, GeneratorType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from ._guards import is_same
from ._introspection import attributes_of, cells_of, elements_of, is_installed, is_library, names_in
from ._joins import Conflict
from ._libraries import library_of

UNBOUND = Conflict("it is assigned on some paths only; give it a value before that statement")
MOST_ARRAY_BYTES = 1 << 16


@dataclass(frozen=True, eq=False)
class Place(ABC):
    name: str
    """As the user would write it."""
    holder: Any
    key: Any = None

    @abstractmethod
    def get(self) -> object: ...

    @abstractmethod
    def set(self, value: object) -> None: ...


class Variable(Place):
    def get(self) -> object:
        try:
            return self.holder.cell_contents
        except ValueError:
            return UNBOUND

    def set(self, value: object) -> None:
        if value is not UNBOUND:
            self.holder.cell_contents = value
        elif self.get() is not UNBOUND:
            del self.holder.cell_contents


class Item(Place):
    def get(self) -> object:
        return self.holder[self.key]

    def set(self, value: object) -> None:
        self.holder[self.key] = value


class ClassAttribute(Place):
    def get(self) -> object:
        return vars(self.holder)[self.key]

    def set(self, value: object) -> None:
        setattr(self.holder, self.key, value)


class Slot(Place):
    """`key` is the descriptor of an attribute in `__slots__`."""

    def get(self) -> object:
        with suppress(AttributeError):
            return self.key.__get__(self.holder)
        return UNBOUND

    def set(self, value: object) -> None:
        if value is UNBOUND:
            self.key.__delete__(self.holder)
        else:
            self.key.__set__(self.holder, value)


def outline_of(thing: Any) -> object:
    """What cannot depend on the path that the kernel takes. None if there is no such thing."""
    if isinstance(thing, list | deque):
        return len(thing)
    if isinstance(thing, dict | set | bytearray):
        return tuple(thing)
    if library_of(thing) == "numpy" and hasattr(thing, "setflags") and thing.nbytes <= MOST_ARRAY_BYTES:
        return elements_of(thing)[1:]
    return position_of(thing) if isinstance(thing, Iterator) and is_library(type(thing)) else None


def position_of(iterator: Any) -> object:
    """What changes when `iterator` advances."""
    if isinstance(iterator, GeneratorType):
        frame = iterator.gi_frame
        return frame and (frame.f_lasti, *frame.f_locals.values())
    if isinstance(iterator, enumerate | zip | map | filter):
        return tuple(position_of(each) if isinstance(each, Iterator) else each for each in iterator.__reduce__()[1])
    return repr(iterator) if isinstance(iterator, count) else length_hint(iterator)


def data_of(owner: type | ModuleType) -> list[str]:
    """The names of its attributes, but for code and imports, which would lead through the whole program."""
    named = {key: each for key, each in vars(owner).items() if not (key.startswith("_") and key.endswith("_"))}
    return [key for key, each in named.items() if not callable(each) and not isinstance(each, ModuleType)]


class Snapshot:
    """The items of `own`, and all that some functions can reach, as it is now."""

    def __init__(self, functions: Sequence[FunctionType], own: dict[str, object]) -> None:
        self.before: dict[Place, Any] = {}
        self._outlines: list[tuple[str, object, object]] = []
        self._seen: dict[tuple[int, str], object] = {}
        pending: deque[Place] = deque(Item(name, own, name) for name in own)
        for each in functions:
            pending += self._variables_of(each, with_globals=True)
        while pending:
            place = pending.popleft()
            self.before[place] = place.get()
            pending += self._places_in(self.before[place], place.name)

    def _is_new(self, holder: object, key: str = "") -> bool:
        """`holder` is kept, so that no other object takes its id."""
        is_new = (id(holder), key) not in self._seen
        self._seen[id(holder), key] = holder
        return is_new

    def _globals_in(self, scope: dict[str, Any], names: Iterable[str], prefix: str = "") -> Iterator[Place]:
        return (Item(prefix + name, scope, name) for name in names if name in scope and self._is_new(scope, name))

    def _variables_of(self, function: FunctionType, *, with_globals: bool) -> Iterator[Place]:
        yield from (Variable(name, cell) for name, cell in cells_of(function).items() if self._is_new(cell))
        if with_globals:
            yield from self._globals_in(function.__globals__, names_in(function.__code__))

    def _places_in(self, thing: Any, name: str) -> Iterator[Place]:
        if isinstance(thing, int | float | str) or not self._is_new(thing):
            return
        if (outline := outline_of(thing)) is not None:
            self._outlines.append((name, thing, outline))
        if isinstance(thing, tuple):
            for number, each in enumerate(thing):
                yield from self._places_in(each, f"{name}[{number}]")
        elif isinstance(thing, list | deque | dict):
            keys = thing if isinstance(thing, dict) else range(len(thing))
            yield from (Item(f"{name}[{key!r}]", thing, key) for key in keys)
        elif isinstance(thing, MethodType | BuiltinMethodType):
            yield from self._places_in(thing.__self__, f"{name}.__self__")
        elif isinstance(thing, FunctionType):
            yield from self._variables_of(thing, with_globals=not is_library(thing) and not is_installed(thing))
            yield from self._places_in(thing.__defaults__, f"{name}.__defaults__")
            yield from self._places_in(thing.__kwdefaults__, f"{name}.__kwdefaults__")
        elif isinstance(thing, partial):
            for part in "func", "args", "keywords":
                yield from self._places_in(getattr(thing, part), f"{name}.{part}")
        elif isinstance(thing, ModuleType):
            if not is_library(thing) and not is_installed(thing):
                yield from self._globals_in(vars(thing), data_of(thing), f"{name}.")
        elif isinstance(thing, type):
            for kind in thing.__mro__:
                if not is_library(kind) and self._is_new(kind, "attributes"):
                    yield from (ClassAttribute(f"{kind.__name__}.{key}", kind, key) for key in data_of(kind))
        elif isinstance(thing, SimpleNamespace) or not is_library(type(thing)):
            attributes = attributes_of(thing)
            self._outlines.append((name, attributes, outline_of(attributes)))
            yield from (Item(f"{name}.{key}", attributes, key) for key in attributes)
            yield from self._places_in(type(thing), name)
            for kind in type(thing).__mro__:
                slots = filter(inspect.ismemberdescriptor, vars(kind).values() if "__slots__" in vars(kind) else ())
                yield from (Slot(f"{name}.{each.__name__}", thing, each) for each in slots)

    def undo(self) -> dict[Place, Any]:
        """Puts back what has changed, and returns what it had changed to."""
        for name, thing, outline in self._outlines:
            if not is_same(outline_of(thing), outline):
                raise TypeError(
                    f"'{name}' is changed inside a loop or branch that runs on the device, but Python changes it only "
                    "while tracing. Give a list, dict or object all of its entries beforehand, and assign to those"
                )
        changes = {place: now for place, old in self.before.items() if (now := place.get()) is not old}
        for place in changes:
            place.set(self.before[place])
        return changes
