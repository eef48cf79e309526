"""The sparse attention of examples/, against NumPy and against PyTorch's autograd."""

import shutil

import ml_dtypes
import numpy as np
import pytest
from sparse_attention_backward import finish_dq, plan_jobs, sparse_attention_backward

REAL = {"group": 16, "width": 128, "block": 64}


class Attention:
    """A problem, with its forward pass in f64. Arrays are indexed by key head, token, head of the group and channel."""

    def __init__(self, random, dtype, tokens, key_heads, group, width, block):
        self.dtype = np.dtype(dtype)
        self.sizes = {"key_heads": key_heads, "group": group, "width": width, "block": block}
        self.q, self.d_out = random.normal(size=(2, key_heads, tokens, group, width)).astype(dtype).astype(float)
        self.k, self.v = random.normal(size=(2, key_heads, 1, tokens, width)).astype(dtype).astype(float)
        places, numbers = np.arange(tokens), np.arange(-(-tokens // block))
        age = places[:, None] // block - numbers
        self.selected = (age == 0) | (age > 0) & (random.random((key_heads, tokens, len(numbers))) < 0.5)
        self.visible = (self.selected[..., places // block] & (places <= places[:, None]))[:, :, None]
        scores = np.where(self.visible, self.q @ self.k.mT * width**-0.5, -np.inf)
        self.log_sums = np.logaddexp.reduce(scores, axis=-1)
        self.p = np.exp(scores - self.log_sums[..., None])
        self.deltas = (self.p @ self.v * self.d_out).sum(-1)

    def check(self, run, gradients, **options):
        def by_query(x, dtype):
            return np.ascontiguousarray(x.swapaxes(0, 1).reshape(-1, *x.shape[3:]), dtype)

        def by_key(x, dtype):
            return np.ascontiguousarray(np.concatenate(x[:, 0], axis=1), dtype)

        arrange = (by_query, by_key, by_key, by_query)
        inputs = [how(x, self.dtype) for how, x in zip(arrange, (self.q, self.k, self.v, self.d_out), strict=True)]
        statistics = [by_query(x, np.float32) for x in (self.log_sums, self.deltas)]
        jobs = plan_jobs(self.selected.swapaxes(0, 1), self.sizes["block"], longest=30)
        dq, dk, dv = (np.zeros(x.shape, np.float32) for x in inputs[:3])
        sums = np.zeros_like(dq).reshape(len(dq) // 16, -1)
        arrays = *inputs, *statistics, *jobs, sums, dk, dv
        run(sparse_attention_backward, *arrays, grid=len(jobs[0]), **self.sizes, **options)
        run(finish_dq, sums, dq, grid=len(sums), width=dq.shape[1], **options)
        for got, how, wanted in zip((dq, dk, dv), arrange, gradients, strict=False):
            tolerance = float(ml_dtypes.finfo(self.dtype).eps) * np.abs(wanted).max()
            np.testing.assert_allclose(got, how(wanted, float), rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    ("dtype", "tokens", "key_heads", "sizes"),
    [(np.float16, 70, 1, REAL), (ml_dtypes.bfloat16, 25, 2, {"group": 32, "width": 32, "block": 10})],
)
def test_against_numpy(run, random, target, dtype, tokens, key_heads, sizes):
    it = Attention(random, dtype, tokens, key_heads, **sizes)
    ds = it.p * (it.d_out @ it.v.mT - it.deltas[..., None]) * sizes["width"] ** -0.5
    dk, dv = ((weights.mT @ rows).sum(1, keepdims=True) for weights, rows in ((ds, it.q), (it.p, it.d_out)))
    it.check(run, (ds @ it.k, dk, dv), target=target)


def test_by_warpgroups(request, run, random):
    if request.config.getoption("--gpu"):
        pytest.skip("a GPU that has them takes them by default")
    test_against_numpy(run, random, "sm_90a", np.float16, 70, 1, REAL)


def test_against_autograd(run, random):
    torch = pytest.importorskip("torch")
    it = Attention(random, np.float16, 150, 2, **REAL)
    q, k, v = (torch.tensor(x, requires_grad=True) for x in (it.q, it.k, it.v))
    # Each token is a batch, and its heads are that batch's queries.
    keys, values = (x.expand(-1, q.shape[1], -1, -1) for x in (k, v))
    out = torch.nn.functional.scaled_dot_product_attention(q, keys, values, attn_mask=torch.tensor(it.visible))
    out.backward(torch.tensor(it.d_out))
    it.check(run, [x.grad.numpy() for x in (q, k, v)])


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize(("chip", "instruction"), [("sm_90", "mma.sync"), ("sm_90a", "wgmma")])
def test_a_real_size_does_not_spill(dtype, chip, instruction):
    if not shutil.which("ptxas"):
        pytest.skip("needs ptxas")
    tokens, heads = 8192, 32
    shapes = [(tokens * heads, 128), (tokens, 256), (tokens, 256), (tokens * heads, 128)]
    arrays = [np.empty(shape, dtype) for shape in shapes] + [np.empty(tokens * heads, np.float32) for _ in range(2)]
    arrays += [np.empty((2000, columns), np.int32) for columns in (3, 128)]
    arrays += [np.empty(shape, np.float32) for shape in ((tokens * heads // 16, 16 * 128), *shapes[1:3])]
    module = sparse_attention_backward.compile(*arrays, target=chip, grid=2000, key_heads=2, **REAL)
    (resources,) = module.resources.values()
    assert resources.spilled_bytes == 0 and instruction in module.asm
