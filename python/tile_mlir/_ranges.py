"""The counters of loops that run on the device."""

from collections.abc import Iterator

from ._assertions import device_assert
from ._bounds import Bounds
from ._types import index, uint64, weak_index
from ._values import Operand, UnknownWhileTracingError, Value, arithmetic, as_index, as_integer, as_value, select


def refuse_overflow(stop: Value, step: Value) -> None:
    """`scf.for` adds the step before it compares, so a counter that wrapped would carry on."""
    if stop.bounds.high - 1 + step.bounds.high > index.highest:
        device_assert(stop <= index.highest - (step - 1), "a loop's stop plus its step must fit in an index")


def count_turns(start: Value, stop: Value, step: Value) -> Value:
    """`len(range(start, stop, step))`. The distance is unsigned, since it may not fit in an `index`."""
    if step.bounds.allows(0):
        device_assert(step != 0, "a loop's step must not be zero")
    rises = step > 0
    low, high = select(rises, start, stop), select(rises, stop, start)
    turns = arithmetic("ceildiv", (high - low).astype(uint64), abs(step).astype(uint64))
    return select(low < high, turns.astype(index), 0)


def bounds_of_counter(start: Bounds, stop: Bounds, step: Bounds) -> Bounds:
    return Bounds(
        start.low if step.low >= 0 else min(start.low, stop.low + 1),
        start.high if step.high <= 0 else max(start.high, stop.high - 1),
    )


class Range:
    """Like `range`, but a `for` over it is never unrolled.

    `scf.for` only counts upwards, from `low` to `high` in steps of `by`. `at` maps its counter to the range's.
    """

    def __init__(self, start: Operand, stop: Operand | None = None, step: Operand = 1, /, *, reverse: bool = False):
        if not isinstance(step, Value) and step == 0:
            raise ValueError("a loop's step must not be zero")
        self._start, self._stop, self._step = map(as_index, (0, start, step) if stop is None else (start, stop, step))
        self._reverse, self._rises = reverse, self._step.bounds.low > 0 and not reverse
        if self._rises:
            refuse_overflow(self._stop, self._step)
            self.low, self.high, self.by = self._start, self._stop, self._step
        else:
            self.low, self.high, self.by = as_index(0), count_turns(self._start, self._stop, self._step), as_index(1)

    def at(self, counter: Value) -> Value:
        if not self._rises:
            counter = self._start + (self.high - 1 - counter if self._reverse else counter) * self._step
        bounds = bounds_of_counter(self._start.bounds, self._stop.bounds, self._step.bounds)
        return as_value(counter, weak_index)._within(bounds)

    def contains(self, item: Operand) -> Value:
        """Python's `in` would make a `bool` of what `__contains__` gives."""
        number = as_integer(item).astype(index)
        is_above = (self._start <= number) & (number < self._stop)
        is_below = (self._stop < number) & (number <= self._start)
        return select(self._step > 0, is_above, is_below) & ((number - self._start) % self._step == 0)

    def __reversed__(self) -> "Range":
        return Range(self._start, self._stop, self._step, reverse=not self._reverse)

    def __iter__(self) -> Iterator[Value]:
        """A rewritten `for` does not call this."""
        raise UnknownWhileTracingError(
            "the length of this range is known only as the kernel runs, so it must stand by itself after `in`, in a "
            "`for` statement of a kernel or of a helper that is marked with @T.function. Elsewhere write @T.loop"
        )


range = Range
