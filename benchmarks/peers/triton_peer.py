"""Triton's candidates for each problem, and their compilation, which needs no GPU."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from ..kernel import Binary, Kernel
from ..rows import Problem
from . import triton_kernels

POINTER_TYPES = {"f16": "*fp16", "bf16": "*bf16", "f32": "*fp32", "i32": "*i32"}
EVICTIONS = ("", "evict_first")


def version() -> str:
    return f"Triton {triton.__version__}"


def candidates(problem: Problem) -> Iterator[Kernel]:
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
                yield Kernel("softmax", grid=length, threads=threads)
        case "compact":
            for tile, threads in product((1024, 2048, 4096, 8192), (128, 256, 512)):
                yield Kernel("compact", grid=length // tile, threads=threads, TILE=tile)
        case "top_k":
            for threads, share in product((32, 128), (8, 16, 32)):
                if rows := threads * share // triton.next_power_of_2(width):
                    yield Kernel("top_k", grid=length // rows, threads=threads, ROWS=rows)
        case "scatter_rows":
            for (rows, threads), evict in product(((1, 128), (4, 128), (16, 128), (16, 256), (64, 256)), EVICTIONS):
                yield Kernel("plain_rows", grid=length // rows, threads=threads, ROWS=rows, EVICT=evict)
        case "scatter_keys":
            for (tile, threads), evict in product(((128, 128), (512, 512), (1024, 128), (4096, 256)), EVICTIONS):
                yield Kernel("plain_keys", grid=length // tile, threads=threads, TILE=tile, EVICT=evict)
        case "histogram":
            for tile, threads in ((256, 256), (1024, 128), (4096, 256)):
                yield Kernel("histogram", grid=length // tile, threads=threads, TILE=tile)


def compile_for(target: GPUTarget, problem: Problem, kernel: Kernel) -> Any:
    """Specialises as Triton's launcher would for PyTorch's tensors: aligned to 16 bytes, and under 2 GiB."""
    function, buffers = getattr(triton_kernels, kernel.name), problem.buffers
    known = problem.constants | kernel.constants
    constants = {name: known[name] for name in function.arg_names if name not in buffers}
    signature = {name: POINTER_TYPES[buffer.type] for name, buffer in buffers.items()}
    facts = [["tt.divisibility", 16], *([["tt.pointer_range", 32]] if target.backend == "hip" else [])]
    attributes = {(index,): facts for index in range(len(buffers))}
    source = ASTSource(function, signature | dict.fromkeys(constants, "constexpr"), constants, attributes)
    options = {"num_warps": kernel.threads // target.warp_size, "enable_fp_fusion": True}
    try:
        return triton.compile(source, target=target, options=options)
    except triton.CompilationError as error:
        # Its own text is an excerpt of the source, with the reason last.
        raise RuntimeError(str(error).strip().splitlines()[-1]) from error


def compile_kernel(problem: Problem, kernel: Kernel, chip: str) -> Binary:
    compiled = compile_for(GPUTarget("cuda", int(chip.removeprefix("sm_")), 32), problem, kernel)
    # Triton adds pointers to scratch memory for tensor descriptors and for its profiler, which go unused.
    pointers = [*problem.buffers, None, None]
    cubin, metadata = compiled.asm["cubin"], compiled.metadata
    return Binary(str(kernel), cubin, metadata.name, kernel.grid, kernel.threads, metadata.shared, pointers)


def amd_assembly(problem: Problem, kernel: Kernel, chip: str) -> str:
    return str(compile_for(GPUTarget("hip", chip, 64), problem, kernel).asm["amdgcn"])
