# RUN: %python %s %{device}
"""Scans across threads, for every kind and type, in both directions."""

import collectives
import oracle
import suite
from combiners import COMBINERS
from elements import I1, I8, I32, I64
from groups import Grouping, Groups, draw_grouping, launches
from kernel import Case, clauses
from operations import FLOAT8_REDUCTIONS, REDUCTIONS, Operation

SWITCH = (False, True)


def forms(draw, rows, launch_count, **more):
    factors = {"over": ("warp", "block"), "split": (False, False, True), "exclusive": SWITCH, "reverse": SWITCH}
    for row, form in draw.covering(rows, launch=launches(draw, launch_count, grid=3), **factors, **more):
        over, split = form.pop("over"), form.pop("split")
        form["grouping"] = draw_grouping(draw, over, form["launch"]) if split else Grouping(over)
        if over == "block" and split:
            form["width"] = None
        yield row, form


def kinds(draw):
    rows = REDUCTIONS + draw.share(FLOAT8_REDUCTIONS, 6)
    for (operation, element), form in forms(draw, rows, 4, width=(None, None, None, None, 2, 3), total=SWITCH):
        yield collectives.scan(draw, operation, element, **form)


def combiners(draw):
    for combiner, form in forms(draw, COMBINERS * 2, 3, width=(None, None, 2)):
        yield collectives.combine(draw, combiner, scans=True, **form)


def flags(draw):
    """Sums of what is visibly 0 or 1 are counted by ballots."""
    for element, form in forms(draw, (I8, I32, I32, I64) * 3, 3):
        launch, grouping, exclusive, reverse = (form[key] for key in ("launch", "grouping", "exclusive", "reverse"))
        options = clauses(str(grouping), exclusive and "exclusive", reverse and "reverse")
        case, groups = Case(f"scan of flags {element} {options}", launch), Groups(grouping, launch, draw.lanes)
        case.workgroup_bytes = 16 * 1024 if grouping.splits_block else 512
        raised = draw.rng.random(launch.total) < draw.pick([0.1, 0.5, 1])
        case.input("raised", I1, raised)
        case.emit(f"%v = arith.extui %raised : i1 to {element}")
        case.emit(f"%r = tile.group_scan add %v {options} : {element}")
        terms = groups.gather(element.array(raised))
        sums = oracle.scan(Operation("add"), terms, 1, exclusive, reverse, groups.present(None))
        case.result("r", element, groups.spread(sums))
        yield case


suite.main(kinds, combiners, flags)
