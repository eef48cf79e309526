"""Shape ops, selection and reductions over several axes: their corners against NumPy, and what they refuse."""

import math

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_tile_level import check
from test_tracing import place_of

import tile_mlir as T

X = np.random.default_rng(0).permutation(4 * 6 * 10).astype(np.int32).reshape(4, 6, 10) - 100
INTEGERS = T.ArrayType(T.int32, 3)


def check_like_numpy(run, formulas, *scalars):
    """`formulas(library, x, *scalars)` gives the same shapes and values with `T` as with NumPy."""
    expected = formulas(np, X, *scalars)

    def body(x, *rest):
        tiles = formulas(T, T.load(x, X.shape), *rest[: len(scalars)])
        assert [tile.shape for tile in tiles] == [np.shape(each) for each in expected]
        for out, tile in zip(rest[len(scalars) :], tiles, strict=True):
            T.store(out, tile)

    outs = [np.zeros(np.shape(each), X.dtype) for each in expected]
    run(T.kernel(body), X, *scalars, *outs, threads=64)
    for number, (out, each) in enumerate(zip(outs, expected, strict=True)):
        assert_array_equal(out, each, f"result {number}")


def test_reshape_and_transpose(run):
    def formulas(library, x):
        flat = [x.reshape(-1), x.reshape(8, -1, 5), library.reshape(x, [2, 2, 3, 2, 2, 5]), x[1, 2, 3:4].reshape(())]
        turned = [x.T, x.transpose(1, -1, 0), x.transpose((0, 1, 2)), library.transpose(x[:, None], (3, 1, 0, 2))]
        return [*flat, *turned, x - x[:, 0, 0].reshape(4, 1, 1), x[:, 0, 0].T, x.transpose(np.argsort([2, 0, 1]))]

    check_like_numpy(run, formulas)


def test_constant_indices(run):
    def formulas(_, x):
        picks = [x[2], x[-1, 0], x[3, -6, 9], x[..., 4], x[np.int64(1), ..., None, 2], x[()], x[None][0]]
        slices = [x[1:3, ::2, 7:99], x[::-1, -2::-3, -99:2], x[:, 5:0:-1, :: 1 << 70], x - x[:, :, :1]]
        return picks + slices

    check_like_numpy(run, formulas)


@pytest.mark.parametrize("i", [1, -3, np.uint8(2), np.int8(-4)], ids=repr)
def test_traced_indices(run, i):
    def formulas(_, x, i):
        return [x[i], x[:, i, i], x[:, :, i : i + 2], x[0, 0, i * 2 : (i + 1) * 2], x[..., i + 1 : i - 1 : -1]]

    check_like_numpy(run, formulas, i)


def test_an_index_may_come_from_a_tile_or_a_loop(run):
    def formulas(x):
        @T.loop(0, 10, 2, init=x)
        def swapped(j, tile):
            return tile.at[..., j : j + 2].set(tile[..., j : j + 2][..., ::-1])

        own = x[T.block_id() * 2 : (T.block_id() << 1) + 2]
        return [swapped, x[T.arg_reduce(x[:, 0, 0], "max")[1]], own, x - T.top_k(x, 1, "max")[0]]

    check(run, formulas, X, [X[..., np.arange(10) ^ 1], X[X[:, 0, 0].argmax()], X[:2], X - X.max(2, keepdims=True)])


@pytest.mark.parametrize(("i", "length"), [(10, 0), (-11, 0), (7, 4), (-4, 4), (-2, 4), (np.uint64(2**64 - 1), 0)])
def test_a_part_outside_the_tile_is_reported(i, length):
    def outside(x, i):
        tile = T.load(x, X.shape)
        T.store(x, tile[..., i : i + length] if length else tile[..., i])

    with pytest.raises(T.LaunchError, match=place_of(outside, "tile[..., i :" if length else "tile[..., i]")):
        T.kernel(outside).launch(X.copy(), i, grid=1)


def test_an_offset_of_each_thread_is_refused():
    def per_thread(x):
        T.store(x, T.load(x, X.shape)[T.thread_id()])

    with pytest.raises(T.CompileError, match=place_of(per_thread, "T.load")):
        T.kernel(per_thread).compile(INTEGERS, target="sm_90")


def test_replacing_a_part(run):
    def formulas(library, x, i):
        def replace(key, value):
            if library is T:
                return x.at[key].set(value)
            copy = x.copy()
            copy[key] = value
            return copy

        whole = [replace(np.s_[...], 7), replace(np.s_[1, 2, 3], x[0, 0, 0]), replace(np.s_[:, ::-1], x), x]
        return [*whole, replace(np.s_[i, :, i : i + 6 : 2], x[0, :, :1]), replace(np.s_[:, None, 1], x[None, 0, 0])]

    check_like_numpy(run, formulas, 2)


def test_joining(run):
    def formulas(library, x):
        joined = [library.concatenate([x, x[:1]]), library.concatenate((x[..., 3:], x, x[..., :1]), -1)]
        stacked = [library.stack([x[0], x[1]], -1), library.stack([x[0, 0, 0], x[1, 1, 1]]), library.stack([x])]
        return [*joined, library.concatenate([x[0], x[1, 1]], None), *stacked]

    check_like_numpy(run, formulas)


@pytest.mark.parametrize("dtype", [T.bool_, T.uint8, T.index, T.bfloat16, T.float8_e5m2])
def test_constant_tiles(run, dtype):
    table = np.array([[0, 1, 1], [1, 0, {"bool": 0, "float": -math.inf}.get(dtype.kind, 200)]])
    check(run, lambda x: [T.constant(table, dtype), T.constant([table[1].tolist()], dtype)], X, [table, table[1:]])


def test_scalars_take_shapes(run):
    def formulas(x):
        scalar = x[0, 0, 0].item()
        return [scalar[None], scalar.reshape(1, 1), T.stack([scalar, 7, x[0, 0, 1]])]

    check(run, formulas, X, [X[0, 0, :1], X[0, :1, :1], [X[0, 0, 0], 7, X[0, 0, 1]]])


def test_take_along_axis(run):
    def formulas(library, x):
        at, take = x[:, :, :3] % 20 - 10, library.take_along_axis
        narrow = (x[0, 0] % 128 - 128).astype("int8"), (x[0, 0] % 40 + 200).astype("uint8")
        return [
            x - take(x, at[..., :1], 2),
            take(x, at, 2),
            take(x, at[:1], -1),
            take(x[:, :1], at, 2),
            *(take(x, each, None) for each in narrow),
        ]

    check_like_numpy(run, formulas)


def test_a_gather_out_of_range_gives_zero(run):
    def formulas(at):
        tile = T.iota(3, dtype=T.float16) + 1
        return [T.take_along_axis(tile, at), T.take_along_axis(tile, at.astype(T.uint32))]

    check(run, formulas, np.array([-4, -3, 2, 3, 1 << 32, -(1 << 63)]), [[0, 1, 3, 0, 0, 0], [0, 0, 3, 0, 1, 1]])


def test_reductions_over_several_axes(run):
    def formulas(x):
        outer = T.reduce_max(x, (0, 2), keepdims=True)
        return [
            *(T.reduce_sum(x, None), T.reduce_sum(x, (-1, 1)), x - outer, T.reduce_sum(x, ()), T.cumsum(x, None)),
            T.reduce_sum(x, (2, 0), mask=T.iota(10) < 7, init=outer, keepdims=True),
            T.reduce_min(x[0, 0, 0], None),
            T.arg_reduce(x, "min", None)[1],
            T.arg_reduce(x, "max", (2, 0), keepdims=True)[1],
        ]

    outer = X.max((0, 2), keepdims=True)
    expected = [X.sum(), X.sum((1, 2)), X - outer, X, X.cumsum(), X[..., :7].sum((0, 2), keepdims=True) + outer]
    check(
        run, formulas, X, [*expected, X[0, 0, 0], X.argmin(), X.swapaxes(0, 1).reshape(1, 6, 40).argmax(2)[..., None]]
    )


def test_a_sum_over_several_axes_rounds_once(run):
    x = np.array([[2048, 1], [-2048, 0]], np.float16)
    check(run, lambda x: [T.reduce_sum(x, None), T.reduce_sum(x.T, None)], x, [1, 1])


@pytest.mark.parametrize("shape", [(8, 128), (4, 4, 256), (16, 64), (6, 96), (3, 1000), (5, 7, 33)], ids=str)
def test_a_reduction_over_several_axes_exchanges_once(shape):
    def total(x, out):
        x, out = T.distinct(x, out)
        T.store(out, T.reduce_sum(T.load(x, shape), None))

    arrays = T.ArrayType(T.float32, len(shape)), T.ArrayType(T.float32, 1)
    assert T.kernel(total).compile(*arrays, target="sm_90").asm.count("bar.sync") == 1


def test_top_k_and_sort(run):
    def formulas(x):
        return [
            *T.top_k(x, 3, "max", nan_propagate=True),
            *T.top_k(x, 3, "absmax", nan_propagate=False),
            *T.top_k(x, 3, "min", mask=x > 1, nan_propagate=True),
            T.sort(x, nan_propagate=False)[1],
            T.sort(x.reshape(2, 3), None, descending=True, nan_propagate=True)[1],
            T.sort(x.view(T.uint16))[1],
        ]

    x = np.array([0, 2, math.nan, -0.0, -3, 2], np.float16)
    best = [[math.nan, 2, 2], [2, 1, 5], [3, 2, 2], [4, 1, 5], [2, 2, math.inf], [1, 5, 0]]
    check(run, formulas, x, [*best, [4, 3, 0, 1, 5, 2], [2, 1, 5, 0, 3, 4], [0, 1, 5, 2, 3, 4]])


@pytest.mark.parametrize(
    ("formula", "error", "message"),
    [
        (lambda x, i: x.reshape(7, -1), ValueError, r"240 elements of a \(4, 6, 10\) tile into \(7, -1\)"),
        (lambda x, i: x.reshape(-1, -1), ValueError, "only one extent"),
        (lambda x, i: x.reshape(0, -1), ValueError, "positive extents"),
        (lambda x, i: x.reshape(i, -1), TypeError, "keyword-only parameter"),
        (lambda x, i: T.vector(i).T, TypeError, "expected a tile"),
        (lambda x, i: x.transpose(0, 1), ValueError, "each of the 3 axes"),
        (lambda x, i: x.transpose(0, 1, -2), ValueError, "an axis twice"),
        (lambda x, i: x[4], IndexError, "index 4 is out of bounds for axis 0"),
        (lambda x, i: x[0, -7], IndexError, "index -7 is out of bounds for axis 1"),
        (lambda x, i: x[0, 0, 0, 0], IndexError, "too many"),
        (lambda x, i: x[..., 0, ...], IndexError, "only one"),
        (lambda x, i: x[True], IndexError, "not by True"),
        (lambda x, i: x[[0, 1]], IndexError, r"not by \[0, 1\]"),
        (lambda x, i: x[x > 0], IndexError, "T.take_along_axis, or T.where"),
        (lambda x, i: x[i > 0], TypeError, "expected an integer"),
        (lambda x, i: x[3:1], IndexError, "is empty"),
        (lambda x, i: x[i:i], IndexError, "is empty"),
        (lambda x, i: x[::0], ValueError, "must not be zero"),
        (lambda x, i: x[::i], IndexError, "step must be known"),
        (lambda x, i: x[i:], IndexError, "length must be known"),
        (lambda x, i: x[i : i * 2], IndexError, "length must be known"),
        (lambda x, i: x[i : i + 5], IndexError, "spans 5 elements"),
        (lambda x, i: x.__setitem__(0, 1), TypeError, r"tile.at\[key\].set"),
        (lambda x, i: x.at[0].set(x), ValueError, r"does not broadcast to a part of the shape \(6, 10\)"),
        (lambda x, i: x.at[0].set(x[0].T), ValueError, "does not broadcast"),
        (lambda x, i: x.at[0].set(0.5), TypeError, "does not mix"),
        (lambda x, i: T.concatenate([]), ValueError, "no tile"),
        (lambda x, i: T.concatenate(x, x), TypeError, "a list of tiles"),
        (lambda x, i: T.concatenate([x, x[0]]), ValueError, "must agree"),
        (lambda x, i: T.concatenate([x, x[1:]], 1), ValueError, "must agree"),
        (lambda x, i: T.concatenate([x, x.astype("float32")]), TypeError, "int32 does not mix with float32"),
        (lambda x, i: T.constant([[1], [2, 3]], x.dtype), ValueError, "of one length"),
        (lambda x, i: T.constant([1, 300], T.int8), OverflowError, "300 is out of the range"),
        (lambda x, i: x + X, TypeError, "T.constant"),
        (lambda x, i: T.stack([x, x[1:]]), ValueError, "one shape"),
        (lambda x, i: T.take_along_axis(x, x[0]), ValueError, "as many axes"),
        (lambda x, i: T.take_along_axis(x, x[1:]), ValueError, "does not broadcast"),
        (lambda x, i: T.take_along_axis(x, x > 0), TypeError, "expected an integer"),
        (lambda x, i: T.reduce_sum(x, (0, -3)), ValueError, "an axis twice"),
        (lambda x, i: T.reduce((x, x.T), lambda a, b: a, None), ValueError, "one shape"),
        (lambda x, i: T.cumsum(x, (0, 1)), TypeError, "'tuple' object cannot be interpreted as an integer"),
        (lambda x, i: T.top_k(x, 11, "max"), ValueError, "from 1 to the extent of the axis, 10, not 11"),
        (lambda x, i: T.top_k(x, 0, "max"), ValueError, "not 0"),
        (lambda x, i: T.top_k(x, 2, "sum"), ValueError, "'absmax'"),
        (lambda x, i: T.sort(x.astype(T.float32)), TypeError, "need nan_propagate"),
        (
            lambda x, i: x.reshape(2, 2, 2, 2, 3, 5, 1) + T.iota((2, 2, 2, 2, 3, 5, 2), 0, x.dtype),
            T.CompileError,
            "rank",
        ),
    ],
)
def test_refusals(formula, error, message):
    def body(x, i):
        formula(T.load(x, X.shape), i)

    with pytest.raises(error, match=message):
        T.kernel(body).compile(INTEGERS, T.index, target="sm_90")
