# RUN: %python %s %{device}
"""Reductions across threads, for every kind and type."""

import collectives
import numpy as np
import oracle
import samples
import suite
from checks import exact, require_close, require_equal
from combiners import COMBINERS
from elements import F32, F64, FLOATS, I1
from groups import Grouping, Groups, draw_grouping, launches
from kernel import Case, Launch, clauses, junk
from operations import FLOAT8_REDUCTIONS, REDUCTIONS, Operation

OVER = ("warp", "block")


def grouping(draw, over, split, launch):
    return draw_grouping(draw, over, launch) if split else Grouping(over)


def kinds(draw):
    rows = REDUCTIONS + [(Operation(kind, "propagate"), F32) for kind in ("add", "mul", "abssum")]
    rows += draw.share(FLOAT8_REDUCTIONS, 4)
    factors = {"launch": launches(draw, 4, grid=4), "over": OVER, "split": (False, False, True)}
    for (operation, element), form in draw.covering(rows, width=(None, None, None, 1, 2, 3, 4), **factors):
        launch = form["launch"]
        groups = grouping(draw, form["over"], form["split"], launch)
        width = form["width"] and min(form["width"], 2) if groups.splits_block else form["width"]
        yield collectives.reduce(draw, operation, element, launch, groups, width)


def combiners(draw):
    factors = {"launch": launches(draw, 3, grid=2), "over": OVER, "split": (False, True), "width": (None, None, 2)}
    for combiner, form in draw.covering(COMBINERS * 2, **factors):
        groups = grouping(draw, form["over"], form["split"], form["launch"])
        width = None if groups.splits_block else form["width"]
        yield collectives.combine(draw, combiner, form["launch"], groups, width)


def rounded_sum(draw, element, groups, launch):
    """Every block sums the same values, whose sum depends on the order: all must get the same bits."""
    case = Case(f"rounded sum {element} {groups}", launch)
    case.workgroup_bytes = 16 * 1024 if groups.splits_block else 512
    values = element.array(np.tile(draw.rng.normal(size=launch.threads), launch.grid))
    case.input("v", element, values)
    case.emit(f"%r = tile.group_reduce add %v {groups} : {element}")
    case.output("r", element)
    layout = Groups(groups, launch, draw.lanes)

    @case.check
    def _(got):
        terms = np.where(layout.present(None), layout.gather(values).astype(np.float64), 0)
        wanted, magnitude = terms.sum(1)[layout.row], np.abs(terms).sum(1)[layout.row]
        accumulated = terms.shape[1] * magnitude * 2.0 ** -max(element.precision, 24)
        require_close("r", got["r"], wanted, 2 * accumulated + np.abs(wanted) * float(element.limits.eps) + 2.0**-24)
        require_equal("r within a group", got["r"], layout.leaders(got["r"]), exact)
        require_equal("r across blocks", got["r"].reshape(launch.grid, -1), got["r"][: launch.threads], exact)

    return case


def repeatable(draw):
    factors = {"launch": launches(draw, 3, grid=3), "over": OVER, "split": (False, True)}
    for element, form in draw.covering((*FLOATS, F32, F32, F32, F64), **factors):
        yield rounded_sum(draw, element, grouping(draw, form["over"], form["split"], form["launch"]), form["launch"])


def welford_case(draw, promise, over, launch):
    case = Case(clauses("welford", promise, over), launch)
    values = F32.array(draw.rng.normal(100, 3, launch.total))
    case.input("x", F32, values)
    case.emit(f"""
        %zero = arith.constant 0.0 : f32
        %one = arith.constant 1.0 : f32
        %count, %mean, %m2 = tile.group_reduce %one, %x, %zero over({over}) {promise} : f32, f32, f32 {{
        ^bb0(%ln: f32, %lmean: f32, %lm2: f32, %rn: f32, %rmean: f32, %rm2: f32):
          %n = arith.addf %ln, %rn : f32
          %delta = arith.subf %rmean, %lmean : f32
          %share = arith.divf %rn, %n : f32
          %shift = arith.mulf %delta, %share : f32
          %merged = arith.addf %lmean, %shift : f32
          %square = arith.mulf %delta, %shift : f32
          %between = arith.mulf %square, %ln : f32
          %within = arith.addf %lm2, %rm2 : f32
          %spread = arith.addf %within, %between : f32
          tile.yield %n, %merged, %spread : f32, f32, f32
        }}""")
    case.result("count", F32, launch.total)
    wide = values.astype(np.float64)
    for name, wanted in (("mean", wide.mean()), ("m2", wide.var() * wide.size)):
        case.output(name, F32)
        case.check(lambda got, name=name, wanted=wanted: require_close(name, got[name], wanted, 1e-4 * wanted))
        case.check(lambda got, name=name: require_equal(f"{name} within the block", got[name], got[name][0], exact))
    return case


def welford(draw):
    """Its rounding depends on the order of its operands, so `commutative` must not give the threads different bits."""
    launch = Launch((draw.pick([100, 192, 257]),))
    yield welford_case(draw, "", "block", launch)
    yield welford_case(draw, "commutative", "block", launch)
    yield welford_case(draw, "commutative", "warp", Launch((draw.lanes,)))


def in_loops(draw):
    """Each trip has terms of its own, so whatever an earlier one left in workgroup memory shows."""
    trips = 9
    blocks = [Launch((draw.pick([160, 256, 320]),), 2), Launch((32, 6), 1)]
    rows = draw.share([row for row in REDUCTIONS if row[1] is not I1], 2)
    for (operation, element), form in draw.covering(rows, launch=blocks):
        launch = form["launch"]
        case = Case(f"loop of reductions {operation} {element}", launch)
        case.workgroup_bytes = 1024
        shape = (trips, launch.grid, launch.threads)
        values = samples.terms(draw.rng, operation, element, samples.lines(shape, 2))
        source = case.buffer("v", element, values)
        results = case.buffer("r", element, junk(element, shape), written=True)
        case.emit(f"""
            scf.for %trip = %c0 to %c{trips} step %c1 {{
              %term = memref.load {source}[%trip, %bid, %tid] : {source.type}
              %all = tile.group_reduce {operation.kind} %term over(block) {operation.policy} : {element}
              memref.store %all, {results}[%trip, %bid, %tid] : {results.type}
            }}""")
        case.expect("r", np.broadcast_to(oracle.reduce(operation, values, 2)[..., None], shape))
        yield case


suite.main(kinds, combiners, repeatable, welford, in_loops)
