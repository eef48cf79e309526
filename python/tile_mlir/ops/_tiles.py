"""Choosing tiles and blocks for the functions that hold whole lines: `softmax`, `top_k` and `sort`."""

import math

import tile_mlir as T

from ._arrays import Shape, Strided, fill_tile, next_power_of_two
from ._combining import FULL_GRID, THREADS

MULTIPROCESSORS = 132
"""Those of an H100, which stand for any large GPU's."""
BUSY_GRID = 128
"""So many blocks leave few of them idle."""
SECTOR_BYTES = 32
LONGEST_RUN = 8
"""The 16-bit elements in a thread's widest access."""
MOST_THREADS = 1024
MOST_CLUSTER_BLOCKS = 8
FIRST_CHIP_WITH_CLUSTERS = 90


def as_lines(array: Strided, axis: int) -> tuple[Strided, int]:
    """Three axes, and which of them is `axis`. The last has no extent of 1 unless `axis` does."""
    outer, extent, inner = array.around(axis)
    return (array.reshape((1, outer, extent)), 2) if inner == 1 else (array.reshape((outer, extent, inner)), 1)


def with_extent(shape: Shape, axis: int, extent: int) -> Shape:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def largest_cluster(array: Strided) -> int:
    vendor, _, number = array.target.partition("_")
    return MOST_CLUSTER_BLOCKS if vendor == "sm" and int(number.rstrip("a")) >= FIRST_CHIP_WITH_CLUSTERS else 1


def fit_extent(extent: int, steps: int) -> int:
    """Rounds `extent` up to one of `steps` equal steps to the next power of two. Few sizes mean few kernels."""
    step = max(next_power_of_two(extent) // steps, 1)
    return T.ceildiv(extent, step) * step


def match_rows(tile: Shape, shape: Shape) -> Shape:
    """Trims a tile that holds several whole rows, so that it has their odd length too.

    The compiler chooses vectors by the tile's shape. In rows that they do not divide, each takes shuffles to store.
    """
    run = math.gcd(shape[2], LONGEST_RUN)
    is_padded = tile[2] > shape[2] and tile[2] % (2 * run) == 0 and tile[0] * tile[1] > 1
    return with_extent(tile, 2, tile[2] - run) if is_padded and run < LONGEST_RUN else tile


def group_lines(shape: Shape, axis: int, width: int, columns: int, largest: int, blocks: int = FULL_GRID) -> Shape:
    """A tile of `width` along `axis`, with at least `columns` lines. More join it while so many `blocks` remain."""
    size = max(min(next_power_of_two(math.prod(shape) // blocks), largest), THREADS)
    lines = max(size // next_power_of_two(width), columns)
    return with_extent(fill_tile(with_extent(shape, axis, 1), lines, [(2, lines), (1, lines), (0, lines)]), axis, width)


def count_threads(tile: Shape, blocks: int, share: int) -> int:
    """Each holds `share` elements, or fewer where blocks are too few to fill the GPU."""
    size = next_power_of_two(math.prod(tile))
    threads = max(size // share, min(size // 4, THREADS // 2), 32)
    while 2 * threads <= min(MOST_THREADS, size // 4) and 2 * threads * blocks <= FULL_GRID * THREADS // 2:
        threads *= 2
    return threads
