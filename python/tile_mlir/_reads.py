"""Finds all that tracing a function may read from outside it, and guards it.

The search is of bytecode, so it covers branches that a trace did not take. Guarding too much costs only another trace.

A chain of look-ups from a global or a closure, such as `CONFIG.sizes["block"]`, is followed exactly. The object at its
end *escapes*: the code may do anything with it. So a container's items are guarded and escape, a function's code is
searched, and each chain whose root is unknown, such as `self.scale`, is tried on every object that has escaped.
"""

import argparse
import importlib.util
import inspect
import operator
import os
import sys
from array import array
from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cached_property, partial, partialmethod
from types import (
    BuiltinMethodType,
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from ._chains import Step, chains_in
from ._guards import Guards
from ._introspection import (
    attributes_of,
    cells_of,
    classes_of,
    contents_of,
    elements_of,
    is_installed,
    is_library,
    is_library_collection,
    names_in,
    package_of,
    runs_code,
)
from ._libraries import library_of
from ._types import DType, is_numpy_scalar

Steps = tuple[Step, ...]

MISSING = object()
TILE = sys.modules[__package__]
# Past these, tracing again is as quick as checking.
MOST_GUARDS, MOST_ARRAY_BYTES = 10_000, 1 << 20

# The code of another installed package is searched only this deep, since it soon reaches all of Python.
MOST_CALLS_INTO_PACKAGES = 2
IMMUTABLE = {type(None), bool, int, float, complex, str, bytes, range, object, DType}
CONTAINERS = (dict, MappingProxyType, list, set, deque, tuple, frozenset)
WRAPPERS = (MethodType, BuiltinMethodType, staticmethod, classmethod, property, cached_property, partial, partialmethod)
WRAPPED = ("__func__", "__self__", "fget", "func", "args", "keywords")
# Methods that only write a container, as a kernel does that logs its traces.
WRITERS = {"append", "appendleft", "add", "extend"}
# PyTorch's methods that read none of a tensor's elements.
SHAPE_METHODS = {"size", "numel", "dim"}
CONSTRUCTORS = {"__new__", "__init__", "__post_init__"}
# Code that has one of these names can read an attribute, or a global, without naming it.
READ_ANY_ATTRIBUTE = {"getattr", "vars", "__dict__", "__getattribute__", "attrgetter", "asdict", "astuple"}
READ_ANY_GLOBAL = {"globals", "eval", "exec"}


class Search:
    def __init__(self, function: Callable[..., object]) -> None:
        self.package = package_of(inspect.unwrap(function).__globals__)
        self.foreign: list[FunctionType] = []
        """The functions of other installed packages that have been reached, and not yet searched."""
        self.guards = Guards()
        self.guarded: dict[tuple[int, object], tuple[object, object]] = {}
        self.escaped: dict[int, object] = {}
        self.pending: list[Callable[[], None]] = []
        self.holders: dict[int, object] = {}
        """The objects with attributes that the chains of `rootless` may start from."""
        self.rootless: set[Steps] = set()
        self.reads_any_attribute = False

    def run(self, roots: Iterable[object]) -> Guards:
        self.escape(*roots)
        self.work()
        for _ in range(MOST_CALLS_INTO_PACKAGES):
            functions, self.foreign = self.foreign, []
            self.pending += [partial(self.explore_code, function, is_foreign=True) for function in functions]
            self.work()
        if self.pending:
            self.guards.add_unknowable(f"one of over {MOST_GUARDS} objects")
        return self.guards

    def work(self) -> None:
        while self.pending and len(self.guarded) + len(self.holders) <= MOST_GUARDS:
            self.pending.pop()()

    def is_foreign(self, function: FunctionType) -> bool:
        """Whether it is of an installed package, but neither the kernel's nor a module of helpers for kernels."""
        scope = function.__globals__
        if not is_installed(function) or package_of(scope) == self.package:
            return False
        imported = list(scope.values())
        functions = [each for each in imported if type(each) is FunctionType]
        return all(each is not TILE for each in imported) and all(
            package_of(each.__globals__) != __package__ for each in functions
        )

    def guard(self, holder: object, key: object, read: Callable[[], object]) -> Any:
        """`holder` is kept, so that no other object takes its id."""
        if (id(holder), key) not in self.guarded:
            self.guarded[id(holder), key] = holder, self.guards.add(str(key), read)
        return self.guarded[id(holder), key][1]

    def guard_entry(self, table: Mapping[Any, object], key: object) -> Any:
        return self.guard(table, key, partial(table.get, key, MISSING))

    def guard_attribute(self, holder: object, name: str) -> Any:
        try:
            return self.guard(holder, f".{name}", partial(getattr, holder, name, MISSING))
        except Exception:  # The trace cannot have used a property that raises.
            return MISSING

    def follow(self, thing: Any, steps: Steps) -> None:
        if not steps:
            self.escape(thing)
            return
        (kind, key), rest = steps[0], steps[1:]
        if thing is MISSING or thing is TILE:
            return
        if kind == "attribute":
            self.follow_attribute(thing, key, rest)
        elif kind == "len" and is_library(type(thing)) and hasattr(thing, "__len__"):
            with suppress(TypeError):
                self.guard(thing, f"the length of a {type(thing).__name__}", partial(len, thing))
        elif kind == "item" and type(thing) is dict:
            self.follow(self.guard_entry(thing, key), rest)
        elif kind == "item" and type(thing) in (list, tuple) and type(key) is int and -len(thing) <= key < len(thing):
            self.follow(self.guard(thing, key, partial(operator.getitem, thing, key)), rest)
        else:
            self.escape(thing)
            self.add_rootless(rest)

    def follow_attribute(self, holder: object, name: str, rest: Steps) -> None:
        owner = next((each for each in classes_of(holder) if name in vars(each)), None)
        is_own = not isinstance(holder, type) and name in attributes_of(holder)
        if is_own or owner is None or not runs_code(vars(owner)[name], owner):
            self.follow(self.guard_attribute(holder, name), rest)
        elif name in SHAPE_METHODS and library_of(holder) == "torch":
            self.guard_attribute(holder, "shape")
        elif not (name in WRITERS and owner in CONTAINERS):
            if not is_library(owner):
                self.escape(self.guard_member(owner, name))
            if isinstance(holder, type):
                self.add_class(holder)
            if not isinstance(holder, type) or not isinstance(vars(owner)[name], FunctionType | staticmethod):
                self.escape(holder)
            self.add_rootless(rest)

    def guard_member(self, owner: type, name: str) -> Any:
        return self.guard(owner, name, partial(vars(owner).get, name, MISSING))

    def try_on(self, holder: object, steps: Steps) -> None:
        """Follows a chain that may not have started from `holder`, so `__getattr__` is not asked."""
        name, own = steps[0].key, attributes_of(holder)
        is_present = name in own or any(name in vars(each) for each in classes_of(holder))
        # PyTorch's modules keep their parameters and children in tables.
        is_in_table = hasattr(type(holder), "__getattr__") and any(
            isinstance(table, dict) and name in table for table in own.values()
        )
        if is_present or is_in_table:
            self.follow(holder, steps)

    def add_rootless(self, steps: Steps) -> None:
        # The items of whatever gave the root have escaped already.
        while steps and steps[0].kind != "attribute":
            steps = steps[1:]
        if steps and steps not in self.rootless:
            self.rootless.add(steps)
            self.pending += [partial(self.try_on, holder, steps) for holder in self.holders.values()]

    def add_holder(self, holder: object) -> None:
        self.holders[id(holder)] = holder
        self.pending += [partial(self.try_on, holder, steps) for steps in self.rootless]
        if isinstance(holder, FunctionType) or (isinstance(holder, ModuleType) and is_library(holder)):
            return
        # A new attribute could hide a method, or replace a default.
        self.guard(holder, f"the attributes of a {type(holder).__name__}", attributes_of(holder).__len__)
        if self.reads_any_attribute:
            self.follow_all_attributes(holder)

    def add_class(self, kind: type) -> None:
        """Operators and other syntax call the special methods without naming them."""
        for each in kind.__mro__:
            if id(each) not in self.holders and not is_library(each):
                self.add_holder(each)
                for name, member in vars(each).items():
                    if name.endswith("__") and runs_code(member, each) and name not in CONSTRUCTORS:
                        self.escape(self.guard_member(each, name))

    def read_any_attribute(self) -> None:
        if not self.reads_any_attribute:
            self.reads_any_attribute = True
            for holder in list(self.holders.values()):
                self.follow_all_attributes(holder)

    def follow_all_attributes(self, holder: object) -> None:
        kind = holder if isinstance(holder, ModuleType | type) else type(holder)
        if not is_library(kind) or isinstance(holder, SimpleNamespace | argparse.Namespace):
            tables = [attributes_of(holder), *(vars(each) for each in classes_of(holder) if not is_library(each))]
            names = {name for table in tables for name in table if not name.startswith("__")}
            self.pending += [partial(self.follow_attribute, holder, name, ()) for name in names]

    def escape(self, *things: object) -> None:
        for thing in things:
            if type(thing) not in IMMUTABLE and id(thing) not in self.escaped and not is_numpy_scalar(thing):
                self.escaped[id(thing)] = thing
                self.pending.append(partial(self.explore, thing))

    def explore(self, thing: Any) -> None:
        if isinstance(thing, FunctionType):
            self.explore_function(thing)
        elif isinstance(thing, WRAPPERS):
            self.escape(*(getattr(thing, name, None) for name in WRAPPED))
        elif isinstance(thing, operator.attrgetter):
            self.read_any_attribute()
        else:
            self.explore_contents(thing)
        self.escape(attributes_of(thing).get("__wrapped__"))
        self.add_class(type(thing))
        if isinstance(thing, type):
            self.add_class(thing)
            owners = [each for each in thing.__mro__ if not is_library(each)]
            self.escape(*(self.guard_member(each, name) for each in owners for name in CONSTRUCTORS & {*vars(each)}))
        elif type(thing) not in CONTAINERS + WRAPPERS:
            self.add_holder(thing)

    def explore_contents(self, thing: Any) -> None:
        what, library = f"the contents of a {type(thing).__name__}", library_of(thing)
        if isinstance(thing, tuple | frozenset):
            self.escape(*thing)
        elif isinstance(thing, CONTAINERS):
            self.escape(*self.guard(thing, what, partial(contents_of, thing)))
        elif isinstance(thing, bytearray | array | memoryview):
            self.guard(thing, what, partial(bytes, thing))
        elif isinstance(thing, ContextVar):
            self.escape(self.guard(thing, thing.name, partial(thing.get, MISSING)))
        elif library == "numpy" and thing.nbytes <= MOST_ARRAY_BYTES and not thing.dtype.hasobject:
            self.guard(thing, what, partial(elements_of, thing))
        elif hasattr(type(thing), "__dlpack__") and library != "jax":
            self.guards.add_unknowable(what)
        elif isinstance(thing, Collection) and any(map(is_library_collection, type(thing).__mro__)):
            self.escape(*attributes_of(thing).values())  # such as os.environ, which keeps a dict

    def explore_function(self, function: FunctionType) -> None:
        if not is_library(function) and not self.is_foreign(function):
            self.explore_code(function, is_foreign=False)
            return
        # It may be a decorator's wrapper, round a function of the user's.
        cells = cells_of(function)
        self.escape(*map(self.guard_cell, cells, cells.values()), os.environ if function is os.getenv else None)
        if not is_library(function):
            self.foreign.append(function)

    def explore_code(self, function: FunctionType, *, is_foreign: bool) -> None:
        code, scope, cells = function.__code__, function.__globals__, cells_of(function)
        self.guard_attribute(function, "__code__")
        for name in ("__defaults__", "__kwdefaults__"):
            if getattr(function, name):
                self.escape(self.guard_attribute(function, name))
        names = set() if is_foreign else set(names_in(code))
        if names & READ_ANY_ATTRIBUTE:
            self.read_any_attribute()
        if names & READ_ANY_GLOBAL:
            self.escape(scope)
        for root, name, steps in chains_in(code):
            if root == "global":
                self.follow(self.guard_entry(scope, name), steps)
            elif root == "cell":
                self.follow(self.guard_cell(name, cells[name]), steps)
            elif root == "import":
                with suppress(ImportError):
                    name = importlib.util.resolve_name(name, scope.get("__package__"))
                self.escape(sys.modules.get(name), sys.modules.get(name.partition(".")[0]))
            elif steps == (Step("attribute", "__match_args__"),):
                self.read_any_attribute()
            else:
                self.add_rootless(steps)

    def guard_cell(self, name: str, cell: object) -> Any:
        try:
            return self.guard(cell, name, partial(getattr, cell, "cell_contents"))
        except ValueError:  # The variable has no value yet.
            return MISSING


def guard_reads(function: Callable[..., object], constants: Iterable[object]) -> Guards:
    """Guards what a call of `function` with these constants may read."""
    return Search(function).run([function, *constants])
