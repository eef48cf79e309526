# RUN: %python %s %{device}
"""`tile.top_k` for every kind and type, in shapes and layouts that reach each of its methods."""

import numpy as np
import oracle
import samples
import suite
from elements import BF16, F16, F32, F64, I1, I8, I16, I32, I64, INDEX
from kernel import Launch, clauses
from operations import FLOAT8_REDUCTIONS, REDUCTIONS, Operation
from tiles import RANKS, TileCase, describe, draw_shape, launches

EXTREMES = [row for row in REDUCTIONS + FLOAT8_REDUCTIONS if row[0].kind in ("min", "max", "umin", "umax", "absmax")]
RESULTS = ("both", "both", "both", "values", "positions")

# Threads, shape, k and the operand's layout. The axis is the last.
FORMS = {
    "extraction by warps": (64, (4, 100), 3, "[t2:32, r2:4], [r4:1, t32:1]"),
    "extraction across warps": (96, (700,), 2, "[t96:1, r8:1]"),
    "network in one thread": (32, (32, 21), 5, "[t32:1], [r21:1]"),
    "network that halves": (32, (4, 128), 8, "[t4:8], [r4:1, t8:1, r4:4]"),
    "network that sorts and halves": (128, (500,), 30, "[r4:1, t128:1]"),
    "network with missing partners": (48, (2, 70), 20, "[t2:24], [r3:1, t24:1]"),
    "network over split digits": (64, (4, 64), 64, "[t4:2], [t8:8, r4:1, t2:1]"),
    "network in loops": (128, (1000,), 1000, "[r4:1, t128:1, r2:4]"),
    "radix": (256, (6000,), 200, "[r4:1, t256:1, r6:4]"),
    "radix in two teams": (192, (2, 3072), 128, "[t2:96], [t96:1, r32:1]"),
    "radix from minima": (256, (6000,), 40, "[r4:1, t256:1, r6:4]"),
    "radix from minima in two teams": (192, (2, 4000), 20, "[t2:96], [t96:1, r42:1]"),
    "private memory": (3, (500,), 400, "[t3:1, r167:1]"),
}


def top_k(draw, name, operation, element, launch, shape, axis, k, masked, results, layout=None, explicit=0.0):
    words = clauses(name, str(operation), str(element), f"{k} of {describe(shape)} axis({axis})", masked and "masked")
    case = TileCase(f"{words} for {results}", launch, draw, explicit)
    lines = samples.lines((launch.grid, *shape), axis + 1)
    values, mask = samples.terms(draw.rng, operation, element, lines), np.ones(lines.shape, bool)
    type = case.load("x", element, values, layout or case.layout(shape))
    if masked:
        # In some lines fewer than k elements count, or none.
        density = draw.rng.choice([0, 0.5 * k / shape[axis], 0.5, 0.9, 0.9], lines.max() + 1)
        mask = draw.rng.random(lines.shape) < density[lines]
        case.load("mask", I1, mask)
    case.tile_scratch_bytes = 32 * 1024

    kept, position = (*shape[:axis], k, *shape[axis + 1 :]), draw.pick([I32, I32, I16, I64, INDEX])
    layouts = case.layout(kept), case.layout(kept)
    types = f"{type} -> {element.tensor(kept, layouts[0])}, {position.tensor(kept, layouts[1])}"
    words = clauses(masked and "if %mask", f"axis({axis})", operation.policy)
    case.emit(f"%best, %at = tile.top_k {operation.kind} %x {words} : {types}")
    best, at = oracle.top_k(operation, values, axis + 1, k, mask)
    if results != "positions":
        case.tile_result("best", element, kept, best, layouts[0])
    if results != "values":
        case.tile_result("at", position, kept, at, layouts[1])
    return case


def random_shapes(draw):
    forms = {"launch": launches(draw, 4, grid=2), "rank": RANKS, "explicit": (0, 0, 0.7)}
    for row, form in draw.covering(draw.share(EXTREMES, 4), masked=(False, True), results=RESULTS, **forms):
        shape = draw_shape(draw, form.pop("rank"), form["launch"].threads)
        axis = draw.pick([int(np.argmax(shape)), draw.between(0, len(shape) - 1)])
        k = min(shape[axis], draw.pick([1, 2, 3, 8, draw.between(1, shape[axis]), shape[axis]]))
        yield top_k(draw, "top_k", *row, shape=shape, axis=axis, k=k, **form)


def every_method(draw):
    """The types give keys of one, two and three words."""
    elements = (I8, F16, BF16, I32, F32, F32, I64, F64)
    for name, form in draw.covering(draw.share(FORMS, 2), element=elements, masked=(False, True), results=RESULTS):
        threads, shape, k, layout = FORMS[name]
        element = form.pop("element")
        operation = draw.pick([operation for operation, each in EXTREMES if each is element])
        launch, axis = Launch((threads,), 3), len(shape) - 1
        yield top_k(draw, name, operation, element, launch, shape, axis, k, layout=f"#tile.layout<{layout}>", **form)


def check_oracle():
    values = F32.array([1, -0.0, np.nan, 0, 1, -np.inf, -np.nan])
    for kind, nan, order in (
        ("max", "propagate", [2, 6, 0, 4, 3, 1, 5]),
        ("min", "ignore", [5, 1, 3, 0, 4, 2, 6]),
        ("absmax", "ignore", [5, 0, 4, 1, 3, 2, 6]),
    ):
        assert oracle.top_k(Operation(kind, nan), values, 0, 7)[1].tolist() == order
    best, at = oracle.top_k(Operation("umin"), I8.array([-1, 7, 3]), 0, 3, np.array([True, False, True]))
    assert (best.tolist(), at.tolist()) == ([3, -1, -1], [2, 0, 0])


check_oracle()
suite.main(random_shapes, every_method)
