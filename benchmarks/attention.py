"""Times examples/sparse_attention_backward.py at a real size, beside its Triton twin. Runs in the worker process."""

from collections.abc import Callable
from functools import partial

import numpy as np
import sparse_attention_backward as ours
import torch
from numpy.typing import NDArray
from torch import Tensor

from .peers import triton_attention as twin, triton_peer
from .results import Table
from .timing import microseconds

TOKENS, KEY_HEADS, GROUP, WIDTH, BLOCK, SELECTED = 8192, 2, 16, 128, 64, 16
# The most tokens in one thread block's job.
JOB_LENGTHS = (64, 112, 128)
# The error that rounding explains, over the gradient's largest element and the type's epsilon.
TOLERANCE = 2


def select_blocks() -> NDArray[np.bool_]:
    """A token takes the first block, its own and the one before. The rest are drawn from its past."""
    blocks = np.arange(TOKENS // BLOCK)
    age = np.arange(TOKENS)[:, None, None] // BLOCK - blocks
    merits = np.random.default_rng(0).random((TOKENS, KEY_HEADS, len(blocks))) + ((age <= 1) | (blocks == 0))
    merits = np.where(age < 0, -1, merits)
    return np.asarray(merits >= np.maximum(np.sort(merits)[..., -SELECTED, None], 0))


class Attention:
    """The inputs, with the forward pass's results, and autograd's gradients in f32."""

    def __init__(self, dtype: torch.dtype, selected: NDArray[np.bool_]) -> None:
        torch.manual_seed(0)
        q, d_out = torch.randn(2, TOKENS, KEY_HEADS, GROUP, WIDTH, device="cuda", dtype=dtype)
        k, v = torch.randn(2, TOKENS, KEY_HEADS, WIDTH, device="cuda", dtype=dtype)
        leaves = [each.float().requires_grad_() for each in (q, k, v)]
        chosen, places = torch.tensor(selected, device="cuda"), torch.arange(TOKENS, device="cuda")
        log_sums, deltas = [], []
        for part in places.split(1024):
            visible = chosen[part][..., places // BLOCK] & (places <= part[:, None, None])
            scores = torch.einsum("thgd,nhd->thgn", leaves[0][part], leaves[1]) * WIDTH**-0.5
            scores = scores.masked_fill(~visible[:, :, None], -torch.inf)
            out = torch.einsum("thgn,nhd->thgd", scores.softmax(-1), leaves[2])
            out.backward(d_out[part].float())
            log_sums.append(scores.detach().logsumexp(-1))
            deltas.append((out.detach() * d_out[part]).sum(-1))
        self.gradients = [each.grad for each in leaves]
        self.inputs = [q.view(-1, WIDTH), k.view(TOKENS, -1), v.view(TOKENS, -1), d_out.view(-1, WIDTH)]
        self.inputs += [torch.cat(log_sums).view(-1), torch.cat(deltas).view(-1)]
        self.dq = torch.empty_like(self.inputs[0])
        like_sums = self.dq.view(-1, ours.PANEL * WIDTH), *self.inputs[1:3]
        self.sums = [torch.empty_like(each, dtype=torch.float32) for each in like_sums]

    def reset(self) -> None:
        self.dq.fill_(torch.nan)
        for each in self.sums:
            each.zero_()

    def check_and_time(self, run: Callable[[], None]) -> float:
        self.reset()
        run()
        for got, expected in zip((self.dq, *self.sums[1:]), self.gradients, strict=True):
            error = (got.view(expected.shape) - expected).abs().max() / expected.abs().max()
            if not error <= TOLERANCE * torch.finfo(self.dq.dtype).eps:
                raise AssertionError(f"a gradient differs from autograd's by {error:.1e} of its largest element")
        return microseconds(run, self.reset, 7)

    def run_ours(self, jobs: list[Tensor]) -> None:
        arrays = *self.inputs, *jobs, *self.sums
        ours.sparse_attention_backward.launch(
            *arrays, grid=len(jobs[0]), key_heads=KEY_HEADS, group=GROUP, width=WIDTH, block=BLOCK
        )
        ours.finish_dq.launch(self.sums[0], self.dq, grid=len(self.sums[0]), width=WIDTH)

    def run_triton(self, jobs: list[Tensor], stages: int) -> None:
        arguments = *self.inputs, *jobs, *self.sums, KEY_HEADS, GROUP, WIDTH, BLOCK, jobs[1].shape[1]
        twin.sparse_attention_backward[(len(jobs[0]),)](*arguments, STEP=4, num_warps=4, num_stages=stages)
        twin.finish_dq[(len(self.sums[0]),)](self.sums[0], self.dq, WIDTH, self.sums[0].shape[1])


def beside_triton() -> Table:
    caption = (
        f"Microseconds on the {torch.cuda.get_device_name()}: {TOKENS:,} tokens, {KEY_HEADS} key heads with {GROUP} "
        f"query heads each, heads of {WIDTH},\nand {SELECTED} selected blocks of {BLOCK}. Both agree with autograd."
    )
    table = Table("Sparse attention backward", caption, ["Type", triton_peer.version(), "tile", "Ratio", "Target", ""])
    selected = select_blocks()
    plans = [[torch.tensor(x, device="cuda") for x in ours.plan_jobs(selected, BLOCK, each)] for each in JOB_LENGTHS]
    for name, dtype in (("f16", torch.float16), ("bf16", torch.bfloat16)):
        work = Attention(dtype, selected)
        mine = min(work.check_and_time(partial(work.run_ours, jobs)) for jobs in plans)
        theirs = min(work.check_and_time(partial(work.run_triton, jobs, stages)) for jobs in plans for stages in (2, 3))
        verdict = "met" if mine <= theirs else "**missed**"
        table.rows.append([name, f"{theirs:.0f}", f"{mine:.0f}", f"{theirs / mine:.2f}", "1.00", verdict])
    return table
