"""Random thread-level code over i32 values, each op beside its meaning in NumPy.

Nothing depends on the warp's size or the threads' timing: warp ops stay within 32 lanes, updates of one cell commute,
and an atomic whose result is used has the cell to itself.
"""

from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np
import oracle
import samples
from combiners import AFFINE
from elements import BF16, ELEMENTS, F16, F32, I8, I16, I32, I64, INDEX, Element, bits
from groups import Grouping, Groups, draw_grouping
from kernel import Launch, clauses
from operations import ORDERS, Operation, atomic_operations, reduce_operations

SCOPES = ("block", "device", "system")
BINARY = {"addi": np.add, "subi": np.subtract, "xori": np.bitwise_xor}
LANES = 32


@dataclass(frozen=True)
class Place:
    """Where code is being written."""

    visible: tuple = ()
    # The mask of the lanes that are here together, if they are known.
    team: str | None = None
    is_uniform: bool = True
    has_memory: bool = True
    depth: int = 0


@dataclass(frozen=True)
class Counters:
    """A row of memory for each block, and the one way in which it is updated."""

    name: str
    element: Element
    operation: Operation
    scope: str
    size: int
    type: str

    def clauses(self, order):
        return f"order({order}) scope({self.scope}) {self.operation.policy}"


def narrowed(element, values):
    """Floats are -1, 0 or 1, whose sums are exact."""
    return element.array(bits(values).astype(np.int64) % 3 - 1 if element.is_float else values)


def narrowing(element, source, result, wrap=str):
    """The ops that do as `narrowed` does. `wrap` puts an element type in the value's shape."""
    word, type = wrap(I32), wrap(element)
    if element.is_float:
        three, one = (f"dense<{number}>" if wrap is not str else number for number in (3, 1))
        return f"""
            {result}.three = arith.constant {three} : {word}
            {result}.one = arith.constant {one} : {word}
            {result}.rest = arith.remui {source}, {result}.three : {word}
            {result}.small = arith.subi {result}.rest, {result}.one : {word}
            {result} = arith.sitofp {result}.small : {word} to {type}"""
    op = {I32: "bitcast", I64: "extsi", INDEX: "index_cast"}.get(element, "trunci")
    return f"{result} = arith.{op} {source} : {word} to {type}"


def widened(values):
    """An identity may be infinite or NaN, so floats are clamped first."""
    if values.dtype.kind != "i":
        values = np.fmin(np.fmax(values.astype(np.float64), -4096), 4096)
    return I32.array(values)


def widening(element, source, result, wrap=str):
    word, type = wrap(I32), wrap(element)
    if element.is_float:
        low, high = (f"dense<{number}>" if wrap is not str else number for number in (-4096.0, 4096.0))
        return f"""
            {result}.low = arith.constant {low} : {type}
            {result}.high = arith.constant {high} : {type}
            {result}.raised = tile.maximumnum {source}, {result}.low : {type}
            {result}.clamped = tile.minimumnum {result}.raised, {result}.high : {type}
            {result} = arith.fptosi {result}.clamped : {type} to {word}"""
    op = {I32: "bitcast", I64: "trunci", INDEX: "index_cast"}.get(element, "extsi")
    return f"{result} = arith.{op} {source} : {type} to {word}"


def is_exact(operation, element):
    return not (element.is_float and operation.kind == "mul")


class ThreadCode:
    """Writes into a `programs.Program`. In its state, "active" says who runs, and a team numbers each thread."""

    def __init__(self, program):
        self.program, self.draw, self.case = program, program.draw, program.case
        self.launch = Launch(self.case.launch.block)
        self.rank, self.count = np.arange(self.launch.threads), 0
        self.privatized = []
        self.step(lambda state: state.update(active=np.ones_like(self.rank, bool)))
        values = samples.any_bits(self.draw.rng, I32, (self.case.launch.grid, self.launch.threads))
        self.case.input("start", I32, values.ravel())
        self.step(lambda state: state.update(start=values[state["block"]]))
        self.place = Place(("start",))
        self.place = replace(self.place, team=self.half_warp())

    def step(self, function):
        self.program.steps.append(function)

    def fresh(self):
        self.count += 1
        return f"v{self.count}"

    def define(self, text, function):
        """In `text`, `$` stands for the new name. `function` takes the state."""
        name = self.fresh()
        self.case.emit(text.replace("$", f"%{name}"))
        self.step(lambda state: state.update({name: function(state)}))
        return name

    @contextmanager
    def inside(self, **changes):
        """Collects the steps of a region."""
        outer = self.place, self.program.steps
        self.place, self.program.steps = replace(self.place, depth=self.place.depth + 1, **changes), []
        steps = self.program.steps

        def run(state, active=None):
            before = state["active"]
            state["active"] = before if active is None else before & active
            for step in steps:
                step(state)
            state["active"] = before

        yield run
        self.place, self.program.steps = outer

    def any_value(self):
        return self.draw.pick(self.place.visible)

    def half_warp(self):
        text = """
            $.lane = gpu.lane_id
            $.wide = arith.index_cast $.lane : index to i64
            $.first = arith.andi $.wide, %c32_i64 : i64
            $.half = arith.shli %c4294967295_i64, $.first : i64
            $.all = tile.ballot %true
            $ = arith.andi $.all, $.half : i64"""
        return self.define(text, lambda _: self.rank // LANES)

    def peers(self, state, team):
        """`[t, l]` is the thread in lane `l` of `t`'s 32, and whether it is in `t`'s team."""
        mates = (self.rank // LANES * LANES)[:, None] + np.arange(LANES)
        exists = mates < len(self.rank)
        mates = np.where(exists, mates, 0)
        return mates, exists & (state[team][mates] == state[team][:, None])

    def flag(self, x):
        mask = self.draw.pick([1, 2, 3, 64, 127])
        text = f"$.bits = arith.andi %{x}, %c{mask}_i32 : i32\n$ = arith.cmpi ne, $.bits, %c0_i32 : i32"
        return self.define(text, lambda state: state[x] & mask != 0)

    def below(self, x, limit, start=0):
        """An index from `start` to `start + limit`."""
        text = f"""
            $.rest = arith.remui %{x}, %c{limit}_i32 : i32
            $.index = arith.index_cast $.rest : i32 to index
            $ = arith.addi $.index, %c{start} : index"""
        return self.define(text, lambda state: (bits(state[x]) % limit).astype(np.int64) + start)

    def pack(self, x, element, width):
        """A value of another type, in the state always with a second axis."""
        parts = [x] + [self.any_value() for _ in range((width or 1) - 1)]
        text = "\n".join(narrowing(element, f"%{part}", f"$.{i}" if width else "$") for i, part in enumerate(parts))
        if width:
            text += f"\n$ = vector.from_elements {', '.join(f'$.{i}' for i in range(width))} : {element.vector(width)}"
        return self.define(text, lambda state: narrowed(element, np.stack([state[part] for part in parts], 1)))

    def unpack(self, packed, element, width):
        def part(i):
            text = f"$.one = vector.extract %{packed}[{i}] : {element} from {element.vector(width)}\n" if width else ""
            text += widening(element, "$.one" if width else f"%{packed}", "$")
            return self.define(text, lambda state: widened(state[packed][:, i]))

        result = part(0)
        for i in range(1, width or 1):
            result = self.mix(result, part(i))
        return result

    def mix(self, x, y=None):
        """Keeps all that `x` and `y` say, and stirs it into the low bits, which choose what happens next."""
        y, op = y or self.any_value(), self.draw.pick(list(BINARY))
        text = f"""
            $.scaled = arith.muli %{x}, %c-1640531535_i32 : i32
            $.high = arith.shrui $.scaled, %c15_i32 : i32
            $.stirred = arith.xori $.scaled, $.high : i32
            $ = arith.{op} $.stirred, %{y} : i32"""

        def compute(state):
            scaled = state[x] * np.int32(-1640531535)
            return BINARY[op](scaled ^ I32.array(bits(scaled) >> 15), state[y])

        return self.define(text, compute)

    def grouping(self):
        if self.draw.chance(0.5):
            return Grouping("block") if self.draw.chance(0.5) else draw_grouping(self.draw, "block", self.launch)
        size = self.draw.pick([2, 4, 8, 16, 32, 32])
        return Grouping("warp", size, self.draw.pick([each for each in (None, 2, 4) if size * (each or 1) <= LANES]))

    def collective(self, x):
        draw, grouping, element = self.draw, self.grouping(), self.draw.pick(ELEMENTS)
        operation = draw.pick([each for each in reduce_operations(element) if is_exact(each, element)])
        width, is_scan = draw.pick([None, None, 2, 3]), draw.chance(0.5)
        exclusive, reverse = (is_scan and draw.chance(0.5) for _ in range(2))
        value, groups = self.pack(x, element, width), Groups(grouping, self.launch, LANES)

        def compute(state):
            terms, present = groups.gather(state[value]), groups.present(1)
            if is_scan:
                return groups.spread(oracle.scan(operation, terms, 1, exclusive, reverse, present))
            return oracle.reduce(operation, terms, 1, present)[groups.row]

        words = clauses(str(grouping), "exclusive" * exclusive, "reverse" * reverse, operation.policy)
        text = f"$ = tile.group_{'scan' if is_scan else 'reduce'} {operation.kind} %{value} {words}"
        return self.unpack(self.define(f"{text} : {element.vector(width)}", compute), element, width)

    def combine(self, x):
        grouping, y, is_scan = self.grouping(), self.any_value(), self.draw.chance(0.5)
        groups = Groups(grouping, self.launch, LANES)

        def compute(state):
            terms = [groups.gather(state[x] | 1), groups.gather(state[y])]
            prefixes, total = AFFINE.scan(terms, 1, mask=groups.present(None))
            return groups.spread(prefixes[1]) if is_scan else total[1][groups.row]

        op = f"tile.group_{'scan' if is_scan else 'reduce'} $.odd, %{y} {grouping} : i32, i32 {AFFINE.region}"
        return self.define(f"$.odd = arith.ori %{x}, %c1_i32 : i32\n$.factor, $ = {op}", compute)

    def compact(self, x):
        """A scan of flags has a lowering of its own."""
        p, exclusive, reverse = self.flag(x), self.draw.chance(0.5), self.draw.chance(0.5)
        words = clauses("over(block)", "exclusive" * exclusive, "reverse" * reverse)
        text = f"$.one = arith.extui %{p} : i1 to i32\n$ = tile.group_scan add $.one {words} : i32"
        return self.define(
            text, lambda state: oracle.scan(Operation("add"), I32.array(state[p]), 0, exclusive, reverse)
        )

    def barrier(self, x):
        p, kind = self.flag(x), self.draw.pick(["count", "any", "all"])
        text = f"$.vote = tile.sync_vote {kind} %{p}\n$ = arith.extui $.vote : i1 to i32"
        if kind == "count":
            text = f"$ = tile.sync_count %{p}"
        total = {"count": np.sum, "any": np.any, "all": np.all}[kind]
        return self.define(text, lambda state: np.full(len(self.rank), total(state[p]), np.int32))

    def shuffle(self, x):
        draw, team = self.draw, self.place.team
        mode, span = draw.pick(["xor", "up", "down", "idx"]), draw.pick([2, 8, 16, 32, 32])
        element, width, fixed = draw.pick([I8, I32, I64, F16]), draw.pick([None, None, 3]), draw.between(0, span)
        value, y = self.pack(x, element, width), self.any_value()
        if draw.chance(0.6):
            offset = self.define(f"$ = arith.constant {fixed} : i32", lambda _: fixed)
        else:
            offset = self.define(f"$ = arith.andi %{y}, %c31_i32 : i32", lambda state: state[y] & 31)

        def compute(state):
            (mates, peers), lane, by = self.peers(state, team), self.rank % LANES, state[offset]
            start = lane // span * span
            source = {"xor": lane ^ by, "up": lane - by, "down": lane + by, "idx": start + by}[mode]
            source = np.where((source >= start) & (source < start + span), source, lane)
            return state[value][np.where(peers[self.rank, source], mates[self.rank, source], self.rank)]

        mask = "" if self.place.is_uniform and draw.chance(0.7) else f"mask(%{team})"
        text = f"$ = tile.shuffle {mode} %{value}, %{offset} {mask} width({span}) : {element.vector(width)}"
        return self.unpack(self.define(text, compute), element, width)

    def vote(self, x):
        team, p = self.place.team, self.flag(x)
        kind = self.draw.pick(["any", "all", "uniform", "elect", "ballot", "match"])

        def compute(state):
            mates, peers = self.peers(state, team)
            ayes = peers & (state[p][mates] == (state[p][:, None] if kind == "match" else True))
            if kind in ("ballot", "match"):
                return I32.array((ayes << np.arange(LANES)).sum(1))
            some, every = ayes.any(1), (ayes == peers).all(1)
            is_first = peers.argmax(1) == self.rank % LANES
            return I32.array({"any": some, "all": every, "uniform": every | ~some, "elect": is_first}[kind])

        if kind not in ("ballot", "match"):
            op = "tile.elect" if kind == "elect" else f"tile.vote {kind} %{p}"
            return self.define(f"$.vote = {op} mask(%{team})\n$ = arith.extui $.vote : i1 to i32", compute)
        key = self.draw.pick([I8, I32, I64])
        op = f"tile.ballot %{p} mask(%{team})" if kind == "ballot" else f"tile.match any $.key mask(%{team}) : {key}"
        text = f"""
            $.key = arith.extsi %{p} : i1 to {key}
            $.lanes = {op}
            $.upper = arith.shrui $.lanes, %c32_i64 : i64
            $.both = arith.ori $.lanes, $.upper : i64
            $ = arith.trunci $.both : i64 to i32"""
        return self.define(text, compute)

    def memory(self, element, size, dynamic=False):
        name = self.fresh()
        contents = narrowed(element, samples.any_bits(self.draw.rng, I32, (self.case.launch.grid, size)))
        self.program.initial[name] = contents
        return name, self.case.buffer(name, element, contents, written=True, dynamic=dynamic).type

    def counters(self, size):
        element = self.draw.pick([I8, I16, I32, I32, I64, F16, BF16, F32, F32])
        # Long sums of 16-bit floats would round.
        rounds = ("add", "sub") if element in (F16, BF16) else ()
        choices = [each for each in atomic_operations(element) if each.kind not in ("xchg", "inc", "dec", *rounds)]
        operation = self.draw.pick([each for each in choices if is_exact(each, element)])
        name, type = self.memory(element, size, dynamic=self.draw.chance(0.5))
        return Counters(name, element, operation, self.draw.pick(SCOPES), size, type)

    def scatter(self, counters, state, cells, terms, on):
        on = on & (cells >= 0) & (cells < counters.size)
        state[counters.name] = oracle.scatter(counters.operation, state[counters.name], cells[on], terms[on])

    def update(self, x, counters=None):
        """A contended atomic, some of whose elements are masked off or out of bounds."""
        draw = self.draw
        counters = counters or (draw.pick(self.privatized) if self.privatized else self.counters(draw.between(1, 40)))
        order = "relaxed" if counters in self.privatized or draw.chance(0.5) else draw.pick(ORDERS)
        width = draw.pick([None, None, None, 2, 4])
        value, on = self.pack(x, counters.element, width), self.flag(self.any_value())
        at = self.below(self.any_value(), draw.pick([3, counters.size + 4]), -2)
        self.case.emit(
            f"tile.atomic_rmw {counters.operation.kind} %{value}, %{counters.name}[%bid, %{at}] if %{on} "
            f"{counters.clauses(order)} : {counters.element.vector(width)}, {counters.type}"
        )

        def step(state):
            cells = state[at][:, None] + np.arange(width or 1)
            self.scatter(counters, state, cells, state[value], (state[on] & state["active"])[:, None])

        self.step(step)
        return self.any_value()

    def exchange(self, x):
        """An atomic on the thread's own cell. Narrow ones still contend for their word."""
        draw, element = self.draw, self.draw.pick(ELEMENTS)
        operation = draw.pick([each for each in atomic_operations(element) if is_exact(each, element)])
        (memory, type), value = self.memory(element, len(self.rank)), self.pack(x, element, None)

        def compute(state):
            old = state[memory]
            state[memory] = np.where(state["active"], oracle.update(operation, old, state[value][:, 0]), old)
            return old[:, None]

        words = f"order({draw.pick(ORDERS)}) scope({draw.pick(SCOPES)}) {operation.policy}"
        text = f"$ = tile.atomic_rmw {operation.kind} %{value}, %{memory}[%bid, %tid] {words} : {element}, {type}"
        return self.unpack(self.define(text, compute), element, None)

    def branch(self, x):
        """Both arms run at once, each with the mask of its own lanes."""
        p, team, teams = self.flag(self.any_value()), self.place.team, [None, None]
        if team:
            yes = self.define(f"$ = tile.ballot %{p} mask(%{team})", lambda state: 2 * state[team] + state[p])
            teams = [yes, self.define(f"$ = arith.xori %{team}, %{yes} : i64", lambda state: state[yes])]
        name, arms = self.fresh(), []
        if self.draw.chance(0.6):
            start, middle, end = f"%{name} = scf.if %{p} -> i32 {{", "} else {", "}"
            leave = "scf.yield %{} : i32"
        else:
            start = f"%{name} = scf.execute_region -> i32 {{\ncf.cond_br %{p}, ^{name}.yes, ^{name}.no\n^{name}.yes:"
            middle, end = f"^{name}.no:", f"^{name}.join(%{name}.joined: i32):\nscf.yield %{name}.joined : i32\n}}"
            leave = f"cf.br ^{name}.join(%{{}} : i32)"
        for opening, own in zip((start, middle), teams, strict=True):
            self.case.emit(opening)
            with self.inside(team=own, is_uniform=False) as run:
                arms.append((run, self.grow(x, self.draw.between(0, 2))))
            self.case.emit(leave.format(arms[-1][1]))
        self.case.emit(end)

        def step(state):
            for (run, _), taken in zip(arms, (state[p], ~state[p]), strict=True):
                run(state, taken)
            state[name] = np.where(state[p], *(state[result] for _, result in arms))

        self.step(step)
        return name

    def uniform(self, x):
        text = f"$ = tile.group_reduce add %{x} over(block) : i32"
        return self.define(text, lambda state: np.full(len(self.rank), state[x].sum(dtype=np.int32)))

    def loop(self, x):
        """The whole block takes the same number of turns, or each thread its own."""
        together = self.place.is_uniform and self.draw.chance(0.6)
        trips = self.below(self.uniform(x) if together else self.any_value(), 4)
        name, carried = self.fresh(), self.fresh()
        self.case.emit(f"%{name} = scf.for %{name}.i = %c0 to %{trips} step %c1 iter_args(%{carried} = %{x}) -> i32 {{")
        with self.inside(**({} if together else {"team": None, "is_uniform": False})) as run:
            result = self.grow(carried, self.draw.between(1, 2))
        self.case.emit(f"scf.yield %{result} : i32\n}}")

        def step(state):
            state[carried] = state[x]
            for turn in range(state[trips].max()):
                run(state, turn < state[trips])
                state[carried] = np.where(turn < state[trips], state[result], state[carried])
            state[name] = state[carried]

        self.step(step)
        return name

    def call(self, x):
        team, name, outer = self.place.team, self.fresh(), self.case.body
        self.case.body = ""
        with self.inside(visible=(x,), has_memory=False) as run:
            result = self.grow(x, 2)
        parameters, types = (f"%{x}: i32, %{team}: i64", "i32, i64") if team else (f"%{x}: i32", "i32")
        self.case.function(f"@{name}({parameters}) -> i32", f"{self.case.body}return %{result} : i32")
        self.case.body = outer
        arguments = f"%{x}, %{team}" if team else f"%{x}"
        self.step(run)
        return self.define(f"$ = func.call @{name}({arguments}) : ({types}) -> i32", lambda state: state[result])

    def grow(self, x, length):
        for _ in range(length):
            place, ops = self.place, [self.mix]
            ops += [self.collective] * 4 + [self.combine, self.compact, self.barrier] if place.is_uniform else []
            ops += [self.shuffle, self.vote] * 2 if place.team else []
            # A kernel's parameters have limited room.
            ops += [self.update, self.exchange] if place.has_memory and len(self.case.buffers) < 40 else []
            ops += [self.branch, self.branch, self.loop, self.loop, self.call] if place.depth < 2 else []
            x = self.mix(x, self.draw.pick(ops)(x))
            self.place = replace(self.place, visible=(*self.place.visible, x))
        return x
