# RUN: %python %s %{device}
"""Collectives that run more than once, in loops, branches and called functions, never race for their scratch."""

import numpy as np
import oracle
import samples
import suite
from elements import I1, I8, I32, INDEX
from groups import Grouping, Groups, launches
from kernel import WORKGROUP, Case, memref
from operations import Operation

ADD = Operation("add")
SCRATCH_BYTES = 2048


class Step:
    """Takes %x to collective(%x) ^ %v, so that each use depends on the one before it."""

    def __init__(self, draw, name, launch, collective, grouping, host_scratch=False):
        self.collective, self.groups = collective, Groups(grouping, launch, draw.lanes)
        self.case = case = Case(f"{name} {collective} {grouping}{' scratch' * host_scratch}", launch)
        case.workgroup_bytes = 3 * (8192 if grouping.splits_block else 256)
        self.values = samples.any_bits(draw.rng, I32, launch.total)
        case.input("v", I32, self.values)
        self.clauses = str(grouping)
        if host_scratch:
            case.attributions.append(f"%scratch : memref<{SCRATCH_BYTES}xi8, {WORKGROUP}> {{llvm.align = 16 : i64}}")
            case.workgroup_bytes += SCRATCH_BYTES
            self.clauses += f" scratch(%scratch : {memref(I8, [SCRATCH_BYTES], WORKGROUP)})"

    def text(self, result, operand):
        return (
            f"{result}.all = tile.group_{self.collective} add {operand} {self.clauses} : i32\n"
            f"{result} = arith.xori {result}.all, %v : i32"
        )

    def after(self, trips):
        """Each thread's value after its number of steps, which is the same throughout a group."""
        groups, x = self.groups, self.values
        for trip in range(np.max(trips)):
            prefixes = oracle.scan(ADD, groups.gather(x), 1, mask=groups.present(None))
            combined = groups.spread(prefixes) if self.collective == "scan" else prefixes[groups.row, -1]
            x = np.where(trip < trips, combined ^ self.values, x)
        return x

    def finish(self, trips):
        self.case.result("r", I32, lambda: self.after(trips))
        return self.case


def uniform_trips(draw, step, over):
    """Defines %trips, which differs between the blocks or the warps that have to stay together."""
    launch = step.case.launch
    together = Groups(Grouping(over), launch, draw.lanes)
    trips = draw.rng.permutation(np.arange(together.row.max() + 1) % 5 + 1)[together.row]
    step.case.input("trips", INDEX, trips)
    return trips


def in_a_row(draw, step, over):
    for result, operand in (("%a", "%v"), ("%b", "%a"), ("%r", "%b")):
        step.case.emit(step.text(result, operand))
    return step.finish(3)


def for_loop(draw, step, over):
    trips = uniform_trips(draw, step, over)
    step.case.emit("%r = scf.for %i = %c0 to %trips step %c1 iter_args(%x = %v) -> i32 {")
    step.case.emit(step.text("%y", "%x") + "\nscf.yield %y : i32\n}")
    return step.finish(trips)


def nested_loops(draw, step, over):
    """The inner loop's trip count may be odd, which trips a buffer chosen by its induction variable."""
    trips = uniform_trips(draw, step, over)
    step.case.emit("""
        %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%outer = %v) -> i32 {
        %inner = scf.for %j = %c0 to %trips step %c1 iter_args(%x = %outer) -> i32 {""")
    step.case.emit(step.text("%y", "%x") + "\nscf.yield %y : i32\n}\nscf.yield %inner : i32\n}")
    return step.finish(3 * trips)


def every_other_trip(draw, step, over):
    trips = uniform_trips(draw, step, over)
    step.case.emit("""
        %end = arith.muli %trips, %c2 : index
        %r = scf.for %i = %c0 to %end step %c1 iter_args(%x = %v) -> i32 {
        %parity = arith.remui %i, %c2 : index
        %even = arith.cmpi eq, %parity, %c0 : index
        %next = scf.if %even -> i32 {""")
    step.case.emit(step.text("%y", "%x"))
    step.case.emit("scf.yield %y : i32\n} else {\nscf.yield %x : i32\n}\nscf.yield %next : i32\n}")
    return step.finish(trips)


def while_loop(draw, step, over):
    trips = uniform_trips(draw, step, over)
    step.case.emit("%r, %count = scf.while (%x = %v, %i = %c1) : (i32, index) -> (i32, index) {")
    step.case.emit(step.text("%y", "%x"))
    step.case.emit("""
        %again = arith.cmpi ult, %i, %trips : index
        scf.condition(%again) %y, %i : i32, index
        } do {
        ^bb0(%z: i32, %j: index):
        %next = arith.addi %j, %c1 : index
        scf.yield %z, %next : i32, index
        }""")
    return step.finish(trips)


def branch_loop(draw, step, over):
    trips = uniform_trips(draw, step, over)
    step.case.emit("cf.br ^loop(%v, %c1 : i32, index)\n^loop(%x: i32, %i: index):")
    step.case.emit(step.text("%r", "%x"))
    step.case.emit("""
        %again = arith.cmpi ult, %i, %trips : index
        %next = arith.addi %i, %c1 : index
        cf.cond_br %again, ^loop(%r, %next : i32, index), ^done
        ^done:""")
    return step.finish(trips)


def calls(draw, step, over):
    """The collective is two calls deep, and is reached from a loop and from straight code."""
    trips = uniform_trips(draw, step, over)
    signature = "(%x: i32, %v: i32) -> i32"
    step.case.function(f"@step{signature}", step.text("%y", "%x") + "\nreturn %y : i32")
    step.case.function(f"@outer{signature}", "%y = func.call @step(%x, %v) : (i32, i32) -> i32\nreturn %y : i32")
    step.case.emit("""
        %a = func.call @step(%v, %v) : (i32, i32) -> i32
        %b = func.call @outer(%a, %v) : (i32, i32) -> i32
        %r = scf.for %i = %c0 to %trips step %c1 iter_args(%x = %b) -> i32 {
          %y = func.call @outer(%x, %v) : (i32, i32) -> i32
          scf.yield %y : i32
        }""")
    return step.finish(trips + 2)


def used_by_few(draw, step, over):
    """The result is needed only in a divergent branch, into which the collective must not sink."""
    case = step.case
    needs = draw.rng.random(case.launch.total) < 0.3
    case.input("needs", I1, needs)
    case.function("@step(%x: i32, %v: i32) -> i32", step.text("%y", "%x") + "\nreturn %y : i32")
    case.emit("""
        %y = func.call @step(%v, %v) : (i32, i32) -> i32
        %r = scf.if %needs -> i32 {
          %scaled = arith.divui %y, %c3_i32 : i32
          scf.yield %scaled : i32
        } else {
          scf.yield %c0_i32 : i32
        }""")
    case.result("r", I32, lambda: np.where(needs, step.after(1).view(np.uint32) // 3, 0))
    return case


def repeats(draw):
    inline = (in_a_row, for_loop, nested_loops, every_other_trip, while_loop, branch_loop)
    choices = launches(draw, 3, grid=3)
    for shape in (*inline, calls, used_by_few):
        variants = [(Grouping("block"), False), (Grouping("warp"), False)]
        variants.append((Grouping("block", *draw.pick([(48, None), (2 * draw.lanes, None), (40, 3)])), False))
        variants += [(Grouping("block"), True)] if shape in inline else []
        for grouping, host_scratch in variants:
            step = Step(draw, shape.__name__, draw.pick(choices), draw.pick(["reduce", "scan"]), grouping, host_scratch)
            yield shape(draw, step, grouping.over)


suite.main(repeats)
