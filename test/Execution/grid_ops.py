# RUN: %python %s %{device}
"""Reductions and scans across a grid, for every kind and type, in trees of one level and of many."""

import numpy as np
import oracle
import samples
import suite
from checks import any_nan, exact, require, require_equal
from combiners import COMBINERS
from elements import I1
from kernel import Launch, clauses
from operations import FLOAT8_REDUCTIONS, REDUCTIONS
from tiles import TileCase, describe

SHAPES = ((), (), (1,), (3,), (8,), (2, 5), (33,), (2, 3, 4), (100,))


def forms(draw, rows):
    """A small block takes few rows in a step, so its grid has many levels."""
    launches = [
        Launch(draw.pick([(64,), (96,), (33,), (16, 8)]), draw.pick([2, 5, 9])),
        Launch(draw.pick([(1,), (4,), (7,)]), draw.pick([16, 17, 37, 64, 67])),
    ]
    if draw.full or draw.on_gpu:
        launches += [Launch((32,), 1), Launch((256,), 1100)]
    return draw.covering(rows, launch=launches, shape=SHAPES, explicit=(0, 0, 1), order=("", "order(relaxed)"))


def expect_in_last_block(case, totals, equality):
    """`totals` gives the arrays out0, out1 and so on."""
    case.output("is_last", I1)

    @case.check
    def _(got):
        flags = got["is_last"].reshape(case.launch.grid, -1)
        require_equal("is_last within a block", flags, flags[:, :1])
        require(flags[:, 0].sum() == 1, f"{flags[:, 0].sum()} blocks are the last")
        for number, total in enumerate(totals()):
            require_equal(f"out{number}", got[f"out{number}"][flags[:, 0] == 1], total, equality)


def with_kind(draw, op, operation, element, launch, shape, explicit, order):
    case = TileCase(f"{op} {operation} {element} {describe(shape)}", launch, draw, explicit)
    values = samples.terms(draw.rng, operation, element, samples.lines((launch.grid, *shape), 0))
    layout = case.layout(shape)
    options = clauses(operation.policy, op == "grid_reduce" and order)
    text = f"tile.{op} {operation.kind} %x {options} : {case.load('x', element, values, layout)}"
    case.emit(f"%out0 = {text}" if op == "grid_scan" else f"%out0, %is_last = {text}")
    case.store("out0", element, shape, layout)
    if op == "grid_scan":
        case.expect("out0", lambda: oracle.scan(operation, values, 0, exclusive=True))
    else:
        expect_in_last_block(case, lambda: [oracle.reduce(operation, values, 0)], any_nan)
    return case


def with_combiner(draw, op, combiner, launch, shape, explicit, order):
    case = TileCase(f"{op} {combiner} {describe(shape)}", launch, draw, explicit)
    values = [np.asarray(each) for each in combiner.draw(draw.rng, (launch.grid, *shape))]
    parts = list(enumerate((element, case.layout(shape)) for element in combiner.elements))
    types = ", ".join(case.load(f"x{n}", element, values[n], layout) for n, (element, layout) in parts)
    results, options = f"{combiner.names('out')}, %is_last", clauses(combiner.promise, order)
    if op == "grid_scan":
        for n, (element, layout) in parts:
            case.load(f"first{n}", element, np.full(values[n].shape, combiner.identity[n]), layout)
        results, options = combiner.names("out"), f"identity({combiner.names('first')})"
    case.emit(clauses(f"{results} = tile.{op}", combiner.names("x"), options, f": {types}", combiner.region))
    for n, (element, layout) in parts:
        case.store(f"out{n}", element, shape, layout)
        if op == "grid_scan":
            case.expect(f"out{n}", lambda n=n: combiner.scan(values, 0, exclusive=True)[0][n], exact)
    if op == "grid_reduce":
        expect_in_last_block(case, lambda: combiner.reduce(values, 0), exact)
    return case


def across_a_grid(draw):
    """On the CPU device the main chips share out the kinds, each for one of the ops. The seed moves both choices."""
    ops = ("grid_reduce", "grid_scan")
    rows = draw.share([(with_kind, *row) for row in REDUCTIONS + FLOAT8_REDUCTIONS], 4)
    rows += draw.share([(with_combiner, combiner) for combiner in COMBINERS], 2)
    chosen = [(op, *row) for row in rows for op in (ops if draw.full or draw.on_gpu else [draw.pick(ops)])]
    for (op, make, *row), form in forms(draw, chosen):
        case = make(draw, op, *row, **form)
        case.tile_scratch_bytes = 16 * 1024
        yield case


suite.main(across_a_grid)
