"""The softmax of each row. Run as a script, it takes NumPy arrays and so needs no GPU."""

import math

import numpy as np

import tile_mlir as T


@T.kernel(threads=128)
def softmax(x: T.Buffer, out: T.Buffer, *, width: int) -> None:
    row = T.block_id()
    values = T.load(x.at[row, 0], width, pad=-math.inf).astype(T.float32)
    powers = T.exp(values - T.reduce_max(values, nan_propagate=True))
    T.store(out.at[row, 0], (powers / T.reduce_sum(powers)).astype(out.dtype))


if __name__ == "__main__":
    x = np.log(np.array([[1, 1, 2], [1, 3, 6]], np.float32))
    out = np.empty_like(x)
    softmax.launch(x, out, grid=len(x), width=x.shape[1])
    print(out.round(3))
