"""The backward pass of native sparse attention: causal attention in which each token sees only the blocks of keys that
it selected. The query heads of a group, 16 or a multiple, share their keys, their values and their selection.

A thread block owns one block of keys, and visits a run of the tokens that selected it, a few at a time. So dK and dV
stay in registers, while a token's dQ is summed over its selected blocks by atomics. Those take the most time, and are
fastest where a warp's addresses are neighbours. So the sums are kept in the order in which the matrix instruction
leaves them, and `finish_dq` puts them back as it rounds them.
"""

import math

import numpy as np
from numpy.typing import NDArray

import tile_mlir as T

PANEL = 16
"""The rows of a product that one warp holds. The sums of dQ have one row for so many heads."""
LOG2_E = math.log2(math.e)


def plan_jobs(selected: NDArray[np.bool_], block: int, longest: int = 128) -> tuple[NDArray[np.int32], ...]:
    """Inverts the selection, which is indexed by token, key head and block of keys.

    Gives two tables with a row for each thread block: its key head, first key and number of tokens; and those tokens,
    in rising order.
    """
    owners, visitors = [], []
    for head, number in np.ndindex(selected.shape[1:]):
        tokens = np.flatnonzero(selected[:, head, number])
        # Every token selects the first block, so one job for each block would leave most of the GPU idle.
        for run in np.array_split(tokens, math.ceil(len(tokens) / longest)) if len(tokens) else ():
            owners.append((head, number * block, len(run)))
            visitors.append(np.pad(run, (0, longest - len(run)), mode="edge"))
    # Jobs that run at the same time then find each other's tokens in the cache.
    order = sorted(range(len(owners)), key=lambda job: (owners[job][0], visitors[job][owners[job][2] // 2]))
    return np.array(owners, np.int32)[order], np.array(visitors, np.int32)[order]


@T.kernel(threads=128)
def sparse_attention_backward(
    q: T.Buffer,
    k: T.Buffer,
    v: T.Buffer,
    d_out: T.Buffer,
    log_sums: T.Buffer,
    deltas: T.Buffer,
    owners: T.Buffer,
    visitors: T.Buffer,
    dq_sums: T.Buffer,
    dk: T.Buffer,
    dv: T.Buffer,
    *,
    key_heads: int,
    group: int,
    width: int,
    block: int,
    step: int = 4,
) -> None:
    """Adds to `dq_sums`, `dk` and `dv`, which are of float32. It visits `step` tokens at once. Grid: the jobs.

    `q` and `d_out` are (tokens * heads, width), `dq_sums` is (tokens * heads / 16, 16 * width), and the keys' arrays
    are (tokens, key heads * width). For each row of `q`, the forward pass gives `log_sums`, the log-sum-exp of its
    scores, and `deltas`, the dot product of O and dO.
    """
    if group % PANEL or width % 32:
        raise ValueError(f"group must be a multiple of {PANEL}, and width one of 32")
    job, scale = T.block_id(), width**-0.5
    head, first, count = (owners[job, column] for column in range(3))
    own = (slice(first, first + block), slice(head * width, (head + 1) * width))
    keys, values = k[own], v[own]

    # Each use loads these anew, in its own layout. Sharing one tile would take a barrier for each conversion.
    def tokens(visited: T.Value, each: int) -> T.Value:
        """The step's tokens, `each` times over."""
        return T.load(visitors.at[job, visited + T.iota(step * each, dtype=T.int32) // each])

    def rows(visited: T.Value, each: int) -> T.Value:
        """Their rows in an array that has `each` for every token and key head."""
        return (tokens(visited, each) * key_heads + head) * each + T.iota(step * each, dtype=T.int32) % each

    def add(total: T.Address, terms: T.Value, *, in_bounds: bool = False) -> None:
        T.atomic_add(total, terms, memory_order="relaxed", flush_denormals=True, in_bounds=in_bounds)

    def add_quarter(visited: T.Value, dq: T.Value, quarter: int) -> None:
        part = dq[:, quarter * width // 4 : (quarter + 1) * width // 4]
        panels = part.reshape(-1, 2, 8, width // 32, 4, 2).transpose(0, 3, 2, 4, 1, 5).reshape(-1, PANEL * width // 4)
        add(dq_sums.at[rows(visited, group // PANEL), quarter * panels.shape[1]], panels, in_bounds=True)

    has_future_keys = visitors[job, 0] < first + block
    dk_sum = dv_sum = T.full((block, width), 0, T.float32)
    for start in T.range(0, count, step):
        visited = start.astype(T.int32)
        queries, grads = (T.load(x.at[rows(visited, group), 0:width], in_bounds=True) for x in (q, d_out))
        at = rows(visited, group)
        log_sum, delta = (T.load(x.at[at], in_bounds=True)[:, None] for x in (log_sums, deltas))
        # The tokens that only fill the last step get no weight.
        is_visitor = visited + T.iota(step * group, dtype=T.int32) // group < count
        log_sum = T.where(is_visitor[:, None], log_sum, math.inf)

        scores = queries @ keys.T
        if has_future_keys:
            newest = tokens(visited, group) - first
            scores = T.where(T.iota(block, dtype=T.int32) <= newest[:, None], scores, -math.inf)
        p = T.exp2(T.fma(scores, scale * LOG2_E, log_sum * -LOG2_E), fast=True)
        ds = (p * (grads @ values.T - delta)).astype(q.dtype)
        p = p.astype(q.dtype)

        # A burst of atomics holds up the loads behind it, so they are spread between the products.
        dq = ds @ keys
        add_quarter(visited, dq, 0)
        add_quarter(visited, dq, 1)
        dk_sum = T.matmul(ds.T, queries, init=dk_sum)
        add_quarter(visited, dq, 2)
        dv_sum = T.matmul(p.T, grads, init=dv_sum)
        add_quarter(visited, dq, 3)
    add(dk.at[own], dk_sum * scale)
    add(dv.at[own], dv_sum)


@T.kernel(threads=128)
def finish_dq(dq_sums: T.Buffer, dq: T.Buffer, *, width: int) -> None:
    """Scales and rounds the sums into `dq`, which is like `q`. Grid: the rows of `dq_sums`."""
    panel = T.block_id()
    sums = dq_sums[panel, 0 : PANEL * width].reshape(width // 8, 8, 4, 2, 2)
    in_order = (sums * width**-0.5).astype(dq.dtype).transpose(3, 1, 0, 2, 4).reshape(PANEL, width)
    dq[panel * PANEL : (panel + 1) * PANEL, 0:width] = in_order


if __name__ == "__main__":
    # Three tokens, in blocks of two keys. The last token selects both blocks, and all scores are equal.
    jobs = plan_jobs(np.array([[[1, 0]], [[1, 0]], [[1, 1]]], bool), block=2)
    q, k = np.zeros((3 * 16, 32), np.float16), np.zeros((3, 32), np.float16)
    log_sums, deltas = np.log(np.arange(1, 4, dtype=np.float32)).repeat(16), np.zeros(3 * 16, np.float32)
    dq_sums, (dk, dv) = np.zeros((3, 16 * 32), np.float32), np.zeros((2, 3, 32), np.float32)
    arrays = q, k, k, np.full_like(q, 6 / 16), log_sums, deltas, *jobs, dq_sums, dk, dv
    sparse_attention_backward.launch(*arrays, grid=len(jobs[0]), key_heads=1, group=16, width=32, block=2)
    print(dv[:, 0].round(2))
