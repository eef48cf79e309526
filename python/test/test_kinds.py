"""8-bit floats, saturating conversions, reductions of booleans and magnitudes, and the options of a combiner."""

import math

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_tile_level import check

import tile_mlir as T

FLOAT8S = ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e5m2fnuz"]


@pytest.mark.parametrize("name", FLOAT8S)
def test_8_bit_floats(run, target, name):
    @T.kernel(threads=64)
    def convert(codes, x, scalar, wide, integers, rounded, saturated):
        every = T.load(codes, 256)
        T.store(wide, every.astype(T.float32))
        T.store(integers, every.astype(T.int8))
        T.store(rounded, T.load(x, 64).astype(name))
        T.store(saturated, T.load(x, 64, pad=math.inf).astype(name, saturate=True))
        integers[256], rounded[64], rounded[65] = scalar.astype(T.int8), math.nan, scalar + 0.5

    dtype, largest = np.dtype(name), float(ml_dtypes.finfo(name).max)
    codes = np.arange(256, dtype=np.uint8).view(dtype)
    x = np.array([math.nan, -math.inf, largest * 1.02, *(-1.7) ** np.arange(-30, 31)], np.float32)
    outs = np.zeros(256, np.float32), np.zeros(257, np.int8), np.zeros(66, dtype), np.zeros(64, dtype)
    run(convert, codes, x, dtype.type(-3), *outs, target=target)
    with np.errstate(all="ignore"):
        wide = codes.astype(np.float32)
        expected = [wide, [*np.nan_to_num(wide).clip(-128, 127).astype(np.int8), -3]]
        expected += [[*x.astype(dtype).astype(float), math.nan, -2.5], x.clip(-largest, largest).astype(dtype)]
        for out, each in zip(outs, expected, strict=True):
            assert_array_equal(out.astype(float), np.array(each).astype(float))
    assert getattr(T, name).largest == largest


@pytest.mark.parametrize(("number", "name"), [(465, "float8_e4m3fn"), (-math.inf, "float8_e5m2fnuz")])
def test_a_constant_that_an_8_bit_float_lacks_is_refused(number, name):
    with pytest.raises(OverflowError, match=f"out of the range of {name}"):
        T.kernel(lambda: T.constant(number, name)).trace()


def test_a_compiled_kernel_tells_8_bit_floats_apart():
    copy = T.kernel(lambda x: T.store(x, T.load(x, 4))).compile(T.ArrayType(T.float8_e5m2, 1), target="sm_90")
    with pytest.raises(T.LaunchError, match="argument 0 'x'"):
        copy.launch("lambda", np.zeros(4, "float8_e4m3fn"))


@pytest.mark.parametrize("old", ["int8", "int64", "uint64", "float8_e5m2", "bfloat16", "float32", "float64"])
def test_saturation(run, old):
    news = ["int8", "uint8", "uint32", "int64", "float8_e4m3fn", "float16", "bfloat16", "float32", "float64"]
    if old[0] in "iu":
        x = np.array([np.iinfo(old).min, np.iinfo(old).max, 96, 0], old)
    else:
        x = np.array([-math.inf, ml_dtypes.finfo(old).max, 96, math.nan], old)

    def expect(new):
        if new[0] in "iu":
            return [
                0 if math.isnan(each) else min(max(each, np.iinfo(new).min), np.iinfo(new).max) for each in x.tolist()
            ]
        largest = float(ml_dtypes.finfo(new).max)
        return x.astype(float).clip(-largest, largest).astype(new)

    expected = [np.array([float(each) for each in expect(new)]) for new in news]
    check(run, lambda tile: [tile.astype(new, saturate=True) for new in news], x, expected)


FLAGS = np.array([[0, 0, 0, 0], [0, 0, 1, 0], [1, 1, 1, 1]], bool)


def test_extremes_of_booleans(run):
    def formulas(x):
        return [T.reduce_max(x), T.reduce_min(x), T.reduce_absmax(x), T.arg_reduce(x, "max")[1]]

    check(run, formulas, FLAGS, [FLAGS.max(1), FLAGS.min(1), FLAGS.max(1), FLAGS.argmax(1)])


def test_magnitudes_of_integers(run):
    def formulas(x):
        dtypes, unsigned = (None, T.uint8, T.int32, T.uint32), x.view(T.uint8)
        return [
            *(reduce(x, dtype=each) for reduce in (T.reduce_absmax, T.reduce_abssum) for each in dtypes),
            *(T.reduce_absmax(unsigned), T.reduce_abssum(unsigned, dtype=T.int32), T.arg_reduce(x, "absmax")[1]),
        ]

    check(run, formulas, np.array([-3, 127, -128], np.int8), [-128, 128, 128, 128, 2, 2, 258, 258, 253, 508, 2])


def test_a_combiner_with_a_mask_and_init(run):
    def formulas(x):
        def ends(earlier, later):
            return T.where(earlier[0] < 0, later[0], earlier[0]), later[1]

        return [
            *T.reduce((x, x), ends, mask=(x % 7 == 3) & (x < 100), init=(-1, x[:, 0])),
            T.reduce(x, lambda a, b: a + b + 1, None, mask=x < 10, init=5, commutative=True),
            T.reduce_sum(x, None, commutative=True),
        ]

    check(run, formulas, np.arange(150, dtype=np.int32).reshape(3, 50), [[3, 52, -1], [45, 94, 100], 60, 11175])


def test_a_combiner_reads_an_array(run, random, target):
    @T.kernel(threads=96)
    def least(keys, out):
        def better(a, b):
            return T.where(keys[b] < keys[a], b, a)

        out[0] = T.reduce(T.iota(70), better).astype(out.dtype)
        out[1] = T.block_reduce(T.thread_id() % 70, better, commutative=True).astype(out.dtype)

    keys, out = random.permutation(70), np.zeros(2, np.int64)
    run(least, keys, out, target=target)
    assert out.tolist() == [keys.argmin()] * 2


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [({"mask": True}, T.CompileError, "init"), ({"init": (0, 0)}, TypeError, "init needs 1 values")],
)
def test_a_combiner_needs_its_init(options, error, message):
    def body():
        T.reduce(T.iota(8), lambda a, b: b, **options)

    with pytest.raises(error, match=message):
        T.kernel(body).compile(target="sm_90")


def test_atomics_on_booleans(run, target):
    @T.kernel(threads=32)
    def combine(x, *outs):
        for atomic, out in zip((T.atomic_or, T.atomic_and, T.atomic_xor), outs, strict=True):
            atomic(out.at[T.iota(FLAGS.shape, 0)], T.load(x, FLAGS.shape), memory_order="relaxed")

    outs = np.zeros(3, bool), np.ones(3, bool), np.zeros(3, bool)
    run(combine, FLAGS, *outs, target=target)
    assert_array_equal(outs, [FLAGS.any(1), FLAGS.all(1), FLAGS.sum(1) % 2 == 1])
