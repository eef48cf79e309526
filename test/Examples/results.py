# RUN: %python %s %{device}
"""Every example against NumPy. Sizes are no multiples of the tiles', and outputs start as junk where they may."""

import example_runs
import numpy as np
from checks import require, require_close, require_equal


def normal(rng, *shape, dtype=np.float32):
    return rng.standard_normal(shape).astype(dtype)


def junk(*shape, dtype=np.float32):
    return np.full(shape, 77, dtype)


def require_near(what, got, wanted, precision=1e-5):
    require_close(what, got, wanted, precision * np.abs(wanted).max())


def block_sum(run, rng):
    require_equal("total", run(np.zeros(1, np.float32))[0], np.arange(97).sum())


def upstream_ops(run, rng):
    x, passes = normal(rng, 300) + 1, "--convert-gpu-to-tile=order=relaxed scope=device"
    require_near("total", run(x, np.zeros((), np.float32), grid=3, block=100, passes=passes)[1], x.sum())


def mma_row_max(run, rng):
    a, b, start = normal(rng, 3, 100, 40, dtype=np.float16), normal(rng, 3, 16, 40, dtype=np.float16), junk(100, 16)
    *_, peaks, total = run(a, b, junk(3, 100), start, grid="2,3")
    product = np.einsum("brk,bck->brc", a, b, dtype=np.float64)
    require_near("peaks", peaks, product.max(axis=2))
    require_near("sum", total, start + product.sum(axis=0))


def online_softmax(run, rng):
    x = normal(rng, 7, 777)
    x[1] += np.linspace(0, 30, 777)
    x[2] += 1000
    x[3] -= 1000
    x[4, :300] = -np.inf
    powers = np.exp(x.astype(np.float64) - x.max(axis=1, keepdims=True))
    wanted = powers / powers.sum(axis=1, keepdims=True)
    require_close("softmax", run(x, junk(7, 777), grid=2)[1], wanted, 1e-5 * wanted)


def layer_norm_backward(run, rng):
    x, gamma, dy = 3 * normal(rng, 45, 192) + 1, normal(rng, 192), normal(rng, 45, 192)
    mean, scale = x.mean(axis=1), 1 / x.std(axis=1)
    zeros = np.zeros(192, np.float32)
    *_, dx, d_gamma, d_beta = run(x, gamma, mean, scale, dy, junk(45, 192), zeros, zeros, grid=6)
    unit = (x.astype(np.float64) - mean[:, None]) * scale[:, None]
    jacobians = scale[:, None, None] * (np.eye(192) - (1 + unit[:, :, None] * unit[:, None, :]) / 192)
    require_near("dx", dx, np.einsum("rij,ri->rj", jacobians, dy * gamma))
    require_near("d_gamma", d_gamma, (dy * unit).sum(axis=0))
    require_near("d_beta", d_beta, dy.sum(axis=0, dtype=np.float64))


def quantize_rows(run, rng):
    x = (normal(rng, 10, 512) * np.logspace(-6, 3, 10)[:, None]).astype(np.float16)
    x[5] = 0
    _, codes, scales = run(x, junk(10, 512, dtype=np.int8), junk(10), grid=3)
    wanted = np.abs(x.astype(np.float32)).max(axis=1, initial=1e-12) / np.float32(127)
    require_equal("scales", scales, wanted)
    require_equal("codes", codes, np.rint(x / wanted[:, None]))


def split_k(run, rng):
    a, b, c = normal(rng, 40, 200), normal(rng, 200, 25), normal(rng, 40, 25)
    first, second = (run(a, b, c, grid="3,2,5")[2] for _ in range(2))
    require_near("c", first, c + a.astype(np.float64) @ b)
    require_equal("c on a second run", second, first)


def argmax(run, rng):
    tied, with_nans = normal(rng, 2, 20_001) - 10
    tied[[9_000, 9_500, 10_500, 20_000]] = -1
    with_nans[[100, 12_000, 13_500, 19_000]] = np.inf, np.nan, np.nan, np.nan
    for x in tied, with_nans:
        require_equal("place", run(x, junk(dtype=np.int64), grid=7)[1], x.argmax())


def top_k(run, rng):
    x = normal(rng, 5, 2000)
    x[1] = np.ceil(np.abs(x[1]) * 2)
    x[2] = -np.abs(x[2])
    x[3] = 1 + np.abs(x[3]) * 1e-5
    x[4] = -np.inf
    wanted = np.sort(np.argsort(-x, axis=1, kind="stable")[:, :50], axis=1)
    require_equal("places", run(x, junk(5, 50, dtype=np.int32), grid=5)[1], wanted)


def compact(run, rng):
    x = normal(rng, 1001)
    *_, out, count = run(x, 0.5, junk(1001), np.zeros((), np.int64), grid=11, block=100)
    require_equal("count", count, (x > 0.5).sum())
    require_equal("kept", np.sort(out[:count]), np.sort(x[x > 0.5]))
    require_equal("the rest", out[count:], junk())


def embedding_backward(run, rng):
    tokens, d_out = rng.zipf(1.3, 1003).clip(max=600).astype(np.int32) - 2, normal(rng, 1003, 64)
    start = normal(rng, 500, 64)
    wanted, inside = start.astype(np.float64), (tokens >= 0) & (tokens < 500)
    np.add.at(wanted, tokens[inside], d_out[inside])
    require_near("d_table", run(tokens, d_out, start, grid=3)[2], wanted)


CHECKS = (
    *(block_sum, mma_row_max, online_softmax, layer_norm_backward, quantize_rows),
    *(split_k, argmax, top_k, compact, embedding_backward, upstream_ops),
)
if __name__ == "__main__":
    unchecked = {path.stem for path in example_runs.FOLDER.glob("*.mlir")} - {check.__name__ for check in CHECKS}
    require(not unchecked, f"no check for {unchecked}")
    example_runs.main(*CHECKS)
