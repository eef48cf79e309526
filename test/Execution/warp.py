# RUN: %python %s %{device}
"""Votes, ballots, matches, elections and shuffles, in whole and partial warps and under masks."""

import numpy as np
import samples
import suite
from checks import exact, require
from elements import ELEMENTS, I1, I32, I64, bits
from groups import launches
from kernel import Case, clauses

# How lanes reach the op: all with no mask; all at once with disjoint masks; only some; or by the arms of a branch.
ARRIVALS = ("unmasked", "disjoint", "guarded", "scf-arms", "cf-arms")


class Warps:
    """Splits each warp into teams. `peers[t, l]` says whether thread `t` sees lane `l` of its warp."""

    def __init__(self, draw, name, launch, arrival):
        self.case, self.arrival, lanes = Case(f"{name} {arrival}", launch), arrival, draw.lanes
        thread = np.arange(launch.total)
        rank = thread % launch.threads
        self.lane = rank % lanes
        exists = (rank - self.lane)[:, None] + np.arange(lanes) < launch.threads
        self.mates = np.where(exists, (thread - self.lane)[:, None] + np.arange(lanes), 0)
        teams = {"unmasked": 1, "disjoint": draw.between(1, 5)}.get(arrival, 2)
        scattered, runs = draw.rng.integers(0, teams, launch.total), self.lane * teams // lanes
        self.team = np.where(draw.rng.random(launch.total)[self.mates[:, 0]] < 0.7, scattered, runs)
        self.peers = exists & (self.team[self.mates] == self.team[:, None])
        self.leader = self.mates[thread, self.peers.argmax(1)]

    def mask_of(self, chosen):
        return (chosen.astype(np.uint64) << np.arange(chosen.shape[1], dtype=np.uint64)).sum(1).view(np.int64)

    def mostly_uniform(self, rng, values):
        """Makes about half of the teams agree, and a few more agree but for one lane."""
        luck = rng.random(len(values))[self.leader]
        dissents = (luck > 0.7) | (luck > 0.45) & (rng.random(len(values)) * self.peers.sum(1) < 1)
        return np.where(dissents, values, values[self.leader])

    def finish(self, op, element, wanted, width=None, suffix=""):
        case, type = self.case, element.vector(width)
        if self.arrival == "unmasked":
            case.emit(f"%r = {op} {suffix}")
            case.result("r", element, wanted, width, exact)
            return case
        case.input("lanes", I64, self.mask_of(self.peers))
        masked = f"{op} mask(%lanes) {suffix}"
        if self.arrival == "disjoint":
            case.emit(f"%r = {masked}")
        else:
            case.input("first", I1, self.team == 0)
        if self.arrival == "cf-arms":
            case.emit(f"""
                cf.cond_br %first, ^one, ^other
                ^one:
                %a = {masked}
                cf.br ^join(%a : {type})
                ^other:
                %b = {masked}
                cf.br ^join(%b : {type})
                ^join(%r: {type}):""")
        elif self.arrival != "disjoint":
            other = masked
            if self.arrival == "guarded":
                zero = element.literal(0) if width is None else f"dense<{element.literal(0)}>"
                other = "arith.constant false" if element is I1 else f"arith.constant {zero} : {type}"
                wanted = np.where(self.team == 0, wanted.T, np.zeros_like(wanted.T)).T
            case.emit(f"""
                %r = scf.if %first -> {type} {{
                  %a = {masked}
                  scf.yield %a : {type}
                }} else {{
                  %b = {other}
                  scf.yield %b : {type}
                }}""")
        case.result("r", element, wanted, width, exact)
        return case


def vote(draw, kind, launch, arrival):
    warps = Warps(draw, f"vote {kind}", launch, arrival)
    p = warps.mostly_uniform(draw.rng, draw.rng.random(launch.total) < 0.5)
    warps.case.input("p", I1, p)
    ayes = p[warps.mates] & warps.peers
    if kind == "ballot":
        return warps.finish("tile.ballot %p", I64, warps.mask_of(ayes))
    some, every = ayes.any(1), (ayes == warps.peers).all(1)
    return warps.finish(f"tile.vote {kind} %p", I1, {"any": some, "all": every, "uniform": every | ~some}[kind])


def elect(draw, launch, arrival):
    warps = Warps(draw, "elect", launch, arrival)
    return warps.finish("tile.elect", I1, warps.leader == np.arange(launch.total))


def match(draw, kind, element, launch, arrival):
    warps = Warps(draw, f"match {kind} {element}", launch, arrival)
    # Values that differ only in their top or bottom bit; as floats, two zeros, and a NaN that equals itself.
    top = 1 << (8 * element.size - 1)
    pool = element.from_bits([0, top, 1, top | 1, 2 * top - 1, top - 1])
    values = warps.mostly_uniform(draw.rng, draw.rng.choice(pool, launch.total))
    warps.case.input("v", element, values)
    same = (bits(values)[warps.mates] == bits(values)[:, None]) & warps.peers
    if kind == "all":
        same &= (same == warps.peers).all(1, keepdims=True)
    return warps.finish(f"tile.match {kind} %v", I64, warps.mask_of(same), suffix=f": {element}")


def shuffle(draw, mode, element, launch, arrival, offsets, segment, width):
    type = element.vector(width)
    warps = Warps(
        draw, clauses("shuffle", mode, type, f"{offsets}-offset", segment and f"width({segment})"), launch, arrival
    )
    case, lane, span = warps.case, warps.lane, segment or draw.lanes
    values = samples.any_bits(draw.rng, element, launch.total if width is None else (launch.total, width))
    case.input("v", element, values)
    if offsets == "constant":
        offset = draw.pick([1, 2, span // 2, span - 1, span, draw.between(0, span)])
        case.emit(f"%offset = arith.constant {offset} : i32")
    else:
        offset = draw.rng.integers(0, span, launch.total)
        if offsets == "wild":
            offset += draw.rng.choice([0, 0, span, -span, 32, 64, 256, 2**31 - span, -(2**31)], launch.total)
        case.input("offset", I32, offset)
    start = lane // span * span
    source = {"xor": lane ^ offset, "up": lane - offset, "down": lane + offset, "idx": start + offset}[mode]
    source = np.where((source >= start) & (source < start + span), source, lane)
    thread = np.arange(launch.total)
    wanted = values[np.where(warps.peers[thread, source], warps.mates[thread, source], thread)]
    return warps.finish(
        f"tile.shuffle {mode} %v, %offset",
        element,
        wanted,
        width,
        clauses(segment and f"width({segment})", f": {type}"),
    )


def active_mask(draw, launch):
    warps = Warps(draw, "active_mask", launch, "unmasked")
    case, existing = warps.case, warps.mask_of(warps.peers)
    case.input("p", I1, draw.rng.random(launch.total) < 0.5)
    case.emit("""
        %uniform = tile.active_mask
        %divergent = scf.if %p -> i64 {
          %a = tile.active_mask
          scf.yield %a : i64
        } else {
          %b = tile.active_mask
          scf.yield %b : i64
        }""")
    case.result("uniform", I64, existing)
    case.output("divergent", I64)
    case.check(lambda got: require((got["divergent"] >> warps.lane & 1).all(), "a lane is not in its own active mask"))
    case.check(lambda got: require(not (got["divergent"] & ~existing).any(), "an absent lane is in an active mask"))
    return case


def warp_ops(draw):
    choices = launches(draw, 4, grid=4)
    for launch in choices:
        yield active_mask(draw, launch)
    for arrival in ARRIVALS:
        yield elect(draw, draw.pick(choices), arrival)
        for kind in ("any", "all", "uniform", "ballot"):
            for launch in choices if arrival == "unmasked" else [draw.pick(choices)]:
                yield vote(draw, kind, launch, arrival)
    places = {"launch": choices, "arrival": ("unmasked", *ARRIVALS)}
    for row, form in draw.covering([(kind, element) for kind in ("any", "all") for element in ELEMENTS], **places):
        yield match(draw, *row, **form)
    rows = [(mode, element) for mode in ("xor", "up", "down", "idx") for element in ELEMENTS]
    factors = {
        "offsets": ("constant", "constant", "varying", "wild"),
        "segment": (None, None, 1, 2, 4, 8, 16, 32, draw.lanes),
        "width": (None, None, None, 2, 3),
    }
    for row, form in draw.covering(rows * 2, **places, **factors):
        yield shuffle(draw, *row, **form)


suite.main(warp_ops)
