"""Loading keys, and grouping their positions so that equal keys lie side by side."""

import tile_mlir as T

from ._arrays import Strided, launch, next_power_of_two
from ._tiles import MULTIPROCESSORS

TILE, COUNTING_TILE = 1024, 4096
WIDEST_SPACING, MOST_SPACED = 32, 1 << 20
"""The L2 serves one line's atomics in turn, so counters lie up to a line apart while they span so many elements."""


def load_keys(keys: T.Buffer, origin: tuple[T.Value | int, ...], shape: tuple[int, ...]) -> T.Value:
    """Past the end of the first axis they are -1, which is out of every range."""
    if keys.dtype.kind == "int":
        return T.load(keys.at[*origin], shape, pad=-1)
    is_inside = origin[0] + T.iota(shape, 0) < keys.shape[0]
    return T.where(is_inside, T.load(keys.at[*origin], shape).astype(T.int64), -1)


@T.kernel(threads=1024)
def count_and_clear(keys: T.Buffer, counts: T.Buffer, entries: T.Buffer) -> None:
    """Clearing also brings the entries into the L2, where scattered stores take half as long."""
    with T.privatize(counts):
        for first in range(T.block_id() * COUNTING_TILE, keys.shape[0], T.grid_dim() * COUNTING_TILE):
            T.atomic_add(counts.at[load_keys(keys, (first,), (COUNTING_TILE,))], 1, memory_order="relaxed")
            T.store(entries.at[first], T.full(COUNTING_TILE, -1, T.int64))


@T.kernel(threads=256)
def claim_places(counts: T.Buffer, places: T.Buffer) -> None:
    """Gives each count the first of so many places. Blocks claim theirs in any order, from the last element."""
    first, bins = T.block_id() * TILE, counts.shape[0] - 1
    is_count = first + T.iota(TILE) < bins
    own = T.load(counts.at[first], TILE, mask=is_count)
    start = T.atomic_add(counts.at[bins], T.reduce_sum(own), memory_order="relaxed")
    T.store(places.at[first], start + T.cumsum(own, exclusive=True))


@T.kernel(threads=256)
def take_places(keys: T.Buffer, places: T.Buffer, entries: T.Buffer) -> None:
    first = T.block_id() * TILE
    positions, picks = (first + T.iota(TILE)).astype(T.int64), load_keys(keys, (first,), (TILE,)).astype(T.int64)
    with T.privatize(places):
        taken = T.atomic_add(places.at[picks], 1, memory_order="relaxed")
        T.store(entries.at[taken], picks << 32 | positions, mask=(picks >= 0) & (picks < places.shape[0]))


def group(keys: Strided, bins: int) -> Strided:
    """An entry for each key, for `load_entry`. Those that are out of range come last."""
    assert max(keys.size, bins) <= T.int32.highest
    counts_and_total, entries = keys.zeros((bins + 1,), T.int32), keys.empty(keys.shape, T.int64)
    counts = counts_and_total.restrided((bins,), (1,))
    spacing = min(max(MOST_SPACED // next_power_of_two(bins), 1), WIDEST_SPACING)
    places = keys.empty((bins * spacing,), T.int32).restrided((bins,), (spacing,))
    blocks = min(T.ceildiv(keys.size, COUNTING_TILE), MULTIPROCESSORS)
    launch(count_and_clear, keys, counts, entries, grid=blocks)
    launch(claim_places, counts_and_total, places, grid=T.ceildiv(bins, TILE))
    launch(take_places, keys, places, entries, grid=T.ceildiv(keys.size, TILE))
    return entries


def load_entry(entries: T.Buffer, number: T.Value | int) -> tuple[T.Value, T.Value]:
    """A key and its position. Both are -1 if the key or `number` is out of range."""
    entry = T.load(entries.at[number], (), pad=-1).item()
    return (entry >> 32).astype(T.int32), entry.astype(T.int32)
