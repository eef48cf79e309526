# RUN: %python %s %{device}
"""Memory that a kernel uses again: under another name, in another iteration, or by another execution of an op."""

import numpy as np
import suite
from elements import I32
from kernel import WORKGROUP, Case, Launch, memref
from tiles import TileCase

THREADS = 128
BLOCK = Launch((THREADS,))
RANK = np.arange(THREADS)
TILE, SHARED = I32.tensor([THREADS]), memref(I32, [THREADS], WORKGROUP)
MIRROR = f"""
    %mirror = arith.subi %c{THREADS - 1}, %tid : index
    %rank = arith.index_cast %tid : index to i32"""


def swapped_buffers(draw):
    """`distinct_objects` holds within an iteration, while each reads what the one before wrote."""
    for name, halves in (("arrays", False), ("halves of an array", True)):
        case, turns = TileCase(f"swapping two {name}", BLOCK), 5
        view = memref(I32, [THREADS], "strided<[1], offset: ?>")
        if halves:
            both = case.buffer("both", I32, [RANK, 0 * RANK], written=True)
            for row, half in enumerate("xy"):
                case.emit(
                    f"%{half}.view = memref.subview {both}[%c{row}, 0] [1, {THREADS}] [1, 1] : {both.type} to {view}"
                )
            case.expect("both", [RANK + turns - 1, RANK[::-1] + turns])
        else:
            for buffer in (case.buffer(each, I32, RANK, written=True) for each in "xy"):
                case.emit(f"{buffer}.view = memref.cast {buffer} : {buffer.type} to {view}")
            case.expect("x", RANK + turns - 1)
            case.expect("y", RANK[::-1] + turns)
        case.emit(f"""
            %ones = arith.constant dense<1> : {TILE}
            %mirror = arith.constant dense<{RANK[::-1].tolist()}> : {TILE}
            scf.for %i = %c0 to %c{turns} step %c1 iter_args(%a = %x.view, %b = %y.view) -> ({view}, {view}) {{
              %from, %to = memref.distinct_objects %a, %b : {view}, {view}
              %t = tile.load %from[%mirror : {TILE}] : {TILE}, {view}
              %u = arith.addi %t, %ones : {TILE}
              tile.store %u, %to[%c0] : {TILE}, {view}
              scf.yield %b, %a : {view}, {view}
            }}""")
        yield case


def scratch_in_any_loop(draw):
    """The reduction is alone in its kernel, so only the loop can tell that its scratch is reused."""
    for number, head in enumerate(("scf.forall (%i) in (12)", "scf.parallel (%i) = (%c0) to (%c12) step (%c1)")):
        case = Case(f"a reduction in {head.split()[0]}", Launch((256 + 64 * number,)))
        out = case.buffer("out", I32, np.zeros((12, case.launch.threads)), written=True)
        case.emit(f"""
            {head} {{
              %v = arith.index_cast %i : index to i32
              %x = arith.sitofp %v : i32 to f32
              %sum = tile.group_reduce add %x over(block) : f32
              %r = arith.fptosi %sum : f32 to i32
              memref.store %r, {out}[%i, %tid] : {out.type}
            }}""")
        case.expect("out", case.launch.threads * np.arange(12)[:, None])
        yield case


def allocations(draw):
    """Each execution gives a new buffer, so no barrier is written between one's reads and the next one's writes."""
    swap = f"""
        %buffer = memref.alloc() : {SHARED}
        %term = arith.addi %rank, %v : i32
        memref.store %term, %buffer[%tid] : {SHARED}
        gpu.barrier
        %other = memref.load %buffer[%mirror] : {SHARED}"""

    case = Case("an allocation in a loop", BLOCK)
    case.emit(f"""{MIRROR}
        %r = scf.for %i = %c0 to %c6 step %c1 iter_args(%v = %c0_i32) -> i32 {{{swap}
          scf.yield %other : i32
        }}""")
    case.result("r", I32, 3 * (THREADS - 1))
    yield case

    case = Case("an allocation in a function that is called twice", BLOCK)
    case.function("@swap(%v: i32) -> i32", f"{MIRROR}{swap}\nreturn %other : i32")
    case.emit("%once = func.call @swap(%c1_i32) : (i32) -> i32\n%r = func.call @swap(%once) : (i32) -> i32")
    case.result("r", I32, THREADS)
    yield case

    case = Case("two results of one allocation", BLOCK)
    case.function(f"@fill(%v: i32) -> {SHARED}", f"{MIRROR}{swap}\nreturn %buffer : {SHARED}")
    case.emit(f"""
        %a = func.call @fill(%c1000_i32) : (i32) -> {SHARED}
        %b = func.call @fill(%c0_i32) : (i32) -> {SHARED}
        %x = memref.load %a[%tid] : {SHARED}
        %y = memref.load %b[%tid] : {SHARED}
        %r = arith.subi %x, %y : i32""")
    case.result("r", I32, 1000)
    yield case


def across_levels(draw):
    """Threads and tiles pass values to each other through memory, with no barrier written."""
    case = TileCase("a tile, threads, a callee and a tile again", BLOCK)
    memory = case.buffer("m", I32, np.zeros((2, THREADS)), written=True)
    case.function(
        f"@mirror_row(%m: {memory.type})",
        f"""{MIRROR}
        %x = memref.load %m[%c0, %mirror] : {memory.type}
        memref.store %x, %m[%c1, %tid] : {memory.type}
        return""",
    )
    case.emit(f"""
        %first = tile.iota axis(0) : {TILE}
        %shift = arith.constant dense<{np.roll(RANK, 64).tolist()}> : {TILE}
        %rows = arith.constant dense<1> : {TILE}
        %last = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %first) -> {TILE} {{
          tile.store %t, {memory}[%c0, %c0] : {TILE}, {memory.type}
          func.call @mirror_row({memory}) : ({memory.type}) -> ()
          %u = tile.load {memory}[%rows : {TILE}, %shift : {TILE}] : {TILE}, {memory.type}
          %next = arith.addi %u, %rows : {TILE}
          scf.yield %next : {TILE}
        }}""")
    wanted = RANK
    for _ in range(3):
        wanted = np.roll(wanted[::-1], 64) + 1
    case.tile_result("last", I32, [THREADS], wanted)
    yield case


suite.main(swapped_buffers, scratch_in_any_loop, allocations, across_levels)
