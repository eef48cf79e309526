# RUN: %python %s %{device}
"""What the dialect allows and the drawn cases never reach: foreign types, odd views, far indices, rare control flow."""

import numpy as np
import samples
import suite
from checks import exact, require_close
from elements import F32, I1, I8, I16, I32, I64, INDEX, bits
from kernel import WORKGROUP, Case, Launch
from tiles import TileCase

BLOCK = Launch((48,))
RANK = np.arange(48)


def any_type_moves(draw):
    for type, carrier in (("f8E4M3FN", I8), ("f8E5M2", I8), ("ui8", I8), ("si16", I16), ("ui32", I32), ("si64", I64)):
        case, values = Case(f"moving {type}", BLOCK), samples.any_bits(draw.rng, carrier, 48)
        cast = "arith.bitcast" if type.startswith("f") else "builtin.unrealized_conversion_cast"
        memory = f"memref<96x{type}, {WORKGROUP}>"
        case.attributions.append(f"%m : {memory}")
        case.input("v", carrier, values)
        case.emit(f"""
            %a = {cast} %v : {carrier} to {type}
            %b = tile.shuffle xor %a, %c1_i32 : {type}
            tile.atomic_store %b, %m[%tid] order(relaxed) : {type}, {memory}
            %c = tile.atomic_rmw xchg %a, %m[%tid] order(relaxed) : {type}, {memory}
            %d, %ok = tile.atomic_cas %a, %c, %m[%tid] order(relaxed) : {type}, {memory}
            gpu.barrier
            %t = tile.load %m[%c0] : tensor<48x{type}>, {memory}
            tile.store %t, %m[%c48] : tensor<48x{type}>, {memory}
            gpu.barrier
            %far = arith.addi %tid, %c48 : index
            %e = tile.atomic_load %m[%far] order(relaxed) : {type}, {memory}
            %peers = tile.match any %e : {type}
            %r = {cast} %e : {type} to {carrier}""")
        moved, warp = values[RANK ^ 1], RANK // draw.lanes
        same = (moved[:, None] == moved) & (warp[:, None] == warp)
        case.result("r", carrier, moved, equality=exact)
        case.result("peers", I64, (same << RANK % draw.lanes).sum(1))
        yield case

    case = Case("shuffling i24", BLOCK)
    case.input("v", I32, -RANK)
    case.emit("""
        %a = arith.trunci %v : i32 to i24
        %b = tile.shuffle xor %a, %c1_i32 : i24
        %r = arith.extsi %b : i24 to i32""")
    case.result("r", I32, -(RANK ^ 1))
    yield case


def odd_views(draw):
    """One view runs backwards, and the other names one element 64 times."""
    for stride, offset, wanted in ((-1, 63, 3 * np.arange(64)[::-1]), (0, 5, 3 * 2016 * (np.arange(64) == 5))):
        case, view = TileCase(f"a stride of {stride}", BLOCK), f"memref<64xf32, strided<[{stride}], offset: {offset}>>"
        case.buffer("m", F32, np.zeros(64), written=True)
        case.input("v", F32, np.arange(192).reshape(48, 4))
        type = case.load("t", F32, [np.arange(64)])
        case.emit(f"""
            %view = memref.reinterpret_cast %m to offset: [{offset}], sizes: [64], strides: [{stride}]
                : memref<64xf32> to {view}
            %i = arith.muli %tid, %c4 : index
            tile.atomic_rmw add %v, %view[%i] order(relaxed) denormal(flush) : vector<4xf32>, {view}
            tile.atomic_rmw add %t, %view[%c0] order(relaxed) denormal(flush) : {type}, {view}
            tile.privatize %view : {view} {{
              tile.atomic_rmw add %t, %view[%c0] order(relaxed) : {type}, {view}
            }}""")
        case.expect("m", wanted)
        yield case


def short_spans(draw):
    """An extent or a stride is past 32 bits, yet the view covers only eight elements."""
    rows, columns = np.resize([0, 2**32 + 5, 2**33 - 1, 2**33, -1, 1, 0], 48), RANK % 8
    for extent, stride in ((2**33, 0), (1, 2**40)):
        case = TileCase(f"{extent} rows with a stride of {stride}", BLOCK)
        view = f"memref<{extent}x8xi32, strided<[{stride}, 1]>>"
        case.buffer("m", I32, np.zeros(8), written=True)
        case.input("row", INDEX, rows)
        case.input("column", INDEX, columns)
        case.emit(f"""
            %view = memref.reinterpret_cast %m to offset: [0], sizes: [{extent}, 8], strides: [{stride}, 1]
                : memref<8xi32> to {view}
            tile.atomic_rmw add %c1_i32, %view[%row, %column] order(relaxed) : i32, {view}
            tile.privatize %view : {view} {{
              tile.atomic_rmw add %c1_i32, %view[%row, %column] order(relaxed) : i32, {view}
            }}""")
        case.expect("m", 2 * np.bincount(columns[(rows >= 0) & (rows < extent)], minlength=8))
        yield case


def far_indices(draw):
    """Cut to 32 bits, or multiplied by a stride, these would land inside the memref."""
    far = np.resize([2**32, 2**32 + 1, -(2**32), 2**62, -(2**63), 2**63 - 1, 2**63 - 2, -4, 4], 48)
    for dynamic in (False, True):
        case = TileCase(f"far indices{' of a dynamic memref' * dynamic}", BLOCK)
        memory = case.buffer("m", I32, np.full((4, 4), 7), dynamic=dynamic).type
        case.input("i", INDEX, far)
        case.block_input("origin", INDEX, [2**63 - 1])
        rows = case.load("rows", I64, [far])
        case.emit(f"""
            %ones = arith.constant dense<1> : vector<4xi32>
            %tile = arith.constant dense<1> : tensor<48x4xi32>
            %a = tile.atomic_rmw add %ones, %m[%c0, %i] order(relaxed) : vector<4xi32>, {memory}
            %b = tile.atomic_rmw add %tile, %m[%rows : {rows}, %c0] order(relaxed) : tensor<48x4xi32>, {memory}
            tile.store %tile, %m[%c0, %origin] : tensor<48x4xi32>, {memory}
            tile.privatize %m : {memory} {{
              tile.atomic_rmw add %c1_i32, %m[%i, %c0] order(relaxed) : i32, {memory}
              tile.atomic_rmw add %ones, %m[%c1, %i] order(relaxed) : vector<4xi32>, {memory}
            }}""")
        case.result("a", I32, 0, width=4)
        case.tile_result("b", I32, (48, 4), 0)
        yield case


def masked_start(draw):
    """A tile may start before its memref and keep `in_bounds`, if a mask covers that part."""
    case, type = TileCase("a masked start before the memref", BLOCK), "tensor<192xi32>"
    memory, places = case.buffer("m", I32, np.arange(92), written=True).type, np.arange(192) - 100
    case.block_input("origin", INDEX, [-100])
    case.load("mask", I1, [places >= 0])
    case.emit(f"""
        %t = tile.load %m[%origin] if %mask in_bounds : {type}, {memory}
        tile.atomic_rmw add %t, %m[%origin] if %mask order(relaxed) in_bounds : {type}, {memory}""")
    case.expect("m", 2 * np.arange(92))
    case.tile_result("t", I32, (192,), np.maximum(places, 0))
    yield case


def empty_memory(draw):
    case = TileCase("an empty memref", BLOCK)
    case.buffer("whole", I32, [7] * 8)
    view = "memref<0xi32, strided<[1], offset: 4>>"
    case.emit(f"""
        %m = memref.subview %whole[4] [0] [1] : memref<8xi32> to {view}
        %r = tile.atomic_rmw add %c1_i32, %m[%tid] order(relaxed) : i32, {view}
        %t = tile.load %m[%c0] pad(%c3_i32) : tensor<8xi32>, {view}
        tile.privatize %m : {view} {{
          tile.atomic_rmw add %t, %m[%c0] order(relaxed) : tensor<8xi32>, {view}
        }}""")
    case.result("r", I32, 0)
    case.tile_result("t", I32, (8,), 3)
    yield case


def rare_control_flow(draw):
    case, values = TileCase("tiles through switches and calls", Launch((48,), 3)), draw.rng.integers(-9, 9, (3, 100))
    type = case.load("x", I32, values)
    case.function(f"@prefix(%t: {type}) -> {type}", f"%s = tile.scan add %t axis(0) : {type}\nreturn %s : {type}")
    case.emit(f"""
        %a = scf.index_switch %bid -> {type}
        case 0 {{
          scf.yield %x : {type}
        }}
        case 1 {{
          %low, %high = arith.mulsi_extended %x, %x : {type}
          scf.yield %low : {type}
        }}
        default {{
          %s = func.call @prefix(%x) : ({type}) -> {type}
          scf.yield %s : {type}
        }}
        %which = arith.index_cast %bid : index to i32
        cf.switch %which : i32, [default: ^join(%a : {type}), 1: ^again(%a : {type})]
        ^again(%b: {type}):
        %c = func.call @prefix(%b) : ({type}) -> {type}
        cf.br ^join(%c : {type})
        ^join(%d: {type}):
        %is_first = arith.cmpi eq, %bid, %c0 : index
        %negated = arith.subi %x, %d : {type}
        %r = arith.select %is_first, %negated, %d : {type}""")
    case.tile_result("r", I32, (100,), [0 * values[0], np.cumsum(values[1] ** 2), np.cumsum(values[2])])
    yield case


def welford(draw):
    """A combiner that divides, and whose rounding depends on the grouping."""
    case, values = Case("Welford's variance", Launch((100,))), F32.array(draw.rng.normal(50, 2, 100))
    case.input("x", F32, values)
    case.emit("""
        %one = arith.constant 1.0 : f32
        %zero = arith.constant 0.0 : f32
        %count, %mean, %squares = tile.group_reduce %one, %x, %zero over(block) : f32, f32, f32 {
        ^bb0(%ln: f32, %lm: f32, %ls: f32, %rn: f32, %rm: f32, %rs: f32):
          %n = arith.addf %ln, %rn : f32
          %gap = arith.subf %rm, %lm : f32
          %share = arith.divf %rn, %n : f32
          %move = arith.mulf %gap, %share : f32
          %m = arith.addf %lm, %move : f32
          %spread = arith.mulf %gap, %move : f32
          %between = arith.mulf %spread, %ln : f32
          %within = arith.addf %ls, %rs : f32
          %s = arith.addf %within, %between : f32
          tile.yield %n, %m, %s : f32, f32, f32
        }""")
    case.result("count", F32, 100)
    case.output("squares", F32)
    case.check(lambda got: require_close("squares", got["squares"], 100 * values.astype(float).var(), 1e-2))
    case.check(lambda got: require_close("the threads' bits", bits(got["squares"]), bits(got["squares"])[0], 0))
    yield case


suite.main(any_type_moves, odd_views, short_spans, far_indices, masked_start, empty_memory, rare_control_flow, welford)
