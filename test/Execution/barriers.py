# RUN: %python %s %{device}
"""The `sync_` ops count and vote, and order memory as a barrier does."""

import numpy as np
import samples
import suite
from elements import I1, I32, I64, INDEX
from groups import launches
from kernel import Case, junk

TURNS = 3


def relay(draw, name, launch, space, source, barrier, type=None):
    """Each turn, every thread writes a value and takes that of thread `source`, with `barrier` between accesses.

    If `barrier` has a result of `type`, the results of each turn's first barrier are summed in %sum.
    """
    case = Case(f"{name} {space}", launch)
    values = samples.any_bits(draw.rng, I32, launch.total)
    case.input("v", I32, values)
    case.input("source", INDEX, source if space == "global" else source % launch.threads)
    if space == "global":
        memory, mine = case.buffer("box", I32, junk(I32, launch.total), written=True).type, "%gid"
    else:
        memory, mine = case.workgroup("box", I32, [launch.threads]), "%tid"
    widen = {
        None: "arith.constant 0 : i32",
        I1: "arith.extui %answer : i1 to i32",
        I32: "arith.addi %answer, %c0_i32 : i32",
    }

    def finish():
        case.emit(f"""
            %last, %sum = scf.for %turn = %c0 to %c{TURNS} step %c1 iter_args(%x = %v, %s = %c0_i32) -> (i32, i32) {{
              memref.store %x, %box[{mine}] : {memory}
              {"%answer = " if type else ""}{barrier}
              %taken = memref.load %box[%source] : {memory}
              {"%unused = " if type else ""}{barrier}
              %wide = {widen[type]}
              %more = arith.addi %s, %wide : i32
              scf.yield %taken, %more : i32, i32
            }}""")
        wanted = values
        for _ in range(TURNS):
            wanted = wanted[source]
        case.result("last", I32, wanted)

    return case, finish


def block_barrier(draw, kind, launch):
    block = np.arange(launch.total) // launch.threads
    source = block * launch.threads + draw.rng.integers(0, launch.threads, launch.total)
    op, type = ("tile.sync_count %p", I32) if kind == "count" else (f"tile.sync_vote {kind} %p", I1)
    case, finish = relay(draw, f"sync {kind}", launch, draw.pick(["global", "workgroup"]), source, op, type)
    # One block each: nobody, everybody, only the last thread, all but one, and anybody.
    p = draw.rng.random((launch.grid, launch.threads)) < np.array([0, 1, 0, 1, 0.5])[:, None]
    p[2, -1], p[3, draw.between(0, launch.threads - 1)] = True, False
    case.input("p", I1, p.ravel())
    finish()
    case.result("sum", I32, TURNS * {"count": p.sum(1), "any": p.any(1), "all": p.all(1)}[kind][block])
    return case


def warp_barrier(draw, launch, masked):
    thread = np.arange(launch.total)
    lane = thread % launch.threads % draw.lanes
    team = (thread - lane) * 2 + (draw.rng.integers(0, 2, launch.total) if masked else 0)
    source, masks = thread.copy(), np.zeros(launch.total, np.int64)
    for members in (np.flatnonzero(team == each) for each in np.unique(team)):
        source[members] = draw.rng.permutation(members)
        masks[members] = np.bitwise_or.reduce(1 << lane[members])
    op = "tile.sync_warp mask(%lanes)" if masked else "tile.sync_warp"
    case, finish = relay(draw, "sync warp" + " masked" * masked, launch, draw.pick(["global", "workgroup"]), source, op)
    case.input("lanes", I64, masks)
    finish()
    return case


def barriers(draw):
    for launch in launches(draw, 5, grid=5):
        yield from (block_barrier(draw, kind, launch) for kind in ("count", "any", "all"))
        yield from (warp_barrier(draw, launch, masked) for masked in (False, True))


suite.main(barriers)
