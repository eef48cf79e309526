"""PyTorch's ways to solve each problem."""

import warnings

import torch

from ..workloads import Run, Workload

warnings.filterwarnings("ignore", "index_reduce.* is in beta")


def candidates(workload: Workload) -> dict[str, Run]:
    problem, buffers = workload.problem, workload.buffers
    x, out = next(iter(buffers.values())), buffers["out"]
    match problem.family:
        case "total":
            return {"sum": x.sum}
        case "argmax":
            return {"argmax": x.argmax, "max": lambda: x.max(0).indices}
        case "row_max":
            return {"amax": lambda: x.amax(1), "max": lambda: x.max(1).values}
        case "column_sum":
            return {"sum": lambda: x.sum(0, dtype=torch.float32)}
        case "softmax":
            return {"softmax": lambda: x.softmax(1)}
        case "compact":
            return {"masked_select": lambda: x.masked_select((x & 1).bool()), "index": lambda: x[x & 1 == 1]}
        case "top_k":
            largest = problem.kind == "max"
            if problem.k < x.shape[1]:
                return {"topk": lambda: x.topk(problem.k, largest=largest)}
            return {
                "sort": lambda: x.sort(descending=largest),
                "stable sort": lambda: x.sort(descending=largest, stable=True),
            }
        case "histogram":
            bins = problem.slots
            return {"histc": lambda: x.histc(bins, 0, bins), "bincount": lambda: x.bincount(minlength=bins)}
        case "scatter_rows" | "scatter_keys":
            keys = buffers["keys"]
            places = keys.long().view(-1, *[1] * (x.dim() - 1)).expand_as(x)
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
