"""Compiling MLIR source, and what a launch accepts and refuses."""

import gc
import re
import shutil
import subprocess
import weakref
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import tile_mlir as T


def source(parameters, body=""):
    return f"""gpu.module @m {{
  gpu.func @k({parameters}) kernel {{
    %c0 = arith.constant 0 : index
    {body}
    gpu.return
  }}
}}"""


def scale(matrix="memref<?x?xf32>"):
    body = f"""%i = gpu.block_id x
    %j = gpu.thread_id x
    %v = memref.load %x[%i, %j] : {matrix}
    %w = arith.mulf %v, %factor : f32
    tile.atomic_rmw add %w, %out[%j] order(relaxed) : f32, memref<?xf32>"""
    return source(f"%x: {matrix}, %out: memref<?xf32>, %factor: f32", body)


X = np.arange(12, dtype=np.float32).reshape(3, 4)


def read_only(array):
    return np.broadcast_to(array, array.shape)


@pytest.fixture(scope="module")
def module():
    return T.compile(scale(), target="sm_90")


def test_outputs(module):
    assert module.kernels == {"k": ["x", "out", "factor"]}
    assert "ptx_kernel" in module.llvm
    command = ["tile-compile", "--target=sm_90"]
    assert module.asm == subprocess.run(command, input=scale(), text=True, capture_output=True, check=True).stdout
    assert "@k(ptr" in module.llvm
    assert T.compile(source("%x: memref<4xf32>"), "sm_90", bare_pointers=True).asm.count(".param ") == 1


@pytest.mark.parametrize(("target", "tool"), [("sm_90", "ptxas"), ("gfx942", "ld.lld")])
def test_binary(target, tool):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    assert T.compile(scale(), target).binary.startswith(b"\x7fELF")


def test_files_and_bytecode(module, tmp_path):
    path = tmp_path / "é k.mlir"
    path.write_bytes(b"\xef\xbb\xbf" + scale().replace("\n", "\r\n").encode())
    assert T.compile(path, "sm_90").asm == module.asm
    assert T.compile(path, "sm_90").kernels == module.kernels
    bytecode = subprocess.check_output(["tile-opt", "--emit-bytecode"], input=scale().encode())
    assert T.compile(bytecode, "sm_90").asm == module.asm


@pytest.mark.parametrize(
    ("text", "target", "message"),
    [
        (scale().replace(" order(relaxed)", ""), "sm_90", r"<source>:8:5: error: .*order.*\n +tile.atomic_rmw add"),
        (scale().replace("relaxed)", "relaxed) scope(cluster)"), "sm_80", r"<source>:8:5: error: .*sm_80"),
        (scale(), "sm_1", "unknown chip 'sm_1'"),
        ("", "sm_90", "no gpu.module"),
        (b"\xff\xfe\x00", "sm_90", "<source>:1:1: error"),
    ],
)
def test_compile_errors(text, target, message):
    with pytest.raises(T.CompileError, match=message):
        T.compile(text, target)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("kernels/k.mlir", "sm_90"), {}, "pathlib.Path"),
        ((None, "sm_90"), {}, "source must be"),
        ((scale(), 90), {}, "target must be"),
        ((scale(), "sm_90"), {"seed": -1}, "seed must be"),
    ],
)
def test_bad_options(arguments, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        T.compile(*arguments, **options)


def test_fatal_errors_of_llvm_are_exceptions(module):
    text = source(
        "%x: f32, %m: memref<f32>", "%y = llvm.intr.sin(%x) : (f32) -> f32\nmemref.store %y, %m[] : memref<f32>"
    )
    with pytest.raises(T.CompileError, match="<source>:2:3: error: LLVM cannot generate code"):
        _ = T.compile(text, "sm_90").asm
    assert T.compile(scale(), "sm_90").asm == module.asm


def test_threads_compile_alike(module):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: T.compile(scale(), "sm_90").asm, range(8))) == {module.asm}


@pytest.mark.parametrize("target", ["sm_90", "gfx942"])
def test_launch(target):
    out = np.zeros(4, np.float32)
    T.compile(scale(), target).launch("k", read_only(X), out, 2, grid=3, block=(4,))
    assert out.tolist() == (2 * X.sum(0)).tolist()


@pytest.mark.parametrize("view", [X.T, X[::2, 1:], X[::-1], np.broadcast_to(X[0], (5, 4))])
def test_views_are_not_copied(view):
    whole = np.zeros(6, np.float32)
    out = whole[1 : 1 + view.shape[1]]
    module = T.compile(scale("memref<?x?xf32, strided<[?, ?]>>"), "sm_90")
    module.launch("k", view, out, np.float32(1), grid=view.shape[0], block=view.shape[1])
    assert whole.tolist() == [0, *view.sum(0), *[0] * (5 - view.shape[1])]


def test_empty_grid_runs_nothing(module):
    out = np.zeros(4, np.float32)
    module.launch("k", X, out, 1, grid=(3, 0), block=4)
    assert not out.any()


def test_dynamic_workgroup_memory():
    shared = "#gpu.address_space<workgroup>"
    body = f"""%bytes = gpu.dynamic_shared_memory : memref<?xi8, {shared}>
    %words = memref.view %bytes[%c0][] : memref<?xi8, {shared}> to memref<4xi32, {shared}>
    %t = tile.iota axis(0) : tensor<4xi32>
    tile.store %t, %words[%c0] : tensor<4xi32>, memref<4xi32, {shared}>
    %u = tile.load %words[%c0] : tensor<4xi32>, memref<4xi32, {shared}>
    tile.store %u, %out[%c0] : tensor<4xi32>, memref<4xi32>"""
    text = source("%out: memref<4xi32>", body)
    module = T.compile(text.replace("kernel", "kernel attributes {known_block_size = array<i32: 4, 1, 1>}"), "sm_90")
    out = np.zeros(4, np.int32)
    module.launch("k", out, shared_bytes=16)
    assert out.tolist() == [0, 1, 2, 3]
    for size in (0, 12, 1 << 20):
        with pytest.raises(T.LaunchError):
            module.launch("k", out, shared_bytes=size)


def test_arrays_are_released(module):
    x = X.copy()
    reference = weakref.ref(x)
    module.launch("k", x, np.zeros(4, np.float32), 1)
    del x
    gc.collect()
    assert reference() is None


class Unversioned:
    """An array of a library that predates DLPack 1.0."""

    def __init__(self, array, device=(1, 0)):
        self.array, self.device = array, device

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.device


OUT = np.zeros(4, np.float32)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X.astype(np.float64), OUT, 1), "argument 0 'x' of 'k' .* dtype float64"),
        ((X.astype(ml_dtypes.bfloat16), OUT, 1), "argument 0 'x' of 'k' .* dtype bfloat16"),
        ((X.astype(">f4"), OUT, 1), "argument 0 'x' of 'k' cannot be passed: .*byte order"),
        ((X.ravel(), OUT, 1), r"argument 0 'x' of 'k' .* shape \(12\)"),
        ((X.T, OUT, 1), "argument 0 'x' of 'k' .* needs stride 1 along axis 1, but got 4"),
        ((X, read_only(OUT), 1), "argument 1 'out' of 'k' .* read-only"),
        ((X, Unversioned(OUT), 1), "argument 1 'out' of 'k' .* read-only"),
        ((X, Unversioned(OUT, (2, 1)), 1), "argument 1 'out' of 'k' is on cuda:1, but argument 0 is on the CPU"),
        ((X, Unversioned(OUT, (8, 0)), 1), "argument 1 'out' of 'k' cannot be passed: .* DLPack type 8"),
        ((X, [0, 0, 0, 0], 1), "argument 1 'out' of 'k' cannot be passed: a list is neither"),
        ((X, None, 1), "argument 1 'out' of 'k' cannot be passed: a NoneType is neither"),
        ((X, 0, 1), "argument 1 'out' of 'k' .* needs an array"),
        ((X, OUT, OUT), "argument 2 'factor' of 'k' .* needs a number"),
        ((X, OUT, 1e300), "argument 2 'factor' of 'k' .* out of its range"),
        ((X, OUT, 1 << 64), "argument 2 'factor' of 'k' .* more than 64 bits"),
        ((X, OUT), "takes 3 arguments, but got 2"),
    ],
)
def test_bad_arguments(module, arguments, message):
    with pytest.raises(T.LaunchError, match=message):
        module.launch("k", *arguments)
    assert not OUT.any()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("q", {}, "no kernel is called 'q'; the program has k"),
        ("k", {"grid": -1}, "grid must be 1 to 3 sizes"),
        ("k", {"grid": (1, 1, 1, 1)}, "grid must be 1 to 3 sizes"),
        ("k", {"grid": (1, 1 << 16)}, "along y is not between"),
        ("k", {"block": 2048}, "block size 2048"),
        ("k", {"shared_bytes": -1}, "shared_bytes must be a size"),
        ("k", {"stream": 7}, "no argument is on a GPU"),
        ("k", {"grid": 4, "block": 1}, r"<source>:6:\d+: error: .*\n +%v = memref.load"),
    ],
)
def test_bad_launches(module, name, options, message):
    with pytest.raises(T.LaunchError, match=message):
        module.launch(name, Unversioned(X), OUT.copy(), 1, **options)


@pytest.mark.parametrize(
    ("type", "number"), [("i64", (1 << 64) - 1), ("i64", -(1 << 63)), ("i8", np.int8(-3)), ("i8", True)]
)
def test_integers(type, number):
    out = np.zeros(1, f"uint{type[1:]}")
    text = source(f"%out: memref<1x{type}>, %n: {type}", f"memref.store %n, %out[%c0] : memref<1x{type}>")
    T.compile(text, "sm_90").launch("k", out, number)
    assert int(out[0]) == int(number) % (1 << int(type[1:]))


M = "memref<4xi32>"
STORE = f"memref.store %v, %n[%c0] : {M}"


@pytest.mark.parametrize(
    ("body", "written"),
    [
        (f"%w = tile.atomic_load %m[%c0] order(acquire) : i32, {M}", False),
        (f"%a, %n = memref.distinct_objects %m, %other : {M}, {M}\n{STORE}", False),
        (f"%n, %a = memref.distinct_objects %m, %other : {M}, {M}\n{STORE}", True),
        (f"%n = arith.select %true, %other, %m : {M}\n{STORE}", True),
        (f"%n = scf.if %true -> {M} {{ scf.yield %m : {M} }} else {{ scf.yield %other : {M} }}\n{STORE}", True),
        (f"cf.br ^next(%m : {M})\n^next(%n: {M}):\n{STORE}", True),
        (f"func.call @copy(%m, %other) : ({M}, {M}) -> ()", False),
        (f"func.call @copy(%other, %m) : ({M}, {M}) -> ()", True),
        (
            f"""%a = memref.extract_aligned_pointer_as_index %m : {M} -> index
            %b = arith.index_cast %a : index to i64
            %p = llvm.inttoptr %b : i64 to !llvm.ptr
            tile.atomic_store %v, %p order(relaxed) : i32, !llvm.ptr""",
            True,
        ),
    ],
)
def test_read_only_is_refused_only_if_written(body, written):
    copy = f"""func.func @copy(%m: {M}, %n: {M}) {{
      %c0 = arith.constant 0 : index
      %v = memref.load %m[%c0] : {M}
      {STORE}
      return
    }}"""
    text = source(f"%m: {M}, %other: {M}, %v: i32, %true: i1", body).replace("@m {", "@m {" + copy)
    module, m = T.compile(text, "sm_90"), np.full(4, 5, np.int32)
    if written:
        with pytest.raises(T.LaunchError, match=r"argument 0 'm' .* read-only"):
            module.launch("k", read_only(m), np.zeros(4, np.int32), 1, True)
    else:
        module.launch("k", read_only(m), np.zeros(4, np.int32), 1, True)
    assert (m == 5).all()


def test_line_tables_name_python_lines():
    def increment(x):
        x[0] = x[0] + 1

    array, line = T.ArrayType(T.int32, 1), increment.__code__.co_firstlineno + 1
    asm = T.kernel(line_tables=True)(increment).compile(array, target="sm_90").asm
    assert re.search(rf"\.loc\s+\d+ {line} ", asm) and "test_module.py" in asm
    assert ".file" not in T.kernel(increment).compile(array, target="sm_90").asm
