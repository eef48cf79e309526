"""Awkward test values whose result does not depend on the order in which they are combined."""

import numpy as np
from elements import I1, bits


def any_bits(rng, element, shape):
    """Every bit pattern is possible; floats are often NaNs, zeros, infinities or subnormals."""
    if element is I1:
        return rng.random(shape) < 0.5
    values = element.from_bits(rng.integers(0, 2**64, shape, np.uint64))
    return np.where(rng.random(shape) < 0.2, rng.choice(corners(element), shape), values)


def nans(element):
    """Quiet and signalling, with both signs and the least and greatest payloads."""
    if element.size == 1:
        every = element.from_bits(np.arange(256))
        return every[np.isnan(every)]
    infinity, sign = int(bits(element.array(np.inf))), 1 << (8 * element.size - 1)
    quiet = 1 << (element.precision - 2)
    payloads = (1, quiet - 1, quiet, 2 * quiet - 1)
    return element.from_bits([infinity | payload | negative for payload in payloads for negative in (0, sign)])


def corners(element):
    limits = element.limits
    if not element.is_float:
        return element.array([0, 1, -1, limits.min, limits.min + 1, limits.max])
    positive = element.array([0, float(limits.smallest_subnormal), float(limits.tiny), float(limits.max), np.inf])
    return np.concatenate([positive, -positive, nans(element)])


def lines(shape, axis):
    """Numbers the lines along `axis`: the groups of a reduction."""
    kept = [1 if dimension == axis else extent for dimension, extent in enumerate(shape)]
    return np.broadcast_to(np.arange(np.prod(kept, dtype=int)).reshape(kept), shape)


class Terms:
    """Draws values to combine. Those with one number in `groups` meet, and share a flavour."""

    def __init__(self, rng, element, groups):
        self.rng, self.element, self.groups, self.shape = rng, element, groups, groups.shape
        self.count = np.bincount(groups.ravel())[groups]

    def rarely(self, per_group):
        return self.rng.random(self.shape) * self.count < per_group

    def per_group(self, choices):
        return self.rng.choice(choices, self.groups.max() + 1)[self.groups]

    def flavour(self, *flavours):
        choice = self.per_group(len(flavours))
        return np.take_along_axis(np.stack([self.element.array(each) for each in flavours]), choice[None], 0)[0]

    def sprinkle(self, values, specials, per_group=0.7):
        chosen = self.rng.choice(self.element.array(specials), self.shape)
        return np.where(self.rarely(per_group), chosen, self.element.array(values))

    def all_nans(self):
        return self.rng.choice(nans(self.element), self.shape)

    def integers(self, kind):
        element = self.element
        if element is I1:
            return (
                any_bits(self.rng, I1, self.shape)
                if kind == "xor"
                else self.rarely(0.7) ^ (kind in ("and", "max", "umin"))
            )
        values = element.from_bits(self.rng.integers(0, 2**64, self.shape, np.uint64))
        if kind == "mul":
            return values | 1
        if kind in ("and", "or"):
            one_bit = element.from_bits(1 << self.rng.integers(0, 8 * element.size, self.shape).astype(np.uint64))
            sparse = element.array(np.where(self.rarely(4 * element.size), one_bit, 0))
            return ~sparse if kind == "and" else sparse
        if kind in ("inc", "dec"):
            # These commute only when they wrap at the same value.
            return element.array(self.per_group([0, 1, 5, 100, -1, -3]))
        if kind in ("min", "max", "umin", "umax", "absmax"):
            low, high = element.limits.min, element.limits.max
            ties = self.rng.integers(-2, 3, self.shape)
            return self.flavour(values, values | low, values & high, ties, self.sprinkle(values, corners(element)))
        return values

    def summands(self, precision, subnormals):
        element = self.element
        # There is room for one more term: a starting value.
        limit = np.minimum(2**precision // (self.count + 1), 2**element.precision - 1)
        units = self.rng.integers(-np.maximum(limit, 1), np.maximum(limit, 1), endpoint=True)
        units = np.where((limit > 0) | self.rarely(2**precision / 4), units, 0)
        # The 8-bit formats are given sums that overflow, too.
        plain = units * (2.0**-10 if element.size > 1 else self.per_group([2.0**-6, 1, 16]))
        tiny = units * float(element.limits.smallest_subnormal) if subnormals else plain
        infinite = self.sprinkle(plain, [np.inf, -np.inf], 1.5)
        with_nans = self.sprinkle(plain, nans(element))
        return self.flavour(plain, plain, np.abs(plain), plain, tiny, tiny, infinite, with_nans, self.all_nans())

    def factors(self, precision):
        magnitudes = [2, 0.5, 1.5] if precision >= 24 else [2, 0.5]
        plain = self.sprinkle(np.ones(self.shape), magnitudes, 3) * self.element.array(
            self.rng.choice([1, -1], self.shape)
        )
        extreme = self.sprinkle(plain, [0.0, -0.0, np.inf, -np.inf], 1.5)
        return self.flavour(
            plain, plain, plain, plain, extreme, self.sprinkle(plain, nans(self.element)), self.all_nans()
        )

    def contenders(self):
        element = self.element
        numbers = any_bits(self.rng, element, self.shape)
        numbers = np.where(np.isfinite(numbers), numbers, element.array(1))
        signs = self.per_group([1.0, -1.0])
        zeros = np.copysign(0.0, np.where(self.rarely(0.7), signs, -signs))
        subnormals = self.rng.integers(-100, 100, self.shape) * float(element.limits.smallest_subnormal)
        return self.flavour(
            numbers,
            np.abs(numbers),
            -np.abs(numbers),
            zeros,
            subnormals,
            self.rng.integers(-2, 3, self.shape),
            signs * np.inf,
            self.sprinkle(numbers, nans(element)),
            self.sprinkle(numbers, corners(element), 4),
            self.sprinkle(self.all_nans(), [-np.inf, np.inf, -3, 0.0, -0.0]),
        )


def terms(rng, operation, element, groups, rounds_each_step=False, subnormals=True):
    """Values in the shape of `groups`. Float sums and products are exact in f32, or else in `element` itself."""
    draw = Terms(rng, element, np.atleast_1d(groups))
    precision = element.is_float and (element.precision if rounds_each_step else max(element.precision, 24))
    if operation.kind == "xchg":
        values = any_bits(rng, element, draw.shape)
    elif not element.is_float:
        values = draw.integers(operation.kind)
    elif operation.kind in ("add", "sub", "abssum"):
        values = draw.summands(precision, subnormals)
    elif operation.kind == "mul":
        values = draw.factors(precision)
    else:
        values = draw.contenders()
    return values.reshape(np.shape(groups))


def updates(rng, operation, element, size, cells, subnormals=True):
    """The contents of `size` cells of memory, and an operand for each of `cells`."""
    groups = np.concatenate([np.arange(size), np.clip(cells, 0, None).ravel()])
    values = terms(rng, operation, element, groups, rounds_each_step=True, subnormals=subnormals)
    memory, operands = values[:size], values[size:].reshape(cells.shape)
    if operation.kind in ("inc", "dec"):
        memory = element.array(rng.integers(-4, 8, size))
    return memory, operands


def mask(rng, shape):
    return np.asarray(rng.random(shape) < rng.choice([0.1, 0.5, 0.9]))
