# RUN: %python %s %{device}
"""An upstream reduction without `uniform` combines exactly the threads that execute it.

Every thread has a value %v and a number %n from 0 to 3, which steers it. `SUM(%x)` stands for the reduction.
"""

import re

import numpy as np
import suite
from elements import I32
from groups import Grouping, Groups, launches
from kernel import Case

ADD_BY_REGION = """{
^sum(%lhs: i32, %rhs: i32):
  %both = arith.addi %lhs, %rhs : i32
  gpu.yield %both : i32
}"""
ADD_BY_BLOCKS = """{
^sum(%lhs: i32, %rhs: i32):
  %same = arith.cmpi eq, %lhs, %rhs : i32
  cf.cond_br %same, ^twice, ^plain
^twice:
  %one = arith.constant 1 : i32
  %double = arith.shli %lhs, %one : i32
  gpu.yield %double : i32
^plain:
  %both = arith.addi %lhs, %rhs : i32
  gpu.yield %both : i32
}"""
FORMS = {
    "warp": ("gpu.subgroup_reduce add $", Grouping("warp")),
    "clusters": ("gpu.subgroup_reduce add $ cluster(size = 4, stride = 2)", Grouping("warp", 4, 2)),
    "block": ("gpu.all_reduce add $ {}", Grouping("block")),
    "region": ("gpu.all_reduce $ " + ADD_BY_REGION, Grouping("block")),
    "blocks": ("gpu.all_reduce $ " + ADD_BY_BLOCKS, Grouping("block")),
}


def branches(case, v, n, total):
    case.emit("""
        %some = arith.cmpi ne, %n, %c0_i32 : i32
        %r = scf.if %some -> i32 {
          %share = arith.divsi %v, %n : i32
          %outer = SUM(%share)
          %odd = arith.trunci %n : i32 to i1
          %inner = scf.if %odd -> i32 {
            %of_odd = SUM(%v)
            scf.yield %of_odd : i32
          } else {
            scf.yield %share : i32
          }
          %mixed = arith.subi %outer, %inner : i32
          scf.yield %mixed : i32
        } else {
          %of_rest = SUM(%v)
          scf.yield %of_rest : i32
        }""")
    share = v // np.maximum(n, 1)
    inner = np.where(n % 2, total(v, n % 2 == 1), share)
    return np.where(n > 0, total(share, n > 0) - inner, total(v, n == 0))


def effects(case, v, n, total):
    """Each thread writes once before the reduction and once after, or not at all."""
    box = case.buffer("box", I32, v, written=True)
    case.emit(f"""
        %some = arith.cmpi eq, %n, %c1_i32 : i32
        scf.if %some {{
          %was = memref.atomic_rmw addi %c7_i32, %box[%gid] : (i32, {box.type}) -> i32
          %sum = SUM(%was)
          %again = memref.atomic_rmw addi %sum, %box[%gid] : (i32, {box.type}) -> i32
        }}
        %r = memref.load %box[%gid] : {box.type}""")
    return np.where(n == 1, v + 7 + total(v, n == 1), v)


def own_memory(case, v, n, total):
    case.emit("""
        %some = arith.cmpi ne, %n, %c2_i32 : i32
        %r = scf.if %some -> i32 {
          %scoped = memref.alloca_scope -> i32 {
            %own = memref.alloca() : memref<i32>
            memref.store %n, %own[] : memref<i32>
            %sum = SUM(%v)
            %kept = memref.load %own[] : memref<i32>
            %mixed = arith.addi %sum, %kept : i32
            memref.alloca_scope.return %mixed : i32
          }
          scf.yield %scoped : i32
        } else {
          scf.yield %v : i32
        }""")
    return np.where(n != 2, total(v, n != 2) + n, v)


def _iterate(v, n, total):
    for turn in range(3):
        v = np.where(turn < n, total(v, turn < n) + turn, v)
    return v


def counted_loop(case, v, n, total):
    case.emit("""
        %r = scf.for %turn = %c0_i32 to %n step %c1_i32 iter_args(%x = %v) -> i32 : i32 {
          %sum = SUM(%x)
          %next = arith.addi %sum, %turn : i32
          scf.yield %next : i32
        }""")
    return _iterate(v, n, total)


def affine_loop(case, v, n, total):
    case.emit("""
        %r = affine.for %i = 0 to 3 iter_args(%x = %v) -> i32 {
          %turn = arith.index_cast %i : index to i32
          %goes = arith.cmpi slt, %turn, %n : i32
          %y = scf.if %goes -> i32 {
            %sum = SUM(%x)
            %next = arith.addi %sum, %turn : i32
            scf.yield %next : i32
          } else {
            scf.yield %x : i32
          }
          affine.yield %y : i32
        }""")
    return _iterate(v, n, total)


def general_loop(case, v, n, total):
    case.emit("""
        %r, %turns = scf.while (%x = %v, %turn = %c0_i32) : (i32, i32) -> (i32, i32) {
          %sum = SUM(%x)
          %goes = arith.cmpi slt, %turn, %n : i32
          scf.condition(%goes) %sum, %turn : i32, i32
        } do {
        ^body(%y: i32, %done: i32):
          %next = arith.addi %done, %c1_i32 : i32
          %less = arith.subi %y, %v : i32
          scf.yield %less, %next : i32, i32
        }""")
    case.result("turns", I32, n)
    x = result = v
    for turn in range(4):
        result = np.where(turn <= n, total(x, turn <= n), result)
        x = result - v
    return result


def switch(case, v, n, total):
    case.emit("""
        %label = arith.index_cast %n : i32 to index
        %r = scf.index_switch %label -> i32
        case 1 {
          %of_one = SUM(%v)
          scf.yield %of_one : i32
        }
        case 2 {
          scf.yield %v : i32
        }
        default {
          %of_rest = SUM(%v)
          scf.yield %of_rest : i32
        }""")
    return np.select([n == 1, n == 2], [total(v, n == 1), v], total(v, n % 3 == 0))


def jumps(case, v, n, total):
    """A loop of branches with an early return, in a function."""
    case.function(
        "@repeat(%start: i32, %turns: i32) -> i32",
        """
        %none = arith.cmpi eq, %turns, %c0_i32 : i32
        cf.cond_br %none, ^early, ^loop(%start, %c0_i32 : i32, i32)
        ^early:
        return %start : i32
        ^loop(%x: i32, %turn: i32):
        %sum = SUM(%x)
        %y = arith.addi %sum, %turn : i32
        %next = arith.addi %turn, %c1_i32 : i32
        %goes = arith.cmpi slt, %next, %turns : i32
        cf.cond_br %goes, ^loop(%y, %next : i32, i32), ^done
        ^done:
        return %y : i32""",
    )
    case.emit("%r = func.call @repeat(%v, %n) : (i32, i32) -> i32")
    return _iterate(v, n, total)


def calls(case, v, n, total):
    """All threads call a function, and then some call it through another."""
    case.function("@total(%x: i32) -> i32", "%sum = SUM(%x)\nreturn %sum : i32")
    case.function("@relay(%x: i32) -> i32", "%sum = func.call @total(%x) : (i32) -> i32\nreturn %sum : i32")
    case.emit("""
        %of_all = func.call @total(%v) : (i32) -> i32
        %some = arith.cmpi sgt, %n, %c1_i32 : i32
        %r = scf.if %some -> i32 {
          %of_some = func.call @relay(%v) : (i32) -> i32
          scf.yield %of_some : i32
        } else {
          scf.yield %of_all : i32
        }""")
    return np.where(n > 1, total(v, n > 1), total(v, n >= 0))


def barrier_beside(case, v, n, total):
    """The condition is the same throughout a block, though nothing proves it."""
    taken = np.arange(case.launch.total) // case.launch.threads % 2
    case.input("taken", I32, taken)
    case.emit("""
        %r = scf.for %turn = %c0_i32 to %taken step %c1_i32 iter_args(%x = %v) -> i32 : i32 {
          gpu.barrier
          %sum = SUM(%x)
          gpu.barrier
          scf.yield %sum : i32
        }""")
    return np.where(taken, total(v, n >= 0), v)


def build(draw, program, form, launch):
    case = Case(f"{program.__name__} {form}", launch)
    case.workgroup_bytes = 2048
    spelling, grouping = FORMS[form]
    groups = Groups(grouping, launch, draw.lanes)
    v, n = draw.rng.integers(0, 100, launch.total, np.int32), draw.rng.integers(0, 4, launch.total, np.int32)
    # Nobody in the last warp takes most paths.
    n[-draw.lanes :] = 0
    case.input("v", I32, v)
    case.input("n", I32, n)

    def total(values, takes_part):
        sums = np.zeros(groups.row.max() + 1, np.int64)
        np.add.at(sums, groups.row, np.where(takes_part, values, 0))
        return sums[groups.row].astype(np.int32)

    def spell(text):
        return re.sub(r"SUM\((%\w+)\)", lambda use: spelling.replace("$", use[1]) + " : (i32) -> i32", text)

    case.result("r", I32, program(case, v, n, total))
    case.body = spell(case.body)
    case.functions = [(signature, spell(body)) for signature, body in case.functions]
    return case


def divergence(draw):
    loops = (counted_loop, affine_loop, general_loop, jumps, barrier_beside)
    programs = (branches, effects, own_memory, switch, calls, *loops)
    choices = [launch for launch in launches(draw, 4, grid=3) if launch.threads <= 384] or launches(draw, 1, grid=3)
    for program, form in draw.share([(program, form) for program in programs for form in FORMS], 2):
        yield build(draw, program, form, draw.pick(choices))


suite.main(divergence)
