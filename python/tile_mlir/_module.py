"""Compiles MLIR source, and launches its kernels."""

import operator
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from . import _native
from ._arguments import CPU, Arguments, BadArgumentError, Lender, Place, gather, open_device
from ._errors import LaunchError, Reporter
from ._libraries import note_writes
from ._locks import ProcessLock

Size = int | Sequence[int]
Dim3 = tuple[int, ...]
Entry = TypeVar("Entry")
Source = str | bytes | os.PathLike[str]
LoadedKernel = tuple[_native.Kernel, list[int]]
"""With the positions of the arguments that it may write."""

TARGETS = tuple(_native.targets())


def three_sizes(what: str, size: Size) -> Dim3:
    if plain := _native.plain_sizes(size):
        return plain
    try:
        sizes = tuple(map(operator.index, size if isinstance(size, Sequence) else [size]))
    except TypeError:
        raise TypeError(f"{what} must be an integer or a tuple of integers, not {size!r}") from None
    if not 1 <= len(sizes) <= 3 or min(sizes) < 0 or max(sizes) >= 1 << 32:
        raise LaunchError(f"{what} must be 1 to 3 sizes that fit in 32 bits, not {size!r}")
    return (*sizes, 1, 1)[:3]


class WorkgroupMemory(NamedTuple):
    """What each block of a kernel needs. `launch` supplies `dynamic_bytes`, and a host that calls the driver must."""

    static_bytes: int
    dynamic_bytes: int


class WorkspaceSize(NamedTuple):
    """The zeros that a kernel may take as its last argument. `launch` supplies them if it is left out."""

    fixed_bytes: int
    bytes_per_block: int


class Resources(NamedTuple):
    """`registers` and `spilled_bytes` are a thread's, and `workgroup_bytes` a block's."""

    registers: int
    spilled_bytes: int
    workgroup_bytes: int


class Module:
    """Kernels for one target. This only parses them, and each later step is taken once, when it is first needed."""

    def __init__(
        self, source: Source, target: str, *, bare_pointers: bool = False, seed: int = 0, check_races: bool = False
    ) -> None:
        if isinstance(source, os.PathLike):
            name, text = os.fspath(source), Path(source).read_bytes()
        elif isinstance(source, str | bytes):
            name, text = "<source>", source.encode() if isinstance(source, str) else source
        else:
            raise TypeError(f"source must be MLIR text, bytecode or a path, not a {type(source).__name__}")
        if not isinstance(target, str):
            raise TypeError(f"target must be the name of a chip, such as 'sm_90', not {target!r}")
        if not 0 <= operator.index(seed) < 1 << 64:
            raise ValueError(f"seed must be unsigned and fit in 64 bits, unlike {seed}")
        if isinstance(source, str) and source.endswith((".mlir", ".mlirbc")) and "{" not in source:
            raise TypeError(f"a str is MLIR text; for a file, pass pathlib.Path({source!r})")
        self.source, self.target = text, target
        self._bare_pointers, self._seed, self._check_races = bare_pointers, seed, bool(check_races)
        self._reporter = Reporter(name, text)
        self._parsed = _native.Source(_native.Context(self._reporter), text, name)
        self._lock = ProcessLock()
        self._programs: dict[bool, _native.Program] = {}
        self._remarks: dict[bool, list[str]] = {}
        self._outputs: dict[str, bytes] = {}
        self._executables: dict[Place, _native.Executable] = {}
        self._kernels: dict[tuple[str, Place], LoadedKernel] = {}

    def __reduce__(self) -> tuple[object, ...]:
        make = partial(Module, bare_pointers=self._bare_pointers, seed=self._seed, check_races=self._check_races)
        return make, (self.source, self.target)

    def _lower(self, simulate: bool) -> _native.Program:
        return _native.Program(self._parsed, self.target, self._bare_pointers, simulate, b"")

    def _note_output(self, simulate: bool) -> None:
        """Is called when a program may have generated more code."""

    def _program(self, simulate: bool = False) -> _native.Program:
        with self._lock():
            if simulate not in self._programs:
                self._remarks[simulate] = self._reporter.remarks = []
                self._programs[simulate] = self._lower(simulate)
            return self._programs[simulate]

    def _by_kernel(self, table: dict[str, Entry]) -> dict[str, Entry]:
        """From the kernels' names in the program to those that `launch` takes."""
        return table

    @property
    def kernels(self) -> dict[str, list[str]]:
        """Each kernel's name, and the names of its parameters."""
        return self._by_kernel(self._program(simulate=True in self._programs).parameters())

    @property
    def workgroup_memory(self) -> dict[str, WorkgroupMemory]:
        """Each kernel's name, and the memory that it needs beside a launch's `shared_bytes`."""
        sizes = self._by_kernel(self._program().workgroup_memory())
        return {name: WorkgroupMemory(*each) for name, each in sizes.items()}

    @property
    def workspace(self) -> dict[str, WorkspaceSize]:
        """Each kernel's name, and the size of its workspace, which is 0 if it takes none."""
        sizes = self._by_kernel(self._program(simulate=True in self._programs).workspaces())
        return {name: WorkspaceSize(*each) for name, each in sizes.items()}

    @property
    def resources(self) -> dict[str, Resources]:
        """Each kernel's name, and what it takes of the chip. For NVIDIA's chips this needs ptxas."""
        registers, memory = self._by_kernel(self._program().registers()), self.workgroup_memory
        return {name: Resources(*each, sum(memory[name])) for name, each in registers.items()}

    @property
    def remarks(self) -> list[str]:
        """What the compiler says of its choices, such as why an access stayed scalar."""
        self._program()
        return list(dict.fromkeys(self._remarks[False]))

    def _emit(self, form: str) -> bytes:
        with self._lock():
            if form not in self._outputs:
                self._outputs[form] = getattr(self._program(), form)()
                self._note_output(simulate=False)
            return self._outputs[form]

    @property
    def asm(self) -> str:
        """PTX or AMDGCN text."""
        return self._emit("assembly").decode()

    @property
    def binary(self) -> bytes:
        """A cubin, which needs ptxas, or an hsaco, which needs ld.lld."""
        return self._emit("binary")

    @property
    def llvm(self) -> str:
        """Optimised LLVM IR."""
        return self._emit("llvm").decode()

    def _load(self, name: str, place: Place) -> LoadedKernel:
        if self._check_races and place != CPU:
            raise LaunchError(f"only the CPU device can check races, but the arrays of '{name}' are on a GPU")
        with self._lock():
            program = self._program(simulate=place == CPU)
            if place not in self._executables:
                device = open_device("cpu", self._seed, self._check_races) if place == CPU else open_device(*place)
                self._executables[place] = _native.Executable(device, program)
                self._note_output(simulate=place == CPU)
            if (name, place) not in self._kernels:
                self._kernels[name, place] = _native.Kernel(self._executables[place], name), program.written(name)
            return self._kernels[name, place]

    def _start(
        self,
        name: str,
        arguments: Arguments,
        grid: Dim3 | None,
        block: Size | None,
        shared_bytes: int,
        cluster: Dim3 | None = None,
    ) -> None:
        place, stream = arguments.place, arguments.stream
        kernel, written = self._kernels.get((name, place)) or self._load(name, place)
        threads = None if block is None else three_sizes("block", block)
        if grid is None or 0 not in grid:
            note_writes(arguments.given, written)  # first, since a launch that fails may have written too
            kernel.launch(arguments.values, grid, threads, stream, shared_bytes, cluster)
        if arguments.must_wait:
            open_device(*place).synchronize(stream)

    def load(self, name: str, /, *, like: object) -> None:
        """Does now what a first launch would do, on the device that holds the array `like`."""
        self._load(name, Lender(like).place)

    def launch(
        self,
        name: str,
        /,
        *arguments: object,
        grid: Size | None = None,
        block: Size | None = None,
        cluster: Size | None = None,
        stream: object = None,
        shared_bytes: int = 0,
    ) -> None:
        """Runs a kernel where its arrays are, and copies none of them.

        `grid`, `block` and `cluster` default to the kernel's known sizes, or else 1. An empty grid runs nothing. On a
        GPU the launch is enqueued on `stream`, by default the current stream of the arrays' library. `shared_bytes` is
        the size of each block's `gpu.dynamic_shared_memory`.
        """
        if not 0 <= (shared_bytes := operator.index(shared_bytes)) < 1 << 64:
            raise LaunchError(f"shared_bytes must be a size in bytes, not {shared_bytes}")
        try:
            gathered = gather(arguments, stream)
        except BadArgumentError as error:
            raise error.named(name, self.kernels.get(name, [])) from error.__cause__
        blocks = None if grid is None else three_sizes("grid", grid)
        cluster_size = None if cluster is None else three_sizes("cluster", cluster)
        self._start(name, gathered, blocks, block, shared_bytes, cluster_size)


def compile(
    source: Source, target: str, *, bare_pointers: bool = False, seed: int = 0, check_races: bool = False
) -> Module:
    """Compiles MLIR text, bytecode, or the file at a `Path` for a chip such as "sm_90" or "gfx942".

    `bare_pointers` passes each memref as one pointer. `seed` picks the CPU device's thread order and junk values.
    With `check_races`, a launch raises if it has a data race, and needs arrays on the CPU.
    """
    module = Module(source, target, bare_pointers=bare_pointers, seed=seed, check_races=check_races)
    module._program()
    return module
