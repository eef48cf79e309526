"""Kernels whose blocks work in clusters."""

import numpy as np
import pytest

import tile_mlir as T


@T.kernel(threads=40, cluster=4)
def log_sum_exp(x, out):
    def merge(first, second):
        peak = T.maximum(first[0], second[0], nan_propagate=True)
        return peak, first[1] * T.exp(first[0] - peak) + second[1] * T.exp(second[0] - peak)

    values = T.load(x.at[T.cluster_id(), T.cluster_block_id() * 100], 100)
    own = T.reduce_max(values, nan_propagate=True)
    peak, total = T.cluster_reduce((own, T.reduce_sum(T.exp(values - own))), merge)
    T.store(out.at[T.block_id()], peak + T.log(total))


def test_a_maximum_and_a_sum(run, random):
    x, out = random.normal(size=(2, 400)), np.zeros(8)
    run(log_sum_exp, x, out, grid=8)
    np.testing.assert_allclose(out, np.log(np.exp(x).sum(1)).repeat(4))


def test_they_take_one_exchange():
    matrix, vector = T.ArrayType(T.float32, 2), T.ArrayType(T.float32, 1)
    asm = log_sum_exp.compile(matrix, vector, target="sm_90").asm
    assert asm.count("mbarrier.try_wait") == 1 and "barrier.cluster.arrive;" not in asm


@T.kernel(threads=8)
def scans(x, tiles, threads):
    before, total = T.cluster_scan(T.load(x.at[T.block_id(), 0], 8), "sum", exclusive=True, total=True)
    T.store(tiles.at[T.block_id(), 0], 1000 * total + before)
    own = x[T.block_id(), T.thread_id()]
    threads[T.block_id(), T.thread_id()] = 1000 * T.cluster_reduce(own, "max") + T.cluster_scan(own, "sum")


@T.kernel(threads=32)
def histogram(keys, out):
    """Each block of a cluster keeps 8 of the bins."""
    bins = T.alloc_shared(8, T.int32)
    T.store(bins, T.full(8, 0, T.int32))
    T.sync_cluster()
    key = keys[T.block_id(), T.thread_id()] % (8 * T.cluster_dim())
    T.atomic_add(T.peer(bins, key // 8).at[key % 8], 1, memory_order="relaxed", scope="cluster")
    T.sync_cluster()
    T.store(out.at[T.block_id() * 8], T.load(bins, 8))


@pytest.mark.parametrize(("cluster", "chip"), [(3, "sm_90"), (1, "sm_90"), (1, "sm_75"), (1, "gfx942")])
def test_a_launch_gives_the_size(request, run, random, cluster, chip):
    options = {"grid": 6, "cluster": cluster, "target": None if request.config.getoption("--gpu") else chip}
    x = random.integers(0, 9, (6 // cluster, cluster, 8))
    tiles, threads = np.zeros((2, 6, 8), np.int64)
    run(scans, x.reshape(6, 8), tiles, threads, **options)
    assert np.array_equal(tiles.reshape(x.shape), 1000 * x.sum(1, keepdims=True) + x.cumsum(1) - x)
    flat = x.reshape(len(x), -1)
    assert np.array_equal(threads.reshape(flat.shape), 1000 * flat.max(1, keepdims=True) + flat.cumsum(1))

    keys, counts = random.integers(0, 8 * cluster, (6, 32)), np.zeros(48, np.int32)
    run(histogram, keys, counts, **options)
    wanted = [np.bincount(each, minlength=8 * cluster) for each in keys.reshape(len(x), -1)]
    assert np.array_equal(counts, np.concatenate(wanted))


def test_a_module_takes_the_size():
    module = T.compile(scans.trace(*[T.ArrayType(T.int64, 2)] * 3), "sm_90")
    tiles, threads = np.zeros((2, 4, 8), np.int64)
    module.launch("scans", np.ones((4, 8), np.int64), tiles, threads, grid=4, cluster=2)
    assert tiles[:, 0].tolist() == [2000, 2001] * 2


def test_refusals():
    arrays = np.ones((3, 18, 8), np.int64)
    for error, words, options in [
        (T.LaunchError, "not a multiple of known_cluster_size", {"cluster": 4}),
        (T.LaunchError, "a cluster has 1 to 8 blocks", {"cluster": [9, 1, 1]}),
        (T.Error, "cluster", {"cluster": 0}),
        (T.CompileError, "needs clusters, which gfx942 lacks", {"cluster": 2, "target": "gfx942"}),
        (TypeError, "cluster must be an integer", {"cluster": 2.0}),
    ]:
        with pytest.raises(error, match=words):
            scans.launch(*arrays, grid=18, **options)
    assert (arrays == 1).all()
    with pytest.raises(TypeError, match="peer takes a buffer from"):
        T.kernel(lambda x: T.peer(x, 0)).trace(arrays[0])


def test_a_constant_may_be_called_cluster(run):
    @T.kernel(threads=1)
    def label(out, *, cluster=5):
        out[T.block_id()] = 100 * T.cluster_dim() + (7 if cluster is None else cluster)

    out = np.zeros(3, np.int64)
    for given, wanted in [({}, 105), ({"cluster": 0}, 100), ({"cluster": 30}, 130), ({"cluster": None}, 107)]:
        run(label, out, grid=3, **given)
        assert (out == wanted).all()
