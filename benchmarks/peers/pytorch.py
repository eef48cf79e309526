"""PyTorch's ways to solve each problem."""

import warnings
from functools import partial

import torch
from torch.nn import functional

from ..problems import EPSILON
from ..workloads import Result, Run, Workload

warnings.filterwarnings("ignore", "index_reduce.* is in beta")
torch.utils.deterministic.fill_uninitialized_memory = False


def deterministically(run: Run) -> Result | None:
    torch.use_deterministic_algorithms(True)
    try:
        return run()
    finally:
        torch.use_deterministic_algorithms(False)


def candidates(workload: Workload) -> dict[str, Run]:
    problem, buffers = workload.problem, workload.buffers
    x, out = next(iter(buffers.values())), buffers["out"]
    match problem.family:
        case "copy":
            return {"clone": x.clone}
        case "gelu":
            return {"gelu": lambda: functional.gelu(x)}
        case "total":
            return {"sum": x.sum}
        case "argmax":
            return {"argmax": x.argmax, "max": lambda: x.max(0).indices}
        case "row_max":
            return {"amax": lambda: x.amax(1), "max": lambda: x.max(1).values}
        case "row_argmax":
            return {"argmax": lambda: x.argmax(1)}
        case "row_sum" | "middle_sum":
            return {"sum": lambda: x.sum(1, dtype=out.dtype)}
        case "row_cumsum" | "middle_cumsum":
            return {"cumsum": lambda: x.cumsum(1, dtype=out.dtype)}
        case "rms_norm":
            return {"rms_norm": lambda: functional.rms_norm(x, x.shape[1:], buffers["weight"], EPSILON)}
        case "layer_norm":
            weight, bias = buffers["weight"], buffers["bias"]
            return {"layer_norm": lambda: functional.layer_norm(x, x.shape[1:], weight, bias, EPSILON)}
        case "variance":
            return {"var": lambda: x.var(1, correction=0)}
        case "log_sum_exp":
            return {"logsumexp": lambda: x.logsumexp(1)}
        case "cross_entropy":
            return {"cross_entropy": lambda: functional.cross_entropy(x, buffers["keys"], reduction="none")}
        case "column_sum":
            return {"sum": lambda: x.sum(0, dtype=torch.float32)}
        case "softmax":
            return {"softmax": lambda: x.softmax(1)}
        case "compact":
            return {"masked_select": lambda: x.masked_select((x & 1).bool()), "index": lambda: x[x & 1 == 1]}
        case "top_k":
            largest = problem.kind == "max"
            if problem.k < x.shape[1]:
                return {"topk": lambda: x.topk(problem.k, largest=largest, sorted=not problem.any_order)}
            return {
                "sort": lambda: x.sort(descending=largest),
                "stable sort": lambda: x.sort(descending=largest, stable=True),
            }
        case "histogram":
            histc = {"histc": lambda: x.histc(problem.slots, 0, problem.slots)}
            # bincount waits for the GPU, so no graph can hold it.
            return histc if problem.is_small else histc | {"bincount": lambda: x.bincount(minlength=problem.slots)}
        case "scatter_rows" | "scatter_keys":
            keys = buffers["keys"]
            places = keys.long().view(-1, *[1] * (x.dim() - 1)).expand_as(x)
            if problem.reproducible:
                return {"deterministic index_add_": partial(deterministically, lambda: out.index_add_(0, keys, x))}
            if problem.kind == "add":
                return {
                    "index_add_": lambda: out.index_add_(0, keys, x),
                    "scatter_add_": lambda: out.scatter_add_(0, places, x),
                }
            return {
                "index_reduce_": lambda: out.index_reduce_(0, keys, x, "amax"),
                "scatter_reduce_": lambda: out.scatter_reduce_(0, places, x, "amax"),
            }
    return {}
