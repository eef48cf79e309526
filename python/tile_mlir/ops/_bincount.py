"""Counting keys."""

from typing import Any

import tile_mlir as T

from ._arrays import copy, integer, outside_torch_compile, strided
from ._keys import load_keys
from ._tiles import MULTIPROCESSORS

FEW_KEYS = 1 << 22
"""Below this, smaller tiles keep more multiprocessors busy."""
MOST_WIDE_BINS = 1024
"""More bins than this are counted in 32 bits, which is faster in workgroup memory, and lets twice as many fit."""


@T.kernel
def count_keys(keys: T.Buffer, counts: T.Buffer, *, tile: int) -> None:
    with T.privatize(counts):
        for first in range(T.block_id() * tile, keys.shape[0], T.grid_dim() * tile):
            T.atomic_add(counts.at[load_keys(keys, (first,), (tile,))], 1, memory_order="relaxed")


@outside_torch_compile
def bincount(keys: Any, bins: int) -> Any:
    """How often each of `range(bins)` occurs in `keys`, as int64. Other keys are skipped."""
    source, bins = strided(keys, "keys"), integer(bins, "bins")
    source.require("int", "uint")
    if bins < 0:
        raise ValueError(f"bins must be 0 or more, not {bins}")
    widens = bins > MOST_WIDE_BINS and max(bins, FEW_KEYS) <= source.size <= T.int32.highest
    counts = source.zeros((bins,), T.int32 if widens else T.int64)
    if bins and source.size:
        threads, tile = (512, 2048) if source.size < FEW_KEYS else (1024, 8192)
        # Each block clears and adds up all bins, so many bins call for few blocks.
        grid = min(T.ceildiv(source.size, tile), MULTIPROCESSORS * (2 if bins <= MOST_WIDE_BINS else 1))
        flat = source.reshape((source.size,))
        count_keys.launch(flat.argument, counts.argument, grid=grid, threads=threads, tile=tile)
    if not widens:
        return counts.array
    wide = source.empty((bins,), T.int64)
    copy(counts, wide)
    return wide.array
