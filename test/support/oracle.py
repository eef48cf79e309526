"""What each operation means, in NumPy. Nothing here comes from the compiler.

Float sums and products are computed in f64 and rounded once. That is the exact answer for the values of `samples`,
which are drawn so that no grouping rounds on the way.
"""

import ml_dtypes
import numpy as np
from elements import bits, is_float

UFUNCS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "abssum": np.add,
    "min": np.minimum,
    "max": np.maximum,
    "absmax": np.maximum,
    "umin": np.minimum,
    "umax": np.maximum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
EXTREMES = ("min", "max", "absmax")
MAGNITUDES = ("abssum", "absmax")
# The integer kinds that read their terms as unsigned.
UNSIGNED = ("umin", "umax", *MAGNITUDES)
# As a signed integer, true is -1.
ON_FLAGS = {"min": "or", "max": "and", "umin": "and", "umax": "or"}


def _get_kind(operation, dtype):
    return ON_FLAGS.get(operation.kind, operation.kind) if dtype == np.bool_ else operation.kind


def identity(operation, dtype):
    kind = _get_kind(operation, dtype)
    if kind in ("and", "umin"):
        return ~np.zeros((), dtype)
    if kind in ("min", "max") and not is_float(dtype):
        return np.array(np.iinfo(dtype).max if kind == "min" else np.iinfo(dtype).min, dtype)
    if kind in EXTREMES and operation.nan == "ignore":
        return np.array(np.nan, dtype)
    if kind in ("min", "max"):
        greatest = np.inf if np.isinf(np.array(np.inf).astype(dtype)) else float(ml_dtypes.finfo(dtype).max)
        return np.array(greatest if kind == "min" else -greatest, dtype)
    return np.array(kind == "mul", dtype)


def _running_extreme(operation, terms):
    # A sign and a magnitude, as one integer, rank -0 below +0.
    magnitude = np.abs(terms).view(np.int64)
    rank = np.where(np.signbit(terms), -magnitude - 1, magnitude)
    nan = np.isnan(terms)
    loser = np.iinfo(np.int64).max if operation.kind == "min" else np.iinfo(np.int64).min
    best = UFUNCS[operation.kind].accumulate(np.where(nan, loser, rank), -1)
    value = np.where(best < 0, -(-best - 1).view(np.float64), best.view(np.float64))
    gives_nan = np.logical_and if operation.nan == "ignore" else np.logical_or
    return np.where(gives_nan.accumulate(nan, -1), np.nan, value)


def _running(operation, terms):
    """Combines each prefix of the last axis."""
    ufunc = UFUNCS[_get_kind(operation, terms.dtype)]
    if is_float(terms.dtype):
        return _running_extreme(operation, terms) if operation.kind in EXTREMES else ufunc.accumulate(terms, -1)
    if operation.kind in ("umin", "umax", "absmax"):
        return ufunc.accumulate(bits(terms), -1).view(terms.dtype)
    return ufunc.accumulate(terms, -1, terms.dtype)


def _make_terms(operation, values, working):
    if operation.kind in MAGNITUDES:
        values = np.abs(values.astype(working) if is_float(working) else values)
    if operation.kind in UNSIGNED and not is_float(working):
        return bits(np.asarray(values)).astype(working)
    if values.dtype == np.bool_ and operation.kind in ("min", "max"):
        return np.where(values, -1, 0).astype(working)
    return np.asarray(values).astype(working)


def _prefixes(operation, values, axis, mask, init, dtype):
    """The results for the first 0, 1, ... n elements of `axis`, along the last axis."""
    working = np.dtype(np.float64) if is_float(dtype) else dtype
    terms = _make_terms(operation, values, working)
    neutral = identity(operation, dtype).astype(working)
    if operation.nan == "ignore":
        mask = mask & ~np.isnan(terms)
    terms = np.moveaxis(np.where(mask, terms, neutral), axis, -1)
    first = np.broadcast_to(neutral if init is None else init.astype(working), terms.shape[:-1])
    return _running(operation, np.concatenate([first[..., None], terms], -1)).astype(dtype)


def reduce(operation, values, axis, mask=True, init=None, dtype=None):
    return _prefixes(operation, values, axis, mask, init, dtype or values.dtype)[..., -1]


def scan(operation, values, axis, exclusive=False, reverse=False, mask=True):
    if reverse:
        mask = np.flip(np.broadcast_to(mask, values.shape), axis)
        return np.flip(scan(operation, np.flip(values, axis), axis, exclusive, mask=mask), axis)
    prefixes = _prefixes(operation, values, axis, mask, None, values.dtype)
    return np.moveaxis(prefixes[..., :-1] if exclusive else prefixes[..., 1:], -1, axis)


def arg_reduce(operation, values, axis, mask=True):
    """The result of `reduce`, and the lowest index that counts and holds it, or 0."""
    best = reduce(operation, values, axis, mask)
    terms = np.abs(values) if operation.kind == "absmax" else values
    holds = bits(terms) == bits(np.expand_dims(best, axis))
    if operation.nan == "propagate":
        holds |= np.isnan(terms)
    elif operation.nan == "ignore":
        holds &= ~np.isnan(terms)
    return best, np.argmax(holds & mask, axis).astype(np.int32)


def top_k(operation, values, axis, k, mask=True):
    """The k best elements that count, the earlier of equals first, and their indices. Then the identity and 0."""
    terms = np.abs(values) if operation.kind == "absmax" else values
    mask, nan = np.broadcast_to(mask, values.shape), np.zeros(values.shape, bool)
    if is_float(terms.dtype):
        wide = terms.astype(np.float64)
        nan, magnitude = np.isnan(wide), np.abs(wide).view(np.int64)
        rank = np.where(nan, 0, np.where(np.signbit(wide), ~magnitude, magnitude))
    else:
        rank = _make_terms(operation, values, np.dtype(np.uint64 if operation.kind in UNSIGNED else np.int64))
    rank = rank if operation.kind in ("min", "umin") else ~rank
    order = np.lexsort((rank, nan ^ (operation.nan == "propagate"), ~mask), axis).take(range(k), axis)
    counts = np.take_along_axis(mask, order, axis)
    best = np.where(counts, np.take_along_axis(terms, order, axis), identity(operation, terms.dtype))
    return best, np.where(counts, order, 0).astype(np.int32)


def update(operation, old, operand):
    """What one atomic leaves in memory, rounded to the element type."""
    if operation.kind == "xchg":
        return operand
    if operation.kind == "inc":
        return np.where(bits(old) >= bits(operand), 0, old + 1).astype(old.dtype)
    if operation.kind == "dec":
        return np.where((old == 0) | (bits(old) > bits(operand)), operand, old - 1)
    return reduce(operation, operand[..., None], -1, init=old)


def scatter(operation, memory, cells, operands):
    """The flat `memory` after every operand has updated its cell, in order. Sums round once."""
    result = memory.copy()
    order = np.argsort(cells, kind="stable")
    touched, starts = np.unique(cells[order], return_index=True)
    counts = np.diff([*starts, len(cells)])
    # Cells with equally many updates form one matrix.
    for count in np.unique(counts):
        chosen = touched[counts == count]
        terms = operands[order[starts[counts == count, None] + np.arange(count)]]
        if operation.kind in UFUNCS:
            result[chosen] = reduce(operation, terms, 1, init=memory[chosen])
        else:
            for column in terms.T:
                result[chosen] = update(operation, result[chosen], column)
    return result
