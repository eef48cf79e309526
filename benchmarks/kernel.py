"""One candidate for a problem, before and after compilation, whichever compiler it is for."""

from dataclasses import dataclass


class Kernel:
    """A kernel's name, its launch shape, and the values of its tunable constants."""

    def __init__(self, name: str, /, *, grid: int | tuple[int, int], threads: int, **constants: int | str) -> None:
        self.name = name
        self.grid = (grid, 1) if isinstance(grid, int) else grid
        self.threads = threads
        self.constants = {**constants, "THREADS": threads, "BLOCKS": self.grid[0]}

    def __str__(self) -> str:
        return " ".join([self.name, *(f"{name}={value}" for name, value in self.constants.items())])


@dataclass(frozen=True)
class Binary:
    """A peer's compiled candidate."""

    label: str
    cubin: bytes
    entry: str
    grid: tuple[int, int]
    threads: int
    shared_bytes: int
    pointers: list[str | None]
    """The buffer that each parameter points to, if any."""


@dataclass(frozen=True)
class Failure:
    """A candidate that did not compile, did not run, or gave a wrong result."""

    label: str
    reason: str

    @classmethod
    def of(cls, label: str, error: BaseException) -> "Failure":
        return cls(label, str(error).strip() or type(error).__name__)
