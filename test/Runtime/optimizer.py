# RUN: %python %s
"""The CPU device shows what LLVM's optimiser makes of undefined behaviour, and gives junk for poison."""

import re

import numpy as np
from Inputs.runs import check, failure, kernel, main, per_thread, run

CHIPS = ("sm_90", "gfx942")


def test_the_optimiser_removes_a_bounds_check():
    """The division comes before the second test, and its divisor is 0 past the end, so LLVM drops both tests."""
    body = """%first = arith.muli %bid, %size : index
    %at = arith.addi %first, %tid : index
    %length = memref.dim %x, %zero : memref<?xi32>
    %inside = arith.cmpi ult, %at, %length : index
    %divisor = scf.if %inside -> i32 {
      %loaded = memref.load %x[%at] : memref<?xi32>
      scf.yield %loaded : i32
    } else {
      scf.yield PADDING : i32
    }
    %quotient = arith.divui %c32, %divisor : i32
    scf.if %inside {
      memref.store %quotient, %x[%at] : memref<?xi32>
    }"""
    arguments = np.full(130, 4, np.int32), 128
    for chip in CHIPS:
        launch = {"block": 128, "grid": 2, "chip": chip, "flags": ["--optimize"]}
        source = kernel("%x: memref<?xi32>, %size: index", body)
        assert (run(source.replace("PADDING", "%c1"), *arguments, **launch)[0] == 8).all()
        said = failure(source.replace("PADDING", "%c0"), *arguments, **launch)
        assert "this assumption is false" in said or "outside the 520 bytes of argument 0" in said, said


def test_promises_are_not_tested_first():
    """An assertion would tell the optimiser that the promise holds, and a GPU's code has none."""
    body = "tile.atomic_rmw add %c1, %x[%tid] order(relaxed) in_bounds : i32, memref<?xi32>"
    source = kernel("%x: memref<?xi32>", body)
    assert "in_bounds" in failure(source, np.zeros(4, np.int32), block=5)
    assert "outside the 16 bytes" in failure(source, np.zeros(4, np.int32), block=5, flags=["--optimize"])


def test_what_the_optimiser_builds():
    """A lookup table, a three-way comparison, a rotation, a saturating difference and a memset."""
    cases = "".join(f"case {n} {{\n scf.yield %c{v} : i32\n}}\n" for n, v in enumerate((5, 31, 2, 16, 3)))
    private = "memref<64xi32, #gpu.address_space<private>>"
    snippets = {
        f"""%i = arith.index_cast %a : i32 to index
        %r = scf.index_switch %i -> i32 {cases} default {{
          scf.yield %c4 : i32
        }}""": [5, 2, 3, 4],
        """%less = arith.cmpi slt, %a, %b : i32
        %differs = arith.cmpi ne, %a, %b : i32
        %one = arith.extui %differs : i1 to i32
        %r = arith.select %less, %c-1, %one : i32""": [-1, 0, 1, 1],
        """%high = arith.shli %a, %c31 : i32
        %low = arith.shrui %a, %c1 : i32
        %r = arith.ori %high, %low : i32""": [0, 1, 2, 4 - 2**31],
        """%larger = arith.maxui %a, %b : i32
        %r = arith.subi %larger, %b : i32""": [0, 0, 3, 9],
        f"""%m = memref.alloca() : {private}
        scf.for %i = %c0 to %c32 step %c1 : i32 {{
          %slot = arith.index_cast %i : i32 to index
          memref.store %c-1, %m[%slot] : {private}
        }}
        memref.store %a, %m[%zero] : {private}
        %r = memref.load %m[%tid] : {private}""": [0, -1, -1, -1],
    }
    for chip in CHIPS:
        check(snippets, np.int32([0, 2, 4, 9]), np.int32([3, 2, 1, 0]), chip=chip, flags=["--optimize"])


def test_false_flags_give_junk():
    most = 2**31 - 1
    a, b = [4, most, -4, 5], [2, 2, 2, 4]
    widen = "\n%r = arith.extsi %n : i8 to i32"
    cases = {
        "%r = llvm.add %a, %b overflow<nsw> : i32": [6, None, -2, 9],
        "%r = llvm.sub %b, %a overflow<nuw> : i32": [None, None, None, None],
        "%r = llvm.mul %a, %b overflow<nsw> : i32": [8, None, -8, 20],
        "%r = llvm.mul %a, %b overflow<nuw> : i32": [8, -2, None, 20],
        "%r = llvm.shl %a, %b overflow<nsw> : i32": [16, None, -16, 80],
        "%r = llvm.shl %a, %c1 overflow<nuw> : i32": [8, -2, None, 10],
        "%r = llvm.sdiv exact %a, %b : i32": [2, None, -2, None],
        "%r = llvm.ashr exact %a, %b : i32": [1, None, -1, None],
        "%r = llvm.or disjoint %a, %b : i32": [6, None, -2, None],
        "%n = llvm.trunc %a overflow<nsw> : i32 to i8" + widen: [4, None, -4, 5],
        "%w = llvm.zext nneg %a : i32 to i64\n%r = llvm.trunc %w : i64 to i32": [4, most, None, 5],
        "%f = arith.sitofp %a : i32 to f64\n%n = arith.fptosi %f : f64 to i8" + widen: [4, None, -4, 5],
        """%f = arith.bitcast %a : i32 to f32
        %g = arith.negf %f fastmath<nnan> : f32
        %r = arith.bitcast %g : f32 to i32""": [4 - 2**31, None, None, 5 - 2**31],
    }
    got = per_thread({snippet: snippet for snippet in cases}, np.int32(a), np.int32(b))
    for snippet, wanted in cases.items():
        # Without its flag each instruction wraps or rounds, and junk must differ from that.
        plain = re.sub(r" (overflow<\w+>|fastmath<\w+>|exact|disjoint|nneg)", "", snippet)
        unflagged = per_thread({0: plain}, np.int32(a), np.int32(b))[0] if plain != snippet else [127] * 4
        for value, expected, wrapped in zip(got[snippet], wanted, unflagged, strict=True):
            assert value != wrapped if expected is None else value == expected, (snippet, got[snippet])


def test_false_address_flags():
    def load(first, second, flag):
        body = f"""%far = llvm.getelementptr %x[%a] : (!llvm.ptr, i64) -> !llvm.ptr, i32
        %near = llvm.getelementptr {flag} %far[%b] : (!llvm.ptr, i64) -> !llvm.ptr, i32
        llvm.store %c5, %near : i32, !llvm.ptr"""
        return kernel("%x: !llvm.ptr, %a: i64, %b: i64", body), np.zeros(4, np.int32), first, second

    for sound in (load(9, -8, ""), load(4, -3, "inbounds"), load(0, 1, "nuw")):
        assert run(*sound)[0].tolist() == [0, 5, 0, 0]
    for broken in (load(9, -8, "inbounds"), load(4, -3, "nuw")):
        assert "the address is poison" in failure(*broken)


main(globals())
