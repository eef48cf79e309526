"""Counting keys."""

from typing import Any

import tile_mlir as T

from ._arrays import Strided, copy, integer, launch, make_plan, next_power_of_two, outside_torch_compile, strided
from ._keys import load_keys
from ._tiles import MULTIPROCESSORS, largest_cluster

FEW_BINS = 8192
SHORT_TABLE = 1024
"""Blocks that have more bins to clear and add up should be fewer, and do not exchange them in a cluster."""
LONG_INPUT = 1 << 22
"""Below this, smaller tiles keep more multiprocessors busy."""
KEYS_A_BLOCK = 4096
"""Of one cluster that counts all keys. With more, a second launch to clear the counts takes less time."""


@T.kernel
def count_few_bins(keys: T.Buffer, counts: T.Buffer, *, tile: int, width: int, is_one_cluster: bool) -> None:
    """A block counts in 32 bits, which is faster in workgroup memory. One cluster needs no zeros in `counts`."""
    own = T.alloc_shared(width, T.int32)
    T.store(own, T.zeros(width, T.int32))
    add_keys(keys, own, tile)
    total = T.load(own, width)
    if is_one_cluster:
        T.store(counts, T.cluster_reduce(total, "sum").astype(counts.dtype), mask=T.block_id() == 0)
    else:
        T.atomic_add(counts, total.astype(counts.dtype), mask=total != 0, memory_order="relaxed")


@T.kernel
def count_many_bins(keys: T.Buffer, counts: T.Buffer, *, tile: int) -> None:
    with T.privatize(counts):
        add_keys(keys, counts, tile)


@T.function
def add_keys(keys: T.Buffer, counts: T.Buffer, tile: int) -> None:
    for first in range(T.block_id() * tile, keys.shape[0], T.grid_dim() * tile):
        T.atomic_add(counts.at[load_keys(keys, (first,), (tile,))], 1, memory_order="relaxed")


def plan_counting(keys: int, blocks: int, threads_and_tile: tuple[int, int] | None = None) -> dict[str, Any]:
    threads, tile = threads_and_tile or ((512, 2048) if keys < LONG_INPUT else (1024, 8192))
    return {"grid": min(T.ceildiv(keys, tile), blocks), "threads": threads, "tile": tile}


def count_few(keys: Strided, bins: int) -> Strided:
    most_parts, width = largest_cluster(keys), next_power_of_two(bins)
    if is_one_cluster := bins <= SHORT_TABLE and keys.size <= most_parts * KEYS_A_BLOCK:
        counts, options = keys.empty((bins,), T.int64), plan_counting(keys.size, most_parts, (1024, KEYS_A_BLOCK))
        options["cluster"] = options["grid"]
    else:
        blocks = MULTIPROCESSORS * (2 if bins <= SHORT_TABLE else 1)
        counts, options = keys.zeros((bins,), T.int64), plan_counting(keys.size, blocks)
    launch(count_few_bins, keys, counts, width=width, is_one_cluster=is_one_cluster, **options)
    return counts


def count_many(keys: Strided, bins: int) -> Strided:
    # Twice as many counts of 32 bits fit in workgroup memory, which repays widening them if the keys are many.
    widens = max(bins, LONG_INPUT) <= keys.size <= T.int32.highest
    counts = keys.zeros((bins,), T.int32 if widens else T.int64)
    # Each block clears and adds up all bins, so many keys call for few blocks.
    if keys.size < LONG_INPUT // 8:
        options = plan_counting(keys.size, 2 * MULTIPROCESSORS, (512, 1024))
    else:
        options = plan_counting(keys.size, MULTIPROCESSORS)
    launch(count_many_bins, keys, counts, **options)
    if not widens:
        return counts
    wide = keys.empty((bins,), T.int64)
    copy(counts, wide)
    return wide


def count_array(source: Strided, bins: int) -> list[Strided]:
    if bins == 0 or source.size == 0:
        return [source.zeros((bins,), T.int64)]
    return [(count_few if bins <= FEW_BINS else count_many)(source.reshape((source.size,)), bins)]


@outside_torch_compile
def bincount(keys: Any, bins: int) -> Any:
    """How often each of `range(bins)` occurs in `keys`, as int64. Other keys are skipped."""
    source, bins = strided(keys, "keys"), integer(bins, "bins")
    source.require("int", "uint")
    if bins < 0:
        raise ValueError(f"bins must be 0 or more, not {bins}")
    return make_plan("bincount", count_array, (source,), bins).run(keys)[0]
