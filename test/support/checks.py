"""Comparisons of a kernel's results with the oracle's, with messages that locate a difference."""

from collections import Counter, defaultdict

import numpy as np
from elements import bits, is_float


class Mismatch(Exception):
    """The tools did something other than what the dialect defines."""


def require(condition, message):
    if not condition:
        raise Mismatch(message)


def show(value):
    value = np.asarray(value)
    return f"{float(value)!r} (0x{int(bits(value)):x})" if is_float(value.dtype) else str(value)


def exact(values):
    """Tells every bit pattern apart. This and the next two are the senses in which results can be equal."""
    return bits(values)


def any_nan(values):
    """Which NaN comes out of arithmetic is unspecified."""
    return bits(
        np.where(np.isnan(values), np.array(np.nan, values.dtype), values) if is_float(values.dtype) else values
    )


def any_nan_or_zero(values):
    """So is the sign of a zero that an atomic add leaves."""
    return any_nan(np.where(values == 0, np.zeros_like(values), values))


def atomic_equality(operation):
    return {"xchg": exact, "add": any_nan_or_zero, "sub": any_nan_or_zero}.get(operation.kind, any_nan)


def _require_none(what, wrong, got, wanted):
    if wrong.any():
        places = [tuple(map(int, place)) for place in np.argwhere(wrong)[:4]]
        details = "; ".join(f"{list(at)} is {show(got[at])}, not {show(wanted[at])}" for at in places)
        raise Mismatch(f"{what}: {wrong.sum()} of {wrong.size} elements differ: {details}")


def require_equal(what, got, wanted, equality=any_nan):
    wanted = np.broadcast_to(np.asarray(wanted).astype(got.dtype), got.shape)
    _require_none(what, np.asarray(equality(got) != equality(wanted)), got, wanted)


def require_close(what, got, wanted, tolerance):
    wanted = np.broadcast_to(wanted, got.shape)
    _require_none(what, ~(np.abs(got.astype(np.float64) - wanted) <= tolerance), got, wanted)


def require_serial_history(initial, final, cells, olds, news, equality):
    """Each atomic took its cell from `olds` to `news`. Some order of them all must lead from `initial` to `final`.

    That order is an Euler path through the cell's values: it exists if each value is left as often as it is entered,
    and all can be reached from the first.
    """

    def states(places, values):
        return list(zip(places.tolist(), equality(values).tolist(), strict=True))

    touched = np.unique(cells)
    first, last = states(touched, initial[touched]), states(touched, final[touched])
    sources, targets = states(cells, olds), states(cells, news)
    balance = Counter(first + targets)
    balance.subtract(last + sources)
    broken = [state for state, excess in balance.items() if excess]

    steps = defaultdict(list)
    for source, target in zip(sources, targets, strict=True):
        steps[source].append(target)
    pending = first
    while pending:
        pending.extend(steps.pop(pending.pop(), ()))

    if broken or steps:
        cell, value = min(broken or steps)
        mine = np.flatnonzero(cells == cell)
        history = ", ".join(f"{show(olds[step])} -> {show(news[step])}" for step in mine[:12])
        raise Mismatch(
            f"cell {cell} has no serial history from {show(initial[cell])} to {show(final[cell])}: it breaks at "
            f"0x{value:x}. Its {len(mine)} steps begin {history}"
        )
