# RUN: %python %s %{device}
"""Reshapes, transposes, slices, insertions and gathers, between inferred layouts and between random ones."""

import math

import numpy as np
import samples
import suite
from checks import exact
from elements import BF16, F16, F32, F64, I1, I8, I16, I32, I64, INDEX
from tiles import TileCase, describe, draw_shape, launches

ELEMENTS = (I1, I8, F16, BF16, I32, F32, F32, I64, F64)


class Shapes:
    """Writes ops on one tile, %t0, %t1 and so on. `values` holds what it must be, for each block."""

    def __init__(self, draw, name, launch, element, shape, explicit):
        self.draw, self.element, self.count = draw, element, 0
        self.case = TileCase(f"{name} of {describe(shape)}x{element}", launch, draw, explicit)
        self.tile, self.values = self.load(element, shape)

    @property
    def shape(self):
        return self.values.shape[1:]

    def name(self):
        self.count += 1
        return f"t{self.count}"

    def type(self, shape=None):
        return self.element.tensor(self.shape if shape is None else shape)

    def pin(self, tile, element, shape):
        """Gives the op that makes or takes `tile` a random layout, if the case has those."""
        layout = self.case.layout(shape)
        if not layout:
            return tile
        pinned, plain, result = element.tensor(shape, layout), element.tensor(shape), self.name()
        self.case.emit(f"""
            %{result}.pinned = tile.convert_layout %{tile} : {plain} -> {pinned}
            %{result} = tile.convert_layout %{result}.pinned : {pinned} -> {plain}""")
        return result

    def load(self, element, shape, values=None):
        if values is None:
            values = samples.any_bits(self.draw.rng, element, (self.case.launch.grid, *shape))
        self.case.load(name := self.name(), element, values)
        return self.pin(name, element, shape), values

    def apply(self, text, values):
        """In `text`, `$` stands for the result, and `{to}` for its type."""
        result = self.name()
        self.case.emit(text.replace("$", f"%{result}").replace("{to}", self.type(values.shape[1:])))
        self.tile, self.values = self.pin(result, self.element, values.shape[1:]), values

    def finish(self):
        self.case.tile_result(self.tile, self.element, self.shape, self.values, equality=exact)
        self.case.tile_scratch_bytes = 32 * 1024
        return self.case

    def reshape(self):
        shape, left = [], math.prod(self.shape)
        for _ in range(self.draw.between(0, 5)):
            shape.append(self.draw.pick([each for each in range(1, left + 1) if left % each == 0]))
            left //= shape[-1]
        shape, flat = self.draw.shuffled([*shape, left]), self.type([math.prod(self.shape)])
        groups = [[list(range(len(each)))] for each in (self.shape, shape)]
        text = f"""
            $.flat = tensor.collapse_shape %{self.tile} {groups[0]} : {self.type()} into {flat}
            $ = tensor.expand_shape $.flat {groups[1]} output_shape {shape} : {flat} into {{to}}"""
        if self.draw.chance(0.5):
            text = f"$ = tile.reshape %{self.tile} : {self.type()} -> {{to}}"
        self.apply(text, self.values.reshape(-1, *shape))

    def transpose(self):
        order = self.draw.shuffled(range(len(self.shape)))
        text = f"""
            $.to = tensor.empty() : {{to}}
            $ = linalg.transpose ins(%{self.tile} : {self.type()}) outs($.to : {{to}}) permutation = {order}"""
        self.apply(text, self.values.transpose(0, *(axis + 1 for axis in order)))

    def part(self):
        """Draws a part of the tile. Returns its spelling, its shape, and each block's index of it."""
        draw, grid = self.draw, self.case.launch.grid
        offsets, sizes, steps, places = [], [], [], []
        for extent in self.shape:
            step = draw.pick([1, 1, 1, 2, 3, -1, -2])
            most = (extent - 1) // abs(step) + 1
            size = draw.pick([most, max(1, most // 2), draw.between(1, most), 1])
            reach = (size - 1) * step
            starts = range(max(0, -reach), extent - max(0, reach))
            firsts = [draw.pick([starts[0], starts[-1], draw.pick(starts)]) for _ in range(grid)]
            if draw.chance(0.3):
                self.case.block_input(name := self.name(), INDEX, firsts)
                offsets.append(f"%{name}")
            else:
                firsts = firsts[:1] * grid
                offsets.append(str(firsts[0]))
            sizes.append(size)
            steps.append(step)
            places.append([first + step * np.arange(size) for first in firsts])
        return f"[{', '.join(offsets)}] {sizes} {steps}", sizes, [np.ix_(*each) for each in zip(*places, strict=True)]

    def slice(self):
        text, sizes, places = self.part()
        kept = [size for size in sizes if size > 1 or self.draw.chance(0.5)] or [1]
        values = np.stack([tile[at].reshape(kept) for tile, at in zip(self.values, places, strict=True)])
        self.apply(f"$ = tensor.extract_slice %{self.tile}{text} : {self.type()} to {{to}}", values)

    def insert(self):
        text, sizes, places = self.part()
        (part, news), values = self.load(self.element, sizes), self.values.copy()
        for tile, at, new in zip(values, places, news, strict=True):
            tile[at] = new
        self.apply(f"$ = tensor.insert_slice %{part} into %{self.tile}{text} : {self.type(sizes)} into {{to}}", values)

    def resized(self, axis, extent):
        return (*self.shape[:axis], extent, *self.shape[axis + 1 :])

    def concat(self):
        axis = self.draw.between(0, len(self.shape) - 1)
        other = self.load(self.element, self.resized(axis, self.draw.between(1, self.shape[axis])))
        pieces = self.draw.shuffled([(self.tile, self.values), other])
        names = ", ".join(f"%{name}" for name, _ in pieces)
        types = ", ".join(self.type(values.shape[1:]) for _, values in pieces)
        joined = np.concatenate([values for _, values in pieces], axis + 1)
        self.apply(f"$ = tensor.concat dim({axis}) {names} : ({types}) -> {{to}}", joined)

    def gather(self):
        axis, element = self.draw.between(0, len(self.shape) - 1), self.draw.pick([I8, I16, I32, I64, INDEX])
        extent = self.shape[axis]
        shape = self.resized(axis, self.draw.pick([1, 3, extent, extent + 1]))
        at = self.draw.rng.integers(-1, extent + 1, (self.case.launch.grid, *shape))
        # Some have a low half that is in range.
        at = element.array(np.where(self.draw.rng.random(at.shape) < 0.1, at + 2**32, at))
        indices, _ = self.load(element, shape, at)
        inside = (at >= 0) & (at.astype(np.int64) < extent)
        picked = np.take_along_axis(self.values, np.where(inside, at, 0), axis + 1)
        text = f"$ = tile.gather %{self.tile}[%{indices}] axis({axis}) : {self.type()}, {element.tensor(shape)}"
        self.apply(text, np.where(inside, picked, np.zeros_like(picked)))

    def broadcast(self):
        if len(self.shape) > 4 or math.prod(self.shape) > 1024:
            return self.transpose()
        added = sorted(self.draw.some(range(len(self.shape) + 2), 2))
        values = np.expand_dims(self.values, [axis + 1 for axis in added]).repeat(2, added[0] + 1)
        text = f"""
            $.to = tensor.empty() : {{to}}
            $ = linalg.broadcast ins(%{self.tile} : {self.type()}) outs($.to : {{to}}) dimensions = {added}"""
        return self.apply(text, values)

    def move_one_element(self):
        source, target = ([self.draw.between(0, extent - 1) for extent in self.shape] for _ in range(2))
        self.case.block_input(first := self.name(), INDEX, [source[0]] * self.case.launch.grid)
        values = self.values.copy()
        values[:, *target] = self.values[:, *source]
        read = ", ".join([f"%{first}", *(f"%c{each}" for each in source[1:])])
        written = ", ".join(f"%c{each}" for each in target)
        text = f"""
            $.one = tensor.extract %{self.tile}[{read}] : {{to}}
            $ = tensor.insert $.one into %{self.tile}[{written}] : {{to}}"""
        self.apply(text, values)


OPS = ("reshape", "transpose", "slice", "insert", "concat", "gather", "broadcast", "move_one_element")


def chains(draw):
    """Each op alone, and then followed by two others."""
    rows = [(op,) for op in OPS * 2] + [(op, *draw.some(OPS, 2)) for op in OPS]
    choices = {"launch": launches(draw, 4, grid=2), "element": ELEMENTS, "rank": (1, 2, 2, 3, 4), "explicit": (0, 1)}
    for ops, form in draw.covering(rows, **choices):
        shape = draw_shape(draw, form.pop("rank"), form["launch"].threads)
        shapes = Shapes(draw, " ".join(ops), shape=shape, **form)
        for op in ops:
            getattr(shapes, op)()
        yield shapes.finish()


def larger_than_the_scratch(draw):
    """These pass through workgroup memory in several rounds."""
    launch = draw.pick(launches(draw, 2, grid=2))
    for op in draw.share(("transpose", "slice", "gather", "insert"), 2):
        shapes = Shapes(draw, op, launch, I64, draw.pick([(64, 64), (50, 70)]), explicit=1)
        getattr(shapes, op)()
        yield shapes.finish()


suite.main(chains, larger_than_the_scratch)
