"""Loading keys, and grouping their positions so that equal keys lie side by side."""

import tile_mlir as T

from ._arrays import Strided

TILE = 1024


def load_keys(
    keys: T.Buffer, origin: tuple[T.Value | int, ...], shape: tuple[int, ...], mask: T.Value | None = None
) -> T.Value:
    """Where they are masked off, or past the end of the first axis, they are -1, which is out of every range."""
    if keys.dtype.kind == "int":
        return T.load(keys.at[*origin], shape, mask=mask, pad=-1)
    is_inside = origin[0] + T.iota(shape, 0) < keys.shape[0]
    is_on = is_inside if mask is None else is_inside & mask
    return T.where(is_on, T.load(keys.at[*origin], shape, mask=is_on).astype(T.int64), -1)


@T.kernel(threads=256)
def rank_keys(keys: T.Buffer, counts: T.Buffer, ranks: T.Buffer) -> None:
    """Numbers the positions of each key, in any order."""
    first = T.block_id() * TILE
    picks = load_keys(keys, (first,), (TILE,))
    with T.privatize(counts):
        T.store(ranks.at[first], T.atomic_add(counts.at[picks], 1, memory_order="relaxed"))


@T.kernel(threads=256)
def claim_places(counts: T.Buffer, claimed: T.Buffer) -> None:
    """Replaces each count by the first of so many places. Blocks claim their places in any order."""
    first = T.block_id() * TILE
    own = T.load(counts.at[first], TILE)
    start = T.atomic_add(claimed, T.reduce_sum(own), memory_order="relaxed")
    T.store(counts.at[first], start + T.cumsum(own, exclusive=True))


@T.kernel(threads=256)
def place_entries(keys: T.Buffer, ranks: T.Buffer, starts: T.Buffer, claimed: T.Buffer, entries: T.Buffer) -> None:
    first = T.block_id() * TILE
    positions, picks = (first + T.iota(TILE)).astype(T.int64), load_keys(keys, (first,), (TILE,)).astype(T.int64)
    start = T.load(starts.at[picks], pad=-1)
    T.store(entries.at[start + T.load(ranks.at[first], TILE)], picks << 32 | positions, mask=start >= 0)
    T.store(entries.at[first], T.full(TILE, -1, T.int64), mask=positions >= claimed[0])


def group(keys: Strided, bins: int) -> Strided:
    """An entry for each key, for `load_entry`. Those that are out of range come last."""
    assert max(keys.size, bins) <= T.int32.highest
    counts, claimed = (keys.zeros((length,), T.int32).argument for length in (bins, 1))
    ranks, entries = keys.empty(keys.shape, T.int32).argument, keys.empty(keys.shape, T.int64)
    blocks = T.ceildiv(keys.size, TILE)
    rank_keys.launch(keys.argument, counts, ranks, grid=blocks)
    claim_places.launch(counts, claimed, grid=T.ceildiv(bins, TILE))
    place_entries.launch(keys.argument, ranks, counts, claimed, entries.argument, grid=blocks)
    return entries


def load_entry(entries: T.Buffer, number: T.Value | int) -> tuple[T.Value, T.Value]:
    """A key and its position. Both are -1 if the key or `number` is out of range."""
    entry = T.load(entries.at[number], (), pad=-1).item()
    return (entry >> 32).astype(T.int32), entry.astype(T.int32)
