"""Checks and times one contender's candidates for one row. Runs in the worker process, which owns the GPU."""

import statistics
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, partial
from pathlib import Path

import torch

import tile_mlir

from . import from_linalg, plain, tuned, whole_arrays
from .kernel import Binary, Failure, Kernel
from .peers import cub, cubin, pytorch, triton_peer
from .problems import Buffer, Problem
from .results import Device, Trials
from .rows import Row
from .suites import LINALG, MLIR, OPS
from .workloads import Run, Workload

# A small problem ends sooner than two events can tell, so a graph repeats it.
LAUNCHES_IN_GRAPH = 20
# A candidate that takes longer than this is timed only once.
SLOW_MICROSECONDS = 50_000

workload_for = lru_cache(maxsize=1)(Workload)


def microseconds(run: Run, reset: Callable[[], None], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start, stop = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        reset()
        # Keeps the GPU busy while the host queues the work, so that launch overhead is not timed.
        torch.cuda._sleep(1_000_000)
        start.record()
        run()
        stop.record()
        stop.synchronize()
        times.append(1000 * start.elapsed_time(stop))
        if times[-1] > SLOW_MICROSECONDS:
            break
    return float(statistics.median(times))


@cache
def side_stream() -> torch.cuda.Stream:
    return torch.cuda.Stream()


def time_candidate(workload: Workload, run: Run, repeats: int) -> float:
    if not workload.problem.is_small:
        return microseconds(run, workload.reset, repeats)
    graph = torch.cuda.CUDAGraph()
    # Not torch.cuda.graph, which collects garbage and empties the allocator each time.
    with torch.cuda.stream(side_stream()):
        graph.capture_begin()
        try:
            for _ in range(LAUNCHES_IN_GRAPH):
                run()
        finally:
            graph.capture_end()
    graph.replay()
    return microseconds(graph.replay, workload.reset, repeats) / LAUNCHES_IN_GRAPH


def read_bytes_per_microsecond(chip: str) -> float:
    """Sums 4 GiB, so that starting and ending count for little. PyTorch's own reductions fall 4% short of this one."""
    problem, tile = Problem("total", Buffer("f32", (1 << 30,))), 16384
    kernel = Kernel("total", grid=problem.input.size // tile, threads=512, TILE=tile)
    buffers = {"x": torch.randn(problem.input.shape, device="cuda"), "out": torch.empty(1, device="cuda")}
    run = partial(cubin.launch, triton_peer.compile_kernel(problem, kernel, chip), buffers)
    return problem.input.bytes / microseconds(run, buffers["out"].zero_, 7)


def describe_device() -> Device:
    card = torch.cuda.get_device_properties(0)
    chip = f"sm_{card.major}{card.minor}"
    return Device(card.name, chip, card.multi_processor_count, read_bytes_per_microsecond(chip), str(torch.__version__))


def tune(workload: Workload, candidates: Mapping[str, Run], failures: list[Failure]) -> Trials:
    """Times the candidates that give the right result, then the fastest again, free of the luck that chose it."""
    trials = Trials(failures=failures)
    for label, run in candidates.items():
        try:
            workload.reset()
            returned = run()
            workload.check(workload.result() if returned is None else returned)
            trials.times[label] = time_candidate(workload, run, 3)
        except Exception as error:
            trials.failures.append(Failure.of(label, error))
            try:
                torch.cuda.synchronize()
            except RuntimeError as fault:
                # A kernel's fault spoils the CUDA context for good, so the worker must be replaced.
                raise RuntimeError(f"{label}: {fault}") from None
    if trials.times:
        trials.best = min(trials.times, key=trials.times.__getitem__)
        trials.microseconds = time_candidate(workload, candidates[trials.best], 7)
    return trials


def time_binaries(problem: Problem, compiled: list[Binary | Failure]) -> Trials:
    workload = workload_for(problem)
    binaries = [each for each in compiled if isinstance(each, Binary)]
    failures = [each for each in compiled if isinstance(each, Failure)]
    return tune(workload, {each.label: partial(cubin.launch, each, workload.buffers) for each in binaries}, failures)


def our_candidates(language: str, row: Row, device: Device, workload: Workload) -> dict[str, Callable[[], Run]]:
    """For each candidate, a function that compiles it."""
    arrays = list(workload.buffers.values())

    def from_mlir(kernel: Kernel) -> Run:
        module = tile_mlir.compile(tuned.source(row, kernel), device.chip)
        module.load(kernel.name, like=arrays[0])
        return partial(module.launch, kernel.name, *arrays, grid=kernel.grid, block=kernel.threads)

    def from_python(kernel: Kernel) -> Run:
        function, options = plain.bind(row, kernel)
        function.launch(*arrays, **options)
        return partial(function.launch, *arrays, **options)

    if language == OPS:
        return {OPS: lambda: partial(whole_arrays.solve, row.problem, workload.buffers)}
    if language == LINALG:
        (x, out), allocate = arrays, partial(torch.empty, device="cuda")
        return {LINALG: partial(from_linalg.prepare, row.problem.family, device.chip, x, out, allocate)}
    load, candidates = (from_mlir, tuned.candidates) if language == MLIR else (from_python, plain.candidates)
    return {str(kernel): partial(load, kernel) for kernel in candidates(row.problem, device.multiprocessors)}


def time_ours(language: str, row: Row, device: Device) -> Trials:
    workload = workload_for(row.problem)
    workload.reset()
    with ThreadPoolExecutor() as pool:
        jobs = {label: pool.submit(load) for label, load in our_candidates(language, row, device, workload).items()}
    failures = [Failure.of(label, error) for label, job in jobs.items() if (error := job.exception())]
    return tune(workload, {label: job.result() for label, job in jobs.items() if not job.exception()}, failures)


def time_pytorch(problem: Problem) -> Trials:
    workload = workload_for(problem)
    return tune(workload, pytorch.candidates(workload), [])


def time_cub(problem: Problem, library: Path) -> Trials:
    workload = workload_for(problem)
    return tune(workload, cub.candidates(workload, library), [])
