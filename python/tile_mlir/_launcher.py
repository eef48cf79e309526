"""What a kernel and a tuned kernel share: how a launch starts."""

import itertools
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

from ._arguments import Arguments, BadArgumentError, gather
from ._libraries import is_torch_compiling
from ._module import Dim3, Module, Size
from ._native import without_none

Grid = Size | Callable[[dict[str, Any]], Size]
Config = Mapping[str, Any]
"""Constants, and options of a launch such as `threads`."""

LAUNCHERS: "weakref.WeakValueDictionary[str, Launcher]" = weakref.WeakValueDictionary()
"""By handle, since a graph of PyTorch's can hold a string but no object."""

_numbers = itertools.count()


def given_positions(arguments: Sequence[object]) -> list[int]:
    """Where each of the compiled kernel's arguments stands among those of the Python function."""
    return [position for position, each in enumerate(arguments) if each is not None]


def written_positions(arguments: Sequence[object], written: Sequence[int]) -> set[int]:
    """From positions in the compiled kernel to those in the Python function, which has no workspace."""
    return {position for compiled, position in enumerate(given_positions(arguments)) if compiled in written}


def join_options(threads: Size | None, target: str | None, constants: Config) -> Config:
    given = {"threads": threads, "target": target}
    return {**constants, **{name: each for name, each in given.items() if each is not None}}


class Launcher(ABC):
    def __init__(self, name: str, parameters: Sequence[str], configs: Sequence[Config]) -> None:
        self.name, self._names, self._configs = name, parameters, configs
        self._handle = f"{name}.{next(_numbers)}"
        LAUNCHERS[self._handle] = self

    @abstractmethod
    def _choose(
        self,
        arguments: tuple[object, ...],
        gathered: Arguments,
        grid: Grid,
        threads: Size | None,
        target: str | None,
        constants: dict[str, Any],
    ) -> tuple[Module, Dim3]:
        """The code that a launch runs, and its grid."""

    def _choose_with(
        self, arguments: tuple[object, ...], gathered: Arguments, grid: Grid, options: Config
    ) -> tuple[Module, Dim3]:
        constants = dict(options)
        threads, target = (constants.pop(name, None) for name in ("threads", "target"))
        return self._choose(arguments, gathered, grid, threads, target, constants)

    @abstractmethod
    def _with_defaults(self, options: Config) -> dict[str, Any]:
        """What a function that computes the grid is given."""

    @abstractmethod
    def _find_written(self, arguments: Sequence[object], options: Config) -> set[int]:
        """The positions of the arrays that a launch may write. Types may stand for the arguments."""

    def _gather(self, arguments: tuple[object, ...], stream: object) -> Arguments:
        try:
            return gather(without_none(arguments), stream)
        except BadArgumentError as error:
            error.position = given_positions(arguments)[error.position]
            raise error.named(self.name, self._names) from error.__cause__

    def launch(
        self,
        /,
        *arguments: object,
        grid: Grid,
        threads: Size | None = None,
        stream: object = None,
        target: str | None = None,
        **constants: Any,
    ) -> None:
        """Runs as `Module.launch` does. `target` defaults to the chip of the arrays' GPU, or on the CPU to sm_90.

        `grid` may be a function of a dict that holds the constants, `threads` and any `cluster`. That keyword is the
        number of blocks in a cluster, unless the kernel has a constant of that name.
        """
        if is_torch_compiling():
            from ._torch import launch_in_graph

            launch_in_graph(self, arguments, grid, stream, join_options(threads, target, constants))
        else:
            gathered = self._gather(arguments, stream)
            module, blocks = self._choose(arguments, gathered, grid, threads, target, constants)
            module._start(self.name, gathered, blocks, None, 0)

    def __call__(self, *arguments: object, **options: object) -> NoReturn:
        raise TypeError(f"a kernel is not called; write {self.name}.launch(..., grid=...)")
