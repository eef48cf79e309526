"""Lanes that take their accesses in their own order still move the right elements."""

import numpy as np
import pytest

import tile_mlir as T


@T.kernel
def ranked_sums(x, out, *, tile):
    """The weights tell if two elements change places."""
    values = T.load(x.at[T.block_id(), 0], tile, pad=1).astype(out.dtype)
    out[T.block_id()] = T.reduce_sum(values * T.iota(tile, dtype=T.int32).astype(out.dtype))


@pytest.mark.parametrize(
    ("dtype", "offset", "width"),
    [(np.float32, 3, 2048), (np.float32, 0, 1901), (np.float32, 2, 1902), (np.float64, 1, 999), (np.float16, 4, 2044)],
)
def test_misaligned_loads_of_a_small_grid(request, random, dtype, offset, width):
    memory = random.integers(-9, 10, offset + 3 * width).astype(dtype)
    out = np.zeros(3)
    arrays = memory, out
    if on_gpu := request.config.getoption("--gpu"):
        import torch

        arrays = [torch.from_numpy(each).cuda() for each in arrays]
    x = arrays[0][offset:].reshape(3, width)
    ranked_sums.launch(x, arrays[1], grid=3, tile=2048)
    # Selects put the parts back in order, and a large grid has none.
    small, large = (ranked_sums.compile(x, arrays[1], grid=grid, tile=2048, target="sm_90") for grid in (3, 9999))
    assert small.asm.count("selp") > large.asm.count("selp")
    padded = np.pad(memory[offset:].reshape(3, width), ((0, 0), (0, 2048 - width)), constant_values=1)
    np.testing.assert_array_equal(arrays[1].cpu() if on_gpu else out, padded.astype(np.float64) @ np.arange(2048))


@T.kernel(threads=128)
def scatter_rows(x, keys, out, left, *, atomic, masked):
    values = x[:8, :100]
    mask = values != 2 if masked else None
    atomic(out.at[keys[:8], left : left + 100], values, mask=mask, memory_order="relaxed")


@pytest.mark.parametrize(
    ("dtype", "atomic", "ufunc"),
    [
        (np.float32, T.atomic_add, np.add),
        (np.int32, T.atomic_max, np.maximum),
        (np.int64, T.atomic_xor, np.bitwise_xor),
    ],
)
@pytest.mark.parametrize(
    ("width", "left", "masked"), [(100, 0, False), (101, 0, True), (77, 3, False), (133, 40, True)]
)
def test_atomics_on_rows_that_start_inside_a_line(run, random, dtype, atomic, ufunc, width, left, masked):
    x, keys = random.integers(1, 9, (8, 100)).astype(dtype), np.array([0, 5, 2, -1, 5, 1, 6, 3], np.int32)
    out = random.integers(1, 9, (6, width)).astype(dtype)
    wanted = out.copy()
    for row, key in zip(x, keys, strict=True):
        if 0 <= key < len(out):
            place = wanted[key, left : left + 100]
            terms = row[: len(place)]
            ufunc(place, terms, out=place, where=(terms != 2) | (not masked))
    run(scatter_rows, x, keys, out, left, atomic=atomic, masked=masked)
    np.testing.assert_array_equal(out, wanted)


@pytest.mark.parametrize(("width", "instructions"), [(128, 8), (100, 10)])
def test_only_rows_off_the_lines_take_one_more_atomic(width, instructions):
    arrays = np.zeros((8, 100), np.float32), np.zeros(8, np.int32), np.zeros((6, width), np.float32)
    code = scatter_rows.compile(*arrays, 0, atomic=T.atomic_add, masked=False, target="sm_90").asm
    assert code[code.index(".entry") :].count("global.add.f32") == instructions


@pytest.mark.parametrize("left", [-37, 0, 9])
def test_atomic_stores_on_rows_that_start_inside_a_line(run, left):
    @T.kernel(threads=128)
    def k(x, out, left):
        T.atomic_store(out.at[0, left], x[:8, :101], memory_order="relaxed")

    x, out = np.arange(808, dtype=np.int32).reshape(8, 101), np.full((8, 101), -1, np.int32)
    run(k, x, out, left)
    wanted = np.pad(x, ((0, 0), (50, 50)), constant_values=-1)[:, 50 - left : 151 - left]
    np.testing.assert_array_equal(out, wanted)


def test_each_warp_takes_one_stretch_of_a_long_row(run, random):
    @T.kernel(threads=128)
    def k(x, keys, out):
        T.atomic_add(out.at[keys[:2], :488], x[:2, :488], memory_order="relaxed")

    x, keys = random.integers(1, 9, (2, 488)).astype(np.float32), np.array([2, 1], np.int32)
    out = np.zeros((3, 488), np.float32)
    run(k, x, keys, out)
    np.testing.assert_array_equal(out[keys], x)
    code = k.compile(x, keys, out, target="sm_90").asm
    assert code[code.index(".entry") :].count("global.add.f32") == 8 + 1
