# RUN: %python %s %{device}
"""The models of NVIDIA's instructions, against the PTX ISA. On a GPU it asks the hardware the same."""

import numpy as np
from Inputs.runs import BF16, ELEMENTS, ON_GPU, call, check, kernel, main, per_thread, run, same_bits

LANES = range(32)
VALUES = np.array([100 + (7 * lane) % 32 for lane in LANES], np.int32)
V = VALUES.tolist()
ODD = "%bit = arith.andi %t, %c1 : i32\n%odd = arith.cmpi ne, %bit, %c0 : i32\n"
# Odd and even lanes form separate groups.
PARITY = ODD + "%evens = arith.constant 0x55555555 : i32\n%mask = arith.shli %evens, %bit : i32\n"


def intrinsic(name, operands, types, result="i32", into="%r"):
    return f'{into} = llvm.call_intrinsic "llvm.nvvm.{name}"({operands}) : ({types}) -> {result}\n'


def signed(mask):
    return mask - (mask >> 31 << 32)


def test_shuffles():
    def shuffle(mode, by, clamp, mask="%c-1"):
        setup = f"%by = arith.constant {by} : i32\n%clamp = arith.constant {clamp} : i32\n"
        return setup + f"%r = nvvm.shfl.sync {mode} {mask}, %a, %by, %clamp : i32 -> i32"

    in_range = """%pair = nvvm.shfl.sync up %c-1, %a, %c3, %c0 {return_value_and_is_valid}
      : i32 -> !llvm.struct<(i32, i1)>
    %valid = llvm.extractvalue %pair[1] : !llvm.struct<(i32, i1)>
    %r = arith.extui %valid : i1 to i32"""
    cases = {
        shuffle("bfly", 5, 31): [V[i ^ 5] for i in LANES],
        shuffle("up", 3, 0): [V[i - 3 if i >= 3 else i] for i in LANES],
        shuffle("down", 3, 31): [V[i + 3 if i < 29 else i] for i in LANES],
        shuffle("idx", 37, 31): [V[5]] * 32,
        shuffle("up", 3, 0x1800): [V[i - 3 if i % 8 >= 3 else i] for i in LANES],
        shuffle("down", 3, 0x181F): [V[i + 3 if i % 8 < 5 else i] for i in LANES],
        shuffle("idx", 10, 0x181F): [V[i // 8 * 8 + 2] for i in LANES],
        # A butterfly may read an earlier segment, but not a later one.
        shuffle("bfly", 8, 0x181F): [V[i & ~8] for i in LANES],
        PARITY + shuffle("bfly", 2, 31, "%mask"): [V[i ^ 2] for i in LANES],
        PARITY + shuffle("bfly", 1, 31, "%mask"): [None] * 32,
        in_range: [int(i >= 3) for i in LANES],
    }
    check(cases, VALUES)


def test_votes_and_matches():
    def vote(mode, mask):
        text = intrinsic(f"vote.{mode}.sync", f"{mask}, %odd", "i32, i1", "i1", "%vote")
        return PARITY + text + "%r = arith.extui %vote : i1 to i32"

    def match_all(value, mask):
        pair = "!llvm.struct<(i32, i1)>"
        text = intrinsic("match.all.sync.i32p", f"{mask}, {value}", "i32, i32", pair, "%pair")
        return PARITY + text + f"%r = llvm.extractvalue %pair[0] : {pair}"

    groups = [signed(0x55555555 << i % 2) for i in LANES]
    high_bit = (
        "%wide = arith.extui %bit : i32 to i64\n%n = arith.constant 40 : i64\n%key = arith.shli %wide, %n : i64\n"
    )
    cases = {
        ODD + intrinsic("vote.ballot.sync", "%c-1, %odd", "i32, i1"): [groups[1]] * 32,
        PARITY + intrinsic("vote.ballot.sync", "%mask, %odd", "i32, i1"): [0, groups[1]] * 16,
        vote("any", "%c-1"): [1] * 32,
        vote("any", "%mask"): [0, 1] * 16,
        vote("all", "%c-1"): [0] * 32,
        vote("all", "%mask"): [0, 1] * 16,
        vote("uni", "%c-1"): [0] * 32,
        vote("uni", "%mask"): [1] * 32,
        ODD + high_bit + intrinsic("match.any.sync.i64", "%c-1, %key", "i32, i64"): groups,
        match_all("%bit", "%c-1"): [0] * 32,
        match_all("%bit", "%mask"): groups,
        intrinsic("read.ptx.sreg.lanemask.le", "", ""): [signed((2 << i) - 1) for i in LANES],
        intrinsic("read.ptx.sreg.lanemask.gt", "", ""): [signed(0xFFFFFFFF & -(2 << i)) for i in LANES],
    }
    check(cases, VALUES)


def test_integer_redux():
    values = VALUES - 110
    unsigned = values.view(np.uint32)
    results = {
        "add": values.sum(),
        "min": values.min(),
        "max": values.max(),
        "umin": unsigned.min(),
        "umax": signed(int(unsigned.max())),
        "and": np.bitwise_and.reduce(values),
        "or": np.bitwise_or.reduce(values),
        "xor": np.bitwise_xor.reduce(values),
    }
    cases = {intrinsic(f"redux.sync.{name}", "%a, %c-1", "i32, i32"): [r] * 32 for name, r in results.items()}
    halves = [values[0::2].sum(), values[1::2].sum()]
    check(cases | {PARITY + intrinsic("redux.sync.add", "%a, %mask", "i32, i32"): halves * 16}, values)


def test_float_redux():
    if ON_GPU:
        return
    values = np.array([-0.0, 0.0, np.nan, -3] * 8, np.float32)
    wanted = {"fmax": 0.0, "fmin": -3, "fmax.abs": 3, "fmin.abs": 0.0, "fmax.NaN": np.nan, "fmin.abs.NaN": np.nan}
    snippets = {name: intrinsic(f"redux.sync.{name}", "%a, %c-1", "f32, i32", "f32") for name in wanted}
    for name, got in per_thread(snippets, values, result=np.float32, chip="sm_100a").items():
        same_bits(got, [wanted[name]] * 32, name)


def test_voting_barriers():
    def barrier(kind, result):
        text = intrinsic(f"barrier.cta.red.{kind}.aligned.all", "%c0, %p", "i32, i1", result, "%n")
        widen = "arith.extui %n : i1 to i32" if result == "i1" else "arith.addi %n, %c0 : i32"
        return f"%p = arith.cmpi ne, %a, %c0 : i32\n{text}%r = {widen}"

    for flags in ([1] * 70, [0] * 69 + [1], [0] * 70):
        cases = {
            barrier("popc", "i32"): [sum(flags)] * 70,
            barrier("and", "i1"): [min(flags)] * 70,
            barrier("or", "i1"): [max(flags)] * 70,
        }
        check(cases, np.array(flags, np.int32))


def test_arithmetic_has_one_nan():
    for dtype, payload in ((np.float32, 0xFFC01234), (np.float16, 0xFE12), (BF16, 0xFFC1)):
        type, unsigned = ELEMENTS[np.dtype(dtype).name], f"u{np.dtype(dtype).itemsize}"
        snippets = {op: f"%r = arith.{op} %a, %b : {type}" for op in ("addf", "mulf", "maximumf")}
        nan = np.array([payload], unsigned).view(dtype)
        for op, got in per_thread(snippets, nan, np.ones(1, dtype), result=dtype).items():
            assert got.view(unsigned)[0] == np.iinfo(unsigned).max >> 1, (op, type)


def test_f32_add_flushes_on_global_memory_only():
    def add(text, pointer, space):
        asm = f'llvm.inline_asm has_side_effects "{text} [$0], $1;", "l,f" {pointer}, %tiny'
        return f"{asm} : (!llvm.ptr{space}, f32) -> ()\n"

    body = """%tiny = arith.constant 1.0e-40 : f32
    %nothing = arith.constant 0.0 : f32
    %shared = llvm.mlir.addressof @shared : !llvm.ptr<3>
    llvm.store %nothing, %shared : f32, !llvm.ptr<3>
    %generic_shared = llvm.addrspacecast %shared : !llvm.ptr<3> to !llvm.ptr
    %generic = llvm.addrspacecast %global : !llvm.ptr<1> to !llvm.ptr
    """
    body += add("red.global.add.f32", "%global", "<1>") + add("red.add.f32", "%generic", "")
    body += add("red.shared.add.f32", "%shared", "<3>") + add("red.add.f32", "%generic_shared", "")
    body += """gpu.barrier
    %sum = llvm.load volatile %shared : !llvm.ptr<3> -> f32
    llvm.store %sum, %out : f32, !llvm.ptr<1>"""
    shared = "llvm.mlir.global internal @shared() {addr_space = 3 : i32} : f32"
    source = kernel("%global: !llvm.ptr<1>, %out: !llvm.ptr<1>", body, functions=shared)
    flushed, kept = run(source, np.zeros(1, np.float32), np.zeros(1, np.float32))
    assert flushed[0] == 0 and kept[0] == 2 * np.float32(1e-40), (flushed, kept)


def test_vector_max_ignores_nan():
    body = """%packed = llvm.load %v : !llvm.ptr<1> -> vector<2xi32>
    %low = vector.extract %packed[0] : i32 from vector<2xi32>
    %high = vector.extract %packed[1] : i32 from vector<2xi32>
    llvm.inline_asm has_side_effects "red.relaxed.gpu.global.max.noftz.v2.f16x2 [$0], {$1, $2};", "l,r,r"
      %m, %low, %high : (!llvm.ptr<1>, i32, i32) -> ()"""
    memory, operand = np.array([[np.nan, 1, -0.0, np.nan], [2, np.nan, 0.0, np.nan]], np.float16)
    got, _ = run(kernel("%m: !llvm.ptr<1>, %v: !llvm.ptr<1>", body), memory, operand)
    same_bits(got, [2, 1, 0.0, np.nan])


def test_integer_atomics():
    """Memory holds 5, 5 and -1, and the operands are 5, 3 and 3."""
    wanted = {
        "inc.u32": [0, 0, 0],
        "dec.u32": [4, 3, 3],
        "min.s32": [5, 3, -1],
        "min.u32": [5, 3, 3],
        "xor.b32": [0, 6, -4],
        "exch.b32": [5, 3, 3],
    }
    start = np.array([5, 5, -1], np.int32)
    for operation, end in wanted.items():
        body = f"""%p = llvm.getelementptr %m[%t] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
        %v = memref.load %io[%tid] : memref<3xi32>
        %old = llvm.inline_asm has_side_effects "fence.sc.gpu; atom.acquire.gpu.global.{operation} $0, [$1], $2;",
          "=r,l,r" %p, %v : (!llvm.ptr<1>, i32) -> i32
        memref.store %old, %io[%tid] : memref<3xi32>"""
        got, old = run(kernel("%m: !llvm.ptr<1>, %io: memref<3xi32>", body), start, np.int32([5, 3, 3]), block=3)
        assert got.tolist() == end and (old == start).all(), operation


def test_wide_compare_and_swap():
    text = (
        "{ .reg .b128 a, b, c; mov.b128 a, {$3, $4}; mov.b128 b, {$5, $6}; "
        "atom.relaxed.gpu.global.cas.b128 c, [$2], a, b; mov.b128 {$0, $1}, c; }"
    )
    body = f"""%pair = llvm.inline_asm has_side_effects "{text}", "=l,=l,l,l,l,l,l" %m, %x, %y, %y, %x
      : (!llvm.ptr<1>, i64, i64, i64, i64) -> !llvm.struct<(i64, i64)>
    llvm.store %pair, %old : !llvm.struct<(i64, i64)>, !llvm.ptr<1>"""
    source = kernel("%m: !llvm.ptr<1>, %old: !llvm.ptr<1>, %x: i64, %y: i64", body)
    for expected, end in (((1, 2), [2, 1]), ((1, 3), [1, 2])):
        got, old = run(source, np.int64([1, 2]), np.int64([0, 0]), *expected)
        assert got.tolist() == end and old.tolist() == [1, 2]


def test_printf():
    body = """%wide = arith.constant -5000000000 : i64
    %real = arith.constant 1.5 : f32
    gpu.printf "%d%% %lld %5.2f %x\\n", %c-1, %wide, %real, %c31 : i32, i64, f32, i32"""
    assert call(kernel("", body)).stdout == "-1% -5000000000  1.50 1f\n"


def test_sincos():
    x = np.linspace(-3, 3, 8, dtype=np.float32)
    got = per_thread(
        {0: "%r, %other = math.sincos %a : f32", 1: "%other, %r = math.sincos %a : f32"}, x, result=x.dtype
    )
    assert np.allclose([got[0], got[1]], [np.sin(x), np.cos(x)], atol=1e-6)


main(globals())
