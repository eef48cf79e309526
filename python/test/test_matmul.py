"""`@` and `T.matmul`, against NumPy."""

import re

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tile_mlir as T


@T.kernel(threads=64)
def multiply(a, b, out, *, left, right):
    product = T.load(a, left) @ T.load(b, right)
    assert product.dtype == out.dtype
    T.store(out, product)


@pytest.mark.parametrize(
    ("left", "right", "dtype", "wide"),
    [
        ((20, 33), (33, 9), np.float16, np.float32),
        ((2, 8, 16), (16, 8), ml_dtypes.bfloat16, np.float32),
        ((5, 7), (7, 1), ml_dtypes.float8_e4m3fn, np.float32),
        ((3, 5, 7), (2, 1, 7, 4), np.float16, np.float32),
        ((7,), (7, 5), np.float64, np.float64),
        ((1, 7), (7,), np.int8, np.int32),
        ((7,), (7,), np.uint8, np.uint32),
    ],
)
def test_shapes_and_dtypes(run, random, left, right, dtype, wide):
    a, b = (random.integers(-4, 5, shape).astype(dtype) for shape in (left, right))
    wanted = a.astype(wide) @ b.astype(wide)
    out = np.zeros(wanted.shape, wide)
    run(multiply, a, b, out, left=left, right=right)
    assert_array_equal(out, wanted)


def test_init_broadcasts_and_carries_a_sum(run, random, target):
    @T.kernel(threads=128)
    def linear(x, weights, bias, out):
        start = T.matmul(T.full((24, 1), 1, T.float16), T.full((1, 40), 2, T.float16), init=T.load(bias, 40))

        @T.loop(0, x.shape[1], 16, init=start)
        def total(k, so_far):
            return T.matmul(T.load(x.at[0, k], (24, 16)), T.load(weights.at[0, k], (40, 16)).T, init=so_far)

        T.store(out, total)

    x, weights = (random.integers(-4, 5, (rows, 50)).astype(np.float16) for rows in (24, 40))
    bias, out = np.arange(40, dtype=np.float32), np.zeros((24, 40), np.float32)
    run(linear, x, weights, bias, out, target=target)
    assert_array_equal(out, x.astype(np.float32) @ weights.T + bias + 2)


@pytest.mark.parametrize(
    ("product", "error", "message"),
    [
        (lambda t: t @ t, ValueError, "rows of 8 elements by columns of 4"),
        (lambda t: t.reshape(4, 4, 2) @ t.reshape(2, 2, 8), ValueError, "do not broadcast"),
        (lambda t: t @ t.T.astype(T.float32), TypeError, "does not mix"),
        (lambda t: t @ 2, TypeError, "expected a tile"),
        (lambda t: (t > 0) @ (t.T > 0), TypeError, "not defined on bool"),
    ],
)
def test_misuse(product, error, message):
    @T.kernel(threads=32)
    def kernel(x):
        product(T.load(x, (4, 8)))

    with pytest.raises(error, match=message):
        kernel.trace(T.ArrayType(T.float16, 2))


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("transposes", [(False, False), (False, True), (True, False), (True, True)])
@pytest.mark.parametrize(
    ("rows", "depth", "columns", "threads"),
    [(64, 16, 8, 128), (64, 48, 72, 128), (192, 32, 32, 128), (128, 64, 128, 256), (64, 32, 256, 256)],
)
def test_warpgroups_multiply_whole_blocks(request, run, random, dtype, transposes, rows, depth, columns, threads):
    @T.kernel(threads=threads)
    def add_products(a, b, out):
        def load(array, turn, shape, is_transposed):
            return T.load(array.at[turn, 0, 0], shape[::-1]).T if is_transposed else T.load(array.at[turn, 0, 0], shape)

        total = out[:rows, :columns]
        for turn in range(a.shape[0]):
            left, right = load(a, turn, (rows, depth), transposes[0]), load(b, turn, (depth, columns), transposes[1])
            total = T.matmul(left, right, init=total)
        out[:rows, :columns] = total

    a, b, out = (random.integers(-4, 5, shape) for shape in ((2, rows, depth), (2, depth, columns), (rows, columns)))
    wanted, out = out + (a @ b).sum(0), out.astype(np.float32)
    stored = [
        (x.swapaxes(1, 2) if swaps else x).astype(dtype, "C") for x, swaps in zip((a, b), transposes, strict=True)
    ]
    assert "wgmma.mma_async" in add_products.compile(*stored, out, target="sm_90a").asm
    run(add_products, *stored, out, target=None if request.config.getoption("--gpu") else "sm_90a")
    assert_array_equal(out, wanted)


@pytest.mark.parametrize(("rows", "columns", "threads"), [(256, 256, 512), (320, 192, 640), (512, 128, 1024)])
def test_large_blocks_leave_wgmma_its_registers(rows, columns, threads):
    @T.kernel(threads=threads)
    def product(a, b, out):
        T.store(out, T.load(a, (rows, 16)) @ T.load(b, (16, columns)))

    halves = T.ArrayType(T.float16, 2)
    ptx = product.compile(halves, halves, T.ArrayType(T.float32, 2), target="sm_90a").asm
    assert "mma" in ptx
    # ptxas cannot spill the sums of a `wgmma`, and needs 26 registers beside them.
    assert all(int(width) // 2 + 26 <= 65536 // threads for width in re.findall(r"m64n(\d+)", ptx))


def test_factors_leave_room_for_a_cluster_reduction():
    @T.kernel(threads=256, cluster=2)
    def split_depth(a, b, out):
        T.store(out, T.cluster_reduce(T.load(a, (128, 208)) @ T.load(b, (208, 128)), "sum"))

    (memory,) = split_depth.compile(*[T.ArrayType(T.float32, 2)] * 3, target="sm_90").workgroup_memory.values()
    assert 0 < memory.static_bytes + memory.dynamic_bytes <= 227 << 10
