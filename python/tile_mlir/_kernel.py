"""The decorator that makes a kernel of a Python function."""

import inspect
import operator
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial, update_wrapper
from typing import Any, overload

from ._arguments import CPU, Arguments, BadArgumentError, Place, gather, open_device
from ._cache import Cache, Key, Trace, key_of_constant
from ._errors import LaunchError
from ._functions import function as with_statements
from ._launcher import Config, Grid, Launcher, given_positions, written_positions
from ._locks import ProcessLock
from ._memory import Buffer
from ._module import Dim3, Module, Size, three_sizes
from ._native import Array, launch_key, plain_sizes
from ._reads import guard_reads
from ._source import KernelSource, Parameter
from ._trace import Name, commas, region, spell_location
from ._traced import Options
from ._types import ArrayType, DType, Type, as_dtype, dtype_of_number, dtype_of_parameter, index
from ._values import Value
from ._variants import UNKNOWN_GRID, Variants

DEFAULT_THREADS = 128
DEFAULT_CACHE_SIZE = 64
NEEDLESS_TRACES_BEFORE_WARNING = 20
LAUNCH_OPTIONS = ("grid", "threads", "stream", "target")


def default_target(source: KernelSource, place: Place) -> str:
    """The device's chip. Only sm_90's `a` form has `wgmma`, and code for this very GPU need not run on later ones."""
    chip: str = open_device(*place).target
    return "sm_90a" if chip == "sm_90" and place != CPU and "tile.matmul" in source.body else chip


class Kernel(Launcher):
    """A function whose positional parameters are arrays and scalars, and whose keyword-only ones are constants.

    It is traced once for each target, set of constants, and dtype, rank and contiguity of its arguments, and again when
    something that it reads from outside has changed. A trace is compiled to variants that suit the arrays it is given.
    """

    def __init__(
        self,
        function: Callable[..., None],
        threads: Size = DEFAULT_THREADS,
        seed: int = 0,
        cache_size: int = DEFAULT_CACHE_SIZE,
        check_races: bool = False,
        cluster: Size | None = None,
        line_tables: bool = False,
    ) -> None:
        if not inspect.isfunction(function) and not inspect.ismethod(function):
            raise TypeError(f"a kernel is made from a function, not from {function!r}")
        if operator.index(cache_size) < 1:
            raise ValueError(f"cache_size must be at least 1, not {cache_size}")
        update_wrapper(self, function)
        self._body = with_statements(function)
        self.function, self.threads, self.cluster = function, threads, cluster
        self._line_tables = bool(line_tables)
        self._options = partial(Options, seed=seed, check_races=check_races)
        name = re.sub(r"\W", "_", function.__name__, flags=re.ASCII).strip("_").lstrip("0123456789") or "kernel"
        self._signature = inspect.signature(function)
        parameters = self._signature.parameters.values()
        super().__init__(name, [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD], [{}])
        self._unwrapped = inspect.unwrap(function)
        for each in parameters:
            if each.kind == each.KEYWORD_ONLY and each.name in LAUNCH_OPTIONS:
                raise TypeError(f"a constant cannot be called '{each.name}', which is an option of launch")
            if each.name in self._names and each.default is not each.empty:
                raise TypeError(f"'{each.name}' has a default, so make it a constant by putting it after `*`")
        self._has_cluster_constant = any(
            each.kind == each.VAR_KEYWORD or (each.kind == each.KEYWORD_ONLY and each.name == "cluster")
            for each in parameters
        )
        self._lock, self._cache = ProcessLock(), Cache(cache_size)

    def _type_of(self, position: int, argument: object, borrowed: object = None) -> ArrayType | DType | None:
        try:
            if argument is None or isinstance(argument, ArrayType | DType):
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

    def _cluster_size(self, constants: Config) -> Dim3 | None:
        given = None if self._has_cluster_constant else constants.get("cluster")
        size = self.cluster if given is None else given
        return None if size is None else three_sizes("cluster", size)

    def _without_size(self, constants: dict[str, Any]) -> dict[str, Any]:
        """The keyword `cluster` travels with the constants, since it may be one."""
        if self._has_cluster_constant:
            return constants
        return {name: each for name, each in constants.items() if name != "cluster"}

    def _with_defaults(self, options: Config) -> dict[str, Any]:
        constants = {name: each for name, each in options.items() if name not in LAUNCH_OPTIONS}
        threads = options.get("threads")
        sizes = {"threads": self.threads if threads is None else threads}
        if self.cluster is not None and not self._has_cluster_constant and options.get("cluster") is None:
            sizes["cluster"] = self.cluster
        return {**(self._unwrapped.__kwdefaults__ or {}), **constants, **sizes}

    def _grid_size(self, grid: Grid, threads: Size | None, constants: Config) -> Dim3:
        size = grid(self._with_defaults({**constants, "threads": threads})) if callable(grid) else grid
        return three_sizes("grid", size)

    def _trace(
        self,
        types: Sequence[ArrayType | DType | None],
        threads: Size | None,
        constants: dict[str, object],
    ) -> KernelSource:
        if misplaced := [name for name in self._names if name in constants]:
            raise TypeError(f"'{misplaced[0]}' of '{self.name}' is not a constant, so pass it by position")
        block_size, cluster_size = self._block_size(threads), self._cluster_size(constants)
        code = self._unwrapped.__code__
        place = spell_location(code.co_filename, code.co_firstlineno, 1)
        with region(outermost=True) as body:
            arguments = [
                Value(Name(), Type(dtype_of_parameter(type)))
                if isinstance(type, DType)
                else Buffer(Name(), str(type), as_dtype(type.dtype), [None] * type.rank)
                if type
                else None
                for type in types
            ]
            names = [*self._names, *[""] * len(types)]
            parameters = tuple(
                Parameter(name, type, f"{each.name}: {each.type}")
                for each, type, name in zip(arguments, types, names, strict=False)
                if each is not None and type
            )
            if self._body(*arguments, **self._without_size(constants)) is not None:
                raise TypeError(f"'{self.name}' returns a value, but a kernel writes its results to an array argument")
            body.lines.append(f"gpu.return loc({place})")
        attributes = [f"known_block_size = array<i32: {commas(block_size)}>"]
        if cluster_size:
            attributes.append(f"known_cluster_size = array<i32: {commas(cluster_size)}>")
        return KernelSource(self.name, parameters, tuple(attributes), str(body), place, self._line_tables)

    def _variants(self, source: KernelSource, target: str) -> Variants:
        with self._lock():
            return self._cache.variants(source, self._options(target))

    def trace(self, /, *arguments: object, threads: Size | None = None, **constants: object) -> str:
        """The kernel's MLIR for these arguments. An `ArrayType` may stand for an array, and a dtype for a scalar."""
        return self._trace([self._type_of(*each) for each in enumerate(arguments)], threads, constants).text()

    def compile(
        self,
        /,
        *arguments: object,
        target: str,
        grid: Grid | None = None,
        threads: Size | None = None,
        **constants: object,
    ) -> Module:
        """The variant that a launch would run. If a type stands for an argument, the general code."""
        types = [self._type_of(*each) for each in enumerate(arguments)]
        variants = self._variants(self._trace(types, threads, constants), target)
        stands_in = any(isinstance(each, ArrayType | DType) for each in arguments)
        if stands_in or not any(isinstance(each, ArrayType) for each in types):
            module = variants.general
        else:
            # Each is borrowed alone, since they need not be on one device.
            values = [gather((each,), None).values[0] for each in arguments if each is not None]
            blocks = UNKNOWN_GRID if grid is None else self._grid_size(grid, threads, constants)
            module = variants.show(values, blocks)
        module._program()
        return module

    def _find_written(self, arguments: Sequence[object], options: Config) -> set[int]:
        return written_positions(arguments, self.compile(*arguments, **options)._program().written(self.name))

    def _retrace(
        self,
        key: Key,
        arguments: tuple[object, ...],
        gathered: Arguments,
        target: str | None,
        threads: Size | None,
        constants: dict[str, object],
    ) -> Trace:
        for each in gathered.given:
            if isinstance(each, int) and each > index.highest:
                raise LaunchError(f"'{self.name}' takes an int as an index, which cannot hold {each}; pass a uint64")
        borrowed = dict(zip(given_positions(arguments), gathered.values, strict=True))
        types = [self._type_of(position, each, borrowed.get(position)) for position, each in enumerate(arguments)]
        source = self._trace(types, threads, constants)
        guards = guard_reads(self.function, constants.values())
        with self._lock():
            trace = Trace(self._variants(source, target or default_target(source, gathered.place)), guards)
            stale = self._cache.traces.get(key)
            self._cache.add_trace(key, trace)
        if stale and stale.variants is trace.variants:
            trace.needless = stale.needless + 1
            if trace.needless == NEEDLESS_TRACES_BEFORE_WARNING:
                warnings.warn(
                    f"'{self.name}' is traced again and again, which is slow, since it may read something that keeps "
                    f"changing or cannot be checked: {stale.guards.find_change()}. Pass what it needs as constants",
                    stacklevel=4,
                )
        return trace

    def _find_variants(
        self,
        arguments: tuple[object, ...],
        gathered: Arguments,
        threads: Size | None,
        target: str | None,
        constants: dict[str, Any],
    ) -> Variants:
        has_cluster = self.cluster is not None or "cluster" in constants
        head = (
            gathered.place,
            target,
            self.threads if threads is None and type(self.threads) is int else self._block_size(threads),
            self._cluster_size(constants) if has_cluster else None,
        )
        traced = self._without_size(constants) if has_cluster else constants
        key = launch_key(head, arguments, gathered.values, traced, key_of_constant)
        try:
            trace = self._cache.traces.get(key)
        except TypeError as error:
            raise TypeError(f"the constants of '{self.name}' must be hashable: {error}") from None
        if trace is None or trace.guards.find_change() is not None:
            trace = self._retrace(key, arguments, gathered, target, threads, constants)
        return trace.variants

    def _choose(
        self,
        arguments: tuple[object, ...],
        gathered: Arguments,
        grid: Grid,
        threads: Size | None,
        target: str | None,
        constants: dict[str, Any],
    ) -> tuple[Module, Dim3]:
        variants = self._find_variants(arguments, gathered, threads, target, constants)
        blocks = plain_sizes(grid) or self._grid_size(grid, threads, constants)
        return variants.choose(gathered.values, blocks), blocks

    def __reduce__(self) -> str:
        """Like a function, it is pickled by name and is its own copy."""
        return self.function.__qualname__


@overload
def kernel(function: Callable[..., None], /) -> Kernel: ...
@overload
def kernel(
    *,
    threads: Size = DEFAULT_THREADS,
    seed: int = 0,
    cache_size: int = DEFAULT_CACHE_SIZE,
    check_races: bool = False,
    cluster: Size | None = None,
    line_tables: bool = False,
) -> Callable[[Callable[..., None]], Kernel]: ...
def kernel(
    function: Callable[..., None] | None = None,
    /,
    *,
    threads: Size = DEFAULT_THREADS,
    seed: int = 0,
    cache_size: int = DEFAULT_CACHE_SIZE,
    check_races: bool = False,
    cluster: Size | None = None,
    line_tables: bool = False,
) -> Kernel | Callable[[Callable[..., None]], Kernel]:
    """Makes a `Kernel` whose blocks have `threads` threads, and which keeps the code of its last `cache_size` traces.

    `cluster` is the number of blocks in a cluster. `seed` and `check_races` are those of `compile`. With
    `line_tables`, a profiler can show the Python line of each instruction.
    """
    decorate = partial(
        Kernel,
        threads=threads,
        seed=seed,
        cache_size=cache_size,
        check_races=check_races,
        cluster=cluster,
        line_tables=line_tables,
    )
    return decorate if function is None else decorate(function)
