# RUN: %python %s %{device}
"""Reductions and scans across a cluster, of threads' values and of tiles, and atomics on a peer's memory."""

from dataclasses import replace

import collectives
import numpy as np
import oracle
import samples
import suite
from checks import exact, require_close, require_equal
from combiners import COMBINERS
from elements import F32, FLOATS, I1, I32, INDEX
from groups import Grouping
from kernel import Case, Launch, clauses, junk, memref
from mixed_programs import MixedProgram
from operations import ATOMIC_UPDATES, FLOAT8_REDUCTIONS, REDUCTIONS
from tiles import TileCase, describe, draw_shape

SWITCH = (False, True)
OVER_CLUSTER = Grouping("cluster")


def in_clusters(draw, launches):
    """Two clusters. A chip that has none takes a size of one, and a launch may give a size that is not stated."""
    sizes = [draw.pick([4, 8]), 3, draw.pick([2, 5, 7]), 1] if draw.has_clusters else [1] * len(launches)
    return [
        replace(launch, grid=2 * size, cluster=size, states_cluster=number != 1)
        for number, (launch, size) in enumerate(zip(launches, sizes, strict=False))
    ]


def thread_launches(draw):
    blocks = [(draw.pick([64, 96]),), draw.pick([(33,), (5, 7), (20,)]), (draw.pick([1, 32, 100]),), (40,)]
    return in_clusters(draw, [Launch(block, known=number != 2) for number, block in enumerate(blocks)])


def tile_launches(draw):
    return in_clusters(draw, [Launch(draw.pick(blocks)) for blocks in ([(32,), (64,)], [(33,), (8, 6)], [(96,), (7,)])])


def share(draw, rows, parts):
    """All of `rows` go to the chips with clusters, since the others exchange nothing."""
    return draw.share(rows, parts if draw.has_clusters else 12)


def kind_rows(draw):
    return share(draw, REDUCTIONS, 1) + share(draw, FLOAT8_REDUCTIONS, 4)


def threads_by_kind(draw):
    factors = {"scans": SWITCH, "exclusive": SWITCH, "reverse": SWITCH, "total": SWITCH}
    rows = draw.covering(kind_rows(draw), launch=thread_launches(draw), width=(None, None, 2, 3), **factors)
    for (operation, element), form in rows:
        if form.pop("scans"):
            yield collectives.scan(draw, operation, element, grouping=OVER_CLUSTER, **form)
        else:
            yield collectives.reduce(draw, operation, element, form["launch"], OVER_CLUSTER, form["width"])


def threads_by_combiner(draw):
    factors = {"scans": SWITCH, "exclusive": SWITCH, "reverse": SWITCH, "width": (None, 2)}
    for combiner, form in draw.covering(share(draw, COMBINERS * 2, 1), launch=thread_launches(draw), **factors):
        yield collectives.combine(draw, combiner, grouping=OVER_CLUSTER, **form)


class AcrossBlocks(TileCase):
    """In the arrays of its methods, axis 0 counts clusters and axis 1 their blocks."""

    def __init__(self, draw, name, launch, shape):
        super().__init__(f"tiles {name} {describe(shape)}", launch, draw, explicit=0.3)
        self.shape, self.all_blocks = shape, (launch.grid // launch.cluster, launch.cluster, *shape)
        self.shared_layout = self.layout(shape)

    def take(self, name, element, values):
        return self.load(name, element, values.reshape(self.launch.grid, *self.shape), self.shared_layout)

    def give(self, name, element, wanted):
        each = np.broadcast_to(wanted, self.all_blocks).reshape(self.launch.grid, *self.shape)
        self.tile_result(name, element, self.shape, each, self.shared_layout)

    def give_total(self, name, element, wanted):
        self.give(name, element, np.expand_dims(wanted, 1))
        self.require_same_bits(name)

    def require_same_bits(self, name):
        @self.check
        def _(got):
            blocks = got[name].reshape(self.all_blocks)
            require_equal(f"{name} within a cluster", blocks, blocks[:, :1], exact)


def tile_forms(draw, rows):
    factors = {"scans": SWITCH, "exclusive": SWITCH, "reverse": SWITCH, "total": SWITCH}
    for row, form in draw.covering(rows, launch=tile_launches(draw), rank=(0, 1, 1, 2, 3), **factors):
        flags = [flag for flag in ("exclusive", "reverse", "total") if form["scans"] and form[flag]]
        op = "scan" if form["scans"] else "reduce"
        yield row, op, flags, form["launch"], draw_shape(draw, form["rank"], form["launch"].threads)


def tile_case(draw, operation, element, op, flags, launch, shape):
    case = AcrossBlocks(draw, clauses(op, *flags, f"{operation} {element}"), launch, shape)
    values = samples.terms(draw.rng, operation, element, samples.lines(case.all_blocks, 1))
    type = case.take("x", element, values)
    results = ["%r"] * (op == "scan") + ["%total"] * (op == "reduce" or "total" in flags)
    case.emit(
        f"{', '.join(results)} = tile.cluster_{op} {operation.kind} %x {clauses(*flags, operation.policy)} : {type}"
    )
    if "%r" in results:
        case.give("r", element, oracle.scan(operation, values, 1, "exclusive" in flags, "reverse" in flags))
    if "%total" in results:
        case.give_total("total", element, oracle.reduce(operation, values, 1))
    return case


def tiles_by_kind(draw):
    for row, *form in tile_forms(draw, kind_rows(draw)):
        yield tile_case(draw, *row, *form)


def large_tiles(draw):
    """These are pulled, in several rounds. The last runs in pieces."""
    launch = in_clusters(draw, [Launch((32,))])[0]
    rows = [row for row in REDUCTIONS if row[1] is F32]
    for op, shape in share(draw, [("reduce", (5, 500)), ("scan", (2100,)), ("reduce", (9000,))], 1):
        case = tile_case(draw, *draw.pick(rows), op, [], launch, shape)
        case.tile_scratch_bytes = 24 * 1024
        yield case


def tiles_by_combiner(draw):
    for combiner, op, flags, launch, shape in tile_forms(draw, share(draw, COMBINERS * 2, 1)):
        case = AcrossBlocks(draw, clauses(op, *flags, str(combiner)), launch, shape)
        values = combiner.draw(draw.rng, case.all_blocks)
        pairs = list(enumerate(combiner.elements))
        types = ", ".join(case.take(f"v{number}", element, values[number]) for number, element in pairs)
        options = clauses(*flags, op == "reduce" and combiner.promise)
        if "exclusive" in flags:
            for (number, element), first in zip(pairs, combiner.identity, strict=True):
                case.take(f"first{number}", element, element.array(np.full(case.all_blocks, first)))
            options += f" identity({combiner.names('first')})"
        stems = ["out"] * (op == "scan") + ["total"] * (op == "reduce" or "total" in flags)
        results = ", ".join(map(combiner.names, stems))
        case.emit(f"{results} = tile.cluster_{op} {combiner.names('v')} {options} : {types} {combiner.region}")
        prefixes, totals = combiner.scan(values, 1, "exclusive" in flags, "reverse" in flags)
        for number, element in pairs:
            if "out" in stems:
                case.give(f"out{number}", element, prefixes[number])
            if "total" in stems:
                case.give_total(f"total{number}", element, totals[number])
        yield case


def repeatable(draw):
    """Both clusters sum the same values, whose sum depends on the order: all blocks must get the same bits."""
    for element, form in draw.covering(share(draw, FLOATS, 1), launch=tile_launches(draw)):
        case = AcrossBlocks(draw, f"rounded sum {element}", form["launch"], (37,))
        values = element.array(np.broadcast_to(draw.rng.normal(size=case.all_blocks[1:]), case.all_blocks))
        case.emit(f"%r = tile.cluster_reduce add %x : {case.take('x', element, values)}")
        case.store("r", element, case.shape, case.shared_layout)
        wanted, tolerance = values[0].astype(np.float64).sum(0), 32 * float(element.limits.eps)
        case.check(lambda got, wanted=wanted, tolerance=tolerance: require_close("r", got["r"], wanted, tolerance))
        case.check(lambda got: require_equal("r across blocks", got["r"], got["r"][0], exact))
        yield case


def repeated(draw):
    """Each trip has terms of its own, so whatever an earlier one left in a peer's memory shows."""
    for launch, is_called in zip(thread_launches(draw), (False, True), strict=False):
        case, shape = (
            Case(f"loop of reductions{' in a function' * is_called}", launch),
            (5, launch.grid, launch.threads),
        )
        values = samples.any_bits(draw.rng, I32, shape)
        source, results = case.buffer("v", I32, values), case.buffer("r", I32, junk(I32, shape), written=True)
        reduce = "tile.group_reduce add %term over(cluster) : i32"
        if is_called:
            case.function("@sum(%term: i32) -> i32", f"%all = {reduce}\nreturn %all : i32")
        case.emit(f"""
            scf.for %trip = %c0 to %c5 step %c1 {{
              %term = memref.load {source}[%trip, %bid, %tid] : {source.type}
              %all = {"func.call @sum(%term) : (i32) -> i32" if is_called else reduce}
              memref.store %all, {results}[%trip, %bid, %tid] : {results.type}
            }}""")
        sums = values.reshape(5, 2, -1).sum(2, np.int32)
        case.expect("r", np.repeat(sums, launch.cluster * launch.threads, 1).reshape(shape))
        yield case


def peer_atomics(draw):
    """Each thread updates a cell of some block of its cluster."""
    rows = [row for row in ATOMIC_UPDATES if row[0].kind != "xchg" and row[1] is not I1]
    launches = [launch for launch in thread_launches(draw) if launch.states_cluster and launch.threads >= 32]
    for (operation, element), form in draw.covering(share(draw, rows, 2), launch=launches):
        launch, cells = form["launch"], 8
        case = Case(f"peer atomic {operation} {element}", launch)
        ranks, places = (draw.rng.integers(0, high, launch.total) for high in (launch.cluster, cells))
        clusters = np.arange(launch.total) // (launch.cluster * launch.threads)
        targets = (clusters * launch.cluster + ranks) * cells + places
        memory, operands = samples.updates(draw.rng, operation, element, launch.grid * cells, targets)
        buffer = case.buffer("memory", element, memory.reshape(-1, cells), written=True)
        own, theirs = case.workgroup("own", element, (cells,)), memref(element, (cells,))
        for name, type, values in (("rank", INDEX, ranks), ("place", INDEX, places), ("v", element, operands)):
            case.input(name, type, values)
        case.emit(f"""
            %copies = arith.cmpi ult, %tid, %c{cells} : index
            scf.if %copies {{
              %first = memref.load {buffer}[%bid, %tid] : {buffer.type}
              memref.store %first, %own[%tid] : {own}
            }}
            tile.sync_cluster
            %theirs = tile.peer %own[%rank] : {own} -> {theirs}
            tile.atomic_rmw {operation.kind} %v, %theirs[%place] order(relaxed) scope(cluster) {operation.policy}
                : {element}, {theirs}
            tile.sync_cluster
            scf.if %copies {{
              %last = memref.load %own[%tid] : {own}
              memref.store %last, {buffer}[%bid, %tid] : {buffer.type}
            }}""")
        case.expect("memory", oracle.scatter(operation, memory, targets, operands).reshape(-1, cells))
        yield case


def peer_tiles(draw):
    """A block reads its neighbour's tile, with no barrier of its own before it exits."""
    for launch in tile_launches(draw)[:1]:
        case = AcrossBlocks(draw, "of a peer", replace(launch, grid=3 * launch.cluster), ())
        values = samples.any_bits(draw.rng, F32, (case.launch.grid, 200))
        type, own = case.load("x", F32, values), case.workgroup("own", F32, (200,))
        case.emit(f"""
            tile.store %x, %own[%c0] : {type}, {own}
            tile.sync_cluster
            %rank = gpu.cluster_block_id x
            %size = gpu.cluster_dim_blocks x
            %next = arith.addi %rank, %c1 : index
            %neighbour = arith.remui %next, %size : index
            %theirs = tile.peer %own[%neighbour] : {own} -> memref<200xf32>
            %r = tile.load %theirs[%c0] : {type}, memref<200xf32>""")
        case.tile_result("r", F32, (200,), np.roll(values.reshape(3, -1, 200), -1, 1).reshape(-1, 200))
        yield case


def random_programs(draw):
    """The exchange shares a kernel with code of both levels, and with tables that take the spare workgroup memory."""
    for block in [(64,), (33,), (96,)] * draw.has_clusters:
        program = MixedProgram(draw, Launch(block, grid=2, cluster=2), 2)
        first = program.load((0, 1), samples.any_bits(draw.rng, I32, (2, *program.shape)))
        case = program.finish([program.scan_grid(program.grow(first, 3))])
        case.workgroup_bytes = 48 * 1024
        yield case


suite.main(
    *(threads_by_kind, threads_by_combiner, tiles_by_kind, tiles_by_combiner, large_tiles),
    *(repeatable, repeated, peer_atomics, peer_tiles, random_programs),
)
