# RUN: %python %s %{device}
"""No op on tiles is undefined on data, so padding can never make LLVM delete a bounds check."""

import arithmetic
import numpy as np
import samples
import suite
from elements import F32, F64, FLOATS, I1, I8, I16, I32, I64, INDEX, INTEGERS
from kernel import Launch, junk
from tiles import TileCase

BLOCK = Launch((32,), grid=2)
TILE, LENGTH = 64, 100


def ragged_case(name, inputs, text, element, wanted):
    """Runs `text` on tiles of %a and %b that end past their arrays. The output is the start of a longer buffer."""
    case = TileCase(name, BLOCK)
    case.emit(f"%first = arith.muli %bid, %c{TILE} : index")
    for operand, (source, values) in zip("ab", inputs, strict=False):
        buffer = case.buffer(f"{operand}.in", source, values, dynamic=True)
        case.emit(f"%{operand} = tile.load {buffer}[%first] : {source.tensor([TILE])}, {buffer.type}")
    out = case.buffer("out", element, junk(element, 2 * TILE), written=True)
    view = f"memref<?x{element}, strided<[1]>>"
    case.emit(text)
    case.emit(f"""
        %length = memref.dim %a.in, %c0 : memref<?x{inputs[0][0]}>
        %view = memref.subview {out}[0] [%length] [1] : {out.type} to {view}
        tile.store %r, %view[%first] : {element.tensor([TILE])}, {view}""")
    case.expect("out", lambda: np.concatenate([element.array(wanted()), out.contents[LENGTH:]]))
    return case


def pairs(draw, element):
    """Every two corner values, then amounts around the width, then any."""
    corners, width = samples.corners(element), 8 * element.size
    a, b = samples.any_bits(draw.rng, element, (2, LENGTH))
    a[:36], b[:36] = np.repeat(corners, 6), np.tile(corners, 6)
    b[36:70] = draw.rng.choice([2, 3, -3, 7, width - 1, width, width + 1], 34)
    return a, b


def divisions_and_shifts(draw):
    ops = [(op, element) for op in arithmetic.DIVISIONS | arithmetic.SHIFTS for element in INTEGERS]
    for op, element in draw.share(ops, 2):
        a, b = pairs(draw, element)
        text = f"%r = arith.{op} %a, %b : {element.tensor([TILE])}"
        yield ragged_case(
            f"{op} {element}",
            [(element, a), (element, b)],
            text,
            element,
            lambda op=op, element=element, a=a, b=b: arithmetic.binary(op, element, a, b),
        )


def by_rows(name, op, element, dividends, divisors, wanted):
    """Each thread holds a row, whose elements share a divisor."""
    rows, length = dividends.shape
    layout = f"#tile.layout<[t{rows}:1], [r{length}:1]>"
    case, tile = TileCase(f"{name} {element}", Launch((rows,))), element.tensor([rows, length], layout)
    a, b = case.buffer("a.in", element, dividends), case.buffer("b.in", element, divisors)
    out = case.buffer("out", element, junk(element, dividends.shape), written=True)
    case.emit(f"""
        %a = tile.load {a}[%c0, %c0] : {tile}, {a.type}
        %column = tile.load {b}[%c0] : {element.tensor([rows])}, {b.type}
        %b = tile.broadcast %column axis(1) : {element.tensor([rows])} -> {tile}
        %r = arith.{op} %a, %b : {tile}
        tile.store %r, {out}[%c0, %c0] : {tile}, {out.type}""")
    case.expect("out", wanted)
    return case


def shared_integer_divisors(draw):
    for op, element in draw.share([(op, each) for op in arithmetic.DIVISIONS for each in (I32, I64, INDEX)], 2):
        a, b = (samples.any_bits(draw.rng, element, shape) for shape in ((64, 8), 64))
        b >>= draw.rng.integers(0, 8 * element.size, 64).astype(b.dtype)
        a[:, :4], b[:6] = draw.rng.choice(samples.corners(element), (64, 4)), samples.corners(element)
        a[:6, :6], a[:, 7] = samples.corners(element), a[:, 7] // (b | 1) * b
        wanted = arithmetic.binary(op, element, a, np.broadcast_to(b[:, None], a.shape))
        yield by_rows(f"{op} by a shared divisor", op, element, a, b, wanted)


def shared_float_divisors(draw):
    """Rows lie all over the range, so some take the reciprocal, and some are just too near an end for it."""
    rng = draw.rng
    for element, length in (F32, 4), (F32, 20), (F64, 4):
        limits = element.limits

        def floats(exponents, element=element):
            significands = rng.choice([1, 2 - 2.0**-element.limits.nmant, *rng.uniform(1, 2, 200)], exponents.shape)
            return element.array(np.ldexp(significands * rng.choice([-1, 1], exponents.shape), exponents))

        ends = rng.integers(limits.minexp - limits.nmant, limits.maxexp, (2, 1024))
        ends[0, :256] = np.clip(ends[1, :256] + rng.choice([limits.minexp, limits.maxexp], 256), -9999, limits.maxexp)
        a, b = floats(ends[0, :, None] + rng.integers(-3, 3, (1024, length))), floats(ends[1])
        a[::2, 0] = rng.choice([0.0, -0.0], 512)
        a[::16, 1], b[::41] = rng.choice(samples.corners(element), 64), rng.choice(samples.corners(element), 25)
        yield by_rows(f"{length} divf by a shared divisor", "divf", element, a, b, a / b[:, None])


def one_bit(draw):
    """As signed numbers, true over true overflows."""
    a, b = I8.array(draw.rng.integers(0, 2, (2, LENGTH)))
    wide, narrow = I8.tensor([TILE]), I1.tensor([TILE])
    for op, wanted in (("divsi", a & b), ("remsi", 0 * a), ("shli", a & ~b), ("shrsi", a)):
        text = f"""
            %x = arith.trunci %a : {wide} to {narrow}
            %y = arith.trunci %b : {wide} to {narrow}
            %z = arith.{op} %x, %y : {narrow}
            %r = arith.extui %z : {narrow} to {wide}"""
        yield ragged_case(f"{op} i1", [(I8, a), (I8, b)], text, I8, lambda wanted=wanted: wanted)


def conversions(draw):
    ops = [(op, source, to) for op in arithmetic.CONVERSIONS for source in FLOATS for to in (I8, I16, I32, I64)]
    for op, source, to in draw.share(ops, 2):
        values = samples.any_bits(draw.rng, source, LENGTH)
        bounds = np.outer([1, -1], [0.5, 1, 2.0 ** (8 * to.size - 1), 2.0 ** (8 * to.size)]).ravel()
        near = np.outer(bounds, [1 - 2.0**-source.precision, 1, 1 + 2.0 ** (1 - source.precision)]).ravel()
        values[:42] = np.concatenate([source.array(near), samples.corners(source)])
        text = f"%r = arith.{op} %a : {source.tensor([TILE])} to {to.tensor([TILE])}"
        yield ragged_case(
            f"{op} {source} to {to}",
            [(source, values)],
            text,
            to,
            lambda op=op, to=to, values=values: arithmetic.convert(op, to, values),
        )


def flags_that_padding_breaks(draw):
    """Each flag holds for the array's elements, but not for the 0 past its end. The result is used as a divisor."""
    a, ints, floats = I32.array(2 * draw.rng.integers(1, 500, LENGTH) + 1), I32.tensor([TILE]), F32.tensor([TILE])
    for name, text, wanted in (
        ("nuw", f"%d = arith.subi %a, %one overflow<nuw> : {ints}", a - 1),
        ("exact", f"%even = arith.subi %a, %one : {ints}\n%d = arith.shrui %even, %one exact : {ints}", a // 2),
        (
            "nnan",
            f"""%x = arith.sitofp %a : {ints} to {floats}
                %y = arith.divf %x, %x fastmath<nnan,ninf> : {floats}
                %d = arith.fptosi %y : {floats} to {ints}""",
            1,
        ),
    ):
        whole = f"%one = arith.constant dense<1> : {ints}\n{text}\n%r = arith.divui %a, %d : {ints}"
        yield ragged_case(f"false {name}", [(I32, a)], whole, I32, lambda wanted=wanted: a // wanted)


DIVISIONS = {
    "arith": "%multiple = arith.divui %product, %divisor : i32",
    "llvm": "%multiple = llvm.sdiv exact %product, %divisor : i32",
    "index": """%p = index.castu %product : i32 to index
        %d = index.castu %divisor : i32 to index
        %q = index.divu %p, %d
        %multiple = index.castu %q : index to i32""",
    "llvm's floats": """%p = llvm.uitofp %product : i32 to f32
        %d = llvm.uitofp %divisor : i32 to f32
        %q = llvm.fdiv %p, %d {fastmathFlags = #llvm.fastmath<nnan>} : f32
        %multiple = llvm.fptosi %q : f32 to i32""",
}
CALLEES = {
    "a callee": "%q = arith.divui %x, %y : i32",
    "a callee's affine map": """%p = index.castu %x : i32 to index
        %d = index.castu %y : i32 to index
        %wide = affine.apply affine_map<()[p, d] -> (p floordiv d)>()[%p, %d]
        %q = index.castu %wide : index to i32""",
}
DIVISIONS |= dict.fromkeys(CALLEES, "%multiple = func.call @divide(%product, %divisor) : (i32, i32) -> i32")


def combiner_on_padding(draw):
    """A running least common multiple divides by 0 where two padded elements meet."""
    a, ints = I32.array(draw.rng.choice([1, 2, 4, 8, 16], LENGTH)), I32.tensor([TILE])
    wanted = np.concatenate([np.maximum.accumulate(part) for part in (a[:TILE], a[TILE:])])
    for name, division in DIVISIONS.items():
        text = f"""
            %r = tile.scan %a axis(0) : {ints} {{
            ^bb0(%x: i32, %y: i32):
              %divisor = arith.minui %x, %y : i32
              %product = arith.muli %x, %y : i32
              {division}
              tile.yield %multiple : i32
            }}"""
        case = ragged_case(f"a combiner that divides in {name}", [(I32, a)], text, I32, lambda: wanted)
        if name in CALLEES:
            case.function("@divide(%x: i32, %y: i32) -> i32", f"{CALLEES[name]}\nreturn %q : i32")
        yield case


suite.main(
    divisions_and_shifts,
    shared_integer_divisors,
    shared_float_divisors,
    one_bit,
    conversions,
    flags_that_padding_breaks,
    combiner_on_padding,
)
