"""Counting keys, and grouping positions by key."""

from typing import Any

import tile_mlir as T

from ._arrays import Strided, integer, strided

PERSISTENT_GRID = 264
"""Blocks of 1,024 threads that a large GPU runs at once."""
FEW_KEYS = 1 << 22
"""Below this, smaller tiles keep more multiprocessors busy."""
MOST_WIDE_BINS = 4096
"""More bins than this are counted in 32 bits, so that twice as many fit in workgroup memory."""
TILE = 1024


def load_keys(keys: T.Buffer, origin: tuple[T.Value, ...], shape: tuple[int, ...]) -> T.Value:
    """Past the end of the first axis they are -1, which is out of every range."""
    if keys.dtype.kind == "int":
        return T.load(keys.at[*origin], shape, pad=-1)
    is_inside = origin[0] + T.iota(shape, 0) < keys.shape[0]
    return T.where(is_inside, T.load(keys.at[*origin], shape).astype(T.int64), -1)


@T.kernel
def count_keys(keys: T.Buffer, counts: T.Buffer, *, tile: int) -> None:
    with T.privatize(counts):

        @T.loop(T.block_id() * tile, keys.shape[0], T.grid_dim() * tile)
        def _(first: T.Value) -> None:
            T.atomic_add(counts.at[load_keys(keys, (first,), (tile,))], 1, memory_order="relaxed")


def count(keys: Strided, counts: Strided) -> None:
    threads, tile = (512, 2048) if keys.size < FEW_KEYS else (1024, 8192)
    # Each block clears and adds up all bins, so it should have several keys for each.
    grid = min(T.ceildiv(keys.size, tile), PERSISTENT_GRID // (1 if counts.size <= MOST_WIDE_BINS else 2))
    count_keys.launch(keys.argument, counts.argument, grid=grid, threads=threads, tile=tile)


@T.kernel(threads=256)
def widen(narrow: T.Buffer, wide: T.Buffer) -> None:
    first = T.block_id() * TILE
    T.store(wide.at[first], T.load(narrow.at[first], TILE).astype(wide.dtype))


def bincount(keys: Any, bins: int) -> Any:
    """How often each of `range(bins)` occurs in `keys`, as int64. Other keys are skipped."""
    source, bins = strided(keys, "keys"), integer(bins, "bins")
    source.require("int", "uint")
    if bins < 0:
        raise ValueError(f"bins must be 0 or more, not {bins}")
    widens = bins > MOST_WIDE_BINS and max(bins, FEW_KEYS) <= source.size <= T.int32.highest
    counts = source.zeros((bins,), T.int32 if widens else T.int64)
    if bins and source.size:
        count(source.reshape((source.size,)), counts)
    if not widens:
        return counts.array
    wide = source.empty((bins,), T.int64)
    widen.launch(counts.argument, wide.argument, grid=T.ceildiv(bins, TILE))
    return wide.array


@T.kernel(threads=256)
def claim_places(counts: T.Buffer, claimed: T.Buffer) -> None:
    """Replaces each count by the first of so many places. Blocks claim their places in any order."""
    first = T.block_id() * TILE
    own = T.load(counts.at[first], TILE)
    start = T.atomic_add(claimed, T.reduce_sum(own), memory_order="relaxed")
    T.store(counts.at[first], start + T.cumsum(own, exclusive=True))


@T.kernel(threads=256)
def take_places(keys: T.Buffer, places: T.Buffer, entries: T.Buffer) -> None:
    first = T.block_id() * TILE
    picks = load_keys(keys, (first,), (TILE,)).astype(T.int64)
    with T.privatize(places):
        taken = T.atomic_add(places.at[picks], 1, memory_order="relaxed")
        entry = (picks + 1) << 32 | (first + T.iota(TILE)).astype(T.int64)
        T.store(entries.at[taken], entry, mask=(picks >= 0) & (picks < places.shape[0]))


def group(keys: Strided, bins: int) -> Strided:
    """An entry `(key + 1) << 32 | position` for each key in range, with equal keys side by side, and then zeros."""
    assert max(keys.size, bins) <= T.int32.highest
    places, claimed = keys.zeros((bins,), T.int32), keys.zeros((1,), T.int32)
    entries = keys.zeros(keys.shape, T.int64)
    count(keys, places)
    claim_places.launch(places.argument, claimed.argument, grid=T.ceildiv(bins, TILE))
    take_places.launch(keys.argument, places.argument, entries.argument, grid=T.ceildiv(keys.size, TILE))
    return entries
