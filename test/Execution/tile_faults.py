# RUN: %python %s %{device}
"""The smallest tile case of each kind of fault that other compilers shipped, and the shapes that real kernels use."""

import accesses
import numpy as np
import oracle
import samples
import suite
from checks import exact, require, require_equal
from elements import BF16, F16, F32, FLOATS, I1, I32, I64, INDEX
from kernel import Launch
from memory import Memory
from operations import Operation
from tiles import TileCase, describe

NAN, INF = np.nan, np.inf
BLOCK = Launch((128,))
ADD = Operation("add")


def rows(name, op, element, values, wanted, mask=None, init=None, launch=BLOCK):
    """Reduces each row of `values`."""
    case = TileCase(f"{name} {element}", launch)
    type, kept = case.load("x", element, element.array([values])), (len(values),)
    kind, _, clauses = op.partition(" ")
    if mask is not None:
        case.load("mask", I1, [mask])
        clauses += " if %mask"
    if init is not None:
        case.load("init", element, element.array([init]))
        clauses += " init(%init)"
    case.emit(f"%r = tile.reduce {kind} %x axis(1) {clauses} : {type} -> {element.tensor(kept)}")
    case.tile_result("r", element, kept, [wanted])
    return case


def nans_and_identities(draw):
    one_nan = np.where(np.eye(64)[[0, 31, 32, 63]], NAN, -2)
    for element in FLOATS:
        yield rows("NaN at the last merge", "max nan(propagate)", element, one_nan, [NAN] * 4, init=[-1] * 4)
        yield rows("NaN ignored", "max nan(ignore)", element, one_nan, [-1, -2, -2, -2], init=[-1, -3, NAN, -INF])
    yield rows("NaN as the starting value", "min nan(propagate)", F32, [[1, 2]] * 2, [NAN, 1], init=[-NAN, 5])
    yield rows("ignoring max of NaNs", "max nan(ignore)", F32, [[NAN] * 70], [NAN])
    mask = [[False, True, True], [False] * 3]
    yield rows("masked negatives", "max nan(propagate)", F32, [[9, -4, -3]] * 2, [-3, -INF], mask)
    yield rows("masked negatives, ignoring", "max nan(ignore)", F16, [[9, -4, -3]] * 2, [-3, NAN], mask)
    yield rows("masked negatives", "max", I32, [[9, -4, -3]] * 2, [-3, -(2**31)], mask)
    yield rows("masked NaN", "add", F32, [[NAN, 1, 2]] * 2, [3, 0], mask)
    yield rows("and", "and", I1, [[True] * 70, [True] * 69 + [False]], [True, False])
    yield rows("zeros", "max nan(ignore)", F32, [[-0.0] * 69 + [0.0], [-0.0] * 70], [0.0, -0.0])


def counted_once(draw):
    yield rows("8 elements over 128 threads", "add", I32, [[1] * 8], [108], init=[100])
    yield rows("8 elements over 1024 threads", "add", I32, [[1] * 8], [108], init=[100], launch=Launch((1024,)))

    case = TileCase("a small atomic whose result is used twice", BLOCK)
    case.buffer("m", I32, [5] * 8, written=True)
    case.emit("""
        %ones = arith.constant dense<1> : tensor<8xi32>
        %old = tile.atomic_rmw add %ones, %m[%c0] order(relaxed) : tensor<8xi32>, memref<8xi32>
        %across = tile.broadcast %old axis(1) : tensor<8xi32> -> tensor<8x64xi32>
        %down = tile.broadcast %old axis(0) : tensor<8xi32> -> tensor<64x8xi32>""")
    case.tile_result("across", I32, (8, 64), 5)
    case.tile_result("down", I32, (64, 8), 5)
    case.expect("m", 6)
    yield case

    case = TileCase("a ticket for each block", Launch((96,), 5))
    case.buffer("m", I32, [0], written=True)
    case.emit("""
        %one = arith.constant dense<1> : tensor<i32>
        %old = tile.atomic_rmw add %one, %m[%c0] order(acq_rel) : tensor<i32>, memref<1xi32>
        %ticket = tensor.extract %old[] : tensor<i32>""")
    case.output("ticket", I32)
    case.expect("m", 5)
    case.check(lambda got: require_equal("tickets", np.sort(got["ticket"].reshape(5, 96), 0), np.arange(5)[:, None]))
    case.check(lambda got: require_equal("a block's tickets", np.ptp(got["ticket"].reshape(5, 96), 1), 0))
    yield case


def copies_agree(draw):
    """Threads that hold copies of a tile meet the ends of warps at different places, and must still round alike."""
    combiner = "{\n^bb0(%a: f32, %b: f32):\n%c = arith.addf %a, %b : f32\ntile.yield %c : f32\n}"
    for length, threads, layout, kind in (
        (100, 100, None, "add"),
        (48, 96, "#tile.layout<[t48:1]>", ""),
        (96, 96, "#tile.layout<[t32:3, t3:1]>", ""),
    ):
        case = TileCase(f"a sum of {length} by {threads} threads", Launch((threads,), 16))
        values = F32.array(draw.rng.standard_normal((16, length)))
        type = case.load("x", F32, values, layout)
        case.emit(f"%total = tile.reduce {kind} %x axis(0) : {type} -> tensor<f32> {'' if kind else combiner}")
        case.emit("%sum = tensor.extract %total[] : tensor<f32>")
        case.output("sum", F32)

        def check(got, values=values):
            sums = got["sum"].reshape(16, -1)
            require_equal("a block's sums", sums, sums[:, :1], exact)
            require(np.allclose(sums[:, 0], values.sum(1), atol=1e-4), "the sums are wrong")

        case.check(check)
        yield case


def vectors_need_proof(draw):
    for element in (F16, F32):
        for layout, start in (("static", 1), ("strided", 0), ("inset", 0), ("dynamic", 12), ("static", -3)):
            case = TileCase(f"tile at {start} of {layout} {element}", BLOCK)
            memory = Memory(case, "m", element, [1032], layout).open(np.zeros(1032))
            case.block_input("start", INDEX, [start])
            type = case.load("v", element, np.ones((1, 1024)))
            case.emit(f"tile.atomic_rmw add %v, %m[%start] order(relaxed) : {type}, {memory.type}")
            wanted = np.isin(np.arange(1032), start + np.arange(1024))
            case.check(lambda got, memory=memory, wanted=wanted: require_equal("m", memory.final(got), wanted))
            yield case

        case = TileCase(f"indices i / 2 {element}", BLOCK)
        memory, type = (
            case.buffer("m", element, np.zeros(1024), written=True),
            case.load("v", element, np.ones((1, 1024))),
        )
        case.emit(f"""
            %i = tile.iota axis(0) : tensor<1024xi32>
            %two = arith.constant dense<2> : tensor<1024xi32>
            %half = arith.divui %i, %two : tensor<1024xi32>
            tile.atomic_rmw add %v, %m[%half : tensor<1024xi32>] order(relaxed) : {type}, {memory.type}""")
        case.expect("m", [2] * 512 + [0] * 512)
        yield case


def masks_stop_the_access(draw):
    """Adding a zero would quieten the NaNs and turn -0 into +0."""
    for element in (F16, F32):
        case = TileCase(f"masked-off and out-of-range adds {element}", BLOCK)
        contents = np.resize(np.append(samples.nans(element), element.array([-0.0])), (3, 256))
        contents[1, :128:2] = 0
        buffer = case.buffer("m", element, contents, written=True)
        type = case.load("v", element, np.ones((1, 1, 256)))
        case.load("mask", I1, [[np.arange(256) % 2 == 0]])
        case.emit(f"tile.atomic_rmw add %v, %m[%c1, %c-128] if %mask order(relaxed) : {type}, {buffer.type}")
        wanted = contents.copy()
        wanted[1, :128:2] = 1
        case.expect("m", wanted, exact)
        yield case


def nothing_moves_across(draw):
    case = TileCase("loads around an atomic", BLOCK)
    case.buffer("m", I32, [5] * 129, written=True)
    case.emit("""
        %twos = arith.constant dense<2> : tensor<128xi32>
        %before = tile.load %m[%c0] : tensor<128xi32>, memref<129xi32>
        tile.atomic_rmw add %twos, %m[%c1] order(relaxed) : tensor<128xi32>, memref<129xi32>
        %after = tile.load %m[%c0] : tensor<128xi32>, memref<129xi32>""")
    case.tile_result("before", I32, (128,), 5)
    case.tile_result("after", I32, (128,), [5] + [7] * 127)
    yield case


def scratch_is_not_shared_early(draw):
    case = TileCase("reductions in a row, in a loop", Launch((256,)))
    type = case.load("x", I64, [np.arange(256)])
    case.emit(f"""
        %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%t = %x) -> {type} {{
          %sum = tile.reduce add %t axis(0) : {type} -> tensor<i64>
          %top = tile.reduce max %t axis(0) : {type} -> tensor<i64>
          %rest = arith.subi %sum, %top : tensor<i64>
          %next = tile.broadcast %rest axis(0) : tensor<i64> -> {type}
          scf.yield %next : {type}
        }}""")
    case.tile_result("r", I64, (256,), (32640 - 255) * 255**2)
    yield case


def operands_keep_their_order(draw):
    for side, reverse, wanted in (("left", "", 0), ("right", "", np.arange(600)), ("left", "reverse", 599)):
        case = TileCase(f"scan that keeps the {side} operand {reverse}", BLOCK)
        case.emit(f"""
            %i = tile.iota axis(0) : tensor<600xi32>
            %kept = tile.scan %i axis(0) {reverse} : tensor<600xi32> {{
            ^bb0(%left: i32, %right: i32):
              tile.yield %{side} : i32
            }}""")
        case.tile_result("kept", I32, (600,), wanted)
        yield case


def argmax_takes_the_first(draw):
    values = np.zeros((7, 512))
    values[0, [300, 33, 511]] = values[1, [5, 4, 260]] = 1
    values[2, [7, 130, 400]] = INF, -NAN, NAN
    values[3], values[4], values[5], values[6] = -INF, NAN, -0.0, NAN
    values[5, 200], values[6, 450] = 0.0, -INF
    for policy, wanted in (("propagate", [33, 4, 130, 0, 0, 200, 0]), ("ignore", [33, 4, 7, 0, 0, 200, 450])):
        for element in (F16, F32):
            case = TileCase(f"argmax {policy} {element}", BLOCK)
            types = f"{case.load('x', element, [values])} -> {element.tensor([7])}, tensor<7xi32>"
            case.emit(f"%top, %at = tile.arg_reduce max %x axis(1) nan({policy}) : {types}")
            case.tile_result("at", I32, (7,), wanted)
            yield case


def accumulate(draw, shape, threads, source, element):
    """Row maxima with a starting value, column sums, and a relaxed add of the whole tile by two blocks."""
    case = TileCase(f"{describe(shape)} {source} into {element}", Launch((threads,), 2))
    values, start = (
        source.array(draw.rng.integers(-9, 9, (2, *shape))),
        source.array(draw.rng.integers(0, 12, (2, shape[0]))),
    )
    type, narrow = case.load("x", source, values), element.tensor(shape)
    case.load("start", source, start)
    total = case.buffer("total", element, np.ones(shape), written=True, dynamic=True)
    case.emit(f"""
        %top = tile.reduce max %x axis(1) init(%start) nan(propagate) : {type} -> {source.tensor(shape[:1])}
        %sum = tile.reduce add %x axis(0) : {type} -> {source.tensor(shape[1:])}
        {"" if source is element else f"%narrow = arith.truncf %x : {type} to {narrow}"}
        tile.atomic_rmw add {"%x" if source is element else "%narrow"}, %total[%c0, %c0] order(relaxed)
          : {narrow}, {total.type}""")
    case.tile_result("top", source, shape[:1], np.maximum(values.max(2), start))
    case.tile_result("sum", source, shape[1:], oracle.reduce(ADD, values, 1))
    case.expect("total", values.astype(np.float64).sum(0) + 1)
    return case


def real_shapes(draw):
    yield accumulate(draw, (16, 32), 32, F32, F16)
    yield accumulate(draw, (4, 4), 96, F32, F32)
    yield accumulate(draw, (32, 3), 96, F32, F32)
    yield accumulate(draw, (32, 192), 256, F32, F32)
    yield accumulate(draw, (64, 64), 128, F32, F32)
    yield accumulate(draw, (128, 128), 128, F32, F32)
    yield accumulate(draw, (1, 8192), 256, BF16, BF16)

    case = TileCase("16x512 to picked rows", Launch((256,), 2))
    values, picked = F32.array(draw.rng.integers(-9, 9, (2, 16, 512))), draw.rng.integers(0, 12, (2, 16))
    table = case.buffer("table", F32, np.zeros((12, 512)), written=True, dynamic=True)
    type, index = case.load("x", F32, values), case.load("rows", I32, picked)
    case.emit(f"tile.atomic_rmw add %x, %table[%rows : {index}, %c0] order(relaxed) : {type}, {table.type}")
    case.expect("table", [values[picked == row].sum(0) for row in range(12)])
    yield case

    case = TileCase("workgroup histogram with returning adds", Launch((1024,)))
    keys = np.minimum(draw.rng.geometric(0.03, (1, 2048)), 255)
    bins = Memory(case, "bins", I32, [256], space="workgroup").open(np.zeros(256))
    type = case.load("keys", I32, keys)
    case.emit(f"""
        %ones = arith.constant dense<1> : {type}
        %old = tile.atomic_rmw add %ones, %bins[%keys : {type}] order(relaxed) scope(block) : {type}, {bins.type}""")
    case.store("old", I32, (2048,))
    bins.close()
    case.check(lambda got: accesses.check_update(bins, got, ADD, keys, I32.array(np.ones_like(keys)), got["old"]))
    yield case


suite.main(
    nans_and_identities,
    counted_once,
    copies_agree,
    vectors_need_proof,
    masks_stop_the_access,
    nothing_moves_across,
    scratch_is_not_shared_early,
    operands_keep_their_order,
    argmax_takes_the_first,
    real_shapes,
)
