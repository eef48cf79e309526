"""The softmax of each row. Run as a script, it takes NumPy arrays and so needs no GPU.

Grid: ceildiv(the rows of `x`, rows).
"""

import math

import numpy as np

import tile_mlir as T


@T.kernel(threads=128)
def softmax(x: T.Buffer, out: T.Buffer, *, width: int, rows: int = 1, fast: bool = False) -> None:
    first = T.block_id() * rows
    values = T.load(x.at[first : first + rows, :width], pad=-math.inf).astype(T.float32)
    powers = T.exp(values - T.reduce_max(values, nan_propagate=True, keepdims=True), fast=fast)
    out[first : first + rows, :width] = powers * (1 / T.reduce_sum(powers, keepdims=True))


if __name__ == "__main__":
    x = np.log(np.array([[1, 1, 2], [1, 3, 6]], np.float32))
    out = np.empty_like(x)
    softmax.launch(x, out, grid=len(x), width=x.shape[1])
    print(out.round(3))
