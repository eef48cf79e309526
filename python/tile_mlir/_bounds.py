"""What tracing knows of an integer's range, so that a guard that cannot matter is never emitted."""

import operator
from typing import NamedTuple


class Bounds(NamedTuple):
    """Both ends are included."""

    low: int
    high: int

    def allows(self, number: int) -> bool:
        return self.low <= number <= self.high

    def is_within(self, other: "Bounds") -> bool:
        return other.low <= self.low <= self.high <= other.high

    def __or__(self, other: "Bounds") -> "Bounds":
        return Bounds(min(self.low, other.low), max(self.high, other.high))


def bounds_of_result(symbol: str, a: Bounds, b: Bounds) -> Bounds | None:
    """The bounds of the exact result, before it wraps, or None if they are not worked out."""
    monotonic = {"+": operator.add, "-": operator.sub, "*": operator.mul}
    if b.low > 0:
        monotonic["//"] = operator.floordiv
    if b.is_within(Bounds(0, 64)):
        monotonic |= {"<<": operator.lshift, ">>": operator.rshift}
    if symbol in monotonic:
        corners = [monotonic[symbol](left, right) for left in a for right in b]
        return Bounds(min(corners), max(corners))
    if symbol == "%" and b.low >= 0:
        return Bounds(0, max(b.high - 1, 0))
    if symbol in ("//", "ceildiv") and a.low >= 0 and b.low >= 0:
        return Bounds(0, a.high)
    if symbol == "&" and (a.low >= 0 or b.low >= 0):
        return Bounds(0, min(each.high for each in (a, b) if each.low >= 0))
    if symbol in ("|", "^") and a.low >= 0 and b.low >= 0:
        return Bounds(0, (1 << max(a.high, b.high).bit_length()) - 1)
    return None
