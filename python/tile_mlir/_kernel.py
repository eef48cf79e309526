"""The decorator that makes a kernel of a Python function."""

import inspect
import operator
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial, update_wrapper
from typing import NoReturn, overload

from ._arguments import Arguments, BadArgumentError, gather, open_device
from ._cache import Cache, Compiled, Key, Trace, clock, key_of_constant
from ._errors import LaunchError
from ._locks import ProcessLock
from ._memory import Buffer
from ._module import Module, Size, three_sizes
from ._native import Array, signature_key
from ._reads import guard_reads
from ._trace import Name, commas, quoted, region, spell_location
from ._types import ArrayType, DType, Type, as_dtype, dtype_of_number, float64, index
from ._values import Value

DEFAULT_THREADS = 128
DEFAULT_CACHE_SIZE = 64
NEEDLESS_TRACES_BEFORE_WARNING = 20
LAUNCH_OPTIONS = ("grid", "threads", "stream", "target")


class Kernel:
    """A function whose positional parameters are arrays and scalars, and whose keyword-only ones are constants.

    It is traced and compiled once for each target, set of constants, and dtype, rank and contiguity of its arguments,
    and again when something that it reads from outside has changed.
    """

    def __init__(
        self,
        function: Callable[..., None],
        threads: Size = DEFAULT_THREADS,
        seed: int = 0,
        cache_size: int = DEFAULT_CACHE_SIZE,
        check_races: bool = False,
    ) -> None:
        if not inspect.isfunction(function) and not inspect.ismethod(function):
            raise TypeError(f"a kernel is made from a function, not from {function!r}")
        if operator.index(cache_size) < 1:
            raise ValueError(f"cache_size must be at least 1, not {cache_size}")
        update_wrapper(self, function)
        self.function, self.threads = function, threads
        self._make_module = partial(Module, seed=seed, check_races=check_races)
        self.name = re.sub(r"\W", "_", function.__name__, flags=re.ASCII).strip("_").lstrip("0123456789") or "kernel"
        self._signature = inspect.signature(function)
        parameters = self._signature.parameters.values()
        self._names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
        for each in parameters:
            if each.kind == each.KEYWORD_ONLY and each.name in LAUNCH_OPTIONS:
                raise TypeError(f"a constant cannot be called '{each.name}', which is an option of launch")
            if each.name in self._names and each.default is not each.empty:
                raise TypeError(f"'{each.name}' has a default, so make it a constant by putting it after `*`")
        self._lock, self._cache = ProcessLock(), Cache(cache_size)

    def _type_of(self, position: int, argument: object, borrowed: object = None) -> ArrayType | DType:
        try:
            if isinstance(argument, ArrayType | DType):
                return argument
            if borrowed is None:
                borrowed = gather((argument,), None).values[0]
            return ArrayType.of(borrowed.signature) if isinstance(borrowed, Array) else dtype_of_number(argument)
        except BadArgumentError as error:
            raise BadArgumentError(position, error.reason).named(self.name, self._names) from error.__cause__
        except TypeError as error:
            raise BadArgumentError(position, f"cannot be passed: {error}").named(self.name, self._names) from None

    def _block_size(self, threads: Size | None) -> tuple[int, ...]:
        return three_sizes("threads", self.threads if threads is None else threads)

    def _trace(self, types: Sequence[ArrayType | DType], threads: Size | None, constants: dict[str, object]) -> str:
        if misplaced := [name for name in self._names if name in constants]:
            raise TypeError(f"'{misplaced[0]}' of '{self.name}' is not a constant, so pass it by position")
        block_size = self._block_size(threads)
        code = inspect.unwrap(self.function).__code__
        place = spell_location(code.co_filename, code.co_firstlineno, 1)
        with region(outermost=True) as body:
            arguments = [
                Value(Name(), Type(type), is_number=type in (index, float64))
                if isinstance(type, DType)
                else Buffer(Name(), str(type), as_dtype(type.dtype), [None] * type.rank)
                for type in types
            ]
            names = [*self._names, *[""] * len(types)]
            parameters = [
                f"{each.name}: {each.type} loc({quoted(name)}({place}))"
                for each, name in zip(arguments, names, strict=False)
            ]
            if self.function(*arguments, **constants) is not None:
                raise TypeError(f"'{self.name}' returns a value, but a kernel writes its results to an array argument")
            body.lines.append(f"gpu.return loc({place})")
        attributes = f"attributes {{known_block_size = array<i32: {commas(block_size)}>}}"
        function = f"gpu.func @{self.name}({commas(parameters)}) kernel {attributes} {body} loc({place})"
        return f"gpu.module @kernels {{\n{function}\n}} loc({place})\n"

    def _module(self, text: str, target: str) -> Compiled:
        with self._lock():
            return self._cache.module((text, target), lambda: self._make_module(text, target))

    def trace(self, /, *arguments: object, threads: Size | None = None, **constants: object) -> str:
        """The kernel's MLIR for these arguments. An `ArrayType` may stand for an array, and a dtype for a scalar."""
        return self._trace([self._type_of(*each) for each in enumerate(arguments)], threads, constants)

    def compile(self, /, *arguments: object, target: str, threads: Size | None = None, **constants: object) -> Module:
        """Compiles what `trace` gives."""
        module = self._module(self.trace(*arguments, threads=threads, **constants), target).module
        module._program()
        return module

    def _specialize(
        self, key: Key, gathered: Arguments, target: str | None, threads: Size | None, constants: dict[str, object]
    ) -> Trace:
        for each in gathered.given:
            if isinstance(each, int) and each > index.highest:
                raise LaunchError(f"'{self.name}' takes an int as an index, which cannot hold {each}; pass a uint64")
        pairs = enumerate(zip(gathered.given, gathered.values, strict=True))
        text = self._trace([self._type_of(position, *pair) for position, pair in pairs], threads, constants)
        guards = guard_reads(self.function, constants.values())
        with self._lock():
            trace = Trace(self._module(text, target or open_device(*gathered.place).target), guards)
            stale = self._cache.traces.get(key)
            self._cache.add_trace(key, trace)
        if stale and stale.compiled is trace.compiled:
            trace.needless = stale.needless + 1
            if trace.needless == NEEDLESS_TRACES_BEFORE_WARNING:
                warnings.warn(
                    f"'{self.name}' is traced again and again, which is slow, since it may read something that keeps "
                    f"changing or cannot be checked: {stale.guards.find_change()}. Pass what it needs as constants",
                    stacklevel=3,
                )
        return trace

    def launch(
        self,
        /,
        *arguments: object,
        grid: Size,
        threads: Size | None = None,
        stream: object = None,
        target: str | None = None,
        **constants: object,
    ) -> None:
        """Runs as `Module.launch` does. `target` defaults to the chip of the arrays' GPU, or on the CPU to sm_90."""
        try:
            gathered = gather(arguments, stream)
        except BadArgumentError as error:
            raise error.named(self.name, self._names) from error.__cause__
        key: Key = (
            gathered.place,
            target,
            self.threads if threads is None and type(self.threads) is int else self._block_size(threads),
            signature_key(arguments, gathered.values),
        )
        for name, constant in constants.items():
            key += name, constant if type(constant) is int else key_of_constant(constant)
        try:
            trace = self._cache.traces.get(key)
        except TypeError as error:
            raise TypeError(f"the constants of '{self.name}' must be hashable: {error}") from None
        if trace is None or trace.guards.find_change() is not None:
            trace = self._specialize(key, gathered, target, threads, constants)
        trace.compiled.last_use = next(clock)
        trace.compiled.module._start(self.name, gathered, grid, None, 0)

    def __reduce__(self) -> str:
        """Like a function, it is pickled by name and is its own copy."""
        return self.function.__qualname__

    def __call__(self, *arguments: object, **options: object) -> NoReturn:
        raise TypeError(f"a kernel is not called; write {self.name}.launch(..., grid=...)")


@overload
def kernel(function: Callable[..., None], /) -> Kernel: ...
@overload
def kernel(
    *, threads: Size = DEFAULT_THREADS, seed: int = 0, cache_size: int = DEFAULT_CACHE_SIZE, check_races: bool = False
) -> Callable[[Callable[..., None]], Kernel]: ...
def kernel(
    function: Callable[..., None] | None = None,
    /,
    *,
    threads: Size = DEFAULT_THREADS,
    seed: int = 0,
    cache_size: int = DEFAULT_CACHE_SIZE,
    check_races: bool = False,
) -> Kernel | Callable[[Callable[..., None]], Kernel]:
    """Makes a `Kernel` whose blocks have `threads` threads, and which keeps the last `cache_size` modules that it used.

    `seed` and `check_races` are those of `compile`.
    """
    decorate = partial(Kernel, threads=threads, seed=seed, cache_size=cache_size, check_races=check_races)
    return decorate if function is None else decorate(function)
