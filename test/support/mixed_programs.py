"""Random programs in which tiles, thread-level code and privatize regions feed each other."""

import math

import numpy as np
import samples
from elements import I32, INDEX, bits
from programs import Program
from thread_programs import ThreadCode, narrowed, narrowing, widened, widening


class MixedProgram(Program):
    def __init__(self, draw, launch, rank):
        super().__init__(draw, launch, rank)
        self.threads = ThreadCode(self)

    def ops(self):
        crossings = [self.through_registers, self.through_memory, self.privatize]
        once_in_each_block = [self.scan_grid] * 2 if self.depth == 0 else []
        return super().ops() + once_in_each_block + (crossings * 4 if len(self.case.buffers) < 40 else [])

    def region(self, *arguments, **options):
        outer = self.threads.place
        run = super().region(*arguments, **options)
        self.threads.place = outer
        return run

    def through_registers(self, x):
        """Only the collectives' own barriers stand between the two levels."""
        threads, total = self.threads, self.fit(x, ())
        text = f"$ = tensor.extract %{total.name}[] : tensor<i32>"
        scalar = threads.define(text, lambda state: np.full(len(threads.rank), state[total.name]))
        result = threads.uniform(threads.grow(threads.mix(scalar), 2))
        tile = self.fresh(x.axes)
        self.case.emit(f"%{tile.name} = tensor.splat %{result} : {self.type(x.axes)}")
        self.steps.append(lambda state: state.update({tile.name: np.full(self.extents(x.axes), state[result][0])}))
        return self.binary(x, tile)

    def scan_grid(self, x):
        """The oracle runs the blocks in order, so `earlier` holds their tiles. A cluster must be the whole grid."""
        scan = "cluster_scan add %{} exclusive" if self.case.launch.cluster else "grid_scan add %{}"
        earlier = []

        def total_before(own):
            earlier.append(own)
            return np.sum(earlier, 0, np.int32) - own

        text = f"$ = tile.{scan.format(x.name)} : {self.type(x.axes)}"
        return self.binary(x, self.define(x.axes, text, total_before, x))

    def places(self, x, size):
        """A tile of indices below `size`."""
        text = f"""
            $.size = arith.constant dense<{size}> : {self.type(x.axes)}
            $ = arith.remui %{x.name}, $.size : {self.type(x.axes)}"""
        return self.define(x.axes, text, lambda a: bits(a) % size, x)

    def address(self, memory, at):
        """A scalar row would be an origin, to which a tile's coordinates are added."""
        rows = INDEX.tensor(self.extents(at.axes))
        self.case.emit(f"%{at.name}.rows = tensor.splat %bid : {rows}")
        return f"%{memory}[%{at.name}.rows : {rows}, %{at.name} : {self.type(at.axes)}]"

    def gather(self, x, memory, element, size, type):
        at, tile, shape = self.places(x, size), self.fresh(x.axes), self.extents(x.axes)
        address = self.address(memory, at)
        self.case.emit(f"%{tile.name}.read = tile.load {address} : {element.tensor(shape)}, {type}")
        self.case.emit(widening(element, f"%{tile.name}.read", f"%{tile.name}", lambda each: each.tensor(shape)))
        self.steps.append(lambda state: state.update({tile.name: widened(np.asarray(state[memory][state[at.name]]))}))
        return self.binary(x, tile)

    def through_memory(self, x):
        """Threads read a stored row, and the block gathers from what they write. The compiler places the barriers."""
        threads, count = self.threads, len(self.threads.rank)
        row = self.fit(x, x.axes[-1:])
        size = math.prod(self.extents(row.axes))
        (stored, stored_type), (written, written_type) = threads.memory(I32, size), threads.memory(I32, count)
        self.case.emit(f"tile.store %{row.name}, %{stored}[%bid, %c0] : {self.type(row.axes)}, {stored_type}")
        self.steps.append(lambda state: state.update({stored: state[row.name].reshape(size)}))
        at = threads.below(threads.any_value(), size)
        text = f"$ = memref.load %{stored}[%bid, %{at}] : {stored_type}"
        result = threads.grow(threads.define(text, lambda state: state[stored][state[at]]), 2)
        self.case.emit(f"memref.store %{result}, %{written}[%bid, %tid] : {written_type}")
        self.steps.append(lambda state: state.update({written: state[result]}))
        return self.gather(x, written, I32, count, written_type)

    def update(self, x, counters):
        at, element, shape = (
            self.places(self.operand(x.axes), counters.size + 2),
            counters.element,
            self.extents(x.axes),
        )
        terms = f"%{at.name}.terms"
        self.case.emit(narrowing(element, f"%{x.name}", terms, lambda each: each.tensor(shape)))
        self.case.emit(
            f"tile.atomic_rmw {counters.operation.kind} {terms}, {self.address(counters.name, at)} "
            f"{counters.clauses('relaxed')} : {element.tensor(shape)}, {counters.type}"
        )

        def step(state):
            cells, values = state[at.name].ravel(), narrowed(element, state[x.name].ravel())
            self.threads.scatter(counters, state, cells, values, True)

        self.steps.append(step)

    def privatize(self, x):
        draw, threads = self.draw, self.threads
        counters = threads.counters(draw.pick([1, 7, 64, 300, 20000]))
        budget = draw.pick(["", "budget(0)", "budget(512)", "budget(4096)"])
        self.case.emit(f"tile.privatize %{counters.name} {budget} : {counters.type} {{")
        outer = list(self.visible), threads.place
        threads.privatized.append(counters)
        self.depth += 1
        threads.update(threads.grow(threads.any_value(), 1), counters)
        self.update(self.grow(x, 1) if self.depth < 3 and draw.chance(0.3) else x, draw.pick(threads.privatized))
        self.depth -= 1
        threads.privatized.pop()
        self.visible, threads.place = outer
        self.case.emit("}")
        return self.gather(x, counters.name, counters.element, counters.size, counters.type)


def mixed_program(draw, launch, length):
    """A case with `length` steps at the top level."""
    rank = draw.pick([0, 1, 1, 2, 2, 3])
    program = MixedProgram(draw, launch, rank)
    first = program.load(tuple(range(rank)), samples.any_bits(draw.rng, I32, (launch.grid, *program.shape)))
    tile = program.grow(first, length)
    last = program.threads.grow(program.threads.place.visible[-1], 1)
    case = program.finish([tile])
    case.result(last, I32, lambda: program.wanted(last)().ravel())
    # Privatize regions may take all the workgroup memory, so no other case shares the kernel.
    case.workgroup_bytes = 48 * 1024
    return case
