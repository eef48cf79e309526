"""Adds each row of `x` to the row of `out` that its key names. A row whose key is out of range is left out.

Another `atomic` combines them in another way. `privatize` pays where keys repeat within a block.
Grid: (any number, ceildiv(the width of `x`, width)).
"""

from collections.abc import Callable
from contextlib import nullcontext

import numpy as np

import tile_mlir as T


@T.kernel(threads=256)
def scatter_add(
    x: T.Buffer,
    keys: T.Buffer,
    out: T.Buffer,
    *,
    width: int,
    rows: int = 32,
    privatize: bool = True,
    atomic: Callable[..., T.Value] = T.atomic_add,
) -> None:
    left = T.block_id(1) * width
    with T.privatize(out) if privatize else nullcontext():
        for first in range(T.block_id() * rows, x.shape[0], T.grid_dim() * rows):
            picks = T.load(keys.at[first : first + rows], pad=-1)
            values = x[first : first + rows, left : left + width]
            atomic(out.at[picks, left : left + width], values, memory_order="relaxed")


if __name__ == "__main__":
    x, keys = np.ones((100, 4), np.float32), np.arange(100, dtype=np.int32) % 3
    out = np.zeros((3, 4), np.float32)
    scatter_add.launch(x, keys, out, grid=2, width=x.shape[1])
    print(out)
