"""Activations, random numbers, and printing and asserting on tiles."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from test_tile_level import check
from test_tracing import place_of

import tile_mlir as T

SPECIAL = np.array([math.nan, -math.inf, -15, -1, 0, 0.5, 20, math.inf])


def test_clipping_keeps_nan(run, float_dtype):
    def formulas(x):
        clipped = [T.relu(x), T.clip(x, -1, 1), T.clip(x, None, 0), T.clip(x, 2, 1), T.clip(3, x, 4)]
        return [*clipped, T.relu(T.iota(8) - 3), T.isinf(x), T.isfinite(x), T.zeros(8, x.dtype)]

    x = SPECIAL
    clipped = [np.maximum(x, 0), np.clip(x, -1, 1), np.minimum(x, 0), np.clip(x, 2, 1), np.clip(3, x, 4)]
    others = [np.maximum(np.arange(8) - 3, 0), np.isinf(x), np.isfinite(x), np.zeros(8)]
    check(run, formulas, x.astype(float_dtype), clipped + others)


@pytest.mark.parametrize("fast", [False, True])
def test_sigmoid(run, float_dtype, fast):
    @T.kernel
    def body(x):
        x[0:8] = T.sigmoid(x[0:8], fast=fast)

    x = SPECIAL.astype(float_dtype)
    run(body, x)
    expected = (1 / (1 + np.exp(-SPECIAL))).astype(float_dtype)
    assert_allclose(x.astype(float), expected.astype(float), rtol=1e-5)


# Philox4x32-10 in the known-answer tests of Random123: the counter, the key and the result.
KNOWN_ANSWERS = np.array(
    [
        [0, 0, 0, 0, 0, 0, 0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8],
        [*[0xFFFFFFFF] * 6, 0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD],
        [
            *(0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344, 0xA4093822, 0x299F31D0),
            *(0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1),
        ],
    ],
    np.uint32,
)


def test_philox_gives_the_published_answers(run, target):
    @T.kernel(threads=3)
    def body(given, of_tiles, of_scalars):
        for out, rows in (of_tiles, slice(0, 3)), (of_scalars, T.thread_id()):
            words = [given[rows, j] for j in range(6)]
            for j, word in enumerate(T.philox(words[:4], words[4:])):
                out[rows, j] = word

    outs = np.zeros((2, 3, 4), np.uint32)
    run(body, KNOWN_ANSWERS, *outs, target=target)
    assert_array_equal(outs, [KNOWN_ANSWERS[:, 6:]] * 2)


def test_the_seed_is_the_key_and_the_offset_the_counter(run):
    def formulas(x):
        return [T.randint(0, x[0]), T.randint(-2, x) == T.philox((x, x >> 32, 0, 0), (2**32 - 2, 2**32 - 1))[0]]

    check(run, formulas, np.array([0, 5, 7 << 32]), [KNOWN_ANSWERS[0, 6], [True] * 3])


def test_distributions(run):
    @T.kernel
    def draw(out, seed):
        first = T.block_id() * 1024
        offsets = first + T.iota(1024)
        samples = T.rand(seed, offsets), T.randn(seed, offsets), T.randint(seed, offsets, 6)
        for row, sample in enumerate(samples):
            out[row, first : first + 1024] = sample.astype(out.dtype)

    out, count = np.zeros((3, 16384)), 16384
    run(draw, out, 1234, grid=16, check_races=False)
    uniform, normal, dice = out
    assert uniform.min() >= 0 and uniform.max() < 1
    quantiles = (np.arange(count) + 0.5) / count
    # Kolmogorov and Smirnov's test, at the 1% level.
    for cumulative in uniform, (1 + np.vectorize(math.erf)(normal / math.sqrt(2))) / 2:
        assert abs(np.sort(cumulative) - quantiles).max() < 1.63 / math.sqrt(count)
    assert_array_equal(dice, np.floor(uniform * 6))


def test_a_tile_is_printed_once_in_order(capfd):
    @T.kernel(threads=(8, 8))
    def show(x):
        for row in range(x.shape[0]):
            tile = x[row, 0:2, 0:2]
            T.printf("%d: %d %.1f %d\n", row, T.iota(2), tile, tile > 2)
        T.printf("sum %.0f\n", T.reduce_sum(x[0, 0, 0:2]))

    x = np.arange(8, dtype=np.float16).reshape(2, 2, 2)
    T.kernel(show.function, threads=(8, 8), check_races=True).launch(x, grid=1)
    assert capfd.readouterr().out.splitlines() == [*(f"{i // 4}: {i % 2} {i}.0 {i > 2:d}" for i in range(8)), "sum 1"]


def test_every_element_is_asserted():
    @T.kernel
    def body(x):
        T.device_assert(x[0:4, 0:50] >= 0, "a negative element")

    x = np.zeros((4, 50))
    body.launch(x, grid=1)
    x[3, 17] = -1
    with pytest.raises(T.LaunchError, match=place_of(body.function, "T.device_assert")):
        body.launch(x, grid=1)
