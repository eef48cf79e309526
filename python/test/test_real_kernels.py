"""Kernels of inference and training, written the way that their NumPy versions read."""

import math

import ml_dtypes
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import tile_mlir as T

f32 = T.float32


def floats(random, *shape):
    return random.normal(size=shape).astype(np.float32)


def test_flash_decoding(run, random):
    @T.kernel
    def partial(q, keys, values, lengths, outs, logs, scale, *, heads, dim, block):
        b, split = T.block_id(0), T.block_id(1)
        share = T.ceildiv(lengths[b], T.grid_dim(1))
        start, stop = split * share, min((split + 1) * share, lengths[b])
        query = q[b, :heads, :dim].astype(f32) * scale
        peak, total, acc = -math.inf, 0.0, 0.0
        for first in range(start, stop, block):
            k, v = (each[b, first : first + block, :dim].astype(f32) for each in (keys, values))
            scores = T.where(first + T.iota(block) < stop, query @ k.T, -math.inf)
            new_peak = T.maximum(peak, T.reduce_max(scores, keepdims=True, nan_propagate=True), nan_propagate=True)
            p, decay = T.exp(scores - new_peak), T.exp(peak - new_peak)
            total = total * decay + T.reduce_sum(p, keepdims=True)
            acc, peak = acc * decay + p @ v, new_peak
        outs[b, split, :heads, :dim] = acc / total if start < stop else 0
        logs[b, split, :heads] = (peak + T.log(total))[:, 0]

    @T.kernel
    def combine(outs, logs, out, *, splits, heads, dim):
        b = T.block_id()
        lse = logs[b, :splits, :heads, None]
        weights = T.exp(lse - T.reduce_max(lse, 0, nan_propagate=False))
        out[b, :heads, :dim] = T.reduce_sum(weights * outs[b, :splits, :heads, :dim], 0) / T.reduce_sum(weights, 0)

    q, keys, values = (floats(random, 2, rows, 16).astype(np.float16) for rows in (4, 70, 70))
    lengths, outs, logs, out = np.array([70, 2], np.int32), floats(random, 2, 3, 4, 16), floats(random, 2, 3, 4), 0 * q
    run(partial, q, keys, values, lengths, outs, logs, 0.25, grid=(2, 3), heads=4, dim=16, block=16)
    run(combine, outs, logs, out, grid=2, splits=3, heads=4, dim=16)
    for b, length in enumerate(lengths):
        p = np.exp(q[b].astype(float) @ keys[b, :length].T * 0.25)
        assert_allclose(out[b], p @ values[b, :length] / p.sum(1, keepdims=True), atol=2e-3)


def test_selective_scan(run, random):
    @T.function
    def softplus(x):
        if x > 20:
            return x
        return T.log1p(T.exp(x))

    @T.kernel(threads=32)
    def scan(u, delta, a, b, c, gate, out, *, states):
        channel, state = T.block_id(), 0
        for t in range(u.shape[1]):
            step = softplus(delta[channel, t])
            state = T.exp(step * a[channel, :states]) * state + step * u[channel, t] * b[:states, t]
            y = T.reduce_sum(state * c[:states, t])
            if gate is not None:
                y *= gate[channel, t] * T.sigmoid(gate[channel, t])
            out[channel, t] = y

    (u, delta, gate, out), (b, c), a = floats(random, 4, 3, 9), floats(random, 2, 16, 9), -abs(floats(random, 3, 16))
    delta[0, 4] = 100
    run(scan, u, delta, a, b, c, gate, out, grid=3, states=16)
    state, steps = 0, np.logaddexp(0, delta)
    for t in range(9):
        state = np.exp(steps[:, t, None] * a) * state + (steps * u)[:, t, None] * b[:, t]
        assert_allclose(out[:, t], state @ c[:, t] * gate[:, t] / (1 + np.exp(-gate[:, t])), rtol=1e-4, atol=1e-5)


def test_causal_convolution(run, random):
    @T.kernel(threads=32)
    def convolve(x, weights, out, *, taps, block):
        channel, first = T.block_id(1), T.block_id(0) * block
        total = 0
        for tap in range(taps):
            start = first - (taps - 1) + tap
            total += weights[channel, tap] * x[channel, start : start + block]
        out[channel, first : first + block] = T.relu(total)

    (x, out), weights = floats(random, 2, 2, 50), floats(random, 2, 4)
    run(convolve, x, weights, out, grid=(2, 2), taps=4, block=32)
    expected = [np.convolve(row, taps[::-1])[:50] for row, taps in zip(x, weights, strict=True)]
    assert_allclose(out, np.maximum(expected, 0), atol=1e-5)


def test_generalized_advantages(run, random):
    @T.kernel(threads=32)
    def advantages(rewards, values, done, out, gamma, decay, *, block):
        rows = slice(T.block_id() * block, (T.block_id() + 1) * block)
        advantage = following = 0.0
        for t in reversed(range(rewards.shape[1])):
            goes_on = ~done[rows, t]
            advantage = rewards[rows, t] + gamma * goes_on * (following + decay * advantage) - values[rows, t]
            following = values[rows, t]
            out[rows, t] = advantage

    (rewards, values, out), done = floats(random, 3, 40, 6), random.random((40, 6)) < 0.3
    run(advantages, rewards, values, done, out, 0.9, 0.8, grid=2, block=32)
    advantage = following = 0
    for t in reversed(range(6)):
        advantage = rewards[:, t] + 0.9 * ~done[:, t] * (following + 0.8 * advantage) - values[:, t]
        following = values[:, t]
        assert_allclose(out[:, t], advantage, atol=1e-5)


def test_speculative_decoding(run, random):
    @T.kernel(threads=64)
    def verify(draft, p, q, uniform, out, *, vocabulary):
        b = T.block_id()
        for i in range(draft.shape[1]):
            token = draft[b, i]
            if uniform[b, i] * q[b, i, token] > p[b, i, token]:
                rest = T.relu(p[b, i, :vocabulary] - q[b, i, :vocabulary])
                out[b, i] = T.arg_reduce(rest, "max", nan_propagate=False)[1]
                break
            T.store(out.at[b, i], token)
        else:
            out[b, -1] = T.arg_reduce(p[b, -1, :vocabulary], "max", nan_propagate=False)[1]

    (p, q), uniform = random.random((2, 6, 4, 50), np.float32), random.random((6, 3), np.float32)
    draft, (out, expected) = random.integers(0, 50, (6, 3)), np.full((2, 6, 4), -1, np.int32)
    run(verify, draft, p, q, uniform, out, grid=6, vocabulary=64)
    for b, tokens in enumerate(draft):
        is_rejected = uniform[b] * q[b, range(3), tokens] > p[b, range(3), tokens]
        i = [*is_rejected, True].index(True)
        expected[b, : i + 1] = *tokens[:i], (p[b, i] - q[b, i] * (i < 3)).argmax()
    assert_array_equal(out, expected)
    assert 0 < (expected[:, -1] >= 0).sum() < 6


def test_nucleus_by_bisection(run, random):
    @T.kernel(threads=64)
    def keep_nucleus(p, mass, *, width):
        row = p[T.block_id(), :width]
        low, high = 0.0, T.reduce_max(row, nan_propagate=True) * 2
        while high - low > 1e-7:
            middle = (low + high) / 2
            if T.reduce_sum(row, mask=row >= middle) >= mass:
                low = middle
            else:
                high = middle
        p[T.block_id(), :width] = row * (row >= low)

    p = random.dirichlet([0.3] * 100, 2).astype(np.float32)
    falling = -np.sort(-p)
    expected = p * (p >= falling[range(2), (falling.cumsum(1) < 0.7).sum(1), None])
    run(keep_nucleus, p, 0.7, grid=2, width=100)
    assert_array_equal(p, expected)


def test_paged_cache_update(run, random):
    @T.kernel
    def append(keys, slots, cache, scale, *, tokens, heads, dim, page):
        first = T.block_id() * tokens
        slot = T.load(slots.at[first : first + tokens], pad=-1)
        scaled = keys[first : first + tokens, :heads, :dim].astype(f32) / scale
        T.store(cache.at[slot // page, slot % page, :heads, :dim], scaled.astype(cache.dtype, saturate=True))

    keys, slots = floats(random, 7, 2, 16).astype(ml_dtypes.bfloat16), np.array([5, 0, -1, 11, 3, 8, -1])
    cache, expected = np.zeros((2, 3, 4, 2, 16), ml_dtypes.float8_e4m3fn)
    run(append, keys, slots, cache, 0.5, grid=2, tokens=4, heads=2, dim=16, page=4)
    expected.reshape(12, 2, 16)[slots[slots >= 0]] = keys[slots >= 0].astype(np.float32) * 2
    assert_array_equal(cache.view(np.uint8), expected.view(np.uint8))


def test_int4_matrix_times_vector(run, random):
    @T.kernel(threads=64)
    def product(packed, scales, x, out, *, rows, group):
        own = slice(T.block_id() * rows, (T.block_id() + 1) * rows)
        total = T.zeros(rows, f32)
        for g in range(scales.shape[1]):
            words = packed[own, g * (group // 8) : (g + 1) * (group // 8), None]
            codes = (words >> 4 * T.iota(8, dtype=T.int32) & 15).reshape(rows, group)
            total += scales[own, g] * T.reduce_sum((codes - 8).astype(f32) * x[g * group : (g + 1) * group])
        out[own] = total

    codes, scales, x, out = (
        random.integers(0, 16, (10, 96)),
        floats(random, 10, 3),
        floats(random, 96),
        floats(random, 10),
    )
    packed = (codes.reshape(10, 12, 8) << 4 * np.arange(8)).sum(2).astype(np.uint32).view(np.int32)
    run(product, packed, scales, x, out, grid=2, rows=8, group=32)
    assert_allclose(out, (codes - 8) * scales.repeat(32, 1) @ x, rtol=1e-4)


def test_adamw_with_stochastic_rounding(run, random):
    @T.kernel
    def step(weights, gradients, first, second, rate, beta1, beta2, decay, count, *, block):
        start = T.block_id() * block
        own = slice(start, start + block)
        g = gradients[own].astype(f32)
        first[own] = m = beta1 * first[own] + (1 - beta1) * g
        second[own] = v = beta2 * second[own] + (1 - beta2) * g**2
        update = m / (1 - beta1**count) / (T.sqrt(v / (1 - beta2**count)) + 1e-8)
        exact = weights[own].astype(f32) * (1 - rate * decay) - rate * update
        noise = T.randint(count, start + T.iota(block)) & 0xFFFF
        weights[own] = (exact.view(T.uint32) + noise & 0xFFFF0000).view(f32)

    weights, gradients = np.ones((2, 3000), ml_dtypes.bfloat16)
    run(step, weights, gradients, *np.zeros((2, 3000), np.float32), 1e-3, 0.9, 0.99, 0.1, 1, grid=3, block=1024)
    assert set(weights.tolist()) == {1, 1 - 2**-8}
    assert_allclose(weights.astype(float).mean(), 1 - 1.1e-3, atol=1e-4)


def test_non_maximum_suppression(run, random):
    @T.kernel(threads=32)
    def suppress(spans, scores, kept, limit, *, count):
        low, high = spans[:count, 0:2].T
        alive, found = T.iota(count) < len(scores), 0
        while found < len(kept) and T.reduce_bitor(alive):
            _, best = T.arg_reduce(scores[:count], "max", mask=alive, nan_propagate=False)
            kept[found] = best
            found += 1
            alive &= T.clip(high, None, high[best]) - T.clip(low, low[best], None) < limit

    low, scores, kept = random.random(30, np.float32) * 6, floats(random, 30), np.full(20, -1)
    run(suppress, np.stack([low, low + 1], 1), scores, kept, 0.5, count=32)
    expected = []
    for i in np.argsort(-scores):
        expected += [i] * all(abs(low[i] - low[expected]) > 0.5)
    assert kept.tolist() == expected + [-1] * (20 - len(expected))
