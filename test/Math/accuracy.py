# RUN: %python %s %{device}
"""Every math op against NumPy in long double. Prints each one's largest error, in units in the last place."""

import math

import numpy as np
import suite
from checks import require, show
from elements import BF16, F16, F32, F64, FLOATS, I1, I8, I32, I64, INDEX
from kernel import Case, Launch

WIDE = np.longdouble


def through_double(function):
    return lambda x: np.array([function(each) for each in x.astype(np.float64).tolist()], WIDE)


def round_half_away(x):
    return np.copysign(np.trunc(np.abs(x)) + (np.abs(x - np.trunc(x)) >= 0.5), x)


# The reference, and the ulps allowed in f32 and f64, as docs/math.md states them.
FUNCTIONS = {
    "math.absf": (np.abs, 0),
    "math.acos": (np.arccos, 3),
    "math.acosh": (np.arccosh, 4),
    "math.asin": (np.arcsin, 4),
    "math.asinh": (np.arcsinh, 4),
    "math.atan": (np.arctan, 2),
    "math.atan2": (np.arctan2, 3),
    "math.atanh": (np.arctanh, 4),
    "math.cbrt": (np.cbrt, 2),
    "math.ceil": (np.ceil, 0),
    "math.copysign": (np.copysign, 0),
    "math.cos": (np.cos, 2),
    "math.cosh": (np.cosh, 3),
    "math.erf": (through_double(math.erf), 3),
    "math.erfc": (through_double(math.erfc), 4),
    "math.exp": (np.exp, 3),
    "math.exp2": (np.exp2, 3),
    "math.expm1": (np.expm1, 2),
    "math.floor": (np.floor, 0),
    "math.log": (np.log, 2),
    "math.log10": (np.log10, 1),
    "math.log1p": (np.log1p, 2),
    "math.log2": (np.log2, 2),
    "math.powf": (np.power, 1),
    "math.round": (round_half_away, 0),
    "math.roundeven": (np.rint, 0),
    "math.rsqrt": (lambda x: 1 / np.sqrt(x), 2),
    "math.sin": (np.sin, 2),
    "math.sinh": (np.sinh, 4),
    "math.sqrt": (np.sqrt, 0.501),
    "math.tan": (np.tan, 4),
    "math.tanh": (np.tanh, 3),
    "math.trunc": (np.trunc, 0),
    "arith.divf": (np.divide, 0.501),
    "arith.remf": (np.fmod, 0),
}
# The range tried under fastmath<afn>, and the error allowed, relative to the larger of the result and 1.
APPROXIMATE = {
    "math.cos": (-math.pi, math.pi, 2**-19),
    "math.exp": (-20, 20, 2**-18),
    "math.exp2": (-100, 100, 2**-21),
    "math.log": (1e-9, 100, 2**-20),
    "math.log10": (1e-9, 100, 2**-20),
    "math.log2": (1e-9, 100, 2**-20),
    "math.powf": (0.1, 4, 2**-18),
    "math.rsqrt": (1e-9, 100, 2**-21),
    "math.sin": (-math.pi, math.pi, 2**-19),
    "math.sqrt": (0, 100, 2**-21),
    "math.tan": (-1, 1, 2**-18),
    "math.tanh": (-20, 20, 2**-10),
}
# The f32 and the f64 that come closest to a multiple of pi / 2.
HARDEST_ANGLES = (16367173 * 2.0**72, 6381956970095103 * 2.0**797)


def launch_of(draw):
    return Launch((256,), grid=1024 if draw.on_gpu or draw.full else 8)


def specials(element):
    limits = element.limits
    edges = [0, limits.smallest_subnormal, limits.smallest_normal, 0.5, 1, 2, 2.5, 3, limits.max, np.inf, np.nan]
    return element.array([sign * float(edge) for edge in edges for sign in (1, -1)])


def arguments(draw, element, count):
    """Any bits, values of every moderate size, and those beside which some function is ill-conditioned or overflows."""
    rng, limits, part = draw.rng, element.limits, count // 4
    if element.size == 2 and count >= 2 << 16:
        return element.from_bits(rng.permutation(count))
    logs = [math.log(limit) for limit in (limits.max, limits.smallest_normal, limits.smallest_subnormal)]
    edges = [1, *logs, logs[0] + math.log(2), math.sqrt(-logs[1]), limits.maxexp, limits.minexp, *HARDEST_ANGLES]
    edges += [math.pi / 2 * turns for turns in (1, 2, 3, *rng.integers(1 << 17, size=3))]
    nudges = 1 + rng.normal(size=part) * 2 ** rng.uniform(-limits.nmant - 6, -3, part)
    values = [
        element.from_bits(rng.integers(1 << 64, size=part, dtype=np.uint64)),
        element.array(rng.normal(size=part)),
        element.array(rng.choice([-1, 1], part) * 2 ** rng.uniform(-12, 12, part)),
        element.array(rng.choice([-1, 1], part) * rng.choice(edges, part) * nudges),
    ]
    return rng.permutation(np.concatenate(values))


def operands_of(draw, name, reference, element, count):
    x, edges = arguments(draw, element, count), specials(element)
    if getattr(reference, "nin", 1) == 1:
        return [np.concatenate([edges, x[len(edges) :]])]
    y = arguments(draw, element, count)
    if name == "math.powf":
        # Random operands nearly always overflow or underflow.
        x[::2] = np.abs(x[::2])
        logs = draw.rng.uniform(-1.1, 1.05, count) * math.log(element.limits.max)
        y[::2] = element.array(logs / np.log(x.astype(np.float64)))[::2]
        y[1::4] = np.rint(y[1::4])
    pairs = [each.ravel() for each in np.meshgrid(edges, edges)]
    return [np.concatenate([edge, rest[len(edge) :]]) for edge, rest in zip(pairs, (x, y), strict=True)]


def widen(values):
    return values.astype(np.float64).astype(WIDE)


def check_ulps(title, element, operands, got, wanted, allowed):
    """An infinity counts as the float after the largest. Zeros, infinities and NaNs are due exactly."""
    limits, operands, got = element.limits, [each.ravel() for each in operands], widen(got.ravel())
    top = np.ldexp(WIDE(1), limits.maxexp)
    exponent = np.clip(np.frexp(np.clip(wanted, -top, top))[1] - 1, limits.minexp, limits.maxexp - 1)
    ulps = np.abs(np.clip(got, -top, top) - np.clip(wanted, -top, top)) / np.ldexp(WIDE(1), exponent - limits.nmant)
    is_due = (wanted == 0) | ~np.isfinite(wanted)
    ulps[np.isnan(got) | (np.signbit(got) != np.signbit(wanted)) | (is_due & (got != wanted))] = np.inf
    ulps[np.isnan(got) & np.isnan(wanted)] = 0
    worst = np.argmax(ulps)
    print(f"{title}: {ulps[worst]:.2f}")
    place = ", ".join(show(each[worst]) for each in operands)
    bound = allowed if element.size > 2 else min(allowed, 0.501)
    require(ulps[worst] <= bound, f"at {place}: {got[worst]} is {ulps[worst]:.2f} ulp from {wanted[worst]}")


def function_case(draw, name, element):
    reference, allowed = FUNCTIONS[name]
    case, width = Case(f"{name} {element}", launch_of(draw)), draw.pick([None, None, 2, 3])
    shape = (case.launch.total, width) if width else (case.launch.total,)
    operands = operands_of(draw, name, reference, element, math.prod(shape))
    for letter, values in zip("xy", operands, strict=False):
        case.input(letter, element, values.reshape(shape))
    case.emit(f"%r = {name} {', '.join(['%x', '%y'][: len(operands)])} : {element.vector(width)}")
    case.output("r", element, width)
    title = f"{name} {element}"
    case.check(lambda got: check_ulps(title, element, operands, got["r"], reference(*map(widen, operands)), allowed))
    return case


def functions(draw):
    for name, element in draw.share([(name, element) for name in FUNCTIONS for element in FLOATS], 2):
        yield function_case(draw, name, element)


def approximation_case(draw, name):
    low, high, allowed = APPROXIMATE[name]
    reference = FUNCTIONS[name][0]
    case = Case(f"{name} afn", launch_of(draw))
    x = F32.array(draw.rng.uniform(low, high, case.launch.total))
    operands = [x, x[::-1]][: getattr(reference, "nin", 1)]
    for letter, values in zip("xy", operands, strict=False):
        case.input(letter, F32, values)
    case.emit(f"%r = {name} {', '.join(['%x', '%y'][: len(operands)])} fastmath<afn> : f32")
    case.output("r", F32)

    def check(got):
        wanted = reference(*map(widen, operands))
        error = np.max(np.abs(got["r"] - wanted) / np.maximum(np.abs(wanted), 1))
        print(f"{name} afn: 2^{np.log2(error):.1f}")
        require(error <= allowed, f"the error is {error}")

    case.check(check)
    return case


def approximations(draw):
    return (approximation_case(draw, name) for name in draw.share(list(APPROXIMATE), 2))


def integer_exponent_case(draw, element, integer):
    case = Case(f"math.fpowi {element} {integer}", launch_of(draw))
    x = operands_of(draw, "", None, element, case.launch.total)[0]
    logs = draw.rng.uniform(-1, 1, len(x)) * math.log(element.limits.max)
    n = np.clip(np.nan_to_num(logs / np.log(np.abs(x.astype(np.float64)))), -(2.0**62), 2.0**62)
    n = integer.array(I64.array(n) + draw.rng.integers(-3, 4, len(x)))
    case.input("x", element, x)
    case.input("n", integer, n)
    case.emit(f"%r = math.fpowi %x, %n : {element}, {integer}")
    case.output("r", element)
    title = f"math.fpowi {element}"
    case.check(lambda got: check_ulps(title, element, [x, n], got["r"], np.power(widen(x), n.astype(WIDE)), 1))
    return case


def integer_exponents(draw):
    for element, integer in draw.share([(F16, I8), (BF16, I32), (F32, I32), (F32, I64), (F64, I32), (F64, I64)], 2):
        yield integer_exponent_case(draw, element, integer)
    for integer in draw.share([I8, I32, I64, INDEX], 2):
        case = Case(f"math.ipowi {integer}", launch_of(draw))
        x, n = draw.rng.choice([-7, -2, -1, 1, 2, 3, 100], 64), draw.rng.integers(-4, 70, 64)
        wanted = [pow(a, abs(b), 1 << 64) if b >= 0 or abs(a) == 1 else 0 for a, b in np.c_[x, n].tolist()]
        case.input("x", integer, np.resize(x, case.launch.total))
        case.input("n", integer, np.resize(n, case.launch.total))
        case.emit(f"%r = math.ipowi %x, %n : {integer}")
        case.result("r", integer, np.resize(integer.from_bits(wanted), case.launch.total))
        yield case


def others_case(draw, element):
    case = Case(f"classes, clampf, fma, sincos and constant powers {element}", launch_of(draw))
    x = operands_of(draw, "", None, element, case.launch.total)[0]
    wide = widen(x)
    case.input("x", element, x)
    is_normal = np.isfinite(wide) & (np.abs(wide) >= float(element.limits.smallest_normal))
    classes = {"isnan": np.isnan(wide), "isinf": np.isinf(wide), "isfinite": np.isfinite(wide), "isnormal": is_normal}
    for name, wanted in classes.items():
        case.emit(f"%{name} = math.{name} %x : {element}")
        case.result(name, I1, wanted)
    case.emit(f"""
        %low = arith.constant -1.0 : {element}
        %three = arith.constant 3.0 : {element}
        %clamped = math.clampf %x to [%low, %three] : {element}
        %fused = math.fma %x, %three, %low : {element}
        %cube = math.powf %x, %three : {element}
        %square = math.fpowi %x, %c2_i32 : {element}, i32
        %fourth = math.fpowi %x, %c4_i32 : {element}, i32
        %sine, %cosine = math.sincos %x : {element}""")
    results = {
        "clamped": (np.clip(wide, -1, 3), 0),
        "fused": (wide * 3 - 1, 0.501),
        "square": (wide**2, 0.501),
        "cube": (wide**3, 2),
        "fourth": (wide**4, 2),
        "sine": (np.sin(wide), 2),
        "cosine": (np.cos(wide), 2),
    }
    for name in results:
        case.output(name, element)
    case.check(lambda got: [check_ulps(f"{n} {element}", element, [x], got[n], *each) for n, each in results.items()])
    return case


def others(draw):
    return (others_case(draw, element) for element in draw.share(FLOATS, 2))


def exact_results(draw):
    """Results that a program may compare with == or round down."""
    for element in draw.share([F32, F64], 2):
        case = Case(f"exact results {element}", launch_of(draw))
        n = np.resize(np.arange(1, 11), case.launch.total)
        for number, (text, x, wanted) in enumerate(
            [
                ("math.exp %x", 0 * n, 1),
                ("math.exp2 %x", n, 2**n),
                ("math.log2 %x", 2**n, n),
                ("math.log10 %x", 10**n, n),
                ("math.cbrt %x", n**3, n),
                ("math.powf %x, %x", n % 8, (n % 8) ** (n % 8)),
            ]
        ):
            case.input(f"x{number}", element, x)
            case.emit(f"%r{number} = {text.replace('%x', f'%x{number}')} : {element}")
            case.result(f"r{number}", element, wanted)
        yield case


GENERATORS = (functions, approximations, integer_exponents, others, exact_results)
if __name__ == "__main__":
    suite.main(*GENERATORS)
