# RUN: %python %s
"""The oracle gives the answers that the dialect's definition spells out, and the history check can fail."""

import numpy as np
import oracle
from checks import Mismatch, exact, require_equal, require_serial_history
from elements import BF16, F32, I8, I32
from operations import Operation

NAN, INF = np.nan, np.inf
np.seterr(all="ignore")

for kind, nan, element, values, wanted in (
    ("max", "propagate", F32, [1, -NAN, INF], NAN),
    ("max", "ignore", F32, [NAN, -INF], -INF),
    ("max", "ignore", F32, [-0.0, 0.0, -0.0], 0.0),
    ("min", "propagate", F32, [0.0, -0.0], -0.0),
    ("min", "ignore", F32, [], NAN),
    ("min", "propagate", F32, [], INF),
    ("absmax", "propagate", F32, [2, -3], 3),
    ("add", "ignore", F32, [NAN, NAN], 0.0),
    ("add", "ignore", F32, [INF, -INF, 1], NAN),
    ("add", None, BF16, [256, 1, 1], 258),
    ("add", None, I8, [127, 1], -128),
    ("umax", None, I8, [-1, 127], -1),
    ("and", None, I8, [], -1),
):
    require_equal(f"{kind} of {values}", oracle.reduce(Operation(kind, nan), element.array(values), 0), wanted)

scanned = oracle.scan(Operation("add"), I32.array([1, 2, 4]), 0, exclusive=True, reverse=True)
require_equal("scan", scanned, [6, 4, 0])
require_equal("inc", oracle.update(Operation("inc"), I8.array([0, 2, 3, -1]), I8.array([3] * 4)), [1, 3, 0, 0])
require_equal("dec", oracle.update(Operation("dec"), I8.array([0, 2, 3, -1]), I8.array([3] * 4)), [3, 1, 2, 3])


def has_history(first, steps, last):
    olds, news = I32.array(steps).T
    try:
        require_serial_history(I32.array([first]), I32.array([last]), np.zeros(len(steps), int), olds, news, exact)
    except Mismatch:
        return False
    return True


assert has_history(0, [(1, 0), (0, 1), (0, 2)], 2)
assert not has_history(0, [(0, 1), (0, 1)], 1), "a lost update"
assert not has_history(0, [(0, 1), (1, 2)], 3), "an update too many"
assert not has_history(0, [(0, 1), (7, 7)], 1), "a value out of thin air"
