"""`x[...]` against NumPy's own indexing, and the addresses that `x.at[...]` refuses."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tile_mlir as T

DTYPES = [np.int8, np.uint8, np.int16, np.int32, np.uint32, np.int64, np.uint64]
SQUARE = np.arange(64, dtype=np.int32).reshape(8, 8)


class Form:
    """A seeded index: NumPy's `key`, and the arrays from which `traced` makes the same key in a kernel."""

    def __init__(self, random, extents):
        # Equal extents let an index line up with the wrong axis unnoticed, so they are common here.
        shape = random.choice([3, 3, 4], random.integers(1, 4))
        self.key, self.arrays, self.makers = (), [], []
        for extent in extents:
            dtype = DTYPES[random.integers(len(DTYPES))]
            own = shape[random.integers(len(shape)) :]
            kept = random.random(len(own)) < 0.7
            kind = random.choice(["int", "numpy", "scalar", "rank 0", "tile"], p=[0.1, 0.1, 0.15, 0.05, 0.6])
            low = -extent if np.iinfo(dtype).min else 0
            array = random.integers(low, extent, own[kept] if kind == "tile" else (), dtype)
            new_axes = tuple(slice(None) if each else None for each in kept) if kind == "tile" else ()
            self.key += (array[new_axes],)
            self.arrays.append(array)
            self.makers.append((kind, array, new_axes))

    def traced(self, buffers):
        def make(buffer, kind, array, new_axes):
            if kind in ("int", "numpy"):
                return int(array) if kind == "int" else array[()]
            return buffer[()] if kind == "scalar" else T.load(buffer, array.shape)[new_axes]

        return tuple(make(buffer, *maker) for buffer, maker in zip(buffers, self.makers, strict=True))


@pytest.mark.parametrize("seed", range(40))
def test_reads_and_writes_as_numpy_does(run, seed):
    random = np.random.default_rng(seed)
    extents = random.integers(4, 8, 1 + seed % 3)
    x, form = random.permutation(extents.prod()).astype(np.int32).reshape(extents), Form(random, extents)
    wanted = x[form.key]
    # The value has the selection's last axes, so it is broadcast too.
    value = random.permutation(100)[: wanted.size].astype(np.int32).reshape(wanted.shape)
    value = value[(0,) * random.integers(wanted.ndim + 1) + (...,)].copy()

    @T.kernel(threads=32)
    def access(x, read, value, written, *buffers):
        key = form.traced(buffers)
        element = x[key]
        assert element.shape == wanted.shape
        T.store(read.at[(0,) * read.ndim], element if element.is_tile else T.full((), element))
        written[key] = T.load(value, shape) if shape or seed % 2 else value[()]

    shape, read, written = value.shape, np.zeros(wanted.shape, np.int32), np.full_like(x, -1)
    run(access, x, read, value, written, *form.arrays, check_races=np.unique(wanted).size == wanted.size)
    assert_array_equal(read, wanted)
    # NumPy does not promise which value lands where an element is named twice.
    choices = set(zip(np.ravel(wanted).tolist(), np.broadcast_to(value, wanted.shape).ravel().tolist(), strict=True))
    named = np.isin(x, wanted)
    assert set(zip(x[named].tolist(), written[named].tolist(), strict=True)) <= choices
    assert (written[~named] == -1).all()


CUBE = np.arange(6 * 7 * 8, dtype=np.int32).reshape(6, 7, 8)


@pytest.mark.parametrize(
    "key",
    [
        *("i : i + 3, 4, 0:8", "i, :5, 2:3", "-2:, -1, -5:-1", "-i - 3 : -i, 0:1, i", "i * i : i * i + 2, None, 1, :4"),
        *("5:0:-2, i + 4 : i : -1, 1:8:3", "0, 3::-1, :-4:-1", "rows, 1, 0:4", "0:2, rows - 7, 3", "rows, 0:2, -1"),
        *(
            "rows, rows + 1, 0:3",
            "rows[:, None], rows, 0:6:2",
            "0:2, rows[None], rows",
            "1, 2, 3, ...",
            "rows, :3, rows",
        ),
    ],
)
@pytest.mark.parametrize("is_shared", [False, True])
def test_slices_as_numpy_does(run, key, is_shared):
    rows = np.array([5, 0, 3])
    numpy_key = eval(f"np.s_[{key}]", {"np": np, "i": 2, "rows": rows})
    wanted, expected = CUBE[numpy_key], CUBE.copy()
    expected[numpy_key] += 1000

    @T.kernel(threads=32)
    def access(x, read, rows, i):
        held = T.alloc_shared(CUBE.shape, x.dtype) if is_shared else x
        held[:6, :7, :8] = x[:6, :7, :8]
        traced_key = eval(f"np.s_[{key}]", {"np": np, "i": i, "rows": rows[0:3]})
        assert held[traced_key].shape == wanted.shape
        T.store(read, held[traced_key])
        held[traced_key] += 1000
        T.store(x, held[...] if is_shared else x[:6, :7, :8])

    x, read = CUBE.copy(), np.zeros(wanted.shape, np.int32)
    run(access, x, read, rows, 2)
    assert_array_equal(read, wanted)
    assert_array_equal(x, expected)


def test_slices_skip_what_is_outside_and_take_options(run):
    @T.kernel(threads=32)
    def body(x, out, olds):
        first = T.block_id() * 4 - 1
        out[0:4, 0:10] = x[first + 6 : first + 10, 1, 0:10]
        out[4:8, 0:2] = T.load(x.at[first : first + 4, 1, -1:1], mask=T.iota((4, 1), 0) < 3, pad=-1)
        olds[0:2, 0:3] = T.atomic_add(x.at[0:2, 6, 0:3], T.iota(3), mask=T.iota(3) != 1, memory_order="relaxed")
        T.store(out.at[7, 9], T.load(x.at[0, 0, 1]))
        out[6, 6:10] = x[0, 0, first + 3 : first - 1 : -1]

    x, out, olds = CUBE.copy(), np.full((8, 10), 9), np.zeros((2, 3), np.int32)
    expected = out.copy()
    expected[:4], expected[4:, :2], expected[7, 9] = 0, -1, 1
    expected[0, :8], expected[5:7, 1] = CUBE[5, 1], CUBE[:2, 1, 0]
    expected[6, 6:] = 2, 1, 0, 0
    run(body, x, out, olds)
    assert_array_equal(out, expected)
    assert_array_equal(olds[:, ::2], CUBE[:2, 6, 0:3:2])
    assert_array_equal(x[:2, 6, :3] - CUBE[:2, 6, :3], [[0, 0, 2]] * 2)


def test_each_threads_negative_index_counts_from_the_end(run):
    @T.kernel(threads=8)
    def flip(x, out):
        i, staged = T.thread_id(), T.alloc_shared(8, x.dtype)
        staged[i - 3] = x[-1, ~i]
        T.sync_threads()
        out[np.int8(-2), -i] = staged[i] + staged[-1]

    out, expected, i = np.zeros_like(SQUARE), np.zeros_like(SQUARE), np.arange(8)
    staged = np.roll(SQUARE[-1, ::-1], -3)
    expected[-2, -i] = staged + staged[-1]
    run(flip, SQUARE, out)
    assert_array_equal(out, expected)


def test_an_element_named_twice_is_updated_once(run):
    @T.kernel
    def bump(x, at):
        x[T.load(at, 200), -1] += 1

    x, at, expected = SQUARE.copy(), np.arange(200) % 5, SQUARE.copy()
    expected[at, -1] += 1
    run(bump, x, at)
    assert_array_equal(x, expected)


def test_an_index_that_cannot_be_negative_costs_nothing():
    def body(x):
        @T.loop(T.block_id() * T.block_dim() + T.thread_id(), x.shape[0], T.grid_dim() * T.block_dim())
        def _(i):
            x[4 * i + 1] = x[i // 2] + x[i % 7] + x[i >> 1 ^ 3]

    text = T.kernel(body).trace(T.ArrayType(T.int32, 1))
    assert "arith.select" not in text and "cf.assert" not in text


@pytest.mark.parametrize("bad", [np.int32(8), np.int32(-9), np.uint64((1 << 64) - 1)])
@pytest.mark.parametrize(
    ("body", "axis"),
    [
        (lambda x, at: T.store(x, x[T.load(at, 3), 0]), 0),
        (lambda x, at: x.__setitem__((0, T.load(at, 3)), -1), 1),
        (lambda x, at: x.__setitem__((T.iota(3), at[1]), -1), 1),
        (lambda x, at: x.__setitem__((at[1], 0), T.full((), -1, T.int32)), 0),
    ],
)
def test_a_tile_out_of_bounds_raises_and_writes_nothing(body, axis, bad):
    x = SQUARE.copy()
    with pytest.raises(T.LaunchError, match=f"out of bounds for axis {axis}"):
        T.kernel(body).launch(x, np.array([0, bad, 1], bad.dtype), grid=1)
    assert_array_equal(x, SQUARE)


@pytest.mark.parametrize(("row", "column"), [(0, 8), (1, -9), (8, 0), (-9, 0)])
@pytest.mark.parametrize(
    "body",
    [
        lambda x, i, j: x.__setitem__((0, 0), x[i, j]),
        lambda x, i, j: x.__setitem__((i, j), -1),
        lambda x, i, j: x.__setitem__((0, 0), T.load_vector(x.at[i, j - 1], 2)[1]),
        lambda x, i, j: T.store_vector(x.at[i, j - 1], T.vector(x[0, 0], -1)),
    ],
)
def test_the_cpu_device_checks_each_axis(body, row, column):
    x = SQUARE.copy()
    with pytest.raises(T.LaunchError, match="out of bounds"):
        T.kernel(body).launch(x, row, column, grid=1, threads=1)
    assert_array_equal(x, SQUARE)


def test_an_element_is_in_order_with_a_tile(run):
    @T.kernel(threads=128)
    def reverse(x, staged, out):
        staged[T.iota(128)] = T.load(x, 128)
        out[T.thread_id()] = staged[~T.thread_id()]

    x, out = np.arange(128), np.zeros(128, np.int64)
    run(reverse, x, np.zeros_like(x), out)
    assert_array_equal(out, x[::-1])


def test_the_cpu_device_checks_distinct():
    @T.kernel
    def copy(x, out):
        x, out = T.distinct(x, out)
        T.store(out, T.load(x, 4))

    x = np.arange(8)
    copy.launch(x[:4], x[4:], grid=1)
    with pytest.raises(T.LaunchError, match=r"overlap(.|\n)*T\.distinct\(x, out\)"):
        copy.launch(x[:4], x[3:7], grid=1)
    assert x.tolist() == [0, 1, 2, 3] * 2


ROWS, GRID = (lambda: T.iota(4)), (lambda: T.iota((4, 4)))
BOTH_SPELLINGS = r"diagonal.*T\.full\(.*T\.iota\("


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        (lambda x: x[0], IndexError, "needs 2 indices"),
        (lambda x: x[ROWS()], IndexError, "needs 2 indices"),
        (lambda x: x[0, None], IndexError, "length must be known"),
        (lambda x: x[..., 0], IndexError, r"x\[row, 0:width\]"),
        (lambda x: x[0, T.block_id() // 4 : (T.block_id() + 6) // 4], IndexError, "that of axis 1 is not"),
        (lambda x: x[0, 2:], IndexError, "length must be known"),
        (lambda x: x[0, 2:-1], IndexError, "length must be known"),
        (lambda x: x[0, T.block_id() : 8], IndexError, "length must be known"),
        (lambda x: x[0, -1:7], IndexError, "to start before the array"),
        (lambda x: x[0, 4:4], IndexError, "empty"),
        (lambda x: x[0, 0 : 4 : T.block_id()], IndexError, "step must be known"),
        (lambda x: x[0, None, ROWS()], IndexError, "to the front"),
        (lambda x: T.load(x.at[0, 0:4], 8), ValueError, "give only one"),
        (lambda x: x.__setitem__((0, slice(0, 4)), T.iota(8)), ValueError, "does not broadcast"),
        (lambda x: x[True, 0], TypeError, "but got bool"),
        (lambda x: x[np.True_, 0], TypeError, "but got bool"),
        (lambda x: x[ROWS() > 1, 0], TypeError, "but got bool"),
        (lambda x: x[[0, 1], 0], TypeError, "but got a list"),
        (lambda x: x[T.vector(0, 1), 0], TypeError, "expected a scalar"),
        (lambda x: x[ROWS(), T.iota(3)], TypeError, "not broadcast"),
        (lambda x: x[np.uint64(1 << 63), 0], OverflowError, "range of index"),
        (lambda x: T.vector(0, 1)[True], IndexError, "Python int"),
        (lambda x: x.__setitem__((0, 0), T.load(x, 4)), ValueError, r"one element.*T\.store\("),
        (lambda x: x.__setitem__((0, 0), T.load_vector(x, 4)), ValueError, r"one element.*T\.store_vector\("),
        (lambda x: x.__setitem__((ROWS(), 0), T.load(x, (4, 4))), TypeError, "not broadcast"),
        (lambda x: x.__setitem__((ROWS(), ROWS()), T.load(x, (4, 4))), TypeError, "not broadcast"),
        (lambda x: T.load_vector(x.at[0, np.int64(-1)], 2), IndexError, "does not count from the end"),
        (lambda x: T.load(x.at[-1, 0], 8), IndexError, "does not count from the end"),
        (lambda x: T.load(x.at[0, np.int8(-4)], 4), IndexError, "does not count from the end"),
        (lambda x: T.atomic_add(x.at[0, -1], 1, memory_order="relaxed"), IndexError, "does not count from the end"),
        (lambda x: T.load(x.at[ROWS(), 1], 4), IndexError, BOTH_SPELLINGS),
        (lambda x: T.load(x.at[0, GRID()], (4, 4)), IndexError, BOTH_SPELLINGS),
        (lambda x: T.load(x.at[ROWS()[None, :], 0], (4, 4)), IndexError, BOTH_SPELLINGS),
        (lambda x: T.store(x.at[ROWS(), 1], T.load(x, 4)), IndexError, BOTH_SPELLINGS),
        (lambda x: T.atomic_add(x.at[ROWS(), 1], T.load(x, 4), memory_order="relaxed"), IndexError, BOTH_SPELLINGS),
        (lambda x: T.load(x.at[ROWS(), GRID()]), IndexError, r"i\[None, :\].*i\[:, None\]"),
    ],
)
def test_refusals(body, error, message):
    with pytest.raises(error, match=message):
        T.kernel(body).trace(SQUARE)


def test_addresses_keep_their_origins(run):
    rows, steps = np.array([5, 0, 7, 2]), np.arange(4)
    cases = [
        (lambda x, i: T.load(x.at[i, 2], (4, 4)), SQUARE[rows, 2:6]),
        (lambda x, i: T.load(x.at[i[:, None], 2], (4, 4)), SQUARE[rows, 2:6]),
        (lambda x, i: T.load(x.at[2, i], (4, 4)), SQUARE[2:6, rows]),
        (lambda x, i: T.load(x.at[2, i]), SQUARE[2, rows]),
        (lambda x, i: T.load(x.at[i, i], (4, 4)), SQUARE[np.ix_(rows, rows)]),
        (lambda x, i: T.load(x.at[i, T.full(4, 1)]), SQUARE[rows, 1]),
        (lambda x, i: T.load(x.at[i, 1 + T.iota(4, 0)]), SQUARE[rows, 1 + steps]),
        (lambda x, i: T.load(x.at[1, -1], 4, pad=-7), np.array([-7, 8, 9, 10])),
    ]

    def body(x, rows, *outs):
        for out, (access, _) in zip(outs, cases, strict=True):
            T.store(out, access(x, T.load(rows, 4)))

    outs = [np.zeros(expected.shape, np.int32) for _, expected in cases]
    run(T.kernel(body), SQUARE, rows, *outs)
    assert [out.tolist() for out in outs] == [expected.tolist() for _, expected in cases]


@pytest.mark.parametrize(
    "ends",
    [
        lambda i: (i * 32 // 8, (i + 1) * 32 // 8),
        lambda i: (i * 32 >> 3, (i + 1) * 32 >> 3),
        lambda i: ((3 * i + 1) // 4, (3 * i + 13) // 4),
        lambda i: ((30 - 5 * i) // 4, (38 - 5 * i) // 4),
        lambda i: (T.ceildiv(8 * i + 1, 4), 2 * i + 4),
        lambda i: (T.ceildiv(i + 2, 3), T.ceildiv(i + 8, 3)),
    ],
)
def test_a_slices_length_is_seen_through_a_division(run, ends):
    def body(x, out):
        part = x[slice(*ends(T.block_id()))]
        assert part.shape == expected.shape[1:]
        T.store(out.at[T.block_id(), 0], part)

    x = np.arange(32)
    expected = np.array([x[slice(*ends(i))] for i in range(5)])
    run(T.kernel(body), x, out := np.zeros_like(expected), grid=5)
    assert_array_equal(out, expected)
