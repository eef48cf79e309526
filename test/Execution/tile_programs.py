# UNSUPPORTED: on-gpu && !libdevice
# RUN: %python %s %{device}
"""Random programs of tile ops, whose layouts must be inferred through shared values, loops and branches."""

import numpy as np
import samples
import suite
from checks import require_close
from elements import BF16, F16, F32, I32
from programs import Program
from tiles import TileCase, launches


def programs(draw):
    for _, form in draw.covering(range(14), launch=launches(draw, 4, grid=2), rank=(0, 1, 2, 2, 2, 2, 3, 3, 4)):
        program = Program(draw, **form)
        axes = tuple(range(form["rank"]))
        first = program.load(axes, samples.any_bits(draw.rng, I32, (2, *program.shape)))
        yield program.finish([program.grow(first, 3), draw.pick(program.visible)])


def softmax(draw):
    """A row at a time is too long for the tile, so a loop carries the running maximum and sum."""
    for element, launch in zip((F16, BF16, F32), launches(draw, 3, grid=1), strict=True):
        rows, width = draw.pick([(4, 64), (3, 100), (1, 256)])
        case = TileCase(f"online log-sum-exp {rows}x{width}x{element}", launch)
        values = element.array(draw.rng.normal(0, 3, (rows, 2 * width + 9)))
        source = case.buffer("x", element, values, dynamic=True)
        narrow, wide, column = element.tensor((rows, width)), F32.tensor((rows, width)), F32.tensor([rows])
        case.emit(f"""
            %lowest = arith.constant {element.literal(-np.inf)} : {element}
            %no_top = arith.constant dense<{F32.literal(-np.inf)}> : {column}
            %no_sum = arith.constant dense<0.0> : {column}
            %end = memref.dim %x, %c1 : {source.type}
            %top, %sum = scf.for %j = %c0 to %end step %c{width} iter_args(%m = %no_top, %s = %no_sum)
                -> ({column}, {column}) {{
              %t = tile.load %x[%c0, %j] pad(%lowest) : {narrow}, {source.type}
              %higher = tile.reduce max %t axis(1) init(%m) nan(propagate) : {narrow} -> {column}
              {"" if element is F32 else f"%wide = arith.extf %t : {narrow} to {wide}"}
              %spread = tile.broadcast %higher axis(1) : {column} -> {wide}
              %shifted = arith.subf {"%t" if element is F32 else "%wide"}, %spread : {wide}
              %terms = math.exp %shifted : {wide}
              %drop = arith.subf %m, %higher : {column}
              %scale = math.exp %drop : {column}
              %scaled = arith.mulf %s, %scale : {column}
              %total = tile.reduce add %terms axis(1) init(%scaled) : {wide} -> {column}
              scf.yield %higher, %total : {column}, {column}
            }}
            %log = math.log %sum : {column}
            %r = arith.addf %top, %log : {column}""")
        case.store("r", F32, (rows,))
        wanted = np.log(np.exp(values.astype(np.float64)).sum(1))
        case.check(lambda got, wanted=wanted: require_close("r", got["r"], wanted, 1e-4))
        yield case


suite.main(programs, softmax)
