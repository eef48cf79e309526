"""Float sums into rows that have the same bits for any order of their terms.

One pass finds the greatest magnitude that each element will get, and the next adds in fixed point at that scale.

For scattered scalars, each pass takes as long as a whole ordinary scatter. So there, the terms that are exact at the
scale of the greatest of all terms are added at that scale at once, and only the few others need the two passes.
"""

import math
from collections.abc import Callable
from typing import TypeVar

import tile_mlir as T

from ._arrays import Strided, launch, locate_tile, next_power_of_two
from ._keys import group, load_entry
from ._scattering import LEAST_GROUP, Locate, Scatter, Way, plan_groups, scatter
from ._tiles import MULTIPROCESSORS

FEWEST_TERMS = 1 << 16
"""All smaller calls share their kernels."""
LEAST_SPLIT_TERMS = 1 << 21
"""From here on, the split saves more than its launches cost."""
LEAST_GROUPED_WIDTH = 32
SUM_BITS = 62
PRECISIONS = {T.bfloat16: 8, T.float16: 11, T.float32: 24}
PEAK_TILE, FINISH_TILE, ROWS_A_TURN = 8192, 1024, 4
SMALL_THREADS, SMALL_SHARE = 256, 8

State = TypeVar("State")


def finite_magnitudes(values: T.Value) -> T.Value:
    """As their bits, which rank as they do. Others give 0."""
    magnitudes = abs(values.astype(T.float32))
    return T.where(magnitudes < math.inf, magnitudes, 0.0).view(T.int32)


def add_total(place: T.Address, total: T.Value, dtype: T.DType) -> None:
    new = (T.load(place, total.shape).astype(T.float64) + total).astype(T.float32).astype(dtype)
    # Chips differ in the NaN that their arithmetic gives.
    T.store(place, T.where(T.isnan(new), math.nan, new), mask=total != 0)


@T.kernel
def add_whole_groups(entries: T.Buffer, values: T.Buffer, out: T.Buffer, *, width: int, terms: int) -> None:
    """The block of a group's first entry makes both passes over it, in registers."""
    start, left = locate_tile(values.shape, (1, width), T.block_id())
    key, _ = load_entry(entries, start)
    if key < 0 or key == load_entry(entries, start - 1)[0]:
        return

    def fold(step: Callable[[State, T.Value], State], state: State) -> State:
        first = start
        while load_entry(entries, first)[0] == key:
            for each in range(ROWS_A_TURN):
                other, position = load_entry(entries, first + each)
                state = step(state, T.load(values.at[T.where(other == key, position, -1), left], width))
            first += ROWS_A_TURN
        return state

    zeros = T.full(width, 0, T.int32)
    bound = fold(lambda most, row: T.maximum(most, finite_magnitudes(row)), zeros).view(T.float32)

    def add(totals: tuple[T.Value, T.Value], row: T.Value) -> tuple[T.Value, T.Value]:
        fixed, flags = T.to_fixed(row, bound, terms=terms)
        return totals[0] + fixed, totals[1] | flags

    totals = fold(add, (zeros.astype(T.int64), zeros))
    add_total(out.at[key, left], T.from_fixed(*totals, bound, terms=terms, dtype=T.float64), out.dtype)


def is_large(values: T.Value, peak: T.Value, terms: int) -> T.Value:
    """Whether each is finite, and sure to be a whole number of units for the bound `peak`."""
    magnitudes, least = abs(values.astype(T.float32)), terms * 2.0 ** (PRECISIONS[values.dtype] + 1 - SUM_BITS)
    return ((magnitudes >= peak * least) & (magnitudes <= peak)) | (magnitudes == 0)


@T.kernel(threads=256)
def find_peak(values: T.Buffer, peak: T.Buffer) -> None:
    magnitudes = finite_magnitudes(T.load(values.at[T.block_id() * PEAK_TILE], PEAK_TILE))
    T.atomic_max(peak, T.reduce_max(magnitudes), memory_order="relaxed")


@T.kernel
def find_bounds(index: T.Buffer, values: T.Buffer, bounds: T.Buffer, *, way: Way) -> None:
    scatter(way, index, values, bounds, "max", lambda tile, _: finite_magnitudes(tile))


def fix_within_bound(term: T.Value, bound: T.Value, flags: T.Address, terms: int) -> T.Value:
    fixed, special = T.to_fixed(term, bound.view(T.float32), terms=terms)
    T.atomic_or(flags, special, mask=special != 0, memory_order="relaxed")
    return fixed


@T.kernel
def add_within_bounds(
    index: T.Buffer, values: T.Buffer, bounds: T.Buffer, sums: T.Buffer, flags: T.Buffer, *, way: Way, terms: int
) -> None:
    def make_terms(tile: T.Value, locate: Locate) -> T.Value:
        return fix_within_bound(tile, T.load(locate(bounds), tile.shape), locate(flags), terms)

    scatter(way, index, values, sums, "sum", make_terms)


@T.kernel
def add_large(index: T.Buffer, values: T.Buffer, peak: T.Buffer, large: T.Buffer, *, way: Way, terms: int) -> None:
    most = peak[0].view(T.float32)

    def make_terms(tile: T.Value, _: Locate) -> T.Value:
        return T.to_fixed(T.where(is_large(tile, most, terms), tile, 0), most, terms=terms)[0]

    scatter(way, index, values, large, "sum", make_terms)


@T.function
def visit_small(
    index: T.Buffer, values: T.Buffer, peak: T.Buffer, terms: int, visit: Callable[[T.Value, T.Value], object]
) -> None:
    """Calls `visit` with the key and the value of each term that is not large. Threads skip the others quickly."""
    most, length, tile = peak[0].view(T.float32), values.shape[0], SMALL_THREADS * SMALL_SHARE
    for first in range(T.block_id() * tile + T.thread_id(), length, T.grid_dim() * tile):
        places = [first + each * SMALL_THREADS for each in range(SMALL_SHARE)]
        for place, term in [(place, values[T.minimum(place, length - 1)]) for place in places]:
            if not is_large(term, most, terms) and place < length:
                visit(index[place], term)


@T.kernel(threads=SMALL_THREADS)
def bound_small(index: T.Buffer, values: T.Buffer, peak: T.Buffer, bounds: T.Buffer, *, terms: int) -> None:
    def raise_bound(key: T.Value, term: T.Value) -> None:
        T.atomic_max(bounds.at[key], finite_magnitudes(term), memory_order="relaxed")

    visit_small(index, values, peak, terms, raise_bound)


@T.kernel(threads=SMALL_THREADS)
def add_small(
    index: T.Buffer, values: T.Buffer, peak: T.Buffer, bounds: T.Buffer, sums: T.Buffer, flags: T.Buffer, *, terms: int
) -> None:
    def add(key: T.Value, term: T.Value) -> None:
        fixed = fix_within_bound(term, T.atomic_load(bounds.at[key], memory_order="relaxed"), flags.at[key], terms)
        T.atomic_add(sums.at[key], fixed, memory_order="relaxed")

    with T.privatize(sums):
        visit_small(index, values, peak, terms, add)


@T.kernel(threads=256)
def add_totals(
    out: T.Buffer,
    bounds: T.Buffer,
    sums: T.Buffer,
    flags: T.Buffer,
    large: T.Buffer,
    peak: T.Buffer,
    *,
    terms: int,
    is_split: bool,
) -> None:
    """All but `out` are flat."""
    first = T.block_id() * FINISH_TILE
    fixed, special, bound = (T.load(each.at[first], FINISH_TILE) for each in (sums, flags, bounds))
    total = T.from_fixed(fixed, special, bound.view(T.float32), terms=terms, dtype=T.float64)
    if is_split:
        exact = T.load(large.at[first], FINISH_TILE)
        total += T.from_fixed(exact, 0, peak[0].view(T.float32), terms=terms, dtype=T.float64)
    flat = first + T.iota(FINISH_TILE)
    add_total(out.at[first] if out.ndim == 1 else out.at[flat // out.shape[1], flat % out.shape[1]], total, out.dtype)


def add_by_atomics(out: Strided, index: Strided, values: Strided, terms: int) -> None:
    passes = Scatter(index, values, out.shape[0])
    is_split = values.ndim == 1 and values.size >= LEAST_SPLIT_TERMS
    bounds, sums, flags = (out.zeros(out.shape, each) for each in (T.int32, T.int64, T.int32))
    if is_split:
        large, peak = out.zeros(out.shape, T.int64), out.zeros((1,), T.int32)
        launch(find_peak, values, peak, grid=T.ceildiv(values.size, PEAK_TILE))
        passes.launch(add_large, peak, large, terms=terms)
        sources = index, values, peak, bounds
        grid = min(T.ceildiv(values.size, SMALL_THREADS * SMALL_SHARE), 24 * MULTIPROCESSORS)
        launch(bound_small, *sources, grid=grid, terms=terms)
        launch(add_small, *sources, sums, flags, grid=grid, terms=terms)
    else:
        large, peak = out.empty((1,), T.int64), out.empty((1,), T.int32)
        passes.launch(find_bounds, bounds)
        passes.launch(add_within_bounds, bounds, sums, flags, terms=terms)
    flat = [each.view((out.size,)) or each for each in (out, bounds, sums, flags)]
    launch(add_totals, *flat, large, peak, grid=T.ceildiv(out.size, FINISH_TILE), terms=terms, is_split=is_split)


def add_reproducibly(out: Strided, index: Strided, values: Strided) -> None:
    length, rows, width = values.shape[0], out.shape[0], math.prod(out.shape[1:])
    terms = max(next_power_of_two(length), FEWEST_TERMS)
    # Where most rows get few terms or none, accumulators for them all would be most of the traffic.
    if index.ndim == 1 and width >= LEAST_GROUPED_WIDTH and length < rows * LEAST_GROUP <= T.int32.highest:
        slab, options = plan_groups(length, width, 1)
        launch(add_whole_groups, group(index, rows), values, out, width=slab, terms=terms, **options)
    else:
        add_by_atomics(out, index, values, terms)
