"""Combining values into the rows of an array, in place."""

import math
from typing import Any

import tile_mlir as T

from ._arrays import Strided, check_choice, check_nan_policy, copy, make_plan, outside_torch_compile, strided
from ._reproducible import add_reproducibly
from ._scattering import OPS, Scatter, Way, scatter


@T.kernel
def combine_values(
    index: T.Buffer, values: T.Buffer, out: T.Buffer, *, way: Way, op: str, nan_propagate: bool | None
) -> None:
    scatter(way, index, values, out, op, nan_propagate=nan_propagate)


def check_arrays(out: Strided, index: Strided, values: Strided) -> None:
    index.require("int", "uint")
    out.require("int", "uint", "float")
    if out.dtype.kind == "float" and out.dtype.bits < 16:
        raise TypeError(f"out has dtype {out.dtype}, but atomics compute only on floats of 16 bits or more")
    if values.dtype != out.dtype:
        raise TypeError(f"values has dtype {values.dtype}, but out has {out.dtype}")
    if out.ndim == 0:
        raise ValueError("out needs at least one axis")
    if values.ndim != out.ndim or values.shape[1:] != out.shape[1:]:
        raise ValueError(f"values has shape {values.shape}, but after the first axis needs that of out, {out.shape}")
    if index.shape not in (values.shape[:1], values.shape):
        raise ValueError(f"index has shape {index.shape}, but needs one key for each row or element of {values.shape}")


def check_options(dtype: T.DType, op: str, reproducible: bool, nan_propagate: bool | None) -> None:
    check_choice(op, "op", OPS)
    check_nan_policy(nan_propagate)
    if dtype.kind != "float":
        return
    if op.startswith("bit"):
        raise TypeError(f"op {op!r} needs integers, but out has dtype {dtype}")
    if op in ("min", "max"):
        if nan_propagate is None:
            raise TypeError(f"op {op!r} on {dtype} needs nan_propagate=True or False")
    elif nan_propagate is not None and not nan_propagate:
        raise ValueError(f"nan_propagate=False is for 'min' and 'max', not for op {op!r}")
    elif reproducible and (op == "prod" or dtype.bits > 32):
        raise ValueError(f"reproducible=True cannot serve op {op!r} on {dtype}; it sums floats of 16 and 32 bits")


def scatter_array(
    target: Strided, keys: Strided, source: Strided, op: str, reproducible: bool, nan_propagate: bool | None
) -> list[Strided]:
    if target.size == 0 or source.size == 0:
        return []

    width = math.prod(target.shape[1:])
    rest = (width,) if width > 1 else ()
    rows, source = target.reshape((target.shape[0], *rest)), source.reshape((source.shape[0], *rest))
    keys = keys if keys.ndim == 1 else keys.reshape(source.shape)
    is_float = target.dtype.kind == "float"
    if reproducible and is_float and op == "sum":
        add_reproducibly(rows, keys, source)
    else:
        policy = nan_propagate if is_float and op in ("min", "max") else None
        Scatter(keys, source, rows.shape[0]).launch(combine_values, rows, op=op, nan_propagate=policy)
    if rows.slot != target.slot:
        copy(rows.reshape(target.shape), target)
    return []


@outside_torch_compile
def scatter_reduce(
    out: Any, index: Any, values: Any, op: str, reproducible: bool = False, *, nan_propagate: bool | None = None
) -> Any:
    """Combines `values[i]` into `out[index[i]]` for each i, and returns `out`. An index out of range is skipped."""
    target, keys, source = strided(out, "out"), strided(index, "index"), strided(values, "values")
    check_arrays(target, keys, source)
    check_options(target.dtype, op, reproducible, nan_propagate)
    plan = make_plan("scatter_reduce", scatter_array, (target, keys, source), op, bool(reproducible), nan_propagate)
    plan.run(out, index, values)
    return out
