"""Measures how long compilation takes: beside Triton, and as kernels grow."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

from . import ours
from .kernel import Kernel
from .results import Table
from .rows import ROWS, Buffer, Problem, Row
from .worker import Worker

CHIP = "sm_90"
REPEATS = 5
WARM_TARGET, PROCESS_TARGET, SCALING_TARGET = 0.7, 0.1, 12
ROW_MAX = ROWS["row max f16 x4096"], Kernel("row_max", grid=1, threads=256, ROWS=2, HINT="")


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


def cost_of(command: list[str], text: str = "") -> Cost:
    """The median wall time and peak memory of a whole process that reads `text`."""
    runs = [
        subprocess.check_output([sys.executable, "-c", MEASURE, *command], input=text.encode()) for _ in range(REPEATS)
    ]
    costs = [map(float, run.split()) for run in runs]
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def cost_of_compiling(text: str, emit: str) -> Cost:
    return cost_of(["tile-compile", "-", f"--target={CHIP}", f"--emit={emit}"], text)


def ratio_cells(ratio: float, most: float) -> list[str]:
    return [f"{ratio:.2f}", f"{most:g}", "met" if ratio <= most else "**missed**"]


def triton_milliseconds() -> float:
    """Compiles the row maximum with an empty cache. Needs Triton."""
    from .peers import triton_peer

    row, kernel = ROW_MAX
    with tempfile.TemporaryDirectory() as cache:
        os.environ["TRITON_CACHE_DIR"] = cache
        start = time.perf_counter()
        triton_peer.compile_kernel(row.problem, kernel, CHIP)
        return 1000 * (time.perf_counter() - start)


def our_milliseconds() -> float:
    import tile_mlir  # not at the top, where Triton's whole process would pay for it

    text = ours.source(*ROW_MAX)
    start = time.perf_counter()
    _ = tile_mlir.compile(text, CHIP).binary
    return 1000 * (time.perf_counter() - start)


def beside_triton() -> Table:
    with Worker() as worker:
        compiler = worker.call("peers.triton_peer.version")
        _, *warm = [worker.call("compile_time.triton_milliseconds") for _ in range(1 + REPEATS)]
    _, *our_warm = [our_milliseconds() for _ in range(1 + REPEATS)]
    triton_process = cost_of([sys.executable, "-c", f"import {__name__} as m; m.triton_milliseconds()"]).milliseconds
    process = cost_of_compiling(ours.source(*ROW_MAX), "bin").milliseconds

    caption = (
        f"Milliseconds from the source of the row maximum to a cubin for {CHIP}, with no cache. Warm is in a Python\n"
        "process that has compiled before. Our whole process is tile-compile."
    )
    table = Table("Compile time", caption, ["", compiler, "tile", "Ours over Triton's", "At most", ""])
    for name, theirs, mine, most in (
        ("warm", statistics.median(warm), statistics.median(our_warm), WARM_TARGET),
        ("whole process", triton_process, process, PROCESS_TARGET),
    ):
        table.rows.append([name, f"{theirs:.0f}", f"{mine:.0f}", *ratio_cells(mine / theirs, most)])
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
    return ours.source(row, Kernel("row_max", grid=1, threads=256, ROWS=rows, HINT=""))


def scaling() -> Table:
    base = cost_of_compiling(many_ops(0), "asm")
    caption = (
        f"The cost of PTX for a kernel and for one ten times as large. Growth is of the time beyond the\n"
        f"{base.milliseconds:.0f} ms of an empty kernel, and of the whole process's peak memory."
    )
    table = Table("Scaling", caption, ["", "Small", "Large", "Growth", "At most", ""])
    for name, sources in (
        ("30 and 300 tile ops", (many_ops(10), many_ops(100))),
        ("tiles of 16x1024 and 160x1024", (large_tile(16), large_tile(160))),
    ):
        small, large = (cost_of_compiling(source, "asm") for source in sources)
        for unit, before, after, fixed in zip(("ms", "MiB"), small, large, (base.milliseconds, 0), strict=True):
            growth = ratio_cells((after - fixed) / (before - fixed), SCALING_TARGET)
            table.rows.append([f"{name}, {unit}", f"{before:.0f}", f"{after:.0f}", *growth])
    return table
