"""Each problem's data, and the check of a result against a float64 or exact reference."""

import math
from collections.abc import Callable
from typing import TypeAlias

import torch
from torch import Tensor
from torch.nn import functional

from .problems import CHAIN_STEPS, EPSILON, INPUTS, LONG_TYPE_NAMES, Buffer, Problem

Result: TypeAlias = Tensor | tuple[Tensor, Tensor]
"""A selection gives values and their indices."""
Check = Callable[[Result], None]
Run = Callable[[], Result | None]
"""Solves a problem, into the workload's buffers or into the result that it returns."""


def allocate(buffer: Buffer, device: str) -> Tensor:
    dtype = getattr(torch, LONG_TYPE_NAMES[buffer.type])
    return torch.empty(buffer.offset + buffer.size, dtype=dtype, device=device)[buffer.offset :].view(buffer.shape)


class Workload:
    def __init__(self, problem: Problem, device: str = "cuda") -> None:
        torch.manual_seed(0)
        self.problem = problem
        self.buffers = {name: allocate(buffer, device) for name, buffer in problem.buffers.items()}
        if problem.keys:
            self.buffers["keys"].copy_(draw_keys(problem, device))
        self.check: Check = globals()[problem.family](problem, **self.buffers)

    def reset(self) -> None:
        """Starts an accumulator at its identity, and poisons whatever must be written."""
        for name, tensor in self.buffers.items():
            if name == "count":
                tensor.zero_()
            elif name == "out" and self.problem.accumulates:
                tensor.fill_(-math.inf if self.problem.kind == "max" else 0)
            elif name not in INPUTS:
                tensor.fill_(math.nan if tensor.is_floating_point() else -2)

    def result(self) -> Result:
        out = self.buffers["out"]
        if self.problem.family == "top_k":
            return out, self.buffers["places"]
        return out[: int(self.buffers["count"])] if self.problem.family == "compact" else out


def draw_keys(problem: Problem, device: str) -> Tensor:
    length, slots = problem.input.shape[0], problem.slots
    if problem.keys == "zipf":
        weights = 1 / torch.arange(1, slots + 1, dtype=torch.float64, device=device)
        thresholds = weights.cumsum(0)[:-1] / weights.sum()
        ranks = torch.bucketize(torch.rand(length, dtype=torch.float64, device=device), thresholds)
        return torch.randperm(slots, device=device)[ranks]
    keys = torch.randint(slots, (length,), device=device)
    return keys.sort().values if problem.keys == "sorted" else keys


def require(right: Tensor) -> None:
    if not right.all():
        raise AssertionError(f"wrong result in {int((~right).sum())} of {right.numel()} places")


def within(expected: Tensor, error: Tensor | float = 0) -> Check:
    def check(result: Tensor) -> None:
        got = result.reshape(expected.shape).double()
        require((got == expected) | ((got - expected).abs() <= error) | (got.isnan() & expected.isnan()))

    return check


def near(expected: Tensor, scale: float) -> Check:
    """Accepts the rounding of the result's own type, on values as large as `scale` or the expected one."""

    def check(result: Tensor) -> None:
        tolerance = 0.0
        if result.is_floating_point():
            tolerance = {torch.float64: 1e-12, torch.float32: 1e-4}.get(result.dtype, 2 * torch.finfo(result.dtype).eps)
        within(expected, tolerance * (expected.abs() + scale))(result)

    return check


def sum_of_normals(expected: Tensor, terms: Tensor | int, dtype: torch.dtype) -> Check:
    """Accepts what adding standard normal terms one by one can give, in any order.

    Each of n additions rounds a partial sum of about sqrt(n), so the errors add up to about 0.3 n units of rounding.
    A wide row comes close to that average, which shows lost terms where one 16-bit element could not.
    """
    scale = terms * torch.finfo(dtype).eps / 2 if dtype.is_floating_point else 0
    check_elements = within(expected, 8 * scale)

    def check(result: Tensor) -> None:
        check_elements(result)
        if result.dim() == 2 and result.shape[1] >= 128:
            require((result - expected).square().mean(1, keepdim=True).sqrt() <= 0.75 * scale)

    return check


def fill(x: Tensor) -> Tensor:
    """Draws `x` from a normal distribution, a wide one for integers, and gives it in float64."""
    return (x.normal_() if x.is_floating_point() else x.copy_(torch.randn_like(x, dtype=torch.float32) * 16)).double()


# One function for each family: it fills the inputs, and returns the check.


def chain(problem: Problem, x: Tensor, out: Tensor) -> Check:
    own = value = x.uniform_().double()
    for _ in range(CHAIN_STEPS):
        value = (value.sum() if problem.kind == "add" else value.max()) / 1024 + own
    return within(value, 1e-6)


def copy(problem: Problem, x: Tensor, out: Tensor) -> Check:
    return within(fill(x))


def gelu(problem: Problem, x: Tensor, out: Tensor) -> Check:
    return near(functional.gelu(fill(x)), 0.01)


def total(problem: Problem, x: Tensor, out: Tensor) -> Check:
    return near(x.normal_().sum(dtype=torch.float64), math.sqrt(len(x)) / 4)


def argmax(problem: Problem, x: Tensor, **outputs: Tensor) -> Check:
    ties = torch.randint(x.numel(), (3,), device=x.device)
    x.normal_()[ties] = 100
    return within(ties.min())


def row_sum(problem: Problem, x: Tensor, out: Tensor) -> Check:
    return near(fill(x).sum(1), math.sqrt(x.shape[1]))


def row_cumsum(problem: Problem, x: Tensor, out: Tensor) -> Check:
    return near(fill(x).cumsum(1), math.sqrt(x.shape[1]))


middle_sum, middle_cumsum = row_sum, row_cumsum


def row_max(problem: Problem, x: Tensor, out: Tensor) -> Check:
    fill(x)
    if x.is_floating_point():
        x.view(-1)[torch.randint(x.numel(), (len(x) // 16,), device=x.device)] = math.nan
    return within(x.double().amax(1))


def row_argmax(problem: Problem, x: Tensor, out: Tensor) -> Check:
    return within(fill(x).argmax(1))


def column_sum(problem: Problem, x: Tensor, out: Tensor) -> Check:
    return sum_of_normals(fill(x).sum(0), len(x), out.dtype)


def softmax(problem: Problem, x: Tensor, out: Tensor) -> Check:
    return near(fill(x).softmax(1), torch.finfo(out.dtype).tiny)


def rms_norm(problem: Problem, x: Tensor, weight: Tensor, out: Tensor) -> Check:
    return near(functional.rms_norm(fill(x), weight.shape, fill(weight), EPSILON), 1)


def layer_norm(problem: Problem, x: Tensor, weight: Tensor, bias: Tensor, out: Tensor) -> Check:
    return near(functional.layer_norm(fill(x), weight.shape, fill(weight), fill(bias), EPSILON), 1)


def variance(problem: Problem, x: Tensor, out: Tensor) -> Check:
    return near(fill(x).var(1, correction=0), 0)


def log_sum_exp(problem: Problem, x: Tensor, out: Tensor) -> Check:
    return near(fill(x).logsumexp(1), 1)


def cross_entropy(problem: Problem, x: Tensor, keys: Tensor, out: Tensor) -> Check:
    return near(functional.cross_entropy(fill(x), keys.random_(x.shape[1]), reduction="none"), 1)


def recurrence(problem: Problem, x: Tensor, decay: Tensor, out: Tensor) -> Check:
    """Each pass doubles the number of steps that a state and its factor cover."""
    states, factors, reach = fill(x), decay.uniform_(0.9, 1).double(), 1
    while reach < x.shape[1]:
        states[:, reach:] += factors[:, reach:] * states[:, :-reach]
        factors[:, reach:] = factors[:, reach:] * factors[:, :-reach]
        reach *= 2
    return near(states, 1)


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
    descending = problem.kind == "max"
    expected = x.normal_().sort(descending=descending).values[:, : problem.k]

    def check(result: Result) -> None:
        values, places = result
        require((values.sort(descending=descending).values if problem.any_order else values) == expected)
        require((places >= 0) & (places < x.shape[1]))
        require(x.gather(1, places.long()) == values)
        require(places.sort().values.diff() > 0)

    return check


def scatter_rows(problem: Problem, x: Tensor, keys: Tensor, out: Tensor) -> Check:
    fill(x)
    if problem.half_zeros:
        x.masked_fill_(torch.rand_like(x) < 0.5, 0)
    expected, column = torch.zeros_like(out, dtype=torch.float64), (-1, *[1] * (x.dim() - 1))
    if problem.kind == "max":
        places = keys.long().view(column).expand_as(x)
        return within(expected.fill_(-math.inf).scatter_reduce_(0, places, x.double(), "amax"))
    terms = keys.bincount(minlength=problem.slots).view(column)
    return sum_of_normals(expected.index_add_(0, keys, x.double()), terms, out.dtype)


scatter_keys = scatter_rows


def histogram(problem: Problem, keys: Tensor, out: Tensor) -> Check:
    return within(keys.bincount(minlength=problem.slots))


def tickets(problem: Problem, keys: Tensor, out: Tensor, count: Tensor) -> Check:
    """Each key's tickets, placed after those of the lower keys, must name every element once."""
    sizes = keys.bincount(minlength=problem.slots)
    firsts = (sizes.cumsum(0) - sizes)[keys]

    def check(result: Tensor) -> None:
        require((count == sizes) & (result >= 0).all() & (result < sizes[keys]).all())
        require((firsts + result).sort().values.diff() == 1)

    return check
