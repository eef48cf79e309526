"""The modules that one trace is compiled to, each for the launches that keep its promises."""

import itertools
from dataclasses import replace

from . import _native
from ._arguments import Arguments, Place, Values
from ._locks import ProcessLock
from ._module import Dim3, Entry, LoadedKernel, Module, Size
from ._promises import ANYTHING, Facts, Promises, choose_promises, with_promises
from ._source import KernelSource
from ._traced import Options, TracedModule

MOST_VARIANTS = 16
UNKNOWN_GRID = (0, 0, 0)

clock = itertools.count()


class Variants:
    """A launch finds the first row of `table` that admits it, and runs that one of `modules`."""

    def __init__(self, source: KernelSource, options: Options) -> None:
        self.source, self._options = source, options
        self.table = _native.VariantTable()
        self.modules: list[Module] = []
        self.last_use = 0
        self._promises: list[Promises] = []
        self._launches: list[Facts] = []
        self._general: Module | None = None
        self._shown: dict[Promises, Module] = {}
        self._lock = ProcessLock()

    @property
    def general(self) -> Module:
        with self._lock():
            self._general = self._general or TracedModule(self.source.text(), self._options)
            return self._general

    def _append(self, promises: Promises, module: Module) -> None:
        self.modules.append(module)
        self._promises.append(promises)
        self.table.append(promises)  # last, since launches read it without the lock

    def choose(self, values: Values, grid: Dim3) -> Module:
        """The code that a launch runs."""
        self.last_use = next(clock)
        row = self.table.find(values, grid)
        return self.modules[self._add(values, grid) if row is None else row]

    def _add(self, values: Values, grid: Dim3) -> int:
        """Gives a row to a launch that found none."""
        with self._lock():
            if (row := self.table.find(values, grid)) is not None:
                return row
            row, facts = len(self.modules), _native.observe(values, grid)
            promises = choose_promises(self.source, self._launches, facts)
            self._append(promises, TracedModule(with_promises(self.source, promises), self._options))
            self._launches.append(facts)
            if len(self.modules) == MOST_VARIANTS:
                self._admit_every_launch()
            return row

    def _admit_every_launch(self) -> None:
        for promises, module in list(zip(self._promises, self.modules, strict=True)):
            self._append(tuple(each.lenient() for each in promises), module)
        self._append((ANYTHING,) * len(self._promises[0]), self.general)

    def show(self, values: Values, grid: Dim3) -> Module:
        """The code that a launch would get now. It does not count as a launch."""
        with self._lock():
            if (row := self.table.find(values, grid)) is None:
                promises = choose_promises(self.source, self._launches, _native.observe(values, grid))
            else:
                promises = self._promises[row]
            if set(promises) == {ANYTHING}:
                return self.general
            if promises not in self._shown:
                if len(self._shown) == MOST_VARIANTS:
                    del self._shown[next(iter(self._shown))]
                self._shown[promises] = Specialized(self.source, promises, self._options)
            return self._shown[promises]


class Specialized(TracedModule):
    """One variant, which leaves the launches that break its promises to the general code.

    A host that takes `asm` or `binary` checks no promises. So the kernel has another name there, and a host that asks
    for the general code's name finds nothing.
    """

    def __init__(self, source: KernelSource, promises: Promises, options: Options) -> None:
        renamed = replace(source, name=f"{source.name}_specialized")
        super().__init__(with_promises(renamed, promises), options)
        self._traced, self._promises = source, promises
        self._modules: dict[bool, Module] = {}
        self._table = _native.VariantTable()
        self._table.append([each.lenient() for each in promises])

    def __reduce__(self) -> tuple[object, ...]:
        return Specialized, (self._traced, self._promises, self._options)

    def _launched(self, is_admitted: bool) -> Module:
        """The variant or the general code, under the kernel's own name."""
        if is_admitted not in self._modules:
            text = with_promises(self._traced, self._promises) if is_admitted else self._traced.text()
            self._modules.setdefault(is_admitted, TracedModule(text, self._options))
        return self._modules[is_admitted]

    def _by_kernel(self, table: dict[str, Entry]) -> dict[str, Entry]:
        (entry,) = table.values()
        return {self._traced.name: entry}

    def _load(self, name: str, place: Place) -> LoadedKernel:
        return self._launched(is_admitted=True)._load(name, place)

    def _has_own_workspace(self) -> bool:
        """Whether the variant takes one, and the general code does not."""
        name = self._traced.name
        return any(self.workspace[name]) and not any(self._launched(is_admitted=False).workspace[name])

    def _start(
        self,
        name: str,
        arguments: Arguments,
        grid: Dim3 | None,
        block: Size | None,
        shared_bytes: int,
        cluster: Dim3 | None = None,
    ) -> None:
        # A workspace may follow the traced parameters.
        values = arguments.values[: len(self._traced.parameters)]
        is_admitted = self._table.find(values, grid or UNKNOWN_GRID) is not None
        if not is_admitted and len(arguments.values) == len(values) + 1 and self._has_own_workspace():
            arguments = replace(arguments, values=values)
        self._launched(is_admitted)._start(name, arguments, grid, block, shared_bytes, cluster)
