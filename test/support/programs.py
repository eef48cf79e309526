"""Random programs of tile ops, each beside its meaning in NumPy."""

import math
from dataclasses import dataclass
from functools import cached_property

import arithmetic
import numpy as np
import oracle
import samples
from checks import any_nan_or_zero
from elements import BF16, F16, F32, I1, I8, I16, I32, I64, INDEX, bits
from kernel import junk
from operations import Operation
from tiles import TileCase, describe, draw_shape

BINARY = {"addi": np.add, "subi": np.subtract, "muli": np.multiply, "xori": np.bitwise_xor}
KINDS = ("add", "add", "xor", "max", "umin")


@dataclass(frozen=True)
class Tile:
    """An i32 tile that spans some of the program's axes."""

    name: str
    axes: tuple


class Program:
    """Writes each op, and beside it a step that does the same to a dictionary of one block's arrays."""

    def __init__(self, draw, launch, rank):
        self.draw, self.shape = draw, draw_shape(draw, rank, launch.threads)
        self.case = TileCase(f"program over {describe(self.shape)}", launch, draw, explicit=1)
        self.case.tile_scratch_bytes = 24 * 1024
        self.steps, self.visible, self.count, self.depth = [], [], 0, 0
        # The first contents of the buffers that the program writes, a row for each block.
        self.initial = {}

    def extents(self, axes):
        return tuple(self.shape[axis] for axis in axes)

    def type(self, axes, element=I32):
        return element.tensor(self.extents(axes))

    def fresh(self, axes):
        self.count += 1
        return Tile(f"t{self.count}", axes)

    def define(self, axes, text, function, *operands):
        """In `text`, `$` stands for the new tile's name."""
        tile = self.fresh(axes)
        self.case.emit(text.replace("$", f"%{tile.name}"))
        self.steps.append(
            lambda state: state.update({tile.name: I32.array(function(*(state[each.name] for each in operands)))})
        )
        self.visible.append(tile)
        return tile

    def block_value(self, element, values):
        scalar = self.fresh(())
        self.case.block_input(scalar.name, element, values)
        self.steps.append(lambda state: state.update({scalar.name: values[state["block"]]}))
        return scalar

    def source(self, axes):
        draw, type, extents = self.draw, self.type(axes), self.extents(axes)
        form = draw.pick(["load", "load", "iota", "splat", "constant"])
        if form == "iota" and axes:
            axis = draw.between(0, len(axes) - 1)
            return self.define(axes, f"$ = tile.iota axis({axis}) : {type}", lambda: np.indices(extents)[axis])
        if form == "splat":
            scalar = self.block_value(I32, samples.any_bits(draw.rng, I32, self.case.launch.grid))
            return self.define(axes, f"$ = tensor.splat %{scalar.name} : {type}", lambda x: np.full(extents, x), scalar)
        if form == "constant":
            values = draw.rng.integers(-99, 99, extents if np.prod(extents) <= 64 else ())
            text = f"$ = arith.constant dense<{values.tolist()}> : {type}"
            return self.define(axes, text, lambda: np.broadcast_to(values, extents))
        return self.load(axes, samples.any_bits(draw.rng, I32, (self.case.launch.grid, *extents)))

    def load(self, axes, values):
        tile = self.fresh(axes)
        self.case.load(tile.name, I32, values)
        self.steps.append(lambda state: state.update({tile.name: np.asarray(values[state["block"]])}))
        self.visible.append(tile)
        return tile

    def reduce(self, x, axis):
        kind, position = self.draw.pick(KINDS), x.axes.index(axis)
        kept = tuple(each for each in x.axes if each != axis)
        text = f"$ = tile.reduce {kind} %{x.name} axis({position}) : {self.type(x.axes)} -> {self.type(kept)}"
        return self.define(kept, text, lambda a: oracle.reduce(Operation(kind), a, position), x)

    def broadcast(self, x, axis):
        axes = tuple(sorted((*x.axes, axis)))
        position = axes.index(axis)
        text = f"$ = tile.broadcast %{x.name} axis({position}) : {self.type(x.axes)} -> {self.type(axes)}"
        if not x.axes and self.draw.chance(0.5):
            text = f"$.x = tensor.extract %{x.name}[] : tensor<i32>\n$ = tensor.splat $.x : {self.type(axes)}"
        return self.define(axes, text, lambda a: np.broadcast_to(np.expand_dims(a, position), self.extents(axes)), x)

    def fit(self, x, axes):
        for axis in self.draw.shuffled(sorted(set(x.axes) - set(axes))):
            x = self.reduce(x, axis)
        for axis in self.draw.shuffled(sorted(set(axes) - set(x.axes))):
            x = self.broadcast(x, axis)
        return x

    def operand(self, axes):
        return self.source(axes) if self.draw.chance(0.3) else self.fit(self.draw.pick(self.visible), axes)

    def binary(self, x, other=None):
        y, op = other or self.operand(x.axes), self.draw.pick(list(BINARY))
        if op == "muli":
            # An odd factor loses no information.
            type = self.type(x.axes)
            text = f"$.one = arith.constant dense<1> : {type}\n$ = arith.ori %{y.name}, $.one : {type}"
            y = self.define(x.axes, text, lambda a: a | 1, y)
        return self.define(x.axes, f"$ = arith.{op} %{x.name}, %{y.name} : {self.type(x.axes)}", BINARY[op], x, y)

    def select(self, x):
        y, type = self.operand(x.axes), self.type(x.axes)
        text = f"""
            $.less = arith.cmpi slt, %{x.name}, %{y.name} : {type}
            $.sum = arith.addi %{x.name}, %{y.name} : {type}
            $ = arith.select $.less, %{x.name}, $.sum : {self.type(x.axes, I1)}, {type}"""
        return self.define(x.axes, text, lambda a, b: np.where(a < b, a, a + b), x, y)

    def ragged(self, x, element, values, compute):
        """Loads an array smaller than the tile, computes on it, and stores the result into one of that size.

        `values` draws the array for a shape, and `compute` makes the result from the loaded tile.
        """
        shape, grid = self.extents(x.axes), self.case.launch.grid
        short = [self.draw.between(extent // 2, extent) for extent in shape]
        inside = tuple(map(slice, short))
        padded = np.zeros((grid, *shape), element.dtype)
        padded[:, *inside] = values((grid, *short))
        loaded, out = self.fresh(x.axes), self.fresh(x.axes).name
        self.initial[out] = junk(I32, (grid, *short))
        source = self.case.buffer(f"{loaded.name}.in", element, padded[:, *inside], dynamic=True)
        target = self.case.buffer(out, I32, self.initial[out], written=True, dynamic=True)
        origin = ", ".join(["%bid"] + ["%c0"] * len(shape))
        self.case.emit(f"%{loaded.name} = tile.load {source}[{origin}] : {self.type(x.axes, element)}, {source.type}")
        self.steps.append(lambda state: state.update({loaded.name: np.asarray(padded[state["block"]])}))
        result = compute(loaded)
        self.case.emit(f"tile.store %{result.name}, {target}[{origin}] : {self.type(x.axes)}, {target.type}")
        self.steps.append(lambda state: state.update({out: state[result.name][inside]}))
        return self.binary(x, result)

    def divide_or_shift(self, x):
        """Past the edge the divisor is the padding's 0, and the amount, less 1, is far past the width."""
        op, type = self.draw.pick([*arithmetic.DIVISIONS, *arithmetic.SHIFTS]), self.type(x.axes)
        less = int(op in arithmetic.SHIFTS)

        def compute(y):
            text = f"""
                $.less = arith.constant dense<{less}> : {type}
                $.right = arith.subi %{y.name}, $.less : {type}
                $ = arith.{op} %{x.name}, $.right : {type}"""
            return self.define(x.axes, text, lambda a, b: arithmetic.binary(op, I32, a, b - less), x, y)

        return self.ragged(x, I32, lambda shape: self.draw.rng.integers(-2, 36, shape), compute)

    def convert(self, x):
        """Past the edge the float is a number over the padding's 0, which fits no integer."""
        op, type, floats = self.draw.pick(arithmetic.CONVERSIONS), self.type(x.axes), self.type(x.axes, F32)

        def compute(y):
            text = f"""
                $.float = arith.sitofp %{x.name} : {type} to {floats}
                $.ratio = arith.divf $.float, %{y.name} : {floats}
                $ = arith.{op} $.ratio : {floats} to {type}"""
            return self.define(x.axes, text, lambda a, b: arithmetic.convert(op, I32, F32.array(a) / b), x, y)

        return self.ragged(x, F32, lambda shape: self.draw.rng.choice([-4, -0.25, 0, 0.5, 1, 1024], shape), compute)

    def fixed_point(self, x):
        """The unit is 16. A term past the bound comes back as NaN, which converts to 0."""
        type, floats = self.type(x.axes), self.type(x.axes, F32)
        text = f"""
            $.float = arith.sitofp %{x.name} : {type} to {floats}
            $.bound = arith.constant dense<{2.0**30}> : {floats}
            $.fixed, $.flags = tile.to_fixed $.float bound($.bound) terms({2**35}) : {floats}
            $.back = tile.from_fixed $.fixed, $.flags bound($.bound) terms({2**35}) : {floats}
            $.whole = arith.fptosi $.back : {floats} to {type}
            $ = arith.xori $.whole, %{x.name} : {type}"""

        def compute(a):
            return I32.array(np.where(abs(F32.array(a)) <= 2**30, np.rint(F32.array(a) / 16) * 16, 0)) ^ a

        return self.define(x.axes, text, compute, x)

    def change_width(self, x):
        """Other element sizes prefer other layouts."""
        element, type = self.draw.pick([I8, I16, I64, INDEX]), self.type(x.axes)
        there, back = {I64: ("extsi", "trunci"), INDEX: ("index_cast", "index_cast")}.get(element, ("trunci", "extsi"))
        other = self.type(x.axes, element)
        text = f"""
            $.cast = arith.{there} %{x.name} : {type} to {other}
            $.square = arith.muli $.cast, $.cast : {other}
            $.back = arith.{back} $.square : {other} to {type}
            $ = arith.addi $.back, %{x.name} : {type}"""
        return self.define(x.axes, text, lambda a: I32.array(element.array(a) * element.array(a)) + a, x)

    def scan(self, x):
        if not x.axes:
            return self.binary(x)
        axis, reverse = self.draw.between(0, len(x.axes) - 1), self.draw.chance(0.5)
        text = f"$ = tile.scan add %{x.name} axis({axis}) {'reverse' * reverse} : {self.type(x.axes)}"
        return self.define(x.axes, text, lambda a: oracle.scan(Operation("add"), a, axis, reverse=reverse), x)

    def top_k(self, x):
        """The whole axis gives a tile of the same shape. A part of it is summed, and spread out again."""
        if not x.axes:
            return self.binary(x)
        axis, extents = self.draw.between(0, len(x.axes) - 1), self.extents(x.axes)
        kind, k = self.draw.pick(["max", "umin"]), min(extents[axis], self.draw.pick([2, 5, extents[axis]]))
        best = I32.tensor((*extents[:axis], k, *extents[axis + 1 :]))
        text = f"""
            $.best, $.at = tile.top_k {kind} %{x.name} axis({axis}) : {self.type(x.axes)} -> {best}, {best}
            $.both = arith.xori $.best, $.at : {best}"""

        def both(a):
            return np.bitwise_xor(*oracle.top_k(Operation(kind), a, axis, k))

        if k == extents[axis]:
            return self.define(x.axes, text.replace("$.both", "$"), both, x)
        kept = x.axes[:axis] + x.axes[axis + 1 :]
        text += f"\n$ = tile.reduce add $.both axis({axis}) : {best} -> {self.type(kept)}"
        return self.binary(x, self.fit(self.define(kept, text, lambda a: both(a).sum(axis), x), x.axes))

    def matmul(self, x):
        """Takes the tile as a matrix A of its top bits, and gives A (AᵀA mod 8). The last axis has the columns."""
        extents = self.extents(x.axes)
        if not extents or not 2 <= extents[-1] <= 48:
            return self.binary(x)
        type, columns = self.type(x.axes), extents[-1]
        tall, square = (math.prod(extents[:-1]), columns), (columns, columns)
        half = self.draw.pick([F16, BF16])
        text = f"""
            $.shift = arith.constant dense<29> : {type}
            $.top = arith.shrsi %{x.name}, $.shift : {type}
            $.flat = tile.reshape $.top : {type} -> {I32.tensor(tall)}
            $.a = arith.sitofp $.flat : {I32.tensor(tall)} to {half.tensor(tall)}
            $.at = tile.transpose $.a [1, 0] : {half.tensor(tall)} -> {half.tensor(tall[::-1])}
            $.zeros = arith.constant dense<0.0> : {F32.tensor(square)}
            $.gram = tile.matmul $.at, $.a, $.zeros
                : {half.tensor(tall[::-1])}, {half.tensor(tall)}, {F32.tensor(square)}
            $.whole = arith.fptosi $.gram : {F32.tensor(square)} to {I32.tensor(square)}
            $.seven = arith.constant dense<7> : {I32.tensor(square)}
            $.low = arith.andi $.whole, $.seven : {I32.tensor(square)}
            $.b = arith.sitofp $.low : {I32.tensor(square)} to {half.tensor(square)}
            $.none = arith.constant dense<0.0> : {F32.tensor(tall)}
            $.sums = tile.matmul $.a, $.b, $.none : {half.tensor(tall)}, {half.tensor(square)}, {F32.tensor(tall)}
            $.back = tile.reshape $.sums : {F32.tensor(tall)} -> {self.type(x.axes, F32)}
            $.product = arith.fptosi $.back : {self.type(x.axes, F32)} to {type}
            $ = arith.xori $.product, %{x.name} : {type}"""

        def compute(tile):
            a = (tile >> 29).reshape(tall)
            return (a @ (a.T @ a & 7)).reshape(extents) ^ tile

        return self.define(x.axes, text, compute, x)

    def pin_layout(self, x):
        type = self.type(x.axes)
        pinned = I32.tensor(self.extents(x.axes), self.case.layout(self.extents(x.axes)))
        text = f"""
            $.pinned = tile.convert_layout %{x.name} : {type} -> {pinned}
            $.counts = math.ctpop $.pinned : {pinned}
            $.sum = arith.addi $.pinned, $.counts : {pinned}
            $ = tile.convert_layout $.sum : {pinned} -> {type}"""
        return self.define(
            x.axes, text, lambda a: a + np.vectorize(int.bit_count, otypes=[np.int32])(bits(a).astype(object)), x
        )

    def normalize(self, x):
        """Combines a tile with a reduction of itself, as a softmax does."""
        kept = tuple(sorted(self.draw.some(x.axes, max(0, len(x.axes) - 1))))
        return self.binary(x, self.fit(self.fit(x, kept), x.axes))

    def region(self, arguments, carried, counter=None):
        """Writes a region's ops. Returns a function that runs them on a state and returns what they yield."""
        outer_steps, outer_visible = self.steps, self.visible
        self.steps, self.visible, self.depth = [], [*outer_visible, *arguments], self.depth + 1
        results = [self.grow(each, 1) if self.draw.chance(0.85) else each for each in carried]
        more, more_types = (f", {counter}", ", index") if counter else ("", "")
        self.case.emit(f"scf.yield {self.names(results)}{more} : {self.types(results)}{more_types}")
        steps, self.steps, self.visible, self.depth = self.steps, outer_steps, outer_visible, self.depth - 1

        def run(state):
            for step in steps:
                step(state)
            return [state[each.name] for each in results]

        return run

    def names(self, tiles):
        return ", ".join(f"%{each.name}" for each in tiles)

    def types(self, tiles):
        return ", ".join(self.type(each.axes) for each in tiles)

    def merge(self, results):
        self.visible += results
        return self.binary(results[0], self.fit(results[1], results[0].axes))

    def loop(self, x):
        trips = self.block_value(INDEX, self.draw.rng.permutation([self.draw.pick([0, 1, 2]), 3]))
        starts = [x, self.draw.pick(self.visible)]
        arguments, results = ([self.fresh(each.axes) for each in starts] for _ in range(2))
        bindings = ", ".join(f"%{a.name} = %{b.name}" for a, b in zip(arguments, starts, strict=True))
        types, i = self.types(starts), f"%{results[0].name}.i"
        if self.draw.chance(0.7):
            head = f"scf.for {i} = %c0 to %{trips.name} step %c1 iter_args({bindings}) -> ({types})"
            self.case.emit(f"{self.names(results)} = {head} {{")
            body = self.region(arguments, arguments)
        else:
            parameters = ", ".join(f"%{each.name}: {self.type(each.axes)}" for each in arguments)
            self.case.emit(f"""
                {self.names(results)}, {i}.end = scf.while ({bindings}, {i} = %c0)
                    : ({types}, index) -> ({types}, index) {{
                {i}.more = arith.cmpi ult, {i}, %{trips.name} : index
                scf.condition({i}.more) {self.names(arguments)}, {i} : {types}, index
                }} do {{
                ^bb0({parameters}, {i}: index):
                {i}.next = arith.addi {i}, %c1 : index""")
            body = self.region(arguments, arguments, counter=f"{i}.next")
        self.case.emit("}")

        def step(state):
            values = [state[each.name] for each in starts]
            for _ in range(state[trips.name]):
                state.update(zip((each.name for each in arguments), values, strict=True))
                values = body(state)
            state.update(zip((each.name for each in results), values, strict=True))

        self.steps.append(step)
        return self.merge(results)

    def branch(self, x):
        taken = self.block_value(I1, self.draw.rng.permutation([True, False]))
        carried = [x, self.draw.pick(self.visible)]
        results = [self.fresh(each.axes) for each in carried]
        self.case.emit(f"{self.names(results)} = scf.if %{taken.name} -> ({self.types(carried)}) {{")
        then = self.region([], carried)
        self.case.emit("} else {")
        otherwise = self.region([], carried)
        self.case.emit("}")
        names = [each.name for each in results]
        self.steps.append(
            lambda state: state.update(zip(names, (then if state[taken.name] else otherwise)(state), strict=True))
        )
        return self.merge(results)

    def ops(self):
        once = [self.binary, self.select, self.change_width, self.fixed_point, self.scan, self.top_k, self.pin_layout]
        ragged = [self.divide_or_shift, self.divide_or_shift, self.convert] if len(self.case.buffers) < 16 else []
        return once + ragged + [self.matmul] + [self.normalize] * 3

    def grow(self, x, length):
        for _ in range(length):
            nests = self.depth < 2 and self.count < 20 and self.draw.chance(0.3 / (1 + self.depth))
            x = self.draw.pick([self.loop, self.loop, self.branch] if nests else self.ops())(x)
        return x

    @cached_property
    def final_states(self):
        states = [
            {"block": block} | {name: rows[block] for name, rows in self.initial.items()}
            for block in range(self.case.launch.grid)
        ]
        for state in states:
            for step in self.steps:
                step(state)
        return states

    def wanted(self, name):
        return lambda: np.stack([state[name] for state in self.final_states])

    def finish(self, tiles):
        for tile in dict.fromkeys(tiles):
            self.case.tile_result(tile.name, I32, self.extents(tile.axes), self.wanted(tile.name))
        for name in self.initial:
            self.case.expect(name, self.wanted(name), any_nan_or_zero)
        return self.case
