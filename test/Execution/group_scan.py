# RUN: %python %s
"""Scans across threads, for every kind and type, in both directions."""

import collectives
import suite
from combiners import COMBINERS
from groups import Grouping, draw_grouping, launches
from operations import REDUCTIONS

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
    for (operation, element), form in forms(draw, REDUCTIONS, 4, width=(None, None, None, None, 2, 3), total=SWITCH):
        yield collectives.scan(draw, operation, element, **form)


def combiners(draw):
    for combiner, form in forms(draw, COMBINERS * 2, 3, width=(None, None, 2)):
        yield collectives.combine(draw, combiner, scans=True, **form)


suite.main(kinds, combiners)
