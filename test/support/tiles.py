"""Cases at the tile level, in which each block reads and writes tiles of its own."""

import math

import numpy as np
from checks import any_nan
from elements import I1, I8
from kernel import Case, Launch, junk
from layouts import draw_layout

EXTENTS = (1, 1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 24, 31, 32, 33, 48, 64, 65, 100, 128, 192, 256, 257, 1000, 1024)
RANKS = (1, 2, 2, 2, 3, 4)
MAX_ELEMENTS = 2048


def launches(draw, count, grid):
    """Whole warps, a number of them that is no power of two, partial warps, and the extremes."""
    plan = [
        [(64,), (128,), (256,), (16, 8)],
        [(96,), (192,), (384,), (8, 4, 3)],
        [(33,), (48,), (100,), (130,), (7, 10)],
        [(1,), (7,), (32,), (1024,), (512,)],
    ]
    return [Launch(draw.pick(plan[number % len(plan)]), grid) for number in range(count)]


def draw_shape(draw, rank, threads):
    """Mostly a few elements a thread, since the time to compile goes with that number."""
    room = min(MAX_ELEMENTS, max(threads, 4) * draw.pick([1, 2, 4, 8, 8]))
    shape = []
    for axes_left in range(rank, 0, -1):
        fitting = [extent for extent in EXTENTS if extent <= max(1, room // 2 ** (axes_left - 1))]
        shape.append(draw.pick(fitting if axes_left > 1 else fitting[len(fitting) // 2 :]))
        room //= shape[-1]
    return tuple(draw.shuffled(shape))


def describe(shape):
    return "x".join(map(str, shape)) or "rank-0"


class TileCase(Case):
    """Arrays have the block as their first axis, and then a tile's shape."""

    def __init__(self, name, launch, draw=None, explicit=0.0):
        """`explicit` is the chance that `layout` gives one."""
        super().__init__(name + " with layouts" * (explicit > 0), launch)
        self.draw, self.explicit = draw, explicit

    def layout(self, shape):
        if shape and self.explicit and self.draw.chance(self.explicit):
            return draw_layout(self.draw, shape, self.launch.threads)
        return None

    def _place(self, buffer, shape):
        # Enough to pass the whole tile between two layouts, or to reduce it across warps.
        self.tile_scratch_bytes = max(self.tile_scratch_bytes, min(24 * 1024, 16 * math.prod(shape)))
        return f"{buffer}[{', '.join(['%bid'] + ['%c0'] * len(shape))}]"

    def load(self, name, element, values, layout=None):
        """Defines %name, and returns its type."""
        shape = np.shape(values)[1:]
        type = element.tensor(shape, layout)
        if element is I1:
            self.emit(
                f"%{name} = arith.trunci %{name}.byte : {self.load(f'{name}.byte', I8, values, layout)} to {type}"
            )
        else:
            buffer = self.buffer(f"{name}.in", element, values)
            self.emit(f"%{name} = tile.load {self._place(buffer, shape)} : {type}, {buffer.type}")
        return type

    def store(self, name, element, shape, layout=None):
        """Checks find every block's %name under `name`."""
        value = f"%{name}"
        if element is I1:
            element, value = I8, f"%{name}.byte"
            self.emit(f"{value} = arith.extui %{name} : {I1.tensor(shape, layout)} to {I8.tensor(shape, layout)}")
        buffer = self.buffer(f"{name}.out", element, junk(element, (self.launch.grid, *shape)), written=True)
        self.emit(f"tile.store {value}, {self._place(buffer, shape)} : {element.tensor(shape, layout)}, {buffer.type}")

    def tile_result(self, name, element, shape, wanted, layout=None, equality=any_nan):
        self.store(name, element, shape, layout)
        self.expect(name, wanted, equality)

    def block_input(self, name, element, values):
        """Defines %name as a scalar that is the same throughout a block."""
        stored = I8 if element is I1 else element
        buffer = self.buffer(f"{name}.in", stored, values)
        self.emit(f"%{name}{'.byte' * (element is I1)} = memref.load {buffer}[%bid] : {buffer.type}")
        if element is I1:
            self.emit(f"%{name} = arith.trunci %{name}.byte : i8 to i1")
