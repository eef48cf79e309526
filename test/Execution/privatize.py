# RUN: %python %s %{device}
"""`tile.privatize` gives the plain atomics' result, whatever the keys, and leaves other elements unwritten."""

import math

import accesses
import numpy as np
import oracle
import samples
import suite
from checks import atomic_equality, require_equal
from elements import F32, FLOATS, I1, I16, I32, I64, INDEX
from kernel import Launch, clauses
from memory import Memory
from operations import ATOMIC_UPDATES, FLAG_UPDATES, Operation
from tiles import TileCase

MERGEABLE = [row for row in ATOMIC_UPDATES if row[0].kind not in ("xchg", "inc", "dec")]
FLAGS = [row for row in FLAG_UPDATES if row[0].kind != "xchg"]
TRIPS = 3
# A thread's scalar or vector, a tile of keys, a tile of rows, and a tile at an origin.
FORMS = ("scalar", "scalar", "vector", "scatter", "rows", "region")


def draw_keys(draw, distribution, count, shape):
    """Keys below `count`, and a few that are out of bounds."""
    rng, size = draw.rng, math.prod(shape)
    if distribution == "zipf":
        weights = 1 / np.arange(1, count + 1)
        keys = rng.permutation(count)[rng.choice(count, size, p=weights / weights.sum())]
    elif distribution == "sorted":
        keys = np.sort(rng.choice(rng.integers(0, count, max(2, size // draw.pick([3, 20, 150]))), size))
    elif distribution == "colliding":
        # These share their low bits, and so a slot in a simple cache.
        keys = rng.integers(0, 8, size) * (1 << max(0, count.bit_length() - 4)) % count
    elif distribution == "one":
        keys = np.full(size, draw.pick([0, count - 1]))
    else:
        keys = rng.integers(0, count, size)
    return np.where(rng.random(size) < 0.02, rng.choice([-1, count, -(2**31)], size), keys).reshape(shape)


class Destination:
    """A memref, and a loop of updates to it."""

    def __init__(
        self,
        draw,
        case,
        name,
        operation,
        element,
        form,
        keys,
        size,
        layout,
        masked,
        budget,
        sites=1,
        width=None,
        returns=False,
    ):
        self.case, self.name, self.operation, self.element, self.form = case, name, operation, element, form
        launch, self.masked, self.scope = case.launch, masked, draw.pick(["device", "device", "system"])
        self.width = {"vector": draw.pick([2, 3, 4]), "rows": draw.pick([8, 20, 64]), "region": 32}.get(form)
        self.width = width or self.width
        self.length = {"scatter": 2 * launch.threads, "rows": 8, "region": 4}.get(form, launch.threads)
        count = {"tiny": 5, "small": 200, "large": 20000, "huge": 70000}[size] // (self.width or 1) + 4
        extents = (count, self.width) if self.width else (count,)
        self.memory = memory = Memory(case, name, element, extents, layout)
        self.budget = "" if budget is None else f"budget({budget})"
        case.workgroup_bytes += 16 * 1024 if budget is None else budget

        steps = (launch.grid, sites * TRIPS)
        picked = draw_keys(draw, keys, count, (*steps, 1 if form == "region" else self.length))
        rows = picked + np.arange(self.length) if form == "region" else picked
        cells = memory.cells(0, rows[..., None], np.arange(self.width)) if self.width else memory.cells(0, rows)
        self.keys = case.buffer(f"{name}.keys", I32, picked)
        if masked:
            mask = samples.mask(draw.rng, cells.shape)
            self.mask = case.buffer(f"{name}.mask", I32, mask)
            cells = np.where(mask, cells, -1)
        contents, self.operands = samples.updates(draw.rng, operation, element, memory.size, cells)
        # Writing back even an unchanged sum or extreme would alter one of these.
        untouched = ~np.isin(np.arange(memory.size), cells)
        if element is not I1:
            contents[untouched] = draw.rng.choice(samples.corners(element), untouched.sum())
        if returns:
            self.operands = element.array(draw.rng.choice([-1, 0, 1, 1], cells.shape))
        self.olds = returns and case.buffer(f"{name}.olds", element, np.zeros(cells.shape), written=True)
        self.cells, self.values = cells, case.buffer(f"{name}.values", element, self.operands)
        memory.open(contents)

        @case.check
        def _(got):
            olds = got[f"{name}.olds"].reshape(cells.shape) if returns else None
            accesses.check_update(memory, got, operation, cells, self.operands, olds)

    def _read(self, result, buffer, row):
        """Defines `result` from `buffer` for this step, and returns its type."""
        element, shape = buffer.element, (self.length, self.width) if row and self.width else (self.length,)
        zeros = ", %c0" * (len(shape) - 1)
        if self.form not in ("scalar", "vector"):
            self.case.emit(
                f"{result} = tile.load {buffer}[%bid, %step, %c0{zeros}] : {element.tensor(shape)}, {buffer.type}"
            )
            return element.tensor(shape)
        if len(shape) == 1:
            self.case.emit(f"{result} = memref.load {buffer}[%bid, %step, %tid] : {buffer.type}")
            return str(element)
        type = element.vector(self.width)
        if element is I1:
            for i in range(self.width):
                self.case.emit(f"{result}.{i} = memref.load {buffer}[%bid, %step, %tid, %c{i}] : {buffer.type}")
            flags = ", ".join(f"{result}.{i}" for i in range(self.width))
            self.case.emit(f"{result} = vector.from_elements {flags} : {type}")
            return type
        self.case.emit(f"{result} = vector.load {buffer}[%bid, %step, %tid, %c0] : {buffer.type}, {type}")
        return type

    def update(self):
        """Writes the atomic for %step."""
        case, own = self.case, f"%{self.name}"
        type = self._read(f"{own}.v", self.values, row=True)
        if self.form in ("scatter", "rows"):
            index = f"{own}.k : {self._read(f'{own}.k', self.keys, row=False)}"
        else:
            index, mine = f"{own}.k", "%c0" if self.form == "region" else "%tid"
            case.emit(f"""
                {own}.key = memref.load {self.keys}[%bid, %step, {mine}] : {self.keys.type}
                {own}.k = arith.index_cast {own}.key : {I32} to {INDEX}""")
        if self.masked:
            words = self._read(f"{own}.words", self.mask, row=True)
            case.emit(f"{own}.on = arith.trunci {own}.words : {words} to {words.replace(str(I32), str(I1))}")
        address = f"{self.memory}[{index}{', %c0' if self.width else ''}]"
        words = clauses(self.masked and f"if {own}.on", f"order(relaxed) scope({self.scope})", self.operation.policy)
        case.emit(
            f"{own}.old = tile.atomic_rmw {self.operation.kind} {own}.v, {address} {words} : {type}, {self.memory.type}"
        )
        if self.olds and self.form == "scalar":
            case.emit(f"memref.store {own}.old, {self.olds}[%bid, %step, %tid] : {self.olds.type}")
        elif self.olds:
            origin = f"%bid, %step, %c0{', %c0' if self.width else ''}"
            case.emit(f"tile.store {own}.old, {self.olds}[{origin}] : {type}, {self.olds.type}")

    def enter(self):
        self.case.emit(f"tile.privatize {self.memory} {self.budget} : {self.memory.type} {{")


def loop(case, destinations, site=0):
    case.emit(f"scf.for %step = %c{site * TRIPS} to %c{(site + 1) * TRIPS} step %c1 {{")
    for destination in destinations:
        destination.update()
    case.emit("}")


def start(name, launch, operation, element, **form):
    if form["form"] not in ("scalar", "vector"):
        launch = Launch(launch.block, launch.grid)
    options = clauses(*(f"{key}={value}" for key, value in form.items()))
    return TileCase(f"{name} {operation} {element} {options}", launch)


def single(draw, operation, element, launch, **form):
    case = start("one region", launch, operation, element, **form)
    destination = Destination(draw, case, "m", operation, element, **form)
    destination.enter()
    loop(case, [destination])
    case.emit("}")
    return case


def two_sites(draw, operation, element, launch, **form):
    case = start("two sites", launch, operation, element, **form)
    destination = Destination(draw, case, "m", operation, element, sites=2, **form)
    destination.enter()
    loop(case, [destination], 0)
    loop(case, [destination], 1)
    case.emit("}")
    return case


def reentered(draw, operation, element, launch, **form):
    """What one entry leaves in the private copy must not count again in the next."""
    case = start("region in a loop", launch, operation, element, **form)
    destination = Destination(draw, case, "m", operation, element, **form)
    case.emit(f"scf.for %step = %c0 to %c{TRIPS} step %c1 {{")
    destination.enter()
    destination.update()
    case.emit("}\n}")
    return case


def nested(draw, operation, element, launch, **form):
    case = start("nested regions", launch, operation, element, **form)
    outer = Destination(draw, case, "m", operation, element, **form)
    inner = Destination(draw, case, "n", *draw.pick(MERGEABLE), **form | {"form": "scalar", "keys": "zipf"})
    outer.enter()
    inner.enter()
    loop(case, [outer, inner])
    case.emit("}\n}")
    return case


def divergent(draw, operation, element, launch, **form):
    """Threads make different numbers of trips, so merging across a warp cannot count on all lanes."""
    form |= {"form": draw.pick(["scalar", "vector"])}
    case = start("divergent trips", launch, operation, element, **form)
    destination = Destination(draw, case, "m", operation, element, **form)
    trips = draw.rng.integers(0, TRIPS, launch.total, endpoint=True)
    destination.cells[np.arange(TRIPS)[:, None] >= trips.reshape(launch.grid, 1, -1)] = -1
    case.input("trips", INDEX, trips)
    destination.enter()
    case.emit("scf.for %step = %c0 to %trips step %c1 {")
    destination.update()
    case.emit("}\n}")
    return case


def entry_and_exit(draw, operation, element, launch, **form):
    """Entry and exit are barriers: a block's plain stores before the region, and its loads after, need no other."""
    form |= {"size": "small", "layout": "static", "form": "scalar"}
    case = start("stores before and loads after", Launch(launch.block, 1, launch.known), operation, element, **form)
    destination = Destination(draw, case, "m", operation, element, **form)
    memory, cells = destination.memory, destination.cells
    case.buffer("fresh", element, memory.initial)
    memory.buffer.contents[:] = samples.any_bits(draw.rng, element, memory.size)
    case.buffer("seen", element, np.zeros(memory.size), written=True)

    def copy(source, target):
        case.emit(f"""
            scf.for %i = %tid to %c{memory.size} step %threads {{
              %x = memref.load {source}[%i] : {memory.type}
              memref.store %x, {target}[%i] : {memory.type}
            }}""")

    copy("%fresh", "%m")
    destination.enter()
    loop(case, [destination])
    case.emit("}")
    copy("%m", "%seen")
    wanted = oracle.scatter(operation, memory.initial, cells[cells >= 0], destination.operands[cells >= 0])
    case.check(lambda got: require_equal("seen", got["seen"], wanted, atomic_equality(operation)))
    return case


def regions(draw):
    factors = {
        "launch": [Launch((draw.pick([64, 128]),), 2), Launch((draw.pick([48, 96, 100]),), 2, known=draw.chance(0.5))],
        "form": FORMS,
        "keys": ("uniform", "sorted", "sorted", "zipf", "zipf", "colliding", "one"),
        "size": ("tiny", "small", "large", "large"),
        "layout": ("static", "static", "dynamic", "dynamic", "strided", "opaque"),
        "masked": (False, False, True),
        "budget": (None, 0, 64, 1000, 1024, 2048, 4096, 4096),
    }
    for row, form in draw.covering([*draw.share(MERGEABLE, 2), *FLAGS], **factors):
        yield single(draw, *row, **form)
    common = [(Operation("add"), element) for element in (*FLOATS, I32)]
    common += [(Operation("max", "ignore"), FLOATS[0]), (Operation("max", "propagate"), F32)]
    for make, form in draw.covering((two_sites, reentered, nested, divergent, entry_and_exit) * 2, **factors):
        yield make(draw, *draw.pick(common), **form)


def long_rows(draw):
    """A thread's scalars of one row share a look-up in the cache."""
    factors = {"keys": ("zipf", "one"), "layout": ("static", "strided"), "masked": (False, True), "width": (128, 256)}
    rows = [(Operation("add"), F32), (Operation("add"), I32), (Operation("umax"), I32)] * 2
    for row, form in draw.covering(rows, **factors):
        yield single(draw, *row, Launch((128,), 2), form="rows", size="large", budget=8192, **form)


def swapped_rows(draw):
    """The misses of a thread's rows share one compare-and-swap loop, four at a time."""
    factors = {
        "keys": ("zipf", "uniform"),
        "layout": ("static", "dynamic"),
        "masked": (False, True),
        "width": (128, 160),
    }
    rows = [(Operation("max", "ignore"), F32), (Operation("min", "propagate"), F32), (Operation("mul"), FLOATS[0])]
    for row, form in draw.covering(rows, **factors):
        yield single(draw, *row, Launch((32,), 2), form="rows", size="large", budget=8192, **form)


def keys_into_dynamic_sizes(draw):
    """The size decides at run time between a private copy and the cache."""
    factors = {
        "form": ("scalar", "scatter", "vector"),
        "keys": ("uniform", "zipf", "sorted"),
        "size": ("tiny", "small", "small", "large"),
        "layout": ("dynamic", "dynamic", "opaque"),
        "masked": (False, True),
        "budget": (None, 768, 1024),
    }
    for row, form in draw.covering(draw.share(MERGEABLE, 6), **factors):
        yield single(draw, *row, Launch((64,), 2), **form)


def past_the_static_limit(draw):
    """With enough keys a turn, a copy takes all that the chip has. If that is not enough, a cache serves the rest."""
    rows = [(Operation("add"), I32), (Operation("add"), I64), (Operation("max", "propagate"), F32)]
    factors = {"keys": ("uniform", "zipf"), "size": ("large", "huge"), "layout": ("static", "dynamic")}
    for row, form in draw.covering(draw.share(rows, 2), **factors):
        case = single(draw, *row, Launch((512,), 2), form="scatter", masked=False, budget=None, **form)
        case.workgroup_bytes = 227 * 1024
        yield case


def tickets(draw):
    """Results form a serial history, also where a block's updates of an element sum to 0."""
    factors = {
        "form": ("scatter", "scatter", "scatter", "rows", "scalar"),
        "keys": ("uniform", "zipf", "one"),
        "size": ("tiny", "tiny", "small", "large"),
        "layout": ("static", "dynamic", "dynamic", "strided", "opaque"),
        "masked": (False, True),
        "budget": (None, None, 64),
        "launch": (Launch((128,), 2), Launch((48,), 3)),
    }
    rows = [(Operation(kind), element) for kind in ("add", "sub") for element in (I16, I32, I32, I64, INDEX)]
    for (operation, element), form in draw.covering(rows, **factors):
        launch = form.pop("launch")
        case = start("tickets", launch, operation, element, **form)
        destination = Destination(draw, case, "m", operation, element, returns=True, **form)
        destination.enter()
        loop(case, [destination])
        case.emit("}")
        yield case


suite.main(regions, long_rows, swapped_rows, keys_into_dynamic_sizes, past_the_static_limit, tickets)
