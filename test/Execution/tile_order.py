# RUN: %python %s %{device}
"""A block's tile ops take effect in program order, however their memory overlaps, with no barrier written."""

import numpy as np
import oracle
import samples
import suite
from checks import require_equal
from elements import I1, I32, INDEX
from kernel import Launch, memref
from memory import Memory
from operations import Operation
from tiles import TileCase, describe


class Accesses:
    """Random accesses to one matrix for each block, by names that alias. `steps` do the same in NumPy.

    A state has the block's `memory`, and a tile `x` that every read changes and every write uses.
    """

    def __init__(self, draw, launch, space):
        self.draw, self.shape = draw, (draw.pick([3, 4, 8]), draw.pick([32, 48, 64]))
        self.case = case = TileCase(f"order of {describe(self.shape)} in {space}", launch)
        case.tile_scratch_bytes = 4096
        self.extents = tuple(extent + 4 for extent in self.shape)
        self.block = "%c0" if space.endswith("workgroup") else "%bid"
        self.memory = Memory(case, "m", I32, (1 if self.block == "%c0" else launch.grid, *self.extents), space=space)
        self.memory.open(samples.any_bits(draw.rng, I32, self.memory.size))
        self.type, self.count = I32.tensor(self.shape), 0

        whole, (rows, columns), space = self.memory.type, self.extents, self.memory.address_space
        sizes = [self.memory.shape[0], rows - 1, columns - 2]
        view = memref(I32, sizes, f"strided<{self.memory.strides}, offset: {columns + 2}>", space)
        case.block_input("yes", I1, [True] * launch.grid)
        case.block_input("trips", INDEX, [2] * launch.grid)
        other = "%m" if self.memory.space != "default" else case.buffer("other", I32, np.zeros(self.memory.shape))
        case.emit(f"""
            %view = memref.subview %m[0, 1, 2] {sizes} [1, 1, 1] : {whole} to {view}
            %chosen = arith.select %yes, %m, {other} : {whole}""")
        # Each name for the memory, its type, and where it starts.
        self.aliases = [("%m", whole, (0, 0)), ("%view", view, (1, 2)), ("%chosen", whole, (0, 0))]

    def name(self):
        self.count += 1
        return f"%t{self.count}"

    def place(self):
        """Returns an access's text as two parts around its clauses, and the elements that it reaches."""
        name, type, start = self.draw.pick(self.aliases)
        row, column = self.draw.between(0, 3), self.draw.between(0, 2)
        rows, index = row + np.arange(self.shape[0]), f"%c{row}"
        if self.draw.chance(0.3):
            rows, index = self.draw.rng.permutation(rows), self.name()
            self.case.emit(f"{index} = arith.constant dense<{rows.tolist()}> : {I32.tensor(rows.shape)}")
            index += f" : {I32.tensor(rows.shape)}"
        where = np.ix_(start[0] + rows, start[1] + column + np.arange(self.shape[1]))
        return f"{name}[{self.block}, {index}, %c{column}]", f": {self.type}, {type}", where

    def mix(self, x, read):
        result = self.name()
        self.case.emit(f"""
            {result}.sum = arith.addi {x}, {read} : {self.type}
            {result} = arith.addi {result}.sum, {x} : {self.type}""")
        return result

    def access(self, x):
        (address, types, where), read = self.place(), self.name()
        op = self.draw.pick(
            ["load", "load", "atomic_load", "store", "store", "atomic_store", "update", "update", "fetch"]
        )
        order = "order(relaxed)" if op not in ("load", "store") else ""
        operation = Operation("xchg" if "store" in op else self.draw.pick(["add", "add", "xor", "max", "xchg"]))
        reads, writes = "load" in op or op == "fetch", "load" not in op
        text = f"{op} {x}," if "store" in op else op if "load" in op else f"atomic_rmw {operation.kind} {x},"
        self.case.emit(f"{f'{read} = ' * reads}tile.{text} {address} {order} {types}")

        def step(state):
            old = state["memory"][where]
            if writes:
                state["memory"][where] = oracle.update(operation, old, state["x"])
            if reads:
                state["x"] = 2 * state["x"] + old

        return self.mix(x, read) if reads else x, step

    def nested(self, x, depth):
        result, form = self.name(), self.draw.pick(["loop", "loop", "taken", "skipped"])
        if form == "loop":
            head = f"scf.for {result}.i = %c0 to %trips step %c1 iter_args({result}.x = {x})"
        else:
            self.case.emit(f"{result}.if = arith.xori %yes, {'%true' if form == 'skipped' else '%false'} : i1")
            head = f"scf.if {result}.if"
        self.case.emit(f"{result} = {head} -> {self.type} {{")
        last, steps = self.sequence(f"{result}.x" if form == "loop" else x, self.draw.between(1, 2), depth + 1)
        self.case.emit(f"scf.yield {last} : {self.type}\n}}")
        if form != "loop":
            self.case.emit(f"else {{\nscf.yield {x} : {self.type}\n}}")
        return result, steps * {"loop": 2, "taken": 1, "skipped": 0}[form]

    def sequence(self, x, length, depth=0):
        steps = []
        for _ in range(length):
            if depth < 2 and self.draw.chance(0.3):
                x, more = self.nested(x, depth)
                steps += more
            else:
                x, step = self.access(x)
                steps.append(step)
        return x, steps


def program(draw, launch, space):
    accesses = Accesses(draw, launch, space)
    case, memory = accesses.case, accesses.memory
    values = samples.any_bits(draw.rng, I32, (launch.grid, *accesses.shape))
    case.load("x", I32, values)
    last, steps = accesses.sequence("%x", 4)
    case.store(last[1:], I32, accesses.shape)
    memory.close()

    @case.check
    def _(got):
        finals = memory.final(got).reshape(launch.grid, *accesses.extents)
        for block, initial in enumerate(memory.initial.reshape(finals.shape)):
            state = {"memory": initial.copy(), "x": values[block]}
            for step in steps:
                step(state)
            require_equal(f"block {block}'s last tile", got[last[1:]][block], state["x"])
            require_equal(f"block {block}'s memory", finals[block], state["memory"])

    return case


def programs(draw):
    choices = [Launch((draw.pick([128, 256]),), 2), Launch((draw.pick([96, 130, 192]),), 2)]
    for _, form in draw.covering(
        range(14), launch=choices, space=("default", "default", "workgroup", "generic-workgroup")
    ):
        yield program(draw, **form)


suite.main(programs)
