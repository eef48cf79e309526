# RUN: %python %s %{device}
"""Layouts put each element in the thread and register that they name, and converting one loses nothing."""

import numpy as np
import oracle
import samples
import suite
from checks import exact, require_equal
from elements import ELEMENTS, F32, I1, I32
from kernel import Launch
from layouts import draw_layout
from operations import Operation
from tiles import RANKS, TileCase, describe, draw_shape, launches


def held(values, coordinates):
    """Each thread's registers, for all blocks, and which of them are not padding."""
    real = np.logical_and.reduce([along < extent for along, extent in zip(coordinates, values.shape[1:], strict=True)])
    registers = values[(slice(None), *(np.where(real, along, 0) for along in coordinates))]
    return registers.reshape(-1, real.shape[1]), np.tile(real, (len(values), 1))


def expect_fragment(case, tile, element, values, layout, coordinates):
    wanted, real = held(values, coordinates)
    type, vector = element.tensor(values.shape[1:], layout), element.vector(real.shape[1])
    case.emit(f"%fragment = tile.to_fragment {tile} : {type} -> {vector}")
    case.output("fragment", element, real.shape[1])
    case.check(lambda got: require_equal("fragment", np.where(real, got["fragment"], wanted), wanted, exact))


def define_from_fragment(draw, case, element, values, layout, coordinates):
    """Defines %x. Its padding holds anything at all."""
    registers, real = held(values, coordinates)
    case.input("given", element, np.where(real, registers, samples.any_bits(draw.rng, element, real.shape)))
    type = element.tensor(values.shape[1:], layout)
    case.emit(f"%x = tile.from_fragment %given : {element.vector(real.shape[1])} -> {type}")
    return type


def convert(draw, element, launch, rank, source, sink):
    shape = draw_shape(draw, rank, launch.threads)
    case = TileCase(f"convert {describe(shape)}x{element} from {source} to {sink}", launch)
    case.tile_scratch_bytes = 24 * 1024
    values = samples.any_bits(draw.rng, element, (launch.grid, *shape))
    first, second = (None if end == "inferred" else draw_layout(draw, shape, launch.threads) for end in (source, sink))
    if source == "fragment":
        type = define_from_fragment(draw, case, element, values, first, first.coordinates(launch.threads))
    else:
        type = case.load("x", element, values, first)
    case.emit(f"%y = tile.convert_layout %x : {type} -> {element.tensor(shape, second)}")
    if sink == "fragment":
        expect_fragment(case, "%y", element, values, second, second.coordinates(launch.threads))
    else:
        case.tile_result("y", element, shape, values, second, exact)
    return case


def sum_of_fragments(draw, launch, rank):
    """Neither the padding nor the copies of an element may count."""
    shape, axis = draw_shape(draw, rank, launch.threads), draw.between(0, rank - 1)
    case = TileCase(f"sum of fragments {describe(shape)} axis({axis})", launch)
    values, layout = samples.any_bits(draw.rng, I32, (launch.grid, *shape)), draw_layout(draw, shape, launch.threads)
    type, kept = (
        define_from_fragment(draw, case, I32, values, layout, layout.coordinates(launch.threads)),
        np.delete(shape, axis),
    )
    case.emit(f"%r = tile.reduce add %x axis({axis}) : {type} -> {I32.tensor(kept)}")
    case.tile_result("r", I32, tuple(kept), oracle.reduce(Operation("add"), values, axis + 1))
    return case


def random_layouts(draw):
    ends = ("inferred", "explicit", "fragment")
    forms = {"launch": launches(draw, 4, grid=2), "rank": RANKS}
    for element, form in draw.covering((I1, *ELEMENTS) * 3, source=ends, sink=ends, **forms):
        yield convert(draw, element, **form)
    for _, form in draw.covering(range(6), **forms):
        yield sum_of_fragments(draw, **form)


# Each instruction's accumulator, from the vendor's manual: its shape, its threads, and where register i of thread t is.
ACCUMULATORS = {
    "mma_sync": ((16, 8), 32, lambda t, i: (t // 4 + 8 * (i // 2), 2 * (t % 4) + i % 2)),
    "wgmma": (
        (64, 24),
        128,
        lambda t, i: (16 * (t // 32) + t % 32 // 4 + 8 * (i // 2 % 2), 8 * (i // 4) + 2 * (t % 4) + i % 2),
    ),
    "mfma_16x16": ((16, 16), 64, lambda t, i: (4 * (t // 16) + i, t % 16)),
    "mfma_32x32": ((32, 32), 64, lambda t, i: (8 * (i // 4) + 4 * (t // 32) + i % 4, t % 32)),
}


def accumulators(draw):
    """Row maxima of an accumulator, and the accumulator added into memory."""
    maximum = Operation("max", "propagate")
    for name, (shape, threads, place) in ACCUMULATORS.items():
        case = TileCase(f"{name} accumulator", Launch((threads,)))
        layout = f"#tile.layout<{name} {describe(shape)} warps {4 if name == 'wgmma' else 1}x1>"
        values = F32.array(draw.rng.permutation(np.prod(shape)).reshape(1, *shape))
        coordinates = place(*np.indices((threads, np.prod(shape) // threads)))
        type = define_from_fragment(draw, case, F32, values, layout, coordinates)
        total = case.buffer("total", F32, np.ones(shape), written=True)
        case.emit(f"""
            %top = tile.reduce max %x axis(1) nan(propagate) : {type} -> {F32.tensor(shape[:1])}
            tile.atomic_rmw add %x, %total[%c0, %c0] order(relaxed) : {type}, {total.type}""")
        case.tile_result("top", F32, shape[:1], oracle.reduce(maximum, values, 2))
        case.expect("total", values[0] + 1)
        yield case


suite.main(random_layouts, accumulators)
