# RUN: %python %s %{device}
"""Every way to split a warp, many ways to split a block, and block sizes from 1 to 1024."""

import collectives
import suite
from combiners import AFFINE
from elements import F32, I32
from groups import AWKWARD_BLOCKS, SHAPED_BLOCKS, Grouping, draw_grouping, launches
from kernel import Launch
from operations import Operation

ADD = Operation("add")


def probes(draw, launch, grouping):
    """Makers of cases in which a lost, repeated or misplaced thread changes the result."""
    direction = {"exclusive": draw.chance(0.5), "reverse": draw.chance(0.5)}
    return [
        lambda: collectives.reduce(draw, ADD, I32, launch, grouping),
        lambda: collectives.reduce(draw, Operation("max", "propagate"), F32, launch, grouping),
        lambda: collectives.scan(draw, ADD, I32, launch, grouping, total=draw.chance(0.5), **direction),
        lambda: collectives.combine(draw, AFFINE, launch, grouping),
        lambda: collectives.combine(draw, AFFINE, launch, grouping, scans=True, **direction),
    ]


def some_probes(draw, launch, grouping, count):
    makers = probes(draw, launch, grouping)
    return [make() for make in (makers if draw.full else draw.some(makers, count))]


def warp_splits(draw):
    lanes = draw.lanes
    choices = [Launch((lanes,)), Launch((lanes + draw.between(1, lanes - 1),)), Launch((2 * lanes - 5,), known=False)]
    for stride in range(1, lanes + 1):
        for size in range(1, lanes // stride + 1):
            for launch in choices if draw.full else [draw.pick(choices)]:
                yield from some_probes(draw, launch, Grouping("warp", size, stride), 1)


def block_splits(draw):
    lanes = draw.lanes
    # Groups of whole warps, groups that straddle warps, and groups with one thread in each warp.
    notable = [(lanes, 1), (2 * lanes, 1), (lanes + 16, 1), (3, lanes), (4, 2 * lanes), (lanes, 3), (lanes, 2), (1, 1)]
    for launch in launches(draw, 32 if draw.full else 4, grid=1):
        chosen = [Grouping("block", *split) for split in draw.some(notable, 4)]
        for grouping in chosen + [draw_grouping(draw, "block", launch) for _ in range(5)]:
            yield from some_probes(draw, launch, grouping, 1)


def block_sizes(draw):
    if draw.full:
        blocks = [(size,) for size in range(1, 1025)] + list(SHAPED_BLOCKS)
    else:
        sizes = [1, 1024, *draw.some(AWKWARD_BLOCKS[1:-1], 4), draw.between(1, 1024), draw.between(1, 1024)]
        blocks = [(size,) for size in sizes] + draw.some(SHAPED_BLOCKS, 2)
    for block in blocks:
        for known in (False, True) if draw.full else [draw.chance(0.5)]:
            launch = Launch(block, known=known)
            yield from some_probes(draw, launch, Grouping("block"), 3)
            yield from some_probes(draw, launch, Grouping("warp"), 1)


suite.main(warp_splits, block_splits, block_sizes)
