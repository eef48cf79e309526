"""The ways in which a kernel combines `values` into the rows of an array that `index` names."""

import operator
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple

import tile_mlir as T

from ._arrays import Shape, Strided, launch, locate_tile, next_power_of_two
from ._combining import MAX_GRID_Y
from ._keys import group, load_entry, load_keys
from ._tiles import MULTIPROCESSORS

OPS: dict[str, tuple[Callable[..., T.Value], Callable[..., T.Value]]] = {
    "sum": (T.atomic_add, operator.add),
    "prod": (T.atomic_mul, operator.mul),
    "min": (T.atomic_min, T.minimum),
    "max": (T.atomic_max, T.maximum),
    "bitand": (T.atomic_and, operator.and_),
    "bitor": (T.atomic_or, operator.or_),
    "bitxor": (T.atomic_xor, operator.xor),
}


SLAB_WIDTH = 128
"""Blocks take the columns in slabs, each of which the L2 may hold while its rows arrive."""
FEW_VALUES = 1 << 20
CROWDED = 64
"""Few scalars are merged in workgroup memory only if so many go to each place, on average; rows need twice as many."""
SMALL_TARGET = 1 << 13
"""So many elements fit in workgroup memory."""
NARROW_ROW, FEW_KEYS = 32, 1 << 16
"""Rows up to that width are merged from so many keys on. Uniform keys lose a little, and skewed ones gain fourfold."""
MANY_KEYS = 1 << 18
"""The same for wider rows that are not whole slabs. They take more look-ups, which cost uniform keys a third."""
LEAST_GROUPED_BYTES, LEAST_GROUPED_ROW_BYTES, LEAST_GROUP = 1 << 26, 192, 4
"""Grouping costs each row a few atomics, and the call four launches."""
LONG_ROW_BYTES = 1024
"""For such rows that is repaid even if few keys repeat, unless their atomics must wait to keep half of a word."""
ENTRIES_A_BLOCK, ENTRIES_A_TURN = 64, 16

Locate = Callable[[T.Buffer], T.Address]
MakeTerms = Callable[[T.Value, Locate], T.Value]
"""Takes a tile of values, and what finds their destination in an array of the target's shape."""


class Way(NamedTuple):
    """A kernel's constant. A block takes a `tile` of values at a time."""

    tile: Shape
    is_private: bool = False
    is_grouped: bool = False
    down: int = 0
    """The axis of the grid along which blocks take other rows. Along the other, they take other slabs."""


@T.function
def scatter(
    way: Way,
    index: T.Buffer,
    values: T.Buffer,
    target: T.Buffer,
    op: str,
    make_terms: MakeTerms = lambda tile, _: tile,
    nan_propagate: bool | None = None,
) -> None:
    policy = {} if nan_propagate is None else {"nan_propagate": nan_propagate}
    atomic, combine = partial(OPS[op][0], memory_order="relaxed", **policy), partial(OPS[op][1], **policy)

    def update(*origin: T.Value | int) -> None:
        tile = T.load(values.at[*origin], way.tile)
        keys = load_keys(index, origin[: index.ndim], way.tile[: index.ndim])
        columns = origin[1:] if index.ndim == 1 else (origin[1] + T.iota(way.tile, 1),)
        atomic(target.at[keys, *columns], make_terms(tile, lambda array: array.at[keys, *columns]))

    down = way.down

    def sweep_rows(*left: int) -> None:
        for top in range(T.block_id(down) * way.tile[0], values.shape[0], T.grid_dim(down) * way.tile[0]):
            update(top, *left)

    if way.is_grouped:
        scatter_groups(way.tile, index, values, target, atomic, combine, make_terms)
        return
    with T.privatize(target) if way.is_private else nullcontext():
        if values.ndim == 1:
            sweep_rows()
        else:
            for left in range(T.block_id(1 - down) * way.tile[1], values.shape[1], T.grid_dim(1 - down) * way.tile[1]):
                sweep_rows(left)


@T.function
def scatter_groups(
    tile: Shape,
    entries: T.Buffer,
    values: T.Buffer,
    target: T.Buffer,
    atomic: Callable[..., T.Value],
    combine: Callable[..., T.Value],
    make_terms: MakeTerms,
) -> None:
    """A block combines its entries' rows in registers, and takes atomics only where the key changes."""
    height, width = tile
    number, left = locate_tile(values.shape, (1, width), T.block_id())
    accumulator = T.float32 if target.dtype.kind == "float" and target.dtype.bits < 32 else target.dtype

    def locate(key: T.Value, array: T.Buffer) -> T.Address:
        return array.at[key, left]

    held, total = T.constant(-1, T.int32), T.full(width, 0, accumulator)
    for first in range(number * ENTRIES_A_BLOCK, (number + 1) * ENTRIES_A_BLOCK, height):
        turn = [load_entry(entries, first + each) for each in range(height)]
        for key, row in [(key, T.load(values.at[position, left], width, nontemporal=True)) for key, position in turn]:
            terms = make_terms(row, partial(locate, key)).astype(accumulator)
            if key != held:
                atomic(locate(held, target), total.astype(target.dtype))
            held, total = key, T.where(key == held, combine(total, terms), terms)
    atomic(locate(held, target), total.astype(target.dtype))


def plan_groups(length: int, width: int, entries_a_block: int) -> tuple[int, dict[str, Any]]:
    """The width of a block's slab, and the options of its launch."""
    slab = min(next_power_of_two(width), 4 * SLAB_WIDTH)
    return slab, {"grid": T.ceildiv(length, entries_a_block) * T.ceildiv(width, slab), "threads": max(slab // 4, 32)}


def should_merge(length: int, width: int, rows: int) -> bool:
    """Whether `length` rows of `width` go through `privatize` on their way to `rows` rows."""
    if width == 1:
        return length >= min(CROWDED * rows, FEW_KEYS)
    if length >= 2 * CROWDED * rows and rows * width <= SMALL_TARGET:
        return True
    if width % SLAB_WIDTH == 0:
        return length * width >= FEW_VALUES
    return length >= (FEW_KEYS if width <= NARROW_ROW else MANY_KEYS)


def plan_scatter(shape: Shape, rows: int, index_rank: int, element_bytes: int) -> tuple[Way, dict[str, Any]]:
    """For values of `shape` and a target of so many `rows`. Gives the way, and the options of its launches."""
    length, width = shape[0], shape[-1] if len(shape) > 1 else 1
    row_bytes = width * element_bytes
    if (
        index_rank == 1
        and row_bytes >= LEAST_GROUPED_ROW_BYTES
        and length * row_bytes >= LEAST_GROUPED_BYTES
        and (rows // 2 if row_bytes >= LONG_ROW_BYTES and row_bytes % 4 == 0 else rows * LEAST_GROUP) <= length
        and max(rows, length) <= T.int32.highest
    ):
        slab, options = plan_groups(length, width, ENTRIES_A_BLOCK)
        return Way((ENTRIES_A_TURN, slab), is_grouped=True), options

    is_private, is_few = should_merge(length, width, rows), length * width < FEW_VALUES
    slab = min(next_power_of_two(width), SLAB_WIDTH * (1 if is_private else 4))
    # The threads, the values that they take at once, and the blocks for each multiprocessor that did best on an H200.
    if not is_private:
        threads, size, blocks = 128, 256 if length * width < FEW_VALUES // 8 else 512, 32
    elif width == 1 and is_few and length < CROWDED * rows:
        threads, size, blocks = 512, 1024, 2
    elif width == 1 or (is_few and length < FEW_KEYS):
        threads, size, blocks = 512, 2048, 4
    elif width % SLAB_WIDTH == 0 and length >= MANY_KEYS:
        threads, size, blocks = 512, 8192, 32
    else:
        threads, size, blocks = 1024, 4096, 2
    size = max(size, slab)
    slabs = min(T.ceildiv(width, slab), MAX_GRID_Y)
    grid = min(T.ceildiv(length, size // slab), blocks * MULTIPROCESSORS), slabs
    # Unmerged, a hot row's lines are served side by side only if its slabs arrive together.
    down = int(not is_private and slabs > 1)
    way = Way((size // slab, slab)[: len(shape)], is_private, down=down)
    return way, {"grid": grid[::-1] if down else grid, "threads": threads}


class Scatter:
    """Launches kernels that call `scatter`, all for the same index and values."""

    def __init__(self, index: Strided, values: Strided, rows: int) -> None:
        self.way, self.options = plan_scatter(values.shape, rows, index.ndim, values.dtype.bits // 8)
        self.sources = group(index, rows) if self.way.is_grouped else index, values

    def launch(self, kernel: T.Kernel, *arrays: Strided, **constants: Any) -> None:
        launch(kernel, *self.sources, *arrays, way=self.way, **self.options, **constants)
