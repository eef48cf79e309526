"""Our candidates for the tuned problems, and their source in MLIR.

`Kernel("name", ...)` is the template kernels/name.mlir, whose kernel is `@name`. Its placeholders are the keywords
given here, THREADS, BLOCKS, the problem's constants, and CLAUSES for the row's NaN policy and flushing. The plain
kernel of that name is launched in the same shapes.
"""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from string import Template

from .kernel import Kernel
from .problems import Problem
from .rows import Row


def chain(problem: Problem, multiprocessors: int) -> Iterator[Kernel]:
    for unroll in (1, 8):
        yield Kernel("chain", grid=1, threads=problem.input.size, UNROLL=unroll)


def total(problem: Problem, multiprocessors: int) -> Iterator[Kernel]:
    for tile, threads in product((8192, 16384), (256, 512)):
        yield Kernel("total", grid=problem.input.size // tile, threads=threads, TILE=tile)


def argmax(problem: Problem, multiprocessors: int) -> Iterator[Kernel]:
    for tile, threads in ((32768, 256), (65536, 512)):
        yield Kernel("argmax", grid=problem.input.size // tile, threads=threads, TILE=tile)


def row_max(problem: Problem, multiprocessors: int) -> Iterator[Kernel]:
    length, width = problem.input.shape
    for rows, hint in product({4096: (1, 2), 64: (64, 128), 1001: (2, 4)}[width], ("", "nontemporal")):
        yield Kernel("row_max", grid=length // rows, threads=256, ROWS=rows, HINT=hint)


def column_sum(problem: Problem, multiprocessors: int) -> Iterator[Kernel]:
    length, width = problem.input.shape
    for (rows, columns), span in product(((16, 256), (16, 512), (8, 1024)), (128, 512)):
        grid = width // columns, length // span
        yield Kernel("column_sum", grid=grid, threads=256, ROWS=rows, COLUMNS=columns, SPAN=span)


def softmax(problem: Problem, multiprocessors: int) -> Iterator[Kernel]:
    length, width = problem.input.shape
    for threads in (128, 256):
        yield Kernel("softmax", grid=length, threads=threads, ROWS=1, SHARE=width // threads, LAST=length - 1)


def compact(problem: Problem, multiprocessors: int) -> Iterator[Kernel]:
    for tile, threads in product((2048, 4096), (128, 256)):
        yield Kernel("compact", grid=problem.input.size // tile, threads=threads, TILE=tile)


def top_k(problem: Problem, multiprocessors: int) -> Iterator[Kernel]:
    length, width = problem.input.shape
    for threads, share in product((64, 128), (16, 32) if problem.k == width else (32, 64)):
        rows = threads * share >> (width - 1).bit_length()
        yield Kernel("top_k", grid=length // rows, threads=threads, ROWS=rows)


# The scattered families have one candidate each, since one kernel must serve every distribution of the keys.


def scatter_rows(problem: Problem, multiprocessors: int) -> Iterator[Kernel]:
    rows, threads, blocks_each = {
        ("add", "f32"): (64, 512, 32),
        ("add", "bf16"): (64, 256, 44),
        ("max", "f32"): (32, 1024, 32),
        ("max", "f16"): (32, 512, 32),
    }[problem.kind, problem.input.type]
    yield Kernel("scatter_rows", grid=multiprocessors * blocks_each, threads=threads, ROWS=rows)
    if problem.half_zeros:  # the flushing add, which IEEE's is compared with, does best on a smaller tile
        yield Kernel("scatter_rows", grid=multiprocessors * blocks_each, threads=threads, ROWS=16)


def scatter_keys(problem: Problem, multiprocessors: int) -> Iterator[Kernel]:
    yield Kernel("scatter_keys", grid=multiprocessors * 4, threads=512, TILE=2048)


def histogram(problem: Problem, multiprocessors: int) -> Iterator[Kernel]:
    yield Kernel("histogram", grid=multiprocessors * 2, threads=1024, TILE=8192)


def candidates(problem: Problem, multiprocessors: int) -> list[Kernel]:
    return list(globals()[problem.family](problem, multiprocessors))


def source(row: Row, kernel: Kernel) -> str:
    template = Path(__file__).with_name("kernels") / f"{kernel.name}.mlir"
    clauses = f"nan({row.nan})" if row.nan else "denormal(flush)" if row.flush else ""
    return Template(template.read_text()).substitute(row.problem.constants | kernel.constants, CLAUSES=clauses)
