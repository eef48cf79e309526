# RUN: %python %s %{device}
"""Arrays and numbers reach the kernel as its types describe them, and arrays come back."""

import tempfile
from pathlib import Path

import numpy as np
from Inputs.runs import BF16, ELEMENTS, call, failure, kernel, main, run, same_bits

CHIPS = ("sm_90", "gfx942")


def test_scalars():
    scalars = [
        ("true", np.bool_, True),
        ("-128", np.int8, -128),
        ("255", np.int8, -1),
        ("-0x10", np.int16, -16),
        ("010", np.int32, 10),
        ("18446744073709551615", np.int64, -1),
        ("-9223372036854775808", np.int64, -(2**63)),
        ("-1.5", np.float16, -1.5),
        ("-inf", BF16, -np.inf),
        ("3", BF16, 3),
        ("nan", np.float32, np.nan),
        ("-0", np.float32, -0.0),
        ("1e-45", np.float32, 2.0**-149),
        # Through a double this would be a tie, and round down.
        ("1.0000000596046447753906251", np.float32, 1 + 2.0**-23),
        ("0.1", np.float64, 0.1),
    ]
    types = [ELEMENTS[np.dtype(dtype).name] for _, dtype, _ in scalars]
    parameters = ", ".join(f"%s{n}: {type}, %m{n}: memref<{type}>" for n, type in enumerate(types))
    body = "\n".join(f"memref.store %s{n}, %m{n}[] : memref<{type}>" for n, type in enumerate(types))
    arguments = [argument for text, dtype, _ in scalars for argument in (text, np.zeros((), dtype))]
    for chip in CHIPS:
        for got, (text, _, wanted) in zip(run(kernel(parameters, body), *arguments, chip=chip), scalars, strict=True):
            assert got.shape == ()
            same_bits(got, wanted, text)


def test_index():
    source = kernel("%i: index, %m: memref<1xindex>", "memref.store %i, %m[%zero] : memref<1xindex>")
    assert run(source, -(2**40), np.zeros(1, np.int64))[0].tolist() == [-(2**40)]


def test_narrow_index():
    body = "%n = memref.dim %m, %zero : memref<?xindex>\nmemref.store %n, %m[%i] : memref<?xindex>"
    source = kernel("%i: index, %m: memref<?xindex>", body)
    source = f"module attributes {{dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>}} {{ {source} }}"
    for chip in CHIPS:
        assert run(source, 1, np.zeros(3, np.int32), chip=chip)[0].tolist() == [0, 3, 0]


def test_promises():
    """tile-run lays an array out so that it keeps its promises, and refuses what no layout can mend."""
    type = "memref<?x?xi64, strided<[?, 1], offset: 1>>"
    promises = """tile.align = 1024, tile.sizes = [#tile.range<2 to 2>, #tile.range<1 to 8>],
        tile.strides = [#tile.range<0 to 64 multiple 16>, #tile.range<1 to 1>]"""
    body = f"""%base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m
        : {type} -> memref<i64>, index, index, index, index, index
      %stride = arith.index_cast %strides#0 : index to i64
      memref.store %stride, %m[%i, %zero] : {type}"""
    source = kernel(f"%m: {type} {{{promises}}}, %i: index {{tile.range = #tile.range<0 to 1>}}", body)
    assert run(source, np.ones((2, 3), np.int64), 1)[0].tolist() == [[1, 1, 1], [16, 1, 1]]
    assert "size along axis 0 is 2, but got 3" in failure(source, np.ones((3, 3), np.int64), 1)
    assert "promised to be from 0 to 1, but got 2" in failure(source, np.ones((2, 3), np.int64), 2)


def test_layouts():
    """Each element gains its row number in hundreds, and the kernel reports the offset and strides that it sees."""
    layouts = {
        "3x4xi32": [0, 4, 1],
        "?x?xi32": [0, 4, 1],
        "3x4xi32, strided<[16, 2], offset: 5>": [5, 16, 2],
        "?x?xi32, strided<[?, ?], offset: ?>": [0, 4, 1],
        "?x?xi32, strided<[1, ?]>": [0, 1, 3],
        "3x?xi32, strided<[-4, 1], offset: 8>": [8, -4, 1],
        "3x4xi32, strided<[-4, -1]>": [0, -4, -1],
        "3x4xi32, #gpu.address_space<global>": [0, 4, 1],
    }
    start = np.arange(12, dtype=np.int32).reshape(3, 4)
    for layout, wanted in layouts.items():
        space = ", #gpu.address_space<global>" if "gpu" in layout else ""
        body = f"""%y = gpu.thread_id y
        %row = arith.index_cast %y : index to i32
        %hundred = arith.constant 100 : i32
        %gain = arith.muli %row, %hundred : i32
        %old = memref.load %m[%y, %tid] : memref<{layout}>
        %new = arith.addi %old, %gain : i32
        memref.store %new, %m[%y, %tid] : memref<{layout}>
        %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m
          : memref<{layout}> -> memref<i32{space}>, index, index, index, index, index
        %seen = vector.from_elements %offset, %strides#0, %strides#1 : vector<3xindex>
        vector.store %seen, %report[%zero] : memref<3xindex>, vector<3xindex>"""
        source = kernel(f"%m: memref<{layout}>, %report: memref<3xindex>", body)
        end, report = run(source, start, np.zeros(3, np.int64), block="4,3")
        assert (end == start + 100 * np.arange(3)[:, None]).all() and report.tolist() == wanted, (layout, end, report)


def test_pointer():
    source = kernel("%p: !llvm.ptr", "llvm.store %c5, %p : i32, !llvm.ptr")
    assert run(source, np.zeros(2, np.int32))[0].tolist() == [5, 0]


def test_file_forms():
    values = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    source = kernel("%m: memref<?x?x?xf32>", "")
    for stored in (np.asfortranarray(values), values.astype(">f4"), np.asfortranarray(values.astype(">f4"))):
        assert np.array_equal(run(source, stored)[0], values)
    assert run(source, np.zeros((2, 0, 3), np.float32))[0].shape == (2, 0, 3)
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "é version.npy")
        for version in ((2, 0), (3, 0)):
            with path.open("wb") as file:
                np.lib.format.write_array(file, values[:1, :1], version)
            assert call(source, f"--arg={path}").stdout == "arg0 = [[[0, 1, 2, 3]]]\n"


def test_bfloat16_keeps_its_stand_in_dtype():
    body = "%x = arith.constant 1.0 : bf16\nmemref.store %x, %m[%zero] : memref<2xbf16>"
    (got,) = run(kernel("%m: memref<2xbf16>", body), np.zeros(2, np.uint16))
    assert got.dtype == np.uint16 and got.tolist() == [0x3F80, 0]


def test_printing():
    arrays = [
        np.array([0.1, -np.inf, np.nan, -0.0], np.float32),
        np.array([[1.5], [-2]], BF16),
        np.array([True, False]),
        np.array(2**32 - 1, np.uint32),
    ]
    source = kernel("%n: i32, %a: memref<?xf32>, %b: memref<2x1xbf16>, %c: memref<2xi1>, %d: memref<i32>", "")
    with tempfile.TemporaryDirectory() as name:
        for n, array in enumerate(arrays):
            np.save(Path(name, f"{n}.npy"), array)
        printed = call(source, "--arg=0", *(f"--arg={name}/{n}.npy" for n in range(4))).stdout
    assert printed == "arg1 = [0.1, -inf, nan, -0]\narg2 = [[1.5], [-2]]\narg3 = [true, false]\narg4 = 4294967295\n"


def test_launch_sizes():
    """The last thread of the last block reports the sizes and its own place."""
    names = [(op, axis) for op in ("block_dim", "grid_dim", "thread_id", "block_id") for axis in "xyz"]
    body = "".join(f"%{op}{axis} = gpu.{op} {axis}\n" for op, axis in names)
    for n, (op, axis) in enumerate(names):
        body += f"""%i{n} = arith.constant {n} : index
        %v{n} = arith.index_cast %{op}{axis} : index to i32
        tile.atomic_rmw max %v{n}, %m[%i{n}] order(relaxed) : i32, memref<12xi32>
        """
    for chip in CHIPS:
        (got,) = run(kernel("%m: memref<12xi32>", body), np.zeros(12, np.int32), block="5,3,2", grid="2,4,6", chip=chip)
        assert got.tolist() == [5, 3, 2, 2, 4, 6, 4, 2, 1, 1, 3, 5], got


main(globals())
