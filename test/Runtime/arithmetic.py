# RUN: %python %s
"""The CPU device's own arithmetic and memory, against NumPy."""

import numpy as np
from Inputs.runs import BF16, ELEMENTS, check, kernel, main, per_thread, run, same_bits

RANDOM = np.random.default_rng(0)


def test_every_16_bit_float():
    patterns = np.arange(1 << 16, dtype=np.uint16)
    for dtype, chip in ((np.dtype(np.float16), "gfx942"), (BF16, "sm_90")):
        type = ELEMENTS[dtype.name]
        a, b = patterns.view(dtype), RANDOM.permutation(patterns).view(dtype)
        x, y = a.astype(np.float32), b.astype(np.float32)
        wanted = {
            f"%r = arith.addf %a, %b : {type}": x + y,
            f"%r = arith.mulf %a, %b : {type}": x * y,
            f"%r = arith.divf %a, %b : {type}": x / y,
            f"%r = llvm.intr.maximum(%a, %b) : ({type}, {type}) -> {type}": np.maximum(x, y),
            f"%p = arith.cmpf olt, %a, %b : {type}\n%r = arith.select %p, %a, %b : {type}": np.where(x < y, x, y),
        }
        for snippet, got in per_thread({s: s for s in wanted}, a, b, result=dtype, chip=chip).items():
            same_bits(got, wanted[snippet], snippet)
        moved = per_thread({"select": f"%p = arith.cmpi sge, %t, %c0 : i32\n%r = arith.select %p, %a, %b : {type}"},
                           a, b, result=dtype, chip=chip)  # fmt: skip
        assert (moved["select"].view(np.uint16) == patterns).all(), "moving a NaN changed it"


def test_conversions_round_once():
    floats = RANDOM.integers(0, 1 << 32, 4096, np.uint32).view(np.float32)
    for dtype in (np.dtype(np.float16), BF16):
        got = per_thread({0: f"%r = arith.truncf %a : f32 to {ELEMENTS[dtype.name]}"}, floats, result=dtype)
        same_bits(got[0], floats.astype(dtype))
    above_tie = np.int64([2**60 + 2**36 + 1, -(2**60) - 2**36 - 1, 2**60 + 2**36])
    got = per_thread({0: "%r = arith.sitofp %a : i64 to f32"}, above_tie, result=np.float32)
    same_bits(got[0], [2.0**60 + 2**37, -(2.0**60) - 2**37, 2.0**60])
    check({"%r = arith.fptosi %a : f32 to i32": [-2, 2, 0]}, np.float32([-2.9, 2.9, -0.5]))
    # The product is a tie, which only the tiny addend breaks.
    a, b, c = np.float32([[1 + 2.0**-12] * 2, [1 + 2.0**-12] * 2, [2.0**-100, -(2.0**-100)]])
    got = per_thread({0: "%r = llvm.intr.fma(%a, %b, %c) : (f32, f32, f32) -> f32"}, a, b, c, result=np.float32)
    same_bits(got[0], [1 + 2.0**-11 + 2.0**-23, 1 + 2.0**-11])


def test_extremes_rank_zeros_and_nans():
    signalling = np.uint32([0x7F800001]).view(np.float32)[0]
    a, b = np.float32([-0.0, 0.0, 0, 1]), np.float32([0.0, -0.0, 1, 0])
    a[2] = b[3] = signalling
    wanted = {
        "maximum": [0.0, 0.0, np.nan, np.nan],
        "minimum": [-0.0, -0.0, np.nan, np.nan],
        "maximumnum": [0.0, 0.0, 1, 1],
        "minimumnum": [-0.0, -0.0, 1, 1],
    }
    snippets = {name: f'%r = llvm.call_intrinsic "llvm.{name}"(%a, %b) : (f32, f32) -> f32' for name in wanted}
    for name, got in per_thread(snippets, a, b, result=np.float32, chip="gfx1100").items():
        same_bits(got, wanted[name], name)


def test_math_functions():
    x = np.linspace(0.1, 3, 32, dtype=np.float32)
    wanted = {"exp": np.exp(x), "log": np.log(x), "rsqrt": x**-0.5, "tanh": np.tanh(x), "floor": np.floor(x)}
    for chip in ("sm_90", "gfx942"):
        snippets = {name: f"%r = math.{name} %a : f32" for name in wanted}
        for name, got in per_thread(snippets, x, result=np.float32, chip=chip).items():
            assert np.allclose(got, wanted[name], rtol=1e-5, atol=1e-6), (name, chip)


def test_integers_and_vectors():
    a, b = [-7, 7, 0x01020304, -1], [2, -2, 3, 33]
    bytes_of = (
        "%one = vector.broadcast %a : i32 to vector<1xi32>\n%v = vector.bitcast %one : vector<1xi32> to vector<4xi8>\n"
    )
    cases = {
        "%r = arith.divsi %a, %b : i32": [-3, -3, 0x01020304 // 3, 0],
        "%r = arith.remui %a, %b : i32": [1, 7, 0x01020304 % 3, (2**32 - 1) % 33],
        "%r = arith.shli %a, %b : i32": [-28, None, 0x01020304 << 3, None],
        "%low, %r = arith.mulsi_extended %a, %b : i32": [-1, -1, 0, -1],
        "%sum, %carry = arith.addui_extended %a, %b : i32, i1\n%r = arith.extui %carry : i1 to i32": [0, 1, 0, 1],
        bytes_of + """%sum = vector.reduction <add>, %v : vector<4xi8> into i8
        %r = arith.extsi %sum : i8 to i32""": [-10, 7, 10, -4],
        bytes_of + """%byte = vector.extract %v[%tid] : i8 from vector<4xi8>
        %r = arith.extsi %byte : i8 to i32""": [-7, 0, 2, -1],
        bytes_of + """%turned = vector.shuffle %v, %v [3, 2, 5, 4] : vector<4xi8>, vector<4xi8>
        %r = llvm.bitcast %turned : vector<4xi8> to i32""": np.int32(a).byteswap().tolist(),
    }  # fmt: skip
    check(cases, np.int32(a), np.int32(b))


def test_masked_accesses_touch_only_their_elements():
    body = """%mask = vector.create_mask %count : vector<8xi1>
    %nines = arith.constant dense<9> : vector<8xi32>
    %v = vector.maskedload %in[%zero], %mask, %nines : memref<3xi32>, vector<8xi1>, vector<8xi32> into vector<8xi32>
    vector.store %v, %out[%zero] : memref<8xi32>, vector<8xi32>
    vector.maskedstore %in[%zero], %mask, %nines : memref<3xi32>, vector<8xi1>, vector<8xi32>"""
    source = kernel("%in: memref<3xi32>, %out: memref<8xi32>, %count: index", body)
    stored, loaded = run(source, np.int32([1, 2, 3]), np.zeros(8, np.int32), 2)
    assert stored.tolist() == [9, 9, 3] and loaded.tolist() == [1, 2] + [9] * 6


def test_calls_constants_and_private_memory():
    functions = """memref.global "private" constant @table : memref<4xi32> = dense<[2, 3, 5, 7]>
    func.func @factorial(%n: i32) -> i32 {
      %one = arith.constant 1 : i32
      %more = arith.cmpi sgt, %n, %one : i32
      %r = scf.if %more -> i32 {
        %less = arith.subi %n, %one : i32
        %inner = func.call @factorial(%less) : (i32) -> i32
        %product = arith.muli %inner, %n : i32
        scf.yield %product : i32
      } else {
        scf.yield %one : i32
      }
      return %r : i32
    }"""
    private = "memref<4xi32, #gpu.address_space<private>>"
    cases = {
        "%r = func.call @factorial(%a) : (i32) -> i32": [1, 6, 120, 3628800],
        "%m = memref.get_global @table : memref<4xi32>\n%r = memref.load %m[%tid] : memref<4xi32>": [2, 3, 5, 7],
        f"""%m = memref.alloca() : {private}
        memref.store %a, %m[%zero] : {private}
        gpu.barrier
        %r = memref.load %m[%tid] : {private}""": [1, None, None, None],
    }
    for chip in ("sm_90", "gfx942"):
        check(cases, np.int32([1, 3, 5, 10]), functions=functions, chip=chip)


main(globals())
