"""The problems to solve, and the rows of the table with their targets."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

ITEM_BYTES = {"f16": 2, "bf16": 2, "f32": 4, "i32": 4}
LONG_TYPE_NAMES = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "i32": "int32"}
CHAIN_STEPS = 1000
# An argmax finishes in whichever block ends last, from one partial result a block.
MAX_PARTIALS = 1 << 16


@dataclass(frozen=True)
class Buffer:
    type: str
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def bytes(self) -> int:
        return self.size * ITEM_BYTES[self.type]


@dataclass(frozen=True)
class Problem:
    """What to compute. Each contender's module has a function named after the family."""

    family: str
    input: Buffer
    kind: str = ""
    slots: int = 0
    keys: str = ""
    half_zeros: bool = False
    k: int = 0

    @property
    def buffers(self) -> dict[str, Buffer]:
        """The arguments of every kernel for this problem, in order."""
        x, one = self.input, Buffer("i32", (1,))
        keys = Buffer("i32", x.shape[:1])
        match self.family:
            case "chain" | "softmax":
                return {"x": x, "out": x}
            case "total" | "column_sum":
                return {"x": x, "out": Buffer("f32", x.shape[1:] or (1,))}
            case "argmax":
                partials = {"peaks": Buffer(x.type, (MAX_PARTIALS,)), "places": Buffer("i32", (MAX_PARTIALS,))}
                return {"x": x, "out": one, **partials, "count": one}
            case "row_max":
                return {"x": x, "out": Buffer(x.type, x.shape[:1])}
            case "compact":
                return {"x": x, "out": x, "count": one}
            case "top_k":
                best = x.shape[0], self.k
                return {"x": x, "out": Buffer(x.type, best), "places": Buffer("i32", best)}
            case "scatter_rows" | "scatter_keys":
                return {"x": x, "keys": keys, "out": Buffer(x.type, (self.slots, *x.shape[1:]))}
            case "histogram":
                return {"keys": keys, "out": Buffer("i32", (self.slots,))}
        raise ValueError(f"unknown family {self.family}")

    @property
    def constants(self) -> dict[str, int | str]:
        """What a kernel may know at compile time. The keys' distribution is not among it."""
        length, width = self.input.shape[0], math.prod(self.input.shape[1:])
        return {
            "LENGTH": length,
            "WIDTH": width,
            "TYPE": self.input.type,
            "ALIGN": math.gcd(16, self.input.shape[-1] * ITEM_BYTES[self.input.type]),
            "KIND": self.kind,
            "SLOTS": self.slots,
            "K": self.k,
            "STEPS": CHAIN_STEPS,
            "PARTIALS": MAX_PARTIALS,
        }

    @property
    def least_bytes(self) -> int | None:
        """The traffic to device memory that no solution avoids, or None if the work stays on chip."""
        match self.family:
            case "chain":
                return None
            case "compact":
                return self.input.bytes * 3 // 2
            case "top_k":
                return sum(buffer.bytes for buffer in self.buffers.values())
            case "scatter_rows" | "scatter_keys":  # the destination fits in L2
                return self.input.bytes + self.buffers["keys"].bytes
        return self.input.bytes + self.buffers["out"].bytes


@dataclass(frozen=True)
class Row:
    name: str
    problem: Problem
    target: float | None
    """The least ratio of the best peer's time to ours."""
    clauses: str = ""
    """What our atomic or reduction says beyond its kind and order."""
    headline: bool = False
    """Whether the row counts in the geometric mean."""
    pytorch_target: float | None = None
    """The least ratio of PyTorch's time to ours, where that is a target too."""


def on_chip() -> Iterator[Row]:
    lanes = Buffer("f32", (256,))
    yield Row("chain add f32", Problem("chain", lanes, "add"), 1.35)
    yield Row("chain max f32", Problem("chain", lanes, "max"), 2.0, "nan(ignore)")


def streaming() -> Iterator[Row]:
    yield Row("sum f32", Problem("total", Buffer("f32", (1 << 28,))), 0.98)
    yield Row("argmax f32", Problem("argmax", Buffer("f32", (1 << 28,))), 0.98)
    for length, width, target in ((65536, 4096, 0.98), (1 << 22, 64, 1.0), (262144, 1001, 1.0)):
        yield Row(f"row max f16 x{width}", Problem("row_max", Buffer("f16", (length, width))), target)
    yield Row("column sum bf16", Problem("column_sum", Buffer("bf16", (65536, 4096))), 1.0)
    yield Row("softmax bf16", Problem("softmax", Buffer("bf16", (32768, 4096))), 1.0)
    yield Row("compact i32", Problem("compact", Buffer("i32", (1 << 27,))), 1.15)


def scattered_rows() -> Iterator[Row]:
    def problem(kind: str, type: str, keys: str, half_zeros: bool = False) -> Problem:
        return Problem("scatter_rows", Buffer(type, (1 << 21, 128)), kind, 1 << 15, keys, half_zeros)

    targets = {
        ("add", "f32"): {"uniform": 0.98, "zipf": 2.2},
        ("add", "bf16"): {"uniform": 0.98, "zipf": 2.0},
        ("max", "f32"): {"uniform": 2.0, "zipf": 5.0},
        ("max", "f16"): {"uniform": 4.5, "zipf": 12.0},
    }
    for (kind, type), by_keys in targets.items():
        for keys, target in by_keys.items():
            name, task = f"rows {kind} {type} {keys}", problem(kind, type, keys)
            if kind == "add":
                yield Row(name, task, target, headline=True)
            else:
                yield Row(f"{name} ignore", task, target, "nan(ignore)", headline=True)
                yield Row(f"{name} propagate", task, target * 2 / 3, "nan(propagate)")

    sparse = problem("add", "f32", "uniform", half_zeros=True)
    yield Row("rows add f32 half zeros ieee", sparse, 0.98)
    yield Row("rows add f32 half zeros flush", sparse, None, "denormal(flush)")


def scattered_keys() -> Iterator[Row]:
    for keys, target in (("uniform", 0.98), ("sorted", 5.0), ("zipf", 8.0)):
        task = Problem("scatter_keys", Buffer("f32", (1 << 26,)), "add", 1 << 20, keys)
        yield Row(f"keys add f32 {keys}", task, target, headline=True)
    for keys in ("uniform", "zipf"):
        task = Problem("histogram", Buffer("i32", (1 << 27,)), "add", 4096, keys)
        yield Row(f"histogram {keys}", task, 4.3, headline=True)


def selection() -> Iterator[Row]:
    yield Row("top 8 of 256 bf16", Problem("top_k", Buffer("bf16", (1 << 18, 256)), "max", k=8), 2.5, "nan(propagate)")
    for width in (32, 128, 1000):
        task = Problem("top_k", Buffer("f32", ((1 << 26) // width, width)), "min", k=width)
        yield Row(f"sort f32 x{width}", task, 1.0, "nan(ignore)", pytorch_target=2.0)


ROWS = {row.name: row for group in (on_chip, streaming, selection, scattered_rows, scattered_keys) for row in group()}
