# RUN: %python %s
"""Conversions to and from floats of up to 8 bits, against ml_dtypes."""

import ml_dtypes
import numpy as np
import suite
from checks import require_equal
from elements import FLOATS, I8
from kernel import Case, Launch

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


GENERATORS = (conversions,)
if __name__ == "__main__":
    suite.main(*GENERATORS)
