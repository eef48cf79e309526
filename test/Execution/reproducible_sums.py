# RUN: %python %s %{device}
"""Sums through `tile.to_fixed` have exactly the bits that the ops' description gives in unbounded integers, and so the
same on every chip. Those bits are within the stated bound of the exact sum."""

import math
from fractions import Fraction

import numpy as np
import samples
import suite
from checks import exact, require
from elements import BF16, F16, F32, F64, I32, I64
from kernel import Launch
from tiles import TileCase

SLOTS = 24


def unit_of(bound, terms):
    above = max(math.frexp(bound)[1], -126) if bound else -126
    return Fraction(2) ** (above + (terms - 1).bit_length() - 62)


def to_fixed(term, bound, terms):
    if math.isinf(term):
        return 0, 1 if term > 0 else 2
    return (round(Fraction(term) / unit_of(bound, terms)), 0) if abs(term) <= bound else (0, 3)


def rounded(number, element):
    """To nearest even, once."""
    exponent = max(abs(number.numerator).bit_length() - number.denominator.bit_length(), element.limits.minexp)
    step = Fraction(2) ** (exponent - element.limits.nmant)
    return element.array(math.copysign(round(number / step) * step, number))


def from_fixed(fixed, flags, bound, terms, element):
    if flags or abs(fixed) > 2**62:
        return element.array({1: math.inf, 2: -math.inf}.get(flags, math.nan))
    return rounded(fixed * unit_of(bound, terms), element)


def draw_terms(rng, element, keys):
    """Each slot has a scale and a spread of its own. Some cancel, and some get a NaN or infinities."""
    limits = element.limits
    tops = rng.integers(limits.minexp - limits.nmant, limits.maxexp - 1, SLOTS)
    tops[:2] = limits.minexp, limits.maxexp - 1
    exponents = tops[keys] - rng.integers(0, rng.choice([1, 8, 40, 200], SLOTS)[keys])
    terms = element.array(np.ldexp(rng.uniform(-1, 1, keys.shape), exponents))
    for slot in range(2, 8):
        (places,) = np.nonzero(keys == slot)
        terms[places[1:-1:2]] = -terms[places[:-2:2]]
    for slot, specials in enumerate(([np.inf], [-np.inf], [np.inf, -np.inf], samples.nans(element)[:1]), start=8):
        terms[np.flatnonzero(keys == slot)[: len(specials)]] = specials
    return terms


def scattered(draw):
    """The terms of a block's loop meet in memory, or first in a private copy or a cache."""
    factors = {"threads": (32, 96), "way": ("plain", "", "budget(160)"), "terms": (600, 2**20, 2**40)}
    for element, form in draw.covering((F32, F32, F16, BF16), **factors):
        case = TileCase(f"sum of {element} {form}", Launch((form["threads"],), grid=2))
        keys = draw.rng.permutation(np.arange(600) % SLOTS)
        terms, most = draw_terms(draw.rng, element, keys), form["terms"]
        wide = terms.astype(float)
        bounds = np.array([np.abs(wide[(keys == slot) & np.isfinite(wide)]).max() for slot in range(SLOTS)])
        bounds[12] /= 2  # A term past its bound must show.
        x, picks = case.buffer("x", element, terms.reshape(2, -1)), case.buffer("keys", I32, keys.reshape(2, -1))
        limits = case.buffer("bounds", F32, bounds)
        sums, flags = (case.buffer(*each, np.zeros(SLOTS), written=True) for each in (("sums", I64), ("flags", I32)))
        body = f"""
            scf.for %first = %c0 to %c300 step %c100 {{
              %t = tile.load {x}[%bid, %first] : {element.tensor([100])}, {x.type}
              %k = tile.load {picks}[%bid, %first] : tensor<100xi32>, {picks.type}
              %b = tile.load {limits}[%k : tensor<100xi32>] : tensor<100xf32>, {limits.type}
              %q, %f = tile.to_fixed %t bound(%b) terms({most}) : {element.tensor([100])}
              tile.atomic_rmw add %q, {sums}[%k : tensor<100xi32>] order(relaxed) : tensor<100xi64>, {sums.type}
              tile.atomic_rmw or %f, {flags}[%k : tensor<100xi32>] order(relaxed) : tensor<100xi32>, {flags.type}
            }}"""
        way = form["way"]
        case.emit(body if way == "plain" else f"tile.privatize {sums} {way} : {sums.type} {{{body}\n}}")
        case.workgroup_bytes += 16 * 1024

        @case.check
        def _(got, keys=keys, wide=wide, bounds=limits.contents, most=most):
            for slot, bound in enumerate(bounds.tolist()):
                own = wide[keys == slot].tolist()
                fixed, special = zip(*(to_fixed(each, bound, most) for each in own), strict=True)
                wanted, found = (sum(fixed), np.bitwise_or.reduce(special)), (got["sums"][slot], got["flags"][slot])
                require(found == wanted, f"slot {slot} has {found}, not {wanted}")
                if not any(special):
                    unit = unit_of(bound, most)
                    error = abs(int(found[0]) * unit - sum(map(Fraction, own)))
                    require(error <= len(own) * unit / 2, f"slot {slot} is off by {float(error / unit)} units")

        yield case


def totals(draw):
    """Ties, results that overflow or are subnormal, and totals that too many terms have pushed past the range."""
    rng, launch = draw.rng, Launch((128,), grid=2)
    for element, width in (F16, None), (BF16, 2), (F32, None), (F64, None):
        terms = draw.pick([1, 1000, 2**26])
        shape = (launch.total, width) if width else (launch.total,)
        ties = (2 * rng.integers(0, 2 ** min(element.precision, 54), shape) + 1) << rng.integers(0, 8, shape)
        fixed = np.where(rng.random(shape) < 0.5, ties + rng.integers(-1, 2, shape), rng.integers(0, 2**62, shape))
        fixed = (fixed >> rng.choice([0, 0, 30], shape)) * rng.choice([-1, 1], shape)
        fixed.flat[:6] = 0, 2**62, -(2**62), 2**62 + 1, -(2**62) - 1, -(2**63)
        flags = rng.choice([0] * 12 + [1, 2, 3], shape)
        flags.flat[:6] = 0
        bounds = F32.array(np.ldexp(1.5, rng.integers(*((-10, 60) if element is F16 else (-149, 128)), shape)))
        case = TileCase(f"from_fixed {element.vector(width)} terms={terms}", launch)
        for each in ("fixed", I64, fixed), ("flags", I32, flags), ("bound", F32, bounds):
            case.input(*each)
        case.emit(f"%sum = tile.from_fixed %fixed, %flags bound(%bound) terms({terms}) : {element.vector(width)}")
        rows = zip(*(each.ravel().tolist() for each in (fixed, flags, bounds)), strict=True)
        case.result("sum", element, np.reshape([from_fixed(*row, terms, element) for row in rows], shape), width, exact)
        yield case


suite.main(scattered, totals)
