# RUN: %python %s %{device}
"""The smallest case of each kind of fault that other compilers shipped, with its right answer written out."""

import numpy as np
import samples
import suite
from checks import exact, require_equal
from elements import BF16, F16, F32, F64, FLOATS, I1, I8, I16, I32, I64, INDEX
from kernel import Case, Launch
from memory import Memory

NAN, INF = np.nan, np.inf
WARP = Launch((32,))


def each_thread(name, element, values, op, wanted, result=None):
    """`op` takes %v to %r, in as many threads as there are values."""
    case = Case(name, Launch((len(values),)))
    case.workgroup_bytes = 1024
    case.input("v", element, values)
    case.emit(op)
    case.result("r", result or element, wanted)
    return case


def one_atomic(name, element, op, memory, operands, wanted):
    """Thread `t` updates cell `t` if there is one."""
    case = Case(f"{name} {element}", WARP)
    case.input("v", element, np.resize(element.array(operands), 32))
    buffer = case.buffer("m", element, memory, written=True)
    case.emit(f"tile.atomic_rmw {op[0]} %v, %m[%tid] order(relaxed) {op[1]} : {element}, {buffer.type}")
    case.expect("m", element.array(wanted))
    return case


def nan_policy(draw):
    for element in FLOATS:
        for kind in ("min", "max"):
            for policy, wanted in (("propagate", NAN), ("ignore", 1)):
                values = element.array([1] * 32)
                values[1::2] = np.tile(samples.nans(element), 2)
                op = f"%r = tile.group_reduce {kind} %v over(warp) size(2) nan({policy}) : {element}"
                yield each_thread(f"{kind} of 1 and NaN, {policy} {element}", element, values, op, wanted)
                op = (kind, f"nan({policy})")
                yield one_atomic(
                    f"{kind} with NaN on either side, {policy}",
                    element,
                    op,
                    values,
                    np.roll(values, 1),
                    wanted * np.ones(32),
                )


def signed_zeros(draw):
    for element in FLOATS:
        for kind, wanted in (("max", [0.0, 0.0, -0.0, 0.0]), ("min", [-0.0, -0.0, -0.0, 0.0])):
            op = (kind, f"nan({draw.pick(['propagate', 'ignore'])})")
            yield one_atomic(f"{kind} of zeros", element, op, [0.0, -0.0, -0.0, 0.0], [-0.0, 0.0, -0.0, 0.0], wanted)


def nan_at_the_last_merge(draw):
    for position in (0, 31, 32, 63):
        case = Case(f"NaN in thread {position}, merged into -1", Launch((64,)))
        case.input("v", F16, np.where(np.arange(64) == position, NAN, -2))
        case.buffer("m", F16, [-1], written=True)
        case.emit("""
            %top = tile.group_reduce max %v over(block) nan(propagate) : f16
            %first = arith.cmpi eq, %tid, %c0 : index
            tile.atomic_rmw max %top, %m[%c0] if %first order(relaxed) nan(propagate) : f16, memref<1xf16>""")
        case.expect("m", NAN)
        yield case


def identities(draw):
    negative = -np.arange(5, 53)
    yield each_thread("max of negatives", I32, negative, "%r = tile.group_reduce max %v over(block) : i32", -5)
    op = "%r = tile.group_reduce max %v over(block) nan(ignore) : f32"
    yield each_thread("max of negative floats", F32, negative, op, -5)
    yield each_thread("ignoring max of NaNs", F32, [NAN] * 48, op, NAN)
    yield each_thread("ignoring sum of NaNs", F32, [NAN] * 48, op.replace("max", "add"), 0.0)
    yield each_thread("and of true", I1, [True] * 48, "%r = tile.group_reduce and %v over(block) : i1", True)
    for kind, policy, first in (
        ("max", "propagate", -INF),
        ("min", "propagate", INF),
        ("max", "ignore", NAN),
        ("absmax", "propagate", 0),
    ):
        op = f"%r = tile.group_scan {kind} %v over(block) exclusive nan({policy}) : f32"
        yield each_thread(f"exclusive {kind}, {policy}", F32, [2] * 48, op, [first] + [2] * 47)


def loops_compare_bits(draw):
    for element in FLOATS:
        for kind in ("add", "mul"):
            memory = np.append(samples.nans(element), element.array(2))
            yield one_atomic(f"{kind} into NaN ends", element, (kind, ""), memory, [2], [NAN] * 8 + [4])


def subnormals(draw):
    for element in FLOATS:
        tiny, normal = float(element.limits.smallest_subnormal), float(element.limits.tiny)
        memory, operands = [0, tiny, tiny, 1.5 * normal, normal], [tiny, tiny, 0, -normal, tiny]
        yield one_atomic("subnormal add", element, ("add", ""), memory, operands, np.add(memory, operands))
        op = f"%r = tile.group_reduce add %v over(block) : {element}"
        yield each_thread(f"subnormal sum {element}", element, [tiny] * 48, op, 48 * tiny)


def narrow_sums_round_once(draw):
    for element, big in ((F16, 2048), (BF16, 256)):
        op = f"%r = tile.group_reduce add %v over(block) : {element}"
        yield each_thread(f"sum rounds once {element}", element, [big] + [0.125] * 80 + [0] * 15, op, big + 10)


def bits_survive(draw):
    case = Case("i32 vector is not added as f32", WARP)
    case.input("v", I32, [[1, 0x7FC00001, -1, 0x01000001]] * 32)
    case.buffer("m", I32, [0] * 4, written=True)
    case.emit("tile.atomic_rmw add %v, %m[%c0] order(relaxed) align(16) in_bounds : vector<4xi32>, memref<4xi32>")
    case.expect("m", [32, -0x07FFFFE0, -32, 0x20000020])
    yield case
    wide = np.arange(32) << 40 | 7
    yield each_thread("64-bit shuffle", I64, wide, "%r = tile.shuffle xor %v, %c1_i32 : i64", wide ^ 1 << 40)
    op = "%r = tile.group_reduce add %v over(warp) : i64"
    yield each_thread("64-bit sum carries", I64, [0xFFFFFFFF] * 32, op, 32 * 0xFFFFFFFF)
    yield each_thread("f64 sum is not f32", F64, [1 + 2.0**-40] * 32, op.replace("i64", "f64"), 32 + 2.0**-35)
    for element in (I8, I16, I32, I64):
        for kind, wanted in (("max", 1), ("umax", -1), ("min", -1), ("umin", 1)):
            op = f"%r = tile.group_reduce {kind} %v over(warp) : {element}"
            yield each_thread(f"{kind} of -1 and 1 {element}", element, [-1, 1] * 16, op, wanted)
            yield one_atomic(f"{kind} of -1 and 1", element, (kind, ""), [-1, 1], [1, -1], [wanted] * 2)


def ballots_are_wide(draw):
    wanted = [1 << 40] * 64 if draw.lanes == 64 else [0] * 32 + [1 << 8] * 32
    yield each_thread("ballot of thread 40", I1, np.arange(64) == 40, "%r = tile.ballot %v", wanted, I64)


def absent_lanes(draw):
    op = "%r = tile.group_reduce add %v over(block) : i32"
    yield each_thread("sum of 1 to 48", I32, np.arange(1, 49), op, 1176)
    op = "%r = tile.group_reduce min %v over(warp) : i32"
    yield each_thread("32 threads in any warp", I32, np.arange(7, 39), op, 7)
    yield each_thread("all of 48", I1, [True] * 48, "%r = tile.vote all %v", True)


def powers_of_two(draw):
    yield each_thread("96 threads", I32, [1] * 96, "%r = tile.group_reduce add %v over(block) : i32", 96)
    op = "%r = tile.group_reduce add %v over(block) size(32) stride(3) : i32"
    yield each_thread("stride of 3", I32, [1, 10, 100] * 32, op, [32, 320, 3200] * 32)


def vectors_need_proof(draw):
    """32 threads add ones to 8 of 13 elements, from a start that may be odd or past either edge."""
    for element in (F16, F32):
        for layout, start in (("static", 1), ("strided", 0), ("inset", 0), ("dynamic", 8), ("static", -3)):
            case = Case(f"vector at {start} of {layout} {element}", WARP)
            memory = Memory(case, "m", element, [13], layout).open(np.zeros(13))
            case.input("start", INDEX, [start] * 32)
            case.input("v", element, np.ones((32, 8)))
            case.emit(f"tile.atomic_rmw add %v, %m[%start] order(relaxed) : {element.vector(8)}, {memory.type}")
            wanted = [32 * (start <= position < start + 8) for position in range(13)]
            case.check(lambda got, memory=memory, wanted=wanted: require_equal("m", memory.final(got), wanted))
            yield case


def masks_stop_the_access(draw):
    """Adding a zero would quieten the NaN and turn -0 into +0; through a null pointer it would fault."""
    for element in (F16, F32):
        case = Case(f"masked-off add {element}", WARP)
        case.input("v", element, np.ones((32, 4)))
        case.input("mask", I1, [[True, False, False, True]] * 32)
        contents = element.array([0, -0.0, 0, 0])
        contents[2] = samples.nans(element)[0]
        buffer = case.buffer("m", element, contents, written=True)
        case.emit(f"tile.atomic_rmw add %v, %m[%c0] if %mask order(relaxed) : {element.vector(4)}, {buffer.type}")
        case.expect("m", np.where([True, False, False, True], element.array(32), contents), exact)
        yield case
    op = """
        %null = llvm.mlir.zero : !llvm.ptr
        %r = tile.atomic_rmw add %c1_i32, %null if %v order(acq_rel) : i32, !llvm.ptr"""
    yield each_thread("masked-off null pointer", I1, [False] * 32, op, 0, I32)


def counted_once(draw):
    case = Case("a result that is used twice", WARP)
    case.buffer("m", I32, [5] * 32, written=True)
    case.emit("""
        %old = tile.atomic_rmw add %c1_i32, %m[%tid] order(relaxed) : i32, memref<32xi32>
        %again = tile.atomic_rmw add %c1_i32, %m[%tid] order(relaxed) : i32, memref<32xi32>
        %square = arith.muli %old, %old : i32
        %r = arith.addi %square, %again : i32""")
    case.result("r", I32, 31)
    case.expect("m", 7)
    yield case


def nothing_moves_across(draw):
    for element in (I32, F16, F32):
        case = Case(f"loads around an atomic {element}", WARP)
        memory = case.buffer("m", element, [5] * 32, written=True).type
        case.input("v", element, [2] * 32)
        case.emit(f"""
            %before = memref.load %m[%tid] : {memory}
            %first = tile.atomic_load %m[%tid] order(relaxed) : {element}, {memory}
            tile.atomic_rmw add %v, %m[%tid] order(relaxed) : {element}, {memory}
            %second = tile.atomic_load %m[%tid] order(relaxed) : {element}, {memory}
            %after = memref.load %m[%tid] : {memory}""")
        for name, wanted in (("before", 5), ("first", 5), ("second", 7), ("after", 7)):
            case.result(name, element, wanted)
        yield case


def scratch_is_not_shared_early(draw):
    op = """
        %a = tile.group_reduce add %v over(block) : i32
        %b = tile.group_reduce max %v over(block) : i32
        %r = arith.subi %a, %b : i32"""
    yield each_thread("two reductions in a row", I32, np.arange(256), op, 32640 - 255)
    op = """
        %r = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %v) -> i32 {
          %sum = tile.group_reduce add %x over(block) : i32
          scf.yield %sum : i32
        }"""
    yield each_thread("a reduction in a loop", I32, [1] * 256, op, 256**3)
    op = "%r = tile.group_reduce add %v over(block) size(128) : i32"
    yield each_thread("two groups at once", I32, [1] * 128 + [2] * 128, op, [128] * 128 + [256] * 128)


def operands_keep_their_order(draw):
    for side, reverse, wanted in (("left", "", 0), ("right", "", np.arange(96)), ("left", "reverse", 95)):
        op = f"""
            %r = tile.group_scan %v over(block) {reverse} : i32 {{
            ^bb0(%left: i32, %right: i32):
              tile.yield %{side} : i32
            }}"""
        yield each_thread(f"scan that keeps the {side} operand {reverse}", I32, np.arange(96), op, wanted)


def narrow_types_work(draw):
    for element in (I8, I16):
        yield one_atomic("add does not carry out", element, ("add", ""), [-1, 7, -1, 7], [1, 0], [0, 7, 0, 7])
    yield each_thread("f16 shuffle", F16, np.arange(32), "%r = tile.shuffle idx %v, %c5_i32 : f16", 5)


suite.main(
    nan_policy,
    signed_zeros,
    nan_at_the_last_merge,
    identities,
    loops_compare_bits,
    subnormals,
    narrow_sums_round_once,
    bits_survive,
    ballots_are_wide,
    absent_lanes,
    powers_of_two,
    vectors_need_proof,
    masks_stop_the_access,
    counted_once,
    nothing_moves_across,
    scratch_is_not_shared_early,
    operands_keep_their_order,
    narrow_types_work,
)
