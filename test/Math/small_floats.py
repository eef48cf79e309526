# RUN: %python %s %{device}
# RUN: %if !on-gpu %{ %python %s --only=tile --target=sm_89 --target=gfx950 --target=gfx1201 %}
"""Conversions to and from floats of up to 8 bits, and arithmetic on them, against ml_dtypes."""

import ml_dtypes
import numpy as np
import samples
import suite
from checks import any_nan, exact, require_equal
from elements import BF16, F16, F32, F64, FLOAT8S, FLOATS, I1, I8
from kernel import Case, Launch
from tiles import TileCase

FORMATS = {
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E4M3": ml_dtypes.float8_e4m3,
    "f8E3M4": ml_dtypes.float8_e3m4,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "f8E4M3B11FNUZ": ml_dtypes.float8_e4m3b11fnuz,
    "f6E2M3FN": ml_dtypes.float6_e2m3fn,
    "f6E3M2FN": ml_dtypes.float6_e3m2fn,
    "f4E2M1FN": ml_dtypes.float4_e2m1fn,
}
LAUNCH = Launch((256,), grid=4)


def boundaries(values, wide):
    """Each value, each midpoint and both of its neighbours in `wide`, and what lies beyond the range."""
    steps = np.unique(np.abs(values[np.isfinite(values)]))
    steps = np.append(steps, 2 * steps[-1] - steps[-2])
    middles = wide.array((steps[1:] + steps[:-1]) / 2)
    # ml_dtypes rounds an f64 to f32 first, so a neighbour is at least an f32's step away.
    step = 2.0 ** -min(wide.limits.nmant, 23)
    near = [middles.astype(np.float64) * (1 + sign * step) for sign in (-1, 0, 1)]
    beyond = [wide.limits.smallest_subnormal, wide.limits.max, np.inf] + ([np.nan] if np.isnan(values).any() else [])
    positive = np.concatenate([steps, *near, np.array(beyond, np.float64)])
    return wide.array(np.resize(np.concatenate([positive, -positive]), (LAUNCH.total, 2)))


def conversion_case(name, wide):
    small, case = FORMATS[name], Case(f"{name} and {wide}", LAUNCH)
    width = ml_dtypes.finfo(small).bits
    codes = np.resize(np.arange(1 << width, dtype=np.uint8), LAUNCH.total)
    values = codes.view(small).astype(np.float64)
    x = boundaries(values, wide)
    case.input("code", I8, codes)
    case.input("x", wide, x)
    case.emit(f"""
        %code.wide = arith.extui %code : i8 to i16
        %bits = arith.trunci %code.wide : i16 to i{width}
        %small = arith.bitcast %bits : i{width} to {name}
        %widened = arith.extf %small : {name} to {wide}
        %rounded = arith.truncf %x : vector<2x{wide}> to vector<2x{name}>
        %rounded.bits = arith.bitcast %rounded : vector<2x{name}> to vector<2xi{width}>
        %rounded.wide = arith.extui %rounded.bits : vector<2xi{width}> to vector<2xi16>
        %narrowed = arith.trunci %rounded.wide : vector<2xi16> to vector<2xi8>""")
    case.result("widened", wide, values)
    case.output("narrowed", I8, 2)
    wanted = x.astype(np.float64).astype(small).astype(np.float64)
    case.check(lambda got: require_equal("narrowed", got["narrowed"].view(small).astype(np.float64), wanted))
    return case


def conversions(draw):
    return (conversion_case(*row) for row in draw.share([(name, wide) for name in FORMATS for wide in FLOATS], 4))


def saturate(x, element):
    largest = float(element.limits.max)
    return element.array(x.astype(np.float64).clip(-largest, largest))


def tile_case(small, wide):
    """Whether or not the chip has instructions, every bit must agree, save where a NaN has first been widened."""
    case = TileCase(f"tiles of {small} and {wide}", Launch((256,), grid=2))
    values = small.from_bits(np.arange(512).reshape(2, 256) // [[1], [2]])
    x = boundaries(values[0].astype(np.float64), wide).reshape(2, -1)[:, :768]
    small_line, wide_line = case.load("small", small, values), wide.tensor((256,))
    wide_tile, small_tile = case.load("x", wide, x), small.tensor((768,))
    case.emit(f"""
        %widened = arith.extf %small : {small_line} to {wide_line}
        %rounded = arith.truncf %x : {wide_tile} to {small_tile}
        %saturated = tile.truncf_sat %x : {wide_tile} to {small_tile}""")
    case.tile_result("widened", wide, (256,), values.astype(np.float64))
    case.tile_result("rounded", small, (768,), x.astype(np.float64), equality=exact if wide is F32 else any_nan)
    nan = small.from_bits(0x80 if small.name.endswith("FNUZ") else 0x7F)
    case.tile_result("saturated", small, (768,), np.where(np.isnan(x), nan, saturate(x, small)), equality=exact)
    return case


def tiles(draw):
    # Every chip converts every format from f32, since each has instructions for other formats.
    rows = draw.share([(small, wide) for small in FLOAT8S for wide in (F16, BF16, F64)], 3)
    return (tile_case(*row) for row in [(small, F32) for small in FLOAT8S] + rows)


def saturation_case(draw, wide, narrow, width):
    case = Case(f"saturation of {wide.vector(width)} to {narrow}", LAUNCH)
    shape = (LAUNCH.total, width) if width else (LAUNCH.total,)
    near = float(narrow.limits.max) * draw.rng.uniform(-1.1, 1.1, shape)
    # ml_dtypes would round an f64 twice, so these are f32s.
    x = wide.array(np.where(draw.rng.random(shape) < 0.5, F32.array(near), samples.any_bits(draw.rng, F32, shape)))
    case.input("x", wide, x)
    case.emit(f"%r = tile.truncf_sat %x : {wide.vector(width)} to {narrow.vector(width)}")
    case.result("r", narrow, saturate(x, narrow), width)
    return case


def saturations(draw):
    rows = [(F32, F16), (F32, BF16), (F64, F32), (F64, F16)] + [(F32, small) for small in FLOAT8S]
    for row, form in draw.covering(draw.share(rows, 2), width=(None, 3)):
        yield saturation_case(draw, *row, **form)


def arithmetic(draw):
    for small in draw.share(FLOAT8S, 4):
        case = Case(f"arithmetic on {small}", LAUNCH)
        a, b = (small.from_bits(draw.rng.permutation(LAUNCH.total)) for _ in range(2))
        case.input("a", small, a)
        case.input("b", small, b)
        case.emit(f"""
            %sum = arith.addf %a, %b : {small}
            %negated = arith.negf %a : {small}
            %root = math.sqrt %a : {small}
            %less = arith.cmpf olt, %a, %b : {small}""")
        a, b = F32.array(a), F32.array(b)
        for name, wanted in (("sum", a + b), ("negated", -a), ("root", np.sqrt(a))):
            case.result(name, small, wanted)
        case.result("less", I1, a < b)
        yield case


GENERATORS = (conversions, tiles, saturations, arithmetic)
if __name__ == "__main__":
    suite.main(*GENERATORS)
