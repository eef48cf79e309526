"""The benchmark's tables of kernels: which rows each has, and how ours are written in it."""

from dataclasses import dataclass

from . import draws
from .rows import PLAIN_TARGET, TUNED, Row, plain_rows, whole_array_rows

MLIR, PYTHON, OPS = "MLIR", "Python", "ops"


@dataclass(frozen=True)
class Suite:
    title: str
    ours: list[str]
    """Our contenders. Each must meet the targets."""
    rows: list[Row]
    mean_target: float | None = None
    pytorch_only: bool = False


def suites(seed: int) -> dict[str, Suite]:
    plain = [*plain_rows(), *draws.draw(draws.PLAIN, seed, PLAIN_TARGET)]
    drawn_ops = list(draws.draw(draws.WHOLE_ARRAYS, seed, 1.0))
    return {
        "tuned": Suite("Tuned rows", [MLIR, PYTHON], list(TUNED.values()), mean_target=3.0),
        "plain": Suite(f"Plain kernels, seed {seed}", [PYTHON], plain),
        "ops": Suite("Whole arrays", [OPS], list(whole_array_rows())),
        "drawn-ops": Suite(f"Whole arrays, seed {seed}", [OPS], drawn_ops, pytorch_only=True),
    }
