"""Measures how long compilation takes: beside Triton, and as kernels grow."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from . import tuned
from .kernel import Kernel
from .problems import Buffer, Problem
from .results import Table
from .rows import TUNED, Row, large, untuned
from .worker import Worker

CHIP = "sm_90"
REPEATS = 7
WARM_TARGET, PROCESS_TARGET, SCALING_TARGET = 0.5, 0.1, 12
ROW_MAX = TUNED["row max f16 x4096"], Kernel("row_max", grid=1, threads=256, ROWS=2, HINT="")
PLAIN = [
    (untuned(problem), Kernel(name, grid=4096, threads=256, **constants))
    for name, problem, constants in (
        ("gelu", Problem("gelu", large("bf16")), {"TILE": 4096}),
        ("row_max", Problem("row_max", large("f16", 1001)), {"ROWS": 4}),
        ("softmax", Problem("softmax", large("bf16", 4096)), {"ROWS": 1}),
        ("layer_norm", Problem("layer_norm", large("bf16", 768)), {"ROWS": 8}),
        ("row_cumsum", Problem("row_cumsum", large("f32", 100)), {"ROWS": 32}),
        ("long_cross_entropy", Problem("cross_entropy", large("bf16", 50257)), {"TILE": 4096}),
        ("column_sum", Problem("column_sum", large("bf16", 768)), {"ROWS": 16, "COLUMNS": 256, "SPAN": 512}),
        ("histogram", Problem("histogram", large("i32"), slots=4096), {"TILE": 4096}),
    )
]


class Cost(NamedTuple):
    milliseconds: float
    mebibytes: float


# A child starts with its parent's peak memory, so a small process does the measuring.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.check_call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(1000 * (time.perf_counter() - start), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def measure(command: list[str], text: str = "") -> Cost:
    """The wall time and peak memory of a whole process that reads `text`."""
    return Cost(
        *map(float, subprocess.check_output([sys.executable, "-c", MEASURE, *command], input=text.encode()).split())
    )


def median_of(costs: Iterable[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def costs_of_compiling(texts: Sequence[str], emit: str) -> list[Cost]:
    """The texts take turns, so that a busy moment of the machine slows them all."""
    command = ["tile-compile", "-", f"--target={CHIP}", f"--emit={emit}"]
    turns = [[measure(command, text) for text in texts] for _ in range(REPEATS)]
    return [median_of(each) for each in zip(*turns, strict=True)]


def ratio_cells(ratio: float, most: float) -> list[str]:
    return [f"{ratio:.2f}", f"{most:g}", "met" if ratio <= most else "**missed**"]


def triton_milliseconds(row: Row, kernel: Kernel) -> float:
    """Compiles with an empty cache. Needs Triton."""
    from .peers import triton_peer

    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        start = time.perf_counter()
        triton_peer.compile_kernel(row.problem, kernel, CHIP)
        return 1000 * (time.perf_counter() - start)


def our_milliseconds(row: Row, kernel: Kernel) -> float:
    """Traces and compiles a plain kernel for the problem's arrays, with no cache."""
    # Not at the top, where Triton's whole process would pay for them.
    import tile_mlir

    from . import plain
    from .workloads import allocate

    function, options = plain.bind(row, kernel)
    arrays = [allocate(buffer, "cpu") for buffer in row.problem.buffers.values()]
    start = time.perf_counter()
    _ = tile_mlir.Kernel(function.function).compile(*arrays, target=CHIP, **options).binary
    return 1000 * (time.perf_counter() - start)


def beside_triton() -> Table:
    with Worker() as worker:
        compiler = worker.call("peers.triton_peer.version")

        def warm(row: Row, kernel: Kernel) -> list[float]:
            """The two take turns, so that a busy moment of the machine slows both."""
            _, *turns = [
                [worker.call(f"compile_time.{who}_milliseconds", row, kernel) for who in ("triton", "our")]
                for _ in range(1 + REPEATS)
            ]
            return [statistics.median(each) for each in zip(*turns, strict=True)]

        times = {row.problem.family: warm(row, kernel) for row, kernel in PLAIN}
    command = [sys.executable, "-c", f"import {__name__} as m; m.triton_milliseconds(*m.ROW_MAX)"]
    triton_process = median_of(measure(command) for _ in range(3))
    (process,) = costs_of_compiling([tuned.source(*ROW_MAX)], "bin")

    caption = (
        f"Milliseconds from a plain kernel's Python to a cubin for {CHIP}, with no cache, in a process that has\n"
        "compiled before. The whole process compiles a row maximum, and ours is `tile-compile` on its MLIR."
    )
    table = Table("Compile time", caption, ["", compiler, "tile", "Ours over Triton's", "At most", ""])

    def add(name: str, theirs: float, mine: float, most: float | None) -> None:
        cells = ratio_cells(mine / theirs, most) if most else [f"{mine / theirs:.2f}", "", ""]
        table.rows.append([name, f"{theirs:.0f}", f"{mine:.0f}", *cells])

    for family, (theirs, mine) in times.items():
        add(family.replace("_", " "), theirs, mine, None)
    theirs, mine = map(statistics.geometric_mean, zip(*times.values(), strict=True))
    add("**geometric mean**", theirs, mine, WARM_TARGET)
    add("whole process", triton_process.milliseconds, process.milliseconds, PROCESS_TARGET)
    return table


def many_ops(count: int) -> str:
    """A kernel of `count` steps, each a load, a reduction that continues the last, and an atomic."""
    tile, sums, matrix = "tensor<8x128xf32>", "tensor<8xf32>", "memref<?x128xf32>"
    steps = "".join(
        f"""
    %at{i} = arith.constant {8 * i} : index
    %tile{i} = tile.load %x[%at{i}, %at0] : {tile}, {matrix}
    %sum{i + 1} = tile.reduce add %tile{i} axis(1) init(%sum{i}) : {tile} -> {sums}
    tile.atomic_rmw add %sum{i + 1}, %out[%at{i}] order(relaxed) : {sums}, memref<?xf32>"""
        for i in range(count)
    )
    return f"""gpu.module @benchmark {{
  gpu.func @steps(%x: {matrix}, %out: memref<?xf32>) kernel attributes {{known_block_size = array<i32: 256, 1, 1>}} {{
    %sum0 = arith.constant dense<0.0> : {sums}{steps}
    gpu.return
  }}
}}"""


def large_tile(rows: int) -> str:
    row = Row("", Problem("row_max", Buffer("f16", (1 << 16, 1024))), None)
    return tuned.source(row, Kernel("row_max", grid=1, threads=256, ROWS=rows, HINT=""))


def scaling() -> Table:
    texts = many_ops(0), many_ops(10), many_ops(100), large_tile(16), large_tile(160)
    base, *costs = costs_of_compiling(texts, "asm")
    caption = (
        f"The cost of PTX for a kernel and for one ten times as large. Growth is of the time beyond the\n"
        f"{base.milliseconds:.0f} ms of an empty kernel, and of the whole process's peak memory."
    )
    table = Table("Scaling", caption, ["", "Small", "Large", "Growth", "At most", ""])
    for name, pair in (("30 and 300 tile ops", costs[:2]), ("tiles of 16x1024 and 160x1024", costs[2:])):
        for unit, before, after, fixed in zip(("ms", "MiB"), *pair, (base.milliseconds, 0), strict=True):
            growth = ratio_cells((after - fixed) / (before - fixed), SCALING_TARGET)
            table.rows.append([f"{name}, {unit}", f"{before:.0f}", f"{after:.0f}", *growth])
    return table
