"""examples/sparse_attention_backward.py in Triton: the same jobs, the same products, and dQ summed by atomics."""

import triton
import triton.language as tl


@triton.jit
def sparse_attention_backward(
    q, k, v, d_out, log_sums, deltas, owners, visitors, dq_sums, dk, dv,
    KEY_HEADS: tl.constexpr, GROUP: tl.constexpr, WIDTH: tl.constexpr, BLOCK: tl.constexpr, LONGEST: tl.constexpr,
    STEP: tl.constexpr,
):  # fmt: skip
    """Every product is transposed, so that its rows are keys or channels. That suits wgmma."""
    LOG2_E: tl.constexpr = 1.4426950408889634
    SCALE: tl.constexpr = WIDTH**-0.5
    job = tl.program_id(0)
    head, first, count = tl.load(owners + 3 * job), tl.load(owners + 3 * job + 1), tl.load(owners + 3 * job + 2)
    key, channel, row = first + tl.arange(0, BLOCK), tl.arange(0, WIDTH), tl.arange(0, STEP * GROUP)
    own = (key[:, None] * KEY_HEADS + head) * WIDTH + channel
    keys, values = tl.load(k + own), tl.load(v + own)
    dk_sum, dv_sum = tl.zeros((BLOCK, WIDTH), tl.float32), tl.zeros((BLOCK, WIDTH), tl.float32)
    for visited in range(0, count, STEP):
        token = tl.load(visitors + job * LONGEST + visited + row // GROUP)
        rows = (token * KEY_HEADS + head) * GROUP + row % GROUP
        at = rows[:, None] * WIDTH + channel
        queries, grads = tl.load(q + at), tl.load(d_out + at)
        log_sum, delta = tl.load(log_sums + rows) * LOG2_E, tl.load(deltas + rows)
        newest = tl.where(visited + row // GROUP < count, token, -1)
        p = tl.exp2(tl.dot(keys, queries.T) * (SCALE * LOG2_E) - log_sum[None, :])
        p = tl.where(key[:, None] <= newest[None, :], p, 0)
        dv_sum = tl.dot(p.to(keys.dtype), grads, dv_sum)
        ds = (p * (tl.dot(values, grads.T) - delta[None, :])).to(keys.dtype)
        dk_sum = tl.dot(ds, queries, dk_sum)
        dq = tl.dot(keys.T, ds).T
        tl.atomic_add(dq_sums + at, dq, sem="relaxed")
    tl.atomic_add(dk + own, dk_sum * SCALE, sem="relaxed")
    tl.atomic_add(dv + own, dv_sum, sem="relaxed")


@triton.jit
def finish_dq(dq_sums, dq, WIDTH: tl.constexpr, TILE: tl.constexpr):
    at = tl.program_id(0) * TILE + tl.arange(0, TILE)
    tl.store(dq + at, tl.load(dq_sums + at) * WIDTH**-0.5)
