"""Our contender in plain Python: the candidates for each row, and the options of their launches."""

import inspect
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from typing import Any

import tile_mlir as T

from . import launch_shapes, plain_kernels, tuned
from .kernel import Kernel
from .launch_shapes import ceil_div, power_of_2
from .problems import Problem
from .rows import Row


def privatizing(problem: Problem, multiprocessors: int) -> Iterator[Kernel]:
    """A scattered kernel loops, so that each block has many updates to merge."""
    length, width = problem.input.shape[0], problem.input.shape[-1]
    tiles = [(1024, 256), (4096, 512), (4096, 1024), (8192, 1024)]
    if problem.is_small:
        tiles += [(128, 128), (512, 128)]
    for (tile, threads), waves in product(tiles, (1, 2, 8, 32)):
        most = multiprocessors * waves * 1024 // threads
        if problem.family == "scatter_rows":
            for columns in {width, min(width, 128)}:
                rows, across = max(1, tile // power_of_2(columns)), ceil_div(width, columns)
                grid = min(ceil_div(length, rows), ceil_div(most, across)), across
                yield Kernel(problem.family, grid=grid, threads=threads, ROWS=rows, WIDTH=columns)
        else:
            yield Kernel(problem.family, grid=min(ceil_div(length, tile), most), threads=threads, TILE=tile)


def unmerged_rows(problem: Problem) -> Iterator[Kernel]:
    length, width = problem.input.shape
    for (tile, threads), columns in product(((128, 128), (512, 128), (2048, 256)), {width, min(width, 128)}):
        rows = max(1, tile // power_of_2(columns))
        grid = ceil_div(length, rows), ceil_div(width, columns)
        yield Kernel(problem.family, grid=grid, threads=threads, ROWS=rows, WIDTH=columns, PRIVATIZE=False)


def candidates(problem: Problem, multiprocessors: int) -> list[Kernel]:
    if problem.tuned:
        return tuned.candidates(problem, multiprocessors)
    if problem.family == "scatter_rows":
        return [*privatizing(problem, multiprocessors), *unmerged_rows(problem)]
    if problem.family in ("scatter_keys", "histogram"):
        return list(privatizing(problem, multiprocessors))
    return list(launch_shapes.candidates(problem))


@cache
def atomic(kind: str, nan: str, flush: bool) -> Callable[..., T.Value]:
    if kind == "max":
        return partial(T.atomic_max, nan_propagate=nan == "propagate")
    return partial(T.atomic_add, flush_denormals=flush)


def bind(row: Row, kernel: Kernel) -> tuple[T.Kernel, dict[str, Any]]:
    """The function that a candidate names, and its launch shape with those of the known constants that it takes."""
    function: T.Kernel = getattr(plain_kernels, kernel.name)
    known: dict[str, Any] = {name.lower(): value for name, value in (row.problem.constants | kernel.constants).items()}
    known |= {"fast": True, "nan_propagate": row.nan == "propagate"}
    known["atomic"] = atomic(row.problem.kind, row.nan, row.flush)
    taken = {name: known[name] for name in inspect.signature(function.function).parameters if name in known}
    return function, taken | {"grid": kernel.grid, "threads": kernel.threads}
