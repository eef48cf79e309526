# RUN: %python %s %{device} --jobs=1
"""Litmus tests of memory order. Each has a relaxed twin, and the report says whether that showed the weak result.

Only a GPU can show a weak result. On the CPU device the race checker must pass each test and report its weakened twins.
Store buffering has only atomics, so its twin is no data race, and runs only on a GPU.
Every wait is bounded, and a trial in which one runs out does not count.
"""

from dataclasses import dataclass

import numpy as np
import suite
from checks import require
from elements import BF16, F16, F32, F64, I8, I16, I32, I64, Element
from kernel import Case, Launch, junk

SPINS = 1 << 16
# In i32s. Each trial has a cache line to itself.
LINE = 32
STALE, FRESH, TIMED_OUT = 0, 1, 2
ORDERINGS = (("release", "acquire"), ("acq_rel", "acq_rel"), ("seq_cst", "seq_cst"))
RELAXED = ("relaxed", "relaxed")
# Orders too weak to pass a message, and the remedy that the race checker must give.
TWINS = {
    RELAXED: "is relaxed; make it release.*is relaxed; make it acquire",
    ("relaxed", "acquire"): "is relaxed; make it release(?!.*make it acquire)",
    ("release", "relaxed"): r"\): the atomic \w+ at line \d+ is relaxed; make it acquire",
}


@dataclass(frozen=True)
class Path:
    """A flag starts at 1. An update by `raises` changes it, and one by `observes` only reads it."""

    op: str
    element: Element
    raises: float = 2
    observes: float = 0
    width: int | None = None
    policy: str = ""
    fenced: bool = False

    def __str__(self):
        return f"{'fenced ' * self.fenced}{self.op} {self.element.vector(self.width)}"

    def flags(self, case, name, trials):
        return case.buffer(name, self.element, np.ones((trials, 4 * LINE // self.element.size)), written=True)

    def define_constants(self, case):
        for name, value in (("raises", self.raises), ("observes", self.observes), ("lowered", 1)):
            literal = self.element.literal(value)
            case.emit(f"%{name} = arith.constant {f'dense<{literal}>' if self.width else literal} : {self.type}")

    @property
    def type(self):
        return self.element.vector(self.width)

    def _access(self, flags, order, scope):
        order = "relaxed" if self.fenced else order
        return f"{flags}[%slot, %c0] order({order}) scope({scope}) {self.policy} : {self.type}, {flags.type}"

    def fence(self, order, scope):
        return f"tile.fence order({order}) scope({scope})" if self.fenced and order != "relaxed" else ""

    def signal(self, flags, order, scope):
        if self.op == "store":
            return f"tile.atomic_store %raises, {self._access(flags, order.replace('acq_rel', 'release'), scope)}"
        if self.op == "cas":
            return f"%previous, %swapped = tile.atomic_cas %lowered, %raises, {self._access(flags, order, scope)}"
        return f"tile.atomic_rmw {self.op} %raises, {self._access(flags, order, scope)}"

    def observe(self, flags, order, scope):
        """Defines %up."""
        if self.op == "store":
            text = f"%flag = tile.atomic_load {self._access(flags, order.replace('acq_rel', 'acquire'), scope)}"
        elif self.op == "cas":
            text = f"%flag, %ok = tile.atomic_cas %observes, %observes, {self._access(flags, order, scope)}"
        else:
            text = f"%flag = tile.atomic_rmw {self.op} %observes, {self._access(flags, order, scope)}"
        compare = f"{'arith.cmpf une' if self.element.is_float else 'arith.cmpi ne'}, %flag, %lowered : {self.type}"
        if self.width:
            return f"{text}\n%each = {compare}\n%up = vector.reduction <or>, %each : vector<{self.width}xi1> into i1"
        return f"{text}\n%up = {compare}"


PATHS = (
    Path("add", I32),
    Path("or", I64),
    Path("max", I32),
    Path("add", I8),
    Path("umax", I16),
    Path("add", F16),
    Path("add", BF16),
    Path("add", F32),
    Path("add", F16, width=2),
    Path("add", BF16, width=8),
    Path("add", F32, width=4),
    Path("max", F16, width=8, policy="nan(ignore)"),
    Path("max", F32, policy="nan(propagate)"),
    Path("mul", F64, observes=1),
    Path("cas", I32),
    Path("cas", F16),
    Path("store", I32),
    Path("store", I8),
    Path("store", F32, width=4),
    Path("store", I32, fenced=True),
    Path("add", F16, fenced=True),
)


def spin(result, poll):
    """Repeats `poll` until it defines a true %up, and says in `result` whether it did."""
    return f"""
        {result}, {result}.tries = scf.while (%try = %c0) : (index) -> (i1, index) {{
          {poll}
          %down = arith.xori %up, %true : i1
          %patient = arith.cmpi ult, %try, %c{SPINS} : index
          %again = arith.andi %down, %patient : i1
          scf.condition(%again) %up, %try : i1, index
        }} do {{
        ^bb0(%ignored: i1, %tried: index):
          %next = arith.addi %tried, %c1 : index
          scf.yield %next : index
        }}"""


def judge(case, ordered, weak, trials, planned):
    """The verdict and the report's line."""
    require(2 * trials > planned, f"only {trials} of {planned} trials met their partner")
    require(not (ordered and weak), f"{weak} of {trials} trials gave the forbidden result")
    verdict = "forbidden, not seen" if ordered else f"allowed, {'seen' if weak else 'not seen'}"
    print(f"{case.name:72} {weak:6} weak of {trials:6}  {verdict}")


class Pairs:
    """Blocks 2p and 2p + 1 are partners. In each round, their threads of one rank share the trial %slot."""

    def __init__(self, draw, name, threads=None, per_thread=True):
        # Few enough blocks to be resident at once, each on a multiprocessor of its own.
        pairs, self.rounds = (4, 32) if draw.on_gpu else (1, 2)
        self.case = Case(name, Launch((threads or (32 if draw.on_gpu else 4),), 2 * pairs))
        # The reader's first load must come before the writer's store. On a GPU a dependency sees to that, since a
        # fence could evict the stale copy that the test needs. The memory model asks for a release and an acquire.
        self.go, self.await_go = RELAXED if draw.on_gpu else ORDERINGS[0]
        self.per_round = pairs * (self.case.launch.threads if per_thread else 1)
        self.trials = self.rounds * self.per_round
        self.ready = self.case.buffer("ready", I32, np.zeros((self.trials, LINE)), written=True)
        self.case.emit("""
            %pair = arith.divui %bid, %c2 : index
            %side = arith.remui %bid, %c2 : index
            %is_first = arith.cmpi eq, %side, %c0 : index""")
        if per_thread:
            self.case.emit("%base = arith.muli %pair, %threads : index\n%start = arith.addi %base, %tid : index")
        self.loop = f"scf.for %slot = {'%start' if per_thread else '%pair'} to %c{self.trials} step %c{self.per_round}"

    def wait_for_partner(self, result, word="%c0", order="relaxed"):
        return spin(
            result,
            f"""%word = tile.atomic_load %ready[%slot, {word}] order({order}) : i32, {self.ready.type}
            %up = arith.cmpi ne, %word, %c0_i32 : i32""",
        )


def message_passing(draw, path, orders, scope):
    """The reader caches the data, and only then lets the writer change it and raise the flag."""
    pairs = Pairs(draw, f"message passing: {path}, {'/'.join(orders)}, {scope}")
    case, (release, acquire) = pairs.case, orders
    data = case.buffer("data", I32, np.full((pairs.trials, LINE), STALE), written=True)
    seen = case.buffer("seen", I32, junk(I32, pairs.trials), written=True)
    flags = path.flags(case, "flags", pairs.trials)
    path.define_constants(case)
    case.emit(f"""
        {pairs.loop} {{
          scf.if %is_first {{
            {pairs.wait_for_partner("%met", order=pairs.await_go)}
            memref.store %c{FRESH}_i32, %data[%slot, %c0] : {data.type}
            {path.fence(release, scope)}
            {path.signal(flags, release, scope)}
          }} else {{
            %cached = memref.load %data[%slot, %c0] : {data.type}
            %go = arith.addi %cached, %c1_i32 : i32
            tile.atomic_store %go, %ready[%slot, %c0] order({pairs.go}) : i32, {pairs.ready.type}
            {spin("%raised", path.observe(flags, acquire, scope))}
            {path.fence(acquire, scope)}
            %message = memref.load %data[%slot, %c0] : {data.type}
            %outcome = arith.select %raised, %message, %c{TIMED_OUT}_i32 : i32
            memref.store %outcome, %seen[%slot] : {seen.type}
          }}
        }}""")
    case.check(lambda got: judge_messages(case, orders, got["seen"]))
    return case


def twin(draw, case, orders, remedy=None):
    case.expected_race = None if draw.on_gpu else remedy or TWINS[orders]
    return case


def judge_messages(case, orders, seen):
    require(np.isin(seen, (STALE, FRESH, TIMED_OUT)).all(), "a trial read a value that nobody wrote")
    judge(case, orders != RELAXED, np.sum(seen == STALE), np.sum(seen != TIMED_OUT), seen.size)


def store_buffering(draw, path, order):
    """Each partner raises its own flag, then reads the other's. Under seq_cst one of them sees it raised."""
    pairs = Pairs(draw, f"store buffering: {path}, {order}")
    case = pairs.case
    first, second = (path.flags(case, name, pairs.trials) for name in ("first", "second"))
    seen = case.buffer("seen", I32, junk(I32, (pairs.trials, 2)), written=True)
    path.define_constants(case)

    def side(mine, theirs):
        steps = path.signal(mine, order, "device"), path.fence(order, "device"), path.observe(theirs, order, "device")
        return "\n".join([*steps, "scf.yield %up : i1"])

    case.emit(f"""
        %other = arith.xori %side, %c1 : index
        {pairs.loop} {{
          tile.atomic_store %c1_i32, %ready[%slot, %side] order(relaxed) : i32, {pairs.ready.type}
          {pairs.wait_for_partner("%met", "%other")}
          %raised = scf.if %is_first -> i1 {{
            {side(first, second)}
          }} else {{
            {side(second, first)}
          }}
          %wide = arith.extui %raised : i1 to i32
          %outcome = arith.select %met, %wide, %c{TIMED_OUT}_i32 : i32
          memref.store %outcome, %seen[%slot, %side] : {seen.type}
        }}""")

    @case.check
    def _(got):
        weak, met = (got["seen"] == STALE).all(1), (got["seen"] < TIMED_OUT).all(1)
        judge(case, order == "seq_cst", weak.sum(), met.sum(), pairs.trials)

    return case


def spin_lock(draw, element, orders):
    """Threads add to a counter with plain accesses under a lock, and count their own turns."""
    release, acquire = orders
    blocks, turns = (8, 64) if draw.on_gpu else (2, 4)
    case = Case(f"spin lock: {element}, {release}/{acquire}", Launch((2,), blocks))
    lock = case.buffer("lock", element, np.zeros(4 * LINE), written=True)
    case.buffer("counter", I32, [0], written=True)
    # The lock is released inside the loop, so that lanes in lockstep cannot wait for each other.
    attempt = f"""
        %was, %up = tile.atomic_cas %c0_{element}, %c1_{element}, %lock[%c0] order({acquire}) : {element}, {lock.type}
        scf.if %up {{
          %count = memref.load %counter[%c0] : memref<1xi32>
          %more = arith.addi %count, %c1_i32 : i32
          memref.store %more, %counter[%c0] : memref<1xi32>
          tile.atomic_rmw xchg %c0_{element}, %lock[%c0] order({release}) : {element}, {lock.type}
        }}"""
    case.emit(f"""
        %turns = scf.for %turn = %c0 to %c{turns} step %c1 iter_args(%taken = %c0_i32) -> i32 {{
          {spin("%locked", attempt)}
          %one = arith.extui %locked : i1 to i32
          %sum = arith.addi %taken, %one : i32
          scf.yield %sum : i32
        }}""")
    case.output("turns", I32)

    @case.check
    def _(got):
        taken = got["turns"].sum()
        judge(case, orders != RELAXED, taken - got["counter"][0], taken, turns * case.launch.total)

    return case


def tile_message_passing(draw, orders):
    """The data is a tile, and a rank-0 atomic, which one thread issues, releases and acquires for its whole block."""
    pairs = Pairs(draw, f"message passing: tile, {'/'.join(orders)}", threads=256, per_thread=False)
    case, (release, acquire), shape = pairs.case, orders, (pairs.trials, 256)
    data = case.buffer("data", I32, np.full(shape, STALE), written=True)
    seen = case.buffer("seen", I32, junk(I32, shape), written=True)
    flags = case.buffer("flags", I32, np.zeros((pairs.trials, LINE)), written=True)

    def wait(result, flag, order):
        poll = f"""
            %held = tile.atomic_load {flag}[%slot, %c0] order({order}) : tensor<i32>, {flags.type}
            %word = tensor.extract %held[] : tensor<i32>
            %up = arith.cmpi ne, %word, %c0_i32 : i32"""
        return spin(result, poll)

    # The data moves at thread level, where only the atomics' order can place a barrier.
    case.emit(f"""
        %one = arith.constant dense<1> : tensor<i32>
        {pairs.loop} {{
          scf.if %is_first {{
            {wait("%met", "%ready", pairs.await_go)}
            memref.store %c{FRESH}_i32, %data[%slot, %tid] : {data.type}
            tile.atomic_rmw add %one, %flags[%slot, %c0] order({release}) : tensor<i32>, {flags.type}
          }} else {{
            %cached = memref.load %data[%slot, %tid] : {data.type}
            %is_stale = arith.cmpi eq, %cached, %c{STALE}_i32 : i32
            %count = tile.sync_count %is_stale
            %go = tensor.splat %count : tensor<i32>
            tile.atomic_store %go, %ready[%slot, %c0] order({pairs.go}) : tensor<i32>, {flags.type}
            {wait("%raised", "%flags", acquire)}
            %message = memref.load %data[%slot, %tid] : {data.type}
            %outcome = arith.select %raised, %message, %c{TIMED_OUT}_i32 : i32
            memref.store %outcome, %seen[%slot, %tid] : {seen.type}
          }}
        }}""")
    case.check(lambda got: judge_messages(case, orders, got["seen"]))
    return case


def tiles(draw):
    for orders in (ORDERINGS[0], ORDERINGS[2]):
        yield tile_message_passing(draw, orders)
    for orders in [RELAXED] if draw.on_gpu else TWINS:
        yield twin(draw, tile_message_passing(draw, orders), orders)


def threads(draw):
    for path in PATHS:
        strong = [(orders, scope) for orders in ORDERINGS for scope in ("device", "system")]
        for orders, scope in strong if draw.on_gpu else [draw.pick(strong)]:
            yield message_passing(draw, path, orders, scope)
    # A vendor's two main chips take a half each.
    for path in draw.share(PATHS, 2):
        yield twin(draw, message_passing(draw, path, RELAXED, "device"), RELAXED)
        if not draw.on_gpu:
            orders = draw.pick([*list(TWINS)[1:], ORDERINGS[0]])
            scope = "device" if orders in TWINS else "block"
            yield twin(
                draw, message_passing(draw, path, orders, scope), orders, None if orders in TWINS else "device scope"
            )
    for path in (
        Path("store", I32),
        Path("store", I32, fenced=True),
        Path("add", F16),
        Path("cas", I32),
        Path("mul", F32, observes=1),
    ):
        for order in ("seq_cst", "relaxed")[: 1 + draw.on_gpu]:
            yield store_buffering(draw, path, order)
    for element in (I32, I16):
        yield spin_lock(draw, element, ORDERINGS[0])
        yield twin(draw, spin_lock(draw, element, RELAXED), RELAXED)


suite.main(threads, tiles)
