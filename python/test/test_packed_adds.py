"""A large launch of f16 or bf16 adds looks for NaNs first, and keeps the bits of any that it does not add to."""

from contextlib import nullcontext

import ml_dtypes
import numpy as np
import pytest

import tile_mlir as T

SIGNALLING_NANS = {np.float16: 0xFC01, ml_dtypes.bfloat16: 0xFF81}
TILE = 128


@T.kernel(threads=64)
def count_twice(keys, used, out, others):
    """Adds to the even columns of two arrays. `keys` is long, so the launch counts as large."""
    for first in range(T.block_id() * TILE, used, T.grid_dim() * TILE):
        slots = 2 * keys[first : first + TILE]
        row, column = slots // out.shape[1], slots % out.shape[1]
        T.atomic_add(out.at[row[:, None], column[:, None]], 1, memory_order="relaxed")
        T.atomic_add(others.at[slots], -1, memory_order="relaxed")


@pytest.mark.parametrize("dtype", SIGNALLING_NANS)
@pytest.mark.parametrize("nan", [None, 1, 1101, 2999])
@pytest.mark.parametrize("blocks", [1, 3, 96])
def test_neighbours_keep_their_bits(run, random, dtype, nan, blocks):
    keys, used = np.zeros(1 << 21, np.int32), 96 * TILE
    keys[:used] = random.integers(0, 1500, used)
    if nan:
        keys[:used:TILE] = nan // 2
    out, others = np.zeros((3, 1000), dtype), np.zeros(3000, dtype)
    wanted = np.zeros((2, 3000), dtype)
    wanted[:, ::2] = np.bincount(keys[:used], minlength=1500) * np.array([[1], [-1]])
    if nan:
        out.view(np.uint16).flat[nan] = wanted.view(np.uint16)[0, nan] = SIGNALLING_NANS[dtype]
    run(count_twice, keys, used, out, others, grid=blocks)
    np.testing.assert_array_equal(np.stack([out.ravel(), others]).view(np.uint16), wanted.view(np.uint16))


@pytest.mark.parametrize(("length", "searches"), [(1 << 21, True), (1 << 20, False)])
def test_only_a_large_launch_takes_a_workspace(length, searches):
    arrays = np.zeros(length, np.int32), 0, np.zeros((3, 1000), np.float16), np.zeros(3000, np.float16)
    module = count_twice.compile(*arrays, grid=96, target="sm_90")
    assert (module.workspace["count_twice"].fixed_bytes > 0) == searches
    assert ("red.relaxed.gpu.global.add.noftz.f16x2" in module.asm) == searches
    assert count_twice.compile(*arrays, grid=96, target="gfx942").workspace["count_twice"].fixed_bytes == 0


@T.kernel
def add_rows(keys, out, *, privatize):
    with T.privatize(out) if privatize else nullcontext():
        for first in range(0, keys.shape[0], 64):
            T.atomic_add(out.at[keys[first : first + 64], :8], 1, memory_order="relaxed")


@pytest.mark.parametrize("privatize", [False, True])
@pytest.mark.parametrize(("offset", "pitch"), [(0, 7), (1, 7), (1, 9)])
def test_a_word_may_span_two_rows_but_no_gap(request, privatize, offset, pitch):
    """Only even rows are added to. All else is NaN, in the array and around it."""
    memory = np.full(offset + 5 * pitch + 1, SIGNALLING_NANS[np.float16], np.uint16).view(np.float16)

    def view(flat):
        return flat[offset:-1].reshape(5, pitch)[:, :7]

    view(memory)[::2] = 0
    wanted, keys = memory.copy(), np.arange(1536, dtype=np.int32) % 3 * 2
    view(wanted)[::2] = 512
    if request.config.getoption("--gpu"):
        import torch

        on_gpu = torch.from_numpy(memory).cuda()
        add_rows.launch(torch.from_numpy(keys).cuda(), view(on_gpu), grid=1, privatize=privatize)
        memory = on_gpu.cpu().numpy()
    else:
        T.Kernel(add_rows.function, check_races=True).launch(keys, view(memory), grid=1, privatize=privatize)
    np.testing.assert_array_equal(memory.view(np.uint16), wanted.view(np.uint16))


def test_merged_rows_reach_memory_in_pairs():
    code = add_rows.compile(np.zeros(1536, np.int32), np.zeros((5, 7), np.float16), target="sm_90", privatize=True).asm
    assert ".shared" in code
    assert "global.add.noftz.f16x2" in code


@pytest.mark.parametrize(("blocks", "cluster"), [(96, None), (96, 2), (5, None)])
def test_a_compiled_variant_takes_clusters_and_leaves_its_workspace_clear(blocks, cluster):
    """With 5 blocks the general code runs, which has no workspace."""
    arrays = np.zeros(1 << 21, np.int32), TILE, np.zeros((3, 1000), np.float16), np.zeros(3000, np.float16)
    module = count_twice.compile(*arrays, grid=96, target="sm_90")
    workspace = np.zeros(module.workspace["count_twice"].fixed_bytes, np.int8)
    module.launch("count_twice", *arrays, workspace, grid=blocks, cluster=cluster)
    assert (arrays[2][0, 0], arrays[3][0]) == (TILE, -TILE)
    assert not workspace.any()


def test_one_row_of_an_odd_width_is_added_in_pairs():
    @T.kernel
    def add_row(x, keys, out):
        T.atomic_add(out.at[keys[T.block_id()], :1024], x[T.block_id(), :1024], memory_order="relaxed")

    arrays = np.ones((3, 1001), np.float16), np.array([1, 0, 1], np.int32), np.zeros((2, 1001), np.float16)
    add_row.launch(*arrays, grid=3)
    np.testing.assert_array_equal(arrays[2], np.broadcast_to([[1], [2]], (2, 1001)))
    assert add_row.compile(*arrays, grid=3, target="sm_90").asm.count("add.noftz.f16x2") == 1024 // 128
