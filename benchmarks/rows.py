"""The rows whose shapes are fixed, and their targets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from .problems import Buffer, Problem

# The input of a large row is several times the L2.
LARGE_BYTES = 1 << 28
PLAIN_TARGET = 0.97


@dataclass(frozen=True)
class Row:
    name: str
    problem: Problem
    target: float | None
    """The least ratio of the best peer's time to ours."""
    nan: str = ""
    """Our NaN policy: propagate or ignore."""
    flush: bool = False
    in_mean: bool = False
    pytorch_target: float | None = None
    """The least ratio of PyTorch's time to ours, where that is a target too."""


def untuned(problem: Problem, target: float = PLAIN_TARGET) -> Row:
    return Row(str(problem), problem, target, "propagate", in_mean=True)


def large(type: str, *inner: int, offset: int = 0) -> Buffer:
    """An input with as many items of shape `inner` as make it large."""
    return Buffer(type, (LARGE_BYTES // Buffer(type, inner).bytes, *inner), offset)


# Tuned: each contender's launch shapes were chosen for these problems.

tuned = partial(Problem, tuned=True)


def on_chip() -> Iterator[Row]:
    lanes = Buffer("f32", (256,))
    yield Row("chain add f32", tuned("chain", lanes, "add"), 1.35)
    yield Row("chain max f32", tuned("chain", lanes, "max"), 2.0, "ignore")


def streaming() -> Iterator[Row]:
    yield Row("sum f32", tuned("total", Buffer("f32", (1 << 28,))), 0.98)
    yield Row("argmax f32", tuned("argmax", Buffer("f32", (1 << 28,))), 0.98)
    for length, width, target in ((65536, 4096, 0.98), (1 << 22, 64, 1.0), (262144, 1001, 1.0)):
        yield Row(f"row max f16 x{width}", tuned("row_max", Buffer("f16", (length, width))), target)
    yield Row("column sum bf16", tuned("column_sum", Buffer("bf16", (65536, 4096))), 1.0)
    yield Row("softmax bf16", tuned("softmax", Buffer("bf16", (32768, 4096))), 1.0)
    yield Row("compact i32", tuned("compact", Buffer("i32", (1 << 27,))), 1.15)


def selection() -> Iterator[Row]:
    yield Row("top 8 of 256 bf16", tuned("top_k", Buffer("bf16", (1 << 18, 256)), "max", k=8), 2.5, "propagate")
    for width in (32, 128, 1000):
        problem = tuned("top_k", large("f32", width), "min", k=width)
        yield Row(f"sort f32 x{width}", problem, 1.0, "ignore", pytorch_target=2.0)


def rows_into_rows(kind: str, type: str, keys: str) -> Problem:
    return tuned("scatter_rows", Buffer(type, (1 << 21, 128)), kind, 1 << 15, keys)


def keys_into_slots(keys: str) -> Problem:
    return tuned("scatter_keys", Buffer("f32", (1 << 26,)), "add", 1 << 20, keys)


def scattered() -> Iterator[Row]:
    for type, keys, target in (
        ("f32", "uniform", 0.98),
        ("f32", "zipf", 2.2),
        ("bf16", "uniform", 0.98),
        ("bf16", "zipf", 2.0),
    ):
        yield Row(f"rows add {type} {keys}", rows_into_rows("add", type, keys), target, in_mean=True)
    for type, keys, ignoring, propagating in (
        ("f32", "uniform", 2.0, 2.0),
        ("f32", "zipf", 5.0, 3.33),
        ("f16", "uniform", 4.5, 3.2),
        ("f16", "zipf", 12.0, 8.0),
    ):
        name, problem = f"rows max {type} {keys}", rows_into_rows("max", type, keys)
        yield Row(f"{name} ignore", problem, ignoring, "ignore", in_mean=True)
        yield Row(f"{name} propagate", problem, propagating, "propagate")

    sparse = replace(rows_into_rows("add", "f32", "uniform"), half_zeros=True)
    yield Row("rows add f32 half zeros ieee", sparse, 0.98)
    yield Row("rows add f32 half zeros flush", sparse, None, flush=True)

    for keys, target in (("uniform", 0.98), ("sorted", 5.0), ("zipf", 8.0)):
        yield Row(f"keys add f32 {keys}", keys_into_slots(keys), target, in_mean=True)
    for keys in ("uniform", "zipf"):
        problem = tuned("histogram", Buffer("i32", (1 << 27,)), slots=4096, keys=keys)
        yield Row(f"histogram {keys}", problem, 4.3, in_mean=True)


TUNED = {row.name: row for group in (on_chip, streaming, selection, scattered) for row in group()}


def plain_rows() -> Iterator[Row]:
    """The shapes of real models, and shapes that are hard for a compiler: narrow, odd, misaligned or few."""
    for family, x in (
        ("copy", large("bf16", offset=1)),
        ("gelu", large("bf16")),
        ("total", Buffer("f32", (1 << 20,))),
        ("row_sum", large("f32", 8)),
        ("row_sum", large("bf16", 50257)),
        ("row_sum", Buffer("f32", (8, 131072))),
        ("row_max", large("i8", 768)),
        ("row_argmax", large("f32", 100)),
        ("row_argmax", large("bf16", 50257)),
        ("softmax", large("bf16", 768)),
        ("softmax", large("bf16", 32768)),
        ("softmax", Buffer("f32", (8, 131072))),
        ("rms_norm", large("bf16", 5120)),
        ("rms_norm", Buffer("bf16", (32, 5120))),
        ("layer_norm", large("bf16", 768)),
        ("cross_entropy", large("bf16", 50257)),
        ("log_sum_exp", large("bf16", 5120)),
        ("variance", large("f32", 5120)),
        ("row_cumsum", large("f32", 100)),
        ("recurrence", large("f32", 2048)),
        ("middle_sum", large("f32", 512, 64)),
        ("middle_cumsum", large("f32", 128, 256)),
        ("column_sum", large("bf16", 768)),
    ):
        yield untuned(Problem(family, x))
    yield untuned(Problem("softmax", large("bf16", 50257)), 1.2)

    yield untuned(Problem("scatter_rows", large("f32", 768), "add", 50257, "uniform"))
    yield untuned(Problem("scatter_rows", large("f32", 100), "add", 50257, "zipf"))
    for kind, type, slots, keys, target in (
        ("add", "f16", 1 << 20, "uniform", 1.35),
        ("add", "f32", 4096, "uniform", 8.0),
        ("add", "i64", 1 << 20, "uniform", PLAIN_TARGET),
        ("max", "f32", 1 << 20, "zipf", PLAIN_TARGET),
    ):
        yield untuned(Problem("scatter_keys", Buffer(type, (1 << 25,)), kind, slots, keys), target)
    for bins, target in ((16, 1.5), (256, 1.8), (4096, 3.2)):
        yield untuned(Problem("histogram", large("i32"), slots=bins, keys="uniform"), target)
    yield untuned(Problem("histogram", Buffer("i32", (1 << 27,)), slots=50257, keys="uniform"), 9.0)
    for experts, target in ((8, 45.0), (256, 60.0)):
        yield untuned(Problem("tickets", Buffer("i32", (1 << 22,)), slots=experts, keys="uniform"), target)


def whole_array_rows() -> Iterator[Row]:
    """Work that spans blocks, for the functions of `tile_mlir.ops`."""
    yield untuned(Problem("top_k", Buffer("f32", (4096, 32768)), "max", k=2048, any_order=True), 3.0)
    yield untuned(Problem("top_k", Buffer("f32", (64, 131072)), "max", k=50), 4.0)
    for shape, target in (((8, 131072), 2.8), ((2048, 131072), 1.05), ((1024, 262144), 1.2)):
        yield untuned(Problem("softmax", Buffer("bf16", shape)), target)
    yield untuned(Problem("total", Buffer("f32", (1 << 20,)), reproducible=True), 1.2)
    yield untuned(Problem("row_cumsum", Buffer("f32", (1, 1 << 28))), 1.05)
    yield untuned(rows_into_rows("add", "f32", "uniform"), 1.35)
    for problem, target in (
        (keys_into_slots("uniform"), 15.0),
        (keys_into_slots("zipf"), 400.0),
        (rows_into_rows("add", "f32", "uniform"), 1.1),
        (rows_into_rows("add", "f32", "zipf"), 90.0),
    ):
        yield untuned(replace(problem, reproducible=True), target)
