"""Which threads of a launch work together, and the launches worth trying."""

from dataclasses import dataclass

import numpy as np
from kernel import Launch, clauses

# Around each warp size and each power of two, and at both ends.
AWKWARD_BLOCKS = (1, 2, 3, 7, 17, 31, 32, 33, 48, 63, 64, 65, 96, 100, 128, 129, 192, 255, 256, 384, 513, 1000, 1024)
SHAPED_BLOCKS = ((8, 4), (5, 7), (16, 6), (33, 3), (1, 70), (4, 4, 4), (3, 5, 7), (2, 1, 50), (8, 8, 5))


def launches(draw, count, grid):
    """Whole and partial warps, known and unknown sizes, and one to three dimensions."""
    whole = [(size,) for size in AWKWARD_BLOCKS if size % 64 == 0]
    partial = [(size,) for size in AWKWARD_BLOCKS if size % 32 and size > 32]
    anything = [(size,) for size in AWKWARD_BLOCKS] + list(SHAPED_BLOCKS)
    plan = [(whole, True), (partial, False), (partial, True), (SHAPED_BLOCKS, draw.chance(0.5))]
    plan += [(anything, draw.chance(0.5)) for _ in range(count)]
    return [Launch(draw.pick(blocks), grid, known) for blocks, known in plan[:count]]


@dataclass(frozen=True)
class Grouping:
    over: str
    size: int | None = None
    stride: int | None = None

    @property
    def splits_block(self):
        """Such a grouping may need scratch for every thread, not just for every warp."""
        return self.over == "block" and bool(self.size or self.stride)

    def __str__(self):
        return clauses(
            f"over({self.over})", self.size and f"size({self.size})", self.stride and f"stride({self.stride})"
        )


def draw_grouping(draw, over, launch):
    limit = draw.lanes if over == "warp" else launch.threads + 8
    if draw.chance(0.1):
        return Grouping(over, stride=draw.between(2, min(limit, 70)))
    if draw.chance(0.5):
        sizes = [1 << power for power in range(limit.bit_length())]
        size = draw.pick(sizes)
        stride = draw.pick([each for each in sizes if each * size <= limit])
    else:
        stride = draw.pick([1, draw.between(1, min(limit, 7)), draw.between(1, limit)])
        size = draw.between(1, min(limit, 1024) // stride or 1)
    return Grouping(over, size, stride if stride > 1 else None)


class Groups:
    """Moves values between the order of the grid's threads and a matrix with one group in each row."""

    def __init__(self, grouping, launch, lanes):
        threads = launch.threads * (launch.cluster if grouping.over == "cluster" else 1)
        block, rank = np.divmod(np.arange(launch.total), threads)
        warp, rank = np.divmod(rank, lanes) if grouping.over == "warp" else (0 * rank, rank)
        size, stride = grouping.size or threads, grouping.stride or 1
        keys = ((block * 1024 + warp) * 1024 + rank // (size * stride)) * 1024 + rank % stride
        self.row = np.unique(keys, return_inverse=True)[1]
        self.column = rank % (size * stride) // stride
        self.members = np.full((self.row.max() + 1, self.column.max() + 1), -1)
        self.members[self.row, self.column] = np.arange(launch.total)

    def numbers(self, width):
        """A number for each thread's value, shared by the values that are combined."""
        return self.row if width is None else self.row[:, None] * width + np.arange(width)

    def present(self, width):
        return self.members >= 0 if width is None else (self.members >= 0)[..., None]

    def gather(self, values):
        return values[self.members]

    def spread(self, matrix):
        return matrix[self.row, self.column]

    def leaders(self, values):
        """Each thread's group's first value."""
        return values[self.members[self.row, 0]]
