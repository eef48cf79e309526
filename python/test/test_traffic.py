"""What a launch's sizes make the compiler tell the caches, and when it starts loads."""

import re

import numpy as np
import pytest

import tile_mlir as T

WIDTH = 4096


def rows(mebibytes, width=WIDTH):
    """Pages that nothing touches take no memory."""
    return np.zeros(((mebibytes << 20) // (4 * width), width), np.float32)


def ptx(kernel, *arrays, grid):
    return kernel.compile(*arrays, grid=grid, target="sm_90").asm


@T.kernel
def row_sums(x, out):
    T.store(out.at[T.block_id()], T.reduce_sum(T.load(x.at[T.block_id(), 0], WIDTH)))


@T.kernel
def normalize(x, gains, out):
    row = T.load(x.at[T.block_id(), 0], WIDTH)
    T.store(out.at[T.block_id(), 0], (row - T.reduce_max(row, nan_propagate=True)) * T.load(gains, WIDTH))


@T.kernel
def two_walks(x, out):
    total = T.full((), 0, T.float32)
    for first in range(0, x.shape[1], 1024):
        total += T.reduce_sum(T.load(x.at[T.block_id(), first], 1024))
    for first in range(0, x.shape[1], 1024):
        T.store(out.at[T.block_id(), first], T.load(x.at[T.block_id(), first], 1024) + total)


@pytest.mark.parametrize(("mebibytes", "streams"), [(64, False), (128, True)])
def test_an_array_that_no_cache_holds_is_streamed(mebibytes, streams):
    x = rows(mebibytes)
    assert ("no_allocate" in ptx(row_sums, x, np.zeros(len(x), np.float32), grid=len(x))) == streams


def test_a_second_walk_leaves_the_cache_to_other_rows():
    x, out = rows(128), rows(128)
    code = ptx(two_walks, x, out, grid=2)
    assert "ld.global.v4" in code
    assert "ld.global.L1::no_allocate.v4" in code
    assert "st.global.cs.v4" in code
    x[:2] = np.arange(2 * WIDTH).reshape(2, WIDTH) % 7
    two_walks.launch(x, out, grid=2)
    np.testing.assert_array_equal(out[:2], x[:2] + x[:2].sum(1, keepdims=True))


@pytest.mark.parametrize(("height", "prefetches"), [(512, False), (1024, True)])
def test_a_long_grid_prefetches_its_rows(height, prefetches):
    x = (np.arange(height * WIDTH, dtype=np.float32) % 11).reshape(height, WIDTH)
    gains, out = np.full(WIDTH, 2, np.float32), np.zeros_like(x)
    code = ptx(normalize, x, gains, out, grid=height)
    assert code.count("prefetch") == prefetches
    assert "no_allocate" not in code
    normalize.launch(x, gains, out, grid=height)
    np.testing.assert_array_equal(out, 2 * (x - 10))


@pytest.mark.parametrize(("height", "is_small"), [(32, True), (4096, False)])
def test_a_small_grid_starts_its_loads_together(height, is_small):
    x = np.zeros((height, WIDTH), np.float32)
    code = ptx(normalize, x, x[0].copy(), x.copy(), grid=height)
    assert (re.search(r"bar\.sync.*ld\.global", code, re.DOTALL) is None) == is_small
    assert (".minnctapersm 1" in code) == is_small


def test_no_load_moves_above_a_store_to_its_array():
    @T.kernel
    def k(x, out):
        total = T.reduce_sum(T.load(x, WIDTH))
        T.store(x.at[WIDTH - 1], total)
        T.store(out, T.load(x, WIDTH))

    x, out = np.ones(WIDTH, np.float32), np.zeros(WIDTH, np.float32)
    k.launch(x, out, grid=1)
    assert out[-1] == WIDTH


@pytest.mark.parametrize(
    ("term", "only_sums"),
    [(T.exp, False), (lambda tile: T.where(tile > 1, tile, 0), False), (abs, True), (lambda tile: tile * tile, True)],
)
def test_a_loop_that_only_sums_may_take_more_registers(term, only_sums):
    @T.kernel
    def column_sums(x, out):
        sums = T.zeros((16, 128), T.float32)
        for top in range(0, x.shape[0], 16):
            sums += term(x[top : top + 16, :128])
        out[:128] = T.reduce_sum(sums, 0)

    types = T.ArrayType(T.float32, rank=2), T.ArrayType(T.float32, rank=1)
    assert (".minnctapersm 1" in column_sums.compile(*types, target="sm_90").asm) == only_sums
    assert "prefers_registers" not in column_sums.compile(*types, target="gfx942").llvm


@T.kernel
def running_sums(x, out, first, *, shift):
    """Each tile's result lands `shift` further on, where the next iteration may load it."""
    before = T.full((), 0, x.dtype)
    for start in range(first, x.shape[0], 512):
        sums = before + T.cumsum(x[start : start + 512])
        out[start + shift : start + shift + 512] = sums
        before = sums[-1]


@pytest.mark.parametrize(("length", "first"), [(2048, 0), (1701, 0), (1701, 1500), (1701, 1701), (5, 0)])
@pytest.mark.parametrize("in_place", [False, True])
def test_a_loop_loads_ahead_only_what_it_does_not_write(run, target, length, first, in_place):
    x = np.arange(length, dtype=np.int64) % 3
    wanted_x, wanted = x.copy(), np.zeros_like(x)
    wanted, before = wanted_x if in_place else wanted, 0
    for start in range(first, length, 512):
        sums = before + wanted_x[start : start + 512].cumsum()
        place = wanted[start + 100 : start + 612]
        place[:], before = sums[: len(place)], sums[-1]

    @T.kernel
    def on_itself(x, first):
        T.function(running_sums.function)(x, x, first, shift=100)

    out = x if in_place else np.zeros_like(x)
    if in_place:
        run(on_itself, x, first, target=target)
    else:
        run(running_sums, x, out, first, shift=100, target=target)
    np.testing.assert_array_equal(out, wanted)


@pytest.mark.parametrize(("blocks", "loads_ahead"), [(8, True), (4096, False)])
def test_a_small_grid_loads_its_next_tile_before_it_reduces(blocks, loads_ahead):
    @T.kernel
    def walk(x, out, steps):
        total = T.full((), 0, T.float32)
        for step in range(steps):
            total += T.reduce_sum(T.load(x.at[step * 512], 512))
        out[T.block_id()] = total

    code = walk.compile(rows(1)[0], rows(1)[0], 8, grid=blocks, target="sm_90").asm
    assert code.count("ld.global.v4") == 1 + loads_ahead


@pytest.mark.parametrize(("mebibytes", "streams"), [(4, False), (16, True)])
def test_a_scatter_leaves_the_cache_to_a_large_destination(mebibytes, streams):
    @T.kernel
    def scatter(x, keys, out):
        own = slice(4 * T.block_id(), 4 * T.block_id() + 4)
        T.atomic_add(out.at[keys[own], :188], x[own, :188], memory_order="relaxed")

    x = rows(200, 188)
    code = ptx(scatter, x, np.zeros(len(x), np.int32), rows(mebibytes, 188), grid=len(x) // 4)
    assert ("no_allocate" in code) == streams


@T.kernel
def shifted_scan(x, totals, *, first, backwards):
    """In place, and each tile depends on all before it."""
    starts, before = T.range(first, x.shape[1], 512), T.full((), 0, x.dtype)
    for start in reversed(starts) if backwards else starts:
        values = x[T.block_id(), start : start + 512]
        x[T.block_id(), start : start + 512] = values + before
        before += T.reduce_sum(values)
    totals[T.block_id()] = before


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize(("length", "first"), [(5, 0), (1024, 0), (1301, 7), (2048, 0), (2301, 0), (2301, 253), (9, 9)])
def test_peeling_keeps_every_iteration(run, random, target, length, first, backwards):
    x, totals = random.integers(-9, 9, (2, length), np.int32), np.full(2, -1, np.int32)
    wanted, before = x.copy(), np.zeros(2, np.int32)
    for start in range(first, length, 512)[:: -1 if backwards else 1]:
        wanted[:, start : start + 512] += before[:, None]
        before += x[:, start : start + 512].sum(1)
    run(shifted_scan, x, totals, grid=2, first=first, backwards=backwards, target=target)
    np.testing.assert_array_equal(x, wanted)
    np.testing.assert_array_equal(totals, before)


@pytest.mark.parametrize(("tiles", "loops"), [(2, False), (40, True)])
def test_only_the_peeled_tile_of_a_row_tests_its_bounds(tiles, loops):
    x = np.zeros((4096, tiles * 1024 + 4), np.float32)
    code = ptx(two_walks, x, x.copy(), grid=len(x))
    blocks = re.findall(r"^(\$L__BB\w+):(.*?)(?=^\$L__BB|\Z)", code, re.DOTALL | re.MULTILINE)
    # A loop with no branch inside is a block that jumps to itself.
    assert (
        any("st.global" in body and re.search(rf"bra\s+{re.escape(label)};", body) for label, body in blocks) == loops
    )


@T.kernel
def doubled_walk(x, out):
    for start in range(T.block_id() * 512, x.shape[0], T.grid_dim() * 512):
        out[start : start + 512] = 2 * x[start : start + 512]


def test_a_loop_that_stores_one_tile_after_another_has_no_barrier(run):
    x, out = np.arange(5000, dtype=np.float32), np.zeros(5000, np.float32)
    assert "bar.sync" not in ptx(doubled_walk, x, out, grid=3)
    run(doubled_walk, x, out, grid=3)
    np.testing.assert_array_equal(out, 2 * x)


@T.kernel
def scan_rows(x, out, *, height):
    out[:height, :27] = T.cumsum(x[:height, :27])


@pytest.mark.parametrize(
    ("height", "order"), [(8, "ld st"), (16, "ld pmevent st"), (32, "ld pmevent pmevent st"), (512, "ld st")]
)
def test_many_accesses_go_in_bursts_unless_they_would_spill(run, height, order):
    x, out = np.ones((height, 27), np.float32), np.zeros((height, 27), np.float32)
    code = scan_rows.compile(x, out, height=height, threads=128, target="sm_90").asm
    steps = " ".join(re.findall(r"\b(ld(?=\.global)|st(?=\.global)|pmevent)", code))
    assert re.sub(r"(ld|st)( \1)+", r"\1", steps) == order
    run(scan_rows, x, out, height=height, threads=128)
    np.testing.assert_array_equal(out, x.cumsum(1))


@T.kernel
def long_sums(x, out):
    total = T.full((), 0, T.float32)
    for first in range(0, x.shape[1], WIDTH):
        total += T.reduce_sum(x[T.block_id(), first : first + WIDTH])
    out[T.block_id()] = total


@pytest.mark.parametrize(("height", "threads", "prefetches"), [(140, 512, True), (140, 256, False), (4, 512, False)])
def test_a_large_block_prefetches_its_next_tile(run, height, threads, prefetches):
    x, out = np.ones((height, 4 * WIDTH + 40), np.float32), np.zeros(height, np.float32)
    assert ("prefetch" in long_sums.compile(x, out, grid=height, threads=threads, target="sm_90").asm) == prefetches
    run(long_sums, x, out, grid=height, threads=threads, check_races=False)
    np.testing.assert_array_equal(out, x.shape[1])


def test_a_second_walk_along_misaligned_rows_streams_too(run):
    x, out = rows(129, WIDTH + 1), rows(129, WIDTH + 1)
    code = ptx(two_walks, x, out, grid=4)
    assert "st.global.cs.v4" in code
    assert not re.search(r"st\.global\.(v|b)", code)
    x[:4] = np.arange(WIDTH + 1) % 7
    run(two_walks, x, out, grid=4, check_races=False)
    np.testing.assert_array_equal(out[:4], x[:4] + x[:4].sum(1, keepdims=True))
