"""A kernel is traced again when, and only when, something that it reads has changed. Its cache is bounded."""

import contextvars
import dataclasses
import enum
import gc
import sys
import threading
import types
import weakref

import numpy as np
import pytest

import tile_mlir as T

PRELUDE = """
import collections, contextlib, contextvars, dataclasses, functools, operator, os, threading, types
import numpy as np
class Plain:
    value = 1
    def get(self): return self.value
    @property
    def twice(self): return 2 * self.value
    @classmethod
    def of_class(cls): return cls.value
    def __call__(self): return self.value
class Derived(Plain):
    def get(self): return super().get()
class Slotted:
    __slots__ = ("value",)
    def __init__(self): self.value = 1
class Proxy:
    def __init__(self): self._table = {"value": 1}
    def __getattr__(self, name): return self._table[name]
@dataclasses.dataclass
class Record:
    value: int = 1
def counter():
    value = 1
    def change():
        nonlocal value
        value = 2
    return lambda: value, change
def identity(x): return x
"""

# What is defined; what the kernel reads; what then changes.
CHANGES = [
    ("A = 1", "A", "A = 2"),
    ("A = 0.0", "np.copysign(1, A)", "A = -0.0"),
    ("A = 1", "len(str(A))", "A = True"),
    ("", "abs(-1)", "abs = lambda x: 2"),
    ("A = 1\ndef f(): return A\ndef g(): return f()", "g()", "A = 2"),
    ("def f(): return 1", "f()", "def f(): return 2"),
    ("def f(): return 1", "f()", "f.__code__ = (lambda: 2).__code__"),
    ("def f(x=[1]): return x[0]", "f()", "f.__defaults__[0][0] = 2"),
    ("def f(*, x=1): return x", "f()", "f.__kwdefaults__['x'] = 2"),
    ("A = 1", "[A for _ in 'x'][0]", "A = 2"),
    ("read, change = counter()", "read()", "change()"),
    ("A = Plain()", "A.value", "A.value = 2"),
    ("A = Plain()", "A.value", "Plain.value = 2"),
    ("A = Plain()", "A.get()", "A.value = 2"),
    ("A = Plain()", "A.get()", "A.get = lambda: 2"),
    ("A = Derived()", "A.get()", "Plain.get = lambda self: 2"),
    ("A = Plain()", "A.twice", "A.value = 2"),
    ("A = Plain()", "A()", "A.value = 2"),
    ("A = Plain().get", "A()", "A.__self__.value = 2"),
    ("", "Derived.of_class()", "Derived.value = 2"),
    ("class C(Plain): pass", "C.get(Plain())", "C.get = lambda self: 2"),
    ("", "Derived().get()", "Plain.value = 2"),
    ("A = 1\nclass C:\n def __init__(self): self.x = A", "C().x", "A = 2"),
    ("A = Slotted()", "identity(A).value", "A.value = 2"),
    ("A = Proxy()", "A.value", "A._table['value'] = 2"),
    ("A = Proxy()", "identity(A).value", "A._table['value'] = 2"),
    ("A, B, C = Plain(), Plain(), True", "(A if C else B).value", "A.value = 2"),
    ("A = Record()", "getattr(A, 'val' + identity('ue'))", "A.value = 2"),
    ("A = Record()", "getattr(A, 'other', 1)", "A.other = 2"),
    ("A = Record()", "dataclasses.asdict(A)['value']", "A.value = 2"),
    ("A, f = Plain(), operator.attrgetter('twice')", "f(A)", "A.value = 2"),
    ("A = Record()", "A == Record()", "A.value = 2"),
    ("A = Slotted()\ndef f():\n match A:\n  case Slotted(value=x): return x", "f()", "A.value = 2"),
    ("A = 1", "globals()['A']", "A = 2"),
    ("A = {'a': [1]}", "A['a'][0]", "A['a'][0] = 2"),
    ("A = {}", "A.get('a', 1)", "A['a'] = 2"),
    ("A = [1]", "A[-1]", "A.append(2)"),
    ("A = [1]", "len(A)", "A.append(2)"),
    ("A = [Plain()]", "sum(each.value for each in A)", "A[0].value = 2"),
    ("A = ([1],)", "identity(A)[0][0]", "A[0][0] = 2"),
    ("A = {1}", "2 in A", "A.add(2)"),
    ("A = collections.deque([1])", "A[0]", "A[0] = 2"),
    ("A = collections.UserDict(a=1)", "A['a']", "A['a'] = 2"),
    ("A = bytearray([1])", "A[0]", "A[0] = 2"),
    ("A = np.ones(3)", "A[1]", "A[1] = 2"),
    ("A = np.ones(3)", "A.sum()", "A[1] = 2"),
    ("A = np.ones(1 << 18)", "A[-1]", "A[-1] = 2"),
    ("A = np.ones(4)", "A.shape[0]", "A.shape = 2, 2"),
    ("A = types.ModuleType('settings'); A.value = 1", "identity(A).value", "A.value = 2"),
    ("A = threading.local(); A.value = 1", "identity(A).value", "A.value = 2"),
    ("A = contextvars.ContextVar('a', default=1)", "A.get()", "A.set(2)"),
    ("A = Plain(); f = functools.partial(Plain.get, A)", "f()", "A.value = 2"),
    ("A = 1\n@contextlib.contextmanager\ndef f(): yield A", "f().__enter__()", "A = 2"),
    ("A = 1\n@functools.cache\ndef f(): return A", "f()", "A = 2; f.cache_clear()"),
    ("", "int(os.environ.get('TILE_TEST_VALUE', 1))", "os.environ['TILE_TEST_VALUE'] = '2'"),
    ("", "int(os.getenv('TILE_TEST_VALUE', 1))", "os.environ['TILE_TEST_VALUE'] = '2'"),
    ("def f():\n from test_settings import value\n return value", "f()", "import test_settings as A; A.value = 2"),
]

# What is defined; what the kernel reads; a change that it cannot see.
OTHER_CHANGES = [
    ("A = 1", "A", "B = 2"),
    ("A = 1000.5", "A", "A = A + 0.0"),
    ("A = Record(); A.step = 0", "A.value", "A.step += 1"),
    ("A = Plain(); A.step = 0", "A.get()", "A.step += 1"),
    ("A = {'a': 1, 'step': 0}", "A['a']", "A['step'] += 1"),
    ("A = np.ones(3)", "A.shape[0] + len(A)", "A[0] = 2"),
    ("A = Plain(); A.x = np.ones(1 << 18)\ndef f(self): return self.x.shape[0]", "f(A)", "A.x[0] = 2"),
    ("A = np.ones(3)", "A.sum() + int(os.getenv('TILE_TEST_VALUE', 1))", ""),
]


@pytest.fixture
def define(monkeypatch):
    """Makes a kernel that stores an expression, and gives its globals and a function that launches it."""
    monkeypatch.setenv("TILE_TEST_VALUE", "1")
    monkeypatch.setitem(sys.modules, "test_settings", types.ModuleType("test_settings"))
    sys.modules["test_settings"].value = 1

    def define(definitions, expression):
        scope = {"__name__": __name__, "traces": []}
        exec(f"{PRELUDE}\n{definitions}\ndef body(out):\n traces.append(1)\n out[0] = float({expression})", scope)
        kernel, out = T.kernel(scope["body"]), np.zeros(1)

        def launch():
            kernel.launch(out, grid=1, threads=1)
            return out[0]

        return scope, launch

    return define


@pytest.mark.parametrize(("definitions", "expression", "change"), CHANGES)
def test_a_change_is_seen(define, definitions, expression, change):
    def check():
        scope, launch = define(definitions, expression)
        before = launch()
        exec(change, scope)
        assert before != launch() == eval(expression, scope)

    contextvars.copy_context().run(check)


@pytest.mark.parametrize(("definitions", "expression", "change"), OTHER_CHANGES)
def test_other_changes_cost_no_trace(define, definitions, expression, change):
    scope, launch = define(definitions, expression)
    launch()
    scope["traces"].clear()
    exec(change, scope)
    assert launch() == eval(expression, scope) and not scope["traces"]


def test_tracing_at_every_launch_warns(define):
    _, launch = define("A = np.ones(1 << 18)", "A[0]")
    with pytest.warns(UserWarning, match="traced again and again.*contents of a ndarray") as warnings:
        for _ in range(30):
            launch()
    assert len(warnings) == 1


def test_a_deleted_variable_is_not_remembered(define):
    scope, launch = define("A = 1", "A")
    launch()
    del scope["A"]
    with pytest.raises(NameError):
        launch()


@dataclasses.dataclass(frozen=True)
class Hidden:
    value: int = dataclasses.field(compare=False, repr=False)


class Mutable:
    value = 1

    def fill(self, out):
        out[0] = self.value


class Mode(enum.Enum):
    ONE, TWO = 1, 2


def test_constants_and_methods():
    traces, out = [], np.zeros(1)

    @T.kernel(threads=1)
    def fill(out, *, settings):
        traces.append(1)
        out[0] = settings[0].value

    mutable, local = Mutable(), threading.local()
    method = T.kernel(mutable.fill)
    for mutable.value in (1, 2):
        local.value = mutable.value
        for settings in (mutable, local, Hidden(mutable.value), Mode(mutable.value)):
            traces.clear()
            for _ in range(2):
                fill.launch(out, grid=1, settings=(settings,))
            assert (out[0], traces) == (mutable.value, [1]), settings
            out[0] = 0
        method.launch(out, grid=1, threads=1)
        assert out[0] == mutable.value


def test_the_cache_drops_what_was_used_longest_ago():
    @T.kernel(threads=1, cache_size=2)
    def fill(out, *, value):
        out[0] = value

    out, modules = np.zeros(1), {}
    for value in (1, 2, 1, 3):
        fill.launch(out, grid=1, value=value)
        assert out[0] == value
        if value not in modules:
            modules[value] = weakref.ref(fill.compile(out, target="sm_90", value=value))
    assert [value for value, module in modules.items() if module()] == [1, 3]
    fill.launch(out, grid=1, value=2)
    assert out[0] == 2


def test_constants_are_not_kept_for_ever():
    kernel, first = T.kernel(cache_size=1)(lambda *, settings: None), Mutable()
    reference = weakref.ref(first)
    kernel.launch(grid=1, settings=first)
    del first
    for _ in range(4):
        kernel.launch(grid=1, settings=Mutable())
    gc.collect()
    assert reference() is None
