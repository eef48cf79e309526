# RUN: %python %s %{device}
"""Reductions, arg-reductions and scans along a tile's axis, for every kind and type."""

import numpy as np
import oracle
import samples
import suite
from checks import exact, require_equal
from combiners import COMBINERS
from elements import BF16, F16, F32, F64, FLOAT8S, I1, I8, I16, I32, I64, INDEX
from kernel import clauses
from operations import FLOAT8_REDUCTIONS, REDUCTIONS
from tiles import RANKS, TileCase, describe, draw_shape, launches

SWITCH = (False, True)
COMBINING_OPS = ("reduce", "reduce init", "reduce masked init", "reduce masked init", "scan", "scan reverse")
WIDER = {I8: (I16, I32, I64), I16: (I32, I64), I32: (I64,), F16: (F32, F64), BF16: (F32,), F32: (F64,)}
WIDER |= {I1: (I8, I32)} | dict.fromkeys(FLOAT8S, (F16, BF16, F32))


class Along:
    """A case with a random shape and axis. In arrays, where the block comes first, that is `self.axis + 1`."""

    def __init__(self, draw, name, launch, rank, explicit):
        self.draw, self.shape, self.axis = draw, draw_shape(draw, rank, launch.threads), draw.between(0, rank - 1)
        self.kept = self.shape[: self.axis] + self.shape[self.axis + 1 :]
        self.all_blocks = (launch.grid, *self.shape)
        self.case = TileCase(f"{name} {describe(self.shape)} axis({self.axis})", launch, draw, explicit)

    def load_terms(self, operation, element):
        values = samples.terms(self.draw.rng, operation, element, samples.lines(self.all_blocks, self.axis + 1))
        return values, self.load("x", element, values, self.case.layout(self.shape))

    def load(self, name, element, values, layout=None):
        return self.case.load(name, element, values, layout)

    def load_mask(self, masked):
        """Some lines are masked off altogether."""
        if not masked:
            return True, ""
        lines = samples.lines(self.all_blocks, self.axis + 1)
        mask = samples.mask(self.draw.rng, self.all_blocks) & (self.draw.rng.random(lines.max() + 1) < 0.85)[lines]
        self.load("mask", I1, mask)
        return mask, "if %mask"


class AlongTwoAxes(Along):
    """The axis is the reshape of two, which is how several axes are reduced at once."""

    def load(self, name, element, values, layout=None):
        extent = self.shape[self.axis]
        inner = max(each for each in range(1, extent // 2 + 2) if extent % each == 0)
        split = (*self.shape[: self.axis], extent // inner, inner, *self.shape[self.axis + 1 :])
        source = self.case.load(f"{name}.split", element, values.reshape(-1, *split))
        merged = element.tensor(self.shape)
        self.case.emit(f"%{name} = tile.reshape %{name}.split : {source} -> {merged}")
        return merged


def starting_value(draw, operation, element, shape, masked):
    """An earlier result. Small sums and plain factors keep the total exact."""
    if not element.is_float or operation.kind in ("min", "max"):
        return samples.terms(draw.rng, operation, element, np.zeros(shape, int))
    if operation.kind == "absmax":
        # A negative one shows that it is combined as it stands, but no earlier result is one.
        return element.array(draw.rng.choice([0, 3, np.inf, np.nan] + [-(2.0**15)] * (not masked), shape))
    return element.array(draw.rng.choice([1, -1, 2, -0.5] + [np.nan] * (operation.nan != "ignore"), shape))


def reduce(draw, operation, element, masked, starts, widens, merges=False, **form):
    result = draw.pick(WIDER[element]) if widens and element in WIDER else element
    name = clauses("reduce", str(operation), f"{element} to {result}", masked and "masked", starts and "init")
    along = (AlongTwoAxes if merges else Along)(draw, name, **form)
    case, axis, kept = along.case, along.axis, along.kept
    values, type = along.load_terms(operation, element)
    mask, mask_clause = along.load_mask(masked)
    layout, init = case.layout(kept), None
    if starts:
        init = starting_value(draw, operation, result, (case.launch.grid, *kept), masked)
        if element.is_float and operation.kind in ("add", "abssum"):
            # On the scale of the line's own terms, so that adding it does not round.
            largest = np.max(np.where(np.isfinite(values), np.abs(values.astype(np.float64)), 0), axis + 1)
            init = result.array(np.sign(init.astype(np.float64)) * largest + 0.0)
        case.load("init", result, init, layout)
    words = clauses(mask_clause, f"axis({axis})", starts and "init(%init)", operation.policy)
    case.emit(f"%r = tile.reduce {operation.kind} %x {words} : {type} -> {result.tensor(kept, layout)}")
    case.tile_result(
        "r", result, kept, lambda: oracle.reduce(operation, values, axis + 1, mask, init, result.dtype), layout
    )
    if not kept:
        case.emit(f"%held = tensor.extract %r[] : {result.tensor(())}")
        case.output("held", result)
        case.check(lambda got: require_equal("held", got["held"], got["r"].repeat(case.launch.threads), exact))
    return case


def arg_reduce(draw, operation, element, masked, **form):
    along = Along(draw, clauses("arg_reduce", str(operation), str(element), masked and "masked"), **form)
    case, axis, kept = along.case, along.axis, along.kept
    values, type = along.load_terms(operation, element)
    mask, mask_clause = along.load_mask(masked)
    position, layouts = draw.pick([I32, I32, I64, INDEX]), (case.layout(kept), case.layout(kept))
    types = f"{type} -> {element.tensor(kept, layouts[0])}, {position.tensor(kept, layouts[1])}"
    case.emit(f"%r, %at = tile.arg_reduce {operation.kind} %x {mask_clause} axis({axis}) {operation.policy} : {types}")
    case.tile_result("r", element, kept, lambda: oracle.reduce(operation, values, axis + 1, mask), layouts[0])
    case.tile_result("at", position, kept, lambda: oracle.arg_reduce(operation, values, axis + 1, mask)[1], layouts[1])
    return case


def scan(draw, operation, element, exclusive, reverse, **form):
    flags = clauses(exclusive and "exclusive", reverse and "reverse")
    along = Along(draw, clauses("scan", flags, str(operation), str(element)), **form)
    case, axis, shape = along.case, along.axis, along.shape
    values, layout = (
        samples.terms(draw.rng, operation, element, samples.lines(along.all_blocks, axis + 1)),
        case.layout(shape),
    )
    type = case.load("x", element, values, layout)
    case.emit(f"%r = tile.scan {operation.kind} %x axis({axis}) {flags} {operation.policy} : {type}")
    case.tile_result("r", element, shape, lambda: oracle.scan(operation, values, axis + 1, exclusive, reverse), layout)
    return case


def combine(draw, combiner, op, **form):
    along = Along(draw, f"{op} {combiner}", **form)
    case, axis, elements = along.case, along.axis, combiner.elements
    values, layouts = combiner.draw(draw.rng, along.all_blocks), [case.layout(along.shape) for _ in elements]
    types = ", ".join(case.load(f"x{n}", element, values[n], layouts[n]) for n, element in enumerate(elements))
    reduces, reverse = op.startswith("reduce"), "reverse" in op
    shape = along.kept if reduces else along.shape
    mask, mask_clause = along.load_mask("masked" in op)
    if reduces:
        layouts = [case.layout(shape) for _ in elements]
        types += " -> " + ", ".join(element.tensor(shape, layouts[n]) for n, element in enumerate(elements))
    init = [np.asarray(each) for each in combiner.draw(draw.rng, (case.launch.grid, *shape))] if "init" in op else None
    for number, first in enumerate(init or ()):
        case.load(f"init{number}", elements[number], first, layouts[number])
    starts = init and f"init({combiner.names('init')})"
    operands = clauses(
        combiner.names("x"), mask_clause, f"axis({axis})", starts, reverse and "reverse", reduces and combiner.promise
    )
    case.emit(f"{combiner.names('out')} = tile.{op.split()[0]} {operands} : {types} {combiner.region}")
    for number, element in enumerate(elements):
        case.store(f"out{number}", element, shape, layouts[number])

    @case.check
    def _(got):
        if reduces:
            results = combiner.reduce(values, axis + 1, mask, init)
        else:
            results = combiner.scan(values, axis + 1, reverse=reverse)[0]
        for number, wanted in enumerate(results):
            require_equal(f"out{number}", got[f"out{number}"], wanted, exact)

    return case


def along_an_axis(draw):
    forms = {"launch": launches(draw, 4, grid=2), "rank": RANKS, "explicit": (0, 0, 0.7)}
    rows = REDUCTIONS + draw.share(FLOAT8_REDUCTIONS, 4)
    for row, form in draw.covering(
        rows, masked=(False, False, True), starts=SWITCH, widens=(False, False, True), **forms
    ):
        yield reduce(draw, *row, **form)
    for row, form in draw.covering(draw.share(rows, 4), masked=SWITCH, starts=SWITCH, widens=SWITCH, **forms):
        yield reduce(draw, *row, merges=True, **form)
    extremes = [row for row in rows if row[0].kind in ("min", "max", "umin", "umax", "absmax")]
    for row, form in draw.covering(draw.share(extremes, 2), masked=(False, False, True), **forms):
        yield arg_reduce(draw, *row, **form)
    for row, form in draw.covering(draw.share(rows, 3), exclusive=SWITCH, reverse=SWITCH, **forms):
        yield scan(draw, *row, **form)
    for combiner, form in draw.covering(COMBINERS * 2, op=COMBINING_OPS, **forms):
        yield combine(draw, combiner, **form)


suite.main(along_an_axis)
