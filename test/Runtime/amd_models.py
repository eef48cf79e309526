# RUN: %python %s
"""The models of AMD's instructions and of its exec mask, against the CDNA and RDNA manuals."""

import numpy as np
from Inputs.runs import check, kernel, main, run

OLD = -1


def values(threads):
    return np.arange(100, 100 + threads, dtype=np.int32)


def gather(sources, threads, otherwise=OLD):
    """What each lane gets, given the lane that it reads. A source that is no active lane gives `otherwise`."""
    return [100 + sources(i) if sources(i) in range(threads) else otherwise for i in range(threads)]


def dpp(control, rows=15, banks=15, bound="false"):
    return f"%r = rocdl.update.dpp %c-1, %a with {control}, {rows}, {banks}, {bound} : i32"


def in_row(lane, column):
    return lane // 16 * 16 + column if 0 <= column < 16 else None


def test_dpp_within_rows():
    for chip, threads in (("gfx942", 64), ("gfx942", 37), ("gfx1100", 32)):
        sources = {
            dpp(0b00_01_10_11): lambda i: i // 4 * 4 + 3 - i % 4,
            dpp(0x103): lambda i: in_row(i, i % 16 + 3),
            dpp(0x113): lambda i: in_row(i, i % 16 - 3),
            dpp(0x123): lambda i: in_row(i, (i - 3) % 16),
            dpp(0x140): lambda i: in_row(i, 15 - i % 16),
            dpp(0x141): lambda i: i // 8 * 8 + 7 - i % 8,
            dpp(0x156): lambda i: in_row(i, 6),
            dpp(0xE4, rows=0b0110, banks=0b0101): lambda i: i if 16 <= i < 48 and i % 8 < 4 else None,
        }
        cases = {snippet: gather(source, threads) for snippet, source in sources.items()}
        cases[dpp(0x103, bound="true")] = gather(sources[dpp(0x103)], threads, 0)
        check(cases, values(threads), chip=chip)


def test_dpp_across_rows():
    cases = {
        dpp(0x130): gather(lambda i: i + 1, 64),
        dpp(0x134): gather(lambda i: (i + 1) % 64, 64),
        dpp(0x138): gather(lambda i: i - 1, 64),
        dpp(0x13C): gather(lambda i: (i - 1) % 64, 64),
        dpp(0x142, rows=0b1010): [OLD] * 16 + [115] * 16 + [OLD] * 16 + [147] * 16,
        dpp(0x143, rows=0b1100): [OLD] * 32 + [131] * 32,
        dpp(0x143): [None] * 32 + [131] * 32,
    }
    check(cases, values(64), chip="gfx90a")


def test_rdna_permutes():
    def permlane(fetch, bound):
        return f"""%low = arith.constant 0x87654321 : i32
        %high = arith.constant 0x0fedcba9 : i32
        %r = rocdl.permlanex16 %c-1, %a, %low, %high, {fetch}, {bound} : i32, i32"""

    def rotated(i):
        return in_row(i ^ 16, (i + 1) % 16)

    cases = {
        dpp(0x165): gather(lambda i: i ^ 5, 27),
        permlane("false", "false"): gather(rotated, 27),
        permlane("false", "true"): gather(rotated, 27, 0),
        permlane("true", "false"): gather(rotated, 27, None),
    }
    check(cases, values(27), chip="gfx1201")


def test_row_swaps():
    def swap(distance, member):
        return f"""%pair = rocdl.permlane{distance}.swap %a, %b, false, false : (i32, i32) -> !llvm.struct<(i32, i32)>
        %r = llvm.extractvalue %pair[{member}] : !llvm.struct<(i32, i32)>"""

    a, b = values(64), values(64) + 100
    (a0, a1, a2, a3), (b0, b1, b2, b3) = a.reshape(4, 16).tolist(), b.reshape(4, 16).tolist()
    cases = {
        swap(16, 0): a0 + b0 + a2 + b2,
        swap(16, 1): a1 + b1 + a3 + b3,
        swap(32, 0): a0 + a1 + b0 + b1,
        swap(32, 1): a2 + a3 + b2 + b3,
    }
    check(cases, a, b, chip="gfx950")


def test_data_share_and_scalar_reads():
    def swizzle(offset):
        return f"%offset = arith.constant {offset} : i32\n%r = rocdl.ds_swizzle %a, %offset : (i32, i32) -> i32"

    def readlane(lane):
        return f"%lane = arith.constant {lane} : i32\n%r = rocdl.readlane %a, %lane : (i32, i32) -> i32"

    bpermute = """%source = arith.muli %t, %c3 : i32
    %address = arith.muli %source, %c4 : i32
    %r = rocdl.ds_bpermute %address, %a : (i32, i32) -> i32"""
    count = """%low = llvm.call_intrinsic "llvm.amdgcn.mbcnt.lo"(%c5, %c1) : (i32, i32) -> i32
    %r = llvm.call_intrinsic "llvm.amdgcn.mbcnt.hi"(%c2, %low) : (i32, i32) -> i32"""
    cases = {
        swizzle(0x401F): gather(lambda i: i ^ 16, 50, 0),
        swizzle(0x0078): gather(lambda i: i // 8 * 8 + 3, 50, 0),
        swizzle(0x80B1): gather(lambda i: i ^ 1, 50, 0),
        swizzle(0xC020): gather(lambda i: i // 32 * 32 + (i + 1) % 32, 50, 0),
        bpermute: gather(lambda i: 3 * i % 64, 50, 0),
        readlane(40): [140] * 50,
        readlane(63): [None] * 50,
        count: [1 + (i > 0) + (i > 2) + (i > 33) for i in range(50)],
    }
    check(cases, values(50), chip="gfx942")


def test_exec_mask():
    """@active counts the lanes that call it together."""
    active = """func.func @active() -> i32 {
      %true = arith.constant true
      %mask = rocdl.ballot %true : i64
      %count = math.ctpop %mask : i64
      %r = arith.trunci %count : i64 to i32
      return %r : i32
    }"""
    call = "func.call @active() : () -> i32"
    thirds = "%third = arith.remui %t, %c3 : i32\n%p = arith.cmpi eq, %third, %c0 : i32\n"
    arms = f"""%inside = scf.if %p -> i32 {{
      %n = {call}
      scf.yield %n : i32
    }} else {{
      %n = {call}
      %m = arith.subi %c0, %n : i32
      scf.yield %m : i32
    }}
    """
    # Lane i goes round i % 3 + 1 times.
    uneven = f"""%trips = arith.addi %third, %c1 : i32
    %last = scf.for %i = %c0 to %trips step %c1 iter_args(%unused = %c0) -> i32 : i32 {{
      %n = {call}
      scf.yield %n : i32
    }}
    """
    # Lane i counts only in iteration i % 3.
    turns = f"""%r = scf.for %i = %c0 to %c3 step %c1 iter_args(%seen = %c0) -> i32 : i32 {{
      %mine = arith.cmpi eq, %i, %third : i32
      %next = scf.if %mine -> i32 {{
        %n = {call}
        scf.yield %n : i32
      }} else {{
        scf.yield %seen : i32
      }}
      scf.yield %next : i32
    }}"""
    first = """%r = scf.if %p -> i32 {
      scf.yield %c0 : i32
    } else {
      %v = rocdl.readfirstlane %a : i32
      scf.yield %v : i32
    }"""
    cases = {
        thirds + arms + "%r = arith.addi %inside, %c0 : i32": [-42 if i % 3 else 22 for i in range(64)],
        thirds + arms + f"%r = {call}": [64] * 64,
        thirds + uneven + "%r = arith.addi %last, %c0 : i32": [(64, 42, 21)[i % 3] for i in range(64)],
        thirds + uneven + f"%r = {call}": [64] * 64,
        thirds + turns: [(22, 21, 21)[i % 3] for i in range(64)],
        thirds + first: [101 if i % 3 else 0 for i in range(64)],
    }
    for seed in range(2):
        check(cases, values(64), chip="gfx942", functions=active, seed=seed)


def test_which_atomic_adds_flush():
    coarse, allowed = "{rocdl.no_fine_grained_memory}", "{rocdl.ignore_denormal_mode, rocdl.no_fine_grained_memory}"
    for chip, marks, flushes in (
        *(("gfx90a", allowed, True), ("gfx90a", coarse, False), ("gfx942", allowed, False)),
        *(("gfx1100", allowed, True), ("gfx1151", allowed, True), ("gfx1100", coarse, False)),
        *(("gfx1030", allowed, False), ("gfx1200", allowed, False)),
    ):
        body = f"""%tiny = arith.constant 1.0e-40 : f32
        %old = llvm.atomicrmw fadd %m, %tiny syncscope("agent") monotonic {marks} : !llvm.ptr<1>, f32"""
        (got,) = run(kernel("%m: !llvm.ptr<1>", body), np.zeros(1, np.float32), chip=chip)
        assert got[0] == (0 if flushes else np.float32(1e-40)), (chip, marks)


def test_mfma_flushes_subnormals_on_cdna2_only():
    source = kernel(
        "%out: memref<64x4xf32>",
        """%tiny = arith.constant dense<0x0001> : vector<4xf16>
        %ones = arith.constant dense<1.0> : vector<4xf16>
        %none = arith.constant dense<0.0> : vector<4xf32>
        %sums = rocdl.mfma.f32.16x16x16f16 %tiny, %ones, %none, %c0, %c0, %c0
            : (vector<4xf16>, vector<4xf16>, vector<4xf32>, i32, i32, i32) -> vector<4xf32>
        vector.store %sums, %out[%tid, %zero] : memref<64x4xf32>, vector<4xf32>""",
    )
    for chip, wanted in (("gfx90a", 0), ("gfx942", 16 * 2.0**-24)):
        assert (run(source, np.ones((64, 4), np.float32), chip=chip, block=64)[0] == wanted).all()


main(globals())
