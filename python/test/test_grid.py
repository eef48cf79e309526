"""`T.grid_reduce` and `T.grid_scan`: their axes, their workspace, and the kernels that misuse them."""

import numpy as np
import pytest

import tile_mlir as T


@T.kernel(threads=4)
def totals(x, before, total, lasts, *, along=None):
    block = T.block_id(2), T.block_id(1), T.block_id(0)
    own = T.load(x.at[*block, 0], 2)
    T.store(before.at[*block, 0], T.grid_scan(own, "sum", along=along))
    line = [0 if along in (None, 2 - axis) else each for axis, each in enumerate(block)]
    combined, is_last = T.grid_reduce(own, "sum", along=along)

    @T.when(is_last)
    def _():
        T.store(total.at[*line, 0], combined)
        T.atomic_add(lasts, T.full((), 1, T.int32), memory_order="relaxed")


def arrays_for(x):
    return x, np.zeros_like(x), np.zeros_like(x), np.zeros(1, np.int32)


def check_totals(x, before, total, lasts, along=None):
    if along is None:
        x, before, total, along = x.reshape(1, 1, -1, 2), before.reshape(1, 1, -1, 2), total[:1, :1, :1], 0
    assert np.array_equal(before, x.cumsum(2 - along) - x)
    assert np.array_equal(total.take(0, 2 - along), x.sum(2 - along))
    assert lasts[0] == x.size // 2 // x.shape[2 - along]


@pytest.mark.parametrize(("along", "grid"), [(None, (3, 2, 4)), (0, (37, 2, 2)), (1, (2, 9, 3)), (2, (3, 1, 5))])
def test_axes(run, random, along, grid):
    arrays = arrays_for(random.integers(-99, 99, (*grid[::-1], 2)).astype(np.int32))
    run(totals, *arrays, grid=grid, along=along)
    check_totals(*arrays, along)


def test_a_workspace_of_the_hosts_serves_any_grid(random):
    types = [T.ArrayType(T.int32, rank) for rank in (4, 4, 4, 1)]
    module = T.compile(totals.trace(*types), "gfx1100", check_races=True)
    assert module.kernels["totals"][-1] == "workspace"
    fixed_bytes, bytes_per_block = module.workspace["totals"]
    memory = np.zeros(fixed_bytes + 70 * bytes_per_block, np.uint8)
    for blocks in 70, 1, 33, 64, 2:
        arrays = arrays_for(random.integers(-99, 99, (1, 1, blocks, 2)).astype(np.int32))
        module.launch("totals", *arrays, memory[: fixed_bytes + blocks * bytes_per_block], grid=blocks)
        check_totals(*arrays)
        assert not memory.any()

    for workspace, grid, message in [
        (memory, 71, f"'workspace' .* needs {fixed_bytes + 71 * bytes_per_block} bytes for 71 blocks"),
        (memory[4:], 2, "aligned to 16"),
        (memory + 1, 2, "must hold only zeros"),
        (memory, (1 << 16, 1 << 15), "at most 2147483647 blocks"),
    ]:
        with pytest.raises(T.LaunchError, match=message):
            module.launch("totals", *arrays, workspace, grid=grid)


def test_the_bits_do_not_depend_on_the_order_of_blocks(random, target):
    x = random.normal(size=(1, 1, 75, 2)).astype(np.float32)
    results = set()
    for seed in range(4):
        arrays = arrays_for(x)
        T.Kernel(totals.function, threads=4, seed=seed).launch(*arrays, grid=75, target=target)
        results.add(arrays[1].tobytes() + arrays[2].tobytes())
    assert len(results) == 1


def test_a_relaxed_reduction_of_two_levels(run):
    @T.kernel(threads=16)
    def count(out):
        total, is_last = T.grid_reduce(T.block_id().astype(T.int32), "sum", memory_order="relaxed")
        if is_last:
            T.store(out, total)

    module = count.compile(T.ArrayType(T.int32, 0), target="gfx942")
    out, workspace = np.zeros((), np.int32), np.zeros(4096, np.uint8)
    module.launch("count", out, workspace, grid=200)
    assert out == sum(range(200)) and not workspace.any()
    run(count, out, grid=129)
    assert out == sum(range(129))


def test_the_last_block_sees_what_the_others_wrote(run, target):
    @T.kernel(threads=8)
    def gather(mail, out):
        mail[T.block_id(), T.thread_id()] = T.block_id().astype(T.int32)
        _, is_last = T.grid_reduce(T.block_id().astype(T.int8), "max")
        T.when(is_last)(lambda: T.store(out, T.load(mail, (140, 8))))

    out = np.zeros((140, 8), np.int32)
    run(gather, np.zeros_like(out), out, grid=140, target=target)
    assert np.array_equal(out, np.indices(out.shape)[0])


def test_a_function_needs_an_identity(run):
    @T.kernel(threads=2)
    def previous(out, *, identity):
        own = T.full((), T.block_id().astype(T.int32))
        T.store(out.at[T.block_id()], T.grid_scan(own, lambda earlier, later: later, identity=identity))

    out = np.zeros(9, np.int32)
    run(previous, out, grid=9, identity=-1)
    assert list(out) == list(range(-1, 8))
    with pytest.raises(TypeError, match="a function needs it"):
        previous.trace(out, identity=None)


@pytest.mark.parametrize("op", [T.grid_reduce, T.grid_scan], ids=["grid_reduce", "grid_scan"])
def test_the_cpu_device_reports_blocks_that_skip(op):
    @T.kernel(threads=2)
    def maybe(flags):
        @T.when(flags[T.block_id()] != 0)
        def _():
            op(T.full((), 1, T.int32), "sum")

    for flags in [0, 0, 0], [1, 1, 1]:
        maybe.launch(np.array(flags), grid=3)
    for flags in [0, 1, 1], [1, 1, 0]:
        with pytest.raises(T.LaunchError, match=f"some blocks reach this {op.__name__}, and others skip it"):
            maybe.launch(np.array(flags), grid=3)


def test_prefetch_is_an_instruction_on_nvidia_and_harmless_elsewhere(run, target):
    @T.kernel(threads=4)
    def copy(x, out):
        T.prefetch(x.at[T.thread_id()])
        T.store(out, T.load(x, 4))

    x, out = np.arange(4.0), np.zeros(4)
    assert "prefetch.L2" in copy.compile(x, out, target="sm_80").asm.replace(".global", "")
    assert "s_endpgm" in copy.compile(x, out, target="gfx1201").asm
    run(copy, x, out, target=target)
    assert np.array_equal(out, x)
