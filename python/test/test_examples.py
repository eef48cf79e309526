"""The mixture-of-experts router and fp8 quantisation of examples/, against NumPy."""

import math

import ml_dtypes
import numpy as np
import pytest
from moe_router import moe_router
from numpy.testing import assert_allclose, assert_array_equal
from quantize_fp8 import quantize_fp8

import tile_mlir as T


def best_first(scores, count):
    return np.argsort(-scores, axis=-1, kind="stable")[..., :count]


@pytest.mark.parametrize(
    ("experts", "k", "groups", "kept_groups", "sigmoid"),
    [(60, 4, 1, 1, False), (8, 1, 2, 1, True), (256, 8, 8, 4, True), (96, 6, 6, 2, False)],
)
def test_moe_router(run, random, target, experts, k, groups, kept_groups, sigmoid):
    tokens = 11
    logits = random.normal(size=(tokens, experts)).astype(np.float16)
    logits[3] = 0
    chosen, slots = np.full((2, tokens, k), -1, np.int32)
    weights, counts = np.zeros((tokens, k), np.float32), np.zeros(experts, np.int32)
    options = {"experts": experts, "k": k, "groups": groups, "kept_groups": kept_groups, "sigmoid": sigmoid}
    run(moe_router, logits, chosen, weights, slots, counts, grid=3, target=target, **options)

    powers = np.exp(logits.astype(float))
    scores = powers / (1 + powers if sigmoid else powers.sum(1, keepdims=True))
    merits = np.sort(scores.reshape(tokens, groups, -1))[..., -2:].sum(2)
    for row, kept in zip(scores, best_first(merits, kept_groups), strict=True):
        row[~np.isin(np.arange(experts) // (experts // groups), kept)] = -math.inf
    assert_array_equal(chosen, best_first(scores, k))
    best = np.take_along_axis(scores, chosen, 1)
    assert_allclose(weights, best / best.sum(1, keepdims=True), rtol=1e-5)
    for expert, count in enumerate(counts):
        assert sorted(slots[chosen == expert]) == list(range(count))


@pytest.mark.parametrize("name", ["float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz"])
def test_quantize_fp8(run, random, target, name):
    x = (random.normal(size=(3, 11, 128)) * np.logspace(-6, 6, 11)[:, None]).astype(ml_dtypes.bfloat16)
    x[1, 4] = 0
    codes, scales = np.ones((3, 11 * 128), name), np.zeros((3, 11), np.float32)
    run(quantize_fp8, x.reshape(3, -1), codes, scales, grid=(2, 3), target=target)
    values = x.astype(np.float32)
    assert_array_equal(scales, np.abs(values).max(2, initial=1e-12) / np.float32(ml_dtypes.finfo(name).max))
    assert_array_equal(codes.astype(float), (values / scales[..., None]).astype(name).astype(float).reshape(3, -1))


def test_group_maxima_need_no_workgroup_memory():
    arrays = [T.ArrayType(dtype, 2) for dtype in (T.bfloat16, T.float8_e4m3fn, T.float32)]
    ptx = quantize_fp8.compile(*arrays, target="sm_90").asm
    assert "shfl.sync" in ptx or "redux.sync" in ptx
    assert ".shared" not in ptx and "bar.sync" not in ptx
