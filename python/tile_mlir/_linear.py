"""Integers as linear forms, by which tracing knows that `tile[i * 8 : (i + 1) * 8]` has a constant length."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

# A larger expression counts as a new unknown, so that tracing a long chain of ops stays linear in time.
MAX_UNKNOWNS, MAX_DEPTH = 8, 3


class Term(NamedTuple):
    """An unknown such as `row * width`, which is the same one each time that it is computed."""

    symbol: str
    operands: Hashable
    depth: int


@dataclass(frozen=True)
class LinearForm:
    """`constant` plus each unknown times its factor. No factor is 0."""

    constant: int
    factors: Mapping[Hashable, int]

    def __add__(self, other: "LinearForm") -> "LinearForm":
        sums = {
            each: self.factors.get(each, 0) + other.factors.get(each, 0) for each in (*self.factors, *other.factors)
        }
        return LinearForm(self.constant + other.constant, {each: factor for each, factor in sums.items() if factor})

    def __mul__(self, scale: int) -> "LinearForm":
        return LinearForm(self.constant * scale, {each: old * scale for each, old in self.factors.items() if scale})

    def __sub__(self, other: "LinearForm") -> "LinearForm":
        return self + other * -1


def form_of_result(symbol: str, a: LinearForm, b: LinearForm) -> LinearForm | None:
    """The form of the exact result, before it wraps, or None if it has none."""
    if symbol in ("+", "-") and len(a.factors.keys() | b.factors.keys()) <= MAX_UNKNOWNS:
        return a + b if symbol == "+" else a - b
    if symbol == "*" and not (a.factors and b.factors):
        return a * b.constant if a.factors else b * a.constant
    if symbol == "<<" and not b.factors and 0 <= b.constant < 64:
        return a * (1 << b.constant)
    if symbol == ">>" and not b.factors and 0 <= b.constant < 64:
        return form_of_quotient("//", a, 1 << b.constant)
    if symbol in ("//", "ceildiv") and not b.factors and b.constant > 0:
        return form_of_quotient(symbol, a, b.constant)
    return form_of_term(symbol, a, b)


def form_of_quotient(symbol: str, dividend: LinearForm, divisor: int) -> LinearForm | None:
    """Only what the divisor's multiples leave is rounded, so `(i + 8) // 4` is `i // 4 + 2`."""
    factors = {each: whole for each, factor in dividend.factors.items() if (whole := factor // divisor)}
    quotient = LinearForm(dividend.constant // divisor, factors)
    rest = dividend - quotient * divisor
    if not rest.factors:
        return quotient + LinearForm(int(symbol == "ceildiv" and rest.constant > 0), {})
    rounded = form_of_term(symbol, rest, LinearForm(divisor, {}))
    return quotient + rounded if rounded and len(factors) < MAX_UNKNOWNS else None


def form_of_term(symbol: str, a: LinearForm, b: LinearForm) -> LinearForm | None:
    depth = 1 + max((each.depth for each in (*a.factors, *b.factors) if isinstance(each, Term)), default=0)
    operands = tuple((each.constant, frozenset(each.factors.items())) for each in (a, b))
    return LinearForm(0, {Term(symbol, operands, depth): 1}) if depth <= MAX_DEPTH else None
