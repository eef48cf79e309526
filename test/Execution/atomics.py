# RUN: %python %s %{device}
"""A thread's atomics, for every kind and type, on contended destinations of every form."""

import accesses
import numpy as np
import samples
import suite
from checks import exact
from elements import ELEMENTS, F32, FLOATS, I1, I32, INDEX
from kernel import Case, Launch, clauses
from memory import DENSE_LAYOUTS, LAYOUTS, SPACES, Memory
from operations import ATOMIC_UPDATES, FLAG_UPDATES, LOAD_ORDERS, ORDERS, STORE_ORDERS, Operation

ROWS = 4
WIDTHS = (None, None, None, 1, 2, 3, 4, 5, 8)


class Access:
    """Every thread of two blocks accesses a scalar or a vector at a place of its own choosing in a small matrix."""

    def __init__(self, draw, name, element, launch, width, order, scope, space, layout, mask, promise, pointer):
        if (promise == "align" and layout not in DENSE_LAYOUTS) or (pointer and layout in ("strided", "transposed")):
            layout = "static"
        self.type, self.width, self.element = element.vector(width), width, element
        options = clauses(order, scope, space, layout, mask and f"{mask}-mask", promise, pointer and "pointer")
        self.case = case = Case(f"{name} {self.type} {options}", launch)

        length = width or 1
        step = 1 << (length - 1).bit_length()
        columns = 3 * step + (promise != "align" and draw.pick([0, 1]))
        self.memory = Memory(case, "m", element, (ROWS, columns), layout, space)
        self.alignment = step * element.size if promise == "align" else None
        self.pointer = pointer

        rng, total = draw.rng, launch.total
        block = np.arange(total) // launch.threads
        margin = 0 if promise or pointer else length + 1
        row = rng.integers(0, ROWS, total)
        if scope in ("block", "cluster"):
            row = row // 2 * 2 + block
        column = rng.integers(-margin, columns - length + margin, total, endpoint=True)
        column = np.where(rng.random(total) < (1 if self.alignment else 0.5), column // step * step, column)
        if margin:
            # The far ones are in bounds if an index is cut to 32 bits.
            row = np.where(rng.random(total) < 0.05, rng.choice([-1, ROWS, 2**32, -(2**32)], total), row)
            column = np.where(rng.random(total) < 0.05, rng.choice([2**32, -(2**32), -(2**63)], total), column)
        case.input("row", INDEX, row)
        case.input("column", INDEX, column)
        cells = self.memory.cells(block[:, None], row[:, None], column[:, None] + np.arange(length))

        if mask:
            enabled = samples.mask(rng, (total, width) if mask == "element" and width else total)
            case.input("mask", I1, enabled)
            cells = np.where(enabled.reshape(total, -1), cells, -1)
        self.cells = cells if width else cells[:, 0]
        self.clauses = clauses(
            mask and "if %mask",
            f"order({order}) scope({scope})",
            self.alignment and f"align({self.alignment})",
            promise and not pointer and "in_bounds",
        )

    def open(self, contents, hints="", written=True):
        """Returns the op's text from its destination on."""
        self.memory.open(contents, written, self.alignment)
        if self.pointer:
            return f"%p {self.clauses} {hints} : {self.type}, {self.memory.pointer('p', ['%row', '%column'])}"
        return f"%m[%row, %column] {self.clauses} {hints} : {self.type}, {self.memory.type}"


def forms(draw, orders=ORDERS):
    return {
        "launch": [Launch((96,), 2), Launch((7, 10), 2, known=False)],
        "width": WIDTHS,
        "order": ("relaxed", *orders),
        "scope": draw.scopes,
        "space": ("default", *SPACES),
        "layout": LAYOUTS,
        "mask": (None, None, "scalar", "element"),
        "promise": (None, None, "in_bounds", "align"),
        "pointer": (False, False, False, True),
    }


def update(draw, operation, element, used, flush=False, coarse=False, **form):
    flush = flush and element.is_float and operation.kind == "add"
    coarse = coarse and form["scope"] != "system" and form["space"] in ("default", "global")
    hints = clauses(flush and "denormal(flush)", coarse and "coarse_grained")
    access = Access(draw, clauses("rmw", str(operation), used and "used", hints), element, **form)
    case, memory, cells = access.case, access.memory, access.cells
    contents, operands = samples.updates(draw.rng, operation, element, memory.size, cells, subnormals=not flush)
    if used and element.is_float and operation.kind in ("add", "sub") and draw.chance(0.5):
        # Every step rounds, so a merged or widened add breaks the history.
        operands = element.array(draw.rng.normal(size=cells.shape) + 0.1)
    case.input("v", element, operands)
    rest = access.open(contents, clauses(operation.policy, hints))
    case.emit(f"{'%old = ' if used else ''}tile.atomic_rmw {operation.kind} %v, {rest}")
    if used:
        case.output("old", element, access.width)
    memory.close()
    case.check(lambda got: accesses.check_update(memory, got, operation, cells, operands, got.get("old")))
    return case


def updates(draw):
    switch = (False, True)
    for (operation, element), form in draw.covering(
        ATOMIC_UPDATES, used=switch, flush=switch, coarse=switch, **forms(draw)
    ):
        yield update(draw, operation, element, **form)


def tuned_updates(draw):
    """The updates that have packed, vector or read-first paths, in the forms that reach those paths."""
    tuned = [Operation("add"), Operation("max", "ignore"), Operation("min", "ignore"), Operation("max", "propagate")]
    rows = [(operation, element) for operation in tuned for element in FLOATS[:3]]
    rows += [(Operation("add"), element) for element in (*FLOATS, F32, I32)] + [(Operation("max"), I32)]
    factors = forms(draw) | {
        "width": (2, 4, 8, 16),
        "order": ("relaxed", "relaxed", "acq_rel"),
        "space": ("default", "default", "global", "workgroup"),
        "layout": ("static", "dynamic", "inset"),
        "mask": (None, None, "scalar"),
    }
    switch = (False, True)
    for (operation, element), form in draw.covering(rows, used=switch, flush=switch, coarse=switch, **factors):
        yield update(draw, operation, element, **form)


def integer_extrema(draw):
    """Unused float extremes that ignore NaN go by integer atomics, which a NaN in memory must not stop."""
    rows = [(Operation(kind, "ignore"), element) for kind in ("max", "min") for element in (F32, F32, F32, FLOATS[3])]
    fixed = {"order": ("relaxed",), "space": ("default", "workgroup"), "layout": ("static",), "mask": (None,)}
    for (operation, element), form in draw.covering(rows, **forms(draw) | fixed | {"width": (None, 4, 4, 8)}):
        yield update(draw, operation, element, used=False, **form)


def swap(draw, element, **form):
    access = Access(draw, "cas", element, **form)
    case, memory, cells = access.case, access.memory, access.cells
    contents, expected, new = accesses.swap_operands(draw.rng, element, memory.size, cells.shape)
    case.input("expected", element, expected)
    case.input("new", element, new)
    case.emit(f"%old, %ok = tile.atomic_cas %expected, %new, {access.open(contents)}")
    case.output("old", element, access.width)
    case.output("ok", I1, access.width)
    memory.close()
    case.check(lambda got: accesses.check_swap(memory, got, cells, expected, new, got["old"], got["ok"]))
    return case


def load(draw, element, **form):
    access = Access(draw, "load", element, **form)
    contents = samples.any_bits(draw.rng, element, access.memory.size)
    access.case.emit(f"%x = tile.atomic_load {access.open(contents, written=False)}")
    access.case.result("x", element, accesses.loaded(access.memory, access.cells), access.width, exact)
    return access.case


def store(draw, element, **form):
    access = Access(draw, "store", element, **form)
    case, memory, cells = access.case, access.memory, access.cells
    contents, values = samples.updates(draw.rng, Operation("xchg"), element, memory.size, cells)
    case.input("v", element, values)
    case.emit(f"tile.atomic_store %v, {access.open(contents)}")
    memory.close()
    case.check(lambda got: accesses.check_update(memory, got, Operation("xchg"), cells, values))
    return case


def moves(draw):
    for make, orders in ((swap, ORDERS), (load, LOAD_ORDERS), (store, STORE_ORDERS)):
        for element, form in draw.covering(ELEMENTS, **forms(draw, orders)):
            yield make(draw, element, **form)


def flags(draw):
    """An i1 fills a byte, and its atomics must leave the neighbours in its word alone."""
    for (operation, element), form in draw.covering(FLAG_UPDATES * 2, used=(False, True), **forms(draw)):
        yield update(draw, operation, element, **form)
    for make, orders in ((swap, ORDERS), (load, LOAD_ORDERS), (store, STORE_ORDERS)):
        yield make(draw, I1, **{name: draw.pick(choices) for name, choices in forms(draw, orders).items()})


suite.main(updates, tuned_updates, integer_extrema, moves, flags)
