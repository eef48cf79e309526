"""What a run measured."""

from dataclasses import dataclass, field

from .kernel import Failure

PYTORCH = "PyTorch"


@dataclass(frozen=True)
class Device:
    name: str
    chip: str
    multiprocessors: int
    read_bytes_per_microsecond: float
    torch_version: str


@dataclass
class Trials:
    """One contender on one row."""

    times: dict[str, float] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    best: str | None = None
    microseconds: float | None = None


@dataclass
class RowResult:
    name: str
    target: float | None
    in_mean: bool
    floor: float | None
    contenders: dict[str, Trials] = field(default_factory=dict)
    pytorch_target: float | None = None

    def time(self, contender: str) -> float | None:
        return self.contenders.get(contender, Trials()).microseconds

    def ratio(self, peers: list[str], ours: str) -> float | None:
        """The best of these peers' times over ours."""
        mine, times = self.time(ours), [time for peer in peers if (time := self.time(peer))]
        return min(times) / mine if mine and times else None


@dataclass
class SuiteResults:
    title: str
    device: Device
    ours: list[str]
    peers: list[str]
    """PyTorch, CUB and the installed Triton, for which the targets are set."""
    extra_peers: list[str]
    mean_size: int
    """How many rows the mean has when none is left out."""
    mean_target: float | None
    rows: list[RowResult] = field(default_factory=list)


@dataclass
class Table:
    title: str
    caption: str
    header: list[str]
    rows: list[list[str]] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [self.header, ["---"] + ["---:"] * (len(self.header) - 1), *self.rows]
        return f"## {self.title}\n\n{self.caption}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)
