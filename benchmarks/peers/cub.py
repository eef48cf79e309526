"""Calls the functions of cub.cu, once nvcc has made a library of them."""

import ctypes
from functools import partial
from pathlib import Path

import torch

from ..problems import CHAIN_STEPS
from ..workloads import Run, Workload

BLOCK_ALGORITHMS = ("raking_commutative_only", "raking", "warp_reductions")
# A histogram takes a copy of its bins for each block.
SCRATCH_BYTES = 1 << 29
# For each width, the sorts that cub.cu has, and how many threads share a row.
ROW_SORTS = {
    32: [("WarpMerge", 4), ("WarpMerge", 2)],
    128: [("WarpMerge", 16), ("WarpMerge", 8)],
    1000: [("BlockMerge", 128), ("BlockMerge", 256), ("BlockRadix", 64), ("BlockRadix", 32)],
}


def candidates(workload: Workload, path: Path) -> dict[str, Run]:
    problem, library = workload.problem, ctypes.CDLL(str(path))
    buffers, size = workload.buffers, problem.input.size

    def call(function: str, *arguments: torch.Tensor | int) -> None:
        words = [each if isinstance(each, int) else ctypes.c_void_p(each.data_ptr()) for each in arguments]
        if status := library[function](*words, ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)):
            raise RuntimeError(f"{function} gave CUDA error {status}")

    def device_wide(*arguments: torch.Tensor | int) -> Run:
        scratch = torch.empty(SCRATCH_BYTES, dtype=torch.uint8, device="cuda")
        return partial(call, problem.family, scratch, SCRATCH_BYTES, *arguments, size)

    match problem.family:
        case "chain":
            chain = partial(call, "chain", *buffers.values(), CHAIN_STEPS, problem.kind == "max")
            return {f"BlockReduce {name}": partial(chain, index) for index, name in enumerate(BLOCK_ALGORITHMS)}
        case "row_cumsum" if problem.input.type == "f32" and problem.input.shape[0] == 1:
            return {"DeviceScan::InclusiveSum": device_wide(*buffers.values())}
        case "total":
            return {"DeviceReduce::Sum": device_wide(*buffers.values())}
        case "argmax":
            return {"DeviceReduce::ArgMax": device_wide(buffers["x"], buffers["peaks"], buffers["out"])}
        case "compact":
            return {"DeviceSelect::If": device_wide(*buffers.values())}
        case "top_k" if problem.tuned and problem.k == problem.input.shape[1]:
            rows, width = problem.input.shape
            return {
                f"{sort}Sort by {threads} threads": partial(call, f"{sort}_{width}_{threads}", *buffers.values(), rows)
                for sort, threads in ROW_SORTS[width]
            }
        case "histogram":
            return {"DeviceHistogram::HistogramEven": device_wide(*buffers.values(), problem.slots)}
    return {}
