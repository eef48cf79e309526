"""The bounded cache of one kernel's traces, and of their variants."""

import itertools
from dataclasses import dataclass

from ._guards import Guards
from ._source import KernelSource
from ._traced import Options
from ._types import DType
from ._variants import Variants, clock

Key = tuple[object, ...]

# Many traces may give one source, as when each launch has a new lambda for a constant.
TRACES_PER_SOURCE = 4
PLAIN_CONSTANTS = {int, bool, str, type(None), DType}


def key_of_constant(constant: object) -> object:
    """Is equal only for constants that a trace cannot tell apart."""
    kind = type(constant)
    if kind is float:  # Python holds 0.0 and -0.0 to be equal, but not NaN and NaN.
        return kind, repr(constant)
    if kind is tuple:
        return kind, *map(key_of_constant, constant)  # type: ignore[call-overload]
    if kind in PLAIN_CONSTANTS or kind.__eq__ is object.__eq__:
        return kind, constant
    # A class's own `==` and `repr` may both leave out a field.
    return kind, constant, repr(constant), repr(getattr(constant, "__dict__", None))


@dataclass(eq=False, slots=True)
class Trace:
    variants: Variants
    guards: Guards
    needless: int = 0
    """How many traces in a row have given the source that the one before did."""


class Cache:
    """Drops the variants that were used longest ago. Only `traces` may be read without the kernel's lock."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.traces: dict[Key, Trace] = {}
        self._variants: dict[tuple[KernelSource, Options], Variants] = {}

    def variants(self, source: KernelSource, options: Options) -> Variants:
        if (source, options) not in self._variants:
            self._variants[source, options] = Variants(source, options)
        variants = self._variants[source, options]
        variants.last_use = next(clock)
        if len(self._variants) > self.size:
            dropped = self._variants.pop(min(self._variants, key=lambda each: self._variants[each].last_use))
            self.traces = {each: trace for each, trace in self.traces.items() if trace.variants is not dropped}
        return variants

    def add_trace(self, key: Key, trace: Trace) -> None:
        self.traces[key] = trace
        if len(self.traces) > TRACES_PER_SOURCE * self.size:
            # A constant's hash may have changed since it went in, so the oldest cannot be looked up.
            self.traces = dict(itertools.islice(self.traces.items(), 1, None))
