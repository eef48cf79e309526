"""The operands and the checks of atomic accesses, which threads and tiles share.

`cells` gives each accessed element's cell in a `Memory`, or -1 where it is masked off or out of bounds.
"""

import numpy as np
import oracle
import samples
from checks import atomic_equality, exact, require, require_equal, require_serial_history
from elements import I1, bits


def _final(memory, results, cells):
    final = memory.final(results)
    untouched = final.copy()
    untouched[cells[cells >= 0]] = memory.initial[cells[cells >= 0]]
    require_equal(f"untouched cells of {memory}", untouched, memory.initial, exact)
    return final


def _require_zero_where_off(name, got, cells):
    require_equal(f"masked-off elements of {name}", np.where(cells < 0, got, np.zeros_like(got)), 0, exact)


def check_update(memory, results, operation, cells, operands, olds=None):
    """With `olds`, the values that the atomics returned, operands need not be free of rounding."""
    final, live = _final(memory, results, cells), cells >= 0
    equality = atomic_equality(operation)
    if olds is not None:
        _require_zero_where_off("old", olds, cells)
        news = oracle.update(operation, olds[live], operands[live])
        require_serial_history(memory.initial, final, cells[live], olds[live], news, equality)
    elif operation.kind == "xchg":
        holds_an_operand = cells[live][bits(final[cells[live]]) == bits(operands[live])]
        strays = np.setdiff1d(cells[live], holds_an_operand)
        require(not strays.size, f"cells {strays[:8]} of {memory} hold none of the values written to them")
    else:
        wanted = oracle.scatter(operation, memory.initial, cells[live], operands[live])
        require_equal(str(memory), final, wanted, equality)


def swap_operands(rng, element, size, shape):
    """Memory, expected and new values from a pool so small that many swaps succeed, with pairs that `==` gets wrong."""
    pool = samples.any_bits(rng, element, 2)
    if element.is_float:
        pool = np.concatenate([element.array([0.0, -0.0]), rng.choice(samples.nans(element), 2, replace=False)])
    elif element is I1:
        pool = element.array([False, True])
    else:
        pool = np.concatenate([pool, pool[:1] ^ element.limits.min, element.array([0])])
    return rng.choice(pool, size), rng.choice(pool, shape), rng.choice(pool, shape)


def check_swap(memory, results, cells, expected, new, olds, oks):
    final, live = _final(memory, results, cells), cells >= 0
    _require_zero_where_off("old", olds, cells)
    swapped = live & (bits(olds) == bits(expected))
    require_equal("ok", oks, swapped)
    require_serial_history(memory.initial, final, cells[live], olds[live], np.where(swapped, new, olds)[live], exact)


def loaded(memory, cells, pad=0):
    return np.where(cells >= 0, memory.initial[cells], memory.element.array(pad))
