"""The candidates for a problem that nobody tuned. Our plain kernels and their Triton twins try the same ones."""

from collections.abc import Iterator
from itertools import product

from .kernel import Kernel
from .problems import Problem

# The families with a kernel that walks along a row, for rows that are too long to hold.
WALKING_FAMILIES = ("row_sum", "row_argmax", "softmax", "cross_entropy")
# The most elements that a thread holds, and enough of them to be worth starting it.
MAX_SHARE, FAIR_SHARE = 128, 16


def ceil_div(a: int, b: int) -> int:
    return -(-a // b)


def power_of_2(least: int) -> int:
    return 1 << (least - 1).bit_length()


def tiles(problem: Problem) -> list[tuple[int, int]]:
    """The elements and threads of a block. A small problem needs small tiles to fill the GPU."""
    if problem.is_small:
        return [(256, 64), (512, 128), (1024, 128), (2048, 256), (4096, 256)]
    return [(1024, 128), (2048, 128), (4096, 128), (8192, 128), (4096, 256), (8192, 256)]


def holding_rows(problem: Problem) -> Iterator[Kernel]:
    length, padded = problem.input.shape[0], power_of_2(problem.input.shape[1])
    for tile, threads in tiles(problem):
        if rows := tile // padded:
            yield Kernel(problem.family, grid=ceil_div(length, rows), threads=threads, ROWS=rows)
    for threads in (256, 512, 1024):
        if padded > 2048 and 8 <= padded // threads <= MAX_SHARE:
            yield Kernel(problem.family, grid=length, threads=threads, ROWS=1)


def walking_rows(problem: Problem) -> Iterator[Kernel]:
    length, width = problem.input.shape
    for tile, threads in (
        (2048, 256),
        (4096, 128),
        (4096, 256),
        (8192, 256),
        (8192, 512),
        (16384, 1024),
        (32768, 1024),
    ):
        if tile <= width:
            yield Kernel(f"long_{problem.family}", grid=length, threads=threads, TILE=tile)


def rectangles(problem: Problem, widths: tuple[int, ...]) -> Iterator[tuple[int, int, int]]:
    """The rows, columns and threads of a block that reduces down the columns."""
    height, width = problem.input.shape[-2:]
    for (tile, threads), most in product(tiles(problem)[2::2], widths):
        columns = min(most, power_of_2(width), tile)
        yield min(tile // columns, power_of_2(height)), columns, threads


def batched(problem: Problem, rows: int, columns: int, threads: int, **constants: int) -> Iterator[Kernel]:
    """A block takes one matrix, or several if one gives its threads little to do."""
    length, _, width = problem.input.shape
    for batches in {1, max(1, threads * FAIR_SHARE // (rows * columns))}:
        grid = ceil_div(length, batches), ceil_div(width, columns)
        yield Kernel(problem.family, grid=grid, threads=threads, BATCHES=batches, COLUMNS=columns, **constants)


def candidates(problem: Problem) -> Iterator[Kernel]:
    """Some may be repeated. The scattered families have none here, since the twins differ in their grids."""
    family, shape = problem.family, problem.input.shape
    length, width = shape[0], shape[-1]
    match family:
        case "copy" | "gelu" | "total" | "tickets":
            for tile, threads in tiles(problem):
                yield Kernel(family, grid=ceil_div(length, tile), threads=threads, TILE=tile)
        case "middle_sum":
            for rows, columns, threads in rectangles(problem, (32, 128, 1024)):
                yield from batched(problem, rows, columns, threads, ROWS=rows)
        case "middle_cumsum":
            for tile, threads in [*tiles(problem), (16384, 256), (32768, 512)]:
                if (columns := min(tile // power_of_2(shape[1]), power_of_2(width))) >= 8:
                    yield from batched(problem, power_of_2(shape[1]), columns, threads)
        case "column_sum":
            for (rows, columns, threads), blocks in product(rectangles(problem, (128, 1024)), (512, 2048)):
                across = ceil_div(width, columns)
                span = rows * ceil_div(length * across, blocks * rows)
                grid = across, ceil_div(length, span)
                yield Kernel(family, grid=grid, threads=threads, ROWS=rows, COLUMNS=columns, SPAN=span)
        case "cross_entropy":
            yield from walking_rows(problem)
        case _:
            yield from holding_rows(problem)
            if family in WALKING_FAMILIES and width > 8192:
                yield from walking_rows(problem)
