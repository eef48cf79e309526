"""Times launches of kernels too small to keep the GPU busy. Runs in the worker process, which owns the GPU."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import torch

import tile_mlir as T

from .peers import triton_kernels

TILE = 128


@T.kernel
def add_one_array(out: T.Buffer, a: T.Buffer, n: T.Value, *, TILE: int) -> None:
    T.store(out, T.load(a, TILE) + n.astype(out.dtype))


@T.kernel
def add_five_arrays(out: T.Buffer, *arguments: T.Buffer, TILE: int) -> None:
    first, *others = (T.load(each, TILE) for each in arguments)
    T.store(out, sum(others, first))


def microseconds(launch: Callable[[], object], launches: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(launches):
        launch()
    return 1e6 * (time.perf_counter() - start) / launches


def compare(kernel: T.Kernel, terms: list[object], launches: int, repeats: int) -> list[float]:
    """The times of Triton, of `Kernel.launch` and of `Module.launch`. The terms add up to 5."""
    out = torch.empty(TILE, device="cuda")
    theirs = getattr(triton_kernels, kernel.name)
    module = kernel.compile(out, *terms, target=T.target_of(out), TILE=TILE)
    contenders: list[Callable[[], object]] = [
        lambda: theirs[(1,)](out, *terms, TILE=TILE),
        lambda: kernel.launch(out, *terms, grid=(1,), TILE=TILE),
        lambda: module.launch(kernel.name, out, *terms, grid=(1,)),
    ]
    for launch in contenders:
        out.zero_()
        launch()
        if not (out == 5).all():
            raise AssertionError(f"{kernel.name} gave a wrong result")
    turns = [list(map(partial(microseconds, launches=launches), contenders)) for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*turns, strict=True)]


def measure(launches: int, repeats: int) -> tuple[str, dict[str, tuple[float, float]]]:
    """The card's name, and for each way to launch, Triton's time and ours."""
    ones: list[object] = [torch.ones(TILE, device="cuda") for _ in range(5)]
    times = {}
    for arguments, kernel, terms in (
        ("2 arrays and a number", add_one_array, [ones[0], 4]),
        ("6 arrays", add_five_arrays, ones),
    ):
        theirs, traced, compiled = compare(kernel, terms, launches, repeats)
        times[f"`Kernel.launch`, {arguments}"] = theirs, traced
        times[f"`Module.launch`, {arguments}"] = theirs, compiled
    return torch.cuda.get_device_name(), times
