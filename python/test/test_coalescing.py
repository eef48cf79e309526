"""Rows that wide runs do not fit, and scatters of rising places, stay coalesced and right."""

import re

import ml_dtypes
import numpy as np
import pytest

import tile_mlir as T


def draw(random, shape, dtype, offset=0):
    """Magnitudes differ widely, so that another order of a sum gives other bits."""
    size = np.prod(shape)
    values = random.normal(size=offset + size) * 2.0 ** random.integers(-6, 6, offset + size)
    return values.astype(dtype)[offset:].reshape(shape)


def count(pattern, kernel, *arrays, **options):
    return len(re.findall(pattern, kernel.compile(*arrays, target="sm_90", **options).asm))


@T.kernel
def column_sums(x, out, *, tile):
    out[: tile[1]] = T.reduce_sum(x[: tile[0], : tile[1]].astype(T.float32), 0)


@T.kernel
def column_scans(x, out, *, tile):
    out[: tile[0], : tile[1]] = T.cumsum(x[: tile[0], : tile[1]].astype(T.float32), 0)


@T.kernel
def row_sums(x, out, *, tile):
    out[: tile[0]] = T.reduce_sum(x[: tile[0], : tile[1]].astype(T.float32), 1)


@T.kernel
def total_of_columns(x, out, *, tile):
    out[0] = T.reduce_sum(T.reduce_sum(x[: tile[0], : tile[1]].astype(T.float32), 0))


SUMS = {
    column_sums: lambda x: x.sum(0),
    column_scans: lambda x: x.cumsum(0),
    row_sums: lambda x: x.sum(1),
    total_of_columns: lambda x: x.sum().reshape(1),
}


@pytest.mark.parametrize("kernel", SUMS, ids=lambda kernel: kernel.function.__name__)
@pytest.mark.parametrize(
    ("shape", "tile", "threads", "dtype", "offset"),
    [
        ((29, 49), (32, 64), 128, np.float32, 0),
        ((16, 250), (16, 256), 256, np.float16, 2),
        ((13, 127), (13, 128), 64, np.float32, 1),
        ((12, 125), (12, 128), 96, np.float16, 0),
        ((7, 767), (7, 1024), 256, np.float32, 1),
        ((60, 27), (64, 27), 128, np.float32, 0),
    ],
)
def test_promises_of_odd_rows_change_no_bit(random, target, kernel, shape, tile, threads, dtype, offset):
    x, chip = draw(random, shape, dtype, offset), target or "sm_90"
    expected = SUMS[kernel](x.astype(np.float64))
    promised, general = np.zeros((2, *expected.shape), np.float32)
    options = {
        "tile": tile,
        "threads": threads,
    }
    T.kernel(kernel.function, check_races=True).launch(x, promised, grid=1, target=chip, **options)
    T.compile(kernel.trace(x, general, **options), chip).launch(kernel.function.__name__, x, general)
    assert promised.tobytes() == general.tobytes()
    np.testing.assert_allclose(promised, expected, atol=1e-2)


@pytest.mark.parametrize(("width", "is_wide"), [(128, True), (127, False)])
def test_lanes_store_neighbours_of_odd_rows(width, is_wide):
    x = np.zeros((32, width), np.float32)
    options = {"tile": (32, 128), "threads": 128}
    assert count(r"shfl", column_scans, x, x.copy(), **options) == 0
    assert (count(r"st\.global\.v4", column_scans, x, x.copy(), **options) > 0) == is_wide


@pytest.mark.parametrize("masks", [False, True])
def test_odd_rows_beside_a_slice_of_wide_ones(run, random, masks):
    @T.kernel(threads=256)
    def weigh(x, weights, out):
        first = T.load(weights, (8, 1024))[:, :1]
        T.store(out, T.load(x, (8, 1024), mask=first != 0) if masks else T.load(x, (8, 1024)) * first)

    x, weights = random.integers(1, 99, (8, 1023), np.int32), random.integers(0, 2, (8, 1024), np.int32)
    out = np.zeros_like(weights)
    run(weigh, x, weights, out)
    np.testing.assert_array_equal(out[:, :1023], x * weights[:, :1])


def test_a_scan_across_rows_shuffles_only_its_totals():
    x = np.zeros((128, 64), np.float32)
    assert count(r"shfl", column_scans, x, x.copy(), tile=(128, 64), threads=256) <= 8


@pytest.mark.parametrize("dtype", [np.float16, np.int8])
@pytest.mark.parametrize(("offset", "width"), [(1, 512), (2, 512), (4, 512), (0, 498), (0, 500), (2, 510)])
def test_a_load_takes_the_parts_that_are_known_to_be_whole(random, dtype, offset, width):
    @T.kernel(threads=64, check_races=True)
    def scan_rows(x, out):
        out[:4, :512] = T.cumsum(T.load(x.at[:4, :512], pad=3).astype(T.int32))

    memory = random.integers(-100, 100, 16 + offset + 4 * width).astype(dtype)
    start = -memory.ctypes.data % 16 // memory.itemsize + offset
    x, out = memory[start : start + 4 * width].reshape(4, width), np.zeros((4, 512), np.int32)
    scan_rows.launch(x, out, grid=1)
    np.testing.assert_array_equal(out, np.pad(x, ((0, 0), (0, 512 - width)), constant_values=3).cumsum(1, np.float64))
    if offset % 2 == 0:
        assert count(rf"ld\.global\.[bsu]{8 * x.itemsize}\b", scan_rows, x, out) == 0


def test_lanes_scatter_neighbours_to_places_that_rise():
    @T.kernel(threads=128)
    def shift_runs(x, shifts, out):
        values = x[:1024]
        T.store(out.at[T.load(shifts.at[values]) + T.iota(1024, dtype=T.int32)], values)

    assert count(r"ld\.global\.v", shift_runs, *np.zeros((3, 1024), np.int32)) == 0


@pytest.mark.parametrize("dtype", [T.index, T.int32, T.int64])
@pytest.mark.parametrize("start", [-5, 0, 16])
def test_an_iota_plus_scalars_is_an_origin(run, random, target, dtype, start):
    @T.kernel(threads=64)
    def copy_part(x, starts, out):
        rows = (T.iota(4, dtype=dtype) + T.load(starts.at[0]).astype(dtype) - 1)[:, None]
        columns = (3 + T.iota(256, dtype=dtype) + starts[1].astype(dtype))[None, :]
        out[:4, :256] = T.load(x.at[rows, columns], mask=rows != 1, pad=-1)

    x, out = random.integers(0, 99, (3, 260), np.int32), np.zeros((4, 256), np.int32)
    starts = np.array([0, start - 3], np.int32)
    run(copy_part, x, starts, out, target=target)
    wanted = np.pad(x, ((1, 0), (16, 16)), constant_values=-1)[:, 16 + start :][:, :256]
    wanted[2] = -1
    np.testing.assert_array_equal(out, wanted)
    assert count(r"ld\.global\.v4", copy_part, x, starts, out) > 0


@pytest.mark.parametrize("places", [lambda i: 7 - i, lambda i: i + i, lambda i: i * 2, lambda i: i - i + 3])
def test_other_sums_of_iotas_stay_gathers(run, places):
    @T.kernel(threads=32)
    def gather(x, out):
        out[:8] = T.load(x.at[places(T.iota(8))])

    x, out = np.arange(16, dtype=np.int32), np.zeros(8, np.int32)
    run(gather, x, out)
    np.testing.assert_array_equal(out, places(np.arange(8)))


def test_indices_that_wrap_leave_a_long_array():
    @T.kernel(threads=32)
    def gather(x, first, out):
        out[:8] = T.load(x.at[first + T.iota(8, dtype=T.int32)], pad=9)

    x, out = np.broadcast_to(np.int8(1), 1 << 32), np.zeros(8, np.int8)
    gather.launch(x, np.int32(2**31 - 3), out, grid=1)
    assert out.tolist() == [1] * 3 + [9] * 5


def test_promises_choose_the_layout_where_no_float_is_folded():
    @T.kernel(threads=128)
    def add_bias(x, bias, out):
        out[:32, :64] = x[:32, :64] + bias[:64]

    x = np.zeros((32, 61), np.float16)
    assert count(r"shfl|st\.global\.v", add_bias, x, x[0].copy(), x.copy()) == 0


@pytest.mark.parametrize("tile", [1024, 8192])
def test_aligned_stores_that_an_end_cuts_take_no_shuffle(run, tile):
    @T.kernel
    def double(x, out):
        out[:tile] = 2 * x[:tile]

    x = np.arange(tile - 133, dtype=np.float32)
    out = np.zeros_like(x)
    run(double, x, out)
    np.testing.assert_array_equal(out, 2 * x)
    assert count("shfl", double, x, out) == 0


def test_only_the_last_tile_of_a_lone_row_is_narrow(run):
    @T.kernel
    def double(x, out, row):
        columns = slice(T.block_id() * 1024, T.block_id() * 1024 + 1024)
        out[row, columns] = 2 * x[row, columns]

    x = np.arange(3002, dtype=np.float32)[None]
    out = np.zeros_like(x)
    run(double, x, out, 0, grid=3)
    np.testing.assert_array_equal(out, 2 * x)
    assert count(r"ld\.global\.v4", double, x, out, 0) == 2
    assert count("shfl", double, x, out, 0) == 0


@T.kernel
def copy_rows(x, out, *, width):
    out[T.block_id(), :width] = x[T.block_id(), :width]


@pytest.mark.parametrize("dtype", [np.int8, np.int16, np.int32])
def test_a_long_row_is_stored_at_every_misalignment(run, random, dtype):
    width = 8192 // np.dtype(dtype).itemsize
    x, out = random.integers(1, 100, (16, width), dtype), np.zeros((16, width + 1), dtype)
    run(copy_rows, x, out, grid=16, threads=128, width=width)
    np.testing.assert_array_equal(out, np.pad(x, [(0, 0), (0, 1)]))
    # For elements of under a word, one branch on the misalignment serves all four runs, and no select shifts them.
    assert (count(r"selp\.b32", copy_rows, x, out, grid=16, threads=128, width=width) < 4 * 8) == (x.itemsize < 4)


def test_a_misaligned_load_of_many_runs_is_no_loop():
    x, out = np.zeros(1 + 124 * 128, np.float32)[1:].reshape(1, -1), np.zeros(1, np.float32)
    assert count(r"ld\.global\.b32", row_sums, x, out, grid=4096, tile=x.shape, threads=128) == 124


def test_odd_rows_get_scalars_through_a_reshape():
    @T.kernel
    def middle_sums(x, out):
        columns = slice(128 * T.block_id(), 128 * T.block_id() + 128)
        out[:1, columns] = T.reduce_sum(x[0, :32, columns].reshape(1, 32, 128), 1)

    x, out = np.zeros((1, 32, 195), np.float32), np.zeros((1, 195), np.float32)
    assert count(r"shfl|\.v4", middle_sums, x, out, grid=2, threads=128) == count(
        r"shared\.v4", middle_sums, x, out, grid=2, threads=128
    )


def test_high_halves_of_bf16_are_widened_by_a_mask(run, random):
    x, out = draw(random, (1, 1024), ml_dtypes.bfloat16), np.zeros(1024, np.float32)
    assert count(r"cvt\.f32\.bf16", column_sums, x, out, tile=x.shape, threads=128) <= 4
    run(column_sums, x, out, tile=x.shape, threads=128)
    np.testing.assert_array_equal(out, x[0].astype(np.float32))


def test_guarded_loads_are_widened_after_all_have_started():
    x, out = np.zeros((29, 31), np.float16), np.zeros(31, np.float32)
    code = column_sums.compile(x, out, tile=(32, 31), threads=32, target="sm_90").asm
    general = T.compile(column_sums.trace(x, out, tile=(32, 31), threads=32), "sm_90").asm
    for each in code, general:
        assert each.rindex("ld.global") < each.index("cvt.f32.f16")


@pytest.mark.parametrize(("dtype", "width", "steps"), [(np.int8, 7, 0), (np.float16, 21, 3), (np.float32, 21, 4)])
def test_short_rows_of_narrow_elements_take_few_lanes(run, random, dtype, width, steps):
    """`steps` is the number of shuffles for a row."""
    x, out = random.integers(-9, 9, (128, width)).astype(dtype), np.zeros(128, np.float32)
    assert count("shfl", row_sums, x, out, tile=x.shape, threads=128) == steps << steps
    run(row_sums, x, out, tile=x.shape, threads=128)
    np.testing.assert_array_equal(out, x.sum(1))


def test_guarded_integers_are_folded_after_all_have_started(run, random):
    @T.kernel
    def column_maxima(x, out):
        out[:8] = T.reduce_max(T.load(x.at[0, 0], (64, 8), pad=-(1 << 31)), 0)

    x, out = random.integers(-99, 0, (64, 5), np.int32), np.zeros(5, np.int32)
    code = column_maxima.compile(x, out, threads=32, target="sm_90").asm
    assert code.rindex("ld.global") < code.index("max.s32")
    run(column_maxima, x, out, threads=32)
    np.testing.assert_array_equal(out, x.max(0))


def test_a_result_that_is_stored_in_odd_rows_keeps_its_layout():
    @T.kernel
    def sort_rows(x, out):
        out[:64, :3] = T.top_k(T.load(x.at[0, 0], (64, 4)), 3, "min", nan_propagate=True)[0]

    assert count(r"\.shared", sort_rows, np.zeros((64, 3)), np.zeros((64, 3)), threads=64) == 0


def test_rows_of_a_misaligned_array_are_loaded_as_odd_ones_are():
    x, out = np.zeros(1 + 32 * 128, np.float32)[1:].reshape(32, 128), np.zeros(128, np.float32)
    code = column_sums.compile(x, out, tile=x.shape, threads=128, target="sm_90").asm
    offsets = [int(each or 0) for each in re.findall(r"ld\.global\S+\s+[^\[]+\[%rd\d+\+?(\d*)\]", code)]
    assert sorted(offsets)[:4] == [0, 128, 256, 384]
