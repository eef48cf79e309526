"""A mixture-of-experts router: it sends each token to its `k` best experts, chosen from its best groups of experts.

For each choice it writes the expert, a weight, and a slot in that expert's queue. A token's weights sum to 1. `counts`
starts as zeros, and ends as the length of each queue. Grid: ceildiv(tokens, rows).
"""

import math

import numpy as np

import tile_mlir as T


@T.kernel(threads=128)
def moe_router(
    logits: T.Buffer,
    chosen: T.Buffer,
    weights: T.Buffer,
    slots: T.Buffer,
    counts: T.Buffer,
    *,
    experts: int,
    k: int,
    groups: int = 1,
    kept_groups: int = 1,
    sigmoid: bool = False,
    rows: int = 4,
) -> None:
    logits, chosen, weights, slots, counts = T.distinct(logits, chosen, weights, slots, counts)
    first = T.block_id() * rows
    tokens = slice(first, first + rows)
    x = logits[tokens, :experts].astype(T.float32)
    # Softmax's divisor is left out, since it changes neither the order nor the renormalised weights.
    scores = T.sigmoid(x) if sigmoid else T.exp(x - T.reduce_max(x, nan_propagate=True, keepdims=True))

    if kept_groups < groups:
        # A group is as good as its two best experts together.
        grouped = scores.reshape(rows, groups, -1)
        merits = T.reduce_sum(T.top_k(grouped, 2, "max", nan_propagate=True)[0])
        _, kept = T.top_k(merits, kept_groups, "max", nan_propagate=True)
        is_kept = T.reduce_bitor(kept[:, None, :] == T.iota(groups, dtype=T.int32)[:, None])
        scores = T.where(is_kept[:, :, None], grouped, -math.inf).reshape(rows, experts)

    best, expert = T.top_k(scores, k, "max", nan_propagate=True)
    is_token = (first + T.iota(rows) < logits.shape[0])[:, None]
    chosen[tokens, :k] = expert
    weights[tokens, :k] = best / T.reduce_sum(best, keepdims=True)
    slots[tokens, :k] = T.atomic_add(counts.at[expert], 1, mask=is_token, memory_order="relaxed")


if __name__ == "__main__":
    logits = np.log(np.array([[1, 3, 2, 6], [4, 1, 1, 12], [3, 2, 1, 1]], np.float32))
    chosen, slots, counts = np.empty((3, 2), np.int32), np.empty((3, 2), np.int32), np.zeros(4, np.int32)
    weights = np.empty((3, 2), np.float32)
    moe_router.launch(logits, chosen, weights, slots, counts, grid=1, experts=4, k=2)
    print(counts, chosen, weights.round(2), sep="\n")
