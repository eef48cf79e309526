"""The decorator that makes a kernel of a Python function."""

import inspect
import re
import threading
from collections.abc import Callable, Sequence
from functools import partial, update_wrapper
from typing import NoReturn, overload

from ._arguments import Arguments, BadArgumentError, gather, open_device
from ._errors import LaunchError
from ._memory import Buffer
from ._module import Module, Size, three_sizes
from ._native import Array
from ._trace import Name, commas, quoted, region, spell_location
from ._types import ArrayType, DType, Type, as_dtype, dtype_of_number, float64, index
from ._values import Value

DEFAULT_THREADS = 128
LARGEST_INDEX = (1 << 63) - 1
LAUNCH_OPTIONS = ("grid", "threads", "stream", "target")


class Kernel:
    """A function whose positional parameters are arrays and scalars, and whose keyword-only ones are constants.

    It is traced and compiled once for each target, set of constants, and dtype, rank and contiguity of its arguments.
    """

    def __init__(self, function: Callable[..., None], threads: Size = DEFAULT_THREADS, seed: int = 0) -> None:
        if not inspect.isfunction(function) and not inspect.ismethod(function):
            raise TypeError(f"a kernel is made from a function, not from {function!r}")
        update_wrapper(self, function)
        self.function, self.threads, self._seed = function, threads, seed
        self.name = re.sub(r"\W", "_", function.__name__, flags=re.ASCII).strip("_").lstrip("0123456789") or "kernel"
        self._signature = inspect.signature(function)
        parameters = self._signature.parameters.values()
        self._names = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
        for each in parameters:
            if each.kind == each.KEYWORD_ONLY and each.name in LAUNCH_OPTIONS:
                raise TypeError(f"a constant cannot be called '{each.name}', which is an option of launch")
            if each.name in self._names and each.default is not each.empty:
                raise TypeError(f"'{each.name}' has a default, so make it a constant by putting it after `*`")
        self._lock = threading.RLock()
        self._modules: dict[tuple[str, str], Module] = {}
        self._launches: dict[tuple[object, ...], Module] = {}

    def _type_of(self, position: int, argument: object, borrowed: object = None) -> ArrayType | DType:
        try:
            if isinstance(argument, ArrayType | DType):
                return argument
            if borrowed is None:
                borrowed = gather([argument], None).values[0]
            return ArrayType.of(borrowed.signature) if isinstance(borrowed, Array) else dtype_of_number(argument)
        except BadArgumentError as error:
            raise BadArgumentError(position, error.reason).named(self.name, self._names) from error.__cause__
        except TypeError as error:
            raise BadArgumentError(position, f"cannot be passed: {error}").named(self.name, self._names) from None

    def _trace(self, types: Sequence[ArrayType | DType], threads: Size | None, constants: dict[str, object]) -> str:
        if misplaced := [name for name in self._names if name in constants]:
            raise TypeError(f"'{misplaced[0]}' of '{self.name}' is not a constant, so pass it by position")
        block_size = three_sizes("threads", self.threads if threads is None else threads)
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

    def _module(self, text: str, target: str) -> Module:
        with self._lock:
            if (text, target) not in self._modules:
                self._modules[text, target] = Module(text, target, seed=self._seed)
            return self._modules[text, target]

    def trace(self, /, *arguments: object, threads: Size | None = None, **constants: object) -> str:
        """The kernel's MLIR for these arguments. An `ArrayType` may stand for an array, and a dtype for a scalar."""
        return self._trace([self._type_of(*each) for each in enumerate(arguments)], threads, constants)

    def compile(self, /, *arguments: object, target: str, threads: Size | None = None, **constants: object) -> Module:
        """Compiles what `trace` gives."""
        module = self._module(self.trace(*arguments, threads=threads, **constants), target)
        module._program()
        return module

    def _specialize(
        self,
        arguments: Sequence[object],
        gathered: Arguments,
        target: str | None,
        threads: Size | None,
        constants: dict[str, object],
    ) -> Module:
        pairs = enumerate(zip(arguments, gathered.values, strict=True))
        text = self._trace([self._type_of(position, *pair) for position, pair in pairs], threads, constants)
        return self._module(text, target or open_device(*gathered.place).target)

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
        parts: list[object] = [gathered.place, target, threads and three_sizes("threads", threads)]
        for value, argument in zip(gathered.values, arguments):  # noqa: B905 (they are as long, and `strict` is slow)
            if type(value) is Array:
                parts.append(value.signature_key)
                continue
            parts.append(type(argument))
            if type(argument) is int and argument > LARGEST_INDEX:
                raise LaunchError(
                    f"'{self.name}' takes an int as an index, which cannot hold {argument}; pass a uint64"
                )
        for name, constant in constants.items():
            # Python holds 1, 1.0 and True to be equal, as it does 0.0 and -0.0, but not NaN and NaN.
            parts += name, repr(constant), None if isinstance(constant, float) else constant
        key = tuple(parts)
        try:
            module = self._launches.get(key)
        except TypeError as error:
            raise TypeError(f"the constants of '{self.name}' must be hashable: {error}") from None
        if module is None:
            module = self._launches[key] = self._specialize(arguments, gathered, target, threads, constants)
        module._start(self.name, gathered, grid, None)

    def __reduce__(self) -> str:
        """Like a function, it is pickled by name and is its own copy."""
        return self.function.__qualname__

    def __call__(self, *arguments: object, **options: object) -> NoReturn:
        raise TypeError(f"a kernel is not called; write {self.name}.launch(..., grid=...)")


@overload
def kernel(function: Callable[..., None], /) -> Kernel: ...
@overload
def kernel(*, threads: Size = DEFAULT_THREADS, seed: int = 0) -> Callable[[Callable[..., None]], Kernel]: ...
def kernel(
    function: Callable[..., None] | None = None, /, *, threads: Size = DEFAULT_THREADS, seed: int = 0
) -> Kernel | Callable[[Callable[..., None]], Kernel]:
    """Makes a `Kernel` whose blocks have `threads` threads. `seed` is that of `compile`."""
    return Kernel(function, threads, seed) if function is not None else partial(Kernel, threads=threads, seed=seed)
