"""What the `arith` ops that are undefined for some scalars give on tiles, worked out in Python's unbounded integers."""

import math

import numpy as np
from elements import bits


def _truncated(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _unless_by_zero(divide):
    return lambda a, b, width: divide(a, b) if b else 0


# Whether each op reads its operands as signed, and its result before wrapping.
DIVISIONS = {
    "divsi": (True, _unless_by_zero(_truncated)),
    "divui": (False, _unless_by_zero(_truncated)),
    "remsi": (True, _unless_by_zero(lambda a, b: a - b * _truncated(a, b))),
    "remui": (False, _unless_by_zero(lambda a, b: a % b)),
    "floordivsi": (True, _unless_by_zero(lambda a, b: a // b)),
    "ceildivsi": (True, _unless_by_zero(lambda a, b: -(-a // b))),
    "ceildivui": (False, _unless_by_zero(lambda a, b: -(-a // b))),
}
SHIFTS = {
    "shli": (False, lambda a, b, width: a << min(b, width)),
    "shrui": (False, lambda a, b, width: a >> min(b, width)),
    "shrsi": (True, lambda a, b, width: a >> min(b % 2**width, width)),
}
CONVERSIONS = ("fptosi", "fptoui")


def _wrapped(element, integers, shape):
    return element.from_bits([each % 2 ** (8 * element.size) for each in integers]).reshape(shape)


def binary(op, element, a, b):
    is_signed, compute = (DIVISIONS | SHIFTS)[op]
    left, right = ((each if is_signed else bits(each)).ravel().tolist() for each in map(element.array, (a, b)))
    results = (compute(x, y, 8 * element.size) for x, y in zip(left, right, strict=True))
    return _wrapped(element, results, np.shape(a))


def convert(op, element, floats):
    width = 8 * element.size
    low, high = (-(2 ** (width - 1)), 2 ** (width - 1) - 1) if op == "fptosi" else (0, 2**width - 1)
    values = np.asarray(floats).astype(np.float64).ravel().tolist()
    return _wrapped(element, (0 if math.isnan(x) else int(min(max(x, low), high)) for x in values), np.shape(floats))
