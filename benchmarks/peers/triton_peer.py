"""Triton's candidates for each problem, and their compilation, which needs no GPU."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from .. import launch_shapes
from ..kernel import Binary, Kernel
from ..launch_shapes import ceil_div
from ..problems import Problem
from . import triton_kernels

EVICTIONS = ("", "evict_first")
SCATTERED_TILES = ((128, 128), (512, 128), (2048, 128), (2048, 256), (8192, 256))
# The time of `tl.histogram` grows with the bins, and past this many the atomics win.
MAX_BUILTIN_BINS = 1024


def version() -> str:
    return f"Triton {triton.__version__}"


def tuned_candidates(problem: Problem) -> Iterator[Kernel]:
    length, width = problem.input.shape[0], problem.input.shape[-1]
    match problem.family:
        case "chain":  # the problem fixes the number of threads
            for groups, unroll in product((1, 8), (1, 4)):
                yield Kernel("chain", grid=1, threads=length, GROUPS=groups, UNROLL=unroll)
        case "total":
            for tile, threads in product((8192, 16384, 32768), (256, 512)):
                yield Kernel("total", grid=length // tile, threads=threads, TILE=tile)
        case "argmax":
            for tile, span in product((2048, 4096), (1 << 15, 1 << 16, 1 << 17)):
                yield Kernel("argmax", grid=length // span, threads=256, TILE=tile, SPAN=span)
        case "row_max":
            for tile, threads in product((1024, 2048, 4096, 8192, 16384), (64, 128, 256, 512)):
                if (rows := tile // triton.next_power_of_2(width)) and 8 <= tile // threads <= 64:
                    yield Kernel("row_max", grid=length // rows, threads=threads, ROWS=rows)
        case "column_sum":
            for (rows, columns), span, threads in product(((16, 256), (16, 512), (8, 1024)), (128, 512), (128, 256)):
                grid = width // columns, length // span
                yield Kernel("column_sum", grid=grid, threads=threads, ROWS=rows, COLUMNS=columns, SPAN=span)
        case "softmax":
            for threads in (64, 128, 256, 512):
                yield Kernel("softmax", grid=length, threads=threads, ROWS=1)
        case "compact":
            for tile, threads in product((1024, 2048, 4096, 8192), (128, 256, 512)):
                yield Kernel("compact", grid=length // tile, threads=threads, TILE=tile)
        case "top_k":
            for threads, share in product((32, 128), (8, 16, 32)):
                if rows := threads * share // triton.next_power_of_2(width):
                    yield Kernel("top_k", grid=length // rows, threads=threads, ROWS=rows)


def candidates(problem: Problem) -> Iterator[Kernel]:
    """Triton's float atomics are not reproducible, and it has no selection for rows that a block cannot hold."""
    length, width = problem.input.shape[0], problem.input.shape[-1]
    match problem.family:
        case _ if problem.reproducible:
            return
        case "scatter_rows":
            for (tile, threads), columns, evict in product(SCATTERED_TILES, {128, 2048}, EVICTIONS):
                columns = min(columns, tile, triton.next_power_of_2(width))
                rows = tile // columns
                grid = ceil_div(length, rows), ceil_div(width, columns)
                yield Kernel("plain_rows", grid=grid, threads=threads, ROWS=rows, COLUMNS=columns, EVICT=evict)
        case "scatter_keys":
            for (tile, threads), evict in product(((128, 128), (512, 512), (1024, 128), (4096, 256)), EVICTIONS):
                yield Kernel("plain_keys", grid=ceil_div(length, tile), threads=threads, TILE=tile, EVICT=evict)
        case "histogram":
            for tile, threads in ((256, 256), (1024, 128), (4096, 256)):
                yield Kernel("histogram", grid=ceil_div(length, tile), threads=threads, TILE=tile)
                if problem.slots <= MAX_BUILTIN_BINS:
                    yield Kernel(
                        "builtin_histogram", grid=min(ceil_div(length, tile), 2048), threads=threads, TILE=tile
                    )
        case _ if problem.tuned:
            yield from tuned_candidates(problem)
        case "top_k":
            return
        case _:
            for kernel in launch_shapes.candidates(problem):
                yield kernel
                if kernel.name == "long_softmax":
                    yield Kernel("hinted_softmax", grid=length, threads=kernel.threads, TILE=kernel.constants["TILE"])


def compile_for(target: GPUTarget, problem: Problem, kernel: Kernel) -> Any:
    """Specialises as Triton's launcher would for PyTorch's tensors: under 2 GiB, and aligned where they are."""
    function, buffers = getattr(triton_kernels, kernel.name), problem.buffers
    known = problem.constants | kernel.constants
    constants = {name: known[name] for name in function.arg_names if name not in buffers}
    signature = {name: "*" + re.sub("^f", "fp", buffer.type) for name, buffer in buffers.items()}
    short = [["tt.pointer_range", 32]] if target.backend == "hip" else []
    attributes = {
        (index,): [["tt.divisibility", 16], *short] if buffer.alignment == 16 else short
        for index, buffer in enumerate(buffers.values())
    }
    source = ASTSource(function, signature | dict.fromkeys(constants, "constexpr"), constants, attributes)
    options = {"num_warps": kernel.threads // target.warp_size, "enable_fp_fusion": True}
    try:
        return triton.compile(source, target=target, options=options)
    except triton.CompilationError as error:
        # Its own text is an excerpt of the source, and each call adds one around the reason.
        reason: BaseException = error
        while reason.__cause__:
            reason = reason.__cause__
        raise RuntimeError(str(reason).strip().splitlines()[-1]) from error


def compile_kernel(problem: Problem, kernel: Kernel, chip: str) -> Binary:
    compiled = compile_for(GPUTarget("cuda", int(chip.removeprefix("sm_")), 32), problem, kernel)
    # Triton adds pointers to scratch memory for tensor descriptors and for its profiler, which go unused.
    pointers = [*problem.buffers, None, None]
    cubin, metadata = compiled.asm["cubin"], compiled.metadata
    return Binary(str(kernel), cubin, metadata.name, kernel.grid, kernel.threads, metadata.shared, pointers)


def amd_assembly(problem: Problem, kernel: Kernel, chip: str) -> str:
    return str(compile_for(GPUTarget("hip", chip, 64), problem, kernel).asm["amdgcn"])
