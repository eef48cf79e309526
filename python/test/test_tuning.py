"""Optional arrays, grids that follow the constants, tuning, and the cache on disk."""

import os
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import tile_mlir as T
from tile_mlir import _autotune, _disk
from tile_mlir._module import Module


def accumulate(x, bias, total, *, block=16):
    values = T.load(x.at[T.block_id() * block], block)
    if bias is not None:
        values += T.load(bias.at[T.block_id() * block], block)
    T.atomic_add(total, T.reduce_sum(values, keepdims=True), memory_order="relaxed")


def blocks_of(x):
    return lambda constants: T.ceildiv(len(x), constants["block"])


X = np.arange(40, dtype=np.int32)
CONFIGS = [{"block": 8, "threads": 4}, {"block": 32, "threads": 8}, {"block": 16, "threads": 4}]


@pytest.fixture
def kernel():
    return T.kernel(threads=4)(accumulate)


@pytest.fixture
def total():
    return np.zeros(1, np.int32)


@pytest.fixture
def cache(monkeypatch, tmp_path):
    """Turns the disk cache on, and lists its files."""
    monkeypatch.setenv("TILE_CACHE_DIR", str(tmp_path))
    monkeypatch.delenv("TILE_CACHE_BYTES")
    return lambda: sorted(path for path in tmp_path.rglob("*") if path.is_file())


def test_an_array_may_be_none(kernel, total):
    for bias, expected in [(None, 780), (X, 1560), (None, 780)]:
        total[0] = 0
        kernel.launch(X, bias, total, grid=3)
        assert total[0] == expected
    module = kernel.compile(X, None, total, target="sm_90")
    module.launch("accumulate", X, None, total, grid=3)
    assert total[0] == 1560 and module.kernels == {"accumulate": ["x", "total"]}
    with pytest.raises(T.LaunchError, match="argument 2 'total' of 'accumulate' cannot be passed"):
        kernel.launch(X, None, "text", grid=1)


def test_which_array_is_none_matters():
    @T.kernel(threads=1)
    def mark(a, b):
        (b if a is None else a)[0] = 2 if a is None else 1

    out = np.zeros(2, np.int32)
    mark.launch(out[:1], None, grid=1)
    mark.launch(None, out[1:], grid=1)
    assert out.tolist() == [1, 2]


def test_the_grid_may_follow_the_constants(kernel, total):
    seen = []
    for options in {}, {"block": 8, "threads": 2}:
        kernel.launch(X, None, total, grid=lambda given: seen.append(given) or blocks_of(X)(given), **options)
    assert total[0] == 2 * 780 and seen == [{"block": 16, "threads": 4}, {"block": 8, "threads": 2}]
    assert b"array<i32: 3, 1, 1>" in kernel.compile(X, None, total, target="sm_90", grid=blocks_of(X)).source


@pytest.fixture
def grids(monkeypatch):
    """Lists the grid of each run, and gives tuning a clock by which a run takes a second for each block."""
    grids, start = [], Module._start

    def record(module, name, arguments, grid, *rest):
        grids.append(grid[0])
        start(module, name, arguments, grid, *rest)

    monkeypatch.setattr(Module, "_start", record)
    monkeypatch.setattr(_autotune, "time", SimpleNamespace(perf_counter=lambda: sum(grids)))
    return grids


def test_the_fastest_runs_once(kernel, total, grids):
    tuned = T.autotune(CONFIGS)(kernel)
    assert tuned.tune(X, None, total, grid=blocks_of(X)) == CONFIGS[1] and total[0] == 0 and set(grids) == {5, 2, 3}
    grids.clear()
    tuned.launch(X, None, total, grid=blocks_of(X))
    assert total[0] == 780 and grids == [2]


def test_every_run_starts_from_the_same_arrays():
    @T.autotune([{"threads": 1}, {"threads": 2}])
    @T.kernel
    def step(counter, same):
        T.device_assert(same[0] == 7, "the counter was not restored")
        T.sync_threads()
        T.store(counter, T.load(counter, 1) + 1)

    whole = np.full(4, 7)
    step.launch(whole[::2], whole, grid=1)
    assert whole.tolist() == [8, 7, 7, 7]


def test_a_kernel_with_a_workspace_is_tuned(total):
    @T.autotune(CONFIGS)
    @T.kernel
    def add_up(x, bias, total, *, block):
        part = T.reduce_sum(T.load(x.at[T.block_id() * block], block), keepdims=True)
        whole, has_it = T.grid_reduce(part, "sum")
        if has_it:
            T.store(total, T.load(total, 1) + whole)

    add_up.launch(X, None, total, grid=blocks_of(X))
    assert total[0] == 780


def test_masked_elements_are_restored(kernel):
    total = np.ma.array([0], np.int32, mask=[True], hard_mask=True)
    T.autotune(CONFIGS)(kernel).launch(X, None, total, grid=blocks_of(X))
    assert total.data[0] == 780


def test_arrays_are_restored_after_a_fault():
    @T.autotune([{"threads": 1}, {"threads": 2}])
    @T.kernel
    def faulty(out):
        out[0] = 1
        T.device_assert(out[0] == 0, "no good")

    out = np.zeros(1)
    with pytest.raises(T.LaunchError, match="no good"):
        faulty.launch(out, grid=1)
    assert out[0] == 0


@pytest.mark.parametrize(("key", "is_timed"), [(None, [False, True]), (["x"], [True, True]), ([], [False, False])])
def test_keys(kernel, total, grids, key, is_timed):
    tuned = T.autotune(CONFIGS[:2], key)(kernel)
    tuned.launch(X, None, total, grid=1)
    for x, expected in zip((X[:33], X[:32]), is_timed, strict=True):
        grids.clear()
        tuned.launch(x, None, total, grid=1)
        assert (len(grids) > 1) == expected


def test_a_configuration_that_does_not_compile_is_left_out(kernel, total):
    assert T.autotune([{"threads": 2048}, {"threads": 4}])(kernel).tune(X, None, total, grid=1) == {"threads": 4}
    with pytest.raises(T.CompileError, match="1024"):
        T.autotune([{"threads": 2048}, {"threads": 4096}])(kernel).launch(X, None, total, grid=1)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda kernel: T.autotune(CONFIGS)(accumulate), "above @T.kernel"),
        (lambda kernel: T.autotune([])(kernel), "one or more dicts"),
        (lambda kernel: T.autotune({"block": [8, 16]})(kernel), "one or more dicts"),
        (lambda kernel: T.autotune([{"grid": 1}])(kernel), "cannot set 'grid'"),
        (lambda kernel: T.autotune(CONFIGS, ["y"])(kernel), "names among"),
        (lambda kernel: T.autotune(CONFIGS)(kernel).launch(X, None, X, grid=1, block=8), "'block' .* is tuned"),
        (lambda kernel: T.autotune([{"blok": 8}])(kernel).launch(X, None, X, grid=1), "unexpected keyword"),
    ],
)
def test_bad_tuning(kernel, misuse, message):
    with pytest.raises((TypeError, ValueError), match=message):
        misuse(kernel)


def test_choices_persist(cache, total, grids):
    for is_timed in True, False:
        grids.clear()
        T.autotune(CONFIGS)(T.kernel(accumulate)).launch(X, None, total, grid=blocks_of(X))
        assert (len(grids) > 1, grids[-1]) == (is_timed, 2)


@pytest.fixture
def lowered(monkeypatch):
    """Has an item for each time that the compiler's pipeline runs."""
    runs, lower = [], Module._lower
    monkeypatch.setattr(Module, "_lower", lambda *arguments: runs.append(1) or lower(*arguments))
    return runs


def strided_copy(x, out):
    T.store(out, T.load(x, 64))


def describe(target):
    types = [T.ArrayType(T.float32, 1, "none")] * 2
    module = T.kernel(threads=4)(strided_copy).compile(*types, target=target)
    return module.asm, module.llvm, module.remarks, module.kernels, module.workgroup_memory


@pytest.mark.parametrize("chip", ["sm_90", "gfx942"])
def test_code_is_compiled_once(cache, lowered, chip):
    first = describe(chip)
    (entry,) = cache()
    written = entry.stat().st_ino
    assert describe(chip) == first and len(lowered) == 1 and entry.stat().st_ino == written


def test_the_saved_code_is_what_is_used(cache):
    describe("sm_90")
    (entry,) = cache()
    data = entry.read_bytes().partition(b"\n")[2].replace(b"Generated by", b"Recovered by")
    entry.write_bytes(_disk.checksum(entry, data) + b"\n" + data)
    assert "Recovered by" in describe("sm_90")[0]


def test_a_restored_kernel_runs_and_locates_faults(cache, lowered):
    def shift(x):
        cells = T.alloc_shared(20_000, x.dtype)
        cells[0] = x[x[0]]
        x[0] = cells[0]

    for _ in range(2):
        kernel, x = T.kernel(threads=1)(shift), np.array([1, 5], np.int32)
        kernel.launch(x, grid=1)
        with pytest.raises(T.LaunchError, match=r"cells\[0\] = x\[x\[0\]\]"):
            kernel.launch(x, grid=1)
    assert len(lowered) == 1


def test_other_bytes_are_not_taken_for_a_program(cache):
    describe("sm_90")
    (entry,) = cache()
    entry.write_bytes(_disk.checksum(entry, data := b"[]\njunk") + b"\n" + data)
    with pytest.raises(T.CompileError, match="not a saved program"):
        describe("sm_90")


def test_the_target_and_the_build_are_in_the_key(cache, lowered, monkeypatch):
    describe("sm_90"), describe("sm_80")
    monkeypatch.setattr(_disk, "BUILD", "another")
    describe("sm_90")
    assert len(lowered) == len(cache()) == 3


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"ld.", b"st.")]
)
def test_a_damaged_entry_is_rebuilt(cache, lowered, damage):
    first = describe("sm_90")
    (entry,) = cache()
    entry.write_bytes(damage(entry.read_bytes()))
    assert describe("sm_90") == describe("sm_90") == first and len(lowered) == 2


def test_the_cache_is_bounded(cache, monkeypatch, tmp_path):
    monkeypatch.setenv("TILE_CACHE_BYTES", str(limit := _disk.FOLDERS * 4000))
    foreign = _disk.path_of("used").with_name("notes.txt")
    _disk.write("used", b"kept")
    foreign.write_bytes(b"mine")
    for number in range(200):
        _disk.write(number, bytes(1000))
        os.utime(_disk.path_of(number), (number, number))
        assert _disk.read("used") == b"kept"
    assert limit / 2 < sum(path.stat().st_size for path in cache()) <= limit and foreign.exists()
    assert _disk.read(0) is None and _disk.read(199) == bytes(1000)


def test_the_cache_can_be_off_or_out_of_reach(cache, monkeypatch, tmp_path):
    monkeypatch.setenv("TILE_CACHE_BYTES", "0")
    first = describe("sm_90")
    assert not cache()
    monkeypatch.setenv("TILE_CACHE_BYTES", "1 GB")
    with pytest.raises(ValueError, match="TILE_CACHE_BYTES must be"):
        describe("sm_90")
    monkeypatch.delenv("TILE_CACHE_BYTES")
    (tmp_path / "file").touch()
    monkeypatch.setenv("TILE_CACHE_DIR", str(tmp_path / "file"))
    assert describe("sm_90") == first


def test_processes_share_the_cache(cache, monkeypatch):
    """Each keeps replacing and pruning what the others read."""
    monkeypatch.setenv("TILE_CACHE_BYTES", str(_disk.FOLDERS * 50_000))
    script = """if True:
        import os
        from tile_mlir import _disk
        parent = os.fork()
        hits = 0
        for turn in range(400):
            key = turn * 7 % 60
            _disk.write(key, bytes([key]) * 20_000)
            data = _disk.read(key)
            assert data in (None, bytes([key]) * 20_000)
            hits += data is not None
        assert hits > 200 and not (parent and os.wait()[1])"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)
    assert all("." not in path.name for path in cache())
