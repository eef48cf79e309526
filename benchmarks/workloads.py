"""Each problem's data on the GPU, and the check of a result against a float64 or exact reference."""

import math
from collections.abc import Callable
from typing import TypeAlias

import torch
from torch import Tensor

from .rows import CHAIN_STEPS, LONG_TYPE_NAMES, Problem

Result: TypeAlias = Tensor | tuple[Tensor, Tensor]
"""A selection gives values and their indices."""
Check = Callable[[Result], None]
Run = Callable[[], Result | None]
"""Solves a problem, into the workload's buffers or into the result that it returns."""


class Workload:
    def __init__(self, problem: Problem) -> None:
        torch.manual_seed(0)
        self.problem = problem
        self.buffers = {
            name: torch.empty(buffer.shape, dtype=getattr(torch, LONG_TYPE_NAMES[buffer.type]), device="cuda")
            for name, buffer in problem.buffers.items()
        }
        if problem.keys:
            self.buffers["keys"].copy_(draw_keys(problem))
        self.check: Check = globals()[problem.family](problem, **self.buffers)

    def reset(self) -> None:
        """Starts an accumulator at its identity, and poisons whatever must be written."""
        for name, tensor in self.buffers.items():
            if name == "count":
                tensor.zero_()
            elif name == "out" and (self.problem.slots or self.problem.family in ("total", "column_sum")):
                tensor.fill_(-math.inf if self.problem.kind == "max" else 0)
            elif name not in ("x", "keys"):
                tensor.fill_(math.nan if tensor.is_floating_point() else -2)

    def result(self) -> Result:
        out = self.buffers["out"]
        if self.problem.family == "top_k":
            return out, self.buffers["places"]
        return out[: int(self.buffers["count"])] if self.problem.family == "compact" else out


def draw_keys(problem: Problem) -> Tensor:
    length, slots = problem.input.shape[0], problem.slots
    if problem.keys == "zipf":
        weights = 1 / torch.arange(1, slots + 1, dtype=torch.float64, device="cuda")
        thresholds = weights.cumsum(0)[:-1] / weights.sum()
        ranks = torch.bucketize(torch.rand(length, dtype=torch.float64, device="cuda"), thresholds)
        return torch.randperm(slots, device="cuda")[ranks]
    keys = torch.randint(slots, (length,), device="cuda")
    return keys.sort().values if problem.keys == "sorted" else keys


def require(right: Tensor) -> None:
    if not right.all():
        raise AssertionError(f"wrong result in {int((~right).sum())} of {right.numel()} places")


def within(expected: Tensor, error: Tensor | float = 0) -> Check:
    def check(result: Tensor) -> None:
        got = result.reshape(expected.shape).double()
        require((got == expected) | ((got - expected).abs() <= error) | (got.isnan() & expected.isnan()))

    return check


def sum_of_normals(expected: Tensor, terms: Tensor | int, dtype: torch.dtype) -> Check:
    """Accepts what adding standard normal terms one by one can give, in any order.

    Each of n additions rounds a partial sum of about sqrt(n), so the errors add up to about 0.3 n units of rounding.
    A whole row comes close to that average, which shows lost terms where one 16-bit element could not.
    """
    scale = terms * torch.finfo(dtype).eps / 2
    check_elements = within(expected, 8 * scale)

    def check(result: Tensor) -> None:
        check_elements(result)
        if result.dim() == 2:
            require((result - expected).square().mean(1, keepdim=True).sqrt() <= 0.75 * scale)

    return check


# One function for each family: it fills the inputs, and returns the check.


def chain(problem: Problem, x: Tensor, out: Tensor) -> Check:
    own = value = x.uniform_().double()
    for _ in range(CHAIN_STEPS):
        value = (value.sum() if problem.kind == "add" else value.max()) / 1024 + own
    return within(value, 1e-6)


def total(problem: Problem, x: Tensor, out: Tensor) -> Check:
    # Rounding costs about 0.1; a lost block of 4096 terms, about 64.
    return within(x.normal_().sum(dtype=torch.float64), 1.0)


def argmax(problem: Problem, x: Tensor, **outputs: Tensor) -> Check:
    ties = torch.randint(x.numel(), (3,), device="cuda")
    x.normal_()[ties] = 100
    return within(ties.min())


def row_max(problem: Problem, x: Tensor, out: Tensor) -> Check:
    x.normal_().view(-1)[torch.randint(x.numel(), (1000,), device="cuda")] = math.nan
    return within(x.double().amax(1))


def column_sum(problem: Problem, x: Tensor, out: Tensor) -> Check:
    return sum_of_normals(x.normal_().sum(0, dtype=torch.float64), len(x), out.dtype)


def softmax(problem: Problem, x: Tensor, out: Tensor) -> Check:
    expected = x.normal_().double().softmax(1)
    return within(expected, expected * torch.finfo(out.dtype).eps)


def compact(problem: Problem, x: Tensor, **outputs: Tensor) -> Check:
    x.random_(1 << 30)
    expected = x[x % 2 == 1].sort().values

    def check(result: Tensor) -> None:
        if len(result) != len(expected):
            raise AssertionError(f"kept {len(result)} elements, not {len(expected)}")
        require(result.sort().values == expected)

    return check


def top_k(problem: Problem, x: Tensor, **outputs: Tensor) -> Check:
    """Accepts ties in any order, since PyTorch promises none."""
    expected = x.normal_().sort(descending=problem.kind == "max").values[:, : problem.k]

    def check(result: Result) -> None:
        values, places = result
        require(values == expected)
        require((places >= 0) & (places < x.shape[1]))
        require(x.gather(1, places.long()) == expected)
        require(places.sort().values.diff() > 0)

    return check


def scatter_rows(problem: Problem, x: Tensor, keys: Tensor, out: Tensor) -> Check:
    x.normal_()
    if problem.half_zeros:
        x.masked_fill_(torch.rand_like(x) < 0.5, 0)
    expected = torch.zeros_like(out, dtype=torch.float64)
    if problem.kind == "max":
        places = keys.long()[:, None].expand_as(x)
        return within(expected.fill_(-math.inf).scatter_reduce_(0, places, x.double(), "amax"))
    terms = keys.bincount(minlength=problem.slots)[:, None]
    return sum_of_normals(expected.index_add_(0, keys, x.double()), terms, out.dtype)


def scatter_keys(problem: Problem, x: Tensor, keys: Tensor, out: Tensor) -> Check:
    expected = keys.bincount(x.normal_().double(), minlength=problem.slots)
    return sum_of_normals(expected, keys.bincount(minlength=problem.slots), out.dtype)


def histogram(problem: Problem, keys: Tensor, out: Tensor) -> Check:
    return within(keys.bincount(minlength=problem.slots))
