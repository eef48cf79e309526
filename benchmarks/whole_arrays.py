"""Our contender among libraries: the one call of `tile_mlir.ops` that solves each problem."""

from collections.abc import Mapping
from typing import Any

import tile_mlir.ops as ops

from .problems import Problem


def solve(problem: Problem, buffers: Mapping[str, Any]) -> Any:
    x = next(iter(buffers.values()))
    match problem.family:
        case "total":
            return ops.reduce(x, "sum")
        case "column_sum":
            return ops.reduce(x, "sum", 0)
        case "row_max":
            return ops.reduce(x, "max", 1, nan_propagate=True)
        case "row_cumsum" | "middle_cumsum":
            return ops.scan(x, "sum", 1, dtype=x.dtype)
        case "softmax":
            return ops.softmax(x, 1)
        case "top_k" if problem.k == x.shape[1]:
            return ops.sort(x, 1, nan_propagate=False)
        case "top_k":
            return ops.top_k(x, problem.k, problem.kind, 1, nan_propagate=True)
        case "histogram":
            return ops.bincount(x, problem.slots)
        case "scatter_rows" | "scatter_keys":
            return ops.scatter_reduce(buffers["out"], buffers["keys"], x, "sum", reproducible=problem.reproducible)
    raise ValueError(f"no function solves {problem}")
