"""Questions about Python's objects, which the search for a trace's reads asks."""

import inspect
import site
import sys
from collections.abc import Iterator, Mapping
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

# A library's code is taken not to read the user's objects by itself.
LIBRARIES = {*sys.stdlib_module_names, __package__, "cupy", "jax", "jaxlib", "ml_dtypes", "numpy", "torch"}
IMMUTABLE_TYPE_FLAG = 1 << 8


def is_installed(thing: FunctionType | ModuleType) -> bool:
    scope = vars(thing) if isinstance(thing, ModuleType) else thing.__globals__
    return str(scope.get("__file__")).startswith((*site.getsitepackages(), site.getusersitepackages()))


def is_library(thing: type | ModuleType | FunctionType) -> bool:
    if isinstance(thing, type):
        # A class that is made by `exec` or `make_dataclass` claims to be of the standard library.
        module = thing.__module__
        if (
            not thing.__flags__ & IMMUTABLE_TYPE_FLAG
            and attributes_of(sys.modules.get(module)).get(thing.__name__) is not thing
        ):
            return False
    else:
        module = (vars(thing) if isinstance(thing, ModuleType) else thing.__globals__).get("__name__", "")
    return str(module).partition(".")[0] in LIBRARIES


def package_of(scope: Mapping[str, object]) -> str:
    return str(scope.get("__name__")).partition(".")[0]


def cells_of(function: FunctionType) -> dict[str, object]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def attributes_of(thing: object) -> Mapping[str, Any]:
    try:
        attributes = vars(thing)
    except Exception:  # A class with slots passes the question on to its `__getattr__`, which may raise anything.
        return {}
    return attributes if isinstance(attributes, dict | MappingProxyType) else {}


def classes_of(thing: object) -> tuple[type, ...]:
    """Where an attribute is looked for, after the object itself."""
    return (*(thing.__mro__ if isinstance(thing, type) else ()), *type(thing).__mro__)


def runs_code(member: object, owner: type) -> bool:
    """Whether a class's member is a method or a user's descriptor. A slot or a library's property counts as data."""
    if not hasattr(type(member), "__get__"):
        return False
    is_data = is_library(owner) or (is_library(type(member)) and not isinstance(member, property))
    return not (is_data and inspect.isdatadescriptor(member))


def contents_of(container: Any) -> tuple[object, ...]:
    return (*container, *container.values()) if isinstance(container, dict | MappingProxyType) else tuple(container)


def elements_of(numpy_array: Any) -> tuple[object, ...]:
    return numpy_array.dtype, numpy_array.shape, numpy_array.tobytes()


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from names_in(inner)


def is_library_collection(kind: type) -> bool:
    return "__len__" in vars(kind) and not inspect.isabstract(kind) and is_library(kind)
