"""Times a kernel's configurations, and remembers the fastest for each kind of launch."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, update_wrapper
from typing import Any

from . import _disk
from ._arguments import Arguments, open_device
from ._cache import Key, key_of_constant
from ._errors import CompileError, LaunchError
from ._kernel import Kernel
from ._launcher import Config, Grid, Launcher, given_positions, join_options, written_positions
from ._libraries import is_capturing, snapshot
from ._locks import ProcessLock
from ._module import Dim3, Module, Size
from ._native import Array, launch_key

# A configuration's time is its least over these rounds, since noise only ever adds to it.
FEWEST_ROUNDS, MOST_ROUNDS = 2, 100
SECONDS_PER_CONFIG = 0.025


def key_of_option(option: object) -> object:
    """`threads` and `cluster` may be lists."""
    return key_of_constant(tuple(option) if type(option) is list else option)


class TunedKernel(Launcher):
    """A kernel that adds to each launch the configuration that was fastest for launches like it."""

    def __init__(self, kernel: Kernel, configs: Sequence[Config], key: Sequence[str] | None) -> None:
        if not isinstance(kernel, Kernel):
            raise TypeError(f"autotune goes above @T.kernel, but got {kernel!r}")
        if not configs or not all(isinstance(each, Mapping) for each in configs):
            raise ValueError("autotune needs a list of one or more dicts, such as [{'threads': 128, 'block': 512}]")
        self._tuned = {name for config in configs for name in config}
        if fixed := self._tuned & {"grid", "stream", "target"}:
            raise ValueError(f"a configuration cannot set '{min(fixed)}'; pass it to launch")
        if key is not None and (isinstance(key, str) or not set(key) <= set(kernel._names)):
            raise ValueError(f"key must be a list of names among {list(kernel._names)}, not {key!r}")
        update_wrapper(self, kernel, updated=())
        super().__init__(kernel.name, kernel._names, [dict(each) for each in configs])
        self.kernel = kernel
        self._key = None if key is None else [kernel._names.index(name) for name in key]
        self._choices: dict[Key, Config] = {}
        self._lock = ProcessLock()

    def _with_defaults(self, options: Config) -> dict[str, Any]:
        return self.kernel._with_defaults(options)

    def _find_written(self, arguments: Sequence[object], options: Config) -> set[int]:
        found = self._for_each_config(lambda config: self.kernel._find_written(arguments, {**options, **config}))
        return set().union(*found.values())

    def _for_each_config(self, work: Callable[[Config], Any]) -> dict[int, Any]:
        """Leaves out those that do not compile, unless none does."""
        results, errors = {}, []
        for number, config in enumerate(self._configs):
            try:
                results[number] = work(config)
            except CompileError as error:
                errors.append(error)
        if not results:
            raise errors[0]
        return results

    def _sizes(self, arguments: tuple[object, ...], gathered: Arguments) -> Key:
        """The shapes and numbers that `key` names, or else every array's sizes to within a power of two."""
        if self._key is None:
            arrays = [each for each in gathered.values if isinstance(each, Array)]
            return tuple([(size - 1).bit_length() for each in arrays for size in each.layout[0]])
        values = dict(zip(given_positions(arguments), gathered.values, strict=True))
        return tuple(each.layout[0] if isinstance(each, Array) else repr(each) for each in map(values.get, self._key))

    def _config_for(self, arguments: tuple[object, ...], gathered: Arguments, grid: Grid, options: Config) -> Config:
        if not self._tuned.isdisjoint(options):
            raise TypeError(
                f"'{min(self._tuned & set(options))}' of '{self.name}' is tuned, so a launch cannot give it"
            )
        sizes = self._sizes(arguments, gathered)
        key = launch_key((gathered.place, sizes), arguments, gathered.values, dict(options), key_of_option)
        if (config := self._choices.get(key)) is None:
            with self._lock():
                if key not in self._choices:
                    self._choices[key] = self._configs[self._recall_or_time(arguments, gathered, grid, options, sizes)]
                config = self._choices[key]
        return config

    def _recall_or_time(
        self, arguments: tuple[object, ...], gathered: Arguments, grid: Grid, options: Config, sizes: Key
    ) -> int:
        if len(self._configs) == 1:
            return 0
        target = options.get("target") or open_device(*gathered.place).target
        traced = {name: each for name, each in options.items() if name != "target"}
        sources = [self.kernel.trace(*arguments, **traced, **config) for config in self._configs]
        entry = "choice", gathered.place[0], target, sizes, sources
        if (saved := _disk.read(entry)) is not None:
            return int(saved)
        if is_capturing(gathered.given):
            raise LaunchError(f"'{self.name}' cannot be tuned while a graph is captured; launch it once before")
        best = self._time(arguments, gathered, grid, options)
        _disk.write(entry, b"%d" % best)
        return best

    def _time(self, arguments: tuple[object, ...], launch: Arguments, grid: Grid, options: Config) -> int:
        """Every run starts from the arrays as they came, and they end so too."""
        # Their library restores them on its own stream, so the runs go there, once the launch's stream is idle.
        gathered = self._gather(arguments, None)
        device = open_device(*gathered.place)
        device.synchronize(launch.stream)
        written: set[int] = set()

        def settle() -> None:
            """Gathering makes the stream wait for a library that restores its arrays on another one."""
            device.synchronize(self._gather(arguments, None).stream)

        def load(config: Config) -> Callable[[], None]:
            module, blocks = self.kernel._choose_with(arguments, gathered, grid, {**options, **config})
            written.update(written_positions(arguments, module._load(self.name, gathered.place)[1]))
            # With no `given`, autograd hears nothing of writes that are undone.
            return partial(module._start, self.name, replace(gathered, given=()), blocks, None, 0)

        runs = self._for_each_config(load)
        restorers = [snapshot(arguments[position]) for position in written]
        best = dict.fromkeys(runs, float("inf"))
        deadline = time.perf_counter() + SECONDS_PER_CONFIG * len(runs)
        for round in range(MOST_ROUNDS):
            if round >= FEWEST_ROUNDS and time.perf_counter() > deadline:
                break
            for number, run in runs.items():
                try:
                    settle()
                    start = time.perf_counter()
                    run()
                    device.synchronize(gathered.stream)
                    best[number] = min(best[number], time.perf_counter() - start)
                finally:
                    for restore in restorers:
                        restore()
        settle()
        return min(best, key=best.__getitem__)

    def _choose(
        self,
        arguments: tuple[object, ...],
        gathered: Arguments,
        grid: Grid,
        threads: Size | None,
        target: str | None,
        constants: dict[str, Any],
    ) -> tuple[Module, Dim3]:
        options = join_options(threads, target, constants)
        config = self._config_for(arguments, gathered, grid, options)
        return self.kernel._choose_with(arguments, gathered, grid, {**options, **config})

    def tune(self, /, *arguments: object, grid: Grid, stream: object = None, **options: Any) -> dict[str, Any]:
        """The configuration that this launch would get. It leaves the arrays as they are."""
        return dict(self._config_for(arguments, self._gather(arguments, stream), grid, options))

    def __reduce__(self) -> str:
        return self.kernel.__reduce__()


def autotune(configs: Sequence[Config], key: Sequence[str] | None = None) -> Callable[[Kernel], TunedKernel]:
    """Makes a kernel time `configs`, which are dicts of constants and `threads`, at its first launch of each kind.

    `key` names the parameters whose shapes or values tell launches apart. By default, all arrays' sizes do, to within a
    power of two.
    """
    return partial(TunedKernel, configs=configs, key=key)
