# RUN: %python %s %{device}
"""Loads, stores and atomics of tiles: regions, picked rows and free scatter, across edges and under masks."""

import math

import accesses
import numpy as np
import samples
import suite
from checks import exact
from elements import ELEMENTS, FLOATS, I1, I8, I16, I32, I64, INDEX
from kernel import Launch, clauses
from memory import DENSE_LAYOUTS, LAYOUTS, SPACES, Memory
from operations import ATOMIC_UPDATES, FLAG_UPDATES, LOAD_ORDERS, ORDERS, STORE_ORDERS, Operation
from tiles import RANKS, TileCase, describe, draw_shape, launches

SWITCH = (False, True)
MAX_WORKGROUP_DESTINATION_BYTES = 16 * 1024


class Access:
    """Two blocks access overlapping parts of one memref, each from an origin or with indices of its own."""

    def __init__(
        self, draw, name, element, launch, rank, explicit, addressing, space, layout, mask, promise, order=None
    ):
        self.draw, self.element, self.safe = draw, element, bool(promise)
        self.shape = shape = draw_shape(draw, rank, launch.threads)
        addressing = addressing if rank else "region"
        aligned = promise == "align" and addressing != "scatter" and rank > 0
        layout = "static" if aligned and layout not in DENSE_LAYOUTS else layout
        # The elements in 16 bytes.
        self.step = 16 // element.size

        self.forms = [draw.pick(["constant", "origin"]) for _ in range(rank)]
        extents = [extent + draw.pick([0, 0, 1, 2]) for extent in shape]
        if rank and (aligned or draw.chance(0.5)):
            extents[-1] = (math.ceil(shape[-1] / self.step) + draw.between(0, 1)) * self.step
        if addressing == "rows":
            for axis in draw.some(
                range(max(1, rank - 1) if aligned or draw.chance(0.8) else rank), draw.pick([1, 1, 2])
            ):
                self.forms[axis], extents[axis] = "picked", draw.between(1, shape[axis] + 2)
            aligned = aligned and self.forms[-1] != "picked"
        elif addressing == "scatter":
            # With fewer axes than the tile, every index must be a whole tile.
            count = draw.pick([1, rank])
            extents = [draw.between(1, 2 + round(math.prod(shape) ** (1 / count))) for _ in range(count)]
            self.forms = ["free"] * count
        if len(extents) == rank < 4 and draw.chance(0.3):
            self.forms, extents = ["origin", *self.forms], [2, *extents]

        if 3 * math.prod(extent + 2 for extent in extents) * element.size > MAX_WORKGROUP_DESTINATION_BYTES:
            space = "default"
        options = clauses(addressing, order, space, layout, mask and f"{mask}-mask", promise)
        self.case = case = TileCase(f"{name} {describe(shape)}x{element} {options}", launch, draw, explicit)
        self.memory = Memory(case, "m", element, extents, layout, space)
        self.alignment = 16 if aligned else None
        self.layout = case.layout(shape)
        self.type, self.all_blocks = element.tensor(shape, self.layout), (launch.grid, *shape)

        texts, indices = zip(*map(self._index, range(len(extents))), strict=True) if extents else ((), ())
        blocks = np.indices(self.all_blocks)[0]
        self.cells = self.memory.cells(blocks, *indices)
        if mask == "scalar":
            enabled = draw.rng.permutation([True, False])
            case.block_input("mask", I1, enabled)
            self.cells = np.where(enabled[blocks], self.cells, -1)
        elif mask:
            enabled = samples.mask(draw.rng, self.all_blocks)
            case.load("mask", I1, enabled)
            self.cells = np.where(enabled, self.cells, -1)
        scope = order and draw.pick(["device", "system"] + ["block"] * self.memory.per_block)
        self.address = clauses(
            f"%m[{', '.join(texts)}]",
            mask and "if %mask",
            order and f"order({order}) scope({scope})",
            aligned and "align(16)",
            promise and "in_bounds",
        )

    def _index(self, dimension):
        """Defines one index. Returns its text, and the coordinate of every element of each block's tile."""
        draw, case, form, name = self.draw, self.case, self.forms[dimension], f"i{dimension}"
        size, axis = self.memory.shape[dimension], dimension - len(self.forms) + len(self.shape)
        coordinates = np.indices(self.all_blocks)
        blocks, along = coordinates[0], coordinates[axis + 1] if axis >= 0 else 0
        extent = self.shape[axis] if axis >= 0 else 1
        if form in ("picked", "free"):
            element = draw.pick([I32, I32, I64, INDEX, I16] + [I8] * (size < 100))
            shape = self.shape if form == "free" else (extent,)
            values = draw.rng.integers(0, size, (case.launch.grid, *shape))
            if draw.chance(0.3):
                # Neighbours that look contiguous, and then repeat.
                values = np.arange(values.size).reshape(values.shape) // draw.between(1, 2) % size
            if not self.safe:
                strays = [-1, size, element.limits.min, element.limits.max] + [2**32] * (element.size == 8)
                values = np.where(draw.rng.random(values.shape) < 0.1, draw.rng.choice(strays, values.shape), values)
            type = case.load(name, element, values, case.layout(shape))
            return f"%{name} : {type}", values if form == "free" else values[blocks, along]

        origins = draw.rng.integers(0, size - extent, case.launch.grid, endpoint=True)
        if not self.safe and draw.chance(1.2 / len(self.forms)):
            origins[draw.between(0, 1)] = draw.between(1 - extent, size - 1) if extent > 1 else draw.pick([-1, size])
        if dimension == len(self.forms) - 1 and (self.alignment or draw.chance(0.4)):
            origins = origins // self.step * self.step
        if form == "constant":
            return f"%c{origins[0]}", origins[0] + along
        case.block_input(name, INDEX, origins)
        return f"%{name}", origins[blocks] + along

    def load(self, name, values):
        self.case.load(name, self.element, values, self.layout)

    def store(self, name):
        self.case.store(name, self.element, self.shape, self.layout)

    def open(self, contents, more="", written=True):
        """Returns the op's text from its destination on."""
        self.memory.open(contents, written, self.alignment)
        return f"{self.address} {more} : {self.type}, {self.memory.type}"


def load(draw, element, **form):
    atomic = "order" in form
    access = Access(draw, "atomic_load" if atomic else "load", element, **form)
    case, pad, padded = access.case, 0, not atomic and draw.chance(0.6)
    if padded:
        pad = samples.any_bits(draw.rng, element, ())
        case.emit(f"%pad = arith.constant {element.literal(pad)} : {element}")
    contents = samples.any_bits(draw.rng, element, access.memory.size)
    options = clauses("pad(%pad)" * padded, "nontemporal" * (not atomic and draw.chance(0.4)))
    case.emit(f"%x = tile.{'atomic_' * atomic}load {access.open(contents, options, written=False)}")
    access.store("x")
    case.expect("x", accesses.loaded(access.memory, access.cells, pad), exact)
    return case


def update(draw, operation, element, used=False, op=None, **form):
    op = op or f"atomic_rmw {operation.kind}"
    access = Access(draw, clauses(op, operation.nan, used and "used"), element, **form)
    case, memory, cells = access.case, access.memory, access.cells
    # Threads store different values to one cell, where any of them may land.
    case.is_racy = op == "store"
    contents, operands = samples.updates(draw.rng, operation, element, memory.size, cells)
    if element.is_float and operation.kind == "add" and draw.chance(0.3):
        operands = np.where(draw.rng.random(cells.shape) < 0.5, element.array(0), operands)
    access.load("v", operands)
    case.emit(f"{'%old = ' * used}tile.{op} %v, {access.open(contents, operation.policy)}")
    if used:
        access.store("old")
    memory.close()
    case.check(lambda got: accesses.check_update(memory, got, operation, cells, operands, got.get("old")))
    return case


def swap(draw, element, **form):
    access = Access(draw, "atomic_cas", element, **form)
    case, memory, cells = access.case, access.memory, access.cells
    contents, expected, new = accesses.swap_operands(draw.rng, element, memory.size, cells.shape)
    access.load("expected", expected)
    access.load("new", new)
    case.emit(f"%old, %ok = tile.atomic_cas %expected, %new, {access.open(contents)}")
    access.store("old")
    case.store("ok", I1, access.shape, access.layout)
    memory.close()
    case.check(lambda got: accesses.check_swap(memory, got, cells, expected, new, got["old"], got["ok"]))
    return case


def tile_accesses(draw):
    forms = {
        "launch": launches(draw, 4, grid=2),
        "rank": (0, 1, *RANKS),
        "explicit": (0, 0, 0, 0.7),
        "addressing": ("region", "region", "rows", "scatter"),
        "space": ("default", "default", *SPACES),
        "layout": (*DENSE_LAYOUTS, *LAYOUTS),
        "mask": (None, None, "scalar", "element"),
        "promise": (None, None, None, "in_bounds", "align"),
    }
    write = Operation("xchg")
    for element, form in draw.covering(ELEMENTS * 2, **forms):
        yield load(draw, element, **form)
    for element, form in draw.covering(ELEMENTS * 2, **forms):
        yield update(draw, write, element, op="store", **form)
    for element, form in draw.covering(draw.share(ELEMENTS, 2), order=LOAD_ORDERS, **forms):
        yield load(draw, element, **form)
    for element, form in draw.covering(draw.share(ELEMENTS, 2), order=STORE_ORDERS, **forms):
        yield update(draw, write, element, op="atomic_store", **form)
    for element, form in draw.covering(draw.share(ELEMENTS, 2), order=ORDERS, **forms):
        yield swap(draw, element, **form)
    orders = ("relaxed", "relaxed", *ORDERS)
    for row, form in draw.covering([*draw.share(ATOMIC_UPDATES, 3), *FLAG_UPDATES], order=orders, used=SWITCH, **forms):
        yield update(draw, *row, **form)

    # What kernels ask for most, in the forms that vector atomics serve.
    tuned = [
        (operation, element) for operation in (Operation("add"), Operation("max", "ignore")) for element in FLOATS[:3]
    ]
    forms |= {"rank": (1, 2, 2), "addressing": ("region", "rows"), "space": ("default",), "layout": DENSE_LAYOUTS}
    for row, form in draw.covering(tuned * 2, order=("relaxed",), used=(False, False, True), **forms):
        yield update(draw, *row, **form)


def far_origins(draw):
    """Bounds along a dynamic dimension are tested in 32 bits, which no distant origin may pass."""
    size, length = 100, 256
    origins = np.array([-(2**63), -(2**32), -(2**31), -257, -256, -255, -3, 0, 99, 100, 2**31, 2**32, 2**63 - 1])
    case = TileCase("load from far origins", Launch((32,), len(origins)))
    memory = Memory(case, "m", I32, (size,), "dynamic").open(np.arange(1, size + 1), written=False)
    case.block_input("origin", INDEX, origins)
    case.emit(f"%x = tile.load %m[%origin] : {I32.tensor([length])}, {memory.type}")
    case.store("x", I32, (length,))
    case.expect("x", accesses.loaded(memory, memory.cells(0, origins[:, None] + np.arange(length))), exact)
    yield case


suite.main(tile_accesses, far_origins)
