"""Launches get variants that promise what they show, and every launch is checked against its kernel's promises."""

import pickle
import re

import numpy as np
import pytest

import tile_mlir as T
from tile_mlir._module import Module
from tile_mlir._promises import EXACT_SHAPES
from tile_mlir._variants import MOST_VARIANTS

INT32 = "2147483647"


def aligned(shape, dtype=np.int32, past=0):
    """Counts up from an address that is `past` bytes beyond a multiple of 16."""
    size = np.prod(shape, dtype=int) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 32, np.uint8)
    array = memory[-memory.ctypes.data % 16 + past :][:size].view(dtype).reshape(shape)
    array.flat = range(array.size)
    return array


@pytest.fixture
def launched(monkeypatch):
    """The kernel's line of MLIR, for each launch."""
    lines, start = [], Module._start

    def record(module, *arguments, **options):
        lines.append(re.sub(r" loc\([^()]*(\([^()]*\))?\)", "", module.source.decode().splitlines()[1]))
        start(module, *arguments, **options)

    monkeypatch.setattr(Module, "_start", record)
    return lines


def promises(line):
    """Those of each parameter."""
    return [each.partition("{")[2] for each in line.partition(" kernel ")[0].split("%")[1:]]


@pytest.fixture
def nothing():
    return T.kernel(threads=1)(lambda *arguments: None)


@pytest.fixture
def add_rows():
    @T.kernel(threads=4)
    def add_rows(x, out, n):
        row = T.block_id()
        T.store(out.at[row, 0], T.load(x.at[row, 0], (1, 32)) + n.astype(T.int32))

    return add_rows


def test_a_first_launch_is_exact(nothing, launched):
    nothing.launch(aligned((3, 40), past=8)[:, :24], aligned(()), 48, -3, 1.5, np.uint8(200), grid=(5, 2))
    matrix, scalar, positive, negative, *others = promises(launched[0])
    assert matrix == (
        "tile.align = 8, tile.distinct, tile.sizes = [#tile.range<3 to 3>, #tile.range<24 to 24>], "
        "tile.strides = [#tile.range<40 to 40>, #tile.range<1 to 1>]}, "
    )
    assert scalar == "tile.align = 16, tile.distinct}, "
    assert f"<0 to {INT32} multiple 16>" in positive and f"<-2147483648 to {INT32}>" in negative
    assert others == ["", ""] and "known_grid_size = array<i32: 5, 2, 1>" in launched[0]


def test_only_arrays_that_overlap_lose_distinct(nothing, launched):
    x, y = aligned(8), aligned(8)
    for arrays, expected in [((x[:4], y, x[4:]), "+++"), ((x[:4], y, x[3:7]), "-+-"), ((x[::-1], x[:1], x[:0]), "--+")]:
        nothing.launch(*arrays, grid=1)
        assert "".join("-+"["distinct" in each] for each in promises(launched[-1])) == expected


def test_what_varies_is_generalised(nothing, launched):
    for rows in [*range(1, EXACT_SHAPES + 1), 24, 40, 7, 32, 9, 64, 1]:
        nothing.launch(aligned((rows, 12)), grid=rows)
    eights, also_eights, odd, sixteens, also_odd, also_sixteens, first = launched[EXACT_SHAPES:]
    assert (eights, odd, sixteens, first) == (also_eights, also_odd, also_sixteens, launched[0])
    for line, multiple in [(eights, " multiple 8"), (odd, ""), (sixteens, " multiple 16")]:
        assert f"sizes = [#tile.range<1 to {INT32}{multiple}>, #tile.range<12 to 12>]" in line and "grid" not in line


def test_a_misaligned_launch_does_not_slow_aligned_ones(nothing, launched):
    for past in (4, 0, 12):
        nothing.launch(aligned(8, past=past), grid=1)
    assert [re.search(r"align = (\d+)", line)[1] for line in launched] == ["4", "16", "4"]


def test_a_counter_takes_two_variants(nothing, launched):
    for step in range(40):
        nothing.launch(step, grid=1)
    assert len(set(launched)) == 2


@pytest.mark.parametrize(
    "numbers", [(5, -(1 << 63), 1 << 31), (np.uint32(1), np.uint32(3 << 30)), (np.uint64(-1 % (1 << 64)),)]
)
def test_integers_of_any_size_arrive(numbers):
    @T.kernel(threads=1)
    def halve(out, n):
        out[0] = (n // 2).astype(T.int64)

    out = np.zeros(1, np.int64)
    for number in numbers:
        halve.launch(out, number, grid=1)
        assert out[0] == int(number) // 2


def test_variants_are_bounded_and_right(add_rows, launched, random):
    for _ in range(60):
        rows, width, pitch = random.integers(1, 4), random.choice([0, 1, 6, 12, 16, 24, 32]), random.integers(33, 49)
        x, out = (aligned((rows + 1, pitch), past=random.choice([0, 4, 8]))[:, :width] for _ in range(2))
        out = x if random.random() < 0.3 else out
        n = int(random.integers(-40, 40))
        expected = np.concatenate([x[:rows] + n, out[rows:]])
        if width:
            add_rows.launch(x, out, n, grid=int(rows))
        assert (out == expected).all()
    assert len(set(launched)) == MOST_VARIANTS + 1 and any("tile." not in line for line in launched)


def test_compile_shows_what_a_launch_runs(add_rows, launched):
    arguments = aligned((2, 8)), aligned((2, 8)), 3
    shown = add_rows.compile(*arguments, target="sm_90", grid=2)
    add_rows.launch(*arguments, grid=2)
    shown.launch("add_rows", *arguments, grid=2)
    assert launched[0] == launched[1] and b"known_grid_size = array<i32: 2, 1, 1>" in shown.source
    assert b"known_grid_size" not in add_rows.compile(*arguments, target="sm_90").source
    assert "tile.align" not in add_rows.trace(*arguments)


def test_a_compiled_variant_is_never_wrong_on_other_arrays(add_rows, launched):
    module = pickle.loads(pickle.dumps(add_rows.compile(aligned((2, 8)), aligned((2, 8)), 0, target="sm_90")))
    assert module.kernels == {"add_rows": ["x", "out", "n"]}
    assert re.findall(r"\.entry (\w+)", module.asm) == ["add_rows_specialized"]
    x = aligned((3, 5), past=4)
    module.launch("add_rows", x, x, 1, grid=3)
    assert x.ravel().tolist() == list(range(1, 16)) and "tile." not in launched[0]


PROMISED = """gpu.module @m {
  gpu.func @k(%x: memref<?x?xi32, strided<[?, 1]>> {tile.align = 16, tile.distinct,
                  tile.sizes = [#tile.range<1 to 4>, #tile.range<4 to 4>],
                  tile.strides = [#tile.range<0 to 64 multiple 4>, #tile.range<1 to 1>]},
              %y: memref<?x?xi32, strided<[?, 1]>>, %n: i8 {tile.range = #tile.range<-4 to 8 multiple 2>}) kernel {
    gpu.return
  }
}"""
X, Y = aligned((8, 8)), aligned((4, 6))


@pytest.fixture(scope="module")
def promised():
    return T.compile(PROMISED, "sm_90")


@pytest.mark.parametrize("arguments", [(X[:4, :4], X[:, 4:], 8), (Y[:1, :4], X, 254)])
def test_kept_promises_are_accepted(promised, arguments):
    promised.launch("k", *arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X[:4, 1:5], Y, 0), "'x' .* aligned to 16 bytes, but got an array that starts 4 past that"),
        ((X[:5, :4], Y, 0), "'x' .* size along axis 0 is from 1 to 4, but got 5"),
        ((X[:4], Y, 0), "'x' .* size along axis 1 is 4, but got 8"),
        ((Y[:, :4], X, 0), "'x' .* stride along axis 0 is a multiple of 4 from 0 to 64, but got 6"),
        ((X[:4, :4], X[3:, 3:], 0), "'x' .* distinct, but overlaps argument 1 'y'"),
        ((X[:4, :4], Y, 3), "'n' .* promised to be a multiple of 2 from -4 to 8, but got 3"),
        ((X[:4, :4], Y, 128), "'n' .* but got -128"),
    ],
)
def test_broken_promises_are_refused(promised, arguments, message):
    with pytest.raises(T.LaunchError, match=message):
        promised.launch("k", *arguments)
