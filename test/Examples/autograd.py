# REQUIRES: torch
# RUN: %python %s
"""The attention example against PyTorch's own attention and autograd."""

import example_runs
import torch
from results import Attention


def sparse_attention_backward(run, rng):
    problem = Attention(rng)
    q, k, v = (torch.tensor(x, dtype=torch.float64, requires_grad=True) for x in (problem.q, problem.k, problem.v))
    # Each token is a batch, and its heads are that batch's queries.
    keys, values = (x.expand(problem.tokens, -1, -1) for x in (k, v))
    out = torch.nn.functional.scaled_dot_product_attention(q, keys, values, attn_mask=torch.tensor(problem.visible))
    out.backward(torch.tensor(problem.d_out, dtype=torch.float64))
    problem.check(run, q.grad.numpy(), k.grad.numpy(), v.grad.numpy())


example_runs.main(sparse_attention_backward)
