"""The benchmark's tables of kernels: which rows each has, and how ours are written in it."""

from dataclasses import dataclass, replace

from . import draws
from .results import PYTORCH
from .rows import PLAIN_TARGET, TUNED, Row, plain_rows, whole_array_rows

MLIR, PYTHON, OPS, LINALG = "MLIR", "Python", "ops", "linalg"


@dataclass(frozen=True)
class Suite:
    title: str
    ours: list[str]
    """Our contenders. Each must meet the targets."""
    rows: list[Row]
    mean_target: float | None = None
    only_peer: str | None = None
    """PyTorch, or our own kernels in MLIR, where it is not all of the peers."""


def suites(seed: int) -> dict[str, Suite]:
    plain = [*plain_rows(), *draws.draw(draws.PLAIN, seed, PLAIN_TARGET)]
    drawn_ops = list(draws.draw(draws.WHOLE_ARRAYS, seed, 1.0))
    from_linalg = [replace(TUNED[name], target=0.95) for name in ("softmax bf16", "column sum bf16")]
    return {
        "tuned": Suite("Tuned rows", [MLIR, PYTHON], list(TUNED.values()), mean_target=3.0),
        "plain": Suite(f"Plain kernels, seed {seed}", [PYTHON], plain),
        "ops": Suite("Whole arrays", [OPS], list(whole_array_rows())),
        "drawn-ops": Suite(f"Whole arrays, seed {seed}", [OPS], drawn_ops, only_peer=PYTORCH),
        "linalg": Suite("From linalg", [LINALG], from_linalg, only_peer=MLIR),
    }
