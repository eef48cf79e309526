"""TileLang's candidates for each problem, and their compilation, which needs nvcc but no GPU."""

import inspect
from collections.abc import Iterator

import tilelang
from tilelang.contrib import nvcc

from ..kernel import Binary, Kernel
from ..problems import LONG_TYPE_NAMES, Problem
from . import tilelang_kernels

# Like Triton, it checks no bounds and approximates `exp`.
PASS_CONFIGS = {"tl.disable_safe_memory_legalize": True, "tl.disable_data_race_check": True}
FAST_MATH_FAMILIES = ("softmax",)


def version() -> str:
    return f"TileLang {tilelang.__version__}"


def candidates(problem: Problem) -> Iterator[Kernel]:
    length, width = problem.input.shape[0], problem.input.shape[-1]
    match problem.family:
        case "chain":
            yield Kernel("chain", grid=1, threads=length)
        case "total":
            for tile, threads in ((8192, 256), (16384, 512)):
                yield Kernel("total", grid=length // tile, threads=threads, TILE=tile)
        case "row_max":
            for tile, threads in ((4096, 128), (8192, 128), (8192, 256)):
                rows = tile >> (width - 1).bit_length()
                yield Kernel("row_max", grid=length // rows, threads=threads, ROWS=rows)
        case "column_sum":
            for rows, columns, span in ((16, 256, 512), (16, 512, 512), (8, 1024, 128)):
                grid = width // columns, length // span
                yield Kernel("column_sum", grid=grid, threads=256, ROWS=rows, COLUMNS=columns, SPAN=span)
        case "softmax":
            for threads in (128, 256):
                yield Kernel("softmax", grid=length, threads=threads)
        case "scatter_rows":
            for rows, threads, staged in ((1, 128, False), (8, 128, False), (16, 256, True)):
                yield Kernel("plain_rows", grid=length // rows, threads=threads, ROWS=rows, STAGED=staged)
        case "scatter_keys":
            for tile, threads in ((256, 256), (1024, 256)):
                yield Kernel("plain_keys", grid=length // tile, threads=threads, TILE=tile)
        case "histogram":
            for blocks, threads in ((256, 1024), (512, 512)):
                yield Kernel("histogram", grid=blocks, threads=threads, TILE=8 * threads)


def compile_kernel(problem: Problem, kernel: Kernel, chip: str) -> Binary:
    build = getattr(tilelang_kernels, kernel.name)
    known = problem.constants | kernel.constants | {"TYPE": LONG_TYPE_NAMES[problem.input.type]}
    program = build(**{name: known[name] for name in inspect.signature(build).parameters})

    arch = f"{chip}a"
    target = tilelang.tvm.target.Target({"kind": "cuda", "arch": arch})
    with tilelang.tvm.transform.PassContext(opt_level=3, config=PASS_CONFIGS), target:
        artifact = tilelang.lower(program, target=target)
    options = nvcc.default_compile_options(["--use_fast_math"] if problem.family in FAST_MATH_FAMILIES else [])
    cubin = nvcc.compile_cuda(artifact.kernel_source, "cubin", [f"-arch={arch}"], options)

    (function,) = artifact.device_mod.functions.values()
    entry, shared_bytes = str(function.attrs["global_symbol"]), int(function.attrs.get("dyn_shared_memory_buf", 0))
    pointers: list[str | None] = [str(parameter.name) for parameter in function.params]
    return Binary(str(kernel), bytes(cubin), entry, kernel.grid, kernel.threads, shared_bytes, pointers)
