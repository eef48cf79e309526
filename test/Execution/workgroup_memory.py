# RUN: %python %s %{device}
"""Random lifetimes of workgroup buffers, which fit only if they share bytes or go in dynamic memory.

The CPU device keeps buffers apart, so most kernels have their memory allocated beforehand. The race checker then sees
the layout that a GPU gets.
"""

from dataclasses import dataclass, field

import numpy as np
import suite
from elements import I32
from kernel import WORKGROUP, Case, Launch, memref

THREADS = 96
RANK = np.arange(THREADS, dtype=np.uint32)
MOST_OPEN = 3
STATE = "memref<i32>"


@dataclass(frozen=True)
class Shared:
    name: str
    rows: int
    space: str

    @property
    def type(self):
        return memref(I32, [self.rows, THREADS], self.space)


@dataclass
class Code:
    """Statements, as text and as steps of a model. The model maps each buffer to its contents, and "state" to a word
    for each thread, into which the thread mixes all that it reads."""

    text: str = ""
    steps: list = field(default_factory=list)

    def add(self, text, step=None):
        self.text += text + "\n"
        self.steps += [step] if step else []

    def run(self, model):
        for step in self.steps:
            step(model)


class Program:
    """Writes race-free code with no more barriers than that takes, so a wrong sharing is a race."""

    def __init__(self, draw, case, largest_bytes):
        self.draw, self.case, self.count = draw, case, 0
        self.most_rows = largest_bytes // (4 * THREADS)

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def open(self, code, may_be_attribution):
        rows = self.draw.between(self.most_rows // 2, self.most_rows)
        if may_be_attribution and self.draw.chance(0.3):
            buffer = Shared(self.fresh(), rows, WORKGROUP)
            self.case.workgroup(buffer.name[1:], I32, [rows, THREADS])
        else:
            buffer = Shared(self.fresh(), rows, self.draw.pick([WORKGROUP, "3"]))
            code.add(f"{buffer.name} = memref.alloc() : {buffer.type}")
        v = self.fresh()
        code.add(
            f"""scf.for {v} = %c0 to %c{rows} step %c1 {{
                  %row = arith.index_cast {v} : index to i32
                  %own = memref.load %state[] : {STATE}
                  %word = arith.addi %own, %row : i32
                  memref.store %word, {buffer.name}[{v}, %tid] : {buffer.type}
                }}""",
            lambda model: model.update({buffer: model["state"] + np.arange(rows, dtype=np.uint32)[:, None]}),
        )
        return buffer

    def read(self, code, buffer):
        """Each thread reads another's column, which mostly lies in another warp."""
        v = self.fresh()

        def step(model):
            for row in model[buffer]:
                model["state"] = model["state"] * np.uint32(3) + row[::-1]

        code.add(
            f"""scf.for {v} = %c0 to %c{buffer.rows} step %c1 {{
                  %mirror = arith.subi %c{THREADS - 1}, %tid : index
                  %word = memref.load {buffer.name}[{v}, %mirror] : {buffer.type}
                  %own = memref.load %state[] : {STATE}
                  %scaled = arith.muli %own, %c3_i32 : i32
                  %mixed = arith.addi %scaled, %word : i32
                  memref.store %mixed, %state[] : {STATE}
                }}""",
            step,
        )

    def read_divergently(self, code, first, second):
        v, split, branches = self.fresh(), self.draw.pick([1, 32, 50, 64]), (Code(), Code())
        self.read(branches[0], first)
        self.read(branches[1], second)

        def step(model):
            models = dict(model), dict(model)
            for branch, own in zip(branches, models, strict=True):
                branch.run(own)
            model["state"] = np.where(split > RANK, models[0]["state"], models[1]["state"])

        code.add(f"{v} = arith.cmpi ult, %tid, %c{split} : index")
        code.add(f"scf.if {v} {{\n{branches[0].text}}} else {{\n{branches[1].text}}}", step)

    def reduce(self, code):
        v = self.fresh()
        code.add(
            f"""{v} = memref.load %state[] : {STATE}
                {v}.sum = tile.group_reduce add {v} over(block) : i32
                {v}.mixed = arith.xori {v}, {v}.sum : i32
                memref.store {v}.mixed, %state[] : {STATE}""",
            lambda model: model.update(state=model["state"] ^ model["state"].sum(dtype=np.uint32)),
        )

    def loop(self, code, body):
        """The two blocks differ in whether the loop runs at all."""
        v, most = self.fresh(), self.draw.between(1, 3)
        is_constant = self.draw.chance(0.3)

        def step(model):
            for _ in range(most * (1 if is_constant else model["block"])):
                body.run(model)

        code.add(f"{v}.end = arith.muli %bid, %c{most} : index")
        end = f"%c{most}" if is_constant else f"{v}.end"
        if self.draw.chance(0.5):
            code.add(f"scf.for {v} = %c0 to {end} step %c1 {{\n{body.text}}}", step)
            return
        code.add(
            f"""scf.execute_region {{
                  cf.br ^test(%c0 : index)
                ^test({v}: index):
                  {v}.more = arith.cmpi ult, {v}, {end} : index
                  cf.cond_br {v}.more, ^body, ^done
                ^body:
                  {body.text}
                  {v}.next = arith.addi {v}, %c1 : index
                  cf.br ^test({v}.next : index)
                ^done:
                  scf.yield
                }}""",
            step,
        )

    def branch(self, code, bodies):
        v = self.fresh()
        code.add(f"{v} = arith.cmpi eq, %bid, %c0 : index")
        text = f"scf.if {v} {{\n{bodies[0].text}}} else {{\n{bodies[1].text}}}"
        code.add(text, lambda model: bodies[model["block"]].run(model))

    def call(self, code, passed):
        """The callee reads the caller's buffers on both sides of the barrier that its own buffer needs."""
        body, name = Code(), self.fresh().replace("%", "@")
        own = self.open(body, may_be_attribution=False)
        for buffer in passed[:1]:
            self.read(body, buffer)
        body.add("gpu.barrier")
        for buffer in [own, *passed[1:]]:
            self.read(body, buffer)
        names, types = ["%state", *(each.name for each in passed)], [STATE, *(each.type for each in passed)]
        parameters = ", ".join(f"{name}: {type}" for name, type in zip(names, types, strict=True))
        self.case.function(f"{name}({parameters})", body.text + "return")
        for _ in range(self.draw.between(1, 2)):
            code.add(f"func.call {name}({', '.join(names)}) : ({', '.join(types)}) -> ()", body.run)

    def block(self, length, depth=0, outer=(), unpublished=()):
        """`outer` buffers stay open throughout. `unpublished` ones have been written since the last barrier."""
        code, own, unpublished = Code(), [], set(unpublished)

        def readable(count):
            chosen = self.draw.some([*outer, *own], count)
            if unpublished.intersection(chosen):
                code.add("gpu.barrier")
                unpublished.clear()
            return chosen

        def nested():
            return self.block(4, depth + 1, [*outer, *own], unpublished)

        for _ in range(length):
            count = len(outer) + len(own)
            choices = ["reduce"] + ["open", "open", "open", "call"] * (count < MOST_OPEN) + ["read"] * (count > 0)
            choices += ["diverge"] * (count > 1) + ["close"] * 2 * len(own) + ["loop", "branch"] * (depth < 2)
            match self.draw.pick(choices):
                case "open":
                    own.append(self.open(code, may_be_attribution=depth == 0))
                    unpublished.add(own[-1])
                case "read":
                    self.read(code, *readable(1))
                case "diverge":
                    self.read_divergently(code, *readable(2))
                case "close":
                    buffer = own.pop(self.draw.between(0, len(own) - 1))
                    code.add("gpu.barrier" if buffer in unpublished else "")
                    self.read(code, buffer)
                case "call":
                    self.call(code, readable(2))
                case "reduce":
                    self.reduce(code)
                case "loop":
                    self.loop(code, nested())
                case "branch":
                    self.branch(code, [nested(), nested()])
        code.add("gpu.barrier" if unpublished.intersection(own) else "")
        for buffer in own:
            self.read(code, buffer)
        return code


def lifetimes(draw):
    # Every chip has 64 KiB, and those with clusters have 99 KiB. Room for five buffers allows for fragmentation.
    limit = (99 if "cluster" in draw.scopes else 64) << 10
    allocate = (
        "--tile-declare-workgroup-buffers=defer",
        *(f"--tile-{step}=chip={draw.chip}" for step in ("legalize", "allocate-scratch")),
    )
    for number in range(40 if draw.full or draw.on_gpu else 4):
        passes = allocate if number % 4 and not draw.on_gpu else ()
        case = Case(f"random lifetimes {number}", Launch((THREADS,), 2, passes=passes))
        case.workgroup_bytes = limit
        code = Program(draw, case, limit // 5).block(14)
        first = draw.rng.integers(0, 1 << 31, (2, THREADS), np.uint32)
        case.input("first", I32, first.ravel())
        case.emit(f"%state = memref.alloca() : {STATE}\nmemref.store %first, %state[] : {STATE}")
        case.emit(f"{code.text}%last = memref.load %state[] : {STATE}")
        models = [{"block": block, "state": state} for block, state in enumerate(first)]
        for model in models:
            code.run(model)
        case.result("last", I32, np.concatenate([model["state"] for model in models]).view(np.int32))
        yield case


suite.main(lifetimes)
