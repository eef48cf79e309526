"""Quantises to 8-bit floats, with a scale for each `group` neighbours of a row: x is about codes * scales.

Grid: (ceildiv(the width, group * groups), the rows).
"""

import ml_dtypes
import numpy as np

import tile_mlir as T


@T.kernel(threads=128)
def quantize_fp8(x: T.Buffer, codes: T.Buffer, scales: T.Buffer, *, group: int = 128, groups: int = 8) -> None:
    x, codes, scales = T.distinct(x, codes, scales)
    row, first = T.block_id(1), T.block_id(0) * groups
    columns = slice(first * group, (first + groups) * group)
    values = x[row, columns].astype(T.float32).reshape(groups, group)
    # `init` keeps the scale of a group of zeros above zero.
    scale = T.reduce_absmax(values, init=1e-12, nan_propagate=False) / codes.dtype.largest
    scales[row, first : first + groups] = scale
    codes[row, columns] = (values / scale[:, None]).astype(codes.dtype, saturate=True).reshape(-1)


if __name__ == "__main__":
    x = np.array([[448, -7, 0.5, 0.25]], np.float32)
    codes, scales = np.empty(x.shape, ml_dtypes.float8_e4m3fn), np.empty((1, 2), np.float32)
    quantize_fp8.launch(x, codes, scales, grid=(1, 1), group=2)
    print(codes, scales, sep="\n")
