# RUN: %python %s %{device} %if !on-gpu %{ --target=sm_90 --target=gfx942 %}
"""Tiles that are too large for registers run in pieces, with the results that they would have whole."""

import numpy as np
import oracle
import samples
import suite
from checks import exact, require_close
from elements import F16, F32, I1, I8, I32
from kernel import Launch, junk
from operations import Operation
from tiles import TileCase, describe

LAUNCH = Launch((64,))
# A thread's share is over 256, and the last piece is ragged.
LENGTH = 16_500
SHAPES = [(LENGTH,), (3, 5_501), (1_101, 15)]


def overlapping_copies(draw):
    """All of the tile is read before any is written, whichever way it moves. The arrays go on past the tile."""
    for shift in (1, -3_000):
        case = TileCase(f"copy within one array by {shift}", LAUNCH)
        values = samples.any_bits(draw.rng, I32, LENGTH + 8_000)
        memory = case.buffer("m", I32, values, written=True, dynamic=True)
        other = case.buffer("other", I32, [0], dynamic=True)
        case.block_input("yes", I1, [True])
        type = I32.tensor([LENGTH])
        case.emit(f"""
            %alias = arith.select %yes, %m, {other} : {memory.type}
            %t = tile.load %m[%c4000] : {type}, {memory.type}
            %at = tile.iota axis(0) : {type}
            %sum = arith.addi %t, %at : {type}
            tile.store %sum, %alias[%c{4000 + shift}] : {type}, {memory.type}
            %before = tile.reduce xor %t axis(0) : {type} -> tensor<i32>""")
        wanted, tile = values.copy(), values[4000:][:LENGTH]
        wanted[4000 + shift :][:LENGTH] = tile + np.arange(LENGTH, dtype=np.int32)
        case.expect("m", wanted)
        case.tile_result("before", I32, (), [np.bitwise_xor.reduce(tile)])
        yield case


def softmax(draw):
    """Three passes over each row. The arrays lie apart, so each pass loads the row again."""
    for shape in SHAPES[1:]:
        case = TileCase(f"softmax {describe(shape)}", LAUNCH)
        values = F32.array(draw.rng.normal(0, 3, shape))
        memref = case.buffer("x", F32, values).type
        case.buffer("y", F32, junk(F32, shape), written=True)
        type, line = F32.tensor(shape), F32.tensor(shape[:1])
        case.emit(f"""
            %in, %out = memref.distinct_objects %x, %y : {memref}, {memref}
            %t = tile.load %in[%c0, %c0] in_bounds : {type}, {memref}
            %top = tile.reduce max %t axis(1) nan(propagate) : {type} -> {line}
            %tops = tile.broadcast %top axis(1) : {line} -> {type}
            %shifted = arith.subf %t, %tops : {type}
            %terms = math.exp %shifted : {type}
            %sum = tile.reduce add %terms axis(1) : {type} -> {line}
            %sums = tile.broadcast %sum axis(1) : {line} -> {type}
            %r = arith.divf %terms, %sums : {type}
            tile.store %r, %out[%c0, %c0] in_bounds : {type}, {memref}""")
        terms = np.exp(values.astype(np.float64))
        wanted = terms / terms.sum(1, keepdims=True)
        case.check(lambda got, wanted=wanted: require_close("y", got["y"], wanted, 1e-5 * wanted))
        yield case


def sums(_):
    """An f16 sum that rounded after each piece would lose the ones, and padding must not turn -0 into +0."""
    for name, values in {"ones": np.ones(LENGTH), "zeros": np.full(LENGTH, -0.0)}.items():
        if name == "ones":
            values[[0, 1, -2, -1]] = [60_000, 60_000, -60_000, -60_000]
        case = TileCase(f"f16 sums of {name}", LAUNCH)
        type = case.load("t", F16, [values])
        case.emit(f"""
            %sum = tile.reduce add %t axis(0) : {type} -> tensor<f16>
            %after = tile.scan add %t axis(0) exclusive reverse : {type}""")
        totals = np.cumsum(values[::-1])[::-1]
        case.tile_result("sum", F16, (), totals[:1], equality=exact)
        case.tile_result("after", F16, (LENGTH,), [[*totals[1:], 0.0]], equality=exact)
        yield case


def positions(_):
    """The first element that counts is in a later piece, equals the identity, and has equals after it."""
    case = TileCase("arg_reduce of masked rows", LAUNCH)
    shape = (3, 5_501)
    values, mask = np.full(shape, -128), np.zeros(shape, bool)
    mask[0, 3_000:] = mask[1] = True
    values[1, [2_500, 5_500]] = 7
    type = case.load("t", I8, [values])
    case.load("mask", I1, [mask])
    case.emit(f"%top, %at = tile.arg_reduce max %t if %mask axis(1) : {type} -> tensor<3xi8>, tensor<3xi32>")
    case.tile_result("top", I8, (3,), [[-128, 7, -128]])
    case.tile_result("at", I32, (3,), [[3_000, 2_500, 0]])
    yield case


def reshapes(draw):
    """Axes are merged, divided, and regrouped where only a common factor of the outer ones can be cut."""
    for before, after in (((1_101, 15), (16_515,)), ((16_515,), (367, 5, 9)), ((2, 1_402, 6), (2, 2_103, 4))):
        case = TileCase(f"reshape {describe(before)} to {describe(after)}", LAUNCH)
        values = samples.any_bits(draw.rng, I32, before)
        source, type = case.load("t", I32, [values]), I32.tensor(after)
        case.emit(f"""
            %r = tile.reshape %t : {source} -> {type}
            %sums = tile.scan xor %r axis({len(after) - 1}) : {type}""")
        case.tile_result("sums", I32, after, [np.bitwise_xor.accumulate(values.reshape(after), -1)])
        yield case


def swapping_loop(draw):
    """Each turn needs both old tiles, and a reduction across the pieces of one."""
    shape = draw.pick(SHAPES[1:])
    case = TileCase(f"loop that carries two {describe(shape)}", LAUNCH)
    a, b = samples.any_bits(draw.rng, I32, (2, *shape))
    type, line = case.load("a", I32, [a]), I32.tensor(shape[1:])
    case.load("b", I32, [b])
    case.emit(f"""
        %x, %y = scf.for %i = %c0 to %c2 step %c1 iter_args(%p = %a, %q = %b) -> ({type}, {type}) {{
          %sum = tile.reduce add %p axis(0) : {type} -> {line}
          %sums = tile.broadcast %sum axis(0) : {line} -> {type}
          %next = arith.xori %p, %sums : {type}
          scf.yield %q, %next : {type}, {type}
        }}""")
    for _ in range(2):
        a, b = b, a ^ oracle.reduce(Operation("add"), a, 0)
    case.tile_result("x", I32, shape, [a])
    case.tile_result("y", I32, shape, [b])
    yield case


def histogram(draw):
    """The keys are a constant, and past the tile's edge nothing may count."""
    case = TileCase("histogram", LAUNCH)
    keys = draw.rng.integers(0, 9, LENGTH)
    bins, type = case.buffer("bins", I32, np.zeros(9), written=True), I32.tensor([LENGTH])
    case.emit(f"""
        %keys = arith.constant dense<{keys.tolist()}> : {type}
        %ones = arith.constant dense<1> : {type}
        tile.privatize %bins : {bins.type} {{
          tile.atomic_rmw add %ones, %bins[%keys : {type}] order(relaxed) : {type}, {bins.type}
        }}""")
    case.expect("bins", np.bincount(keys))
    yield case


suite.main(overlapping_copies, softmax, sums, positions, reshapes, swapping_loop, histogram)
