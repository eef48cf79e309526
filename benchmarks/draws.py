"""Draws the shapes, types and offsets of rows from a seed, so that the compiler cannot be tuned to them."""

import math
from collections.abc import Iterator, Sequence
from random import Random

from .problems import Buffer, Problem
from .rows import LARGE_BYTES, Row, untuned

FLOATS = ("f16", "bf16", "f32")
# The least and most bytes of a small input, and of a large one.
SIZES = ((1 << 16, 1 << 22), (LARGE_BYTES * 3 // 4, LARGE_BYTES))

# Each family's types, and the least and most of each extent after the first.
Ranges = dict[str, tuple[Sequence[str], Sequence[tuple[int, int]]]]
PLAIN: Ranges = {
    "copy": (("i8", *FLOATS), []),
    "gelu": (FLOATS, []),
    "row_sum": (("i8", "f64", *FLOATS), [(4, 200_000)]),
    "row_max": (("i8", "i32", *FLOATS), [(4, 16384)]),
    "row_argmax": (FLOATS, [(4, 200_000)]),
    "softmax": (FLOATS, [(4, 200_000)]),
    "rms_norm": (FLOATS, [(32, 16384)]),
    "layer_norm": (FLOATS, [(32, 16384)]),
    "cross_entropy": (FLOATS, [(4096, 200_000)]),
    "log_sum_exp": (FLOATS, [(32, 8192)]),
    "variance": (FLOATS, [(32, 8192)]),
    "row_cumsum": (("f32", "i32"), [(4, 16384)]),
    "recurrence": (("f32",), [(32, 4096)]),
    "middle_sum": (FLOATS, [(4, 1024), (16, 1024)]),
    "middle_cumsum": (("f32", "i32"), [(4, 256), (16, 1024)]),
    "column_sum": (FLOATS, [(4, 8192)]),
    "scatter_rows": (("f32",), [(8, 2048)]),
    "scatter_keys": (("f32", "f64", "i32"), []),
    "histogram": (("i32",), []),
    "tickets": (("i32",), []),
}
WHOLE_ARRAYS: Ranges = {
    "total": (("f32", "f64"), []),
    "row_max": (FLOATS, [(4, 1_000_000)]),
    "column_sum": (("f32",), [(4, 8192)]),
    "row_cumsum": (("f32", "i32"), [(4, 1_000_000)]),
    "middle_cumsum": (("f32",), [(4, 4096), (4, 1024)]),
    "softmax": (FLOATS, [(4, 500_000)]),
    "top_k": (FLOATS, [(64, 200_000)]),
    "sort": (FLOATS, [(4, 200_000)]),
    "histogram": (("i32",), []),
    "scatter_rows": (("f32",), [(8, 2048)]),
    "scatter_keys": (("f32", "i32"), []),
}


def log_uniform(random: Random, least: int, most: int) -> int:
    return round(math.exp(random.uniform(math.log(least), math.log(most))))


def draw_input(random: Random, types: Sequence[str], extents: Sequence[tuple[int, int]], bytes: int) -> Buffer:
    """Half of the inputs have a round last extent, as most real ones do, and a quarter start off alignment."""
    type, inner = random.choice(types), [log_uniform(random, *each) for each in extents]
    shape = [max(1, bytes // Buffer(type, tuple(inner)).bytes), *inner]
    if (multiple := random.choice((1, 1, 8, 64))) <= shape[-1]:
        shape[-1] -= shape[-1] % multiple
    return Buffer(type, tuple(shape), random.randint(1, 7) if random.random() < 0.25 else 0)


def draw_problem(random: Random, family: str, x: Buffer) -> Problem:
    keys = random.choice(("uniform", "zipf"))
    match family:
        case "scatter_rows":
            return Problem(family, x, "add", log_uniform(random, 64, 50_000), keys)
        case "scatter_keys":
            return Problem(family, x, "add", log_uniform(random, 64, 1_000_000), keys)
        case "histogram":
            return Problem(family, x, slots=log_uniform(random, 4, 100_000), keys=keys)
        case "tickets":
            return Problem(family, x, slots=log_uniform(random, 4, 1024), keys=keys)
        case "top_k":
            return Problem(family, x, "max", k=log_uniform(random, 1, min(x.shape[-1] // 2, 1024)))
        case "sort":
            return Problem("top_k", x, "min", k=x.shape[-1])
    return Problem(family, x)


def draw(ranges: Ranges, seed: int, target: float) -> Iterator[Row]:
    """A small row and a large one of each family."""
    random = Random(seed)
    for family, (types, extents) in ranges.items():
        for size in SIZES:
            x = draw_input(random, types, extents, log_uniform(random, *size))
            yield untuned(draw_problem(random, family, x), target)
